"""Handing in a file, and asking for another try."""

import io
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import IO
from uuid import uuid4

from django.conf import settings

from apps.core import audit, files, leases, revision
from apps.core.actors import Actor
from apps.core.errors import Refused, TooMany
from apps.core.models import StoredFile
from apps.core.notes import Note, note
from apps.datasets import schedule, together, updates
from apps.datasets.models import Import, Node, Outcome
from apps.packages.inputs import ONLY_KIND, Kinds
from apps.sandbox.config import MB

MAX_FILES = 30  # as many kinds as a package may have

Content = IO[bytes] | StoredFile


def hand_in_file(
    *, actor: Actor, node: Node, name: str, content: Content, is_trial: bool = False, batch: str = ""
) -> Import:
    """Queue the file's import, or log why it is refused. Either way, the line of the import log to follow.

    An editor's trial changes nothing for anyone, and does not count as having seen the file: see `Import.trial_pin`.
    """
    return hand_in_files(actor=actor, node=node, contents=[(name, content)], is_trial=is_trial, batch=batch)[0]


def hand_in_files(
    *,
    actor: Actor,
    node: Node,
    contents: Sequence[tuple[str, Content]],
    effective_at: datetime | None = None,
    is_trial: bool = False,
    batch: str = "",
) -> list[Import]:
    """Files of different kinds make one version: all are imported, or none."""
    (node.pipeline.require_editor if is_trial else node.pipeline.require_member)(actor)
    if effective_at:
        schedule.require_future(effective_at)
    shared = {
        "node": node,
        "effective_at": effective_at,
        "kind": Import.Kind.TRIAL if is_trial else Import.Kind.UPLOAD,
        "user_id": actor.user_id,
        "by_editor": node.pipeline.is_editable_by(actor),
        "batch": batch or (uuid4().hex if len(contents) > 1 else ""),
    }
    runs = [Import(file_name=unicodedata.normalize("NFC", name), **shared) for name, _content in contents]
    for run, (name, content) in zip(runs, contents, strict=True):
        size = content.size if isinstance(content, StoredFile) else content.seek(0, io.SEEK_END)
        run.file_kind = _kind_of(node, run.file_name)
        run.message = _why_refused(actor, run) or why_too_large(name, size)

    refused = [run.file_name for run in runs if run.message]
    if cause := together.came_with(refused) if refused else together.rivals(runs):
        for run in runs:
            run.result, run.message = Outcome.REFUSED, run.message or together.not_imported(run, cause)
            leases.end(run)
        return runs

    with revision.turn_of(actor.user_id):
        _require_room(actor, len(runs))  # already, so that a flood stores nothing
        for run, (_name, content) in zip(runs, contents, strict=True):
            run.file = content if isinstance(content, StoredFile) else files.store(content)
        # Under the lock, so that ids follow the order in which rows become visible, which is that of a node's imports.
        with revision.locked():
            _require_room(actor, len(runs))
            for run in runs:
                run.save()
            if node.imports.pending().last() == runs[0]:  # or else the one before it will
                leases.send(runs[0])
    return runs


def retry_import(*, actor: Actor, failed: Import) -> Import | None:
    """Run again what failed, although nothing has changed. Gives the import to follow, if one is needed."""
    node = failed.node
    node.pipeline.require_editor(actor)
    if failed.outcome not in (Outcome.FAILED, Outcome.UNAVAILABLE):
        raise Refused(note("Only an import that failed can be tried again."))
    if failed.kind == Import.Kind.UPDATE:
        if failed.package:
            return updates.choose_package(actor=actor, node=node, package=failed.package)
        return updates.retry_update(actor=actor, node=node)
    if failed.kind == Import.Kind.REFRESH:
        raise Refused(note("Its version is now held. Accept it on the node’s page to try again."))
    if failed.kind == Import.Kind.FOLDER and failed.outcome == Outcome.UNAVAILABLE:
        raise Refused(note("The folder's file is tried again at each check. Choose Check now."))

    with revision.changing():
        description = note("Asked to retry %(file)s.", file=failed.file_name)
        audit.record("node.import_retried", actor=actor, subject=node, description=description)
        # A test's batch spans its whole conversation.
        mates = () if failed.kind == Import.Kind.TRIAL else failed.batch_mates().filter(result=failed.result)
        _require_room(actor, 1 + len(mates))
        shared = {"user_id": actor.user_id, "by_editor": True, "is_retry": True, "batch": uuid4().hex}
        runs = [
            updates.queue_import(
                node,
                Import.Kind(run.kind),
                file=run.file,
                file_name=run.file_name,
                file_kind=run.file_kind,
                watch_id=run.watch_id,
                effective_at=run.effective_at,
                **shared,
            )
            for run in (failed, *mates)
        ]
        return runs[0]


def why_too_large(name: str, size: int) -> Note | None:
    limit = settings.HNS_SANDBOX.limits.max_file_mb
    if size <= limit * MB:
        return None
    return note("%(file)s is larger than %(limit)s MB (HNS_MAX_FILE_MB).", file=name, limit=limit)


def _require_room(actor: Actor, count: int) -> None:
    limit = settings.HNS_MAX_WAITING_IMPORTS
    if actor.user_id and Import.objects.pending().filter(user=actor.user_id).count() + count > limit:
        reason = note(
            "One person may have %(limit)s files waiting to be imported (HNS_MAX_WAITING_IMPORTS). Let some end first.",
            limit=limit,
        )
        raise TooMany(reason)


def _kind_of(node: Node, name: str) -> str:
    """By the latest package version that knows the name."""
    return next((kind for version in node.approved_versions() for kind in version.kinds.named(name)), ONLY_KIND)


def _why_refused(actor: Actor, run: Import) -> Note | None:
    node, name = run.node, run.file_name
    no_right = note(
        "%(file)s was not imported: you do not have the right to replace this data. "
        "An editor of the pipeline can give it to you.",
        file=name,
    )
    if not (writable := node.writable_kinds(actor)):
        return no_right
    if not (versions := node.approved_versions()):
        return node.why_not_serving()
    # A name that no version knows is told the patterns of all.
    kinds = next((version.kinds for version in versions if version.kinds.named(name)), None)
    if cause := (kinds or Kinds({ONLY_KIND: node.accepted_patterns()})).why_unfit(name):
        return note("%(file)s was not imported: %(cause)s", file=name, cause=cause)
    return None if run.file_kind in writable else no_right

"""Checking a node's folder for a changed file."""

import tempfile
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import IO

from django.conf import settings
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.core import files, leases, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.datasets import watching
from apps.datasets.models import Check, Feed, Import, Node, Outcome, Watch
from apps.folders.backends.base import Entry, Fetched, FileMissing, FolderError
from apps.folders.models import Folder
from apps.sandbox.config import MB
from hns.manifest import is_accepted


def check_now(*, actor: Actor, node: Node) -> list[Check]:
    node.pipeline.require_editor(actor)
    if not (checks := request_checks(node, lists_files=True)):
        raise Refused(note("This node has no source file in a folder."))
    return checks


def request_checks(node: Node, *, lists_files: bool = False) -> list[Check]:
    """One for each file that the node follows."""
    watches = Watch.objects.filter(feed__node=node).order_by("feed").values_list("pk", flat=True)
    return [check for watch_id in watches if (check := request_check(watch_id, lists_files=lists_files))]


def request_check(watch_id: int, *, lists_files: bool = False) -> Check | None:
    """A check that starts after this call, shared by all who ask before it does. None if the watch has ended."""
    with revision.locked():
        if (watch := Watch.objects.filter(pk=watch_id).first()) is None:
            return None
        check = watch.checks.filter(ended_at=None, attempts=0).first()
        if check is None:
            check = watch.checks.create(lists_files=lists_files)
            leases.send(check)
        elif lists_files:
            watch.checks.filter(pk=check.pk).update(lists_files=True)
        return check


def request_scheduled_checks() -> None:
    # Not counted from the last check: a busy node is checked by its calls, which do not look for newer files.
    due = timezone.now() - timedelta(seconds=settings.HNS_CHECK_SECONDS)
    watches = Watch.objects.alias(last=Coalesce("scheduled_at", "created_at")).filter(last__lt=due)
    for watch_id in watches.values_list("pk", flat=True):
        Watch.objects.filter(pk=watch_id).update(scheduled_at=timezone.now())
        request_check(watch_id, lists_files=True)


def accepted_files(*, actor: Actor, feed: Feed, folder: Folder) -> list[Entry]:
    """The folder's files that the package accepts for this kind, newest first. Raises FolderError."""
    feed.node.pipeline.require_editor(actor)
    return _accepted_files(feed, folder)


def perform(check: Check) -> None:
    watch, feed, node = check.watch, check.watch.feed, check.watch.feed.node
    if not node.approved_versions():
        return _conclude(check, Outcome.REFUSED, node.why_not_serving())
    if watch.throttled_until and watch.throttled_until > timezone.now():
        return _conclude(check, Outcome.UNREADABLE, watch.lag)
    if feed.folder is None:
        raise leases.LeaseLost  # the source was removed, and this check with it

    with files.scratch() as scratch, tempfile.TemporaryFile(dir=scratch) as content:
        try:
            _require_grant(node, feed.folder)
            limit = settings.HNS_SANDBOX.limits.max_file_mb * MB
            fetched = feed.folder.backend().fetch(feed.source_file, content, tag=watch.tag, max_bytes=limit)
        except FolderError as error:
            _conclude_unreadable(check, error)
            if not isinstance(error, FileMissing):
                return None  # a listing would meet the same trouble, and hold this slot as long again
        else:
            _compare(check, fetched, content)
    if check.lists_files:
        _look_for_newer_file(watch, feed.folder)
    return None


def give_up(check: Check) -> None:
    text = note("The folder could not be checked: its worker is unavailable.")
    watching.update(check.watch, lag=text)
    _finish(check, Outcome.UNAVAILABLE, text)


def _compare(check: Check, fetched: Fetched | None, content: IO[bytes]) -> None:
    watch, feed = check.watch, check.watch.feed
    if fetched is None or files.hash_content(content) == watch.seen_file_id:
        with leases.holding(check):
            watching.update(watch, **watching.READABLE, tag=fetched.tag if fetched else watch.tag)
            if watch.is_blocking:
                return _finish(check, Outcome.FAILED, watch.failure)
            return _finish(check, Outcome.UNCHANGED, note("%(file)s has not changed.", file=feed.source_file))

    if _is_resting(feed.node, fetched.modified_at):
        text = note(
            "%(file)s was changed a moment ago, and will be imported once it has rested for %(minutes)s min.",
            file=feed.source_file,
            minutes=feed.node.rest_minutes,
        )
        with leases.holding(check):
            watching.update(watch, **watching.READABLE | {"lag": text})
            return _finish(check, Outcome.UNCHANGED, text)

    stored = files.store(content)
    with leases.holding(check):
        name = PurePosixPath(feed.source_file).name
        check.run = feed.node.imports.create(
            kind=Import.Kind.FOLDER, watch=watch, file=stored, file_name=name, file_kind=feed.kind, tag=fetched.tag
        )
        leases.end(check)
        leases.send(check.run)
        watching.send_waiting_checks(watch)
        revision.move(feed.node.pipeline.slug)  # calls must now wait for this import
    return None


def _is_resting(node: Node, modified_at: datetime | None) -> bool:
    rest = timedelta(minutes=node.rest_minutes)
    # A date far in the future comes from a wrong clock, and would otherwise keep the file out until then.
    return modified_at is not None and abs(timezone.now() - modified_at) < rest


def _conclude_unreadable(check: Check, error: FolderError) -> None:
    until = timezone.now() + timedelta(seconds=min(error.retry_after, 3600)) if error.retry_after else None
    with leases.holding(check):
        watching.note_unreadable(check.watch, error.note, throttled_until=until)
        _finish(check, Outcome.UNREADABLE, check.watch.lag)


def _conclude(check: Check, outcome: Outcome, message: Note | None) -> None:
    with leases.holding(check):
        _finish(check, outcome, message)


def _finish(check: Check, outcome: Outcome, message: Note | None) -> None:
    number = Node.objects.values_list("current__number", flat=True).get(pk=check.watch.feed.node_id)
    check.result, check.message, check.version_number = outcome, message, number
    leases.end(check)
    watching.note_checked(check.watch, outcome, message)


def _require_grant(node: Node, folder: Folder) -> None:
    if not folder.pipelines.filter(pk=node.pipeline_id).exists():
        raise FolderError(watching.not_granted())


def _accepted_files(feed: Feed, folder: Folder) -> list[Entry]:
    _require_grant(feed.node, folder)
    patterns = feed.node.accepted_patterns([feed.kind])
    entries = [
        entry for entry in folder.backend().list_files() if is_accepted(PurePosixPath(entry.path).name, patterns)
    ]
    return sorted(entries, key=lambda entry: entry.modified_at, reverse=True)


def _look_for_newer_file(watch: Watch, folder: Folder) -> None:
    feed, node = watch.feed, watch.feed.node
    try:
        entries = _accepted_files(feed, folder)
    except FolderError:
        return  # the check itself reports a folder that cannot be read
    own = next((entry for entry in entries if entry.path == feed.source_file), None)
    with revision.locked():
        if (current := Watch.objects.filter(pk=watch.pk).first()) is None:
            return
        known, paths = current.known_files, [entry.path for entry in entries]
        appeared = [entry for entry in entries if entry != own and entry.path not in (known or [])]
        # Next year's file is newer by its date or, if this year's was edited since, by its name.
        newer = [e for e in appeared if own is None or e.modified_at > own.modified_at or (known and e.path > own.path)]
        still_there = current.newer_file if current.newer_file in paths else ""
        watching.update(current, known_files=paths, newer_file=newer[0].path[:255] if newer else still_there)
        if newer:
            message = note(
                "%(newer)s has appeared beside %(file)s. If it replaces it, choose it as the node's source file.",
                newer=newer[0].path,
                file=feed.source_file,
            )
            node.notify_editors("source.newer_file", note("A newer file may be meant for %(node)s", node=node), message)

"""What a node remembers of its folder, and who is told when that changes. Everything here runs under the write lock."""

from collections.abc import Collection
from typing import Any

from django.utils import timezone

from apps.core import leases, revision
from apps.core.notes import Note, note
from apps.datasets.models import Check, DataVersion, Import, Node, Outcome, Watch
from apps.folders.models import Folder

# A change to any of these shows in answers, so it moves the revision number. An unchanged check moves nothing.
SEEN_BY_CALLS = ("lag", "failure", "is_blocking", "is_unreadable", "imported_sha256")

READABLE = {"lag": None, "is_unreadable": False, "throttled_until": None}
GOOD = {"failure": None, "failed_with": "", "is_blocking": False, "is_superseded": False}


def update(watch: Watch, **changes: Any) -> None:
    before = Watch.objects.get(pk=watch.pk)
    Watch.objects.filter(pk=watch.pk).update(**changes)
    watch.refresh_from_db(fields=[field.name for field in Watch._meta.fields if field.name not in ("id", "feed")])
    if any(getattr(before, name) != getattr(watch, name) for name in SEEN_BY_CALLS):
        revision.move(watch.feed.node.pipeline.slug)

    node = watch.feed.node
    if watch.failure and not before.failure:
        subject = note("The source file of %(node)s fails its import", node=node)
        node.notify_editors("source.failing", subject, watch.failure)
    elif watch.is_unreadable and not before.is_unreadable:
        node.notify_editors("source.unreadable", note("The folder of %(node)s cannot be read", node=node), watch.lag)
    elif before.is_in_trouble and not watch.is_in_trouble:
        message = note("%(file)s is read and imported again.", file=watch.feed.source_file)
        node.notify_editors("source.recovered", note("The source of %(node)s has recovered", node=node), message)


def note_checked(watch: Watch, outcome: Outcome, message: Note | None, *, has_read_folder: bool = True) -> None:
    update(watch, outcome=outcome, message=message, **({"checked_at": timezone.now()} if has_read_folder else {}))
    send_waiting_checks(watch)


def send_waiting_checks(watch: Watch) -> None:
    leases.pass_turn(Check.objects.filter(watch__feed__folder=watch.feed.folder_id))


def note_unreadable(watch: Watch, cause: Note, **changes: Any) -> None:
    lag = note(
        "The folder could not be read, so a newer %(file)s may exist. %(cause)s",
        file=watch.feed.source_file,
        cause=cause,
    )
    update(watch, lag=lag, is_unreadable=True, **changes)


def note_imported(run: Import, version: DataVersion) -> None:
    if run.watch:
        update(run.watch, **GOOD, **_imported(run.file_id, version.digest), **_seen(run))


def note_waiting(run: Import) -> None:
    if run.watch:
        update(run.watch, **GOOD, **_imported(run.file_id, ""), **_seen(run))


def note_in_force(version: DataVersion) -> None:
    """Later saves of a folder's file must be compared with the rows that it gives now, beside other files and code."""
    for watch in Watch.objects.filter(feed__node=version.node):
        digest = "" if watch.failure else version.digest
        if watch.resaved_file_id and version.has_file(watch.resaved_file_id):
            update(watch, **_imported(watch.resaved_file_id, digest))
        elif version.has_file(watch.imported_sha256):
            has_waited = watch.outcome == Outcome.INCOMPLETE
            update(
                watch, imported_digest=digest, **({"outcome": Outcome.IMPORTED, "message": None} if has_waited else {})
            )


def note_resaved(run: Import) -> None:
    assert run.watch is not None
    update(run.watch, **GOOD, **_seen(run), resaved_file=run.file_id)


def note_failure(run: Import, message: Note) -> None:
    assert run.watch is not None
    latest = run.node.package.latest_approved()
    # The same file failing again leaves an editor's choice in force; a new faulty file blocks anew.
    block = {} if run.is_retry else {"is_blocking": True, "is_superseded": False}
    failed_with = latest.sha256 if latest else ""
    update(run.watch, failure=message, failed_with=failed_with, imported_digest="", **block, **_seen(run))


def note_other_data_chosen(node: Node, kinds: Collection[str], *, by_editor: bool) -> None:
    for watch in Watch.objects.filter(feed__node=node, feed__kind__in=kinds).exclude(failure=None):
        update(watch, is_superseded=True, is_blocking=watch.is_blocking and not by_editor)


def on_folder_change(*, folder: Folder, settings_changed: bool, **signal: Any) -> None:
    granted = set(folder.pipelines.values_list("pk", flat=True))
    for watch in Watch.objects.filter(feed__folder=folder):
        if watch.feed.node.pipeline_id not in granted:
            note_unreadable(watch, not_granted())
        elif settings_changed or watch.is_unreadable:
            update(watch, checked_at=None, tag="", throttled_until=None)


def not_granted() -> Note:
    return note("An administrator has withdrawn this folder from the pipeline.")


def _imported(sha256: str | None, digest: str) -> dict[str, Any]:
    return {"imported_sha256": sha256, "imported_digest": digest, "resaved_file": None}


def _seen(run: Import) -> dict[str, Any]:
    """A retry runs on stored bytes, and so tells nothing of the folder."""
    return {} if run.is_retry else {"seen_file": run.file_id, "tag": run.tag, **READABLE}

"""Versions that come into force at a date.

Nothing has to run at that instant: whoever reads or changes the node next calls `bring_due` first.
"""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from apps.core import audit, revision
from apps.core.actors import SYSTEM, Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.datasets import planning, pointer, updates, watching
from apps.datasets.models import DataVersion, Import, Node, Review
from apps.packages.models import PackageVersion


def move_version(*, actor: Actor, version: DataVersion, effective_at: datetime) -> None:
    """Give a scheduled version another date. A held or withdrawn one is scheduled by this."""
    with revision.changing():
        _require_editor(actor, version)
        if version.review not in (Review.SCHEDULED, Review.WAITING, Review.WITHDRAWN) or version.is_initial:
            raise _not_scheduled(version)
        require_future(effective_at)
        version.review, version.effective_at = Review.SCHEDULED, effective_at
        version.save(update_fields=["review", "effective_at"])
        audit.record("node.version_scheduled", actor=actor, subject=version.node, description=version.when_in_force())
        refresh(node=version.node)


def withdraw_version(*, actor: Actor, version: DataVersion) -> None:
    with revision.changing():
        _require_editor(actor, version)
        if not version.is_scheduled:
            raise _not_scheduled(version)
        version.review = Review.WITHDRAWN
        version.save(update_fields=["review"])
        description = note("Withdrew version %(number)s, which was scheduled.", number=version.number)
        audit.record("node.version_withdrawn", actor=actor, subject=version.node, description=description)
        refresh(node=version.node)


def require_future(effective_at: datetime) -> None:
    if effective_at <= timezone.now():
        reason = note("That date has passed. Choose a later one, or none for the data to serve at once.")
        raise Refused(reason, field="effective_at")


def due_versions(**of: Any) -> QuerySet[DataVersion]:
    return DataVersion.objects.scheduled().filter(effective_at__lte=timezone.now(), **of)


def bring_due(**of: Any) -> bool:
    """Bring into force the versions whose date has come, among those that `of` filters. Tell whether none is left."""
    if not due_versions(**of).exists():
        return True
    with revision.locked():
        for node in Node.objects.filter(pk__in=due_versions(**of).values("node")):
            while (version := due_versions(node=node).first()) and planning.plan_scheduled(version).gives(version):
                _come_into_force(version)
            refresh(node=Node.objects.get(pk=node.pk))
        return not due_versions(**of).exists()


def refresh(*, node: Node, **signal: Any) -> None:
    """Under the lock: rebuild each scheduled version whose code, or whose other files, are no longer the right ones."""
    for version in node.versions.scheduled():
        is_fine = not node.approved_versions() or planning.plan_scheduled(version).gives(version)
        if not is_fine and not version.refreshes.pending().exists():
            updates.queue_import(node, Import.Kind.REFRESH, scheduled=version, file_name=version.file_name)
            revision.move(node.pipeline.slug)


def on_decision(*, version: PackageVersion, **signal: Any) -> None:
    for node in Node.objects.filter(package=version.package_id):
        refresh(node=node)


def suspend(version: DataVersion, cause: Note | None) -> None:
    """It could not be built again. Being held, it shows on every receipt, and waits for an editor."""
    version.review = Review.WAITING
    version.suspicion = Note.join([note("It was scheduled, but could not be built again."), cause])
    version.save(update_fields=["review", "suspicion"])
    subject = note("Version %(number)s of %(node)s awaits your review", number=version.number, node=version.node)
    version.node.notify_editors("node.version_held", subject, version.why_held())
    revision.move(version.node.pipeline.slug)
    refresh(node=version.node)


def _come_into_force(version: DataVersion) -> None:
    node, kinds = version.node, [file.kind for file in version.new_inputs]
    if node.current and version.base_number != node.current.number:
        version.summary = version.base_number = None  # it was compared with another than the one that it replaces
    version.review = Review.NONE
    version.save()
    pointer.point_to(node, version, since=version.effective_at)
    pointer.held_versions(node, kinds).update(review=Review.PASSED_OVER)
    watching.note_other_data_chosen(node, kinds, by_editor=False)
    watching.note_in_force(version)
    description = note("Version %(number)s became current, as scheduled.", number=version.number)
    audit.record("node.made_current", actor=SYSTEM, subject=node, description=description)
    pointer.prune(node)


def _require_editor(actor: Actor, version: DataVersion) -> None:
    version.node.pipeline.require_editor(actor)
    bring_due(node=version.node_id)
    version.refresh_from_db()


def _not_scheduled(version: DataVersion) -> Refused:
    return Refused(note("Version %(number)s is not scheduled.", number=version.number))

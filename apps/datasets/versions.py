"""An editor's choices among a node's data versions, and among their files."""

from collections.abc import Sequence
from uuid import uuid4

from django.http import FileResponse

from apps.core import audit, files, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import pointer, schedule, updates, watching
from apps.datasets.models import DataVersion, Import, Node, Review, SourceFile
from apps.packages import rights
from apps.packages.inputs import Input, Origin
from apps.packages.models import PackageVersion


def make_current(*, actor: Actor, version: DataVersion) -> Import | None:
    """Switch at once, or give the rebuild to wait for.

    That is needed when other code built the version, or when it was held while a file of another kind changed.
    A held version that was handed in for a later date is only scheduled.
    """
    with revision.changing():
        version.node.pipeline.require_editor(actor)
        schedule.bring_due(node=version.node_id)
        version.refresh_from_db()
        node = version.node
        if version.is_held and version.effective_at and version.is_for_later:
            schedule.move_version(actor=actor, version=version, effective_at=version.effective_at)
            return None
        if version.is_held or version.is_scheduled:  # from here on it is a held file like any other, being accepted
            DataVersion.objects.filter(pk=version.pk).update(review=Review.WAITING, effective_at=None)
        usable = _usable_code(node)
        # Accepting a held file must not undo what has happened to the other kinds since.
        chosen = [file.as_input() for file in version.files.all() if file.is_new or not version.review]
        in_force = {file.sha256 for file in node.files_in_force()}
        others = {file.sha256 for file in version.inputs if file not in chosen}
        changing = [file for file in chosen if file.sha256 not in in_force]
        if version.package_version not in usable or (node.current and not others <= in_force):
            description = note("Asked to rebuild version %(number)s and make it current.", number=version.number)
            audit.record("node.rebuild_asked", actor=actor, subject=node, description=description)
            read = [file for file in changing if usable[0].kinds.kind_of(file) is not None]
            return _queue_rebuild(actor, node, read or changing or chosen[:1])

        previous = node.current.number if node.current else "-"
        pointer.point_to(node, version)
        kinds = [file.kind for file in chosen]
        updates.overtake(node, node.imports.filter(kind=Import.Kind.RESTORE, file_kind__in=kinds))
        node.versions.filter(pk=version.pk).exclude(review=Review.NONE).update(review=Review.NONE, effective_at=None)
        overtaken = [file.kind for file in changing] if version.package_version.kinds.are_several else kinds
        pointer.held_versions(node, overtaken).update(review=Review.PASSED_OVER)
        watching.note_other_data_chosen(node, kinds, by_editor=True)
        watching.note_in_force(version)
        description = note(
            "Made version %(number)s current, in place of %(previous)s.", number=version.number, previous=previous
        )
        audit.record("node.made_current", actor=actor, subject=node, description=description)
        return None


def use_file_again(*, actor: Actor, file: SourceFile) -> Import:
    """Build the next version from this file, and from those in force for the other kinds."""
    with revision.changing():
        node = Node.objects.get(pk=file.node_id)
        node.pipeline.require_editor(actor)
        _usable_code(node)
        description = note("Asked to use %(file)s again.", file=file.name)
        audit.record("node.file_reused", actor=actor, subject=node, description=description)
        return _queue_rebuild(actor, node, [file.as_input()])


def decline_version(*, actor: Actor, version: DataVersion) -> None:
    """Decide against a held version. It stays in the history, where Make current can still reach it."""
    with revision.changing():
        version.refresh_from_db()
        version.node.pipeline.require_editor(actor)
        if not version.is_held:
            raise Refused(note("Version %(number)s is not held for review.", number=version.number))
        version.review = Review.PASSED_OVER
        version.save(update_fields=["review"])
        version.node.files.filter(version=None, file__in=version.files.filter(is_new=True).values("file")).delete()
        description = note("Declined version %(number)s.", number=version.number)
        audit.record("node.version_declined", actor=actor, subject=version.node, description=description)


def download_file(*, actor: Actor, version: DataVersion, kind: str = "") -> FileResponse:
    """The file of this kind, or else the one that made the version."""
    version.node.pipeline.require_editor(actor)
    file = version.files.get(kind=kind) if kind else version.files.filter(file=version.file_id)[0]
    if file.origin != Origin.OWN:
        rights.require_access_to_files(actor, version.package_version.package)
    return files.download(file.file_id, file.name)


def _usable_code(node: Node) -> list[PackageVersion]:
    if usable := pointer.usable_code(node):
        return usable
    raise Refused(node.why_not_serving() or note("The package has no approved version."))


def _queue_rebuild(actor: Actor, node: Node, chosen: Sequence[Input]) -> Import:
    shared = {"user_id": actor.user_id, "by_editor": True, "batch": uuid4().hex}
    runs = [
        updates.queue_import(
            node, Import.Kind.RESTORE, file_id=file.sha256, file_name=file.name, file_kind=file.kind, **shared
        )
        for file in chosen
    ]
    return runs[0]

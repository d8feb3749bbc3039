"""An editor's choices among a node's data versions."""

from django.http import FileResponse

from apps.core import audit, files, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import pointer, updates, watching
from apps.datasets.models import DataVersion, Import, Review
from apps.packages import rights


def make_current(*, actor: Actor, version: DataVersion) -> Import | None:
    """Switch at once, or give the rebuild to wait for when other code built the version."""
    with revision.changing():
        version.refresh_from_db()
        node = version.node
        node.pipeline.require_editor(actor)
        usable = [candidate for candidate in node.approved_versions() if not pointer.name_clash(node, candidate)]
        if not usable:
            raise Refused(node.why_not_serving() or note("The package has no approved version."))

        previous = node.current.number if node.current else "-"
        if version.package_version in usable:
            pointer.point_to(node, version)
        else:
            return _queue_rebuild(actor, version)

        updates.overtake(node, node.imports.filter(kind=Import.Kind.RESTORE))
        DataVersion.objects.filter(pk=version.pk).update(review=Review.NONE)
        pointer.pass_over_held_versions(node)
        watching.note_other_data_chosen(node, by_editor=True)
        description = note(
            "Made version %(number)s current, in place of %(previous)s.", number=version.number, previous=previous
        )
        audit.record("node.made_current", actor=actor, subject=node, description=description)
        return None


def decline_version(*, actor: Actor, version: DataVersion) -> None:
    """Decide against a held version. It stays in the history, where Make current can still reach it."""
    with revision.changing():
        version.refresh_from_db()
        version.node.pipeline.require_editor(actor)
        if not version.is_held:
            raise Refused(note("Version %(number)s is not held for review.", number=version.number))
        version.review = Review.PASSED_OVER
        version.save(update_fields=["review"])
        description = note("Declined version %(number)s.", number=version.number)
        audit.record("node.version_declined", actor=actor, subject=version.node, description=description)


def download_file(*, actor: Actor, version: DataVersion) -> FileResponse:
    version.node.pipeline.require_editor(actor)
    if version.is_initial:
        rights.require_access_to_files(actor, version.package_version.package)
    return files.download(version.file_id, version.file_name)


def _queue_rebuild(actor: Actor, version: DataVersion) -> Import:
    description = note("Asked to rebuild version %(number)s and make it current.", number=version.number)
    audit.record("node.rebuild_asked", actor=actor, subject=version.node, description=description)
    source = {"file": version.file, "file_name": version.file_name}
    return updates.queue_import(version.node, Import.Kind.RESTORE, user_id=actor.user_id, by_editor=True, **source)

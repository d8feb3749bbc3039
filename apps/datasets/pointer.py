"""Moving a node's pointer, and what must follow it. Everything here runs under the write lock."""

from django.db import transaction

from apps.core import audit, revision
from apps.core.actors import SYSTEM
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.datasets.models import DataVersion, Node, Review
from apps.datasets.pins import versions_in_use
from apps.packages.models import InitialData, PackageVersion
from apps.pipelines.sources import require_distinct_names


def point_to(node: Node, version: DataVersion) -> None:
    """Make `version` current, with the package version that built it."""
    _move(node, version.package_version, version)


def point_to_initial_data(node: Node, package_version: PackageVersion | None) -> None:
    """Run `package_version` on its own initial data, or on none if it has none. For a node with no file to keep."""
    version = None
    if package_version and (initial := InitialData.objects.filter(version=package_version).first()):
        if node.versions.exists():
            node.last_number += 1
        version = node.versions.create(
            number=node.last_number, package_version=package_version, is_initial=True, **initial.built_values()
        )
    _move(node, package_version, version)
    prune(node)


def name_clash(node: Node, package_version: PackageVersion) -> Note | None:
    """Why the node's pipeline could not take this version's tools, if it could not."""
    if package_version == node.package_version:
        return None
    try:
        with transaction.atomic():
            Node.objects.filter(pk=node.pk).update(package_version=package_version)
            require_distinct_names(node.pipeline)
            transaction.set_rollback(True)
    except Refused as clash:
        return clash.reason
    return None


def pass_over_held_versions(node: Node, *, only_initial: bool = False) -> None:
    held = node.versions.awaiting_review()
    (held.filter(is_initial=True) if only_initial else held).update(review=Review.PASSED_OVER)


def prune(node: Node) -> None:
    if node.keep_versions is None:
        return
    in_use = versions_in_use(node)
    for version in node.versions.filter(number__gt=0)[node.keep_versions :]:
        if version.is_current or version.is_held or version.pk in in_use:
            continue
        version.delete()
        node.pruned_files.update_or_create(sha256=version.file_id, defaults={"number": version.number})
        description = note("Deleted version %(number)s, which is past the number to keep.", number=version.number)
        audit.record("node.version_pruned", actor=SYSTEM, subject=node, description=description)


def _move(node: Node, package_version: PackageVersion | None, version: DataVersion | None) -> None:
    is_new_code = package_version != node.package_version
    node.package_version, node.current = package_version, version
    if package_version is not None:
        node.package = package_version.package
    if is_new_code:
        node.failed_update = node.update_error = None
    node.save()
    revision.move()

"""Moving a node's pointer, and what must follow it. Everything here runs under the write lock."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.core import audit, revision
from apps.core.actors import SYSTEM
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.datasets import feeds
from apps.datasets.models import DataVersion, Node, Rebuild, Review
from apps.datasets.pins import versions_in_use
from apps.datasets.signals import moved
from apps.packages.inputs import ONLY_KIND
from apps.packages.models import InitialData, PackageVersion
from apps.pipelines.sources import require_distinct_names


def point_to(node: Node, version: DataVersion, *, since: datetime | None = None) -> None:
    """Make `version` current, with the package version that built it."""
    _move(node, version.package_version, version, since)


def point_to_initial_data(node: Node, package_version: PackageVersion | None) -> None:
    """Run `package_version` on the data that it came with, or on none. For a node with no file to keep."""
    initial = InitialData.objects.filter(version=package_version).first()
    is_for_this_node = initial and (not initial.from_samples or node.first_of_id == initial.version.package_id)
    _move(node, package_version, _copy(initial, node) if initial and is_for_this_node else None)
    prune(node)


def usable_code(node: Node) -> list[PackageVersion]:
    """The package versions whose data may become current, the latest first."""
    return [code for code in node.approved_versions() if not name_clash(node, code)]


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


def held_versions(node: Node, kinds: Collection[str]) -> QuerySet[DataVersion]:
    """Those that a newer file of these kinds overtakes. One of another kind, or for a date, stays held."""
    held = node.versions.awaiting_review().filter(effective_at=None)
    return (
        held
        if ONLY_KIND in kinds
        else held.filter(pk__in=node.files.filter(is_new=True, kind__in=kinds).values("version"))
    )


def prune(node: Node) -> None:
    if node.keep_versions is None:
        return
    in_use = versions_in_use(node)
    for version in node.versions.filter(number__gt=0).exclude(review=Review.SCHEDULED)[node.keep_versions :]:
        if version.is_current or version.is_held or version.pk in in_use:
            continue
        for file in version.inputs:
            node.pruned_files.update_or_create(sha256=file.sha256, defaults={"number": version.number})
        version.delete()
        description = note("Deleted version %(number)s, which is past the number to keep.", number=version.number)
        audit.record("node.version_pruned", actor=SYSTEM, subject=node, description=description)


def _copy(initial: InitialData, node: Node) -> DataVersion:
    code = initial.version
    if initial.from_samples or node.versions.exists():
        node.last_number += 1
    version = DataVersion(node=node, number=node.last_number, package_version=code, **initial.built_values())
    if initial.from_samples:  # real data, whose age an agent must not mistake
        version.imported_at, version.imported_by_id = code.uploaded_at, code.uploaded_by_id
    version.is_initial = not initial.from_samples
    version.save()
    version.add_files((file.as_input() for file in code.files.all()), new_kinds=code.kinds)
    return version


def _move(
    node: Node, package_version: PackageVersion | None, version: DataVersion | None, since: datetime | None = None
) -> None:
    is_new_code = package_version != node.package_version
    if version != node.current:
        _start_period(node, version, since or timezone.now())
    node.package_version, node.current = package_version, version
    if package_version is not None:
        node.package = package_version.package
    if is_new_code:
        node.failed_update = node.update_error = None
    node.save()
    if version is not None:
        node.files.filter(version=None, kind__in=[file.kind for file in version.inputs]).delete()
    if is_new_code:
        feeds.align(node)
        Rebuild.objects.filter(version__node=node).delete()
    revision.move(node.pipeline.slug)
    moved.send(Node, node=node)


def _start_period(node: Node, version: DataVersion | None, since: datetime) -> None:
    if last := node.periods.first():
        since = max(since, last.since)
    node.periods.create(since=since, number=version.number if version else None)

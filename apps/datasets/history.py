"""The data that was in force on a day, or will be, as the node's present package reads it."""

from collections import defaultdict
from datetime import date, datetime, time
from typing import NamedTuple

from django.core.cache import cache
from django.utils import timezone

from apps.core import revision
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets.building import build_with
from apps.datasets.models import DataVersion, Node, Rebuild
from apps.datasets.pins import Pin, pin_of
from apps.datasets.plans import Recipe
from apps.packages.models import BuiltData, PackageVersion
from apps.sandbox.errors import ScriptFailed

FAILURE_SECONDS = 3600


class Span(NamedTuple):
    since: datetime
    until: datetime | None


def spans(node: Node) -> dict[int | None, list[Span]]:
    """By version number, each time that it was in force, the latest first."""
    found, until = defaultdict(list), None
    for number, since in node.periods.values_list("number", "since"):
        found[number].append(Span(since, until))
        until = since
    return dict(found)


def version_on(node_id: int, day: date) -> DataVersion:
    """The one in force at the end of that day. Raises Refused rather than give another."""
    node = Node.objects.get(pk=node_id)
    end = datetime.combine(day, time.max, timezone.get_default_timezone()).replace(fold=1)
    if scheduled := node.versions.scheduled().filter(effective_at__lte=end).last():
        if scheduled.refreshes.pending().exists():
            raise Refused(note("A newer file is being imported. Ask again in a moment."))
        return scheduled
    period = node.periods.filter(since__lte=end).first()
    if period and period.number is not None:
        return _kept(node, period.number)
    reason = note("There was no data on %(day)s.", day=day)
    if period is None and (first := node.periods.last()):
        start = timezone.localdate(first.since)
        reason = note("No data is known for %(day)s: the history starts on %(start)s.", day=day, start=start)
    raise Refused(reason)


def version_numbered(node_id: int, number: int) -> DataVersion:
    """One that has been in force, or is scheduled: a held or declined file is not for agents."""
    node = Node.objects.get(pk=node_id)
    if not (node.periods.filter(number=number).exists() or node.versions.scheduled().filter(number=number).exists()):
        raise Refused(note("Version %(number)s has never been in force.", number=number))
    return _kept(node, number)


def ready_pin(version: DataVersion) -> Pin | None:
    """None if the version must first be rebuilt, which takes as long as an import."""
    code = version.node.package_version
    if version.package_version == code:
        return pin_of(version, version.inputs)
    rebuild = Rebuild.objects.filter(version=version, package_version=code).first()
    return _pin(version, rebuild.package_version, rebuild) if rebuild else None


def rebuilt_pin(version: DataVersion) -> Pin:
    """Raises Refused, or SandboxUnavailable."""
    if pin := ready_pin(version):
        return pin
    code = version.node.package_version
    assert code is not None
    built = _build(version, code)
    built.file_id, built.file_name = version.file_id, version.file_name
    with revision.locked():
        if DataVersion.objects.filter(pk=version.pk).exists():
            Rebuild.objects.update_or_create(
                version=version, defaults={"package_version": code, **built.built_values()}
            )
    return _pin(version, code, built)


def _kept(node: Node, number: int) -> DataVersion:
    version: DataVersion | None = node.versions.select_related("package_version").filter(number=number).first()
    if version is None:
        raise Refused(note("That data was version %(number)s, which is no longer kept.", number=number))
    return version


def _build(version: DataVersion, code: PackageVersion) -> BuiltData:
    is_its_package = version.package_version.package_id == code.package_id
    files = code.kinds.choose(file for file in version.inputs if is_its_package or file.may_leave_its_package)
    recipe, key = Recipe(code, tuple(files.values())), f"unreadable:{version.pk}:{code.sha256}"
    if not recipe.missing and not cache.get(key):
        try:
            return build_with(recipe)[0]
        except ScriptFailed:
            cache.set(key, True, FAILURE_SECONDS)
    # Without the script's words, which may quote what this caller is not to see.
    raise Refused(
        note("That data was version %(number)s, which the present package cannot read.", number=version.number)
    )


def _pin(version: DataVersion, code: PackageVersion, built: BuiltData) -> Pin:
    pin = pin_of(version, version.inputs)
    return pin | {"package": code.sha256, "data": built.data_id, "receipt": pin["receipt"] | {"info": built.info}}

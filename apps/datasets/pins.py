"""A pin holds a node's data still for a series of calls, whatever is imported or rolled back meanwhile."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypedDict

from apps.datasets.models import DataVersion, Node
from apps.packages.inputs import Input


class Pin(TypedDict):
    """All that a call needs, as JSON. A trial import has no row among the versions, and is reached by its pin alone."""

    version: int | None
    package: str
    data: str
    receipt: dict[str, Any]


def pin_of(version: DataVersion, inputs: Iterable[Input]) -> Pin:
    names = {file.kind: file.name for file in inputs if file.kind}
    receipt = {
        "version": version.number,
        "file": version.file_name,
        **({"files": names} if names else {}),
        "imported_at": _in_utc(version.imported_at),
        **({"effective_at": _in_utc(version.effective_at)} if version.effective_at else {}),
        "info": version.info,
    }
    return Pin(version=version.pk, package=version.package_version.sha256, data=version.data_id, receipt=receipt)


def _in_utc(instant: datetime) -> str:
    return instant.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


_holders: list[Callable[[], Iterable[Mapping[str, Any]]]] = []


def register_holder(pins_in_use: Callable[[], Iterable[Mapping[str, Any]]]) -> None:
    """`pins_in_use` gives the pins, by source key, of each piece of work under way. Their versions are not pruned."""
    _holders.append(pins_in_use)


def versions_in_use(node: Node) -> set[int | None]:
    return {pins[node.source_key]["version"] for holder in _holders for pins in holder() if node.source_key in pins}

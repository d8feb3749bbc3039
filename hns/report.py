"""What an import read, skipped and noticed: kept with the data version, and shown to whoever handed in the file."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from typing import Any

from hns.doubts import Doubt
from hns.errors import Error, Placed
from hns.i18n import ngettext
from hns.outline import Outline, changes
from hns.text import shorten

KEPT = 100  # tables, warnings, doubts, and skipped rows of a table


@dataclass
class TableReport:
    sheet: str
    encoding: str = ""
    rows: int = 0
    hidden: int = 0
    struck: int = 0
    absent_columns: list[str] = field(default_factory=list)
    skipped: list[dict[str, Any]] = field(default_factory=list)
    skipped_count: int = 0

    def skip(self, row: int, reason: str) -> None:
        self.skipped_count += 1
        if self.skipped_count <= KEPT:
            self.skipped.append({"row": row, "reason": reason})


@dataclass
class Report:
    tables: list[TableReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    warning_count: int = 0
    doubts: dict[str, Doubt] = field(default_factory=dict)  # by key
    outlines: list[Outline] = field(default_factory=list)
    # By kind of file, the positions of its own items in each of the lists that people are shown.
    parts: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    def lengths(self) -> dict[str, int]:
        return {"tables": len(self.tables), "warnings": len(self.warnings), "doubts": len(self.doubts)}

    def as_json(self) -> dict[str, Any]:
        warnings = list(self.warnings)
        if others := self.warning_count - len(warnings):
            warnings.append(ngettext("… and %(count)d more.", "… and %(count)d more.", others) % {"count": others})
        return {
            "tables": [asdict(table) for table in self.tables],
            "warnings": warnings,
            "doubts": list(self.doubts.values()),
            "outlines": [asdict(outline) for outline in self.outlines],
            **({"parts": self.parts} if self.parts else {}),
        }


def shown(report: Mapping[str, Any]) -> dict[str, Any]:
    """A stored report without its tools, nor its outlines, which name the columns and sheets that are left out."""
    return {name: part for name, part in report.items() if name not in ("outlines", "tools", "parts")}


def about(report: Mapping[str, Any], kinds: Collection[str]) -> dict[str, Any]:
    """What a stored report says of these kinds of file alone."""
    parts = [part for kind, part in report.get("parts", {}).items() if kind in kinds]

    def own(name: str, placed_as: str) -> list[Any]:
        positions = {position for part in parts for position in part[placed_as]}
        return [item for position, item in enumerate(report.get(name, ())) if position in positions]

    return {name: own(name, name) for name in Report().lengths()} | {"outlines": own("outlines", "tables")}


def new_doubts(previous: Mapping[str, Any] | None, report: Mapping[str, Any]) -> list[Doubt]:
    """The doubts that a file raises and the one before it did not. With nothing to compare with, there are none."""
    if not previous or "outlines" not in previous or "outlines" not in report:
        return []
    before, after = _outlines(previous), _outlines(report)
    known = {doubt["key"] for doubt in previous["doubts"]}.union(*(outline.settled for outline in before.values()))
    found = [doubt for doubt in report["doubts"] if doubt["key"] not in known]
    read_sheets = {outline.sheet for outline in after.values()}
    for table, outline in after.items():
        if table in before:
            found += changes(before[table], outline, read_sheets)
    return list({doubt["key"]: doubt for doubt in found}.values())[:KEPT]


def _outlines(report: Mapping[str, Any]) -> dict[tuple[str, int], Outline]:
    """By table and rank, since a package may read one model from several sheets."""
    ranks: Counter[str] = Counter()
    outlines = {}
    for stored in report["outlines"]:
        ranks[stored["table"]] += 1
        outlines[stored["table"], ranks[stored["table"]]] = Outline(**stored)
    return outlines


_current: ContextVar[Report | None] = ContextVar("report", default=None)


@contextmanager
def collect() -> Iterator[Report]:
    """Gather the report of the import that runs inside the block."""
    report = Report()
    token = _current.set(report)
    try:
        yield report
    finally:
        _current.reset(token)


@contextmanager
def of_kind(kind: str) -> Iterator[None]:
    """What is reported inside the block is about this kind of file."""
    report = _current.get() or Report()
    before = report.lengths()
    yield
    for name, length in report.lengths().items():
        report.parts.setdefault(kind, {}).setdefault(name, []).extend(range(before[name], length))


def record(table: TableReport, outline: Outline) -> None:
    report = _current.get()
    if report is not None and len(report.tables) < KEPT:
        report.tables.append(table)
        report.outlines.append(outline)


def raise_doubt(doubt: Doubt) -> None:
    report = _current.get()
    if report is not None and len(report.doubts) < KEPT:
        report.doubts.setdefault(doubt["key"], doubt)


def warn(message: str, row: Placed | None = None) -> None:
    """Put a remark in the import's report without failing it. With `row`, a row or a cell, it names the place."""
    report = _current.get()
    if report is not None:
        report.warning_count += 1
        if report.warning_count <= KEPT:
            report.warnings.append(shorten(Error(message, row).message, 500))

"""The rows that changed between two versions, for an agent: filtered and sorted by how far their numbers moved."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from heapq import nsmallest
from math import isfinite
from typing import Any

from hns import money
from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.versions.changes import Difference, TablePair
from hns.versions.reading import Location, Pager, Table, connect, tables_of

KINDS = ("changed", "added", "removed")


@dataclass(frozen=True)
class Question:
    """Its bounds are exclusive. Without a `column`, any number of the row may meet them."""

    table: str | None
    column: str | None
    change: str | None
    above_percent: str | None
    below_percent: str | None
    order: str

    def admits(self, percent: Decimal) -> bool:
        return Decimal(self.above_percent or "-Infinity") < percent < Decimal(self.below_percent or "Infinity")

    def rank(self, percent: Decimal) -> Decimal:
        return {"rise": -percent, "fall": percent}.get(self.order, -abs(percent))


@dataclass(frozen=True)
class Move:
    pair: "Pair"
    difference: Difference
    kind: str
    percents: dict[str, Decimal]
    rank: tuple[int, Decimal]


class Pair(TablePair):
    def moves(self, question: Question) -> Iterator[Move]:
        matched, changed, _factors = self._compare_matched()
        loose = self._loose_in_both()
        kept = matched + loose.total()
        positions = {column["name"]: position for position, column in enumerate(self.columns)}
        is_bounded = question.above_percent or question.below_percent
        for old, new in self._differences(loose, changed, self.new["rows"] - kept, self.old["rows"] - kept):
            kind = "changed" if old and new else "added" if new else "removed"
            percents = {}
            if old and new:
                if question.column and old[positions[question.column]] == new[positions[question.column]]:
                    continue
                found = {name: _percent(old[positions[name]], new[positions[name]]) for name in self.numbers}
                percents = {name: percent for name, percent in found.items() if percent}
            asked = [percent for name, percent in percents.items() if question.column in (None, name)]
            ranks = [question.rank(percent) for percent in asked if question.admits(percent)]
            if question.change in (None, kind) and (ranks or not is_bounded):
                rank = (0, min(ranks)) if ranks else (1 + KINDS.index(kind), Decimal(0))
                yield Move(self, (old, new), kind, percents, rank)

    def describe(self, move: Move) -> dict[str, Any]:
        shown, names = self._present(move.difference), [column["name"] for column in self.columns]
        old, new = (dict(zip(names, shown[side] or (), strict=False)) for side in ("old", "new"))
        changes = {name: {"old": old[name], "new": new[name]} for name in shown["changed_columns"]}
        for name, percent in move.percents.items():
            changes[name]["percent"] = f"{money.round(percent, 2):f}"
        return {"table": self.name, "change": move.kind, "row": new or old, **({"changes": changes} if changes else {})}


def find(
    *,
    old: Location,
    new: Location,
    visible: dict[str, list[str]],
    shows_others: bool,
    offset: int,
    limit: int,
    **asked: Any,
) -> dict[str, Any]:
    """Of the tables in `visible`, only those columns exist: not even a row's being changed tells of another."""
    question = Question(**asked)
    before, after = (_narrowed(tables_of(path), visible, shows_others) for path in (old, new))
    names = _choose_tables({name: table for name, table in after.items() if name in before}, question)
    counts: Counter[str] = Counter()

    def counted(moves: Iterable[Move]) -> Iterator[Move]:
        for move in moves:
            counts[move.kind] += 1
            yield move

    with closing(connect(old=old, new=new)) as connection:
        pairs = [Pair(connection, name, before[name], after[name]) for name in names]
        every = counted(move for pair in pairs for move in pair.moves(question))
        first = nsmallest(offset + limit, every, key=lambda move: move.rank)
    page = Pager(offset, limit).page(first, counts.total(), lambda move: move.pair.describe(move))
    return {"total": counts.total(), **{kind: counts[kind] for kind in KINDS}, **page}


def _narrowed(tables: dict[str, Table], visible: dict[str, list[str]], shows_others: bool) -> dict[str, Table]:
    narrowed: dict[str, Table] = {}
    for name, table in tables.items():
        if name not in visible:
            narrowed |= {name: table} if shows_others else {}
        elif visible[name] and {*table["key"]} <= {*visible[name]}:
            narrowed[name] = table | {"columns": [each for each in table["columns"] if each["name"] in visible[name]]}
    return narrowed


def _choose_tables(tables: dict[str, Table], question: Question) -> list[str]:
    if question.table and question.table not in tables:
        cause = _("There is no table named “%(table)s”.") % {"table": question.table}
        raise Error(f"{cause} {suggest(question.table, tables) or ', '.join(tables)}")
    columns = {
        name: [column["name"] for column in table["columns"]]
        for name, table in tables.items()
        if question.table in (None, name)
    }
    chosen = [name for name in columns if question.column is None or question.column in columns[name]]
    if question.column and not chosen:
        known = dict.fromkeys(column for each in columns.values() for column in each)
        cause = _("There is no column named “%(column)s”.") % {"column": question.column}
        raise Error(f"{cause} {suggest(question.column, known) or ', '.join(known)}")
    return chosen


def _percent(old: Any, new: Any) -> Decimal | None:
    """None from zero, and from or to an empty cell."""
    if not all(isinstance(number, int | float) and isfinite(number) for number in (old, new)) or old == 0:
        return None
    before, after = (money.from_float(each) if isinstance(each, float) else Decimal(each) for each in (old, new))
    return (after - before) * 100 / abs(before)

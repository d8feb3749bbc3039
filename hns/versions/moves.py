"""The rows that changed between two versions, for an agent: filtered and sorted by how far their numbers moved."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from heapq import nsmallest
from math import isfinite
from typing import Any

from hns import money
from hns.calls import Call, Caller, Trail
from hns.database import Database
from hns.database.loading import quote
from hns.declared.package import Declared
from hns.declared.tables import Table as DeclaredTable
from hns.declared.views import View
from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.manifest import Manifest
from hns.versions.pairs import Difference, TablePair
from hns.versions.reading import Location, Pager, Table, connect, narrowed, tables_of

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
        matched, changed, _factors = self.compare_matched()
        loose = self.loose_in_both()
        kept = matched + loose.total()
        positions = {column["name"]: position for position, column in enumerate(self.columns)}
        is_bounded = question.above_percent or question.below_percent
        for old, new in self.differences(loose, changed, self.new["rows"] - kept, self.old["rows"] - kept):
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
        shown, names = self.present(move.difference), [column["name"] for column in self.columns]
        old, new = (dict(zip(names, shown[side] or (), strict=False)) for side in ("old", "new"))
        changes = {name: {"old": old[name], "new": new[name]} for name in shown["changed_columns"]}
        for name, percent in move.percents.items():
            changes[name]["percent"] = f"{money.round(percent, 2):f}"
        return {"table": self.name, "change": move.kind, "row": new or old, **({"changes": changes} if changes else {})}


class OwnPair(Pair):
    """Of a table with `rows_of`: as if it had only the caller's rows."""

    def __init__(
        self, connection: sqlite3.Connection, name: str, old: Table, new: Table, rowids: dict[str, list[int]]
    ) -> None:
        self.name = name
        for version, own in rowids.items():
            # With the plus sign, SQLite matches rows by their key rather than go through this list for each.
            rows = f"select * from {version}.{quote(name)} where +_rowid_ in ({', '.join(map(str, own))})"
            connection.execute(f"create temp view {self._rows_in(version)} as {rows}")
        super().__init__(connection, name, old | {"rows": len(rowids["old"])}, new | {"rows": len(rowids["new"])})

    def _rows_in(self, version: str) -> str:
        return quote(f"{version} {self.name}")


def find(
    *,
    old: Location,
    new: Location,
    declaration: dict[str, Any],
    caller: dict[str, Any],
    hidden_tools: list[str],
    offset: int,
    limit: int,
    **asked: Any,
) -> dict[str, Any]:
    question, person = Question(**asked), Caller.from_json(caller)
    declared, before, after = Declared(Manifest.model_validate(declaration)), tables_of(old), tables_of(new)
    shown = {name: _shown_columns(table, declared, person, hidden_tools) for name, table in after.items()}
    before, after = narrowed(before, shown), narrowed(after, shown)
    names = _choose_tables({name: table for name, table in after.items() if name in before}, question)
    counts: Counter[str] = Counter()

    def counted(moves: Iterable[Move]) -> Iterator[Move]:
        for move in moves:
            counts[move.kind] += 1
            yield move

    def pair_of(name: str) -> Pair:
        table = declared.tables.get(name)
        if table is None or not table.owned:
            return Pair(connection, name, before[name], after[name])
        rowids = {"old": _own_rows(old, table, person), "new": _own_rows(new, table, person)}
        return OwnPair(connection, name, before[name], after[name], rowids)

    with closing(connect(old=old, new=new)) as connection:
        every = counted(move for name in names for move in pair_of(name).moves(question))
        first = nsmallest(offset + limit, every, key=lambda move: move.rank)
    page = Pager(offset, limit).page(first, counts.total(), lambda move: move.pair.describe(move))
    return {"tables": names, "total": counts.total(), **{kind: counts[kind] for kind in KINDS}, **page}


def _shown_columns(stored: Table, declared: Declared, caller: Caller, hidden_tools: list[str]) -> list[str]:
    """Those that the table's own tools give. Nothing tells what Python tools give, so their package has to say."""
    name = stored["name"]
    if caller.is_author or (name not in declared.tables and name in declared.manifest.data_changes):
        return [column["name"] for column in stored["columns"]]
    is_listed = any(tool in declared.offers and tool not in hidden_tools for tool in (f"get_{name}", f"search_{name}"))
    return declared.tables[name].stored_columns(caller) if is_listed and name in declared.tables else []


def _own_rows(path: Location, table: DeclaredTable, caller: Caller) -> list[int]:
    with closing(Database.open(path)) as db:
        return [rowid for (rowid,) in View(table, Call(db, caller, Trail(), date.today())).select("_rowid_", [])]


def _choose_tables(tables: dict[str, Table], question: Question) -> list[str]:
    if not tables:
        raise Error(_("This node has no table whose changes can be listed. Call its tools with as_of instead."))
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

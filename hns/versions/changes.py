"""What differs between two versions: rows added, removed and changed, and how far numbers moved."""

import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from statistics import median
from typing import Any

from hns.database.loading import quote
from hns.text import shorten
from hns.versions.calculators import calculators_of, compare_calculator
from hns.versions.reading import Location, Pager, Table, connect, narrowed, no_such_table, show_row, tables_of
from hns.versions.slips import ENOUGH_VALUES, LEAP, is_outsized, is_slip, is_steady

Values = tuple[Any, ...]
Difference = tuple[Values | None, Values | None]  # the old row and the new one

NUMBER_TYPES = {"int", "Decimal", "float"}
_HUGE = 1e300  # JSON has no infinity
_NO_TABLE: Table = {"rows": 0, "key": [], "columns": []}


def compare(
    *,
    old: Location,
    new: Location,
    table: str | None,
    offset: int,
    limit: int,
    only: dict[str, list[str]] | None = None,
) -> dict[str, Any]:
    old_tables, new_tables = tables_of(old), tables_of(new)
    before, after = calculators_of(old), calculators_of(new)
    if only is not None:
        old_tables, new_tables = narrowed(old_tables, only), narrowed(new_tables, only)
        after = {name: side for name, side in after.items() if name in only}
    names = list(new_tables | old_tables)
    if table is not None and table not in (*names, *after):
        raise no_such_table(table)
    pager, counts_only = Pager(offset, limit), Pager(0, 0)
    with closing(connect(old=old, new=new)) as connection:
        tables = [
            TablePair(connection, name, old_tables.get(name, _NO_TABLE), new_tables.get(name, _NO_TABLE)).compare(
                pager if table in (None, name) else counts_only
            )
            for name in names
        ]
    totals = {kind: sum(compared[kind] for compared in tables) for kind in ("added", "removed", "changed")}
    calculators = [
        compare_calculator(name, before[name], side, pager if table in (None, name) else counts_only)
        for name, side in after.items()
        if name in before
    ]
    largest = _largest(compared["largest_change"] for compared in tables)
    return {**totals, "largest_change": largest, "tables": tables, "calculators": calculators}


class TablePair:
    """One table in two versions, `o` and `n` in SQL.

    Rows with a key are matched by it. The others, here called loose, can only be matched by all their values.
    """

    def __init__(self, connection: sqlite3.Connection, name: str, old: Table, new: Table) -> None:
        self.run = connection.execute
        self.name, self.old, self.new = name, old, new
        self.types = {
            side: {column["name"]: column["type"] for column in table["columns"]}
            for side, table in (("o", old), ("n", new))
        }
        self.source = {"o": f"{self._rows_in('old')} o", "n": f"{self._rows_in('new')} n"}
        self.columns = new["columns"] + [column for column in old["columns"] if column["name"] not in self.types["n"]]
        self.shared = [name for name in self.types["n"] if name in self.types["o"]]
        self.key = self._shared_key()
        self.numbers = [
            name
            for name in self.shared
            if name not in self.key and {self.types["o"][name], self.types["n"][name]} <= NUMBER_TYPES
        ]
        self.same_key = _all(f"o.{column} is n.{column}" for column in map(quote, self.key))
        self.differs = "not " + _all(f"+o.{column} is +n.{column} collate binary" for column in map(quote, self.shared))
        self.matched = f"{self.source['n']} not indexed cross join {self.source['o']} on {self.same_key}"

    def compare(self, pager: Pager) -> dict[str, Any]:
        matched, changed, factors = self._compare_matched()
        loose = self._loose_in_both()
        kept = matched + loose.total()
        added, removed = self.new["rows"] - kept, self.old["rows"] - kept
        both = self.old is not _NO_TABLE and self.new is not _NO_TABLE
        moves = (factor - 1 for column in factors.values() for factor in (min(column), max(column)) if factor != 1)
        return {
            "name": self.name,
            "status": "kept" if both else "added" if self.old is _NO_TABLE else "removed",
            "key": self.key,
            "columns": self.columns,
            "columns_added": [name for name in self.types["n"] if both and name not in self.shared],
            "columns_removed": [name for name in self.types["o"] if both and name not in self.shared],
            "old_rows": self.old["rows"],
            "new_rows": self.new["rows"],
            "added": added,
            "removed": removed,
            "changed": changed,
            "largest_change": _largest(moves),
            "median_factors": self._median_factors(matched, changed, factors),
            "leaps": self._leaps(matched, factors),
            "slips": {name: row for name in self.numbers if (row := self._slip(name, factors.get(name, ())))},
            **pager.page(self._differences(loose, changed, added, removed), changed + added + removed, self._present),
        }

    def _rows_in(self, version: str) -> str:
        return f"{version}.{quote(self.name)}"

    def _shared_key(self) -> list[str]:
        """The key, if it tells rows apart in the same way in both versions."""
        key: list[str] = self.new["key"]
        if not key or set(key) != set(self.old["key"]):
            return []
        for name in key:
            types = {self.types["o"][name], self.types["n"][name]}
            if len(types) > 1 and not types <= NUMBER_TYPES:
                return []
        # A unique index lets through rows that are alike but for an empty part of their key.
        columns = [quote(name) for name in key]
        partly_empty = f"not {_all(f'{c} not null' for c in columns)} and not {_all(f'{c} is null' for c in columns)}"
        for source in self.source.values():
            twins = f"select 1 from {source} where {partly_empty} group by {', '.join(columns)} having count(*) > 1"
            if self.run(twins).fetchone():
                return []
        return key

    def _is_loose(self, side: str) -> str:
        return _all(f"{side}.{quote(name)} is null" for name in self.key)

    def _compare_matched(self) -> tuple[int, int, dict[str, "array[float]"]]:
        """How many rows have their key in both versions, how many of those changed, and each number's new/old."""
        if not self.key:
            return 0, 0, {}
        selected = [self.differs, *(f"1.0 * n.{column} / o.{column}" for column in map(quote, self.numbers))]
        cursor = self.run(f"select {', '.join(selected)} from {self.matched} where not {self._is_loose('n')}")
        matched = changed = 0
        factors = {name: array("d") for name in self.numbers}
        while rows := cursor.fetchmany(4096):
            differing, *columns = zip(*rows, strict=True)
            matched += len(rows)
            changed += sum(differing)
            for kept, column in zip(factors.values(), columns, strict=True):
                # SQL gives no factor where a value is empty or the old one is zero.
                kept.extend([factor for factor in column if factor is not None and abs(factor) < _HUGE])
        return matched, changed, {name: column for name, column in factors.items() if column}

    def _median_factors(self, matched: int, changed: int, factors: dict[str, "array[float]"]) -> dict[str, float]:
        """How far each column of numbers moved: row by row if keys match most rows, or else as a whole."""
        keys_match = matched > 0 and matched * 2 >= min(self.old["rows"], self.new["rows"])
        medians = {
            name: median(factors[name]) if keys_match and name in factors else self._whole_factor(name, keys_match)
            for name in self.numbers
        }
        if keys_match and changed * 2 >= matched:
            texts = (name for name in self.shared if self.types["o"][name] == self.types["n"][name] == "str")
            medians |= {name: self._text_factor(name, matched) for name in texts if name not in self.key}
        return {name: _tidy(factor) for name, factor in medians.items() if factor is not None}

    def _leaps(self, matched: int, factors: dict[str, "array[float]"]) -> dict[str, int]:
        """Not in whole numbers or in a mostly empty column: stocks and discounts leap in any month."""
        return {
            name: sum(not 1 / LEAP < factor < LEAP for factor in column)
            for name, column in factors.items()
            if self.types["n"][name] != "int" and len(column) * 2 > matched
        }

    def _slip(self, name: str, factors: Sequence[float]) -> str:
        """The key, or else the first cell, of a row whose number looks mistyped."""
        old, new = f"abs(1.0 * o.{quote(name)})", f"abs(1.0 * n.{quote(name)})"
        row = " || ' ' || ".join(f"ifnull(n.{quote(each)}, '…')" for each in self.key or [self.columns[0]["name"]])
        if not all(1 / LEAP < factor < LEAP for factor in factors) and is_steady(factors):
            leapt = f"not {self._is_loose('n')} and max({old} / {new}, {new} / {old}) between {LEAP - 1} and {_HUGE}"
            for before, after, label in self.run(f"select {old}, {new}, {row} from {self.matched} where {leapt}"):
                if is_slip(before, after):
                    return shorten(str(label))
        largest, count = self.run(f"select max({old}), count(*) from {self.source['o']} where {old} > 0").fetchone()
        highest, label = self.run(f"select max({new}), {row} from {self.source['n']}").fetchone()
        return shorten(str(label)) if highest and is_outsized(highest, largest, count) else ""

    def _whole_factor(self, name: str, keys_match: bool) -> float | None:
        old, new = self._sizes("o", name), self._sizes("n", name)
        is_mostly_filled = len(old) * 2 > self.old["rows"]
        if not new:
            return 0 if is_mostly_filled and self.new["rows"] else None
        # A few scattered values, such as the month's discounts, say nothing of each other.
        if is_mostly_filled or (not keys_match and min(len(old), len(new)) >= ENOUGH_VALUES):
            return min(median(new) / median(old), _HUGE)
        return None

    def _text_factor(self, name: str, matched: int) -> float | None:
        """One "on request" among its prices makes a column text. It still counts if most of its cells are numbers."""
        old, new = (
            f"case when {column} not glob '*[^0-9.,]*' then cast(replace({column}, ',', '.') as real) end"
            for column in (f"o.{quote(name)}", f"n.{quote(name)}")
        )
        pairs = f"select ({new}) / ({old}) as factor from {self.matched} where not {self._is_loose('n')}"
        factors = [factor for (factor,) in self.run(f"select factor from ({pairs}) where factor < {_HUGE}")]
        return median(factors) if len(factors) * 2 > matched else None

    def _sizes(self, side: str, name: str) -> "array[float]":
        """The column's values without their signs or zeros, which could put a median anywhere."""
        column = f"{side}.{quote(name)}"
        is_sized = f"typeof({column}) in ('integer', 'real') and {column} != 0 and abs(1.0 * {column}) < {_HUGE}"
        sizes = self.run(f"select abs(1.0 * {column}) from {self.source[side]} where {is_sized}")
        return array("d", (size for (size,) in sizes))

    def _loose_in_both(self) -> Counter[Values]:
        """The loose rows that both versions have, by their values in the shared columns."""
        if not self.shared:
            return Counter()
        columns = ", ".join(map(quote, self.shared))
        old, new = (
            self.run(f"select {columns} from {source} where {self._is_loose(side)}")
            for side, source in self.source.items()
        )
        before = Counter(old)
        return Counter(row for row in new if row in before) & before

    def _differences(self, loose: Counter[Values], changed: int, added: int, removed: int) -> Iterator[Difference]:
        if changed:
            selected, width = f"{self._selected('o')}, {self._selected('n')}", len(self.columns)
            where = f"not {self._is_loose('n')} and {self.differs}"
            for row in self.run(f"select {selected} from {self.matched} where {where}"):
                yield row[:width], row[width:]
        if added:
            yield from ((None, row) for row in self._only_in("n", "o", loose.copy()))
        if removed:
            yield from ((row, None) for row in self._only_in("o", "n", loose.copy()))

    def _only_in(self, side: str, other: str, loose: Counter[Values]) -> Iterator[Values]:
        is_loose = self._is_loose(side)
        select = f"select {is_loose}, {self._selected(side)} from {self.source[side]} not indexed"
        if self.key:
            select += f" where {is_loose} or not exists (select 1 from {self.source[other]} where {self.same_key})"
        positions = [position for position, column in enumerate(self.columns) if column["name"] in self.shared]
        for has_no_key, *row in self.run(select):
            if has_no_key and loose[values := tuple(row[position] for position in positions)]:
                loose[values] -= 1
            else:
                yield tuple(row)

    def _selected(self, side: str) -> str:
        names = (column["name"] for column in self.columns)
        return ", ".join(f"{side}.{quote(name)}" if name in self.types[side] else "null" for name in names)

    def _present(self, difference: Difference) -> dict[str, Any]:
        old, new = difference
        names = [column["name"] for column in self.columns]
        shown = {
            side: row and show_row(row, [self.types[side].get(name, "") for name in names])
            for side, row in (("o", old), ("n", new))
        }
        cells = dict(zip(names, shown["n"] or shown["o"] or (), strict=True))
        pairs = zip(names, old, new, strict=True) if old and new else ()
        return {
            "kind": "changed" if old and new else "added" if new else "removed",
            "key": [cells[name] for name in self.key],
            "old": shown["o"],
            "new": shown["n"],
            "changed_columns": [name for name, before, after in pairs if name in self.shared and before != after],
        }


def _all(conditions: Iterable[str]) -> str:
    """The conditions joined by AND. Halving keeps a table of a thousand columns within SQLite's depth limit."""
    terms = list(conditions)
    if len(terms) < 2:
        return f"({terms[0] if terms else 1})"
    return f"({_all(terms[: len(terms) // 2])} and {_all(terms[len(terms) // 2 :])})"


def _largest(changes: Iterable[float | None]) -> float | None:
    return max((_tidy(change) for change in changes if change is not None), key=abs, default=None)


def _tidy(ratio: float) -> float:
    """The ratio without binary noise: a price that doubled must not read as 1.9999999999999998."""
    return float(f"{ratio:.12g}")

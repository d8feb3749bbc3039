"""Matching the rows of one table in two versions."""

import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from hns.database.loading import quote
from hns.versions.reading import Table, show_row

Values = tuple[Any, ...]
Difference = tuple[Values | None, Values | None]  # the old row and the new one

NUMBER_TYPES = {"int", "Decimal", "float"}
HUGE = 1e300  # JSON has no infinity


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

    def is_loose(self, side: str) -> str:
        return _all(f"{side}.{quote(name)} is null" for name in self.key)

    def compare_matched(self) -> tuple[int, int, dict[str, "array[float]"]]:
        """How many rows have their key in both versions, how many of those changed, and each number's new/old."""
        if not self.key:
            return 0, 0, {}
        selected = [self.differs, *(f"1.0 * n.{column} / o.{column}" for column in map(quote, self.numbers))]
        cursor = self.run(f"select {', '.join(selected)} from {self.matched} where not {self.is_loose('n')}")
        matched = changed = 0
        factors = {name: array("d") for name in self.numbers}
        while rows := cursor.fetchmany(4096):
            differing, *columns = zip(*rows, strict=True)
            matched += len(rows)
            changed += sum(differing)
            for kept, column in zip(factors.values(), columns, strict=True):
                # SQL gives no factor where a value is empty or the old one is zero.
                kept.extend([factor for factor in column if factor is not None and abs(factor) < HUGE])
        return matched, changed, {name: column for name, column in factors.items() if column}

    def loose_in_both(self) -> Counter[Values]:
        """The loose rows that both versions have, by their values in the shared columns."""
        if not self.shared:
            return Counter()
        columns = ", ".join(map(quote, self.shared))
        old, new = (
            self.run(f"select {columns} from {source} where {self.is_loose(side)}")
            for side, source in self.source.items()
        )
        before = Counter(old)
        return Counter(row for row in new if row in before) & before

    def differences(self, loose: Counter[Values], changed: int, added: int, removed: int) -> Iterator[Difference]:
        if changed:
            selected, width = f"{self._selected('o')}, {self._selected('n')}", len(self.columns)
            where = f"not {self.is_loose('n')} and {self.differs}"
            for row in self.run(f"select {selected} from {self.matched} where {where}"):
                yield row[:width], row[width:]
        if added:
            yield from ((None, row) for row in self._only_in("n", "o", loose.copy()))
        if removed:
            yield from ((row, None) for row in self._only_in("o", "n", loose.copy()))

    def _only_in(self, side: str, other: str, loose: Counter[Values]) -> Iterator[Values]:
        is_loose = self.is_loose(side)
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

    def present(self, difference: Difference) -> dict[str, Any]:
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

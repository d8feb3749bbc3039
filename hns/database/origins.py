"""Where each stored row stood in its spreadsheet.

It is written after the digest is taken, and beside the tables: rows that only moved are the same rows.
"""

import sqlite3
from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

ORIGINS = "_hns_origins"


class Stretch(NamedTuple):
    """Rows of one sheet, stored one after the other from the rowid `first` on."""

    first: int
    file: str  # its kind
    sheet: str
    numbers: "array[int]"

    @property
    def end(self) -> int:
        return self.first + len(self.numbers)


class Origins:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.file = ""  # the kind of the file that is being imported
        self._connection = connection
        self._tables: dict[str, list[Stretch]] = {}

    def stretches(self, table: str) -> list[Stretch]:
        if (name := table.lower()) not in self._tables:
            self._tables[name] = self._read(name)
        return self._tables[name]

    def add(self, table: str, first: int, sheet: str, numbers: Iterable[int]) -> None:
        stretches = self.stretches(table)
        if not stretches or (stretches[-1].end, stretches[-1].file, stretches[-1].sheet) != (first, self.file, sheet):
            stretches.append(Stretch(first, self.file, sheet, array("I")))
        stretches[-1].numbers.extend(numbers)

    def forget_after(self, table: str, last: int) -> None:
        """SQLite gives the ids of a table's last rows again once they are deleted."""
        stretches = self.stretches(table)
        stretches[:] = [stretch for stretch in stretches if stretch.first <= last]
        if stretches:
            del stretches[-1].numbers[last + 1 - stretches[-1].first :]

    def of(self, table: str, rowids: Collection[int]) -> dict[tuple[str, str], set[int]]:
        """The numbers of these rows, by kind of file and sheet."""
        ordered, found = sorted(rowids), dict[tuple[str, str], set[int]]()
        for first, file, sheet, numbers in self.stretches(table):
            if inside := ordered[bisect_left(ordered, first) : bisect_left(ordered, first + len(numbers))]:
                found.setdefault((file, sheet), set()).update([numbers[rowid - first] for rowid in inside])
        return found

    def rowids(self, table: str, file: str, sheet: str, rows: Sequence[int]) -> dict[int, int]:
        """The other way round: by rowid, the number of each stored row that came from these rows of a sheet."""
        wanted = set(rows)
        return {
            rowid: number
            for stretch in self.stretches(table)
            if (stretch.file, stretch.sheet) == (file, sheet)
            for rowid, number in enumerate(stretch.numbers, stretch.first)
            if number in wanted
        }

    def write(self) -> None:
        self._connection.execute(f"create table {ORIGINS} (name text, first integer, file text, sheet text, numbers)")
        rows = [(name, *stretch) for name, stretches in self._tables.items() for stretch in stretches]
        self._connection.executemany(f"insert into {ORIGINS} values (?, ?, ?, ?, ?)", rows)

    def _read(self, table: str) -> list[Stretch]:
        run = self._connection.execute
        if not run("select 1 from sqlite_master where name = ?", [ORIGINS]).fetchone():
            return []
        rows = run(f"select first, file, sheet, numbers from {ORIGINS} where name = ? order by first", [table])
        return [Stretch(first, file, sheet, array("I", numbers)) for first, file, sheet, numbers in rows]

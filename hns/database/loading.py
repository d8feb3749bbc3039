"""Putting rows into a table, a batch of columns at a time."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import Any

from pydantic import BaseModel

from hns.database.origins import Origins
from hns.database.values import SQL_TYPES, Stored, store, store_json
from hns.errors import Error, Problem, Problems, problem
from hns.fields import Field, fields_of
from hns.i18n import gettext as _
from hns.rows import origin_of
from hns.text import shorten

Batch = Sequence[Sequence[Stored]]  # columns of equal length
Places = Iterable[tuple[str | None, Sequence[int]]]  # a batch's rows, in runs: their sheet if any, and their numbers
Key = tuple[Stored, ...]

INTERNAL = "_hns_"  # starts the names of the tables that hold no data of their own
CATALOGUE = "_hns_columns"
BATCH_ROWS = 1024
_ROWS_A_STATEMENT = 32


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Loader:
    """One table that `db.load` made."""

    def __init__(self, connection: sqlite3.Connection, origins: Origins, name: str, fields: Sequence[Field]) -> None:
        self.connection = connection
        self.origins = origins
        self.name = name
        self.fields = fields
        self.key = [field.name for field in self.fields if field.column.key]
        self.count = 0
        self._is_indexed = False
        self._lookup = f"select 1 from {quote(name)} where " + " and ".join(f"{quote(part)} is ?" for part in self.key)
        self._places: dict[Key, Problem | None] = {}  # of the rows that were loaded as objects
        columns = ", ".join(f"{quote(field.name)} {SQL_TYPES[field.kind]}" for field in self.fields)
        connection.execute(f"create table {quote(name)} ({columns})")
        connection.execute(f"create table if not exists {CATALOGUE} (table_name text, name text, header text)")
        connection.executemany(
            f"insert into {CATALOGUE} values (?, ?, ?)", [(name, field.name, field.header) for field in self.fields]
        )

    def takes(self, model: type[BaseModel]) -> bool:
        return [(f.name, f.kind) for f in fields_of(model)] == [(f.name, f.kind) for f in self.fields]

    def insert(self, batches: Iterable[tuple[Batch, Places]]) -> int:
        """Add all the rows or, if reading them fails, none."""
        before, table = self.count, quote(self.name)
        [last] = self.connection.execute(f"select coalesce(max(_rowid_), 0) from {table}").fetchone()
        try:
            for batch, places in batches:
                rowid = last + self.count - before + 1
                self._insert(batch)
                for sheet, numbers in places:
                    if sheet is not None:
                        self.origins.add(self.name, rowid, sheet, numbers)
                    rowid += len(numbers)
        except Error:
            self.connection.execute(f"delete from {table} where _rowid_ > ?", [last])
            self.origins.forget_after(self.name, last)
            self.count = before
            raise
        self._index_key()
        return self.count - before

    def try_index_key(self) -> bool:
        """False if two rows have the same key."""
        try:
            self._index_key()
        except sqlite3.IntegrityError:
            return False
        return True

    def _index_key(self) -> None:
        """Once the rows are in, which is quicker than keeping the index up to date."""
        if not self.key or self._is_indexed:
            return
        # A table that a step renamed has kept the index of its former name.
        taken = {name.lower() for (name,) in self.connection.execute("select name from sqlite_master")}
        names = (f"{self.name} key {number or ''}".rstrip() for number in count())
        index, columns = next(name for name in names if name.lower() not in taken), ", ".join(map(quote, self.key))
        self.connection.execute(f"create unique index {quote(index)} on {quote(self.name)} ({columns})")
        self._is_indexed = True

    def _insert(self, batch: Batch) -> None:
        width, height = len(batch), len(batch[0])
        flat: list[Stored] = [None] * (width * height)
        for position, values in enumerate(batch):
            flat[position::width] = values
        # Many rows a statement halve the time.
        row = f"({','.join('?' * width)})"
        many = max(1, min(_ROWS_A_STATEMENT, self.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // width))
        whole = (height - height % many) * width
        for rows, start, end in ((many, 0, whole), (1, whole, len(flat))):
            self.connection.executemany(
                f"insert into {quote(self.name)} values {','.join([row] * rows)}",
                (flat[at : at + rows * width] for at in range(start, end, rows * width)),
            )
        self.count += height

    def batches_of(self, rows: Iterator[BaseModel]) -> Iterator[tuple[Batch, Places]]:
        """The rows in stored form. Fails at the end if some cannot be stored or share a key."""
        problems = Problems()
        places: dict[Key, Problem | None] = {}
        while some := list(islice(rows, BATCH_ROWS)):
            batch = [[self._stored(row, field, problems) for row in some] for field in self.fields]
            if self.key:
                keys = zip(*(values for values, f in zip(batch, self.fields, strict=True) if f.column.key), strict=True)
                for key, row in zip(keys, some, strict=True):
                    self._check_key(key, row, places, problems)
            if not problems.count:
                yield batch, map(_origin, some)
        problems.check()
        self._places |= places

    def _stored(self, row: BaseModel, field: Field, problems: Problems) -> Stored:
        value: Any = getattr(row, field.name)
        try:
            return store_json(value) if field.kind is object else store(value)
        except Error as error:
            problems.add(_place(row, error.message) | {"column": field.header, "value": shorten(str(value))})
            return None

    def _check_key(self, key: Key, row: BaseModel, places: dict[Key, Problem | None], problems: Problems) -> None:
        if key not in places and not self._holds(key):
            places[key] = _place(row, "") if origin_of(row) else None
        elif any(part is not None for part in key):
            first = places.get(key, self._places.get(key))
            problems.add(_place(row, same_key(key, first)) | {"value": show_key(key)})

    def _holds(self, key: Key) -> bool:
        """The table is asked, since a step may have changed it since the last load."""
        return self._is_indexed and self.connection.execute(self._lookup, key).fetchone() is not None


def _origin(row: BaseModel) -> tuple[str | None, list[int]]:
    origin = origin_of(row)
    return (origin.block.sheet.name, [origin.block.numbers[origin.position]]) if origin else (None, [0])


def _place(row: BaseModel, cause: str) -> Problem:
    origin = origin_of(row)
    return origin._problem(cause) if origin else problem(cause)


def show_key(key: Iterable[Any]) -> str:
    return shorten(", ".join("" if part is None else str(part) for part in key))


def same_key(key: Iterable[Any], first: Problem | None) -> str:
    names = {"key": show_key(key), **(first or {})}
    if first is None:
        return _("“%(key)s” appears twice, but it must identify one row. Remove or change one of them.") % names
    if first["sheet"]:
        return _("“%(key)s” is already on row %(cell)s of “%(sheet)s”. Remove or change one of the two rows.") % names
    return _("“%(key)s” is already on row %(cell)s. Remove or change one of the two rows.") % names

"""A data version: one SQLite file that steps fill and tools read."""

import hashlib
import marshal
import sqlite3
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from hns.database.decimals import check_windows
from hns.database.loading import BATCH_ROWS, CATALOGUE, INTERNAL, Loader, quote
from hns.database.origins import Origins
from hns.database.values import SQL_TYPES, equip, store
from hns.errors import Error
from hns.fields import Field, fields_of
from hns.i18n import gettext as _
from hns.money import from_float

_TYPE_NAMES = {declared.split()[0]: kind.__name__ for kind, declared in SQL_TYPES.items()} | {
    "REAL": "Decimal",
    "INT": "int",
    "JSON": "json",
}
_FILE_HEADER_BYTES = 100  # they count the commits, and name the version of SQLite

T = TypeVar("T")


class Database:
    """Steps get it writable, tools read-only. Decimals, dates and booleans come back as they went in."""

    def __init__(self, path: str | PathLike[str], *, writable: bool) -> None:
        self._path = Path(path).absolute()
        address = self._path.as_uri() + ("" if writable else "?mode=ro&immutable=1")
        self.connection = sqlite3.connect(address, uri=True, isolation_level=None, detect_types=sqlite3.PARSE_DECLTYPES)
        self.origins = Origins(self.connection)
        self._remembered: dict[Hashable, Any] = {}
        self._writable = self._is_only_loaded = writable
        self._loaders: dict[str, Loader] = {}
        self._failures: list[Error] = []
        equip(self.connection, self._failures)
        self.connection.execute("pragma temp_store = memory")

    @classmethod
    def create(cls, path: str | PathLike[str]) -> Self:
        """Start a database in an empty file. Its journal stays in memory, since the sandbox allows no second file."""
        db = cls(path, writable=True)
        db.connection.executescript(
            "pragma page_size = 16384; pragma journal_mode = memory; pragma synchronous = off;"
            "pragma cache_size = -4096; pragma user_version = 1; begin"
        )
        return db

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        db = cls(path, writable=False)
        db.connection.executescript("pragma query_only = on; pragma cache_size = -16384")
        return db

    def close(self) -> None:
        self.connection.commit()
        self.connection.close()

    def load(self, name: str, rows: Iterable[BaseModel], model: type[BaseModel] | None = None) -> int:
        """Put rows in the table `name`, made from their model, and return their count. Loading again appends.

        Give `model` when `rows` is a list of your own that may be empty, so that the table exists all the same.
        """
        self._check_writable()
        model = model or getattr(rows, "model", None)
        if model is None:
            rows = iter(rows)
            first = next(rows, None)
            if first is None:
                return 0
            model, rows = type(first), chain([first], rows)
        if not issubclass(model, BaseModel):
            raise TypeError(f"db.load takes hns.Row objects, not {model.__name__}.")
        loader = self._loaders.get(name.lower())
        if loader is None:
            loader = self.new_table(name, fields_of(model))
            if hasattr(rows, "stored_batches") and getattr(rows, "model", None) is model:
                batches = rows.stored_batches(loader.try_index_key)  # a table of the reader
                return loader.insert((batch, [(block.sheet.name, block.numbers)]) for batch, block in batches)
        elif loader.takes(model):
            self._is_only_loaded = False
        else:
            raise TypeError(f"The table {name} was loaded with other fields than those of {model.__name__}.")
        return loader.insert(loader.batches_of(iter(rows)))

    def new_table(self, name: str, fields: Sequence[Field]) -> Loader:
        self._loaders[name.lower()] = Loader(self.connection, self.origins, name, fields)
        return self._loaders[name.lower()]

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """What was worked out from data that no longer changes."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return self._remembered[key]  # type: ignore[no-any-return]

    def query(self, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        """Every row that a query gives. Each `?` takes one parameter."""
        return self._select(sql, parameters, -1)

    def one(self, sql: str, *parameters: Any) -> dict[str, Any] | None:
        """The row that a query gives, or None. Several rows are an error: taking the first would be a guess."""
        rows = self._select(sql, parameters, 2)
        if len(rows) > 1:
            raise Error(_("Several rows match where one was expected."))
        return rows[0] if rows else None

    def execute(self, sql: str, *parameters: Any) -> int:
        """Run one statement that changes the data, and return the number of rows it changed."""
        self._check_writable()
        self._is_only_loaded = False
        cursor = self.connection.cursor()
        self._run(cursor, sql, [store(value) for value in parameters], -1)
        existing = {name.lower() for name in self._table_names()} if cursor.rowcount < 0 else self._loaders
        for name in list(self._loaders):
            last = f"select coalesce(max(_rowid_), 0) from {quote(name)}" if name in existing else "select 0"
            self.origins.forget_after(name, self.connection.execute(last).fetchone()[0])
            if name not in existing:
                del self._loaders[name]
        return max(cursor.rowcount, 0)

    def tables(self) -> list[dict[str, Any]]:
        """Each table's name, row count, key and columns."""
        run = self.connection.execute
        headers = {}
        if run("select 1 from sqlite_master where name = ?", [CATALOGUE]).fetchone():
            headers = {(table, name): header for table, name, header in run(f"select * from {CATALOGUE}")}
        return [
            {
                "name": table,
                "rows": run(f"select count(*) from {quote(table)}").fetchone()[0],
                "key": self._key(table),
                "columns": [
                    {"name": name, "header": headers.get((table, name), name), "type": _type_name(declared)}
                    for name, declared in self._columns(table)
                ],
            }
            for table in self._table_names()
        ]

    def digest(self) -> str:
        """SHA-256 of the data: when the same steps leave the same rows, it is the same."""
        # Tables that were each filled in one go lie in the file as their rows dictate, and bytes are quicker to hash.
        loaded = sum(loader.count + len(loader.fields) for loader in self._loaders.values())
        if self._is_only_loaded and self.connection.total_changes == loaded:
            return self._file_digest()
        return self._rows_digest()

    def _select(self, sql: str, parameters: Sequence[Any], limit: int) -> list[dict[str, Any]]:
        cursor = self.connection.cursor()
        bound = [float(value) if isinstance(value, Decimal) else store(value) for value in parameters]
        rows = self._run(cursor, sql, bound, limit)
        names = [column[0] for column in cursor.description or ()]
        cursor.close()
        if len(set(names)) < len(names):
            _check_namesakes(names, rows)
        return [
            {name: from_float(value) if type(value) is float else value for name, value in zip(names, row, strict=True)}
            for row in rows
        ]

    def _run(self, cursor: sqlite3.Cursor, sql: str, parameters: Sequence[Any], limit: int) -> list[Any]:
        check_windows(sql)
        try:
            cursor.execute(sql, parameters)
            return cursor.fetchall() if limit < 0 else cursor.fetchmany(limit)
        except sqlite3.OperationalError:
            if self._failures:
                raise self._failures[0] from None
            raise
        finally:
            self._failures.clear()

    def _check_writable(self) -> None:
        if not self._writable:
            raise sqlite3.OperationalError("Tools get the database read-only: only import steps may change it.")

    def _file_digest(self) -> str:
        self.connection.executescript("begin")  # which first commits
        with self._path.open("rb") as file:
            file.seek(_FILE_HEADER_BYTES)
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _rows_digest(self) -> str:
        run = self.connection.execute
        hashed = hashlib.sha256()
        schema = run("select sql from sqlite_master where sql not null order by name").fetchall()
        hashed.update(marshal.dumps(schema, 2))  # version 2 writes equal values alike
        for table in sorted(self._table_names()):
            columns = [f"+{quote(name)}" for name, _declared in self._columns(table)]  # an expression is not converted
            cursor = run(f"select {', '.join(columns)} from {quote(table)} not indexed")
            hashed.update(marshal.dumps(table, 2))
            while rows := cursor.fetchmany(BATCH_ROWS):
                hashed.update(marshal.dumps(rows, 2))
        return hashed.hexdigest()

    def _table_names(self) -> list[str]:
        found = self.connection.execute("select name from sqlite_master where type = 'table' order by rowid")
        return [name for (name,) in found if not name.startswith((INTERNAL, "sqlite_"))]

    def _columns(self, table: str) -> list[tuple[str, str]]:
        return self.connection.execute("select name, type from pragma_table_info(?)", [table]).fetchall()

    def _key(self, table: str) -> list[str]:
        run = self.connection.execute
        key = run("select name from pragma_table_info(?) where pk order by pk", [table]).fetchall()
        indexes = 'select name from pragma_index_list(?) where "unique" and not partial order by seq desc'
        if not key and (index := run(indexes, [table]).fetchone()):
            key = run("select name from pragma_index_info(?) order by seqno", index).fetchall()
        return [name for (name,) in key] if (None,) not in key else []


def _type_name(declared: str) -> str:
    return _TYPE_NAMES.get(declared.upper().replace("(", " ").partition(" ")[0], "any")


def _check_namesakes(names: list[str], rows: list[Any]) -> None:
    """A dict keeps one value a name, which would hide the other side of a join."""
    for position, name in enumerate(names):
        first = names.index(name)
        if first != position and any(row[first] != row[position] for row in rows):
            raise ValueError(f"The query gives two different columns named {name}: rename one with AS.")

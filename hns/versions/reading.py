"""Reading a version's file as it is stored, and showing its rows in a reply of bounded size."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from hns.database import Database
from hns.errors import Error
from hns.i18n import gettext as _
from hns.money import from_float
from hns.text import shorten

Table = dict[str, Any]  # an item of Database.tables()
Location = str | PathLike[str]
Item = TypeVar("Item")

MAX_PAGE_ROWS = 500
MAX_CELL_CHARACTERS = 200
MAX_REPLY_CHARACTERS = 400_000
MAX_SCHEMA_CHARACTERS = 400_000


def tables_of(path: Location) -> dict[str, Table]:
    with closing(Database.open(path)) as db:
        tables = db.tables()
    for table in tables:
        for column in table["columns"]:
            column["header"] = shorten(str(column["header"]))
    if len(repr(tables)) > MAX_SCHEMA_CHARACTERS:
        raise Error(_("This version has too many tables and columns to be shown."))
    return {table["name"]: table for table in tables}


def narrowed(tables: dict[str, Table], only: Mapping[str, Sequence[str]]) -> dict[str, Table]:
    """As if only these tables and columns existed: not even a row's being changed then tells of another."""
    return {
        name: table | {"columns": [column for column in table["columns"] if column["name"] in only[name]]}
        for name, table in tables.items()
        if only.get(name) and {*table["key"]} <= {*only[name]}
    }


def connect(**versions: Location) -> sqlite3.Connection:
    """One connection to several versions, each under its name. Values come as stored, which is quicker."""
    connection = sqlite3.connect(":memory:", uri=True)
    connection.execute("pragma temp_store = memory")
    for name, path in versions.items():
        connection.execute(f"attach ? as {name}", [Path(path).absolute().as_uri() + "?mode=ro&immutable=1"])
        connection.execute(f"pragma {name}.cache_size = -131072")  # in KiB: matching by key reads pages in any order
    return connection


def no_such_table(name: str) -> Error:
    return Error(_("There is no table named “%(table)s”.") % {"table": shorten(name)})


def show(value: Any, kind: str) -> str | bool | None:
    if value is None:
        return None
    if kind == "bool" and value in (0, 1):
        return bool(value)
    if isinstance(value, float):
        return str(from_float(value))
    text = value[:MAX_CELL_CHARACTERS].hex(" ") if isinstance(value, bytes) else str(value)
    return text if len(text) <= MAX_CELL_CHARACTERS else text[: MAX_CELL_CHARACTERS - 1] + "…"


def show_row(values: Sequence[Any], types: Sequence[str]) -> list[str | bool | None]:
    return [show(value, kind) for value, kind in zip(values, types, strict=True)]


class Pager:
    """Cuts pages that together fit in one reply."""

    def __init__(self, offset: int, limit: int) -> None:
        self.offset = max(offset, 0)
        self.limit = min(max(limit, 0), MAX_PAGE_ROWS)
        self.room = MAX_REPLY_CHARACTERS

    def page(self, items: Iterable[Item], total: int, present: Callable[[Item], Any]) -> dict[str, Any]:
        rows = []
        if self.limit and self.offset < total:
            for item in islice(items, self.offset, min(self.offset + self.limit, total)):
                if self.room <= 0:
                    break
                rows.append(present(item))
                self.room -= len(repr(rows[-1]))
        end = self.offset + len(rows)
        return {"rows": rows, "next_offset": end if end < total else None}

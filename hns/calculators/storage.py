"""What a data version keeps of each calculator: its workbook, and what the import made of it."""

import sqlite3
from typing import NamedTuple

from hns.database.loading import INTERNAL

TABLE = f"{INTERNAL}calculators"


class Kept(NamedTuple):
    """All but the workbook is JSON, each part being read only when it is needed."""

    workbook: bytes
    plan: bytes
    links: bytes
    inventory: bytes


def keep(connection: sqlite3.Connection, name: str, kept: Kept) -> None:
    connection.execute(f"create table if not exists {TABLE} (name text primary key, {', '.join(Kept._fields)})")
    connection.execute(f"insert into {TABLE} values (?, ?, ?, ?, ?)", [name, *kept])


def names(connection: sqlite3.Connection) -> list[str]:
    if not connection.execute("select 1 from sqlite_master where name = ?", [TABLE]).fetchone():
        return []
    return [name for (name,) in connection.execute(f"select name from {TABLE} order by rowid")]


def fetch(connection: sqlite3.Connection, name: str, part: str) -> bytes:
    return bytes(connection.execute(f"select {part} from {TABLE} where name = ?", [name]).fetchone()[0])

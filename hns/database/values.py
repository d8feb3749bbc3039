"""How Python values are stored in SQLite and come back."""

import json
import sqlite3
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from hns.database.decimals import add_decimal_functions
from hns.errors import Error
from hns.money import from_float, to_float
from hns.text import fold

Stored = str | int | float | bytes | None

# The first word picks the converter below; the second gives SQLite the column's affinity.
# Converters belong to the whole process, so the names leave Django's own (DATETIME, TIME) alone.
SQL_TYPES: dict[type, str] = {
    str: "TEXT",
    int: "INTEGER",
    Decimal: "DECIMAL REAL",
    float: "REAL",
    bool: "BOOLEAN INTEGER",
    date: "DATE TEXT",
    datetime: "DATE_TIME TEXT",
    time: "TIME_OF_DAY TEXT",
    timedelta: "DURATION REAL",
    object: "JSON TEXT",
}

_CONVERTERS: dict[str, Callable[[bytes], Any]] = {
    "BOOLEAN": lambda stored: stored != b"0",
    "DATE": lambda stored: date.fromisoformat(stored.decode()),
    "DATE_TIME": lambda stored: datetime.fromisoformat(stored.decode()),
    "TIME_OF_DAY": lambda stored: time.fromisoformat(stored.decode()),
    "DURATION": lambda stored: timedelta(seconds=float(stored)),
    "JSON": lambda stored: json.loads(stored, parse_float=Decimal),
}


def store(value: Any) -> Stored:
    """The form in which SQLite holds a value."""
    if value is None or type(value) in (str, int):
        return value  # type: ignore[no-any-return]
    match value:
        case Enum():
            return store(value.value)
        case int():
            return int(value)
        case Decimal():
            return to_float(value)
        case float() | bytes():
            return value
        case str():
            return str(value)
        case datetime():
            return value.isoformat(" ")  # as SQLite's own date functions write it
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
    raise TypeError(f"SQL cannot take a {type(value).__name__} as a value.")


def store_json(value: Any) -> Stored:
    return None if value is None else to_json(value).decode()


@lru_cache(maxsize=4096, typed=True)  # a column's values come back, and are then folded without leaving C
def _fold(value: Stored) -> str | None:
    if value is None:
        return None
    return fold(str(from_float(value) if isinstance(value, float) else value))


def equip(connection: sqlite3.Connection, failures: list[Error]) -> None:
    """Give a connection the SDK's types and functions. What those refuse is added to `failures`."""
    for name, converter in _CONVERTERS.items():
        sqlite3.register_converter(name, converter)
    connection.create_function("fold", 1, _fold, deterministic=True)
    add_decimal_functions(connection, failures)

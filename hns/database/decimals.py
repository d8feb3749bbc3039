"""The SQL functions that keep money exact. SQLite holds a decimal as the float that stands for it."""

import re
import sqlite3
from collections.abc import Callable
from decimal import Decimal, localcontext
from functools import lru_cache, partial, reduce
from typing import Any

from hns import money
from hns.errors import Error
from hns.i18n import gettext as _
from hns.money import WIDE, to_float

Number = int | float

# Python crashes on a window function whose first frame is empty, which only these clauses can make it.
_MAY_EMPTY_A_FRAME = re.compile(
    r"\band\s+\S+\s+preceding\b|\bbetween\s+\S+\s+following\b|\bexclude\s+(current|group)\b|\bfilter\s*\(", re.I
)


class _Sum:
    """Integers stay integers; other totals go back as floats, so they still sort as numbers."""

    def __init__(self, failures: list[Error]) -> None:
        self.failures = failures
        self.total, self.count, self.is_whole = Decimal(), 0, True
        self.waiting: list[Any] = []
        self.step = self.waiting.append

    def inverse(self, value: Any) -> None:
        if value is not None:
            self.total, self.count = WIDE.subtract(self.total, _decimal(value)), self.count - 1

    def value(self) -> Number | None:
        values = [value for value in self.waiting if value is not None]
        self.waiting.clear()
        self.count += len(values)
        self.is_whole &= set(map(type, values)) <= {int}
        with localcontext(WIDE):
            self.total += sum(map(_decimal, values))
        return self.result() if self.count else None

    def finalize(self) -> Number | None:
        return self.value()

    def result(self) -> Number:
        return int(self.total) if self.is_whole else _stored(self.total, self.failures)


class _Average(_Sum):
    def result(self) -> Number:
        return float(WIDE.divide(self.total, self.count))


def _decimal(value: Any) -> Decimal:
    return Decimal(f"{value:.15g}" if type(value) is float else value)


def _stored(number: Decimal, failures: list[Error]) -> float:
    # Terms such as a third were already cut at 15 digits: what they give has no exact last digit to protect.
    if number != money.round(number, 6):
        return float(number)
    try:
        return to_float(number)
    except Error as error:
        failures.append(error)  # sqlite3 drops what a function raises
        raise


def _combine(operation: Callable[[Decimal, Decimal], Decimal], failures: list[Error], *values: Any) -> float | None:
    if None in values:
        return None
    try:
        return _stored(reduce(operation, map(_decimal, values)), failures)
    except ArithmeticError:
        failures.append(Error(_("A number is divided by zero, or is no number.")))
        raise


def _round(value: Any, places: int | None = 0) -> float | None:
    return None if value is None or places is None else float(money.round(_decimal(value), int(places)))


def add_decimal_functions(connection: sqlite3.Connection, failures: list[Error]) -> None:
    """What they refuse is added to `failures`."""
    for name, aggregate in (("sum", _Sum), ("decimal_avg", _Average)):
        connection.create_window_function(name, 1, partial(aggregate, failures))
    for name, operation in (("add", WIDE.add), ("sub", WIDE.subtract), ("mul", WIDE.multiply), ("div", WIDE.divide)):
        connection.create_function(f"decimal_{name}", -1, partial(_combine, operation, failures), deterministic=True)
    connection.create_function("decimal_round", -1, _round, deterministic=True)


@lru_cache(maxsize=256)
def check_windows(sql: str) -> None:
    if re.search(r"\b(sum|decimal_avg)\s*\(.*\bover\b", sql, re.I | re.S) and _MAY_EMPTY_A_FRAME.search(sql):
        raise sqlite3.NotSupportedError("With sum() or decimal_avg() over a window, a frame must hold the current row.")

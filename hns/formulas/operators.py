"""Arithmetic, comparisons and &, by the kinds of their operands."""

import operator
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP
from typing import Any

from hns.formulas import numbers
from hns.formulas.numbers import EXACT, Number
from hns.formulas.syntax import FormulaFault
from hns.formulas.terms import NUMBERS, SCALARS, Term, combined, common_kind, kind_name
from hns.i18n import gettext as _
from hns.text import fold

Binary = Callable[[Any, Any], Any]

COMPARISONS: dict[str, Binary] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Binary] = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": numbers.divide}
OPERATORS = {*COMPARISONS, *_ARITHMETIC, "&"}
_DAY_SECONDS = 86_400


def operation(symbol: str, left: Term, right: Term) -> Term:
    found = _meaning(symbol, left.kind, right.kind)
    if found is None:
        message = _("%(operator)s does not apply to %(left)s and %(right)s.")
        message %= {"operator": symbol, "left": kind_name(left.kind), "right": kind_name(right.kind)}
        if "list" in (left.kind, right.kind):
            message += " " + _("A list goes through SUM, MIN, MAX, COUNT or AVERAGE first.")
        raise FormulaFault(message)
    kind, apply = found
    return combined(kind, (left, right), lambda values: apply(left.filled(values), right.filled(values)))


def comparable(kind: str) -> Callable[[Any], Any]:
    """What values of this kind are compared by."""
    if kind in NUMBERS:
        return numbers.settled
    return {"text": lambda text: fold(text.strip()), "datetime": as_moment}.get(kind, lambda value: value)


def as_moment(value: date | time) -> datetime:
    if isinstance(value, time):
        return datetime.combine(date.min, value)
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return numbers.as_text(value) if isinstance(value, Number) else str(value)


def _meaning(symbol: str, left: str, right: str) -> tuple[str, Binary] | None:
    """The kind of the result, and how to compute it."""
    common = "datetime" if {left, right} == {"date", "datetime"} else common_kind((left, right))
    if symbol == "&":
        return ("text", lambda a, b: as_text(a) + as_text(b)) if left in SCALARS and right in SCALARS else None
    if symbol in COMPARISONS:
        key, compare = comparable(common or ""), COMPARISONS[symbol]
        return ("yes_no", lambda a, b: compare(key(a), key(b))) if common else None
    if {left, right} <= {*NUMBERS, "yes_no"}:  # as in Excel, (nights > 6) * rebate
        return "number" if symbol == "/" or "number" in (left, right) else "integer", _ARITHMETIC[symbol]
    if symbol == "-" and common in ("date", "datetime", "time"):
        return "integer" if common == "date" else "number", _days_between
    if symbol in "+-" and left in ("date", "datetime") and right in NUMBERS:
        return left, lambda moment, days: _later(moment, days if symbol == "+" else EXACT.minus(days))
    if symbol == "+" and left in NUMBERS and right in ("date", "datetime"):
        return right, lambda days, moment: _later(moment, days)
    return None


def _days_between(end: date | time, start: date | time) -> Number:
    return EXACT.divide((as_moment(end) - as_moment(start)) // timedelta(seconds=1), _DAY_SECONDS)


def _later(moment: date, days: Number) -> date:
    if isinstance(moment, datetime):
        return moment + timedelta(seconds=int(numbers.rounded(ROUND_HALF_UP, EXACT.multiply(days, _DAY_SECONDS), 0)))
    return moment + timedelta(days=numbers.whole(days))

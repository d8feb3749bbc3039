"""What a cell holds, and its passage to and from a tool's types."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from hns.i18n import gettext as _
from hns.manifest.base import ValueType
from hns.money import from_float
from hns.text import shorten

DAY_SECONDS = 86_400
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')


@dataclass(frozen=True)
class Fault:
    """An error value, such as #N/A."""

    code: str


Value = float | str | bool | Fault | None
Kind = ValueType
Typed = str | Decimal | int | bool | date | datetime | time


def signs(number_format: str) -> str:
    """The format of positive numbers, without the text that it adds."""
    return _LITERALS.sub("", number_format).partition(";")[0].lower().replace("general", "")


def kind_of(value: Value, number_format: str) -> Kind | None:
    """The type that a cell's value suggests, or else its format."""
    if isinstance(value, bool):
        return "yes_no"
    if isinstance(value, str) and value:
        return "text"
    shown = signs(number_format)
    if "[h" in number_format.lower():  # a duration, which may pass a day
        return "number"
    if re.search("[hs]", shown):
        return "datetime" if re.search("[dy]", shown) else "time"
    if re.search("[dmy]", shown):
        return "date"
    if isinstance(value, float) or re.search("[0#]", shown):
        return "number"
    return "text" if "@" in shown else None


def to_cell(value: Typed | None, epoch: date) -> Value:
    if isinstance(value, str):
        return value or None  # nobody can type an empty text
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, time):
        value = datetime.combine(epoch, value)
    if isinstance(value, datetime):
        local = value.astimezone().replace(tzinfo=None) if value.tzinfo else value
        return (local - datetime.combine(epoch, time())) / timedelta(days=1)
    return float((value - epoch).days if isinstance(value, date) else value)


def from_cell(value: float | str | bool, kind: Kind | None, epoch: date) -> Typed:
    """Raises ValueError if the value is not of that type. Without a type, a value is given as it is."""
    if not isinstance(value, float):
        if kind not in (None, "text" if isinstance(value, str) else "yes_no"):
            raise ValueError(value)
        return value
    number = from_float(value)
    if kind in (None, "number"):
        return number
    if kind == "text":
        return format(number, "f")
    if kind == "integer" and number == int(number):
        return int(number)
    if kind == "yes_no" and number in (0, 1):
        return bool(number)
    if kind == "time" and 0 <= value < 1:
        return (datetime.min + timedelta(seconds=round(value * DAY_SECONDS))).time()
    # Before March 1900, Excel counts a day that never was. A date of 0 is an empty cell that a formula copied.
    if kind in ("date", "datetime") and 60 < value < (date.max - epoch).days:
        moment = datetime.combine(epoch, time()) + timedelta(seconds=round(value * DAY_SECONDS))
        return moment.date() if kind == "date" else moment
    raise ValueError(value)


def plain(value: Value, kind: Kind | None, epoch: date) -> str:
    """For people: in the type's own form where the value has it."""
    if value is None or isinstance(value, Fault):
        return value.code if value else ""
    if isinstance(value, bool):
        return _("TRUE") if value else _("FALSE")
    try:
        typed = from_cell(value, kind, epoch)
    except ValueError:
        typed = from_cell(value, None, epoch)
    return format(typed, "f") if isinstance(typed, Decimal) else shorten(str(typed), 200)

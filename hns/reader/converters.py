"""From a cell's value to the form that the database stores, by the kind of its field.

Each converter has a careful way, one cell at a time, and a quick way for a whole strip that looks ordinary.
The quick way gives None at the least doubt, so that every refusal comes from the careful way.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

from hns.database.values import Stored, store
from hns.errors import Problem
from hns.fields import Field
from hns.i18n import gettext as _
from hns.money import DIGITS
from hns.reader.books import Sheet
from hns.reader.cells import Cell, Strip
from hns.reader.values import ERROR_TEXT, JOINT, Raw, Refusal, refuse, show, unreadable
from hns.report import warn
from hns.text import fold

SHORTENED = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d")  # how Excel writes a long number that does not fit its column
_AS_FORMULA = re.compile(r'="([^"]*)"')  # how exports keep Excel from dropping a code's zeros
_TICKS = {"x", "✓", "✔", "☑", "✅"}
_TRUTHS = {
    **dict.fromkeys(["oui", "o", "yes", "y", "vrai", "true", "t", "1", "1.0", "ja", "wahr", "si", *_TICKS], 1),
    **dict.fromkeys(["non", "n", "no", "faux", "false", "f", "0", "0.0", "nein", "falsch", "☐", "❌"], 0),
}


@dataclass(frozen=True)
class Habits:
    """How a sheet writes numbers and dates."""

    sheet: Sheet
    decimal: str | None
    date_order: str
    find_mark: Callable[[int], str]  # the decimal mark for a column, from the whole file; "" if that stays open

    def __post_init__(self) -> None:
        if self.decimal not in (None, ",", ".") or self.date_order not in ("dmy", "mdy", "ymd"):
            raise ValueError('decimal is "," or ".", and date_order is "dmy", "mdy" or "ymd".')


class Converter:
    """Sees the cells of one field that are not empty."""

    def quick(self, values: Sequence[Raw], text: str | None) -> Sequence[Stored] | None:
        return None

    def careful(self, cell: Cell, strip: Strip) -> Any:
        return cell.value

    def late_problems(self, strips: list[Strip]) -> Iterator[Problem]:
        """What only the whole column shows."""
        return iter(())


def lost_digits(raw: Raw) -> Refusal:
    cause = _("“%(value)s” is a long code that the spreadsheet shortened. Format the column as text and type it again.")
    return refuse(cause, raw)


def _is_short_whole(raw: Raw) -> bool:
    return type(raw) in (float, int) and abs(raw) < 10**DIGITS and raw == int(raw)


class Text(Converter):
    def __init__(self, field: Field, sheet: Sheet) -> None:
        self.is_key = field.column.key
        self.sheet = sheet
        self.has_warned = False

    def quick(self, values: Sequence[Raw], text: str | None) -> Sequence[Stored] | None:
        if text is None:  # codes that the spreadsheet took for numbers
            values = [str(int(raw)) if _is_short_whole(raw) else raw for raw in values]
            if set(map(type, values)) != {str} or self.sheet.marked("code"):
                return None
            text = JOINT.join(values)
        if ("#" in text or ":" in text) and ERROR_TEXT.search(text):
            return None
        if ("+" in text and SHORTENED.search(text)) or ("=" in text and '="' in text):
            return None
        return values

    def careful(self, cell: Cell, strip: Strip) -> str:
        value, text = cell.value, cell.text
        if ERROR_TEXT.fullmatch(text):
            raise unreadable(text)
        if self.is_key and isinstance(value, date | time | timedelta):
            cause = _("The spreadsheet turned this code into the date %(value)s. Format it as text and type it again.")
            raise refuse(cause, value)
        if SHORTENED.fullmatch(text) or (type(value) is int and abs(value) >= 10**DIGITS):
            if self.is_key:
                raise lost_digits(value)
            if not self.has_warned:
                warn(str(lost_digits(value)), cell)
                self.has_warned = True
        wrapped = _AS_FORMULA.fullmatch(text)
        return wrapped[1] if wrapped else text


class _Memory(dict[Raw, Stored]):
    def __init__(self, convert: Callable[[Raw], Any]) -> None:
        self.convert = convert

    def __missing__(self, raw: Raw) -> Stored:
        self[raw] = stored = store(self.convert(raw))
        return stored


class Repeating(Converter):
    """For dates and the like, whose few values come back again and again."""

    def __init__(self, convert: Callable[[Raw], Any]) -> None:
        self.convert = convert
        self.known = _Memory(convert)

    def quick(self, values: Sequence[Raw], text: str | None) -> Sequence[Stored] | None:
        if len(self.known) > 50_000:
            self.known.clear()
        try:
            return list(map(self.known.__getitem__, values))
        except (Refusal, TypeError):  # calamine's error cells cannot be hashed
            return None

    def careful(self, cell: Cell, strip: Strip) -> Stored:
        return store(self.convert(cell._raw))


class Truth(Repeating):
    def __init__(self) -> None:
        super().__init__(self._convert)
        self.has_only_ticks = True
        self.has_a_value = False

    def _convert(self, raw: Raw) -> int:
        word = fold(show(raw))
        if word not in _TRUTHS:
            raise refuse(_("“%(value)s” is neither yes nor no. Write one of the two."), raw)
        self.has_only_ticks &= word in _TICKS
        self.has_a_value = True
        return _TRUTHS[word]

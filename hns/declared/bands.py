"""Ranges of numbers as price lists write them: "0 à 5 kg", "10-19", "> 100", "up to 499", "20 et plus"."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from hns.i18n import gettext as _
from hns.reader.numbers import read_number
from hns.text import fold, shorten

_INFINITY = Decimal("Infinity")

_ABOVE = r">|plus de|au[- ]dela de|au[- ]dessus de|superieure? a|over|above|more than"
_FROM = r">=|≥|a partir de|des|au moins|from|at least|min(?:i|imum)?\.?"
_BELOW = r"<|moins de|en[- ]dessous de|inferieure? a|under|below|less than"
_UP_TO = r"<=|≤|jusqu'?a|up to|at most|max(?:i|imum)?\.?"
_OR_MORE = r"\+|(?:et|ou|and|or|&) ?(?:plus|\+|au[- ]dela|more|over|above|up)|min(?:i|imum)"
_OR_LESS = r"(?:et|ou|and|or|&) (?:moins|less|fewer|under|below)|max(?:i|imum)?"
_SIGN = r"[€$£]"
_NOT_A_UNIT = r"(?!(?:a|to|et|and|ou|or|max|maxi|maximum|mini|minimum|plus|env|environ|approx)\b)"


def _unit(name: str) -> str:
    return rf"(?: ?(?P<{name}>{_SIGN}|%|°[cf]?|{_NOT_A_UNIT}[^\W\d_]+[23]?\b\.?)(?: (?:ht|ttc))?)?"


def _amount(name: str) -> str:
    return rf"(?P<{name}_sign>{_SIGN})? ?(?P<{name}>-?\d(?:[\d.,' ]*\d)?){_unit(f'{name}_unit')}"


_SHAPES = [
    re.compile(shape)
    for shape in (
        rf"(?:(?P<above>{_ABOVE})|{_FROM}|de|entre|between)? ?{_amount('low')} ?(?:(?:a|to|-|et|and|\.\.|{_UP_TO}) ?)"
        rf"(?:(?P<below>{_BELOW})|{_UP_TO})? ?{_amount('high')}",
        rf"(?:(?P<above>{_ABOVE})|{_FROM}) ?{_amount('low')}",
        rf"(?:(?P<below>{_BELOW})|{_UP_TO}) ?{_amount('high')}",
        rf"{_amount('low')} ?(?:{_OR_MORE}){_unit('last_unit')}",
        rf"{_amount('high')} ?(?:{_OR_LESS})",
        _amount("only"),
    )
]


class Unreadable(ValueError):
    def __init__(self, text: str, cause: str) -> None:
        super().__init__(cause % {"value": shorten(text)})
        self.text = text


class Band(NamedTuple):
    low: Decimal
    high: Decimal
    includes_low: bool
    includes_high: bool

    def holds(self, number: Decimal | int) -> bool:
        is_on_an_end = (self.includes_low and number == self.low) or (self.includes_high and number == self.high)
        return is_on_an_end or self.low < number < self.high

    def touches(self, following: "Band") -> bool:
        """Whether they share an end and nothing else, which `ends` then gives to one of them."""
        is_shared = self.includes_high and following.includes_low and self.high == following.low
        return is_shared and self.low < self.high < following.high


def read_bands(texts: Iterable[str], decimal: str | None = None) -> dict[str, Band]:
    """The bands of one column, which together show its unit and its decimal mark. Raises Unreadable."""
    written = {text: _parts(text) for text in texts}
    amounts = [parts[end] for parts in written.values() for end in ("low", "high", "only") if end in parts]
    mark = decimal or _decimal_mark(amounts)
    units: set[str] = set()
    bands = {}
    for text, parts in written.items():
        units |= {unit.removesuffix(".").removesuffix("s") or unit for key, unit in parts.items() if "_" in key}
        if len(units) > 1:
            raise Unreadable(text, _("“%(value)s” mixes units with the other bands. Write them all in one unit."))
        low = _number(text, parts.get("low") or parts.get("only"), mark, -_INFINITY)
        high = _number(text, parts.get("high") or parts.get("only"), mark, _INFINITY)
        bands[text] = band = Band(low, high, "above" not in parts, "below" not in parts)
        if low > high or (low == high and not (band.includes_low and band.includes_high)):
            raise Unreadable(text, _("“%(value)s” ends before it starts."))
    return bands


def unit_of(texts: Iterable[str]) -> str:
    """The unit that some bands are written in, as they spell it, or ""."""
    for text in texts:
        for unit in (part for name, part in _parts(text).items() if "_" in name):
            return next((word for word in re.findall(r"[^\W\d]\w*", text) if fold(word) == unit), unit)
    return ""


def _parts(text: str) -> dict[str, str]:
    line = " ".join(fold(text[:200]).split())
    for shape in _SHAPES:
        if match := shape.fullmatch(line):
            return {name: part for name, part in match.groupdict().items() if part}
    raise _no_band(text)


def _no_band(text: str) -> Unreadable:
    return Unreadable(text, _("“%(value)s” is not a band. Write it as 0 to 5, 10-19, > 100, up to 499 or 20+."))


def _decimal_mark(amounts: list[str]) -> str:
    numbers = [number for number in map(read_number, amounts) if number]
    if proven := {number.mark for number in numbers} - {""}:
        return proven.pop() if len(proven) == 1 else ""
    # Beside "500" or "999", "1,000" is a thousand.
    separators = {mark for amount in amounts for mark in ",." if mark in amount}
    has_hundreds = any(amount.isdigit() and len(amount) == 3 for amount in amounts)
    return {",": ".", ".": ","}[separators.pop()] if has_hundreds and len(separators) == 1 else ""


def _number(text: str, amount: str | None, mark: str, absent: Decimal) -> Decimal:
    if amount is None:
        return absent
    if (number := read_number(amount)) is None:
        raise _no_band(text)
    if number.is_open and not mark:
        raise Unreadable(text, _("In “%(value)s”, the mark may be for decimals or for thousands. Write 1 000 or 1,5."))
    return number.readings[mark] if number.is_open else next(iter(number.readings.values()))

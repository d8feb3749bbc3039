"""Ranges of numbers as price lists write them: "0 à 5 kg", "10-19", "> 100", "up to 499", "20 et plus"."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from hns.errors import Error
from hns.i18n import gettext as _
from hns.reader.numbers import read_number
from hns.text import fold, shorten

_INFINITY = Decimal("Infinity")

_ABOVE = r">|plus de|\+ de|au[- ]dela de|au[- ]dessus de|superieure? a|over|above|(?:more|greater) than"
_FROM = r">=|≥|a partir de|des|au moins|from|at least|min(?:i|imum)?\.?"
_BELOW = r"<|moins de|- de|en[- ]dessous de|inferieure? a|under|below|(?:less|fewer) than"
_UP_TO = r"<=|≤|jusqu'?a|up to(?: and including)?|at most|max(?:i|imum)?\.?"
_OR_MORE = r"\+|plus|(?:et|ou|and|or|&) ?(?:plus|\+|au[- ]dela|more|over|above|up|greater|older)|min(?:i|imum)"
_OR_LESS = r"(?:et|ou|and|or|&) (?:moins|less|fewer|under|below|younger)|max(?:i|imum)?"
_SIGN = r"[€$£]"
_NOT_A_UNIT = r"(?!(?:a|to|et|and|ou|or|max|maxi|maximum|mini|minimum|plus|env|environ|approx|k)\b)"  # 10k is not 10
_WORD_UNIT = rf"{_NOT_A_UNIT}(?:sq\.? )?[^\W\d_]+[23]?\b\.?(?:/[a-z]+[23]?)?"
_PLURAL = re.compile(r"(?<=\w\w)(?:ie|e|y)?s?$|(?<=au)x$")

# What shows that "1,000" is a thousand. A list that pads its decimals to three would not leave "500" bare.
_BARE_HUNDREDS = re.compile(r"(?<![\d.,])\d{3}(?![\d.,])")
_ENGLISH_THOUSANDS = re.compile(
    r"""
    [$£] | \b(?:to|and|or|over|under|above|below|from|than)\b
    | ,000\ ?-\ ?\d+,999(?!\ ?[a-z]{1,2}\b)   # but for a measure, such as kg
    | (?<![\d,])\d\d\ ?-\ ?\d,\d{3}           # 50-1,000 would run backwards
    """,
    re.VERBOSE,
)


def _unit(name: str) -> str:
    return rf"(?: ?(?P<{name}>{_SIGN}|%|°[cf]?|{_WORD_UNIT})(?: (?:ht|ttc|old))?)?"


def _amount(name: str) -> str:
    return rf"(?P<{name}_sign>{_SIGN})? ?(?P<{name}>-?\d(?:[\d.,' ]*\d)?){_unit(f'{name}_unit')}"


_SHAPES = [
    re.compile(shape)
    for shape in (
        rf"(?:(?P<above>{_ABOVE})|{_FROM}|de|entre|between)? ?{_amount('low')} ?(?:(?:a|to|-|et|and|\.\.|{_UP_TO}) ?)"
        rf"(?:(?P<below>{_BELOW})|{_UP_TO})? ?{_amount('high')}(?: inclus| inclusive)?",
        rf"(?:(?P<above>{_ABOVE})|{_FROM}) ?{_amount('low')}",
        rf"(?:(?P<below>{_BELOW})|{_UP_TO}) ?{_amount('high')}",
        rf"{_amount('low')} ?(?:{_OR_MORE}){_unit('last_unit')}",
        rf"{_amount('high')} ?(?:{_OR_LESS})",
        rf"(?!-.*[a-z]{{2}}){_amount('only')}",  # "-3 ans" is not minus three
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

    @property
    def rank(self) -> tuple[Decimal, bool, Decimal]:
        """What to sort bands by."""
        return self.low, not self.includes_low, self.high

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
    mark = decimal or _decimal_mark(amounts, "\n".join(map(_line, written)))
    is_percent = any("%" in parts.values() for parts in written.values())
    units: set[str] = set()
    bands = {}
    for text, parts in written.items():
        units |= {_singular(unit) for key, unit in parts.items() if "_" in key}
        low = _number(text, parts.get("low") or parts.get("only"), mark, -_INFINITY)
        high = _number(text, parts.get("high") or parts.get("only"), mark, _INFINITY)
        is_fraction = is_percent and parts.keys() == {"only"}  # a workbook saves a lone 100 % as 1
        if len(units) > 1 or (is_fraction and high > 1):
            raise Unreadable(text, _("“%(value)s” mixes units with the other bands. Write them all in one unit."))
        if is_percent and not is_fraction:
            low, high = low / 100, high / 100
        bands[text] = band = Band(low, high, "above" not in parts, "below" not in parts)
        if low > high or (low == high and not (band.includes_low and band.includes_high)):
            raise Unreadable(text, _("“%(value)s” ends before it starts."))
    return bands


def check_fraction(number: Decimal | int, percentages: Iterable[Band]) -> None:
    """85, given for 85 %, must not fall in "100 % and over"."""
    ends = [end for band in percentages for end in (band.low, band.high) if end.is_finite()]
    if ends and number >= 10 * max(ends):
        cause = _("These bands are percentages, and %(value)s is far past them. Give a fraction: 0.85 for 85 %%.")
        raise Error(cause % {"value": number})


def unit_of(texts: Iterable[str]) -> str:
    """The unit that some bands are written in, as they spell it, or ""."""
    for text in texts:
        for unit in (part for name, part in _parts(text).items() if "_" in name):
            return next((word for word in re.findall(r"[^\W\d]\w*", text) if fold(word) == unit), unit)
    return ""


def _line(text: str) -> str:
    return " ".join(fold(text[:200]).replace("−", "-").split())


def _singular(unit: str) -> str:
    """Or a stem that serves as well: "copy" and "copies" are one unit."""
    return _PLURAL.sub("", unit.removesuffix(".").replace("people", "person"))


def _parts(text: str) -> dict[str, str]:
    line = _line(text)
    for shape in _SHAPES:
        if match := shape.fullmatch(line):
            return {name: part for name, part in match.groupdict().items() if part}
    raise _no_band(text)


def _no_band(text: str) -> Unreadable:
    return Unreadable(text, _("“%(value)s” is not a band. Write it as 0 to 5, 10-19, > 100, up to 499 or 20+."))


def _decimal_mark(amounts: list[str], lines: str) -> str:
    """Empty if nothing tells."""
    numbers = [number for number in map(read_number, amounts) if number]
    if proven := {number.mark for number in numbers} - {""}:
        return proven.pop() if len(proven) == 1 else ""
    separators = {mark for amount in amounts for mark in ",." if mark in amount}
    if separators == {","} and (_BARE_HUNDREDS.search(lines) or _ENGLISH_THOUSANDS.search(lines)):
        return "."
    return "," if separators == {"."} and _BARE_HUNDREDS.search(lines) else ""


def _number(text: str, amount: str | None, mark: str, absent: Decimal) -> Decimal:
    if amount is None:
        return absent
    if (number := read_number(amount)) is None:
        raise _no_band(text)
    if number.is_open and not mark:
        cause = _(
            "In “%(value)s”, the mark may be for decimals or for thousands. "
            "Write 1 000 or 1,5, or give the package its decimal mark (decimal)."
        )
        raise Unreadable(text, cause)
    return number.readings[mark] if number.is_open else next(iter(number.readings.values()))

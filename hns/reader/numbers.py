"""Numbers as people write them: 1 234,50 €, $1,234.50, (12,00), 20 %."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from hns.reader.values import JOINT, Raw

_CURRENCIES = {
    **dict.fromkeys(["€", "euro", "euros"], "EUR"),
    **dict.fromkeys(["$", "us$", "$us"], "USD"),
    **dict.fromkeys(["ca$", "$ca", "c$"], "CAD"),
    **dict.fromkeys(["fcfa", "cfa"], "XOF"),
    "£": "GBP",
    "¥": "JPY",
    "₽": "RUB",
    "₹": "INR",
    "zł": "PLN",
    "r$": "BRL",
    "dh": "MAD",
    **{code.lower(): code for code in ["EUR", "USD", "GBP", "CHF", "CAD", "AUD", "JPY", "CNY", "RUB", "INR", "BRL"]},
    **{code.lower(): code for code in ["PLN", "SEK", "NOK", "DKK", "CZK", "MAD", "TND", "DZD", "XOF", "XAF", "XPF"]},
}
_SPELLINGS = str.maketrans("\xa0\u202f\u2009\u2007’−–‑", "    '---") | {
    wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)
}
_NUMBER = re.compile(
    r"(?P<before>[^\d.,]{0,12}?)(?P<digits>[.,]?\d(?:[\d.,' ]{0,60}\d)?)(?P<power>e[-+]?\d{1,3})?"
    r"(?P<after>[^\d.,]{0,12})",
    re.ASCII,
)
_SHORTHANDS = [
    (re.compile(r"(-?\d[\d ]{0,20})€(\d\d)"), r"\1,\2€"),  # 12€50
    (re.compile(r"(.{0,30}\d[.,])--?(\D{0,12})"), r"\g<1>00\2"),  # 12.– CHF
    (re.compile(r"- {1,9}([€$£])|([€$£]) {0,9}-"), r"0\1\2"),  # zero, as Excel exports it from an accounting format
]
_WITH_UNIT = re.compile(r"(?P<number>[-+−]?[\d.,'’\s]{0,60}\d)\s?(?P<unit>[^\d\s.,].{0,30})")
_SIGNS = re.compile(r"[-+()%]")
_GROUPED = r"(?:\d*|[1-9]\d{0,2}(?P<group>[%s' ])\d{3}(?:(?P=group)\d{3})*)"
_UNDER_MARK = {
    ",": re.compile(f"(?P<whole>{_GROUPED % '.'})(?:,(?P<part>\\d+))?"),
    ".": re.compile(f"(?P<whole>{_GROUPED % ','})(?:\\.(?P<part>\\d+))?"),
}
_SIGNED_IN_ENGLISH = re.compile(r"(?<!R)[$£¥₹]\d+,")  # not R$ or €, which also come before a decimal comma
_ONES = bytes.maketrans(b"23456789", b"11111111")
ALL_ONES = bytes.maketrans(b"023456789", b"111111111")


class Written(NamedTuple):
    """A number's text, understood as far as it can be by itself."""

    readings: dict[str, Decimal]  # by decimal mark; "1,234" has two that differ
    currency: str

    @property
    def is_open(self) -> bool:
        return len(self.readings) == 2 and self.readings[","] != self.readings["."]

    @property
    def mark(self) -> str:
        """The decimal mark that this number proves, if it proves one."""
        return next(iter(self.readings)) if len(self.readings) == 1 else ""


def currency_named(text: str) -> str:
    return _CURRENCIES.get(text.lower(), "")


@lru_cache(maxsize=4096)
def read_number(text: str) -> Written | None:
    text = text.translate(_SPELLINGS).lower()
    for shorthand, spelled_out in _SHORTHANDS:
        if short := shorthand.fullmatch(text):
            text = short.expand(spelled_out)
    match = _NUMBER.fullmatch(text)
    if match is None:
        return None
    before, after = match["before"], match["after"]
    units = _SIGNS.sub(" ", f"{before} {after}").split()
    signs = "".join(_SIGNS.findall(before)) + "n" + "".join(_SIGNS.findall(after))
    is_percent = "%" in signs
    signs = signs.replace("%", "", 1)
    if signs not in ("n", "+n", "-n", "n-", "(n)") or len(units) + is_percent > 1:
        return None
    currency = currency_named(units[0]) if units else ""
    if units and not currency:
        return None
    sign = "" if signs in ("n", "+n") else "-"
    power = int((match["power"] or "e0")[1:]) - 2 * is_percent
    readings = {}
    for mark, pattern in _UNDER_MARK.items():
        if (parts := pattern.fullmatch(match["digits"])) and not (parts["group"] and match["power"]):
            whole = parts["whole"].replace(parts["group"] or " ", "")
            readings[mark] = Decimal(f"{sign}{whole or 0}.{parts['part'] or ''}e{power}")
    return Written(readings, currency) if readings else None


def split_unit(raw: Raw) -> tuple[str, str]:
    """The number and the word after it in "0,61 kg". Both are empty for another value, such as an amount of money."""
    match = _WITH_UNIT.fullmatch(raw) if type(raw) is str else None
    if match is None or read_number(raw) or not read_number(match["number"]):
        return "", ""
    return match["number"], match["unit"]


def without_unit(raw: Raw, unit: str) -> Raw:
    """Only that very unit is dropped: 500 g must not be read as 500 kg."""
    number, typed = split_unit(raw if unit else "")
    return number if typed and typed.lower() == unit.lower() else raw


def shapes_of(text: str, *, keep_zeros: bool = False) -> list[str]:
    """The few patterns among many joined numbers: "12,50" and "99,95" are both "11,11"."""
    shaped = text.encode(errors="replace").translate(_ONES if keep_zeros else ALL_ONES)
    return [shape.decode() for shape in set(shaped.split(JOINT.encode()))]


def marks_in(values: Iterable[Raw]) -> set[str]:
    """The decimal marks that the numbers written as text among these values prove."""
    text = JOINT.join([value for value in values if type(value) is str and len(value) < 40])
    if "," not in text and "." not in text:
        return set()
    numbers = (read_number(shape.strip()) for shape in shapes_of(text, keep_zeros=True))
    return {number.mark for number in numbers if number and number.mark}


def short_shapes_in(values: Iterable[Raw]) -> set[str]:
    """The shapes of the numbers that may be under a thousand, among these values."""
    text = JOINT.join([value.strip() for value in values if type(value) is str and len(value) < 40])
    numbers = {shape: read_number(shape) for shape in shapes_of(text, keep_zeros=True)}
    return {shape for shape, number in numbers.items() if number and abs(min(number.readings.values(), key=abs)) < 1000}


def grouped_under(mark: str, shapes: Iterable[str]) -> list[str]:
    """Those like "1,234" that are thousands with this decimal mark, and decimals with the other."""
    return [shape for shape in shapes if mark not in shape and (number := read_number(shape)) and number.is_open]


def shows_thousands(mark: str, shapes: set[str], *, is_whole: bool) -> bool:
    """Whether a column, in which no number proves this decimal mark, has something else that speaks for it."""
    grouped = grouped_under(mark, shapes)
    if any(map(_SIGNED_IN_ENGLISH.search, grouped)):
        return True
    digits = {re.sub(r"[^01.,]", "", shape) for shape in shapes}
    endings = {re.sub(r"[^01]", "", shape)[-3:] for shape in grouped}
    if is_whole and endings - {"000"}:  # "12.000" may be twelve, as stock systems write it
        return True
    # A format that pads 1.2 to "1.200" would not leave "950" bare.
    return any(end.endswith("0") for end in endings) and any(len(one) == 3 and one.isdigit() for one in digits)

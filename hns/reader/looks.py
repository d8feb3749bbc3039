"""The little of a cell's formatting that carries meaning."""

import re
from typing import Literal, NamedTuple

from hns.reader.numbers import currency_named

Aspect = Literal["code", "currency", "struck", "bold", "fill", "shown"]

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|(.)', re.DOTALL)
DIGIT = "\0"  # in a code's pattern


class Shown(NamedTuple):
    """How a format shows an amount."""

    unit: str  # "€", "%", "kg", or ""
    places: int
    is_percent: bool  # a hundred times what the cell stores


class Look(NamedTuple):
    code: str = ""  # how a number is laid out as a code with leading zeros
    currency: str = ""
    shown: Shown | None = None
    struck: bool = False
    bold: bool = False


def read_format(number_format: str) -> Look:
    """What an Excel number format shows."""
    pattern, literal, signs = "", "", ""
    for quoted, escaped, symbol, sign in _TOKEN.findall(number_format):
        if sign == ";":
            break
        signs += sign
        if sign in ("0", "#"):
            pattern += DIGIT if "0" in signs else ""
        else:
            pattern += quoted + escaped + symbol + sign
            literal += quoted + escaped + symbol + (sign if sign not in ".,()-?" else "")
    currency = next(filter(None, map(currency_named, literal.split())), "")
    is_code = pattern.count(DIGIT) > 1 and not currency and not re.search(r"[.,%?@/]|[Ee][-+]", signs)
    decimals = re.search(r"\.([0#]+)", signs)
    shown = Shown(" ".join(literal.split()), len(decimals[1]) if decimals else 0, "%" in signs)
    return Look(pattern.strip() if is_code else "", currency, shown if "0" in signs and not is_code else None)


# The formats that a workbook names by number alone. Those with a currency show the reader's own, so it is not known.
BUILT_IN = {
    **dict.fromkeys([2, 4, 7, 8, 39, 40, 43, 44], read_format("0.00")),
    9: read_format("0%"),
    10: read_format("0.00%"),
}


def as_code(number: int, pattern: str) -> str:
    """123 under the format 00000 is "00123". Surplus digits go to the first place, as in a spreadsheet."""
    first, *others = pattern.split(DIGIT)
    digits = str(number).zfill(len(others))
    cut = len(digits) - len(others) + 1
    return first + "".join(digit + text for digit, text in zip([digits[:cut], *digits[cut:]], others, strict=True))

"""The values that cells hold, before any column gives them a type."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any

from hns.i18n import gettext as _
from hns.money import from_float
from hns.text import shorten

# "" for an empty cell, else str, float, int, bool, date, datetime, time, timedelta, or what cannot be read.
Raw = Any

JOINT = "\x01"
DASHES = ("-", "–", "—")
DITTOS = ('"', "''", "〃", "idem", "Idem")
_INVISIBLE = "\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff\x1a\0"
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))  # all that str.strip removes
_PADDING = _SPACES + _INVISIBLE
# In UTF-8, these bytes spell the characters up to U+02FF: the Latin letters, and no combining accent.
_LATIN_BYTES = bytes(range(0xCC))
_LATIN_PADDING = [character for character in _PADDING if character < "\u0300"]
# What a formula's error becomes once the sheet is saved as text, in English and in French.
ERROR_TEXT = re.compile(
    r"#N/A|#(DIV/0|REF|VALUE|VALEUR|NUM|NOMBRE|NULL?|SPILL|EPARS|PROPAGATION|CALC|ERROR)!|#(NAME|NOM) ?\?|Err ?:5\d\d"
)


class Refusal(Exception):
    """A value is not what its column needs. The message says why; the caller adds where."""


@dataclass(frozen=True)
class Unreadable:
    """A cell in error ("#N/A"), or a formula whose result was not stored ("=A1*2")."""

    value: str

    def __str__(self) -> str:
        return self.value


def is_unreadable(raw: Raw) -> bool:
    return type(raw).__name__ in ("Unreadable", "CellError")  # calamine's own, without loading it for text files


def unreadable(text: str) -> Refusal:
    if text.startswith("="):
        cause = _("The formula “%(value)s” has no stored result. Open the file in a spreadsheet program and save it.")
    else:
        cause = _("The cell shows the error %(value)s. Mend its formula, or type the value.")
    return Refusal(cause % {"value": shorten(text)})


def tidy(text: str) -> str:
    """Text without the padding, decomposed accents and line ends that depend on who saved it."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text).strip(_PADDING)


def tidy_column(values: Sequence[Raw]) -> tuple[Sequence[Raw], str | None]:
    """The values with their text tidied; and, if they are all text, that text joined, for quick searches."""
    try:
        text = JOINT.join(values)
    except TypeError:
        if str in set(map(type, values)):
            values = [tidy(value) if value and type(value) is str else value for value in values]
        return values, None
    is_latin = text.isascii() or not text.encode(errors="replace").translate(None, _LATIN_BYTES)
    if is_latin and not any(map(text.__contains__, _LATIN_PADDING)):
        return values, text
    is_composed = is_latin or unicodedata.is_normalized("NFC", text)
    is_simple = is_composed and not any(map(text.__contains__, "\r" + _INVISIBLE))
    tidied = list(map(str.strip if is_simple else tidy, values))
    return tidied, text if tidied == list(values) else JOINT.join(tidied)


def plain(raw: Raw) -> Any:
    """A cell's value as packages see it: None when empty, and a number as an int or an exact Decimal."""
    if type(raw) is str:
        return tidy(raw) or None
    if type(raw) is float:
        if not math.isfinite(raw):
            return Unreadable("#NUM!")
        number = from_float(raw)
        return int(number) if number == number.to_integral_value() else number
    return Unreadable(raw.value) if is_unreadable(raw) else raw


def show(raw: Raw) -> str:
    """A cell's value as text."""
    value = plain(raw)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, date | time):
        return value.isoformat().replace("T", " ")
    return "" if value is None else str(value)


def looks_like_a_code(text: str) -> bool:
    """One word, with a digit in it."""
    return len(text.split()) == 1 and any(map(str.isdigit, text))


def refuse(message: str, raw: Raw, **more: object) -> Refusal:
    return Refusal(message % {"value": shorten(show(raw)), **more})

"""What a column's numbers measure, from their format, the way they are typed, and the headers above them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hns.reader.books import Sheet
from hns.reader.looks import Shown
from hns.reader.numbers import currency_named, split_unit
from hns.reader.places import Place
from hns.reader.values import Raw

_MEASURE = (
    r"(?:[€$£¥₽%]|eur(?:os?)?|usd|gbp|chf|cad|[km]?g|[cmk]?m[²³23]?|[cm]?l|t|lbs?|oz|h|min|kwh?|°c)(?: ?(?:ht|ttc))?"
)
_RATE = (
    r"(?:per|par|pour|aux?|les?|/) ?(?:\d+ ?\w*|" + _MEASURE + r"|unit[eé]?|pi[eè]ce|jour|day|mois|month|nuit|night)"
)
_UNIT = re.compile(rf"(?:en |in )?({_MEASURE}(?: ?{_RATE})?|{_RATE})", re.IGNORECASE)
_ENDING = re.compile(
    rf"(?:\(|\[|\b(?:en|in) )({_MEASURE}(?: ?{_RATE})?|{_RATE})[)\]]?$|(?<!\d) ([€$£](?: ?(?:ht|ttc))?)$", re.I
)
_PHYSICAL = (
    r"[km]?g|t|lbs?|oz|(?:kilo|gram(?:me)?|ton(?:ne)?|lit(?:re|er)|m[eè]t(?:re|er)|heure|hour)s?"
    r"|[cmk]?m[²³23]?|[hcdm]?[lL]|ha|ft|h|min|k?Wh?|V|°C"
)
_TYPED = re.compile(r"[^\d\s.,'’()+\-−–]+")
_TYPED_SAMPLES = 500


class Measure(NamedTuple):
    unit: str = ""
    places: int | None = None
    is_fraction: bool = False  # shown as a percentage
    mixes_currencies: bool = False  # by its formats, which a column of text would lose
    is_typed: bool = False  # the unit is written after each number


def is_unit(header: str) -> bool:
    return bool(_UNIT.fullmatch(header.strip("()[] "))) and not _is_a_size(header)


def names_a_measure(unit: str) -> bool:
    """Whether "kg" or "€ HT / m²" speaks of what is weighed or measured, rather than counted."""
    return bool(re.search(rf"(?<![^\s/(\d])(?:{_PHYSICAL})(?![\w'’])", unit, re.IGNORECASE))


def typed_units(values: Iterable[Raw]) -> list[str]:
    """The units of a column of measures such as "0.61 kg". None if a value is anything else, such as the code 12A."""
    units: dict[str, str] = {}
    for raw in values:
        _number, unit = split_unit(raw)
        # A capital on its own must be a symbol: 4G is no weight.
        if not re.fullmatch(_PHYSICAL, unit, re.IGNORECASE if len(unit) > 1 else re.NOFLAG):
            return []
        units.setdefault(unit.lower(), unit)
    return list(units.values())


def _is_a_size(header: str) -> bool:
    return len(header) == 1 and header.isupper()


def measure_of(sheet: Sheet, path: list[str], cells: Sequence[Raw], places: list[Place]) -> Measure:
    looks = sheet.marked("shown")
    numbers = [(raw, looks.get(place)) for raw, place in zip(cells, places, strict=True) if type(raw) in (int, float)]
    shown: set[Shown] = {look for _raw, look in numbers if look}
    typed = {sign for raw in cells[:_TYPED_SAMPLES] if type(raw) is str for sign in _typed_signs(raw)}
    own = {look.unit for look in shown if look.unit} | typed
    is_fraction = own == {"%"} and ("%" in typed or any(look.is_percent for look in shown))
    stated = _stated(path)
    unit = own.pop() if len(own) == 1 else ""
    if unit and unit not in stated and not any(map(currency_named, stated.split())):
        stated = f"{unit} {stated}".strip()
    currencies = sheet.marked("currency") if len(sheet.currencies) > 1 else {}
    mixes_currencies = len({currencies[place] for place in places if place in currencies}) > 1
    return Measure(stated, None if is_fraction else _places(numbers), is_fraction, mixes_currencies)


def _typed_signs(text: str) -> list[str]:
    signs = _TYPED.findall(text) if any(map(str.isdigit, text)) else []
    return [sign for sign in signs if sign == "%" or currency_named(sign)]


def _stated(path: list[str]) -> str:
    found = (_UNIT.fullmatch(text.strip("()[] ")) or _ENDING.search(text) for text in path if not _is_a_size(text))
    return " ".join(dict.fromkeys(match[match.lastindex or 0] for match in found if match))


def _places(numbers: list[tuple[float, Shown | None]]) -> int | None:
    """The decimals shown, if there are two or more and some cells store more than that."""
    places = max((look.places for _raw, look in numbers if look and not look.is_percent), default=0)
    longer = [look for raw, look in numbers if float(f"{raw:.15g}") != round(raw, places)]
    return places if 2 <= places <= 12 and longer and all(longer) else None

"""Finding the figures of a text. An answer and what may vouch for it are read in the same way."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto

from apps.jobs.figures import dates
from apps.jobs.figures.numbers import NUMBER, SPACE, Language, language_of, readings

Value = Decimal | dates.Day | dates.Time | str

CODES = "(?-i:EUR|USD|GBP|CHF|CAD)"
CURRENCY = rf"(?:[€$£¥]|(?:{CODES}|euros?|dollars?)(?![^\W\d]))"
PERCENT = r"(?:%|percent\b|per\ cent\b|pour\ ?cent\b)"
SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "md": 9, "bn": 9, "milliard": 9, "billion": 9}
SCALE = rf"(?:(?a:thousand|million|milliard|billion)(?a:s?)\b(?:{SPACE}d[e'’])?|(?:(?a:k)|(?-i:M|Md)|bn)(?![^\W_]))"
# Markdown may stand between a number and its unit.
GAP = rf"[*_]{{0,2}}{SPACE}?[*_]{{0,2}}"
# After a letter, digits are part of a reference such as A1. Not after the x of 2x159.
START = r"(?:(?<![^\W_])|(?<=\dx)|(?<=[ (]x))"

QUANTITY = rf"""
    (?:(?P<before>(?<![\d€$£¥])[€$£¥]|\b{CODES}){GAP}|{START})
    (?P<number>{NUMBER})
    (?:(?<!\d[.,]\d)(?<!\d[.,]\d\d)€(?P<cents>\d\d)\b
      |(?:{SPACE}?(?P<scale>{SCALE}))? (?:{GAP}(?:(?P<percent>{PERCENT})|(?P<after>{CURRENCY})))?)
"""
SPELT_OUT = rf"\b(?P<words>(?:[^\W\d_]+[ -]){{1,10}}?)(?:(?P<percent>{PERCENT})|(?:euros?|dollars?)\b)"
PLACE_NUMBER = rf"\d+{dates.END}"
PLACES = rf"""
    \b(?:versions?|(?-i:v)|rows?|lines?|lignes?|pages?){SPACE}?(?:n°{SPACE}?|\#)?[*_]{{0,2}}
    {PLACE_NUMBER} (?:(?:,{SPACE}|{SPACE}?(?:[-–]|et|and|à|to){SPACE}?){PLACE_NUMBER})*
"""
PHONE = rf"(?<![\d.,])(?:\+\d{{1,3}}|0\d)(?:(?:{SPACE}|[.-])?\d){{8,10}}(?!\d)"
NO_FIGURE = rf"""
    https?://[^\s)>]+ | (?<![\w.+-])[\w.+-]+@[\w.-]+
  | \b(?!{CODES})(?-i:[A-Z]+-?\d[A-Z\d]*(?:-[A-Z\d]+)*)(?![.,]\d)  # a reference, such as ZX-204
  | (?<![\d.,])\d+(?:st|nd|rd|th|e|er|re|ère|[èe]me|nde)\b
"""
NUMBERING = re.compile(
    r"""^[ \t>#*_-]*(\d{1,3})(?:\.\d{1,2})?[.)][*_]*[ \t] | ^\#+[ ](\d{1,2})\.\d{1,2}[ ] | ^\|[ ]*(\d{1,3})[ ]*\|
      | (?<!\S)[(\[](\d{1,2})[)\]] | \b(?:option|step|[ée]tape)[ ](\d{1,2})\b(?![.,]\d)""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)


class Kind(Enum):
    PLAIN = auto()
    MONEY = auto()
    PERCENTAGE = auto()
    # The number of a row, a page or a version.
    PLACE = auto()
    # A date, a time of day or a telephone number.
    OTHER = auto()


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    kind: Kind
    # What it may mean. A number keeps its decimals, which say how far it may have been rounded.
    readings: Sequence[Value]
    # The power of ten of "1,2 M€".
    scale: int = 0


def find_figures(text: str) -> list[Figure]:
    """In the order of the text. Each pattern takes its matches out of the way of the later ones."""
    language, figures = language_of(text), []
    text = _without_numbering(text)
    for pattern, read in READERS:
        figures += [figure for match in pattern.finditer(text) for figure in read(match, language)]
        text = pattern.sub(_blank, text)
    return sorted(figures, key=lambda figure: figure.start)


def in_digits(text: str) -> str:
    """With the numbers that it spells out written in digits. The languages share "six" and little else."""
    from text_to_num import alpha2digit

    text = re.sub(r"\b(?:douzaine|dozen)\b", "12", text.encode(errors="replace").decode())
    language = language_of(text)
    for each in [language] if language else Language:
        text = alpha2digit(text, each.value, 0)
    return text


def _blank(match: re.Match[str]) -> str:
    return "\0" * len(match[0])


def _without_numbering(text: str) -> str:
    """A list's numbers follow each other. "799. Anything else?" is no list, whatever Markdown makes of it."""

    def number_of(marker: re.Match[str]) -> int:
        return int(next(filter(None, marker.groups())))

    numbers = set(map(number_of, NUMBERING.finditer(text)))
    in_series = {number for number in numbers if number == 1 or numbers & {number - 1, number + 1}}
    return NUMBERING.sub(lambda marker: _blank(marker) if number_of(marker) in in_series else marker[0], text)


def _nothing(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    yield from ()


def _dates(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    for days in dates.days_in(match):
        yield Figure(match[0], match.start(), Kind.OTHER, days)


def _time(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    yield Figure(match[0], match.start(), Kind.OTHER, [dates.time_in(match)])


def _phone(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    # By its last digits, which are the same with and without the country's code.
    yield Figure(match[0], match.start(), Kind.OTHER, [re.sub(r"\D", "", match[0])[-9:]])


def _places(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    for number in re.finditer(r"\d+", match[0]):
        yield Figure(number[0], match.start() + number.start(), Kind.PLACE, [Decimal(number[0])])


def _quantity(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    is_money = match["before"] or match["after"] or match["cents"]
    kind = Kind.PERCENTAGE if match["percent"] else Kind.MONEY if is_money else Kind.PLAIN
    values = readings(match["number"], Language.ENGLISH if match["before"] in ("$", "£") else language)
    if match["cents"]:
        values = [value + Decimal(match["cents"]).scaleb(-2) for value in values]
    scale = SCALES[match["scale"].split()[0].casefold().removesuffix("s")] if match["scale"] else 0
    part = "number" if re.search("[*_]", match[0]) else 0  # its text is also what is marked, once Markdown is gone
    yield Figure(match[part], match.start(part), kind, values, scale)


def _spelt_out(match: re.Match[str], language: Language | None) -> Iterator[Figure]:
    """Only amounts and rates: "one" and "un" are mostly not figures."""
    for word in re.finditer(r"[^ ]+", match["words"]):
        if re.fullmatch(r"\d+(?:[.,]\d+)?", number := in_digits(match["words"][word.start() :]).strip()):
            kind = Kind.PERCENTAGE if match["percent"] else Kind.MONEY
            yield Figure(match[0][word.start() :], match.start() + word.start(), kind, readings(number, None))
            return


Read = Callable[[re.Match[str], Language | None], Iterator[Figure]]
_IN_ORDER: list[tuple[str, Read]] = [
    *((rf"(?<!\d)(?<!\d[.,/])(?<![A-Z]){date}", _dates) for date in dates.DATES),
    *((rf"(?<![\d.,]){time}", _time) for time in dates.TIMES),
    (PLACES, _places),
    (NO_FIGURE, _nothing),
    (PHONE, _phone),
    (QUANTITY, _quantity),
    (SPELT_OUT, _spelt_out),
]
READERS = [(re.compile(pattern, re.VERBOSE | re.IGNORECASE), read) for pattern, read in _IN_ORDER]

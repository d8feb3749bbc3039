"""Days and times of day, so that 15 mars is 2027-03-15, and neither is the number 15."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from apps.jobs.figures.numbers import SPACE

MONTHS = [
    *("janv(?:ier)?|jan(?:uary)?", "f[ée]v(?:r|rier)?|feb(?:ruary)?", "mars|mar(?:ch)?", "avr(?:il)?|apr(?:il)?"),
    *("mai|(?-i:May)", "juin|june?", "juil(?:let)?|july?", "ao[ûu]t|aug(?:ust)?", "sep(?:t|tembre|tember)?"),
    *("oct(?:obre|ober)?", "nov(?:embre|ember)?", "d[ée]c(?:embre|ember)?"),
]
MONTH = rf"\b(?P<name>{'|'.join(MONTHS)})\b"
YEAR = r"(?P<year>(?:19|20)\d\d)"
DAY = r"(?:3[01]|[12]\d|0?[1-9])"
ORDINAL = "(?:er|st|nd|rd|th)?"
UNTIL = rf"{SPACE}?(?:[-–]|au|to|et|and){SPACE}?"
# Not the first digits of a price.
END = rf"(?!\d|[.,]\d|{SPACE}\d{{3}}\b|{SPACE}?[€%])"
DATES = [
    rf"{YEAR}[-/](?P<month>\d\d)[-/](?P<day>\d\d)(?!\d)",
    rf"(?P<either>\d\d?)(?P<sign>[-/.])(?P<other>\d\d?)(?P=sign){YEAR}{END}",
    rf"(?P<either>{DAY})/(?P<other>\d\d)/(?P<year>\d\d){END}",
    rf"(?P<either>[0-3]\d)/(?P<other>0[1-9]|1[0-2])(?!/){END}",
    rf"""(?:(?P<first>{DAY}){ORDINAL}{UNTIL})? (?P<day>{DAY}){ORDINAL}{SPACE}(?:of{SPACE})?{MONTH}
        (?:[.,]?{SPACE}{YEAR}{END})?""",
    rf"""{MONTH}\.?{SPACE}(?:(?P<first>{DAY}){ORDINAL}{UNTIL})? (?P<day>{DAY}){ORDINAL}{END}
        (?:,?{SPACE}{YEAR}{END})?""",
    rf"{MONTH}\.?{SPACE}{YEAR}{END}",
]
TIMES = [
    rf"(?P<hour>1[0-2]|[1-9])(?::(?P<minute>[0-5]\d))?{SPACE}?(?P<half>[ap])\.?m\b",
    rf"T?(?P<hour>2[0-3]|[01]?\d)(?::|{SPACE}?h{SPACE}?)(?P<minute>[0-5]\d)(?::\d\d(?:\.\d+)?)?(?:[+-]\d\d:00)?{END}",
]


class Day(NamedTuple):
    """What is not written is None."""

    year: int | None
    month: int
    day: int | None

    def is_told_by(self, other: "Day") -> bool:
        is_same_year = self.year is None or other.year in (None, self.year)
        return is_same_year and self.month == other.month and self.day in (None, other.day)


class Time(NamedTuple):
    hour: int
    minute: int


def days_in(match: re.Match[str]) -> Iterator[list[Day]]:
    """The one or two days of a match of DATES, each with its readings: 03/04 has two."""
    parts = match.groupdict()
    year = int(parts["year"]) if parts.get("year") else None
    if year is not None and year < 100:
        year += 2000
    if parts.get("either"):
        either, other = int(parts["either"]), int(parts["other"])
        yield [Day(year, other, either), Day(year, either, other)]
        return
    month = int(parts["month"]) if parts.get("month") else _month_named(parts["name"])
    if parts.get("first"):
        yield [Day(year, month, int(parts["first"]))]
    yield [Day(year, month, int(parts["day"]) if parts.get("day") else None)]


def time_in(match: re.Match[str]) -> Time:
    hour, half = int(match["hour"]), match.groupdict().get("half", "").lower()
    return Time(hour % 12 + (12 if half == "p" else 0) if half else hour, int(match["minute"] or 0))


def _month_named(name: str) -> int:
    return next(number for number, names in enumerate(MONTHS, start=1) if re.fullmatch(names, name, re.IGNORECASE))

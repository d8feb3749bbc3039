"""The figures that one source gave, and which figures of an answer they vouch for."""

import html
import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, Self

from apps.jobs.figures.dates import Day, Time
from apps.jobs.figures.reading import Figure, Kind, Value, find_figures

# A number that a tool wrote for programs, as every Decimal travels: 1.250 is no thousand.
EXACT = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
# A figure may be a rounding if it keeps this many decimals: 922 € is not the price 922.40.
ROUNDED_TO = {Kind.MONEY: 2, Kind.PERCENTAGE: 1, Kind.PLAIN: 1}
# For each kind that a source writes, those that an answer may write.
VOUCHES_FOR = {
    Kind.PLAIN: (Kind.PLAIN, Kind.MONEY, Kind.PERCENTAGE, Kind.PLACE),
    Kind.MONEY: (Kind.PLAIN, Kind.MONEY),
    Kind.PERCENTAGE: (Kind.PLAIN, Kind.PERCENTAGE),
    Kind.PLACE: (Kind.PLACE,),
}
COUNTS = (Kind.PLAIN, Kind.PLACE)


class Evidence:
    def __init__(self) -> None:
        self._numbers: dict[Kind, list[Decimal]] = {kind: [] for kind in VOUCHES_FOR}
        self._others: set[Value] = set()

    def add(self, value: Any, *, without: Any = None) -> Self:
        """Every figure of a JSON value, but those that are in `without` too."""
        excluded = {reading for figure in figures_of(without) for reading in figure.readings}
        for figure in figures_of(value):
            if excluded.isdisjoint(figure.readings):
                self._keep(figure, VOUCHES_FOR.get(figure.kind, ()))
        self._numbers[Kind.PLAIN] += (Decimal(len(each)) for each in _walk(value) if isinstance(each, list))
        return self

    def add_background(self, value: Any) -> Self:
        """What is said about the data. Its bare whole numbers are counts and years, and vouch for no price or rate."""
        for figure in figures_of(value):
            is_count = figure.kind is Kind.PLAIN and figure.text.isdecimal()
            self._keep(figure, COUNTS if is_count else VOUCHES_FOR.get(figure.kind, ()))
        return self

    def add_places(self, value: Any) -> Self:
        """Numbers of rows and versions. They vouch only for "row 12" and "version 3"."""
        self._numbers[Kind.PLACE] += (Decimal(each) for each in _walk(value) if isinstance(each, int))
        return self

    def vouches_for(self, figure: Figure) -> bool:
        return any(self._has(figure, reading) for reading in figure.readings)

    def _keep(self, figure: Figure, kinds: Iterable[Kind]) -> None:
        for reading in figure.readings:
            match reading:
                case Decimal():
                    self._keep_number(figure, reading.scaleb(figure.scale), kinds)
                case Day(year=int(count)) | Time(hour=count, minute=0):
                    self._others.add(reading)
                    self._numbers[Kind.PLAIN].append(Decimal(count))
                case _:
                    self._others.add(reading)

    def _keep_number(self, figure: Figure, number: Decimal, kinds: Iterable[Kind]) -> None:
        for kind in kinds:
            self._numbers[kind].append(number)
            if figure.kind is Kind.PLAIN and kind is Kind.PERCENTAGE:
                self._numbers[kind].append(number * 100)
            elif figure.kind is Kind.PERCENTAGE and kind is Kind.PLAIN:
                self._numbers[kind].append(number / 100)

    def _has(self, figure: Figure, reading: Value) -> bool:
        match reading:
            case Decimal():
                return self._has_number(figure.kind, reading, figure.scale)
            case Day():
                return any(isinstance(other, Day) and reading.is_told_by(other) for other in self._others)
            case Time(hour=hour, minute=0) if Decimal(hour) in self._numbers[Kind.PLAIN]:
                return True
        return reading in self._others

    def _has_number(self, kind: Kind, number: Decimal, scale: int) -> bool:
        decimals = -int(number.as_tuple().exponent)
        may_be_rounded = number and decimals >= (1 if scale else ROUNDED_TO.get(kind, 1))
        number, margin = number.scaleb(scale), Decimal(5).scaleb(scale - decimals - 1) if may_be_rounded else 0
        known = self._numbers[kind]
        known.sort()
        position = bisect_left(known, number - margin)
        return position < len(known) and known[position] <= number + margin


def unverified(answer: Any, sources: Iterable[Evidence]) -> list[str]:
    """The figures of a text or of an extraction that no source gave, as written. Sources are read only as needed."""
    # "1 night" is how a price for one is said.
    doubts = [each for each in figures_of(answer, is_answer=True) if each.text != "1"]
    remaining = iter(sources)
    while doubts and (source := next(remaining, None)):
        doubts = [figure for figure in doubts if not source.vouches_for(figure)]
    return list(dict.fromkeys(figure.text for figure in doubts))


def figures_of(value: Any, *, is_answer: bool = False) -> Iterator[Figure]:
    """Signs are left out, since a discount of 0.1 is told as -10 % as often as not."""
    for each in _walk(value):
        if isinstance(each, dict) and not is_answer:  # a cross table's keys are figures
            yield from find_figures("\n".join(each))
        elif isinstance(each, float):
            yield Figure(json.dumps(each), 0, Kind.PLAIN, [abs(Decimal(f"{each:.15g}"))])
        elif type(each) is int or (isinstance(each, str) and not is_answer and EXACT.fullmatch(each)):
            yield Figure(str(each), 0, Kind.PLAIN, [abs(Decimal(each))])
        elif isinstance(each, str):
            yield from find_figures(html.unescape(each))


def _walk(value: Any) -> Iterator[Any]:
    waiting = [value]
    while waiting:
        yield (each := waiting.pop())
        if isinstance(each, dict | list):
            waiting += reversed(each.values() if isinstance(each, dict) else each)

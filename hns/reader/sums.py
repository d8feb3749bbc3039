"""Whether a row's numbers are worked out from those of other rows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from hns.reader.books import Chunk
from hns.reader.lines import Line
from hns.reader.numbers import read_number, without_unit
from hns.reader.shape import Shape
from hns.reader.values import Raw

REMEMBERED_GROUPS = 20
_STRIKING_DIGITS = 6  # in the sums that match, and one for each row added up: 10 + 20 = 30 happens, 4.15 + 8.3 seldom


class Match(IntEnum):
    NONE = 0
    STATISTIC = 1  # the largest, the smallest or the average
    ROUGH = 2  # the sum, give or take its rounding to a whole number
    PLAIN = 3  # the sum, as small round numbers may be by chance
    STRIKING = 4


class Fit(NamedTuple):
    match: Match = Match.NONE
    is_whole: bool = False  # every number of the row fits
    rows: int = 0  # that it is worked out from


@dataclass(frozen=True)
class _Tally:
    count: int = 0
    total: float = 0
    least: float = math.inf
    most: float = -math.inf

    def __add__(self, other: "_Tally") -> "_Tally":
        least, most = min(self.least, other.least), max(self.most, other.most)
        return _Tally(self.count + other.count, self.total + other.total, least, most)


Group = dict[int, _Tally]  # by column


class Ledger:
    """Running figures of the columns of numbers. It reads the rows on its own, as far as it is asked, and no sooner.

    Most tables never ask, and so pay nothing.
    """

    def __init__(self, chunks: Iterator[Chunk], shape: Shape, mark_of: Callable[[int], str]) -> None:
        self._chunks = chunks
        self._columns, self._units = shape.amounts, shape.units
        self._mark_of = mark_of
        self._values: dict[int, Sequence[Raw]] = {}  # of the chunk at hand
        self._top = self._end = self.position = 0
        self._breaks: list[int] = []
        self._groups: list[Group] = [{}]

    def mark_break(self, number: int) -> None:
        """This row is no data, and a total further down may add up only the rows from there on."""
        self._breaks.append(number)

    def amounts(self, line: Line) -> dict[int, float]:
        read = ((column, self._amount(column, line.own[column])) for column in self._columns if column in line.own)
        return {column: amount for column, amount in read if amount is not None}

    def fit_above(self, line: Line) -> Fit:
        """Against all the rows above, or those since a total, a title or an empty row."""
        for number in self._breaks:
            self._read_up_to(number)
            self.position = number + 1
            if self._groups[-1]:
                self._groups.append({})
            if len(self._groups) > REMEMBERED_GROUPS:
                self._groups[:2] = [_joined(*self._groups[:2])]
        self._breaks = []
        self._read_up_to(line.number)
        amounts = self.amounts(line)
        return max(_fit(amounts, group) for group in accumulate(reversed(self._groups), _joined))

    def fit_below(self, line: Line, others: Iterable[Line]) -> tuple[Fit, int]:
        """Against the next rows, as many as it takes to reach its largest number; and the last of them."""
        amounts = self.amounts(line)
        largest = max(amounts, key=lambda column: abs(amounts[column]))
        group: Group = {}
        for other in others:
            group = _joined(group, {at: _Tally(1, one, one, one) for at, one in self.amounts(other).items()})
            if (fit := _fit(amounts, group)).match >= Match.PLAIN and fit.is_whole:
                return fit, other.number
            if largest in group and abs(group[largest].total) > abs(amounts[largest]) + 1:
                break
        return Fit(), 0

    def _read_up_to(self, number: int) -> None:
        while self.position < number:
            if self.position >= self._end:
                chunk = next(self._chunks, None)
                if chunk is None:
                    return
                self._values = dict(enumerate(chunk.columns(max(self._columns, default=0) + 1)))
                self._top, self._end = chunk.top, chunk.top + len(chunk.rows)
                self.position = max(self.position, chunk.top)
                continue
            end = min(number, self._end)
            rows = slice(self.position - self._top, end - self._top)
            self._groups[-1] = _joined(self._groups[-1], dict(self._tallies(rows)))
            self.position = end

    def _tallies(self, rows: slice) -> Iterator[tuple[int, _Tally]]:
        for column in self._columns:
            read = [raw if type(raw) is float else self._amount(column, raw) for raw in self._values[column][rows]]
            if amounts := [amount for amount in read if amount is not None]:
                yield column, _Tally(len(amounts), sum(amounts), min(amounts), max(amounts))

    def _amount(self, column: int, raw: Raw) -> float | None:
        if type(raw) is not str:
            return raw if type(raw) in (int, float) else None
        if raw[-1:].isdigit() and raw[-4:-3] not in (",", "."):
            try:
                return float(raw.replace(",", "."))
            except ValueError:
                pass
        written = read_number(without_unit(raw.strip(), self._units.get(column, ""))) if raw else None
        if written is None:
            return None
        return float(written.readings[(self._mark_of(column) if written.is_open else written.mark) or "."])


def _joined(first: Group, second: Group) -> Group:
    return first | {column: first[column] + tally if column in first else tally for column, tally in second.items()}


def _fit(amounts: Mapping[int, float], group: Group) -> Fit:
    given = {column: amount for column, amount in amounts.items() if amount and math.isfinite(amount)}
    matches = {column: _match(amount, group[column]) for column, amount in given.items() if column in group}
    best = max(matches.values(), default=Match.NONE)
    if best is Match.NONE:
        return Fit()
    fitting = [column for column, match in matches.items() if match is best]
    rows = max(group[column].count for column in fitting)
    digits = sum(len(f"{given[column]:.2f}".replace(".", "").strip("-0")) for column in fitting)
    if best is Match.PLAIN and rows > 1 and digits > 1 and digits + min(rows, 4) >= _STRIKING_DIGITS:
        best = Match.STRIKING
    return Fit(best, len(matches) == len(given) and all(matches.values()), rows)


def slack(count: int) -> float:
    """An export rounds each row to the cent, but adds them up unrounded."""
    return 0.0051 * math.sqrt(count) * 2


def _match(amount: float, tally: _Tally) -> Match:
    if math.isclose(amount, tally.total, abs_tol=min(slack(tally.count), abs(amount) / 100)):
        return Match.PLAIN
    if tally.count < 2:
        return Match.NONE
    if abs(amount - tally.total) < min(1, abs(amount) / 200):
        return Match.ROUGH
    is_average = math.isclose(amount, tally.total / tally.count, abs_tol=0.0051)
    return Match.STATISTIC if is_average or amount in (tally.least, tally.most) else Match.NONE

"""Finding, among a great many rows, the few whose amount adds up those above."""

import math
import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from operator import sub

from hns.reader.amounts import as_floats
from hns.reader.cells import Strip
from hns.reader.shape import Shape
from hns.reader.sums import REMEMBERED_GROUPS, Ledger, slack
from hns.reader.values import JOINT

_FEWEST_ROWS = 4
_AS_PYTHON = bytes.maketrans(b",(", b".-")
_NUMBER = re.compile(r"-?\d*\.?\d+")


def column_to_sum(shape: Shape, ledger: Ledger) -> int | None:
    """That of the largest numbers, which are amounts rather than rates."""
    sampled = [ledger.amounts(line) for line in shape.sample]
    sizes = {column: sum(abs(amounts.get(column, 0)) for amounts in sampled) for column in shape.amounts}
    return max(sizes, key=lambda column: (column in shape.usual, sizes[column]), default=None)


class RunningSum:
    """Goes down one column, a chunk at a time. It is quick and rough: the classifier has the last word."""

    def __init__(self, mark: Callable[[], str]) -> None:
        self._mark = mark
        self._amounts: list[float] = []
        self._above = [0.0]  # for each row of the chunk, the sum of all those above it
        self._starts = [0.0]  # the same, for the first rows of the latest groups
        self._rests: list[float] = []  # where a group must start, for each row to be its sum
        self._group = 0  # the index of the latest group's first row; negative if it is in an earlier chunk

    def take(self, strip: Strip) -> None:
        self._group -= len(self._amounts)
        self._amounts = self._read(strip)
        self._above = list(accumulate(self._amounts, initial=self._above[-1]))
        self._rests = list(map(sub, self._above, self._amounts))

    def mark_break(self, index: int) -> None:
        """This row is no data."""
        closed = self._starts if index > self._group else self._starts[:-1]
        self._starts = [
            *(start + self._amounts[index] for start in closed[-REMEMBERED_GROUPS:]),
            self._above[index + 1],
        ]
        self._group = index + 1

    def first_sum(self, start: int, stop: int, *, has_totals: bool) -> int | None:
        margin = slack(max(stop - self._group, 2))
        highest, rests = max(self._starts) + margin, self._rests[start:stop]
        if min(rests, default=math.inf) > highest:
            return None
        for index, rest in enumerate(rests, start):
            is_sum = rest <= highest and any(abs(rest - each) <= margin for each in self._starts)
            if is_sum and self._is_telling(index, has_totals):
                return index
        return None

    def _is_telling(self, index: int, has_totals: bool) -> bool:
        """In a long list, chance makes sums too: of a few prices, or of credits and debits that cancel out."""
        size = abs(self._amounts[index])
        if not size or not (has_totals or index - self._group >= _FEWEST_ROWS):
            return False
        others = self._amounts[max(self._group, 0) : index]
        return (has_totals and size % 1 > 0) or all(abs(other) < size for other in others)

    def _read(self, strip: Strip) -> list[float]:
        if strip.text is not None and len(amounts := self._from_text(strip.text)) == len(strip.values):
            return amounts
        if {*map(type, strip.values)} <= {float, int}:
            return list(strip.values)
        return [
            raw if type(raw) in (float, int) else self._from_text(raw)[0] if raw and type(raw) is str else 0
            for raw in strip.values
        ]

    def _from_text(self, text: str) -> list[float]:
        """Each number without its currency and its groups of thousands; 0 for what is no number."""
        mark = self._mark() if "," in text or "." in text else ""
        bare = text.replace("−", "-").encode(errors="replace").translate(_AS_PYTHON, _noise(mark or ".")).decode()
        return as_floats(bare) or [float(each) if _NUMBER.fullmatch(each) else 0 for each in bare.split(JOINT)]


@cache
def _noise(mark: str) -> bytes:
    return bytes(range(256)).translate(None, f"0123456789-({mark}{JOINT}".encode())

"""The values that rows take from above them: the titles of their section, and cells that are filled down."""

from bisect import bisect_left
from collections.abc import Sequence

from hns.reader.cells import Strip
from hns.reader.clues import Clues, Outcome
from hns.reader.places import Place
from hns.reader.values import DITTOS, Raw

Title = tuple[str, Place]


class Sections:
    """A title that stands right above another is an outer one, and so are those that look like it."""

    def __init__(self) -> None:
        self._starts = [0]  # the rows at which the titles change
        self._titles: list[tuple[Title | None, Title | None]] = [(None, None)]  # the outer and the inner
        self._outer_dress: object = None
        self._inner_dress: object = None

    @property
    def last(self) -> Title | None:
        outer, inner = self._titles[-1]
        return inner or outer

    def open_with(self, title: Title | None) -> None:
        self._titles[0] = (None, title)

    def add(self, row: Clues) -> None:
        title = (row.name, (row.line.number, next(iter(row.words))))
        outer, inner = self._titles[-1][0], title
        if row.follows is Outcome.TITLE:
            outer = self.last
            self._outer_dress = self._inner_dress if self._titles[-1][1] else self._outer_dress
        elif outer and row.dress == self._outer_dress != self._inner_dress:
            self._starts.append(row.line.number)
            self._titles.append((title, None))
            return
        self._inner_dress = row.dress
        self._starts.append(row.line.number)
        self._titles.append((outer, inner))

    def strips(self, count: int, column: int, numbers: Sequence[int]) -> list[Strip]:
        """For one section field, the last title above each row. For two, the outer title and then the inner."""
        pairs = [self._titles[bisect_left(self._starts, number) - 1] for number in numbers]
        levels = [[outer for outer, _inner in pairs], [inner for _outer, inner in pairs]]
        return [
            _strip(titles, column, numbers)
            for titles in (levels if count == 2 else [[b or a for a, b in pairs]] * count)
        ]


def _strip(titles: list[Title | None], column: int, numbers: Sequence[int]) -> Strip:
    moved = {index: title[1] for index, title in enumerate(titles) if title}
    return Strip("", column, numbers, [title[0] if title else "" for title in titles], moved)


class FillingDown:
    """Of one column."""

    def __init__(self) -> None:
        self._last: tuple[Raw, Place] | None = None

    def fill(self, strip: Strip) -> Strip:
        values, moved = list(strip.values), dict(strip.moved)
        for index, raw in enumerate(values):
            if raw != "" and raw not in DITTOS:
                self._last = (raw, strip.place(index))
            elif self._last:
                values[index], moved[index] = self._last
        return Strip(strip.header, strip.column, strip.numbers, values, moved)

"""Rows as a person sees them: the cells that hold something, and the rows around."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from hns.reader.books import Chunk, Sheet
from hns.reader.places import Area, Place
from hns.reader.values import Raw, is_unreadable, plain, show, tidy

_RULE = re.compile(r"[-=_*+]{2,}")
_REACH = 1000  # rows, empty or not, that are looked at below another


class Line(NamedTuple):
    """A row's filled cells. A value merged across columns stands in the first of them only."""

    number: int
    cells: dict[int, Raw]  # by column
    own: dict[int, Raw]  # without the values merged from above
    merged: dict[int, int]  # for each cell that a value spreads across to, the column that holds it

    @property
    def texts(self) -> dict[int, str]:
        return {column: show(raw) for column, raw in self.cells.items()}

    @property
    def text(self) -> str:
        return " ".join(map(show, self.own.values()))

    @property
    def is_rule(self) -> bool:
        """Whether it holds only dashes, with which a database's export underlines its header."""
        return all(type(raw) is str and _RULE.fullmatch(raw) for raw in self.own.values())


def line_of(number: int, row: list[Raw], borrowed: dict[int, Place], area: Area, unseen: Collection[int] = ()) -> Line:
    """The row within the area's columns, but for those that are `unseen`."""
    cells = {
        column: value
        for column, raw in enumerate(row[area.left : area.right + 1], area.left)
        if raw != "" and column not in unseen and (value := _comparable(raw)) != ""
    }
    if not borrowed:
        return Line(number, cells, cells, {})
    merged = {column: origin for column, (_row, origin) in borrowed.items() if origin != column and column in cells}
    cells = {column: raw for column, raw in cells.items() if column not in merged}
    return Line(number, cells, {column: raw for column, raw in cells.items() if column not in borrowed}, merged)


def _comparable(raw: Raw) -> Raw:
    if type(raw) is str:
        return tidy(raw)
    return plain(raw) if is_unreadable(raw) else raw  # calamine's error cells cannot be hashed


def lines_of(sheet: Sheet, area: Area, unseen: Collection[int] = ()) -> Iterator[Line]:
    """The area's rows that have a value of their own."""
    for chunk in sheet.chunks(area.top, area.bottom):
        for number, row in enumerate(chunk.rows, chunk.top):
            if row.count("") < len(row):
                line = line_of(number, row, chunk.borrowed.get(number, {}), area, unseen)
                if line.own:
                    yield line


class Window:
    """Goes down a sheet a chunk at a time, and gives the rows near the chunk at hand."""

    def __init__(self, chunks: Iterable[Chunk], area: Area, unseen: Collection[int]) -> None:
        self._coming = iter(chunks)
        self._area = area
        self._unseen = unseen
        self._ahead: deque[Chunk] = deque()
        self._behind: deque[Chunk] = deque(maxlen=2)  # the chunk at hand comes last
        self._lines: dict[int, Line] = {}

    def __iter__(self) -> Iterator[Chunk]:
        while self._ahead or self._fetch():
            self._behind.append(self._ahead.popleft())
            self._lines = {}
            yield self._behind[-1]

    def _fetch(self) -> bool:
        chunk = next(self._coming, None)
        if chunk is not None:
            self._ahead.append(chunk)
        return chunk is not None

    def line(self, number: int) -> Line:
        """Empty outside the table, and far above the chunk at hand."""
        if number not in self._lines:
            self._lines[number] = self._find(number) or Line(number, {}, {}, {})
        return self._lines[number]

    def _find(self, number: int) -> Line | None:
        if self._reaches(number):
            for chunk in (*self._behind, *self._ahead):
                if 0 <= number - chunk.top < len(chunk.rows):
                    row, borrowed = chunk.rows[number - chunk.top], chunk.borrowed.get(number, {})
                    return line_of(number, row, borrowed, self._area, self._unseen)
        return None

    def _reaches(self, number: int) -> bool:
        while True:
            chunks = self._ahead or self._behind
            if chunks and number < chunks[-1].top + len(chunks[-1].rows):
                return True
            if not self._fetch():
                return False

    def has_lines(self, start: int, stop: int) -> bool:
        """Whether a row from `start` up to `stop` holds something. Ten rows apart, one is taken to."""
        return stop - start >= 10 or any(self.line(number).own for number in range(start, stop))

    def below(self, number: int) -> Iterator[Line]:
        """The next rows that have a value of their own."""
        for other in range(number + 1, number + _REACH):
            if not self._reaches(other):
                return
            if (line := self.line(other)).own:
                yield line

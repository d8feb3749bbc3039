"""Cells as packages see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from hns.errors import Error, Problem
from hns.reader.books import BrokenLine, Sheet
from hns.reader.looks import as_code
from hns.reader.places import FAR, Area, Place, address
from hns.reader.values import Raw, plain, show, tidy_column
from hns.text import shorten


class Cell:
    """One cell of a sheet. `row` and `column` count from 1."""

    __slots__ = ("_header", "_raw", "_sheet", "column", "row")

    def __init__(self, sheet: Sheet, place: Place, raw: Raw, header: str = "") -> None:
        self._sheet = sheet
        self._raw = raw
        self._header = header
        self.row = place[0]
        self.column = place[1] + 1

    @property
    def sheet(self) -> str:
        return self._sheet.name

    @property
    def address(self) -> str:
        return address(*self._place)

    @property
    def value(self) -> Any:
        """None if empty; else trimmed text, an int, a Decimal, a bool, a date or a time, as the file stores it."""
        return plain(self._raw)

    @property
    def text(self) -> str:
        """The value as text: "" if empty, and "00123" for the number 123 formatted 00000."""
        value = self.value
        if type(value) is int and value >= 0 and (pattern := self._sheet.marked("code").get(self._place)):
            return as_code(value, pattern)
        return show(value)

    @property
    def fill(self) -> str | None:
        """The background colour as "RRGGBB", or None."""
        return self._sheet.marked("fill").get(self._place)

    @property
    def struck(self) -> bool:
        return self._place in self._sheet.marked("struck")

    @property
    def hidden(self) -> bool:
        """Whether its row is hidden or filtered out."""
        return self.row in self._sheet.hidden

    @property
    def _place(self) -> Place:
        return self.row, self.column - 1

    def _problem(self, cause: str) -> Problem:
        return self._sheet.problem(cause, *self._place, self._header, shorten(show(self._raw), 200))

    def __repr__(self) -> str:
        return f"<Cell {self.address} {self.value!r}>"


class Strip:
    """One field's values in a block of rows, and where they stand: down one column, unless `moved` says otherwise."""

    def __init__(
        self,
        header: str,
        column: int,
        numbers: Sequence[int],
        values: Sequence[Raw],
        moved: dict[int, Place] | None = None,
    ) -> None:
        self.header = header
        self.column = column
        self.numbers = numbers
        self.values, self.text = tidy_column(values)
        self.moved = moved or {}
        self.gaps = 0 if all(self.values) else self.values.count("")

    def taking(self, indexes: Sequence[int], numbers: Sequence[int]) -> "Strip":
        """The strip reduced to some of its rows."""
        moved = {new: self.moved[old] for new, old in enumerate(indexes) if old in self.moved} if self.moved else None
        return Strip(self.header, self.column, numbers, [self.values[index] for index in indexes], moved)

    def place(self, index: int) -> Place:
        return self.moved.get(index) or (self.numbers[index], self.column)


@dataclass
class Block:
    """Rows that hold data, a field at a time."""

    sheet: Sheet
    numbers: Sequence[int]
    strips: dict[str, Strip]
    subject: str = ""  # the field whose cell stands for the row, in a grid
    columns: Sequence[int] = ()  # and the column of each such cell

    def cell(self, name: str, index: int) -> Cell:
        strip = self.strips[name]
        return Cell(self.sheet, strip.place(index), strip.values[index], strip.header)


class Origin(NamedTuple):
    """Where a row was read."""

    block: Block
    position: int

    def cell(self, name: str) -> Cell:
        if name not in self.block.strips:
            raise ValueError(f"The file has no column for a field named {name!r}.")
        return self.block.cell(name, self.position)

    def _problem(self, cause: str) -> Problem:
        if self.block.subject:
            return self.cell(self.block.subject)._problem(cause)
        return self.block.sheet.problem(cause, self.block.numbers[self.position])


def rows_of(sheet: Sheet, range_: str | None) -> Iterator[list[Cell]]:
    area = Area.parse(range_)
    columns = range(area.left, sheet.width if area.right == FAR else area.right + 1)
    for number, row in enumerate(islice(sheet.rows(), area.top - 1, area.bottom), area.top):
        if isinstance(row, BrokenLine):
            raise Error.listing([sheet.broken_line(number)])
        yield [Cell(sheet, (number, column), row[column] if column < len(row) else "") for column in columns]


def cell_at(sheet: Sheet, where: str) -> Cell:
    area = Area.parse(where)
    number, column = area.top, area.left
    if address(number, column) != where.upper().replace("$", ""):
        raise ValueError(f"{where!r} is not the address of one cell, such as 'B2'.")
    for merge in sheet.merges:
        if merge.top <= area.top <= merge.bottom and merge.left <= area.left <= merge.right:
            number, column = merge.top, merge.left
    row = next(islice(sheet.rows(), number - 1, None), [])
    if isinstance(row, BrokenLine):
        raise Error.listing([sheet.broken_line(number)])
    return Cell(sheet, (number, column), row[column] if column < len(row) else "")

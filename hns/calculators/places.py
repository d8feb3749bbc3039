"""Cells and rectangles of a workbook. As in the reader, rows count from 1 and columns from 0."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from hns.reader.places import address, letters

ROWS, COLUMNS = 1_048_576, 16_384  # the size of a sheet


class Spot(NamedTuple):
    sheet: str
    row: int
    column: int

    def __str__(self) -> str:
        return f"{self.sheet}!{self.address}"

    @property
    def address(self) -> str:
        return address(self.row, self.column)

    @property
    def block(self) -> "Block":
        return Block(self.sheet, self.row, self.column, self.row, self.column)

    def moved(self, down: int = 0, right: int = 0) -> "Spot":
        return Spot(self.sheet, self.row + down, self.column + right)


class Block(NamedTuple):
    """Edges included."""

    sheet: str
    top: int = 1
    left: int = 0
    bottom: int = ROWS
    right: int = COLUMNS - 1

    def __str__(self) -> str:
        return f"{self.sheet}!{self.address}"

    @property
    def address(self) -> str:
        return self.corner.address if self.is_cell else f"{self.corner.address}:{address(self.bottom, self.right)}"

    @property
    def reference(self) -> str:
        """As a formula writes it, absolute."""
        top, bottom = ("", "") if self.height == ROWS else (f"${self.top}", f"${self.bottom}")
        ends = [f"${letters(self.left)}{top}", f"${letters(self.right)}{bottom}"][: 1 if self.is_cell else 2]
        return "'{}'!{}".format(self.sheet.replace("'", "''"), ":".join(ends))

    @property
    def corner(self) -> Spot:
        return Spot(self.sheet, self.top, self.left)

    @property
    def is_cell(self) -> bool:
        return self.top == self.bottom and self.left == self.right

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    def holds(self, spot: Spot) -> bool:
        return self.top <= spot.row <= self.bottom and self.left <= spot.column <= self.right and spot[0] == self[0]

    def sized_like(self, other: "Block") -> "Block":
        bottom, right = self.top + other.height - 1, self.left + other.width - 1
        return self._replace(bottom=min(bottom, ROWS), right=min(right, COLUMNS - 1))

    def spots(self) -> Iterator[Spot]:
        for row, column in product(range(self.top, self.bottom + 1), range(self.left, self.right + 1)):
            yield Spot(self.sheet, row, column)

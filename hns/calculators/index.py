"""Finding the cells that lie in a rectangle, which may be a million rows high."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from hns.calculators.places import Block, Spot


class Index:
    def __init__(self, spots: Iterable[Spot]) -> None:
        self._rows: dict[str, dict[int, list[int]]] = {}
        for sheet, row, column in sorted(spots):
            self._rows.setdefault(sheet, {}).setdefault(column, []).append(row)

    def within(self, block: Block) -> Iterator[Spot]:
        """Column by column."""
        for column, rows, start, end in self._runs(block):
            for position in range(start, end):
                yield Spot(block.sheet, rows[position], column)

    def covered(self, blocks: Iterable[Block]) -> set[Spot]:
        """Those in any of the blocks, each visited once though the blocks of a running total overlap."""
        found: set[Spot] = set()
        done: dict[tuple[str, int, int], int] = {}
        for block in sorted(blocks):
            bottom = done.get(columns := (block.sheet, block.left, block.right), 0)
            if block.bottom > bottom:
                found.update(self.within(block._replace(top=max(block.top, bottom + 1))))
                done[columns] = block.bottom
        return found

    def count(self, block: Block) -> int:
        return sum(end - start for _column, _rows, start, end in self._runs(block))

    def last_row(self, block: Block) -> int:
        return max((rows[end - 1] for _column, rows, start, end in self._runs(block) if end > start), default=0)

    def _runs(self, block: Block) -> Iterator[tuple[int, list[int], int, int]]:
        columns = self._rows.get(block.sheet, {})
        for column in range(block.left, block.right + 1) if block.width < len(columns) else sorted(columns):
            if block.left <= column <= block.right and (rows := columns.get(column)):
                yield column, rows, bisect_left(rows, block.top), bisect_right(rows, block.bottom)

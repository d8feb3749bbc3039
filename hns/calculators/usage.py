"""How the formulas of a whole workbook use its cells."""

import re
from functools import cached_property

from hns.calculators.book import Book
from hns.calculators.places import Block, Spot
from hns.calculators.references import Reading, blocks_of, expanded, read

KEYS = [(function, 0) for function in ("VLOOKUP", "HLOOKUP", "XLOOKUP", "MATCH")]
EXACT = re.compile(r",\s*(FALSE|0)?\s*(\(\))?\)|XLOOKUP")


class Usage:
    def __init__(self, book: Book) -> None:
        self._book = book
        self.readings: dict[Spot, Reading] = {
            spot: read(book, spot, cell.formula) for spot, cell in book.cells.items() if cell.formula
        }
        blocks = {block for reading in self.readings.values() for block in reading.blocks + reading.reach}
        self.alone = {block.corner for block in blocks if block.is_cell}  # the cells that a formula names one by one
        self.ranges = {block for block in blocks if not block.is_cell and block != Block(block.sheet)}

    def is_read(self, spot: Spot) -> bool:
        return spot in self.alone or any(block.holds(spot) for block in self.ranges)

    def is_key(self, spot: Spot) -> bool:
        """Whether an exact lookup is given this cell: empty and without a format, it most likely awaits a text."""
        return any(
            word.call[:2] in KEYS and word.is_reference and spot.block in (blocks_of(self._book, reader, word) or ())
            for reader, reading in self.readings.items()
            if spot.block in reading.blocks and EXACT.search(self._book[reader].formula)
            for word in expanded(self._book, reader, self._book[reader].formula)
        )

    def is_listed(self, spot: Spot) -> bool:
        """Whether it is in a range of several rows, or in the header above one."""
        return any(block.holds(spot) for block in self._lists)

    @cached_property
    def _lists(self) -> list[Block]:
        return [block._replace(top=block.top - 1) for block in self.ranges if block.height > 1]

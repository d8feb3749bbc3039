"""Which formulas some cells depend on.

The engine's own list of precedents will not do: it omits what is read through a table, OFFSET or a spill.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from hns.calculators.book import Book
from hns.calculators.index import Index
from hns.calculators.places import Block, Spot
from hns.calculators.references import Reading, read

Node = Spot | Block
FEW_CELLS = 16


class Graph:
    """Formulas and inputs, joined through the blocks that are read. A formula in an input's cell is overwritten."""

    def __init__(self, book: Book, wanted: Iterable[Block], inputs: Collection[Spot] = ()) -> None:
        self.book, self.inputs = book, set(inputs)
        self.readings: dict[Spot, Reading] = {}  # of every formula that is needed, or may be
        self._live = Index({*filter(book.is_computed, book.cells), *inputs})
        self._spills = {anchor: Block(*anchor) for anchor in book.spilling}  # as far as each could grow
        self._sure: dict[Node, list[Node]] = {}
        self._possible: dict[Node, list[Node]] = {}
        self.wanted = list(wanted)
        waiting: list[Node] = list(self.wanted)
        while waiting:
            if (node := waiting.pop()) not in self._sure:
                sure, possible = self._of_block(node) if isinstance(node, Block) else self._of_cell(node)
                self._sure[node], self._possible[node] = sure, possible
                waiting += sure + possible

    @cached_property
    def blocks(self) -> set[Block]:
        """All that is read or may be, and the wanted cells themselves."""
        return {*self.wanted, *(block for each in self.readings.values() for block in each.blocks + each.reach)}

    def circle(self) -> list[Spot]:
        try:
            TopologicalSorter(self._sure).prepare()
        except CycleError as error:
            return [node for node in error.args[1][1:] if isinstance(node, Spot)]
        return []

    def in_order(self) -> list[Spot]:
        """The computed cells, each after those that it reads. There must be no circle."""
        nodes = TopologicalSorter(self._sure).static_order()
        return [node for node in nodes if isinstance(node, Spot) and node not in self.inputs]

    def after(self, spots: Iterable[Spot], *, surely: bool = False) -> set[Spot]:
        """These cells, and those that may depend on them."""
        readers = self._sure_readers if surely else self._readers
        found: set[Node] = set()
        waiting: list[Node] = list(spots)
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += readers.get(node, ())
        return {node for node in found if isinstance(node, Spot)}

    def calling(self, *functions: str) -> list[Spot]:
        return [spot for spot, reading in self.readings.items() if not reading.functions.isdisjoint(functions)]

    def is_read(self, spot: Spot) -> bool:
        """For an input or a formula."""
        return spot in self._readers

    @cached_property
    def _sure_readers(self) -> dict[Node, list[Node]]:
        return _reversed(self._sure)

    @cached_property
    def _readers(self) -> dict[Node, list[Node]]:
        return _reversed(self._sure, self._possible)

    def _of_cell(self, spot: Spot) -> tuple[list[Node], list[Node]]:
        if spot in self.inputs:
            return [], []
        if not (formula := self.book[spot].formula):
            return [self.book.anchors[spot]], []
        reading = self.readings[spot] = read(self.book, spot, formula)
        return list(reading.blocks), list(reading.reach)

    def _of_block(self, block: Block) -> tuple[list[Node], list[Node]]:
        if block.top == block.bottom or self._live.count(block) <= FEW_CELLS:
            end = Spot(block.sheet, block.bottom, block.right)
            may_fill = not (block.is_cell and self.book[end][:2] != (None, ""))
            spills = [anchor for anchor, room in self._spills.items() if may_fill and room.holds(end)]
            return list(self._live.within(block)), list(spills)
        # Cut at a round row, so that the blocks of a running total share their halves and the graph stays small.
        low_bits = (block.top ^ block.bottom).bit_length() - 1
        middle = block.bottom >> low_bits << low_bits
        return [block._replace(bottom=middle - 1), block._replace(top=middle)], []


def _reversed(*graphs: dict[Node, list[Node]]) -> dict[Node, list[Node]]:
    readers: dict[Node, list[Node]] = {}
    for graph in graphs:
        for node, others in graph.items():
            for other in others:
                readers.setdefault(other, []).append(node)
    return readers

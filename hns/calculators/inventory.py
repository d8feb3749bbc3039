"""The cells behind a calculator's outputs, in a form that two files can be compared by.

Inserting a row rewrites most formulas and changes no logic. So a cell is known by its row's label, and a formula by its
shape, in which references are put likewise.
"""

from collections import Counter

from hns.calculators.graph import Graph
from hns.calculators.labels import Labels
from hns.calculators.places import Block, Spot
from hns.calculators.plan import Item
from hns.calculators.references import blocks_of, expanded
from hns.calculators.syntax import Word
from hns.text import shorten


class Inventory:
    def __init__(self, labels: Labels, graph: Graph) -> None:
        self._labels, self._graph, self._book = labels, graph, labels.book
        texts: dict[tuple[str, int], list[str]] = {}
        for spot, cell in sorted(self._book.cells.items()):
            if isinstance(cell.value, str) and not self._book.is_computed(spot) and spot not in graph.inputs:
                texts.setdefault(spot[:2], []).append(shorten(cell.value))
        firsts = Counter((sheet, row[0]) for (sheet, _number), row in texts.items())
        seen: Counter[tuple[str, str]] = Counter()
        self._rows: dict[tuple[str, int], str] = {}
        for (sheet, number), row in texts.items():
            name = row[0] if firsts[sheet, row[0]] == 1 else " ".join(row)
            seen[sheet, name] += 1
            self._rows[sheet, number] = f"{name}#{seen[sheet, name]}"
        self._titles = {place: row[0] for place, row in texts.items()}
        self._widths = Counter(spot[:2] for spot, cell in self._book.cells.items() if cell.value is not None)

    def items(self) -> list[Item]:
        book, graph = self._book, self._graph
        spots = book.filled.covered(graph.blocks) - graph.inputs
        return [self._item(spot) for spot in sorted(spots) if book[spot].formula or not book.is_computed(spot)]

    def _item(self, spot: Spot) -> Item:
        book, cell = self._book, self._book[spot]
        title = self._titles.get(spot[:2], "")
        is_listed = (self._widths[spot[:2]] > 2 or not title) and not isinstance(cell.value, str)
        said = expanded(book, spot, cell.formula)
        braces = "{}" if spot in book.arrays else ""
        return Item(
            row=f"{spot.sheet}!{self._row(spot.sheet, spot.row)}",
            column=spot.column,
            sheet=spot.sheet,
            cell=spot.address,
            label=title,
            header=shorten(self._labels.text(self._labels.header(spot))) if is_listed else "",
            content=f"={cell.formula}" if cell.formula else book.shown(spot),
            number=cell.value if isinstance(cell.value, float) and not cell.formula else None,
            shape=braces + "".join(self._shape(spot, word) for word in said),
            spelled=braces + "".join(word.text for word in said),
        )

    def _row(self, sheet: str, number: int) -> str:
        return self._rows.get((sheet, number), str(number))

    def _shape(self, spot: Spot, word: Word) -> str:
        if word.kind == "function":
            return f"{word.body}("
        blocks = blocks_of(self._book, spot, word) if word.is_reference else None
        if not blocks:
            return word.text if word.kind == "text" else word.text.strip()
        is_fixed = word.kind != "cells" or "$" in word.body.partition(":")[0][1:]
        return "".join(self._place(spot, block, is_fixed) for block in blocks)

    def _place(self, spot: Spot, block: Block, is_fixed: bool) -> str:
        def row(number: int, is_fixed: bool) -> str:
            is_near = block.sheet == spot.sheet and not is_fixed
            if is_near and (number == spot.row or (block.sheet, number) not in self._rows):
                return f"{number - spot.row:+}"
            return self._row(block.sheet, number)

        rest = Block(block.sheet, block.bottom + 1, block.left, right=block.right)
        if block.height > 1 and not self._book.filled.count(rest):  # a list, which may grow
            above = Block(block.sheet, 0, block.left, block.top - 1, block.right)
            rows = f"after {self._book.filled.count(above)}"
        else:
            rows = f"{row(block.top, is_fixed)}:{row(block.bottom, is_fixed and block.is_cell)}"
        return f"<{block.sheet}!{rows}!{block.left}:{block.right}>"

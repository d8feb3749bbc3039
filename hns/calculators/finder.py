"""Finding the calculators of a workbook: the labelled cells that formulas read, and the labelled formulas they lead to.

A price list has formulas too, but copied down its rows. Those make no calculator, unless the rows await their lines.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby

from hns.calculators.graph import Graph
from hns.calculators.labels import Labels
from hns.calculators.places import Block, Spot
from hns.calculators.references import blocks_of, expanded
from hns.calculators.rules import rule_at
from hns.calculators.syntax import shifted
from hns.text import fold

MAX_CELLS = 40
MAX_LINES = 500
SHORT_SUM = 12
ADDING = {"SUM", "MIN", "MAX", "AVERAGE", "PRODUCT", "ROUND"}
INPUT_SHEETS = re.compile("input|saisie|entree|formulaire")


@dataclass(frozen=True)
class Form:
    """Rows of copied formulas, some of which are still to be filled in."""

    rows: Block
    given: tuple[int, ...]  # columns
    computed: tuple[int, ...]


@dataclass(frozen=True)
class Found:
    sheet: str
    inputs: list[Spot]
    outputs: list[Spot]
    forms: list[Form]


class Finder:
    def __init__(self, labels: Labels) -> None:
        self.labels, self.book, self.readings = labels, labels.book, labels.usage.readings
        self.copied = self._copied()
        self.lists = list(self._lists())
        self.forms = [form for form in self.lists if self._awaits_lines(form)]
        self.named = set(self._named())

    def calculators(self) -> list[Found]:
        """One for each sheet that has results."""
        outputs, inputs = self._outputs(), self._inputs()
        found = (self._on(sheet, inputs, [s for s in outputs if s.sheet == sheet]) for sheet in self.book.sheets)
        return [each for each in found if each]

    def _on(self, sheet: str, candidates: list[Spot], outputs: list[Spot]) -> Found | None:
        cells = {form: [Spot(form.rows.sheet, form.rows.top, column) for column in form.given] for form in self.forms}
        graph = Graph(self.book, [spot.block for spot in outputs], [*candidates, *chain(*cells.values())])
        inputs = list(filter(graph.is_read, candidates))
        forms = [form for form in self.forms if any(map(graph.is_read, cells[form]))]
        # Rates on a sheet of their own belong to the workbook's owner, not to whoever asks.
        asked = {sheet, *(spot.sheet for spot in inputs if INPUT_SHEETS.search(fold(spot.sheet)))}
        asked |= {spot.sheet for spot in inputs if rule_at(self.book, spot)}
        inputs = [spot for spot in inputs if spot.sheet in asked] or ([] if forms else inputs)
        varying = graph.after([*inputs, *(spot for form in forms for spot in cells[form])])
        outputs = [spot for spot in outputs if spot in varying]
        # A list with a rate or two above it, and a total below.
        longest = max((each.rows.height for each in self.lists if each.given and each.rows.sheet == sheet), default=0)
        is_price_list = longest and not forms and len(inputs) < (3 if longest > SHORT_SUM else 2)
        if not outputs or is_price_list or len(inputs) > MAX_CELLS:
            return None
        return Found(sheet, inputs, outputs[:MAX_CELLS], forms)

    def _outputs(self) -> list[Spot]:
        """A schedule that reads the monthly payment does not make it less of a result."""
        single = {spot: reading for spot, reading in self.readings.items() if spot not in self.copied}
        read = self.book.filled.covered(
            block
            for spot, reading in single.items()
            if not isinstance(self.book[spot].value, str)  # a message about a result does not either
            for block in reading.blocks
        )
        ends = (spot for spot in sorted(single) if spot not in read or spot in self.named)
        return [spot for spot in ends if self._is_labelled(spot) and not (self._is_echo(spot) or self._is_row(spot))]

    def _inputs(self) -> list[Spot]:
        book, spots = self.book, set()
        for spot, reading in self.readings.items():
            for block in reading.blocks:
                if block.is_cell and not (spot in self.copied and self._is_in_line(spot, block.corner)):
                    spots.add(block.corner)
                elif block.width == 1 and block.height <= SHORT_SUM and reading.functions <= ADDING:
                    spots.update(each for each in book.filled.within(block) if self._is_alone_in_row(each))
        return [
            spot
            for spot in sorted(spots, key=lambda spot: (book.sheets.index(spot.sheet), spot))
            if not book.is_computed(spot)
            and self._is_labelled(spot)
            and not any(form.rows.holds(spot) for form in self.lists)
            and (book[spot].kind or rule_at(book, spot) or self.labels.place(spot) == spot.moved(right=-1))
        ]

    def _is_labelled(self, spot: Spot) -> bool:
        place = self.labels.place(spot)
        is_near = place is not None and (place.row == spot.row or spot.row - place.row <= 2)
        return is_near and not self.book.is_hidden(spot)  # what its owner keeps out of sight is not for agents

    def _is_echo(self, spot: Spot) -> bool:
        """Whether it only repeats a constant, as the printed side of a quote does."""
        blocks = self.readings[spot].blocks
        is_bare = len(expanded(self.book, spot, self.book[spot].formula)) == 1
        return is_bare and len(blocks) == 1 and not self.book.is_computed(blocks[0].corner)

    def _is_row(self, spot: Spot) -> bool:
        """Whether it stands in a list whose other rows have a number typed in its place."""
        book, read = self.book, self._own_row(spot)
        typed = (step for step in (-1, 1) if read and not book.is_computed(spot.moved(step)))
        return any(all(isinstance(book[each.moved(step)].value, float) for each in (spot, *read)) for step in typed)

    def _is_in_line(self, formula: Spot, read: Spot) -> bool:
        """Whether the copies of this formula each read their own cell."""
        neighbours = [formula.moved(1), formula.moved(-1), formula.moved(right=1), formula.moved(right=-1)]
        copies = [self.readings[spot] for spot in neighbours if self._is_copy(formula, spot)]
        return not any(read.block in reading.blocks for reading in copies)

    def _is_alone_in_row(self, spot: Spot) -> bool:
        row = Block(spot.sheet, spot.row, bottom=spot.row)
        return self.book.filled.count(row) == 2 and isinstance(self.book[spot].value, float)

    def _is_copy(self, spot: Spot, other: Spot) -> bool:
        formula = self.book[other].formula
        down, right = other.row - spot.row, other.column - spot.column
        return bool(formula) and shifted(self.book[spot].formula, down, right) == formula

    def _copied(self) -> set[Spot]:
        """Two formulas may be alike by chance, unless each reads its own row."""
        copied: set[Spot] = set()
        for step in ((1, 0), (0, 1)):
            pairs = {spot for spot in self.readings if self._is_copy(spot, spot.moved(*step))}
            for spot in pairs:
                following = spot.moved(*step)
                if following in pairs or (step[0] and self._own_row(spot)):
                    copied |= {spot, following}
                if following in pairs:
                    copied.add(following.moved(*step))
        return copied

    def _own_row(self, spot: Spot) -> list[Spot]:
        blocks = self.readings[spot].blocks if spot in self.readings else []
        row = [block for block in blocks if (block.sheet, block.top, block.bottom) == (*spot[:2], spot.row)]
        return [each for block in row if block.width < MAX_CELLS for each in block.spots()]

    def _lists(self) -> Iterator[Form]:
        rows = sorted({spot[:2] for spot in self.copied if self._own_row(spot)})
        for _run, numbered in groupby(enumerate(rows), key=lambda each: (each[1][0], each[1][1] - each[0])):
            run = [row for _number, row in numbered]
            sheet, top, bottom = run[0][0], run[0][1], run[-1][1]
            last = [
                spot for spot in self.book.filled.within(Block(sheet, bottom, bottom=bottom)) if spot in self.copied
            ]
            read = {each for spot in last for each in self._own_row(spot)}
            given = sorted(each.column for each in read if not self.book.is_computed(each))
            columns = [*given, *(spot.column for spot in last)]
            computed = tuple(spot.column for spot in last if not self.book.is_hidden(spot))
            yield Form(Block(sheet, top, min(columns), bottom, max(columns)), tuple(given), computed)

    def _awaits_lines(self, form: Form) -> bool:
        rows, book = form.rows, self.book
        if not form.given or not 2 < rows.height <= MAX_LINES or book.is_hidden(rows.corner):
            return False
        cells = [spot for column in form.given for spot in rows._replace(left=column, right=column).spots()]
        if any(map(book.is_computed, cells)):
            return False
        filled = {spot.row for spot in cells if book[spot].value is not None}
        # A list whose rows have their own labels, such as a schedule, is not filled in from the top.
        last = book.filled.within(Block(rows.sheet, rows.bottom, bottom=rows.bottom))
        return 2 * len(filled) <= rows.height and all(map(book.is_computed, last))

    def _named(self) -> Iterator[Spot]:
        for (sheet, _key), (_name, definition) in self.book.names.items():
            home = Spot(self.book.sheet(sheet) or self.book.sheets[0], 1, 0)
            said = expanded(self.book, home, definition)
            blocks = blocks_of(self.book, home, said[0]) if len(said) == 1 and said[0].kind == "cells" else None
            yield from (block.corner for block in blocks or () if block.is_cell)

"""A sheet as a grid on which to choose a calculator's cells, with the results of a trial. It needs the engine."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from hns.calculators.book import Book
from hns.calculators.calling import Calculation
from hns.calculators.engine import Engine
from hns.calculators.finder import Finder
from hns.calculators.index import Index
from hns.calculators.labels import Labels
from hns.calculators.places import Block, Spot
from hns.calculators.plan import Lines, Plan, Slot, extent
from hns.calculators.planning import Planner
from hns.calculators.ports import Ports, locate
from hns.calculators.proposals import calculator_of, input_at, output_at
from hns.calculators.references import plain_block
from hns.calculators.values import Fault, Typed, from_cell, plain
from hns.calculators.view import GridCell, Port, Side, Unfinished, View, Wish
from hns.errors import Error, Problems
from hns.file import parse
from hns.i18n import gettext as _
from hns.i18n import ngettext
from hns.manifest.base import PYTHON_TYPES
from hns.reader.places import letters
from hns.survey.calculators import name_for
from hns.text import shorten
from hns.worker import open_file

ROWS, COLUMNS, CHOICES = 60, 40, 200


def look(*, source: Path, name: str, language: str, wish: dict[str, Any], call_seconds: int) -> Any:
    """A `View`, as JSON."""
    file, wished = open_file(source, name, language), Wish.model_validate(wish)
    grid = Grid(Labels(Book(file)), wished.declared)
    grid.click(wished.sheet, wished.clicked)
    grid.try_out(file.read_bytes(), language, call_seconds, wished.values)
    return grid.view(wished.sheet, wished.top).model_dump(mode="json", exclude_defaults=True)


class Grid:
    engine: Engine

    def __init__(self, labels: Labels, declared: Unfinished | None) -> None:
        self.labels, self.book = labels, labels.book
        self.declared = declared or self._suggested()
        self.inputs: dict[str, Port] = {}
        self.results: dict[str, Any] = {}
        self.refusal = self.failure = ""

    def click(self, sheet: str, address: str) -> None:
        """Drop the input or output that holds this cell, or else make one of it."""
        if not (block := plain_block(self.book, Spot(sheet, 1, 0), address)):
            return
        spot = block.corner
        declared = self.declared.declared()
        side, key = self._chosen().get(spot) or ("outputs" if self.book.is_computed(spot) else "inputs", "")
        ports = declared.setdefault(side, {})
        if key:
            del ports[key]
        else:
            port = (output_at if side == "outputs" else input_at)(self.labels, spot)
            ports[name_for(self.labels.of(spot), spot.address.lower(), ports)] = port
        self.declared = Unfinished.model_validate(declared)

    def try_out(self, content: bytes, language: str, call_seconds: int, typed: Mapping[str, str]) -> None:
        try:
            planner = Planner(self.declared, self.labels)
            plan = planner.prove(content, language, call_seconds)
        except Error as error:
            self.refusal, self.engine = error.message, Engine(content, language)
            return
        calculation = Calculation(plan, content, language, planner.links)
        self.engine = calculation.engine
        for name, slot in plan.inputs.items():
            if isinstance(slot, Slot):
                self.inputs[name] = self._input(slot, typed.get(self.declared.inputs[name].cell or ""))
        try:
            self.results = calculation.run(self._arguments(plan), datetime.now())
        except Error as error:
            self.failure = error.message
            self.engine.calculate(datetime.now())  # the values may have been refused before that

    def view(self, sheet: str, top: int) -> View:
        book, chosen = self.book, self._chosen()
        sheet = book.sheet(sheet) or next(iter(chosen), Spot(book.sheets[0], 1, 0)).sheet
        awaited = (spot for spot in (*self.labels.usage.alone, *chosen) if spot.sheet == sheet)
        used = [*book.filled.within(Block(sheet)), *awaited]
        last = max((spot.row for spot in used), default=1)
        right = min(max((spot.column for spot in used), default=0), COLUMNS - 1)
        window = Block(sheet, min(top, last), 0, min(top + ROWS - 1, last), right)
        read = Index(window.spots()).covered(self.labels.usage.ranges) | self.labels.usage.alone
        rows = [Block(sheet, row, 0, row, right) for row in range(window.top, window.bottom + 1)]
        outputs = self._located("outputs")
        return View(
            declared=self.declared,
            sheets=book.sheets,
            sheet=sheet,
            top=window.top,
            earlier_top=max(window.top - ROWS, 1) if window.top > 1 else None,
            later_top=window.bottom + 1 if window.bottom < last else None,
            columns=[letters(column) for column in range(right + 1)],
            rows=[(row.top, [self._cell(spot, chosen, spot in read) for spot in row.spots()]) for row in rows],
            inputs=self.inputs,
            outputs={name: self._output(outputs[name], result) for name, result in self.results.items()},
            refusal=self.refusal,
            failure=self.failure,
        )

    def _suggested(self) -> Unfinished:
        found = Finder(self.labels).calculators()
        return Unfinished.model_validate(calculator_of(self.labels, found[0], name_for) if found else {})

    def _located(self, side: Side) -> Ports:
        return locate(self.labels, getattr(self.declared, side), Problems())

    def _chosen(self) -> dict[Spot, tuple[Side, str]]:
        sides: tuple[Side, Side] = ("outputs", "inputs")
        ports = ((side, name, port) for side in sides for name, port in self._located(side).items())
        return {spot: (side, name) for side, name, port in ports for block in extent(port) for spot in block.spots()}

    def _cell(self, spot: Spot, chosen: Mapping[Spot, tuple[Side, str]], is_read: bool) -> GridCell:
        cell = self.book[spot]
        possible: Side | None = "outputs" if self.book.is_computed(spot) else "inputs" if is_read else None
        is_still = spot not in chosen and possible != "outputs" and not isinstance(cell.value, float)
        return GridCell(
            address=spot.address,
            text=shorten(self.book.shown(spot) if is_still else self.engine.display(spot)),
            formula=shorten(cell.formula, 300),
            is_number=isinstance(cell.value, float),
            side=chosen[spot][0] if spot in chosen else possible,
            is_chosen=spot in chosen,
        )

    def _input(self, slot: Slot, typed: str | None) -> Port:
        """Until something is typed, the trial is that of the saved file."""
        epoch, saved = self.book.epoch, self.book[slot.spot].value
        lists = [rule.values for rule in slot.rules if rule.type == "list" and len(rule.values) <= CHOICES]
        choices = [plain(choice, slot.kind, epoch) for choice in (lists[0] if lists else ())]
        value = plain(saved, slot.kind, epoch) if typed is None else typed
        return Port(label=slot.label, kind=slot.kind, choices=choices, value=value)

    def _output(self, port: Slot | Lines, result: Any) -> Port:
        if isinstance(port, Lines):
            return Port(value=ngettext("%(count)d line", "%(count)d lines", len(result)) % {"count": len(result)})
        return Port(label=port.label, value=self.engine.display(port.spot))

    def _arguments(self, plan: Plan) -> dict[str, Any]:
        return {
            name: self._typed(name, port) if isinstance(port, Slot) else self._saved_lines(port)
            for name, port in plan.inputs.items()
        }

    def _typed(self, name: str, slot: Slot) -> Typed | None:
        text = self.inputs[name].value.strip()
        try:
            if not text and not slot.optional and slot.default is None:
                raise Error(_("Give it a value."))
            if not text or slot.kind in (None, "text"):
                return text or None
            typed: Typed = parse(text, PYTHON_TYPES[slot.kind], decimal="," if "," in text else ".")  # typed, or shown
            return typed
        except Error as error:
            raise Error(_("%(place)s: %(cause)s") % {"place": slot.label or name, "cause": error.message}) from None

    def _saved_lines(self, port: Lines) -> list[dict[str, Typed]]:
        lines: list[dict[str, Typed]] = [{} for _row in range(port.block.height)]
        for down, line in enumerate(lines):
            for name, slot in port.columns.items():
                if not isinstance(value := self.book[slot.spot.moved(down)].value, Fault | None):
                    with suppress(ValueError):
                        line[name] = from_cell(value, slot.kind, self.book.epoch)
        return list(filter(None, lines))

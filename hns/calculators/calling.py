"""Answering a call: write every input, compute, read the outputs. Nothing of a call is left for the next to use."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from hns import money
from hns.calculators.engine import Engine
from hns.calculators.places import Block, Spot
from hns.calculators.plan import Lines, Link, Plain, Plan, Slot, named
from hns.calculators.rules import chosen, expectation, settled
from hns.calculators.tracing import Tracer
from hns.calculators.values import Fault, Typed, from_cell, plain, to_cell
from hns.errors import Error
from hns.i18n import gettext as _

MAX_FAULTS = 10

Show = Callable[[str, Spot, str], None]


class Entry(NamedTuple):
    """What a call puts in one cell."""

    argument: str
    slot: Slot
    down: int
    value: Plain | None

    @property
    def spot(self) -> Spot:
        return self.slot.spot.moved(self.down)


class Calculation:
    def __init__(self, plan: Plan, content: bytes, language: str, links: Callable[[], list[Link]]) -> None:
        self.plan, self._read_links = plan, links
        self.engine = Engine(content, language)
        self._entered: dict[Spot, str] = {}
        for spot, formula in plan.rewritten:
            self.engine.rewrite(spot, formula)

    def run(
        self, arguments: Mapping[str, Any], now: datetime, show: Show | None = None, withheld: Collection[str] = ()
    ) -> dict[str, Any]:
        """The arguments have their types. One that is absent or None takes its default, or empties its cell.

        `show` is given the label, the cell and the value of each step of the working.
        """
        entries = list(self._entries(arguments))
        self._check(entries, self._fixed_fault)
        for entry in entries:
            if repr(entry.value) != self._entered.get(entry.spot):  # most lines stay empty from call to call
                self.engine.put(entry.spot, entry.value)
                self._entered[entry.spot] = repr(entry.value)
        self.engine.calculate(now)
        self._check(entries, self._varying_fault)
        if show:
            for spot, label, kind in self.plan.steps:
                show(label, spot, plain(self.engine.get(spot), kind, self.plan.epoch))
        used = {port.rows: len(arguments.get(name) or ()) for name, port in self._lists()}
        try:
            return {
                name: self._read(port) if isinstance(port, Slot) else self._lines(port, used)
                for name, port in self.plan.outputs.items()
                if name not in withheld
            }
        except _InError as output:
            given = {e.spot: f"{e.argument} = “{plain(e.value, e.slot.kind, self.plan.epoch)}”" for e in entries}
            raise Error(self._tracer.explain(output.args[0], output.args[1], given)) from None

    def _lists(self) -> Iterator[tuple[str, Lines]]:
        return ((name, port) for name, port in self.plan.inputs.items() if isinstance(port, Lines))

    def _entries(self, arguments: Mapping[str, Any]) -> Iterator[Entry]:
        for name, port in self.plan.inputs.items():
            if isinstance(port, Slot):
                yield Entry(name, port, 0, self._in_cell(port, arguments.get(name)))
                continue
            lines = arguments.get(name) or []
            for down in range(port.block.height):
                for column, slot in port.columns.items():
                    value = self._in_cell(slot, lines[down].get(column)) if down < len(lines) else None
                    yield Entry(f"{name}[{down}].{column}", slot, down, value)

    def _in_cell(self, slot: Slot, given: Typed | None) -> Plain | None:
        value = slot.default if given is None else to_cell(given, self.plan.epoch)
        if not isinstance(value, Plain):
            return "" if given == "" and not slot.optional else None  # which is then refused
        if isinstance(value, str) and slot.holds_number and re.fullmatch(r"0|[1-9][0-9]{0,14}", value):
            value = float(value)  # a code, which this workbook keeps as a number
        for rule in slot.rules:
            value = chosen(rule, value, self.plan.epoch)
        return value

    def _check(self, entries: list[Entry], fault_of: Callable[[Entry, Plain], str]) -> None:
        lines = []
        for entry in entries:
            if entry.value is not None and (advice := fault_of(entry, entry.value)):
                names = {
                    "argument": entry.argument,
                    "cell": named(entry.spot, entry.slot.label),
                    "value": plain(entry.value, entry.slot.kind, self.plan.epoch),
                    "advice": advice,
                }
                lines.append(_("%(argument)s: %(cell)s cannot be “%(value)s”. %(advice)s") % names)
        if lines:
            raise Error("\n".join(lines[:MAX_FAULTS]))

    def _fixed_fault(self, entry: Entry, value: Plain) -> str:
        slot, epoch = entry.slot, self.plan.epoch
        if value == "":
            return _("Give it a value.")
        if isinstance(value, float) and not math.isfinite(value):
            return _("It is too large.")
        if isinstance(value, float) and slot.kind in ("date", "datetime") and value <= 60:
            return _("It is too early for a spreadsheet.")
        fixed = (expectation(rule, value, slot.kind, epoch) for rule in slot.rules if not rule.formulas)
        if advice := next(filter(None, fixed), ""):
            return advice
        special = r"[*?]|^[<>=]" if slot.is_criterion else r"[*?]"
        is_pattern = slot.is_pattern and isinstance(value, str) and re.search(special, value)
        if is_pattern and str(value).casefold() not in self.plan.patterns:
            return _("A lookup would take it for a pattern, and answer for something else. Give the exact value.")
        return ""

    def _varying_fault(self, entry: Entry, value: Plain) -> str:
        slot = entry.slot
        rules = (settled(rule, slot.spot, self.engine.evaluate, entry.down) for rule in slot.rules if rule.formulas)
        return next(filter(None, (expectation(rule, value, slot.kind, self.plan.epoch) for rule in rules)), "")

    def _lines(self, port: Lines, used: dict[Block, int]) -> list[dict[str, Typed | None]]:
        """Beside lines that go in, as many as were given. Otherwise, those that are not empty."""
        block = port.block
        for slot in port.columns.values():
            if (spill := self.engine.spill(slot.spot)) and spill.bottom > block.bottom:
                message = _("The answer has more lines than %(cells)s can hold. Ask for less.")
                raise Error(message % {"cells": block})
        given = used.get(port.rows)
        lines = [
            {name: self._read(slot, down) for name, slot in port.columns.items()}
            for down in range(block.height if given is None else given)
        ]
        return [line for line in lines if given or any(value is not None for value in line.values())]

    def _read(self, slot: Slot, down: int = 0) -> Typed | None:
        spot = slot.spot.moved(down)
        value = self.engine.get(spot)
        if isinstance(value, Fault):
            raise _InError(spot, slot.label)
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        if isinstance(value, float) and slot.places is not None and slot.kind in (None, "number"):
            return money.round(value, slot.places)
        try:
            return from_cell(value, None if slot.is_loose and isinstance(value, str) else slot.kind, self.plan.epoch)
        except ValueError:
            message = _("%(cell)s gives “%(value)s”, which is not of the type %(type)s.")
            names = {"cell": named(spot, slot.label), "value": plain(value, None, self.plan.epoch), "type": slot.kind}
            raise Error(message % names) from None

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self.engine, self._read_links())


class _InError(Exception):
    """An output's cell, and its label."""

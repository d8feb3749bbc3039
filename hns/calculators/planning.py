"""From a declaration and a file to a plan, or to the reasons why this file cannot be served."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice

from hns.calculators import proof, refusals
from hns.calculators.engine import Engine
from hns.calculators.graph import Graph
from hns.calculators.labels import Labels
from hns.calculators.places import Spot
from hns.calculators.plan import Lines, Link, Plan, Slot, Step, extent, named, slots_of
from hns.calculators.ports import constrain, input_spots, leftovers, locate
from hns.calculators.proof import Finding
from hns.calculators.references import read
from hns.calculators.repairs import Repairs
from hns.calculators.rules import settled
from hns.calculators.syntax import shifted
from hns.calculators.values import kind_of
from hns.errors import Error, Problems, problem
from hns.i18n import gettext as _
from hns.manifest.calculators import Calculator, Given
from hns.report import warn

CRITERIA = ("SUMIF", "SUMIFS", "COUNTIF", "COUNTIFS", "AVERAGEIF", "AVERAGEIFS", "MINIFS", "MAXIFS")
PATTERNS = (*CRITERIA, "VLOOKUP", "HLOOKUP", "MATCH")
MAX_FINDINGS, MAX_STEPS, SHORT_RANGE = 20, 100, 30


class Planner:
    """Raises an Error that lists the cells at fault."""

    def __init__(self, declared: Calculator, labels: Labels) -> None:
        self.declared, self.labels, self.book = declared, labels, labels.book
        problems = Problems()
        inputs, outputs = locate(labels, declared.inputs, problems), locate(labels, declared.outputs, problems)
        problems.check()
        self.plan = Plan(epoch=self.book.epoch, inputs=inputs, outputs=outputs)
        self.graph = Graph(self.book, [b for port in outputs.values() for b in extent(port)], input_spots(inputs))
        self.repairs = Repairs(self.book, self.graph.inputs)

    def prove(self, content: bytes, language: str, call_seconds: float) -> Plan:
        if self.book.rounds_as_shown:
            raise Error(_("The workbook has “Set precision as displayed” on. Turn it off, and use ROUND instead."))
        self._refuse(self._unservable())
        now, started = datetime.now(), time.process_time()
        with closing(Engine(content, language)) as engine:
            self._refuse(self._repair(engine))
            for spot in self.graph.inputs:
                engine.put(spot, self.book[spot].value)
            engine.calculate(now)
            self._check_speed(time.process_time() - started, call_seconds)
            self._refuse(self._settle_inputs(engine))
            self._refuse(proof.differences(engine, self.graph, now))
            self._refuse(proof.stale(engine, self.graph, now))
        self.plan.steps = self._steps()
        return self.plan

    def links(self) -> list[Link]:
        varying = self.graph.after([*self.graph.inputs, *self.graph.calling(*proof.CLOCKS)]) - self.graph.inputs
        links = []
        for spot in sorted(varying):
            reading = self.graph.readings.get(spot)
            reads = reading.blocks + reading.reach if reading else [self.book.anchors[spot].block]
            links.append(Link(spot, self.labels.of(spot), reads))
        return links

    def _refuse(self, findings: Iterable[Finding]) -> None:
        problems = Problems()
        for spot, cause in islice(findings, MAX_FINDINGS):
            label = self.labels.of(spot)
            told = _("%(place)s: %(cause)s") % {"place": f"“{label[:80]}”", "cause": cause} if label else cause
            problems.add(problem(told, sheet=spot.sheet, cell=spot.address))
        problems.check()

    def _unservable(self) -> Iterator[Finding]:
        book, graph = self.book, self.graph
        spots = input_spots(self.plan.inputs)
        if len(spots) > len(graph.inputs):
            yield next(spot for spot in spots if spots.count(spot) > 1), _("Two inputs share this cell.")
        for spot in sorted(graph.inputs & book.anchors.keys()):
            yield spot, _("An array formula fills it, so it cannot be an input.")
        for spot in leftovers(self.labels, self.plan.inputs):
            yield spot, _("This line is below the declared ones, and every call would count it. Empty it.")
        for spot, reading in sorted(graph.readings.items()):
            yield from ((spot, cause) for cause in refusals.causes(book, book[spot].formula, reading))
        if circle := graph.circle():
            message = _("It depends on itself, through %(cells)s. Remove the circular reference.")
            yield min(circle), message % {"cells": ", ".join(map(str, circle[:10]))}
        for port in self.plan.inputs.values():
            if not any(graph.is_read(spot) for block in extent(port) for spot in block.spots()):
                first = slots_of(port)[0]
                if book.has_macros:
                    yield first.spot, _("No formula behind an output reads it. A macro may, but macros are never run.")
                else:
                    warn(_("No output depends on the input %(cell)s.") % {"cell": named(first.spot, first.label)})

    def _repair(self, engine: Engine) -> Iterator[Finding]:
        for spot in sorted(self.graph.readings):
            understood = engine.formula(spot)
            try:
                formula = self.repairs.of(spot, understood)
            except Error as error:
                yield spot, error.message
                continue
            if formula != understood:
                engine.rewrite(spot, formula)
                self.plan.rewritten.append((spot, formula))

    def _check_speed(self, seconds: float, limit: float) -> None:
        """A worker's first call opens and computes the whole workbook, on a machine that may be busier than now."""
        if 2 * seconds > limit:
            message = _(
                "The workbook takes %(seconds).1f s to open and compute, too long for a call of %(limit)d s "
                "(HNS_CALL_SECONDS). Remove the sheets and formulas that no output needs, or raise the limit."
            )
            raise Error(message % {"seconds": seconds, "limit": limit})

    def _settle_inputs(self, engine: Engine) -> Iterator[Finding]:
        for name, port in self.plan.inputs.items():
            declared = self.declared.inputs[name]
            givens: list[Given] = [*declared.columns.values()] or [declared]
            for slot, given in zip(slots_of(port), givens, strict=True):
                try:
                    self._settle(engine, slot, given, is_column=isinstance(port, Lines))
                except Error as error:
                    yield slot.spot, error.message
        if any(slot.is_pattern for port in self.plan.inputs.values() for slot in slots_of(port)):
            texts = (cell.value for spot, cell in self.book.cells.items() if spot not in self.graph.inputs)
            self.plan.patterns = sorted({t.casefold() for t in texts if isinstance(t, str) and re.search("[*?<>=]", t)})

    def _settle(self, engine: Engine, slot: Slot, declared: Given, *, is_column: bool) -> None:
        for number, rule in enumerate(slot.rules):
            by_line = is_column and any(shifted(formula, 1, 0) != formula for formula in rule.formulas)
            varies = rule.type == "custom" or by_line or any(self._varies(slot.spot, each) for each in rule.formulas)
            rule.formulas = [self.repairs.of(slot.spot, formula) for formula in rule.formulas]
            if not varies:
                slot.rules[number] = settled(rule, slot.spot, engine.evaluate)
        slot.rules = [rule for rule in slot.rules if rule.values or rule.formulas]  # a broken list checks nothing
        kinds = {kind_of(choice, "") for rule in slot.rules if rule.type == "list" for choice in rule.values}
        if slot.is_loose and kinds and ("text" in kinds or slot.kind in (None, "text")):
            slot.kind = kinds.pop() if len(kinds) == 1 else "text"
        if slot.kind is None:
            raise Error(_('It is empty, so its type is not known. Declare it, as in type = "number".'))
        constrain(slot, declared, self.book)
        readers = self.graph.after([slot.spot], surely=True) if slot.kind == "text" else set()
        slot.is_pattern = not readers.isdisjoint(self.graph.calling(*PATTERNS))
        slot.is_criterion = not readers.isdisjoint(self.graph.calling(*CRITERIA))

    def _varies(self, spot: Spot, formula: str) -> bool:
        reading = read(self.book, spot, formula)
        graph = Graph(self.book, reading.blocks + reading.reach, self.graph.inputs)
        is_dated = graph.calling(*proof.CLOCKS) or not reading.functions.isdisjoint(proof.CLOCKS)
        return bool(is_dated) or any(map(graph.is_read, graph.inputs))

    def _steps(self) -> list[Step]:
        """The working: labelled cells, found by walking back from the outputs without entering long lists."""
        book, readings = self.book, self.graph.readings
        found = dict.fromkeys(port.spot for port in self.plan.outputs.values() if isinstance(port, Slot))
        waiting = list(found)
        for spot in waiting:
            for block in readings[spot].blocks if spot in readings else ():
                if block.height * block.width <= SHORT_RANGE and len(found) < MAX_STEPS:
                    new = [each for each in book.filled.within(block) if each not in found]
                    new = [each for each in new if block.is_cell or book.is_computed(each)]
                    found |= dict.fromkeys(new)
                    waiting += new
        ordered = sorted(found.keys() - self.graph.inputs, key=lambda spot: (book.is_computed(spot), spot))
        steps = (Step(spot, self.labels.of(spot), book[spot].kind) for spot in ordered)
        return [step for step in steps if step.label]

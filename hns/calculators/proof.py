"""Proving the engine on one file, before any call is answered from it."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime

from hns.calculators.engine import Engine
from hns.calculators.graph import Graph
from hns.calculators.places import Spot
from hns.calculators.values import Fault, Value, plain
from hns.i18n import gettext as _

NINE_DIGITS = 5e-9
NOISE = 1e-6  # what is left of a balance that should be nothing
CLOCKS = ("TODAY", "NOW")
OTHER_TIMES = (datetime(1950, 6, 15), datetime(2150, 2, 3))

Finding = tuple[Spot, str]


def agree(one: Value, other: Value) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=NINE_DIGITS, abs_tol=1e-9) or max(abs(one), abs(other)) < NOISE
    if isinstance(one, Fault) and isinstance(other, Fault):
        return (one.code == "#N/A") == (other.code == "#N/A")  # programs save the other errors under various names
    return one == other


def differences(engine: Engine, graph: Graph, now: datetime) -> Iterator[Finding]:
    """Where the engine first departs from the stored results. Its inputs must be the saved ones."""
    book, order = graph.book, graph.in_order()
    engine.calculate(now)
    computed = {spot: engine.get(spot) for spot in order}
    dated = _dated(engine, graph, computed)
    excused: set[Spot] = set()
    for spot in order:
        stored, result = book[spot].value, computed[spot]
        if spot in excused or agree(stored, result) or (stored is None and (result == "" or spot in dated)):
            continue
        if stored is None:
            yield spot, _("The file holds no result for this formula. Open it in Excel, and save it.")
            return
        names = {"stored": plain(stored, None, book.epoch), "computed": plain(result, None, book.epoch)}
        if spot not in dated:
            message = _(
                "The file holds “%(stored)s”, but its formula gives “%(computed)s” here. Recalculate it in Excel (F9) "
                "and save it. If that changes nothing, check the package's language, or write the formula another way."
            )
        elif isinstance(result, Fault) and not isinstance(stored, Fault):
            message = _("It gave “%(stored)s” when the file was saved, but gives %(computed)s today.")
        else:
            continue
        yield spot, message % names
        excused |= graph.after([spot], surely=True)


def stale(engine: Engine, graph: Graph, now: datetime) -> Iterator[Finding]:
    """Cells that the engine leaves as they were when inputs change: one caller would get another's figures.

    The stored results cannot show this, since they are the very values that it would keep.
    """
    varying = graph.after(graph.inputs)
    order = [spot for spot in graph.in_order() if spot in varying]
    changes: list[Callable[[Value], Value]] = [_another, lambda _value: None]
    for change in changes:
        for spot in graph.inputs:
            engine.put(spot, change(graph.book[spot].value))
        engine.calculate(now)
        at_once = [engine.get(spot) for spot in order]
        engine.doubt_everything()
        engine.calculate(now)
        for spot, value in zip(order, at_once, strict=True):
            if not agree(value, engine.get(spot)):
                yield spot, _("HNS would not bring it up to date when an input changes. Write its formula another way.")
                return


def _another(value: Value) -> Value:
    return not value if isinstance(value, bool) else value + 1 if isinstance(value, float) else value


def _dated(engine: Engine, graph: Graph, computed: dict[Spot, Value]) -> set[Spot]:
    """The cells that depend on the day. One that only may, through INDIRECT for instance, has to show that it does."""
    clocks = graph.calling(*CLOCKS)
    dated = graph.after(clocks, surely=True)
    if doubtful := graph.after(clocks) - dated:
        for moment in OTHER_TIMES:
            engine.calculate(moment)
            dated |= {spot for spot in doubtful if engine.get(spot) != computed[spot]}
    return dated

"""What differs between two versions of a calculator: its formulas, and the constants that they read."""

import json
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import Any, NamedTuple

from hns.calculators import storage
from hns.calculators.plan import Item, Plan, extent
from hns.database import Database
from hns.text import shorten
from hns.versions.reading import Location, Pager
from hns.versions.slips import is_leap, is_slip, is_steady

ENOUGH_VALUES = 5
SHOWN_CHARACTERS = 2000
_HUGE = 1e300


class Side(NamedTuple):
    items: dict[tuple[str, int], Item]
    ports: list[Any]  # where the inputs and outputs are


class Change(NamedTuple):
    old: Item | None
    new: Item | None
    is_logic: bool

    def as_json(self) -> dict[str, Any]:
        item = self.new or self.old
        assert item
        old, new = (each and shorten(each.content, SHOWN_CHARACTERS) for each in (self.old, self.new))
        if self.old and self.new and old == new and self.is_logic:  # it is a name that changed
            old, new = (shorten(f"={each.spelled}", SHOWN_CHARACTERS) for each in (self.old, self.new))
        return {
            "sheet": item.sheet,
            "cell": item.cell,
            "label": " · ".join(filter(None, [item.label, item.header])),
            "old": old,
            "new": new,
            "is_logic": self.is_logic,
            "is_number": all(each.number is not None for each in (self.old, self.new) if each),
        }


def calculators_of(path: Location) -> dict[str, Side]:
    with closing(Database.open(path)) as db:
        sides = {}
        for name in storage.names(db.connection):
            items = (Item(*each) for each in json.loads(storage.fetch(db.connection, name, "inventory")))
            plan = Plan.model_validate_json(storage.fetch(db.connection, name, "plan"))
            ports = [extent(port) for port in (*plan.inputs.values(), *plan.outputs.values())]
            sides[name] = Side({(item.row, item.column): item for item in items}, ports)
        return sides


def compare_calculator(name: str, old: Side, new: Side, pager: Pager) -> dict[str, Any]:
    changes = _changes(old, new)
    formulas = sum(change.is_logic for change in changes)
    counts = {"formulas": formulas, "constants": len(changes) - formulas}
    first = changes[0].as_json() if formulas else None
    page = pager.page(changes, len(changes), Change.as_json)
    return {"name": name, **counts, "first_formula": first, **_moves(old, new), **page}


def _changes(old: Side, new: Side) -> list[Change]:
    """Those of logic first. A row that is added to a list with its copy of the list's formulas is none."""
    is_in_place = old.ports == new.ports
    changes = [
        Change(before, after, bool(before.shape or after.shape))
        for key, after in new.items.items()
        if (before := old.items.get(key)) and _differs(before, after, is_in_place)
    ]
    changes += (Change(None, item, is_logic) for item, is_logic in _only_in(new, old, is_in_place))
    changes += (Change(item, None, is_logic) for item, is_logic in _only_in(old, new, is_in_place))
    return sorted(changes, key=lambda change: not change.is_logic)


def _moves(old: Side, new: Side) -> dict[str, Any]:
    """For each column of numbers: how far most of them moved, how many tenfold or to zero, and one that slipped."""
    factors: dict[tuple[str, str], list[float]] = {}
    slips: dict[tuple[str, str], str] = {}
    for key, after in new.items.items():
        if (before := old.items.get(key)) and before.number and after.number is not None:
            factors.setdefault((after.sheet, after.header), []).append(min(abs(after.number / before.number), _HUGE))
            if is_slip(before.number, after.number):
                slips.setdefault((after.sheet, after.header), after.label or after.cell)
    moves = [
        {"column": header, "count": len(each), "factor": median(each), "leaps": sum(map(is_leap, each))}
        for (_sheet, header), each in factors.items()
        if header and len(each) >= ENOUGH_VALUES
    ]
    steady = [(header or sheet, row) for (sheet, header), row in slips.items() if is_steady(factors[sheet, header])]
    return {"moves": moves[:1000], "slips": dict(steady[:1000])}


def _differs(before: Item, after: Item, is_in_place: bool) -> bool:
    if not (before.shape or after.shape):
        return (before.content, before.number) != (after.content, after.number)
    # Rewording a label changes the shape of the formulas that read its row.
    return before.shape != after.shape and not (is_in_place and _written(before) == _written(after))


def _only_in(side: Side, other: Side, is_in_place: bool) -> Iterator[tuple[Item, bool]]:
    relabelled = {_written(item) for key, item in other.items.items() if key not in side.items and is_in_place}
    shapes = {(item.sheet, item.shape) for item in other.items.values()}
    own_rows = {item.row for item in side.items.values() if not item.shape} - {i.row for i in other.items.values()}
    for key, item in side.items.items():
        if key not in other.items and _written(item) not in relabelled:
            if not item.shape:
                yield item, False
            elif item.row not in own_rows or (item.sheet, item.shape) not in shapes:
                yield item, True


def _written(item: Item) -> tuple[str, ...]:
    return item.sheet, item.cell, item.content, item.spelled

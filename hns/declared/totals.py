"""Exact counts, sums and averages of selected rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from typing import Any

from hns import money
from hns.declared.tables import Column
from hns.declared.views import Condition, View
from hns.formulas import numbers
from hns.text import fold


@dataclass
class Tally:
    label: Any = None
    count: int = 0
    amounts: list[str] = field(default_factory=list)  # each a list of decimals, with commas between them

    def figures(self, of: Column | None) -> dict[str, Any]:
        if of is None:
            return {"count": self.count}
        amounts = list(map(Decimal, ",".join(self.amounts).split(","))) if self.amounts else []
        figures: dict[str, Any] = {"count": self.count, "sum": None, "min": None, "max": None, "average": None}
        if amounts:
            with localcontext(money.WIDE):
                total = sum(amounts, Decimal())
            figures |= {"sum": _shown(of, total), "min": _shown(of, min(amounts)), "max": _shown(of, max(amounts))}
            figures["average"] = numbers.presented(money.WIDE.divide(total, len(amounts)))
        if len(amounts) < self.count:
            figures["without_value"] = self.count - len(amounts)
        return figures


def tally(
    view: View, conditions: Sequence[Condition], of: Column | None, by: Column | None
) -> tuple[Tally, list[Tally], list[int]]:
    """All the rows, their groups in order, and their rowids. Texts that differ by case or accents are one group."""
    # SQLite would add binary fractions. It writes the decimals out instead, many times faster than it calls Python.
    amounts = f"group_concat(printf('%.15g', {of.sql})) filter (where {of.sql} not null)" if of else "null"
    what = f"{by.sql if by else 'null'}, count(*), {amounts}, group_concat(_rowid_)"
    whole, groups, rowids = Tally(), dict[Any, Tally](), list[int]()
    for label, count, listed, ids in view.select(what, conditions, f"group by {by.sql}" if by else ""):
        if by and by.kind == "number" and label is not None:
            label = by.number(label)
        group = groups.setdefault(fold(label) if isinstance(label, str) else label, Tally(label))
        for each in (whole, group):
            each.count += count
            each.amounts += [listed] if listed else []
        rowids += map(int, ids.split(",")) if ids else ()
    return whole, [groups[key] for key in sorted(groups, key=lambda key: (key is not None, key))], rowids


def _shown(column: Column, amount: Decimal) -> Decimal | int:
    if column.kind == "integer":
        return int(amount)
    places = column.declared.places
    return money.WIDE.normalize(amount) if places is None else money.round(amount, places)

"""What to tell an agent that asked for a row, when there is none or there are several."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from hns.declared.tables import Column
from hns.declared.views import Condition, View, as_stored
from hns.formulas.operators import as_text
from hns.i18n import gettext as _
from hns.text import fold, shorten

FEW = 20  # a column with no more values than this lists them all
NEIGHBOURS = 500

Wanted = list[tuple[Column, str, Any]]  # a column, an operator and a value


def no_row(view: View, wanted: Wanted, filled: Column | None = None) -> str:
    """What was looked for, and what comes close in the first column that rules out every row left."""
    names = {"table": view.table.name, "wanted": _spelt(wanted)}
    said = (_("No row of %(table)s has %(wanted)s.") if wanted else _("%(table)s has no row.")) % names
    met: list[Condition] = []
    for column, operator, value in sorted(wanted, key=lambda each: (each[1] != "=", each[0].kind != "text")):
        condition = view.compare(column, operator, value)
        if not view.select("1", [*met, condition], "limit 1"):
            return f"{said} {closest(view, column, value, met)}".strip()
        met.append(condition)
    if filled and view.select("1", met, "limit 1"):
        return _("The rows of %(table)s that match have no %(column)s.") % (names | {"column": filled.name})
    return said


def several_rows(view: View, wanted: Wanted, conditions: list[Condition]) -> str:
    names = {"table": view.table.name, "wanted": _spelt(wanted)}
    said = (_("Several rows of %(table)s have %(wanted)s.") if wanted else _("%(table)s has several rows.")) % names
    places = view.places([rowid for (rowid,) in view.select("_rowid_", conditions, "order by _rowid_ limit 10")])
    listed = "; ".join(
        ", ".join(map(str, sorted(numbers))) + (f" ({name})" if (name := " / ".join(filter(None, sheet))) else "")
        for sheet, numbers in places.items()
        if numbers
    )
    return f"{said} {_('See rows %(rows)s.') % {'rows': listed}}" if listed else said


def closest(
    view: View, column: Column, value: Any, conditions: Sequence[Condition] = (), among: Sequence[Condition] = ()
) -> str:
    """A sentence on the values of a column that come close to one that it lacks, or "".

    If they are many, it looks at those that sort next to it, `among` the rows worth looking at.
    """
    filled = [*conditions, Condition(f"{column.sql} not null")]
    if len(found := _values(view, column, filled, f"limit {FEW + 1}")) <= FEW:
        said = _("Values of %(column)s: %(values)s.")
        found = found if column.kind == "text" else _values(view, column, filled, f"order by {view.sorted_by(column)}")
    else:
        said, found = _("Closest in %(column)s: %(values)s."), _neighbours(view, column, value, [*filled, *among])
    return said % {"column": column.name, "values": _listed(found)} if found else ""


def _neighbours(view: View, column: Column, value: Any, conditions: list[Condition]) -> list[Any]:
    def around(sql: str, wanted: Any, count: int) -> list[Any]:
        below, above = ([*conditions, Condition(f"{sql} {operator} ?", (wanted,))] for operator in ("<", ">="))
        before = _values(view, column, below, f"order by {sql} desc limit {count}")
        return before + _values(view, column, above, f"order by {sql} limit {count}")

    if not column.is_text:
        return around(column.sql, as_stored(column, value), 1)
    wanted = fold(as_text(value))
    spellings = {fold(text[:200]): text for text in around(f"fold({column.sql})", wanted, NEIGHBOURS)}
    alike = [*get_close_matches(wanted[:200], spellings, 5), *(text for text in spellings if wanted in text)]
    return [spellings[text] for text in dict.fromkeys(alike)][:5]


def _values(view: View, column: Column, conditions: Sequence[Condition], rest: str) -> list[Any]:
    found = [value for (value,) in view.select(f"distinct {column.sql}", conditions, rest)]
    return list(map(column.number, found)) if column.kind == "number" else found


def _listed(values: Iterable[Any]) -> str:
    return " | ".join(shorten(as_text(value)) for value in values)


def _spelt(wanted: Wanted) -> str:
    return ", ".join(
        f"{column.name} {operator} {'∅' if value is None else shorten(as_text(value))}"
        for column, operator, value in wanted
    )

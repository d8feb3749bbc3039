"""What to tell an agent that asked for one row, when there is none or there are several."""

from typing import Any

from hns.declared.tables import Column
from hns.declared.views import Condition, View
from hns.formulas.operators import as_text
from hns.i18n import gettext as _
from hns.text import shorten

Wanted = list[tuple[Column, str, Any]]  # a column, an operator and a value


def no_row(view: View, wanted: Wanted, filled: Column | None = None) -> str:
    """What was looked for, and what comes close in the first column that rules out every row left."""
    names = {"table": view.table.name, "wanted": _spelt(wanted)}
    said = (_("No row of %(table)s has %(wanted)s.") if wanted else _("%(table)s has no row.")) % names
    met: list[Condition] = []
    for column, operator, value in sorted(wanted, key=lambda each: (each[1] != "=", each[0].kind != "text")):
        condition = view.compare(column, operator, value)
        if not view.select("1", [*met, condition], "limit 1"):
            return f"{said} {view.closest(column, value, met)}".strip()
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


def _spelt(wanted: Wanted) -> str:
    return ", ".join(
        f"{column.name} {operator} {'∅' if value is None else shorten(as_text(value))}"
        for column, operator, value in wanted
    )

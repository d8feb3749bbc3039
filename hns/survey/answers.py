"""The answers that a person may give to a doubt, and how a declaration keeps them."""

from itertools import takewhile
from typing import Any

from hns.doubts import Doubt, Kind, Reading
from hns.i18n import gettext as _
from hns.manifest.tables import Table


def choices(doubt: Doubt) -> dict[str, str]:
    """Each answer's label, the reading taken first. Some doubts take no answer: the file must be looked at."""
    rows = {Reading.READ: _("Read them like the others"), Reading.LEFT_OUT: _("Leave them out")}
    offered: dict[str, dict[Reading, str]] = {
        Kind.TOTAL: {Reading.READ: _("It is data"), Reading.LEFT_OUT: _("It is no data: leave it out")},
        Kind.OTHER_TABLE: {Reading.LEFT_OUT: _("The table ends there"), Reading.READ: _("It is data")},
        Kind.BESIDE: {
            Reading.READ: _("It is all one table"),
            Reading.LEFT_OUT: _("It is another table: leave its columns out"),
        },
        Kind.HIDDEN_ROWS: rows,
        Kind.STRUCK_ROWS: rows,
        Kind.MANUAL_CALCULATION: {Reading.READ: _("Trust the results that the file stores")},
        Kind.DATE_ORDER: {Reading.DAY_FIRST: _("Day first"), Reading.MONTH_FIRST: _("Month first")},
    }
    is_nameless = doubt["kind"] == Kind.TOTAL and not doubt["value"]
    labels = {} if is_nameless else offered.get(doubt["kind"], {})
    return {answer.value: labels[answer] for answer in sorted(labels, key=lambda answer: answer != doubt["reading"])}


def answered(table: Table, doubt: Doubt, answer: str) -> Table:
    """The declaration, with one of the doubt's `choices` kept in it. It names no row, so it outlives this file."""
    if answer not in choices(doubt):
        raise ValueError(f"{answer!r} does not answer this doubt.")
    label, is_read = doubt["value"], answer == Reading.READ
    as_data = {"not_totals": _with(table.not_totals, label), "totals": _without(table.totals, label)}
    as_total = {"totals": _with(table.totals, label), "not_totals": _without(table.not_totals, label)}
    kept: dict[str, dict[str, Any]] = {
        Kind.TOTAL: as_data if is_read else as_total,
        Kind.OTHER_TABLE: as_data if is_read else {"until": label},
        Kind.BESIDE: {"joined": _with(table.joined, label)} if is_read else _ending_before(table, label),
        Kind.HIDDEN_ROWS: {"hidden": "read" if is_read else "skip"},
        Kind.STRUCK_ROWS: {"struck": "read" if is_read else "skip"},
        Kind.MANUAL_CALCULATION: {"calculation": "stored"},
        Kind.DATE_ORDER: {"date_order": "dmy" if answer == Reading.DAY_FIRST else "mdy"},
    }
    return table.model_copy(update=kept[doubt["kind"]])


def _ending_before(table: Table, header: str) -> dict[str, Any]:
    left = dict(takewhile(lambda named: header not in named[1].headers, table.columns.items()))
    columns = {name: column for name, column in table.columns.items() if name in left or not column.headers}
    return {"columns": columns, "joined": _without(table.joined, header)}


def _with(labels: list[str], label: str) -> list[str]:
    return [*_without(labels, label), label]


def _without(labels: list[str], label: str) -> list[str]:
    return [other for other in labels if other != label]

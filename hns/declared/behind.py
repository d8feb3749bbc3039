"""The rows behind a source, under their headers."""

import json
from typing import Any

from hns.calls import CITED_ROWS, Call
from hns.database.loading import quote
from hns.declared.tables import Table
from hns.declared.views import Condition, View

REQUEST = "_rows"  # asked like a tool, under a name that no tool can have
MAX_ROWS = 5 * CITED_ROWS  # a row of a cross table is stored as many


def rows_behind(call: Call, tables: dict[str, Table], file: str, sheet: str, rows: list[int]) -> list[dict[str, Any]]:
    """By table, since a sheet may hold several. Those of package.py have no audience: only an author gets them."""
    shown, stored_tables = [], call.db.remember("tables", call.db.tables)
    cited = {
        each["name"]: call.db.origins.rowids(each["name"], file, sheet, rows[:CITED_ROWS]) for each in stored_tables
    }
    for stored in stored_tables:
        name, table = stored["name"], tables.get(stored["name"])
        numbers = cited[name]
        if table is not None and not (call.caller.is_author or table.is_listed):
            numbers = _held_alone(name, cited)
        wanted = Condition("_rowid_ in (select value from json_each(?))", (json.dumps(list(numbers)[:MAX_ROWS]),))
        columns = [each | {"unit": ""} for each in stored["columns"]]
        if table is not None:
            found = _declared_rows(call, table, wanted)
            visible = table.visible(call.caller)
            columns = [
                each | {"unit": visible[each["name"]].declared.unit} for each in columns if each["name"] in visible
            ]
        elif call.caller.is_author:
            select = f"select _rowid_ as _id, * from {quote(name)} where {wanted.sql}"
            found = {row["_id"]: row for row in call.db.query(select, *wanted.values)}
        else:
            continue
        lines = [
            {"number": numbers[rowid], "values": [row[column["name"]] for column in columns]}
            for rowid, row in sorted(found.items())
        ]
        shown += [{"table": name, "columns": columns, "rows": lines}] if lines else []
    return shown


def _held_alone(name: str, cited: dict[str, dict[int, int]]) -> dict[int, int]:
    """A source names no table. Citing the prices must not open the unlisted discounts that stand beside them."""
    shared = {number for other, numbers in cited.items() if other != name for number in numbers.values()}
    return {rowid: number for rowid, number in cited[name].items() if number not in shared}


def _declared_rows(call: Call, table: Table, wanted: Condition) -> dict[int, dict[str, Any]]:
    """An empty cell shows its word. A caller who gets only her own rows is given no numbers, and can ask by none."""
    view, columns = View(table, call), table.visible(call.caller).values()
    if not (columns and view.has_all_rows):
        return {}
    rows = view.rows(columns, [wanted])
    for row in rows.values():
        row |= {column.name: row[column.word] for column in columns if column.word and row[column.word]}
    return rows

"""One page of a version's rows."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from hns.database.loading import quote
from hns.money import from_float
from hns.text import fold
from hns.versions.reading import Location, Pager, connect, no_such_table, show_row, tables_of


def preview(*, data: Location, table: str | None, offset: int, limit: int, search: str) -> dict[str, Any]:
    tables = tables_of(data)
    sizes = [{"name": name, "rows": described["rows"]} for name, described in tables.items()]
    if table is not None and table not in tables:
        raise no_such_table(table)
    if not tables:
        return {"tables": [], "table": None, "key": [], "columns": [], "rows": [], "total": 0, "next_offset": None}
    chosen = tables[table] if table is not None else next(iter(tables.values()))
    columns = chosen["columns"]
    types = [column["type"] for column in columns]
    names = ", ".join(quote(column["name"]) for column in columns)
    select = f"select {names} from data.{quote(chosen['name'])} not indexed"
    with closing(connect(data=data)) as connection:
        rows: Iterable[tuple[Any, ...]] = connection.execute(select)
        total = chosen["rows"]
        if words := fold(search).split():
            rows = [row for row in rows if _holds(row, words)]
            total = len(rows)
        page = Pager(offset, limit).page(rows, total, lambda row: show_row(row, types))
    return {"tables": sizes, "table": chosen["name"], "key": chosen["key"], "columns": columns, "total": total, **page}


def first_rows(*, data: Location, limit: int) -> dict[str, dict[str, Any]]:
    """The first page of every table."""
    return {name: preview(data=data, table=name, offset=0, limit=limit, search="") for name in tables_of(data)}


def _holds(row: tuple[Any, ...], words: list[str]) -> bool:
    text = "\n".join([_searchable(value) for value in row if value is not None])
    return all(word in text for word in words)


def _searchable(value: Any) -> str:
    if not isinstance(value, float):
        return fold(str(value))
    # People look for a price as their spreadsheet shows it: 4,50 as well as 4.5.
    padded = f"{value:.2f}" if round(value, 2) == value else str(from_float(value))
    return f"{padded} {padded.replace('.', ',')}"

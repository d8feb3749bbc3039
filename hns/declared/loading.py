"""Importing a declared table: its rows, the words of its empty cells, its rounding and its formulas."""

import json
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any

from pydantic.fields import FieldInfo

from hns import money
from hns.database import Database
from hns.database.loading import INTERNAL, Batch, Places, same_key
from hns.database.values import store
from hns.declared.ranges import check_ranges, problem_at
from hns.declared.reading import field_name, open_table
from hns.declared.tables import Column, Table
from hns.errors import Error, Problem, Problems
from hns.fields import Field
from hns.file import File
from hns.formulas import numbers
from hns.formulas.compiling import names_in
from hns.formulas.terms import Blank
from hns.i18n import gettext as _
from hns.manifest.base import PYTHON_TYPES
from hns.reader.cells import Block, Origin
from hns.reader.values import show
from hns.rows import Column as Cells

NOTES = f"{INTERNAL}notes"

_REVIVERS: dict[str, Any] = {
    "number": money.from_float,
    "yes_no": bool,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "time": time.fromisoformat,
}


def load_table(db: Database, table: Table, file: File) -> tuple[int, list[str]]:
    """The number of its rows, and its titles and footnotes."""
    rows = open_table(file, table.declared, table.name)
    loader, problems = db.new_table(table.name, list(stored_fields(table))), Problems()
    # Rounding and formulas make keys that the reader has not seen.
    reads_key = not any(column.formula or column.declared.places is not None for column in table.key)

    def batches() -> Iterator[tuple[Batch, Places]]:
        for batch, block in rows.stored_batches(loader.try_index_key if reads_key else None):
            yield _completed(table, batch, block, problems), [(block.sheet.name, block.numbers)]
        problems.check()
        if not loader.try_index_key():
            raise Error.listing([_repeated_key(db, table)])

    count = loader.insert(batches())
    check_ranges(db, table)
    return count, rows.notes if table.declared.notes else []


def write_notes(db: Database, notes: dict[str, list[str]]) -> None:
    db.connection.execute(f"create table {NOTES} (name text, notes text)")
    db.connection.executemany(f"insert into {NOTES} values (?, ?)", [(n, json.dumps(t)) for n, t in notes.items()])


def stored_fields(table: Table) -> Iterator[Field]:
    def field(name: str, header: str, kind: str, *, is_key: bool = False) -> Field:
        return Field(name, Cells(header, key=is_key), FieldInfo(), PYTHON_TYPES[kind], True, (), False, False)

    for column in table.columns.values():
        yield field(column.name, column.header, column.kind, is_key=column.declared.key)
        if column.word:
            yield field(column.word, column.word, "text")


def _completed(table: Table, batch: Batch, block: Block, problems: Problems) -> Batch:
    """The columns that were read, and among them those that follow from them."""
    read = [column for column in table.columns.values() if not column.formula]
    stored: dict[str, Sequence[Any]] = {}
    for column, values in zip(read, batch, strict=True):
        stored[column.name] = _rounded(column, values)
        if column.word:
            strip = block.strips.get(field_name(column.name))
            cells = zip(values, strip.values if strip else [""] * len(values), strict=True)
            stored[column.word] = [(show(raw) or None) if value is None else None for value, raw in cells]
    for column in table.computed:
        stored[column.name] = _rounded(column, list(_computed(table, column, stored, block, problems)))
    return [stored[name] for column in table.columns.values() for name in column.types]


def _rounded(column: Column, values: Sequence[Any]) -> Sequence[Any]:
    places = column.declared.places
    return values if places is None else [value and _round(value, places) for value in values]


@lru_cache(maxsize=65_536)
def _round(value: float, places: int) -> float:
    return float(money.round(value, places))


def _computed(
    table: Table, column: Column, stored: dict[str, Sequence[Any]], block: Block, problems: Problems
) -> Iterator[Any]:
    assert column.formula
    used = names_in(column.declared.formula or "")
    operands: dict[str, Sequence[Any]] = {}
    for other in table.columns.values():
        if not used.isdisjoint(other.types):
            operands |= {name: stored[name] for name in other.types}
            if revive := _REVIVERS.get(other.kind):
                operands[other.name] = [None if value is None else revive(value) for value in stored[other.name]]
    compute = column.formula.compute if column.declared.may_be_blank else column.formula.filled
    for index in range(len(block.numbers)):
        try:
            yield _stored(column, compute({name: values[index] for name, values in operands.items()}))
        except Error as error:
            # In an open column a blank means "no limit", which a missing operand does not.
            if not (isinstance(error, Blank) and column.declared.optional and not column.declared.open):
                problems.add(Origin(block, index)._problem(error.message) | {"column": column.name})
            yield None


def _stored(column: Column, value: Any) -> Any:
    if value is None or column.kind not in ("number", "integer"):
        return store(value)
    if column.kind == "number":
        return numbers.storable(value)
    if abs(whole := numbers.whole(value)) >= 10**money.DIGITS:
        raise Error(_("A number or a date is out of range."))
    return whole


def _repeated_key(db: Database, table: Table) -> Problem:
    key = ", ".join(column.sql for column in table.key)
    select = f"select min(_rowid_), max(_rowid_), {key} from {table.sql} group by {key} having count(*) > 1"
    first, last, *values = db.connection.execute(select).fetchone()
    return problem_at(db, table, last, same_key(values, problem_at(db, table, first, "")))

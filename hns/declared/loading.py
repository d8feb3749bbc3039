"""Importing a declared table: its rows, the words of its empty cells, its rounding, its formulas and its bands."""

import json
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

from pydantic.fields import FieldInfo

from hns import money
from hns.database import Database
from hns.database.loading import INTERNAL, Batch, Places, quote, same_key
from hns.database.values import SQL_TYPES, store
from hns.declared.bands import Band, Unreadable, read_bands
from hns.declared.codes import read_codes
from hns.declared.reading import PYTHON_TYPES, field_name, open_table
from hns.declared.tables import RANGES, Column, Table
from hns.errors import Error, Problem, Problems, problem
from hns.fields import Field
from hns.file import File
from hns.formulas import numbers
from hns.formulas.compiling import names_in
from hns.formulas.terms import Blank
from hns.i18n import gettext as _
from hns.reader.cells import Block, Origin
from hns.reader.values import show
from hns.rows import Column as Cells
from hns.text import shorten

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
    loader, problems = db.new_table(table.name, list(_fields(table))), Problems()
    # Rounding and formulas make keys that the reader has not seen.
    reads_key = not any(column.formula or column.declared.places is not None for column in table.key)

    def batches() -> Iterator[tuple[Batch, Places]]:
        for batch, block in rows.stored_batches(loader.try_index_key if reads_key else None):
            yield _completed(table, batch, block, problems), [(block.sheet.name, block.numbers)]
        problems.check()
        if not loader.try_index_key():
            raise Error.listing([_repeated_key(db, table)])

    count = loader.insert(batches())
    for column in table.columns.values():
        if column.kind in RANGES:
            _check_ranges(db, table, column)
    return count, rows.notes if table.declared.notes else []


def load_union(db: Database, table: Table) -> None:
    run, fields = db.connection.execute, list(_fields(table))
    run(f"create table {table.sql} ({', '.join(f'{quote(each.name)} {SQL_TYPES[each.kind]}' for each in fields)})")
    run(f"create view {quote(table.name)} as select * from {table.sql}")  # for package.py
    before = 0
    for member in table.members:
        held = {field.name for field in _fields(member)}
        names = ", ".join(quote(field.name) if field.name in held else "null" for field in fields)
        count = run(f"insert into {table.sql} select {names} from {member.sql} order by _rowid_").rowcount
        for stretch in db.origins.stretches(member.stored_name):
            db.origins.stretches(table.stored_name).append(stretch._replace(first=before + stretch.first))
        before += count
    for column in table.columns.values():
        if column.kind == "band":
            _read_ranges(db, table, column)  # each table may have had its own unit


def write_notes(db: Database, notes: dict[str, list[str]]) -> None:
    db.connection.execute(f"create table {NOTES} (name text, notes text)")
    db.connection.executemany(f"insert into {NOTES} values (?, ?)", [(n, json.dumps(t)) for n, t in notes.items()])


def _fields(table: Table) -> Iterator[Field]:
    def field(name: str, header: str, kind: str, *, is_key: bool = False) -> Field:
        return Field(name, Cells(header, key=is_key), FieldInfo(), PYTHON_TYPES[kind], True, (), False, False)

    for column in table.columns.values():
        yield field(column.name, _header(column), column.kind, is_key=column.declared.key)
        if column.word:
            yield field(column.word, column.word, "text")


def _header(column: Column) -> str:
    return next(iter(column.declared.headers), column.name)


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
    return _at(db, table, last, same_key(values, _at(db, table, first, "")))


def _at(db: Database, table: Table, rowid: int, cause: str, column: Column | None = None, value: str = "") -> Problem:
    [((_file, sheet), [number])] = db.origins.of(table.stored_name, [rowid]).items()
    return problem(cause, sheet=sheet, cell=str(number), column=_header(column) if column else "", value=value)


def _read_ranges(db: Database, table: Table, column: Column) -> dict[str, Any]:
    select = f"select {column.sql}, min(_rowid_) from {table.sql} where {column.sql} not null group by 1 order by 2"
    first_rows = dict(db.connection.execute(select))
    try:
        return read_bands(first_rows, table.declared.decimal) if column.kind == "band" else read_codes(first_rows)
    except Unreadable as error:
        raise Error.listing([_at(db, table, first_rows[error.text], str(error), column, error.text)]) from None


def _check_ranges(db: Database, table: Table, column: Column) -> None:
    ranges = _read_ranges(db, table, column)
    if column.kind == "band" and (column.declared.key or not table.key):
        problems = Problems()
        problems.add(*_overlaps(db, table, column, ranges))
        problems.check()


def _overlaps(db: Database, table: Table, column: Column, bands: dict[str, Band]) -> Iterator[Problem]:
    peers = "".join(f", fold({each.sql})" if each.is_text else f", {each.sql}" for each in table.peers(column))
    select = f"select _rowid_, {column.sql}{peers} from {table.sql} where {column.sql} not null order by null{peers}"
    said = set()
    for _peers, rows in groupby(db.connection.execute(select), key=lambda row: row[2:]):
        ordered = sorted(rows, key=lambda row: (bands[row[1]].low, not bands[row[1]].includes_low, bands[row[1]].high))
        for (first, lower, *_rest), (rowid, upper, *_rest) in pairwise(ordered):
            if (lower, upper) not in said and (cause := _overlap(column, bands[lower], bands[upper])):
                said.add((lower, upper))
                names = {"value": shorten(upper), "other": shorten(lower), "row": _at(db, table, first, "")["cell"]}
                yield _at(db, table, rowid, cause % names, column, upper)


def _overlap(column: Column, lower: Band, upper: Band) -> str:
    if lower.touches(upper):
        cause = _(
            "“%(value)s” and “%(other)s”, on row %(row)s, share an end. The package must say which has it (ends)."
        )
        return "" if column.declared.ends else cause
    if upper.low < lower.high or (upper.low == lower.high and upper.includes_low and lower.includes_high):
        return _("“%(value)s” overlaps “%(other)s”, on row %(row)s. Change one of the two.")
    return ""

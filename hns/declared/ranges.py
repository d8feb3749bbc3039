"""What an import checks of bands and codes: that each can be read, and that no two bands overlap."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

from hns.database import Database
from hns.declared.bands import Band, Unreadable, read_bands
from hns.declared.codes import read_codes
from hns.declared.tables import RANGES, Column, Table
from hns.errors import Error, Problem, Problems, problem
from hns.i18n import gettext as _
from hns.text import shorten


def check_ranges(db: Database, table: Table) -> None:
    problems = Problems()
    for column in table.columns.values():
        ranges = read_ranges(db, table, column) if column.kind in RANGES else {}
        if column.kind == "band" and (column.declared.key or not table.key):
            problems.add(*_overlaps(db, table, column, ranges))
    problems.check()


def problem_at(
    db: Database, table: Table, rowid: int, cause: str, column: Column | None = None, value: str = ""
) -> Problem:
    [((_file, sheet), [number])] = db.origins.of(table.stored_name, [rowid]).items()
    return problem(cause, sheet=sheet, cell=str(number), column=column.header if column else "", value=value)


def read_ranges(db: Database, table: Table, column: Column) -> dict[str, Any]:
    select = f"select {column.sql}, min(_rowid_) from {table.sql} where {column.sql} not null group by 1 order by 2"
    first_rows = dict(db.connection.execute(select))
    try:
        return read_bands(first_rows, table.declared.decimal) if column.kind == "band" else read_codes(first_rows)
    except Unreadable as error:
        raise Error.listing([problem_at(db, table, first_rows[error.text], str(error), column, error.text)]) from None


def _overlaps(db: Database, table: Table, column: Column, bands: dict[str, Band]) -> Iterator[Problem]:
    select = f"select {table.peers_sql(column)}, _rowid_, {column.sql} from {table.sql} where {column.sql} not null"
    said = set()
    for _peers, rows in groupby(db.connection.execute(f"{select} order by 1, 2"), key=itemgetter(0)):
        scale = sorted(((rowid, text) for _peers, rowid, text in rows), key=lambda row: bands[row[1]].rank)
        for (first, lower), (rowid, upper) in pairwise(scale):
            if (lower, upper) not in said and (cause := _overlap(column, bands[lower], bands[upper])):
                said.add((lower, upper))
                row = problem_at(db, table, first, "")["cell"]
                names = {"value": shorten(upper), "other": shorten(lower), "row": row}
                yield problem_at(db, table, rowid, cause % names, column, upper)


def _overlap(column: Column, lower: Band, upper: Band) -> str:
    if lower == upper and not column.declared.key:
        return _(
            "“%(value)s” is also on row %(row)s. If other columns tell the rows apart, put them and it in the key."
        )
    if lower.touches(upper):
        cause = _(
            "“%(value)s” and “%(other)s”, on row %(row)s, share an end. The package must say which has it (ends)."
        )
        return "" if column.declared.ends else cause
    if upper.low < lower.high or (upper.low == lower.high and upper.includes_low and lower.includes_high):
        return _("“%(value)s” overlaps “%(other)s”, on row %(row)s. Change one of the two.")
    return ""

"""Looks into data versions. Packages make these files, so they are opened in the sandbox only.

A cell is text (numbers with a point, dates in ISO form, long text cut short with "…"), a boolean, or None when empty.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat

from apps.sandbox.config import Config
from apps.sandbox.operations import run_operation

Cell = str | bool | None
Parts = dict[str, list[str]]  # some tables, each with some of its columns, and some calculators


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Column(Frozen):
    name: str
    header: str
    type: str


class RowDifference(Frozen):
    """`old` and `new` follow the table's `columns`; an added row has no `old`, a removed one no `new`."""

    kind: Literal["changed", "added", "removed"]
    key: list[Cell]
    old: list[Cell] | None
    new: list[Cell] | None
    changed_columns: list[str]


class TableComparison(Frozen):
    """`old_rows` is 0 for a table that came, and `new_rows` for one that went; `status` tells them from empty ones.

    Rows are compared on the columns that both versions have. Without a `key`, a row is added or removed, never changed.
    `median_factors` gives each number column's median of new/old over the rows matched by key: 0 if most fell to zero.
    When keys match few rows, it gives the ratio of the two medians. `leaps` counts a decimal column's values that moved
    tenfold or more, or fell to zero. `slips` names, for a column, a row whose number looks mistyped.
    """

    name: str
    status: Literal["kept", "added", "removed"]
    key: list[str]
    columns: list[Column]
    columns_added: list[str]
    columns_removed: list[str]
    old_rows: int
    new_rows: int
    added: int
    removed: int
    changed: int
    largest_change: FiniteFloat | None
    median_factors: dict[str, FiniteFloat]
    leaps: dict[str, int]
    slips: dict[str, str]
    rows: list[RowDifference]
    next_offset: int | None


class CellDifference(Frozen):
    """A value or a formula, in the cell where it now is. One that came has no `old`, and one that went no `new`."""

    sheet: str
    cell: str
    label: str
    old: str | None
    new: str | None
    is_logic: bool
    is_number: bool


class ColumnMove(Frozen):
    """Among `count` numbers under one header: the median of new/old, and how many moved tenfold or fell to zero."""

    column: str
    count: int
    factor: FiniteFloat
    leaps: int


class CalculatorComparison(Frozen):
    """The cells behind a calculator's outputs that changed, formulas first. Cells that only moved have not."""

    name: str
    formulas: int
    constants: int
    first_formula: CellDifference | None
    moves: list[ColumnMove]
    slips: dict[str, str]
    rows: list[CellDifference]
    next_offset: int | None


class Comparison(Frozen):
    """`largest_change` is the signed relative move of the number that moved most: 0.12 for +12 %."""

    added: int
    removed: int
    changed: int
    largest_change: FiniteFloat | None
    tables: list[TableComparison]
    calculators: list[CalculatorComparison]


class TableSize(Frozen):
    name: str
    rows: int


class Preview(Frozen):
    """`table` is None when the version has no table. `total` counts the rows that match the search."""

    tables: list[TableSize]
    table: str | None
    key: list[str]
    columns: list[Column]
    rows: list[list[Cell]]
    total: int
    next_offset: int | None


def compare(
    config: Config,
    *,
    old: Path,
    new: Path,
    table: str | None = None,
    offset: int = 0,
    limit: int = 50,
    only: Parts | None = None,
) -> Comparison:
    """Count what differs in every table, with a page of differences for `table`, or for each table if none is named.

    Changed rows come first, then added, then removed. A page of very wide rows may end early: follow `next_offset`.
    """
    page = {"table": table, "offset": offset, "limit": limit, "only": only}
    return run_operation(config, "hns.versions.changes:compare", page, files={"old": old, "new": new}, reply=Comparison)


def preview(
    config: Config, *, data: Path, table: str | None = None, offset: int = 0, limit: int = 50, search: str = ""
) -> Preview:
    """One page of `table`, or of the first table: the rows that hold every word of `search`, case and accents aside."""
    page = {"table": table, "offset": offset, "limit": limit, "search": search}
    return run_operation(config, "hns.versions.preview:preview", page, files={"data": data}, reply=Preview)

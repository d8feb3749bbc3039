"""What a survey found in a file, and the declaration that it proposes. A person may correct it before it is kept."""

from enum import StrEnum, auto
from typing import Any

from pydantic import BaseModel

from hns.doubts import Doubt
from hns.errors import describe, problem
from hns.i18n import gettext as _
from hns.manifest.calculators import Calculator
from hns.manifest.tables import Column, Table
from hns.text import shorten


class Nature(StrEnum):
    """What stands on a sheet, when it is no table."""

    FORM = auto()
    CALCULATOR = auto()
    LABELS = auto()  # each beside its value
    NO_HEADER = auto()
    NOTES = auto()
    UNREADABLE = auto()


class LeftOut(BaseModel):
    sheet: str
    nature: Nature
    reason: str


class SampleRow(BaseModel):
    number: int
    cells: list[str]


class ColumnPlan(BaseModel):
    """`note` tells a person what deserves a look. A section, or a cross table's heading or value, has no `letter`."""

    letter: str
    header: str
    name: str
    declared: Column
    include: bool = True
    note: str = ""


class TablePlan(BaseModel):
    """`declared` has the table's options, without its columns. The cells of `first_rows` follow `columns`."""

    id: str
    sheet: str
    header_row: int
    name: str = ""
    title: str = ""  # that stands right above it
    include: bool = True
    note: str = ""
    declared: Table
    columns: list[ColumnPlan]
    may_cross: bool = False
    is_beside_calculator: bool = False
    row_count: int = 0
    first_rows: list[SampleRow] = []
    notes: list[str] = []
    skipped: list[dict[str, Any]] = []  # `row`, `reason`, and a total's `text`
    doubts: list[Doubt] = []

    @property
    def included(self) -> list[ColumnPlan]:
        return [column for column in self.columns if column.include]

    def declare(self, **keys: Any) -> None:
        self.declared = self.declared.model_copy(update=keys)

    def declaration(self) -> Table:
        return self.declared.model_copy(update={"columns": {one.name: one.declared for one in self.included}})

    def place_of(self, remark: str, column: ColumnPlan | None = None) -> str:
        header = shorten(column.header) or column.letter if column else ""
        return describe(problem(remark, sheet=self.sheet, column=header))

    def remarks(self) -> list[str]:
        if not self.include:
            left_out = self.place_of(_("The table on row %(number)d is left out.") % {"number": self.header_row})
            return [f"{left_out} {self.note}".strip()]
        remarks = [self.place_of(self.note)] if self.note else []
        remarks += [self.place_of(column.note, column) for column in self.columns if column.note]
        for reason in dict.fromkeys(skipped["reason"] for skipped in self.skipped):
            rows = [one for one in self.skipped if one["reason"] == reason]
            numbers = shorten(", ".join(f"{one['row']} ({one['text']})".removesuffix(" ()") for one in rows), 300)
            remark = _("Rows that are no data (%(reason)s): %(numbers)s") % {"reason": reason, "numbers": numbers}
            remarks.append(self.place_of(remark))
        return remarks


class Survey(BaseModel):
    file_name: str
    name: str
    version: str = "1.0.0"
    title: str
    language: str
    accepts: list[str]
    tables: list[TablePlan]
    calculators: dict[str, Calculator] = {}
    left_out: list[LeftOut] = []
    unions: dict[str, list[str]] = {}  # the names of their tables

    @property
    def included(self) -> list[TablePlan]:
        return [table for table in self.tables if table.include]

    def declarations(self) -> dict[str, Table]:
        """The included tables, then their unions."""
        tables = {table.name: table.declaration() for table in self.included}
        members = {name: [table for table in union if table in tables] for name, union in self.unions.items()}
        return tables | {name: Table(union=own) for name, own in members.items() if own}

    @property
    def doubts(self) -> list[Doubt]:
        return list({doubt["key"]: doubt for table in self.included for doubt in table.doubts}.values())

    def remarks(self) -> list[str]:
        """What a person should look at before trusting the package, besides the doubts."""
        remarks = [describe(problem(one.reason, sheet=one.sheet)) for one in self.left_out]
        return list(dict.fromkeys(remarks + [remark for table in self.tables for remark in table.remarks()]))

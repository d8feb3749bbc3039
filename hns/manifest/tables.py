"""A table, as hns.toml declares it."""

from typing import Literal

from pydantic import Field

from hns.manifest.base import Audience, Formula, Label, Name, Prose, TableName, ValueType
from hns.manifest.reading import ColumnReading, TableReading

ColumnType = Literal[ValueType, "band", "codes"]
Offer = Literal["get", "search", "total"]


class Column(ColumnReading):
    type: ColumnType = "text"
    description: Prose = ""
    unit: Label = ""
    places: int | None = Field(default=None, ge=0, le=12)
    open: bool = False
    formula: Formula | None = None
    ends: Literal["upper", "lower"] | None = None
    only_for: Audience | None = None

    @property
    def may_be_blank(self) -> bool:
        return self.optional or self.open or bool(self.empty)


class Table(TableReading):
    description: Prose = ""
    file: Name | None = None
    union: list[TableName] = Field(default=[], max_length=50)
    tools: list[Offer] = Field(default=["get", "search", "total"], max_length=3)
    notes: bool = True
    joined: list[str] = Field(default=[], max_length=500)
    only_for: Audience | None = None
    rows_of: Name | None = None
    all_rows_for: Audience | None = None
    columns: dict[Name, Column] = Field(default={}, max_length=500)

"""The keys of a table and of a column that say how to read the file: those of `file.table` and `hns.Column`."""

from typing import Annotated, Literal

from pydantic import Field

from hns.manifest.base import Declaration, Label, Name
from hns.text import one_line


class ColumnReading(Declaration):
    header: Label | Annotated[list[Label], Field(min_length=1, max_length=20)] | None = None
    key: bool = False
    section: bool = False
    fill_down: bool = False
    optional: bool = False
    empty: list[Label] = Field(default=[], max_length=50)

    @property
    def headers(self) -> list[str]:
        """Each on one line, to be shown: a line break plays no part in finding a header."""
        return list(map(one_line, [self.header] if isinstance(self.header, str) else self.header or []))

    def header_or(self, name: str) -> str:
        """What people know it by: its first header, or else this name."""
        return next(iter(self.headers), name)


class TableReading(Declaration):
    sheet: Label | None = None
    range: Label | None = None
    decimal: Literal[",", "."] | None = None
    encoding: Label | None = None
    across: Name | Annotated[list[Name], Field(min_length=1, max_length=2)] | None = None
    value: Name | None = None
    # Those below answer doubts.
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    hidden: Literal["read", "skip"] | None = None
    struck: Literal["read", "skip"] | None = None
    calculation: Literal["stored"] | None = None
    totals: list[Label] = Field(default=[], max_length=200)
    not_totals: list[Label] = Field(default=[], max_length=200)
    until: Label | None = None

    @property
    def across_names(self) -> tuple[str, ...]:
        return (self.across,) if isinstance(self.across, str) else tuple(self.across or ())

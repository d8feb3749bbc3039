"""What the samples hold, beside what the draft declares. The difference is what agents do not get."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from apps.drafts.models import Draft, DraftFile
from hns.manifest.tables import Column, Table
from hns.survey import names
from hns.survey.plan import ColumnPlan, LeftOut, Nature, Survey, TablePlan
from hns.text import squeeze

SECTION = "(section)"


class Found(NamedTuple):
    """A table of a sample."""

    sample: DraftFile
    plan: TablePlan

    @property
    def address(self) -> str:
        return f"{self.sample.kind}:{self.plan.id}"


@dataclass
class Findings:
    draft: Draft

    @cached_property
    def surveys(self) -> dict[DraftFile, Survey]:
        return {sample: Survey.model_validate(sample.survey) for sample in self.draft.files.all() if sample.survey}

    @cached_property
    def declared(self) -> dict[str, Found]:
        """Where each declared table stands, if the survey saw it."""
        manifest, matched = self.draft.manifest, dict[str, Found]()
        for sample, survey in self.surveys.items():
            own = {
                name: each for name, each in manifest.tables.items() if manifest.kind_named(each.file) == sample.kind
            }
            matched |= {name: Found(sample, plan) for name, plan in match_tables(own, survey.tables).items()}
        return matched

    @property
    def unused(self) -> list[Found]:
        used = {found.address for found in self.declared.values()}
        every = (Found(sample, plan) for sample, survey in self.surveys.items() for plan in survey.tables)
        return [found for found in every if found.address not in used]

    @property
    def not_tables(self) -> list[tuple[DraftFile, LeftOut]]:
        """But for the sheets that a calculator serves."""
        manifest = self.draft.manifest
        served = {manifest.kind_named(calculator.file) for calculator in manifest.calculators.values()}
        return [
            (sample, sheet)
            for sample, survey in self.surveys.items()
            for sheet in survey.left_out
            if not (sheet.nature == Nature.CALCULATOR and sample.kind in served)
        ]


def match_tables(tables: dict[str, Table], plans: list[TablePlan]) -> dict[str, TablePlan]:
    """Each plan goes to the table that is most like it. Names say little, since a person may change them."""
    pairs = [(_likeness(table, plan), name, plan) for name, table in tables.items() for plan in plans]
    matched: dict[str, TablePlan] = {}
    for likeness, name, plan in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if likeness.is_enough and name not in matched and plan.id not in {each.id for each in matched.values()}:
            matched[name] = plan
    return matched


def surveyed_column(name: str, column: Column, plan: TablePlan) -> ColumnPlan | None:
    return next((each for each in plan.columns if marks(name, column) & marks(each.name, each.declared)), None)


def left_out_columns(table: Table, plan: TablePlan) -> dict[str, ColumnPlan]:
    """Each under a name that the table leaves free. In a cross table, a header that is no label's is data."""
    read = {mark for name, column in table.columns.items() for mark in marks(name, column)}
    left_out: dict[str, ColumnPlan] = {}
    for column in plan.columns:
        is_column = column.declared.section or (column.declared.header and not table.value)
        if is_column and read.isdisjoint(marks(column.name, column.declared)):
            left_out[names.identifier(column.name, fallback="column", taken=[*table.columns, *left_out])] = column
    return left_out


def marks(name: str, column: Column) -> set[str]:
    """What finds a column in a file. A formula is in none."""
    if column.formula:
        return set()
    return {SECTION} if column.section else {squeeze(header) for header in column.headers or [name]}


class _Likeness(NamedTuple):
    is_enough: bool
    on_its_sheet: bool
    shared_headers: int
    in_its_range: bool
    is_proposed: bool


def _likeness(table: Table, plan: TablePlan) -> _Likeness:
    found = [surveyed_column(name, column, plan) is not None for name, column in _labels(table)]
    on_its_sheet = squeeze(table.sheet or "") == squeeze(plan.sheet)
    is_enough = 2 * sum(found) > len(found) or (on_its_sheet and (any(found) or bool(table.value and plan.may_cross)))
    return _Likeness(is_enough, on_its_sheet, sum(found), table.range == plan.declared.range, plan.include)


def _labels(table: Table) -> Iterator[tuple[str, Column]]:
    """The columns that stand under a header of their own."""
    for name, column in table.columns.items():
        if not (column.formula or column.section or name in (*table.across_names, table.value)):
            yield name, column

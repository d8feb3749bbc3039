"""The names that a formula may use, to be picked from a list. They follow the rows as typed, faults and all."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from django.utils.translation import gettext as _

from apps.console.tools.labels import header_of
from apps.console.tools.typed import TypedStep, TypedTool
from hns.declared.computed import ComputedTool
from hns.declared.tables import Table
from hns.formulas.functions import FUNCTIONS
from hns.formulas.spelling import as_shown


class Group(NamedTuple):
    label: str
    names: dict[str, str]  # what to insert, and what the list shows


def names_after(
    steps: list[TypedStep], typed: TypedTool, tables: Mapping[str, Table], tools: Mapping[str, ComputedTool]
) -> list[Group]:
    parameters = [row.name for row in typed.parameters if row.name]
    values = [step.name for step in steps if step.kind == "formula" and step.name]
    functions = sorted(as_shown(f"{name}(", typed.language) for name in FUNCTIONS)
    groups = [
        Group(_("Parameters"), {name: name for name in parameters}),
        *(Group(step.name, dict(_fields(step, tables, tools))) for step in steps if step.name),
        Group(_("Values worked out"), {name: name for name in values}),
        Group(_("Functions"), {opening: f"{opening}…)" for opening in functions}),
    ]
    return [group for group in groups if group.names]


def _fields(
    step: TypedStep, tables: Mapping[str, Table], tools: Mapping[str, ComputedTool]
) -> Iterator[tuple[str, str]]:
    if step.kind == "find" and step.table in tables:
        for name, column in tables[step.table].columns.items():
            yield f"{step.name}.{name}", f"{step.name}.{name} — {header_of(name, column.declared)}"
    elif step.kind == "call" and step.tool in tools:
        for name in (step.name, *(f"{step.name}.{result}" for result in tools[step.tool].type.fields)):
            yield name, name

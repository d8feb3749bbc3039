"""A tool's working, for an editor: each step's value, and the rows that it found under the file's own headers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from apps.console.captions import in_words
from apps.console.nodes.cells import Shown, show_value
from apps.console.tools.labels import header_of
from apps.sandbox.replies import Cited, Worked
from hns.declared.package import Declared
from hns.declared.tables import Table
from hns.formulas.compiling import WORD
from hns.formulas.terms import NUMBERS, Type


@dataclass(frozen=True)
class ShownStep:
    name: str
    value: Any
    is_inner: bool  # a step of a tool that the first one calls
    sources: Sequence[Cited]
    table: str = ""
    headers: list[str] = field(default_factory=list)
    rows: list[list[Shown]] = field(default_factory=list)

    @property
    def only_row(self) -> list[tuple[str, Shown]]:
        return list(zip(self.headers, self.rows[0], strict=True)) if len(self.rows) == 1 else []

    @property
    def is_single(self) -> bool:
        return not isinstance(self.value, dict | list)


def show_working(working: Iterable[Worked], package: Declared, tool: str) -> list[ShownStep]:
    """It takes any tool's, though only a computed one has types and tables to go by."""
    types = {name: term.type for name, term in package.tools[tool].scope().items()} if tool in package.tools else {}
    return [_shown(step, package.tables.get(step.get("table", "")), types) for step in working]


def _shown(step: Worked, table: Table | None, types: Mapping[str, Type]) -> ShownStep:
    shown = ShownStep(step["step"], step["value"], bool(step.get("depth")), step.get("sources", ()))
    if table:
        headers, rows = _rows(shown.value, table)
        return replace(shown, table=in_words(table.name), headers=headers, rows=rows)
    if shown.name in types and not shown.is_inner:
        return replace(shown, value=localised(shown.value, types[shown.name]))
    return shown


def localised(value: Any, type_: Type) -> Any:
    """With the reader's decimal mark in its numbers, which travel as text."""
    if isinstance(value, list) and type_.item:
        return [localised(item, type_.item) for item in value]
    if isinstance(value, dict):
        return {name: localised(each, type_.fields.get(name, Type("text"))) for name, each in value.items()}
    return show_value(value, is_number=True).text if value is not None and type_.kind == "number" else value


def _rows(value: Any, table: Table) -> tuple[list[str], list[list[Shown]]]:
    found = [row for row in (value if isinstance(value, list) else [value]) if isinstance(row, dict)]
    columns = [column for column in table.columns.values() if found and column.name in found[0]]
    rows = [
        [show_value(row.get(each.name + WORD) or row.get(each.name), each.kind in NUMBERS) for each in columns]
        for row in found
    ]
    return [header_of(column.name, column.declared) for column in columns], rows

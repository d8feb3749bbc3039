"""A declared table, as the reader takes it: a row model, and the options of `file.table`."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import create_model

from hns.file import File, TableOptions
from hns.manifest.base import PYTHON_TYPES
from hns.manifest.tables import Column, Table
from hns.rows import Column as Cells
from hns.rows import Row

if TYPE_CHECKING:
    from hns.reader import table as reader


def field_name(column: str) -> str:
    """A column may be called `copy` or `cell`, and a model's field may not."""
    return f"{column}_" if hasattr(Row, column) else column


def open_table(file: File, table: Table, name: str = "Declared") -> "reader.Table[Row]":
    """Its fields are the table's columns that have no formula, in order."""
    read = {name: column for name, column in table.columns.items() if column.formula is None}
    if table.value is None:
        read |= _under_empty_corner(read)
    has_whole_key = not any(column.key and column.formula for column in table.columns.values())
    fields: dict[str, Any] = {field_name(name): _field(column, has_whole_key) for name, column in read.items()}
    model = create_model(name, __base__=Row, **fields)
    options: dict[str, Any] = {
        option: getattr(table, option) for option in TableOptions.__annotations__.keys() - {"skip"}
    }
    if table.value is None:
        return file.table(model, table.sheet, table.range, **options)
    across = tuple(map(field_name, table.across_names))
    return file.grid(model, table.sheet, table.range, across=across, value=field_name(table.value), **options)


def _under_empty_corner(columns: dict[str, Column]) -> dict[str, Column]:
    """A first column that has no header is looked for under its name, then left of the second column."""
    placed = [(name, column) for name, column in columns.items() if not column.section]
    if len(placed) < 2 or placed[0][1].headers or placed[0][1].may_be_blank:
        return {}
    (name, first), (second_name, second) = placed[:2]
    beside = [f"{header} (-1)" for header in second.headers or [second_name]]
    return {name: first.model_copy(update={"header": [name, *beside]})}


def _field(column: Column, has_whole_key: bool) -> Any:
    kind: Any = PYTHON_TYPES[column.type]
    cells = Cells(
        *column.headers,
        key=column.key and has_whole_key,
        empty=column.empty,
        section=column.section,
        fill_down=column.fill_down,
    )
    cells.is_restricted, cells.unit = column.only_for is not None, column.unit
    annotation = Annotated[kind | None if column.may_be_blank else kind, cells]  # type: ignore[valid-type]
    return (annotation, None) if column.optional else annotation

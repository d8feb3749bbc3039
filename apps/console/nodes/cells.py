"""The cells of a data version, as the reader's own spreadsheet would write them."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from django.utils.formats import get_format, number_format
from django.utils.translation import gettext as _

from apps.sandbox.versions import Cell, CellDifference, Column, RowDifference
from hns.formulas.compiling import WORD

NUMBER_TYPES = ("int", "Decimal", "float")


@dataclass(frozen=True)
class Shown:
    text: str
    is_number: bool
    # For a cell that changed: what it held, and how far a number moved.
    old: str | None = None
    move: str = ""


def headed(columns: list[Column]) -> list[Column]:
    """The column that keeps a word such as "sur devis" is in no file, and is headed after its owner."""
    words = {each.name + WORD: _("%(column)s, in words") % {"column": each.header or each.name} for each in columns}
    return [each.model_copy(update={"header": words.get(each.header or each.name, each.header)}) for each in columns]


def show_row(row: list[Cell], columns: list[Column]) -> list[Shown]:
    return [show_value(cell, column.type in NUMBER_TYPES) for cell, column in zip(row, columns, strict=True)]


def show_value(value: object, is_number: bool) -> Shown:
    """A cell as a tool's answer holds it."""
    cell = value if value is None or isinstance(value, bool) else str(value)
    return Shown(_text(cell, is_number), is_number)


def show_difference(row: RowDifference, columns: list[Column]) -> list[Shown]:
    if row.old is None or row.new is None:
        return show_row(row.old or row.new or [], columns)
    shown = show_row(row.new, columns)
    for position, (old, new, column) in enumerate(zip(row.old, row.new, columns, strict=True)):
        if column.name in row.changed_columns:
            is_number = column.type in NUMBER_TYPES
            shown[position] = Shown(
                _text(new, is_number), is_number, _text(old, is_number), _move(old, new) if is_number else ""
            )
    return shown


def show_change(change: CellDifference) -> Shown:
    old, new, is_number = change.old, change.new, change.is_number
    return Shown(_text(new, is_number), is_number, _text(old, is_number), _move(old, new) if is_number else "")


def _text(cell: Cell, is_number: bool) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return _("Yes") if cell else _("No")
    return cell.replace(".", get_format("DECIMAL_SEPARATOR")) if is_number else cell


def _move(old: Cell, new: Cell) -> str:
    try:
        percent = round((Decimal(str(new)) - Decimal(str(old))) / abs(Decimal(str(old))) * 100, 1)
    except (InvalidOperation, ZeroDivisionError):  # from or to an empty cell, or from zero
        return ""
    return f"{'+' if percent > 0 else ''}{number_format(percent)}\N{NO-BREAK SPACE}%" if percent else ""

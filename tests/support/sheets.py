"""Writes one table in any of the reader's formats, and reads it back the way a package does."""

import csv
import io
import re
import tempfile
import zipfile
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pytest
import xlsxwriter
import xlwt
from odf import opendocument, style, table, text

import hns
from hns import report
from hns.reader.places import Area, column_of, letters

WORKBOOKS = ["xlsx", "xls", "ods"]
FORMATS = [*WORKBOOKS, "csv"]


class Product(hns.Row):
    sku: Annotated[str, hns.Column("Référence", "Réf.", key=True)]
    label: Annotated[str, hns.Column("Désignation")]
    price: Annotated[Decimal, hns.Column("Prix HT")]


HEADER = ["Référence", "Désignation", "Prix HT"]
TEA, HONEY = ["A1", "Thé", 4.5], ["B2", "Miel", 12]
PRODUCTS = [("A1", "Thé", Decimal("4.5")), ("B2", "Miel", Decimal(12))]


@dataclass(frozen=True)
class Styled:
    value: object
    format: str = "General"
    shown: str = ""  # what the format displays, which ods stores
    struck: bool = False
    red: bool = False
    bold: bool = False
    formula: str = ""  # that gave the value; xls keeps the value alone


@dataclass(frozen=True)
class Failed:
    """A formula that gives #N/A."""


def write(folder, kind, rows, *, merges=(), hidden=(), **more_sheets):
    """A file whose sheet "Tarifs" holds `rows`. None is an empty cell; `hidden` has row numbers or letters."""
    sheets = {"Tarifs": rows, **more_sheets}
    writer = {"xlsx": _xlsx, "xls": _xls, "ods": _ods, "csv": _csv}[kind]
    return save(folder, writer(sheets, [Area.parse(merge) for merge in merges], hidden))


def save(folder, content, **limits):
    """A file of these bytes, or this text. Like a stored file, it has no extension."""
    path = Path(folder, f"file-{len(list(Path(folder).iterdir()))}")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return hns.File(path, "tarifs.xlsx", **limits)


def rezip(file, part, change):
    """The bytes of a zipped workbook, with `change` applied to the text of one part."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file.read_bytes())) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == part else old.read(name))
    return result.getvalue()


def load(rows):
    """What a tool finds after `db.load`."""
    with tempfile.NamedTemporaryFile() as data:
        db = hns.Database.create(data.name)
        try:
            db.load("t", rows)
            return [tuple(row.values()) for row in db.query("select * from t")]
        finally:
            db.close()


def read(file, model=Product, **options):
    """The table's rows as tuples. Loading by columns and iterating over objects must agree."""
    loaded = load(file.table(model, **options))
    assert loaded == [tuple(row.model_dump().values()) for row in file.table(model, **options)]
    return loaded


def read_with_report(file, model=Product, **options):
    with report.collect() as collected:
        rows = read(file, model, **options)
    return rows, collected.as_json()["tables"][0]


def refusal(file, model=Product, **options):
    """The error that the table gives, which is the same whichever way it is read."""
    with pytest.raises(hns.Error) as loading:
        load(file.table(model, **options))
    with pytest.raises(hns.Error) as iterating:
        list(file.table(model, **options))
    assert loading.value.problems == iterating.value.problems
    return loading.value


def cells_of(error):
    return [problem["cell"] for problem in error.problems]


def _cells(rows):
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if cell is not None:
                cell = cell if isinstance(cell, Styled) else Styled(cell)
                default = {datetime: "dd/mm/yyyy hh:mm", date: "dd/mm/yyyy", time: "hh:mm"}.get(type(cell.value))
                yield r, c, cell, default or cell.format


def _xlsx(sheets, merges, hidden):
    result = io.BytesIO()
    with xlsxwriter.Workbook(result, {"in_memory": True, "strings_to_urls": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for merge in merges:
                sheet.merge_range(merge.top - 1, merge.left, merge.bottom - 1, merge.right, "")
            for one in hidden:
                if isinstance(one, str):
                    sheet.set_column(f"{one}:{one}", options={"hidden": True})
                else:
                    sheet.set_row(one - 1, options={"hidden": True})
            for r, c, cell, number_format in _cells(rows):
                look = {"num_format": number_format, "font_strikeout": cell.struck, "bold": cell.bold}
                look = book.add_format(look | ({"bg_color": "#FF0000"} if cell.red else {}))
                if isinstance(cell.value, Failed):
                    sheet.write_formula(r, c, "=NA()", look, "#N/A")
                elif cell.formula:
                    sheet.write_formula(r, c, cell.formula, look, cell.value)
                else:
                    sheet.write(r, c, cell.value, look)
    return result.getvalue()


def _xls(sheets, merges, hidden):
    book = xlwt.Workbook(style_compression=2)
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        for merge in merges:
            sheet.merge(merge.top - 1, merge.bottom - 1, merge.left, merge.right)
        for one in hidden:
            (sheet.col(column_of(one)) if isinstance(one, str) else sheet.row(one - 1)).hidden = True
        for r, c, cell, number_format in _cells(rows):
            fill = "; pattern: pattern solid, fore_colour red" if cell.red else ""
            look = xlwt.easyxf(f"font: struck_out {cell.struck}, bold {cell.bold}{fill}", number_format)
            if isinstance(cell.value, Failed):
                sheet.row(r).set_cell_error(c, "#N/A!")
            else:
                sheet.write(r, c, cell.value, look)
    result = io.BytesIO()
    book.save(result)
    return result.getvalue()


def _ods(sheets, merges, hidden):
    book = opendocument.OpenDocumentSpreadsheet()
    struck, red, bold = (style.Style(name=name, family="table-cell") for name in ("struck", "red", "bold"))
    bold.addElement(style.TextProperties(fontweight="bold"))
    book.automaticstyles.addElement(bold)
    struck.addElement(style.TextProperties(textlinethroughstyle="solid"))
    red.addElement(style.TableCellProperties(backgroundcolor="#ff0000"))
    book.automaticstyles.addElement(struck)
    book.automaticstyles.addElement(red)
    for name, rows in sheets.items():
        sheet = table.Table(name=name)
        for column in range(max(map(len, rows), default=0)):
            sheet.addElement(table.TableColumn(visibility="collapse" if letters(column) in hidden else "visible"))
        for r, row in enumerate(rows):
            line = table.TableRow(visibility="collapse" if r + 1 in hidden else "visible")
            for c, cell in enumerate(row):
                element = _ods_cell(cell if isinstance(cell, Styled) else Styled(cell))
                for merge in (merge for merge in merges if (merge.top - 1, merge.left) == (r, c)):
                    element.setAttribute("numberrowsspanned", merge.bottom - merge.top + 1)
                    element.setAttribute("numbercolumnsspanned", merge.right - merge.left + 1)
                line.addElement(element)
            sheet.addElement(line)
        sheet.addElement(table.TableRow(numberrowsrepeated=1_000_000))  # as LibreOffice pads a sheet
        book.spreadsheet.addElement(sheet)
    result = io.BytesIO()
    book.save(result)
    return result.getvalue()


def _ods_cell(cell):
    value, shown = cell.value, cell.shown or str(cell.value)
    attributes = {"stylename": next((look for look in ("struck", "red", "bold") if getattr(cell, look)), "plain")}
    if cell.formula:
        attributes["formula"] = "of:" + re.sub(r"([A-Z]\d+):([A-Z]\d+)", r"[.\1:.\2]", cell.formula)
    match value:
        case None | "":
            return table.TableCell(**attributes)
        case Failed():
            attributes, shown = {"valuetype": "float", "value": 0, "formula": "of:=NA()"}, "#N/A"
        case bool():
            attributes |= {"valuetype": "boolean", "booleanvalue": str(value).lower()}
        case int() | float():
            currency = next((code for sign, code in (("€", "EUR"), ("$", "USD")) if sign in cell.format), None)
            attributes |= {"valuetype": "currency", "currency": currency} if currency else {"valuetype": "float"}
            attributes |= {"value": repr(value)}
        case date():
            attributes |= {"valuetype": "date", "datevalue": value.isoformat()}
        case time():
            attributes |= {"valuetype": "time", "timevalue": value.strftime("PT%HH%MM%SS")}
        case _:
            attributes |= {"valuetype": "string"}
    element = table.TableCell(**attributes)
    for line in shown.split("\n"):
        element.addElement(text.P(text=line))
    return element


def _csv(sheets, merges, hidden):
    def spell(cell):
        value = (cell.shown or cell.value) if isinstance(cell, Styled) else cell
        if isinstance(value, float):
            return repr(value).replace(".", ",")
        return "#N/A" if isinstance(value, Failed) else value

    result = io.StringIO()
    width = max(map(len, sheets["Tarifs"]), default=0)
    csv.writer(result, delimiter=";").writerows(
        [*map(spell, row), *[None] * (width - len(row))] for row in sheets["Tarifs"]
    )
    return result.getvalue().encode()

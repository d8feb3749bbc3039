"""Workbooks that compute, saved with their results as Excel would."""

import tomllib
from contextlib import suppress
from datetime import date, datetime
from zipfile import ZipFile

import xlsxwriter

from hns.calculators.book import Book
from hns.calculators.calling import Calculation
from hns.calculators.engine import Engine
from hns.calculators.labels import Labels
from hns.calculators.places import Spot
from hns.calculators.planning import Planner
from hns.calculators.repairs import Repairs
from hns.calculators.syntax import edges
from hns.calculators.values import Fault
from hns.errors import Error
from hns.file import File
from hns.manifest.calculators import Calculator

QUOTE = {
    "Devis": {
        "A1": "Calculateur de devis",
        "A3": [["Référence", "B2"], ["Quantité", 10]],
        "A6": [
            ["Prix catalogue", "=VLOOKUP(B3,Articles!A:B,2,FALSE)"],
            ["Remise", "=VLOOKUP(B4,Articles!D:E,2,TRUE)"],
            ["Prix net", "=ROUND(B6*(1-B7),2)"],
            ["Total HT", "=B8*B4"],
        ],
    },
    "Articles": {
        "A1": [["Référence", "Prix"], ["A1", 12.5], ["B2", 6.9], ["C3", 100]],
        "D1": [["À partir de", "Taux"], [1, 0], [12, 0.05], [48, 0.1]],
    },
}
ORDER = {
    "Commande": {
        "A2": [["Référence", "Quantité", "Montant"], ["A1", 2], ["B2", 1]],
        "C3": [[f'=IF(A{row}="","",VLOOKUP(A{row},Articles!A:B,2,0)*B{row})'] for row in range(3, 9)],
        "B10": [["Total", "=SUM(C3:C8)"]],
    },
    "Articles": QUOTE["Articles"],
}
QUOTE_MANIFEST = """
name = "devis"
version = "1.0.0"
accepts = ["devis*.xlsx"]
language = "en"

[calculators.devis]
description = "A quote."

[calculators.devis.inputs]
reference = { cell = "Devis!B3", label = "Référence" }
quantite = { cell = "Devis!B4", label = "Quantité", type = "integer", min = 1 }

[calculators.devis.outputs]
total = { cell = "Devis!B9", label = "Total HT", type = "number", places = 2 }
"""
QUOTE_DECLARED = tomllib.loads(QUOTE_MANIFEST)["calculators"]["devis"]


def make_calculator(folder, manifest=QUOTE_MANIFEST, code=None):
    with ZipFile(folder / "package", "w") as archive:
        archive.writestr("hns.toml", manifest)
        if code:
            archive.writestr("package.py", code)
    return folder / "package"


def changed(sheets, sheet, **cells):
    """The same workbook, with these cells written last."""
    return sheets | {sheet: sheets.get(sheet, {}) | {f"${address}": value for address, value in cells.items()}}


def write(path, sheets, *, results=None, names=None, formats=None, finish=None, options=None):
    """`sheets` gives a value, or rows of values, by address. "{=…}" is an array formula, and "'=…" a text."""
    with xlsxwriter.Workbook(path, {"use_future_functions": True, **(options or {})}) as workbook:
        for name, cells in sheets.items():
            sheet = workbook.add_worksheet(name)
            for address, content in cells.items():
                top, left, bottom, right = edges(address)
                for down, row in enumerate(content if isinstance(content, list) else [[content]]):
                    for step, value in enumerate(row):
                        spot = Spot(name, top + down, left + step)
                        code = (formats or {}).get(str(spot), "dd/mm/yyyy" if isinstance(value, date) else None)
                        style = workbook.add_format({"num_format": code}) if code else None
                        _write(sheet, spot, (bottom - 1, right), value, style, results)
        for name, definition in (names or {}).items():
            workbook.define_name(name, definition)
        if finish:
            finish(workbook)
    return path


def _write(sheet, spot, end, value, style, results):
    def result(cell):
        return "" if results is None else results.get(str(cell), "")  # none, which has LibreOffice compute it

    at = (spot.row - 1, spot.column)
    if not isinstance(value, str):
        sheet.write(*at, value, style)
    elif value.startswith("="):
        sheet.write_formula(*at, value, style, result(spot))
    elif value.startswith("{="):
        sheet.write_array_formula(*at, *max(at, end), value, style, result(spot))
        for row in range(spot.row, end[0] + 1):
            sheet.write(row, spot.column, result(spot._replace(row=row + 1)))
    else:
        sheet.write_string(*at, value.removeprefix("'"), style)


def save(folder, sheets=QUOTE, *, name="devis.xlsx", stored=None, language="en", **options):
    """With the engine's own results, but for those in `stored`: a test then checks other inputs by hand."""
    path = write(folder / name, sheets, **options)
    book, engine = Book(File(path, name)), Engine(path.read_bytes(), language)
    for spot in [spot for spot, cell in book.cells.items() if cell.formula]:
        with suppress(Error):
            if (formula := Repairs(book).of(spot, engine.formula(spot))) != engine.formula(spot):
                engine.rewrite(spot, formula)
    engine.calculate(datetime.now())
    values = {str(spot): engine.get(spot) for spot in book.cells if book.is_computed(spot)}
    results = {cell: value.code if isinstance(value, Fault) else value for cell, value in values.items()}
    engine.close()
    write(path, sheets, results=results | (stored or {}), **options)
    return path


def serve(path, declared=QUOTE_DECLARED, *, language="en", call_seconds=10):
    """Import the workbook, and give a function that calls its calculator."""
    planner = Planner(Calculator.model_validate(declared), Labels(Book(File(path, path.name))))
    plan = planner.prove(path.read_bytes(), language, call_seconds)
    plan = type(plan).model_validate_json(plan.model_dump_json())
    calculation = Calculation(plan, path.read_bytes(), language, planner.links)

    def call(now=None, show=None, **arguments):
        return calculation.run(arguments, now or datetime.now(), show)

    return call

"""Writes the benchmark's table: `python files.py ROWS PATH`, where PATH ends in .csv, .quoted.csv or .xlsx."""

import random
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from io import BytesIO, TextIOWrapper
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import xlsxwriter

HEADERS = ("Référence", "Désignation", "Famille", "Fournisseur", "Ville", "Unité")
HEADERS += ("Début", "Fin", "Prix", "Coût", "Poids", "Quantité")
WORDS = ("Crème", "Bœuf", "Thé", "Café", "Pâte", "Sirop", "Farine", "Huile", "Épices", "Comté", "Miel", "Riz")
CITIES = ("Paris", "Lyon", "Orléans", "Nîmes", "Besançon", "Lille", "Brest", "Sète")
NAMESPACE = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def rows(count: int) -> Iterator[tuple]:
    draw = random.Random(1)
    yield HEADERS
    for number in range(count):
        start = date(2024, 1, 1) + timedelta(draw.randrange(1000))
        yield (
            f"R{number:07}",
            f"{draw.choice(WORDS)} {draw.choice(WORDS).lower()} n° {draw.randrange(50_000)}",
            draw.choice(WORDS),
            f"Maison {draw.randrange(500)}",
            draw.choice(CITIES),
            draw.choice(("kg", "pièce", "litre")),
            start,
            start + timedelta(draw.randrange(365)),
            draw.randrange(1, 500_000) / 100,
            draw.randrange(1, 300_000) / 100,
            draw.randrange(1, 50_000) / 1000,
            draw.randrange(1000),
        )


def write_csv(count: int, path: Path) -> None:
    """As a French Excel saves "CSV UTF-8"; or with every text between quotation marks, as some exports do."""
    spell = {date: lambda day: day.strftime("%d/%m/%Y"), float: lambda number: str(number).replace(".", ",")}
    if path.name.endswith(".quoted.csv"):
        spell[str] = '"{}"'.format
    with path.open("w", encoding="utf-8-sig", newline="\r\n") as file:
        file.writelines(";".join(spell.get(type(value), str)(value) for value in row) + "\n" for row in rows(count))


def write_xlsx(count: int, path: Path) -> None:
    """XlsxWriter makes the frame. The cells are streamed in Excel's own form: it would need gigabytes for them."""
    frame = BytesIO()
    with xlsxwriter.Workbook(frame, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        workbook.add_worksheet().write_row(0, 0, ["text", date.today()])
    strings: dict[str, int] = {}

    def cell(address: str, value: object) -> str:
        if isinstance(value, str):
            return f'<c r="{address}" t="s"><v>{strings.setdefault(value, len(strings))}</v></c>'
        if isinstance(value, date):
            return f'<c r="{address}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        return f'<c r="{address}"><v>{value:.17g}</v></c>'

    with ZipFile(frame) as parts, ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name in sorted(set(parts.namelist()) - {"xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"}):
            archive.writestr(name, parts.read(name))
        with TextIOWrapper(archive.open("xl/worksheets/sheet1.xml", "w"), "utf-8") as sheet:
            sheet.write(f'<worksheet {NAMESPACE}><dimension ref="A1:L{count + 1}"/><sheetData>')
            for number, row in enumerate(rows(count), 1):
                cells = "".join(cell(f"{letter}{number}", v) for letter, v in zip("ABCDEFGHIJKL", row, strict=True))
                sheet.write(f'<row r="{number}" spans="1:12">{cells}</row>')
            sheet.write("</sheetData></worksheet>")
        items = "".join(f"<si><t>{text}</t></si>" for text in strings)
        archive.writestr("xl/sharedStrings.xml", f'<sst {NAMESPACE} uniqueCount="{len(strings)}">{items}</sst>')


if __name__ == "__main__":
    target = Path(sys.argv[2])
    (write_csv if target.suffix == ".csv" else write_xlsx)(int(sys.argv[1]), target)

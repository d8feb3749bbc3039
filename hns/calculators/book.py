"""A workbook as it was saved: formulas, their stored results, names and validations.

It is read without the engine, so that the proof has something else to compare the engine with, and so that looking for
a calculator does not start it.
"""

import re
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element, iterparse

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.escape import unescape

from hns.calculators.index import Index
from hns.calculators.places import Block, Spot
from hns.calculators.syntax import edges, shifted
from hns.calculators.values import Fault, Kind, Value, kind_of, plain, to_cell
from hns.errors import Error
from hns.file import File
from hns.i18n import gettext as _
from hns.reader.places import column_of
from hns.reader.refusals import damage_explained
from hns.reader.xlsx import XlsxBook

MAX_CELLS = 1_000_000
WHAT_IF = "TABLE()"  # how Excel shows the formula of a what-if table
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")
_YES, _NO = ("1", "true"), ("0", "false")


class Cell(NamedTuple):
    value: Value = None
    formula: str = ""  # without its "="
    format: str = ""

    @property
    def kind(self) -> Kind | None:
        return kind_of(self.value, self.format)


class Table(NamedTuple):
    """One of Excel's named tables. `block` includes its header and its totals."""

    block: Block
    headers: int
    totals: int
    columns: list[str]


class Validation(NamedTuple):
    blocks: list[Block]
    type: str
    operator: str
    formulas: list[str]  # as they stand for the first cell
    message: str


class Book:
    def __init__(self, file: File) -> None:
        archive = file._book
        if not isinstance(archive, XlsxBook):
            message = _("A calculator must be an xlsx or xlsm workbook. Open %(file)s in Excel, and save it as xlsx.")
            raise Error(message % {"file": file.name})
        self.cells: dict[Spot, Cell] = {}
        self.arrays: dict[Spot, Block] = {}  # what each array formula fills
        self.spilling: set[Spot] = set()  # those whose size follows their result
        self.tables: dict[str, Table] = {}
        self.validations: list[Validation] = []
        with damage_explained():
            self._read(archive)
        self._sheets = {name.casefold(): name for name in self.sheets}
        self.anchors = {spot: anchor for anchor, block in self.arrays.items() for spot in self.filled.within(block)}

    def __getitem__(self, spot: Spot) -> Cell:
        return self.cells.get(spot) or Cell()

    def sheet(self, name: str) -> str | None:
        return self._sheets.get(name.casefold())

    def is_computed(self, spot: Spot) -> bool:
        return bool(self[spot].formula) or spot in self.anchors

    def is_hidden(self, spot: Spot) -> bool:
        return any(block.holds(spot) for block in self._hidden)

    def shown(self, spot: Spot) -> str:
        return plain(self[spot].value, self[spot].kind, self.epoch)

    @cached_property
    def filled(self) -> Index:
        return Index(spot for spot, cell in self.cells.items() if cell.formula or cell.value is not None)

    def _read(self, archive: XlsxBook) -> None:
        main = dict(archive.relations("").values()).get("officeDocument", "xl/workbook.xml")
        root, related = archive.xml(main), archive.relations(main)
        parts = dict(related.values())
        self.has_macros = "vbaProject" in parts
        self.rounds_as_shown = any(each.get("fullPrecision") in _NO for each in root.iterfind("{*}calcPr"))
        is_1904 = any(each.get("date1904") in _YES for each in root.iterfind("{*}workbookPr"))
        self.epoch = date(1904, 1, 1) if is_1904 else date(1899, 12, 30)
        self._texts = [_text(item) for item in archive.xml(parts.get("sharedStrings", ""))]
        self._formats = _formats(archive.xml(parts.get("styles", "")))
        listed = root.findall("{*}sheets/{*}sheet")
        self.sheets = list(archive.names)
        self._hidden = [Block(each.attrib["name"]) for each in listed if each.get("state", "visible") != "visible"]
        # By sheet ("" for the whole workbook) and folded name.
        self.names: dict[tuple[str, str], tuple[str, str]] = {}
        for each in root.iterfind("{*}definedNames/*"):
            scope = listed[int(each.attrib["localSheetId"])].attrib["name"] if each.get("localSheetId") else ""
            self.names[scope, each.attrib["name"].casefold()] = (each.attrib["name"], each.text or "")
        for sheet in listed:
            if (name := sheet.attrib["name"]) in self.sheets:
                part = next(related[value][1] for key, value in sheet.items() if key.endswith("}id"))
                self._read_sheet(archive, name, part)

    def _read_sheet(self, archive: XlsxBook, sheet: str, part: str) -> None:
        shared: dict[str, tuple[Spot, str]] = {}
        row = 0
        with archive.open(part) as file:
            for _event, element in iterparse(file):
                if element.tag.endswith("}row"):
                    row = int(element.get("r") or row + 1)
                    if element.get("hidden") in _YES:
                        self._hidden.append(Block(sheet, row, bottom=row))
                    self._read_row(element, Spot(sheet, row, -1), shared)
                    element.clear()
                elif element.tag.endswith("}col") and element.get("hidden") in _YES:
                    left, right = (int(element.attrib[end]) - 1 for end in ("min", "max"))
                    self._hidden.append(Block(sheet, left=left, right=right))
                elif element.tag.endswith("}dataValidation") and element.get("errorStyle", "stop") == "stop":
                    self.validations.append(_validation(sheet, element))
        for table in (archive.xml(path) for kind, path in archive.relations(part).values() if kind == "table"):
            self.tables[table.attrib["displayName"].casefold()] = Table(
                Block(sheet, *edges(table.attrib["ref"])),
                int(table.get("headerRowCount", 1)),
                int(table.get("totalsRowCount", 0)),
                [unescape(column.attrib["name"]).casefold() for column in table.iterfind("{*}tableColumns/*")],
            )

    def _read_row(self, row: Element, spot: Spot, shared: dict[str, tuple[Spot, str]]) -> None:
        space = row.tag.removesuffix("row")
        for element in row.findall(f"{space}c"):
            written = _ADDRESS.fullmatch(element.get("r", ""))
            spot = Spot(spot.sheet, int(written[2]), column_of(written[1])) if written else spot.moved(right=1)
            formula = element.find(f"{space}f")
            cell = Cell(
                self._value(element, space),
                "" if formula is None else self._formula(formula, spot, shared),
                self._formats.get(element.get("s", "0"), ""),
            )
            if cell != (None, "", ""):
                self.cells[spot] = cell
            if element.get("cm") and spot in self.arrays:
                self.spilling.add(spot)
        if len(self.cells) > MAX_CELLS:
            message = _("A calculator may have %(limit)d cells at most. Remove the sheets that it does not need.")
            raise Error(message % {"limit": MAX_CELLS})

    def _value(self, cell: Element, space: str) -> Value:
        stored, kind = cell.findtext(f"{space}v"), cell.get("t", "n")
        if kind == "inlineStr":
            return "".join(map(_text, cell.findall(f"{space}is")))
        if kind == "str":
            return unescape(stored or "")
        if not stored:
            return None
        if kind == "s":
            return self._texts[int(stored)]
        if kind == "d":
            return to_cell(datetime.fromisoformat(stored).replace(tzinfo=None), self.epoch)
        return stored in _YES if kind == "b" else Fault(stored) if kind == "e" else float(stored)

    def _formula(self, element: Element, spot: Spot, shared: dict[str, tuple[Spot, str]]) -> str:
        formula, kind = (element.text or "").removeprefix("="), element.get("t")
        if kind in ("array", "dataTable"):
            self.arrays[spot] = Block(spot.sheet, *edges(element.get("ref", spot.address)))
        elif kind == "shared" and formula:
            shared[element.attrib["si"]] = (spot, formula)
        elif kind == "shared":
            first, formula = shared[element.attrib["si"]]
            return shifted(formula, spot.row - first.row, spot.column - first.column)
        return WHAT_IF if kind == "dataTable" else formula


def _text(item: Element) -> str:
    runs = [*item.findall("{*}t"), *item.findall("{*}r/{*}t")]
    return str(unescape("".join(run.text or "" for run in runs)))


def _formats(styles: Element) -> dict[str, str]:
    """The number format of each style that has one."""
    known = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    known |= {each.attrib["numFmtId"]: each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    codes = (known.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(style): code for style, code in enumerate(codes) if code.lower() != "general"}


def _validation(sheet: str, element: Element) -> Validation:
    """One that reads another sheet is saved in a newer form, with its cells and formulas a level down."""
    cells = element.get("sqref") or element.findtext("{*}sqref", "")
    formulas = ["".join(each.itertext()).strip() for name in "12" for each in element.iterfind(f"{{*}}formula{name}")]
    return Validation(
        [Block(sheet, *edges(each)) for each in cells.split()],
        element.get("type", "none"),
        element.get("operator", "between"),
        [formula.removeprefix("=") for formula in formulas if formula],
        element.get("error", ""),
    )

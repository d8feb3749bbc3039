"""OpenDocument spreadsheets.

Cells have no address in this format, so merges, hidden rows and errors stored as 0 can only be placed by
parsing every cell. That same pass gives the values, and calamine has nothing left to add.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, get_args
from xml.parsers import expat
from zipfile import ZipFile

from hns.reader.books import Book, Sheet
from hns.reader.formulas import works_on_column
from hns.reader.looks import DIGIT, Aspect, Shown
from hns.reader.places import Area, Place
from hns.reader.refusals import not_a_workbook
from hns.reader.values import ERROR_TEXT, Raw, Unreadable

_TABLE, _OFFICE, _TEXT, _STYLE = (
    f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0 " for name in ("table", "office", "text", "style")
)
_BACKGROUND, _WEIGHT = (
    f"urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0 {name}"
    for name in ("background-color", "font-weight")
)
_MANUAL = re.compile(rb"""name=["']AutoCalculate["'][^>]*>\s*false""")
_AMOUNT = re.compile(r"-?(?P<before>[^\d-]*)-?\d(?:[\d\s.,']*?[.,](?P<decimals>\d+)|[\d\s]*)(?P<after>\D*)")
_CALC_TYPE = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0 value-type"
_CELLS = {_TABLE + "table-cell", _TABLE + "covered-table-cell"}
_SPACES = {_TEXT + "s": " ", _TEXT + "tab": "\t", _TEXT + "line-break": "\n"}
_DURATION = re.compile(r"(-)?P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_CODE = re.compile(r"\D*0\d[\d -]*")
_LONGEST_COLOURED_RUN = 400  # of empty cells: a year of a calendar, but not the padding to the sheet's edge
_FIRST_ROWS = 200
_LONGEST_GAP = 32_767  # spaces: as many characters as an Excel cell holds


class OdsSheet(Sheet):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.filled: dict[int, list[Raw]] = {}
        self.formulas: dict[Place, str] = {}
        self.marks: dict[Aspect, dict[Place, Any]] = {aspect: {} for aspect in get_args(Aspect)}

    def rows(self) -> Iterator[list[Raw]]:
        return (list(self.filled.get(number, ())) for number in range(1, max(self.filled, default=0) + 1))

    def first_formulas(self) -> Mapping[Place, str]:
        return self.formulas

    def _find_marked(self, aspect: Aspect) -> Mapping[Place, Any]:
        return self.marks[aspect]


class OdsBook(Book):
    def __init__(self, archive: ZipFile, max_cells: int) -> None:
        super().__init__(max_cells)
        content = _Content(self)
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = content.start, content.end
        parser.CharacterDataHandler = content.text
        with archive.open("content.xml") as file:
            parser.ParseFile(file)
        settings = archive.read("settings.xml") if "settings.xml" in archive.namelist() else b""
        for sheet in content.sheets:
            sheet.is_manual = bool(_MANUAL.search(settings))
        if not content.is_spreadsheet or not content.sheets:
            raise not_a_workbook()
        self._parsed = {sheet.name: sheet for sheet in content.sheets}
        self.names = list(self._parsed)

    def is_blank(self, name: str) -> bool:
        return not self._parsed[name].filled

    def _read(self, name: str) -> Sheet:
        return self._parsed[name]


class _Content:
    """Follows the parser through content.xml."""

    def __init__(self, book: OdsBook) -> None:
        self.book = book
        self.is_spreadsheet = False
        self.sheets: list[OdsSheet] = []
        self._number = self._column = self._width = self._ignored_depth = 0
        self._row: list[Raw] = []
        self._row_attributes: dict[str, str] = {}
        self._row_marks: list[tuple[Aspect, int, Any]] = []
        self._cell: dict[str, str] | None = None
        self._text: list[str] = []
        self._paragraphs = 0
        self._is_in_paragraph = False
        self._styles: dict[str, dict[Aspect, Any]] = {}
        self._style: dict[Aspect, Any] = {}
        self._style_name = ""
        self._hiding_styles: set[str] = set()
        self._column_styles: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._ignored_depth:
            self._ignored_depth += 1
        elif self._cell is not None:
            self._start_inside_cell(tag, attributes)
        elif tag in _CELLS:
            self._cell, self._text, self._paragraphs = attributes, [], 0
        elif tag == _TABLE + "table-row":
            self._row, self._row_attributes, self._row_marks, self._column = [], attributes, [], 0
        elif tag == _TABLE + "table-column":
            style = attributes.get(_TABLE + "default-cell-style-name", "")
            first = len(self._column_styles)
            self._column_styles += [style] * min(_count(attributes, "number-columns-repeated"), 16_384)
            if attributes.get(_TABLE + "visibility", "visible") != "visible":
                self.sheets[-1].hidden_columns.update(range(first, len(self._column_styles)))
        elif tag == _TABLE + "table":
            self.sheets.append(OdsSheet(attributes.get(_TABLE + "name", "")))
            self._number, self._width, self._column_styles = 1, 0, []
            if attributes.get(_TABLE + "style-name") in self._hiding_styles:
                self.book.hidden_names.add(self.sheets[-1].name)
        elif tag in (_TABLE + "shapes", _TABLE + "tracked-changes", _TABLE + "dde-links"):
            self._ignored_depth = 1
        elif tag == _OFFICE + "spreadsheet":
            self.is_spreadsheet = True
        elif tag == _STYLE + "style":
            self._style_name = attributes.get(_STYLE + "name", "")
            self._style = self._styles[self._style_name] = {}
        elif tag == _STYLE + "table-properties" and attributes.get(_TABLE + "display") == "false":
            self._hiding_styles.add(self._style_name)
        elif attributes.get(_BACKGROUND, "").startswith("#") and tag == _STYLE + "table-cell-properties":
            self._style["fill"] = attributes[_BACKGROUND][1:].upper()
        elif tag == _STYLE + "text-properties":
            if attributes.get(_STYLE + "text-line-through-style", "none") != "none":
                self._style["struck"] = True
            if attributes.get(_WEIGHT) == "bold":
                self._style["bold"] = True

    def _start_inside_cell(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == _TEXT + "p":
            self._text.append("\n" * bool(self._paragraphs))
            self._paragraphs += 1
            self._is_in_paragraph = True
        elif tag in _SPACES:
            self._text.append(_SPACES[tag] * min(int(attributes.get(_TEXT + "c", 1)), _LONGEST_GAP))
        elif not tag.startswith(_TEXT):  # a comment or a drawing
            self._ignored_depth = 1

    def text(self, text: str) -> None:
        if self._is_in_paragraph and not self._ignored_depth:
            self._text.append(text)

    def end(self, tag: str) -> None:
        if self._ignored_depth:
            self._ignored_depth -= 1
        elif self._cell is None:
            if tag == _TABLE + "table-row":
                self._end_row(self.sheets[-1])
        elif tag in _CELLS:
            self._end_cell(self.sheets[-1], self._cell)
            self._cell = None
        elif tag == _TEXT + "p":
            self._is_in_paragraph = False

    def _end_cell(self, sheet: OdsSheet, cell: dict[str, str]) -> None:
        first, count = self._column, _count(cell, "number-columns-repeated")
        self._column += count
        across, down = _count(cell, "number-columns-spanned"), _count(cell, "number-rows-spanned")
        if across > 1 or down > 1:
            sheet.merges.append(Area(self._number, first, self._number + down - 1, first + across - 1))
        text = "".join(self._text)
        value = _value(cell, text, has_text=bool(self._paragraphs))
        if value != "":
            self._width = max(self._width, self._column)
            self._check_size(sheet, self._number, self._column)
            self._row += [""] * (first - len(self._row)) + [value] * count
        elif count > _LONGEST_COLOURED_RUN:
            return
        style = cell.get(_TABLE + "style-name") or "".join(self._column_styles[first : first + 1])
        marks = dict(self._styles.get(style, ()))
        if formula := cell.get(_TABLE + "formula"):
            sheet.has_formulas = True
            if self._number <= _FIRST_ROWS:
                sheet.formulas[self._number, first] = formula
            if works_on_column(formula.partition("=")[2], first):
                sheet.summing_rows.add(self._number)
        if type(value) is float:
            if style and (amount := _AMOUNT.fullmatch(text)):
                unit, places = (amount["before"] + amount["after"]).strip(), len(amount["decimals"] or "")
                marks["shown"] = Shown(unit, places, cell.get(_OFFICE + "value-type") == "percentage")
            if currency := cell.get(_OFFICE + "currency"):
                marks["currency"] = currency
                sheet.currencies.add(currency)
            elif _CODE.fullmatch(text) and float(re.sub(r"\D", "", text)) == value:
                marks["code"] = re.sub(r"\d", DIGIT, text)
        self._row_marks += [(aspect, at, mark) for aspect, mark in marks.items() for at in range(first, self._column)]

    def _end_row(self, sheet: OdsSheet) -> None:
        numbers = range(self._number, self._number + _count(self._row_attributes, "number-rows-repeated"))
        self._number = numbers.stop
        if self._row:
            self._check_size(sheet, numbers[-1], len(self._row))
            sheet.filled.update(dict.fromkeys(numbers, self._row))
            if self._row_attributes.get(_TABLE + "visibility", "visible") != "visible":
                sheet.hidden.update(numbers)
            for aspect, column, mark in self._row_marks:
                sheet.marks[aspect].update({(number, column): mark for number in numbers})

    def _check_size(self, sheet: OdsSheet, number: int, length: int) -> None:
        if number * self._width > self.book.max_cells:
            raise self.book.too_large(sheet, (number, length - 1))


def _count(attributes: dict[str, str], name: str) -> int:
    text = attributes.get(_TABLE + name)
    return max(int(text), 1) if text else 1


def _value(cell: dict[str, str], text: str, *, has_text: bool) -> Raw:
    kind = cell.get(_OFFICE + "value-type")
    formula = cell.get(_TABLE + "formula")
    if cell.get(_CALC_TYPE) == "error" or (formula and ERROR_TEXT.fullmatch(text)):
        return Unreadable(text or "#N/A")
    if kind in ("float", "percentage", "currency") and _OFFICE + "value" in cell:
        return float(cell[_OFFICE + "value"])
    if kind == "date" and _OFFICE + "date-value" in cell:
        moment = datetime.fromisoformat(cell[_OFFICE + "date-value"])
        return moment.date() if moment.time() == datetime.min.time() else moment
    if kind == "time" and (match := _DURATION.fullmatch(cell.get(_OFFICE + "time-value", ""))):
        days, hours, minutes, seconds = (float(part or 0) for part in match.groups()[1:])
        length = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds) * (-1 if match[1] else 1)
        return (datetime.min + length).time() if length.days == 0 else length
    if kind == "boolean" and _OFFICE + "boolean-value" in cell:
        return cell[_OFFICE + "boolean-value"].lower() in ("true", "1")
    if formula and not has_text and _OFFICE + "string-value" not in cell:
        return Unreadable("=" + formula.partition("=")[2])
    return cell.get(_OFFICE + "string-value") or text

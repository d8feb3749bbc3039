"""Excel workbooks (xlsx, xlsm): values from calamine, and the rest from the XML."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from io import BytesIO
from typing import IO, Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, parse
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hns.reader.books import Book, Sheet
from hns.reader.looks import Aspect
from hns.reader.places import Area, Place
from hns.reader.refusals import damage_explained, not_a_workbook
from hns.reader.values import Raw, Unreadable
from hns.reader.xlsx_scan import Scan
from hns.reader.xlsx_styles import read_fills, read_looks

_AFFORDABLE_CELLS = 30_000_000  # calamine takes 32 bytes for each cell of the rectangle, filled or not
_START_BYTES = 1 << 16


def hidden_sheets(workbook: CalamineWorkbook) -> set[str]:
    return {sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}


class CalamineRows(Sheet):
    """A sheet whose values calamine holds."""

    values: CalamineSheet
    uncalculated: dict[int, dict[int, Unreadable]]  # by row and column, the formulas that have no stored result

    def rows(self) -> Iterator[list[Raw]]:
        return self._with_formulas() if self.uncalculated else self._stored_rows()

    def _with_formulas(self) -> Iterator[list[Raw]]:
        rows = self._stored_rows()
        for number in range(1, max(self.uncalculated) + 1):
            row = next(rows, [])
            for column, formula in self.uncalculated.get(number, {}).items():
                row.extend([""] * (column + 1 - len(row)))
                row[column] = formula
            yield row
        yield from rows

    def _stored_rows(self) -> Iterator[list[Raw]]:
        if self.values.start is None:
            return iter(())
        rows: Iterator[list[Raw]] = self.values.iter_rows(preserve_errors=True)
        margin: list[Raw] = [""] * self.values.start[1]  # calamine keeps the empty rows above, not the columns before
        return map(margin.__add__, rows) if margin else rows

    def filled_places(self) -> Iterator[Place]:
        for number, row in enumerate(self.rows(), 1):
            if row.count("") < len(row):
                yield from ((number, column) for column, raw in enumerate(row) if raw != "")

    @cached_property
    def width(self) -> int:
        ends = [max(formulas) + 1 for formulas in self.uncalculated.values()]
        return max([self.values.end[1] + 1 if self.values.end else 0, *ends])


class XlsxSheet(CalamineRows):
    def __init__(self, book: "XlsxBook", name: str, part: str) -> None:
        super().__init__(name)
        self._book = book
        self._scan = scan = Scan(partial(book.open, part), distrust_zeros=book.is_uncalculated)
        self.merges, self.hidden, self.uncalculated = scan.merges, scan.hidden, scan.uncalculated
        self.hidden_columns, self.summing_rows = scan.hidden_columns, scan.summing_rows
        self.is_manual, self.has_formulas = book.is_manual, scan.has_formulas
        self.currencies = {look.currency for look in book.looks} - {""}
        for table in (book.xml(path) for kind, path in book.relations(part).values() if kind == "table"):
            if count := int(table.get("totalsRowCount", 0)):
                area = Area.parse(table.get("ref"))
                self.totals.append(area._replace(top=area.bottom - count + 1))
        if scan.last_row * scan.most_columns > min(book.max_cells, _AFFORDABLE_CELLS):
            book.check_size(self, scan.filled_places())
        self.values = book.workbook.get_sheet_by_name(name, load_merged_cells=False)

    def first_formulas(self) -> Mapping[Place, str]:
        with damage_explained():
            return self._scan.first_formulas() if self.has_formulas else {}

    def _find_marked(self, aspect: Aspect) -> Mapping[Place, Any]:
        with damage_explained():
            by_style = self._book.fills if aspect == "fill" else [getattr(look, aspect) for look in self._book.looks]
            styles = [style for style, value in enumerate(by_style) if value]
            return {place: by_style[style] for place, style in self._scan.styled(styles)} if styles else {}


class XlsxBook(Book):
    def __init__(self, archive: ZipFile, data: bytes, max_cells: int) -> None:
        super().__init__(max_cells)
        self._archive = archive
        self._entries = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        main = dict(self.relations("").values()).get("officeDocument", "xl/workbook.xml")
        root, related = self.xml(main), self.relations(main)
        self._by_kind = dict(related.values())
        self._parts = {
            sheet.get("name", ""): related[value][1]
            for sheet in root.iterfind("{*}sheets/{*}sheet")
            for attribute, value in sheet.items()
            if attribute.endswith("}id") and value in related
        }
        # Programs that cannot calculate store 0 for every formula, and ask Excel to calculate on opening.
        self.is_uncalculated = any(one.get("fullCalcOnLoad") in ("1", "true") for one in root.iterfind("{*}calcPr"))
        self.is_manual = any(one.get("calcMode") == "manual" for one in root.iterfind("{*}calcPr"))
        self._styles = self.xml(self._by_kind.get("styles", "xl/styles.xml"))
        self.looks = read_looks(self._styles)
        self.workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        self.names = [sheet.name for sheet in self.workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if not self.names:
            raise not_a_workbook()
        self.hidden_names = hidden_sheets(self.workbook)

    def is_blank(self, name: str) -> bool:
        with damage_explained(), self.open(self._parts[name]) as file:
            start = file.read(_START_BYTES)
        return len(start) < _START_BYTES and not re.search(rb"<(\w+:)?(v|is|f)[\s>]", start)

    def _read(self, name: str) -> Sheet:
        with damage_explained():
            return XlsxSheet(self, name, self._parts[name])

    @cached_property
    def fills(self) -> list[str]:
        return read_fills(self._styles, self.xml(self._by_kind.get("theme", "")))

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._entries.get(part.lower()) or self._entries[unquote(part).lower()])

    def xml(self, part: str) -> Element:
        """A small part, parsed; an empty element if the workbook does not have it."""
        if part.lower() not in self._entries:
            return Element("absent")
        with self.open(part) as file:
            return parse(file).getroot()

    def relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and path of each part that this one refers to, by id."""
        folder, name = posixpath.split(part)
        return {
            relation.get("Id", ""): (
                relation.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, relation.get("Target", ""))).lstrip("/"),
            )
            for relation in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

"""Excel 97–2003 workbooks: values from calamine, and hidden rows and looks from the file's own records."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path
from struct import iter_unpack, unpack_from
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

from hns.reader.books import Book, Sheet
from hns.reader.looks import BUILT_IN, Aspect, Look, read_format
from hns.reader.places import Area, Place
from hns.reader.refusals import damage_explained, locked, not_a_workbook
from hns.reader.values import Unreadable
from hns.reader.xlsx import CalamineRows, hidden_sheets

_START, _END, _PASSWORD, _SHEET, _FONT, _FORMAT, _STYLE, _ROW = 0x809, 0x0A, 0x2F, 0x85, 0x31, 0x41E, 0xE0, 0x208
_PALETTE, _FORMULA, _CALCULATED_BY, _CALCULATION, _COLUMNS = 0x92, 0x06, 0x1C1, 0x0D, 0x7D
_PLACEHOLDERS = {bytes(8), b"\3\0\0\0\0\0\xff\xff"}  # as a formula's result: zero, and the empty text
_ONE_CELL = {_FORMULA, 0xFD, 0x201, 0x203, 0x204, 0x205, 0x27E}  # then texts, blank, numbers, boolean
_RUNS = {0xBD: "<H4x", 0xBE: "<H"}  # numbers, blanks: the layout of each cell of the run
_BIFF8 = 0x600
_LAST_SECTOR = 0xFFFFFFFA
_SMALL_STREAM = 4096


def _workbook_stream(data: bytes) -> bytes:
    """The workbook's records, out of the compound file that holds them."""
    size = 1 << unpack_from("<H", data, 30)[0]
    if size not in (512, 4096):
        raise ValueError("not a sector size")

    def sector(number: int) -> bytes:
        return data[(number + 1) * size : (number + 2) * size]

    def numbers(content: bytes) -> list[int]:
        return [number for (number,) in iter_unpack("<I", content)]

    def chain(number: int, table: list[int]) -> Iterator[int]:
        for _step in table:  # bounded, since a damaged chain may loop
            if number >= _LAST_SECTOR:
                return
            yield number
            number = table[number]

    def stream(first: int) -> bytes:
        return b"".join(map(sector, chain(first, table)))

    directory, _signature, _cutoff, small_table, _count, more = unpack_from("<6I", data, 48)
    table_sectors = numbers(data[76:512])
    while more < _LAST_SECTOR and len(table_sectors) < len(data) // size:
        *listed, more = numbers(sector(more))
        table_sectors += listed
    table = numbers(b"".join(sector(number) for number in table_sectors if number < _LAST_SECTOR))
    entries = [
        (name[: max(length - 2, 0)].decode("utf-16-le", "replace").lower(), first, extent)
        for name, length, first, extent in iter_unpack("<64sH50xII4x", stream(directory))
    ]
    streams = {name: (first, extent) for name, first, extent in reversed(entries)}
    if "encryptedpackage" in streams:  # an xlsx with a password is wrapped in this older format
        raise locked()
    if not entries:
        raise EOFError
    if not streams.keys() & {"workbook", "book"}:
        raise not_a_workbook()
    first, extent = streams.get("workbook") or streams["book"]
    if extent >= _SMALL_STREAM:
        content = stream(first)
    else:
        small = stream(entries[0][1])
        content = b"".join(small[at * 64 : at * 64 + 64] for at in chain(first, numbers(stream(small_table))))
    if len(content) < extent:
        raise EOFError
    return content[:extent]


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """The records of the part that starts there, without those of the charts inside it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, length = unpack_from("<HH", stream, at)
        depth += (kind == _START) - (kind == _END)
        if depth <= 0:
            return
        if depth == 1:
            yield kind, stream[at + 4 : at + 4 + length]
        at += 4 + length


def _formulas(stream: bytes, at: int) -> Iterator[tuple[int, int, bytes]]:
    """The row, column and stored result of each formula of a sheet."""
    return (unpack_from("<HH2x8s", body) for kind, body in _records(stream, at) if kind == _FORMULA)


class XlsSheet(CalamineRows):
    def __init__(self, book: "XlsBook", name: str, offset: int) -> None:
        super().__init__(name)
        self._book = book
        self._offset = offset
        self.values = book.workbook.get_sheet_by_name(name, load_merged_cells=True)
        self.uncalculated = {}
        for above, column, _result in _formulas(book.stream, offset) if book.is_uncalculated else ():
            self.uncalculated.setdefault(above + 1, {})[column] = Unreadable("=…")
        if (self.values.total_height + 1) * self.width > book.max_cells:
            book.check_size(self, self.filled_places())
        self.merges = [
            Area(top + 1, left, end + 1, right) for (top, left), (end, right) in self.values.merged_cell_ranges
        ]
        self.currencies = {look.currency for look in book.looks} - {""}
        for kind, body in _records(book.stream, offset):
            if kind == _ROW and (row := unpack_from("<H10xH", body))[1] & 0x20:
                self.hidden.add(row[0] + 1)
            elif kind == _COLUMNS and (columns := unpack_from("<2H4xH", body))[2] & 1:
                self.hidden_columns.update(range(columns[0], columns[1] + 1))
            elif kind == _CALCULATION:
                self.is_manual = body == bytes(2)
            elif kind == _FORMULA:
                self.has_formulas = True

    def _find_marked(self, aspect: Aspect) -> Mapping[Place, Any]:
        with damage_explained():
            values = self._book.fills() if aspect == "fill" else [getattr(look, aspect) for look in self._book.looks]
            by_style = {style: value for style, value in enumerate(values) if value}
            return {place: by_style[style] for place, style in self._styles() if style in by_style} if by_style else {}

    def _styles(self) -> Iterator[tuple[Place, int]]:
        for kind, body in _records(self._book.stream, self._offset):
            if kind in _ONE_CELL:
                row, column, style = unpack_from("<3H", body)
                yield (row + 1, column), style
            elif kind in _RUNS:
                row, first = unpack_from("<2H", body)
                for column, (style,) in enumerate(iter_unpack(_RUNS[kind], body[4:-2]), first):
                    yield (row + 1, column), style


class XlsBook(Book):
    def __init__(self, path: Path, max_cells: int) -> None:
        super().__init__(max_cells)
        data = path.read_bytes()
        self.stream = _workbook_stream(data)
        records = list(_records(self.stream, 0))
        if any(kind == _PASSWORD for kind, _body in records):
            raise locked()
        self.looks = _read_looks(records, is_unicode=unpack_from("<H", records[0][1])[0] == _BIFF8)
        self.workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        offsets = [unpack_from("<I", body)[0] for kind, body in records if kind == _SHEET]
        self._offsets = {
            sheet.name: offset
            for sheet, offset in zip(self.workbook.sheets_metadata, offsets, strict=True)
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        self.names = list(self._offsets)
        if not self.names:
            raise not_a_workbook()
        self.hidden_names = hidden_sheets(self.workbook)
        # A placeholder looks like a true result. But Excel and LibreOffice sign the workbooks that they calculate,
        # and any other program that does leaves some real result.
        self.is_uncalculated = all(kind != _CALCULATED_BY for kind, _body in records) and all(
            result in _PLACEHOLDERS for at in self._offsets.values() for *_place, result in _formulas(self.stream, at)
        )

    def is_blank(self, name: str) -> bool:
        return not any(kind in _ONE_CELL or kind in _RUNS for kind, _body in _records(self.stream, self._offsets[name]))

    def fills(self) -> list[str]:
        """The background colour of each cell style, "" if it has none."""
        from openpyxl.styles.colors import COLOR_INDEX

        records = list(_records(self.stream, 0))
        palette = dict(enumerate(colour[-6:] for colour in COLOR_INDEX))
        for body in (body for kind, body in records if kind == _PALETTE):
            palette.update(enumerate((rgb.hex().upper() for (rgb,) in iter_unpack("3sx", body[2:])), 8))
        styles = (unpack_from("<14xIH", body) for kind, body in records if kind == _STYLE and len(body) >= 20)
        return [palette.get(colour & 0x7F, "000000") if borders >> 26 else "" for borders, colour in styles]

    def _read(self, name: str) -> Sheet:
        with damage_explained():
            return XlsSheet(self, name, self._offsets[name])


def _read_looks(records: list[tuple[int, bytes]], *, is_unicode: bool) -> list[Look]:
    fonts = [unpack_from("<2xH2xH", body) for kind, body in records if kind == _FONT]
    fonts.insert(4, (0, 0))  # no font has the number 4
    struck = {number for number, (flags, _weight) in enumerate(fonts) if flags & 0x08}
    bold = {number for number, (_flags, weight) in enumerate(fonts) if weight >= 600}
    formats = dict(BUILT_IN)
    for body in (body for kind, body in records if kind == _FORMAT):
        text = body[5:].decode("utf-16-le" if body[4] & 1 else "latin-1") if is_unicode else body[3:].decode("latin-1")
        formats[unpack_from("<H", body)[0]] = read_format(text)
    styles = (unpack_from("<HH", body) for kind, body in records if kind == _STYLE)
    return [formats.get(number, Look())._replace(struck=font in struck, bold=font in bold) for font, number in styles]

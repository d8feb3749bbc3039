"""Delimited text: CSV and its cousins."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import SEEK_END, StringIO
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import chardet

from hns.errors import Error, Problem
from hns.i18n import gettext as _
from hns.reader.books import NO_SEPARATOR, Book, BrokenLine, Chunk, EvenRows, Rows, Sheet
from hns.reader.mixed import refuse_mixed
from hns.reader.places import FAR
from hns.reader.text_limits import MAX_LINE_BYTES, check_lines, estimate
from hns.reader.values import Raw

if TYPE_CHECKING:
    from _csv import Reader

_PIECE_CHARACTERS = 80_000  # few enough for their cells to stay in the processor's cache
_SEPARATORS = "\t;|,"  # the least likely to occur inside a value first
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[;,\t]*\s*', re.IGNORECASE)
_WEB_PAGE = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<(!doctype html|html|head|body|meta|table|style|div)\b|mime-version:)", re.I
)
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Code pages look alike, so only those that the package's language is written in are considered.
_CODE_PAGES = {
    "bs cs hr hu pl ro sk sl": ["cp1250"],
    "be bg mk ru sr uk": ["cp1251"],
    "el": ["cp1253"],
    "tr": ["cp1254"],
    "he": ["cp1255"],
    "ar fa": ["cp1256"],
    "et lt lv": ["cp1257"],
    "vi": ["cp1258"],
    "th": ["cp874"],
    "ja": ["cp932"],
    "ko": ["cp949"],
    "zh": ["gb18030", "big5"],
}
_WESTERN = ["cp1252", "mac-roman"]
_ONE_BYTE = re.compile("windows-125|cp125|mac", re.I)  # in these, any bytes are text


def detect_encoding(data: bytes, language: str) -> str | None:
    """The encoding of text written in this language, or None if the bytes are no text."""
    code = re.split("[-_]", language.lower())[0]
    legacy = next((pages for codes, pages in _CODE_PAGES.items() if code in codes.split()), _WESTERN)
    return chardet.detect(data, include_encodings=_UNICODE + legacy, max_bytes=max(len(data), 1))["encoding"]


class TextSheet(Sheet):
    def __init__(self, book: "TextBook", encoding: str, separator: str, *, has_separator_line: bool = False) -> None:
        super().__init__("")
        self.encoding = encoding
        self.separator = separator
        self._book = book
        self._has_separator_line = has_separator_line
        self._unended: tuple[int, list[list[Raw]]] = (0, [])

    @property
    def unended_rows(self) -> tuple[int, list[list[Raw]]]:
        return self._unended

    def rows(self) -> Iterator[list[Raw]]:
        return chain.from_iterable(self._pieces())

    def chunks(self, top: int = 1, bottom: int = FAR) -> Iterator[Chunk]:
        number = 1
        for rows in self._pieces():
            start, end = max(top - number, 0), min(bottom + 1 - number, len(rows))
            if start < end:
                yield Chunk(number + start, rows if end - start == len(rows) else list(islice(rows, start, end)), {})
            number += len(rows)
            if number > bottom:
                return

    def check_size(self, data: bytes) -> None:
        """A file that may have too many cells is cut once for nothing, rather than refused after a long import."""
        cells = estimate(lambda part: part.count(self.separator.encode()) + part.count(b"\n"), data)
        if cells > self._book.max_cells:
            deque(self._pieces(), maxlen=0)

    def _pieces(self) -> Iterator[Rows]:
        count = cells = 0
        with self._book.open(self.encoding) as text:
            if self._has_separator_line:
                text.readline()
            while piece := text.read(_PIECE_CHARACTERS) + text.readline():
                rows: Rows | None = self._split(piece)
                if rows is None:
                    # Exports that were put end to end each keep their byte order mark.
                    lines = StringIO(piece.replace('\ufeff"', '"')).readlines()
                    rows = self._split_unquoted(lines) or self._parse(lines, text)
                count += len(rows)
                cells += len(rows) * rows.width if isinstance(rows, EvenRows) else sum(map(len, rows))
                if cells > self._book.max_cells:
                    raise self._book.too_large(self, (count, max(len(rows[len(rows) - 1]) - 1, 0)))
                if not piece.endswith("\n"):
                    self._unended = (count, [rows[index] for index in range(max(len(rows) - 50, 0), len(rows))])
                yield rows

    def _split(self, piece: str) -> EvenRows | None:
        """Lines of equal width without a quotation mark need no parser, and are cut in a third of the time."""
        if '"' in piece or not piece.endswith("\n"):
            return None
        spaced = piece.replace("\n", f"{self.separator}\n{self.separator}")
        cells = spaced.split(self.separator)
        width, height = cells.index("\n"), (len(spaced) - len(piece)) // 2
        is_even = len(cells) == height * (width + 1) + 1 and cells[width :: width + 1].count("\n") == height
        return EvenRows(cells, width, height) if is_even else None

    def _split_unquoted(self, lines: list[str]) -> EvenRows | None:
        """Spreadsheets quote only the values that need it, so the parser often has few lines to see."""
        quoted = [index for index, line in enumerate(lines) if '"' in line]
        if not 0 < len(quoted) <= len(lines) // 4:
            return None
        try:
            parsed = list(self._parser(lines[index] for index in quoted))
        except csv.Error:
            return None
        if len(parsed) < len(quoted):  # a value spans lines
            return None
        blanked = lines.copy()
        for index, row in zip(quoted, parsed, strict=True):
            blanked[index] = self.separator * (len(row) - 1) + "\n"
        if rows := self._split("".join(blanked)):
            for index, row in zip(quoted, parsed, strict=True):
                rows[index] = row
        return rows

    def _parser(self, lines: Iterable[str]) -> "Reader":
        csv.field_size_limit(MAX_LINE_BYTES)
        return csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=True)

    def _parse(self, own: list[str], rest: TextIO) -> list[list[Raw]]:
        """As many rows as there are lines: a quoted value that spans lines draws on the rest of the file."""
        reader = self._parser(chain(own, rest))
        rows: list[list[Raw]] = []
        while len(rows) < len(own) and reader.line_num < len(own):
            try:
                rows.extend(islice(reader, len(own) - len(rows)))
            except csv.Error as error:
                rows.append(BrokenLine())
                if "field limit" in str(error):  # the quote is never closed, and takes the rest of the file
                    rest.seek(0, SEEK_END)
                    break
        if reader.line_num > len(rows):
            return [BrokenLine() if self._swallows_lines(row) else row for row in rows]
        return rows

    def _swallows_lines(self, row: list[str]) -> bool:
        """Whether two stray quotes, lines apart, made one value out of what are plainly whole rows."""
        if len(row) < 3:
            return False
        for column, value in enumerate(row):
            if "\n" in value and self.separator in value:
                first, *between, last = value.split("\n")
                between = [line for line in between if line]
                if self.separator == "," and len(row) < 5 and (", " in value or not between):
                    continue  # an address may have so few commas by chance
                counts = [line.count(self.separator) for line in (first, *between, last)]
                if counts == [len(row) - 1 - column, *[len(row) - 1] * len(between), column]:
                    return True
        return False

    def regularity(self) -> float:
        """How much the first rows look like a table under this separator, from 0 to 1."""
        rows = [row for row in islice(self.rows(), 200) if any(row) or isinstance(row, BrokenLine)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or all(re.fullmatch(r"-?[\d ]+,\d+\W*", self.separator.join(row)) for row in rows[1:] or rows):
            return 1.0 if widths and len(rows[0]) > 1 else 0.0  # one column of numbers with a decimal comma
        return (max(widths.values()) + widths.total()) / 2 / len(rows)


class TextBook(Book):
    """Has one sheet, whatever name is asked for, which can be cut by several separators."""

    def __init__(self, path: Path, language: str, max_cells: int) -> None:
        super().__init__(max_cells)
        self.names = [""]
        self._path = path
        self._language = language
        self._cuts: dict[str | None, list[TextSheet]] = {}

    @contextmanager
    def open(self, encoding: str) -> Iterator[TextIO]:
        try:
            with self._path.open(encoding=encoding) as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except UnicodeError:
            refuse_mixed(self._path.read_bytes())
            cause = _("The file is not text in the encoding %(encoding)s. Save it again as CSV UTF-8.")
            raise Error(cause % {"encoding": encoding}) from None

    def _read(self, name: str) -> Sheet:
        return self.sheet(name)

    def sheet(self, name: str | None, encoding: str | None = None) -> Sheet:
        return next(self.candidates(name, encoding))

    def candidates(self, name: str | None, encoding: str | None) -> Iterator[Sheet]:
        """The file under each separator, the most regular first. The declared headers have the last word."""
        if encoding not in self._cuts:
            check_lines(data := self._path.read_bytes())
            chosen = encoding or detect_encoding(data, self._language)
            if not encoding and _ONE_BYTE.match(chosen or ""):
                refuse_mixed(data)
            if chosen is None:
                raise Error(_("The file is neither a workbook nor text. Save it as xlsx or CSV."))
            cuts = self._cut(chosen)
            cuts[0].check_size(data)
            self._cuts[encoding] = cuts
        return iter(self._cuts[encoding])

    def _cut(self, encoding: str) -> list[TextSheet]:
        with self.open(encoding) as text:
            start = text.read(2048)
        if _WEB_PAGE.match(start):
            raise Error(_("The file is a web page (HTML), not a workbook. Open it in Excel and save it as xlsx."))
        if start.lstrip().startswith("<?xml"):
            raise Error(_("The file is XML, not a workbook. Open it in a spreadsheet program and save it as xlsx."))
        if declared := _SEPARATOR_LINE.fullmatch(start.partition("\n")[0]):
            return [TextSheet(self, encoding, declared[1], has_separator_line=True)]
        sheets = [TextSheet(self, encoding, separator) for separator in _SEPARATORS]
        scores = {sheet: sheet.regularity() for sheet in sheets} | {TextSheet(self, encoding, NO_SEPARATOR): 0.3}
        return sorted(scores, key=scores.__getitem__, reverse=True)


def misshapen(chunk: Chunk, length: int, named: int, sheet: Sheet) -> Iterator[tuple[int, Problem]]:
    """The lines that do not fit a header of `length` cells, of which the last named one is the `named`th."""
    if chunk.widths() == {length}:
        return
    # An unquoted comma pushes values to the right; where the last column is often empty, nothing else shows it.
    may_hide_shift = sheet.separator == "," and any(len(row) == length and row[0] and not row[-1] for row in chunk.rows)
    for number, row in enumerate(chunk.rows, chunk.top):
        if isinstance(row, BrokenLine):
            yield number, sheet.broken_line(number)
        elif len(row) > length and (any(map(str.strip, row[named:])) or (may_hide_shift and row[named - 1])):
            cause = _(
                "The line has %(count)d values for %(headers)d headers. "
                'Put quotation marks (") around a value that holds the separator, or remove the surplus.'
            )
            yield number, sheet.problem(cause % {"count": len(row), "headers": named}, number)

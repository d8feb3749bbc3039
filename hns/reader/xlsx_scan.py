"""What calamine does not tell about an xlsx sheet, found by searching its XML rather than parsing it.

Parsing would take longer than calamine takes to read the values. A search is sound here because "<" never
stands for itself in XML text.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from html import unescape
from typing import IO

from hns.reader.formulas import works_on_column
from hns.reader.places import Area, Place, column_of
from hns.reader.values import Unreadable

_PIECE_BYTES = 1 << 18
_ALL_COLUMNS = 26**3 + 26 * 27
_ROOT = re.compile(rb"<(\w+:)?worksheet\b")
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']\$?([A-Za-z]{0,3})\$?(\d+)""")
_ROW = re.compile(rb"<row(?=[\s>/])[^>]*>")
_CELL = re.compile(rb"<c(?=[\s>/])[^>]*>")
_FILLED_CELL = re.compile(rb"<c(?=[\s>])[^>]*(?<!/)>(?!\s*</c>)")
_HIDDEN = re.compile(rb"""hidden\s*=\s*["'](?:1|true)""")
_MERGE = re.compile(rb"""<mergeCell\s[^>]*?ref\s*=\s*["']([^"']*:[^"']*)""")
_FORMULA = rb"<f(?:\s[^>]*?)?(?:/>|>([^<]*)</f>)\s*+"
_NO_RESULT = re.compile(_FORMULA + rb"(?!<is>|<v[^>/]*>[^<])(<v)?")
_NO_RESULT_OR_ZERO = re.compile(_FORMULA + rb"(?!<is>|<v[^>/]*>(?!0<)[^<])(<v(?:>0)?)?")
_ANY_FORMULA = re.compile(rb"<f[\s>]")
_NAMES_A_COLUMN_TWICE = re.compile(
    rb"<f(?:\s[^>]*)?>([^<\d]{0,24}(?:\d+,){0,2}\$?\b([A-Z]{1,3})\$?\d+[:,+]\$?\2\$?\d[^<]*)</f>"
)
_WRITTEN_FORMULA = re.compile(rb"<c\s[^>]*>\s*<f(?:\s[^>]*)?>([^<]+)</f>")
_COLUMN = re.compile(rb"<col\s[^>]*>")
_TEXT_RESULT = re.compile(rb"""\st\s*=\s*["']str""")


@cache
def _cell_past(columns: int) -> re.Pattern[bytes]:
    """Matches a cell beyond that many columns (26 for Z, 52 for AZ…), or one not written the usual way."""
    first_letter = b"[A-%c]?" % (ord("A") + columns // 26 - 2) if columns > 26 else b""
    return re.compile(rb'<c(?! r="%s[A-Z]\d)[\s>]' % first_letter)


def _columns(tag: bytes) -> range:
    ends = dict(re.findall(rb"""\b(min|max)\s*=\s*["'](\d{1,5})""", tag))
    return range(int(ends.get(b"min", 1)) - 1, int(ends.get(b"max", 0)))


class Piece:
    """Whole rows of a sheet's XML, without any namespace prefix."""

    def __init__(self, xml: bytes, previous_row: int) -> None:
        self.xml = xml
        self._previous_row = previous_row
        self._implied: dict[int, Place] | None = None

    def place(self, start: int) -> Place:
        """The place of the row or cell whose tag starts there."""
        match = _REFERENCE.search(self.xml, start, self.xml.find(b">", start))
        if match:
            return int(match[2]), column_of(match[1].decode().upper())
        if self._implied is None:
            self._implied = dict(self._count_places())
        return self._implied[start]

    def _count_places(self) -> Iterator[tuple[int, Place]]:
        """A row or cell without a reference follows the one before."""
        row, column = self._previous_row, -1
        for tag in re.finditer(rb"<(?:(row)|c)(?=[\s>/])[^>]*>", self.xml):
            match = _REFERENCE.search(tag[0])
            if tag[1]:
                row, column = int(match[2]) if match else row + 1, -1
            else:
                column = column_of(match[1].decode().upper()) if match else column + 1
            yield tag.start(), (row, column)

    def last_row(self) -> int:
        start = len(self.xml)
        while (start := self.xml.rfind(b"<row", 0, start)) >= 0:
            if _ROW.match(self.xml, start):
                return self.place(start)[0]
        return self._previous_row

    def tags_with(
        self, attribute: re.Pattern[bytes], tag: re.Pattern[bytes]
    ) -> Iterator[tuple[Place, re.Match[bytes]]]:
        for match in attribute.finditer(self.xml):
            start = self.xml.rfind(b"<", 0, match.start())
            if start >= 0 and (found := tag.match(self.xml, start)) and found.end() > match.start():
                yield self.place(start), match


class Scan:
    """One pass over a sheet, before calamine spends memory on it."""

    def __init__(self, open_xml: Callable[[], IO[bytes]], *, distrust_zeros: bool) -> None:
        self._open_xml = open_xml
        self.merges: list[Area] = []
        self.hidden: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.summing_rows: set[int] = set()
        self.has_formulas = False
        self.uncalculated: dict[int, dict[int, Unreadable]] = {}
        self.last_row = 0
        self.most_columns = 26  # a bound, not a count
        for piece in self._pieces():
            xml = piece.xml
            self.last_row = max(self.last_row, piece.last_row())
            while self.most_columns < _ALL_COLUMNS and _cell_past(self.most_columns).search(xml):
                self.most_columns = self.most_columns + 26 if self.most_columns < 26 * 27 else _ALL_COLUMNS
            # Looking for one letter is many times quicker than for two, and ordinary cells have none of these.
            if b"h" in xml:
                self.hidden.update(place[0] for place, _match in piece.tags_with(_HIDDEN, _ROW))
                self.hidden_columns.update(*(_columns(tag) for tag in _COLUMN.findall(xml) if _HIDDEN.search(tag)))
            if b"f" in xml:
                self.merges.extend(Area.parse(reference.decode()) for reference in _MERGE.findall(xml))
                if _ANY_FORMULA.search(xml):
                    self.has_formulas = True
                    self._find_uncalculated(piece, _NO_RESULT_OR_ZERO if distrust_zeros else _NO_RESULT)
                    self._find_sums(piece)

    def _find_sums(self, piece: Piece) -> None:
        for match in _NAMES_A_COLUMN_TWICE.finditer(piece.xml):
            start = piece.xml.rfind(b"<c", 0, match.start())
            if start >= 0 and _CELL.match(piece.xml, start):
                row, column = piece.place(start)
                if works_on_column(match[1].decode(errors="replace"), column):
                    self.summing_rows.add(row)

    def _find_uncalculated(self, piece: Piece, pattern: re.Pattern[bytes]) -> None:
        for match in pattern.finditer(piece.xml):
            start = piece.xml.rfind(b"<c", 0, match.start())
            cell = _CELL.match(piece.xml, max(start, 0))
            if cell is None or b"<v" in piece.xml[start : match.start()]:
                continue
            if match[2] == b"<v" and _TEXT_RESULT.search(cell[0]):
                continue  # its result is the empty text
            row, column = piece.place(start)
            formula = unescape((match[1] or "…".encode()).decode(errors="replace"))
            self.uncalculated.setdefault(row, {})[column] = Unreadable("=" + formula.removeprefix("="))

    def first_formulas(self) -> dict[Place, str]:
        piece = next(self._pieces())
        matches = _WRITTEN_FORMULA.finditer(piece.xml)
        return {piece.place(match.start()): unescape(match[1].decode(errors="replace")) for match in matches}

    def filled_places(self) -> Iterator[Place]:
        for piece in self._pieces():
            for match in _FILLED_CELL.finditer(piece.xml):
                yield piece.place(match.start())

    def styled(self, styles: Iterable[int]) -> Iterator[tuple[Place, int]]:
        """The cells that have one of these styles."""
        wanted = re.compile(rb"""s=["'](%s)["']""" % b"|".join(b"%d" % style for style in styles))
        for piece in self._pieces():
            for place, match in piece.tags_with(wanted, _CELL):
                yield place, int(match[1])

    def _pieces(self) -> Iterator[Piece]:
        with self._open_xml() as file:
            waiting = [file.read(_PIECE_BYTES)]
            root = _ROOT.search(waiting[0])
            prefix = root and root[1]
            row = 0
            while waiting:
                more = file.read(_PIECE_BYTES)
                cut = more.rfind(b"</%srow>" % (prefix or b""))
                if more and cut < 0:
                    waiting.append(more)
                    continue
                xml = b"".join([*waiting, memoryview(more)[:cut]])
                waiting = [more[cut:]] if more else []
                if prefix:
                    xml = xml.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
                piece = Piece(xml, row)
                yield piece
                row = piece.last_row()

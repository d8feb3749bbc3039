"""Finding a table by its declared headers."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, islice

from hns.errors import Error, Problem
from hns.fields import Field
from hns.i18n import gettext as _
from hns.reader.books import NO_SEPARATOR, Book, BrokenLine, Sheet, listed
from hns.reader.lines import Line, line_of, lines_of
from hns.reader.names import LEVEL, Found, Names, paths_of
from hns.reader.places import Area, address
from hns.text import shorten, squeeze

SEARCHED_ROWS = 2000  # that are not empty
_LOOK_FURTHER = 20  # rows, for a header that has the optional columns too
_TITLE_ROWS = 30


@dataclass
class Header:
    """A row, or a few, seen as the table's header."""

    sheet: Sheet
    area: Area
    lines: Sequence[Line]
    texts: dict[int, str]  # by column, for those that have a header
    length: int
    found: Found
    missing: list[Field]

    @property
    def number(self) -> int:
        """Of its lowest row."""
        return self.lines[-1].number

    @property
    def is_complete(self) -> bool:
        return bool(self.found) and not self.missing

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: columns[0] for name, columns in self.found.items()}

    @cached_property
    def span(self) -> range:
        """The table's columns and its margins. Past a column with no header, other headers are another table's."""
        left, right = (
            min(self.columns.values(), default=self.area.left),
            max(self.columns.values(), default=self.area.right),
        )
        while left - 1 in self.texts:
            left -= 1
        while right + 1 in self.texts:
            right += 1
        start = max((column + 1 for column in self.texts if column < left), default=self.area.left)
        return range(start, min((column for column in self.texts if column > right), default=self.area.right + 1))

    @cached_property
    def above(self) -> list[Line]:
        """The last rows before it that show something over the table."""
        area = Area(1, self.span.start, self.lines[0].number - 1, self.span.stop - 1)
        return list(deque(lines_of(self.sheet, area, self.sheet.hidden_columns), maxlen=_TITLE_ROWS))


def headers_in(sheet: Sheet, names: Names, area: Area) -> Iterator[Header]:
    """Every row that is not empty, as a possible header or as the lowest row of one."""
    recent: list[Line] = []
    for chunk in sheet.chunks(area.top, area.bottom):
        for number, row in enumerate(chunk.rows, chunk.top):
            if (
                row.count("") == len(row)
                or not (line := line_of(number, row, chunk.borrowed.get(number, {}), area)).cells
            ):
                recent = []
                continue
            recent = [*recent, line][-names.levels :]
            readings = (_header(sheet, area, recent[-depth:], len(row), names) for depth in range(1, len(recent) + 1))
            yield max(readings, key=lambda header: (len(header.found), -sum(map(len, header.found.values()))))


def _header(sheet: Sheet, area: Area, lines: list[Line], length: int, names: Names) -> Header:
    paths = paths_of(lines) if len(lines) > 1 else {column: [text] for column, text in lines[0].texts.items()}
    found = names.match(paths)
    missing = [field for field in names.fields if field.name not in found and not field.has_default]
    return Header(sheet, area, lines, {at: LEVEL.join(path) for at, path in paths.items()}, length, found, missing)


def _best_in(sheet: Sheet, names: Names, area: Area) -> Header | None:
    best = None
    for header in islice(headers_in(sheet, names, area), SEARCHED_ROWS):
        if best is None or _rank(header) > _rank(best):
            best = header
        if best.is_complete and (len(best.found) == len(names.fields) or header.number > best.number + _LOOK_FURTHER):
            break
    return best


def _rank(header: Header) -> tuple[bool, int, bool]:
    return header.is_complete, len(header.found), len(header.texts) > 1


def find_header(book: Book, sheet: str | None, encoding: str | None, names: Names, area: Area) -> Header:
    """The one place where the declared headers stand, or an error that says what was found instead."""
    headers = []
    for candidate in book.candidates(sheet, encoding):
        if header := _best_in(candidate, names, area):
            headers.append(header)
            if candidate.separator and header.is_complete and header.length > 1:
                break
    if not headers:
        if unclosed := next(chain.from_iterable(map(_broken_lines, book.candidates(sheet, encoding))), None):
            raise Error.listing([unclosed])
        raise Error(_("The file is empty where the table should be. Check that it is the right file."))
    # Text whose header has one column is not to be cut at all.
    best = max(headers, key=lambda header: (_rank(header), header.sheet.separator == NO_SEPARATOR))
    rivals = dict.fromkeys(header.sheet.name for header in headers if header.is_complete)
    if len(rivals) > 1:
        raise Error(
            _("Several sheets have the expected columns: %(sheets)s. Keep one, or have the package name its sheet.")
            % {"sheets": listed(rivals)}
        )
    if problems := [*_missing(best, names), *_doubled(best, names)]:
        raise Error.listing(problems)
    return best


def _missing(header: Header, names: Names) -> Iterator[Problem]:
    if header.is_complete:
        return
    if not header.found:
        yield from _broken_lines(header.sheet)
    taken = {column for columns in header.found.values() for column in columns}
    free = {column: text for column, text in header.texts.items() if column not in taken}
    for missing in header.missing or names.fields:
        cause = _("The column “%(header)s” is missing. Add it to the header row.")
        details = {"header": missing.header}
        if free:
            likeness = {column: _likeness(missing, text) for column, text in free.items()}
            nearest = max(likeness, key=likeness.__getitem__)
            details |= {"nearest": shorten(free[nearest]), "cell": address(header.number, nearest)}
            cause = _(
                "The column “%(header)s” is missing. The nearest header is “%(nearest)s” in %(cell)s: "
                "rename it if it is the same, or add the column."
            )
        yield header.sheet.problem(cause % details)


def _broken_lines(sheet: Sheet) -> Iterator[Problem]:
    """Near the top, where one may have swallowed the header."""
    rows = enumerate(islice(sheet.rows(), 20), 1)
    return (sheet.broken_line(number) for number, row in rows if isinstance(row, BrokenLine))


def _likeness(declared: Field, text: str) -> float:
    return max(SequenceMatcher(None, squeeze(header), squeeze(text[:200])).ratio() for header in declared.headers)


def _doubled(header: Header, names: Names) -> Iterator[Problem]:
    for declared in names.fields:
        first, *others = header.found.get(declared.name, [0])
        for column in others[:5]:
            cause = _("This column is already in %(cell)s. Remove or rename one of the two.")
            yield header.sheet.problem(
                cause % {"cell": address(header.number, first)},
                header.number,
                column,
                header=declared.header,
            )

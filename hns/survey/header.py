"""Which row of a sheet names its columns, when no package says what the names are."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from hns.errors import Error
from hns.reader.books import BrokenLine, Sheet
from hns.reader.values import Raw, show
from hns.survey.kinds import Kind, kind_of, usual_kind

CANDIDATES = 40  # rows that are not empty
_COMPARED = 30  # rows under a candidate
_RULE = re.compile(r"\s*[-=_]{2,}\s*")


class Line(NamedTuple):
    """A row that is not empty. A value merged across columns stands in the first of them only."""

    number: int
    cells: dict[int, Raw]  # by column
    is_merged: bool  # across columns

    @property
    def is_rule(self) -> bool:
        """Whether it holds only dashes, with which a database's export underlines its header."""
        return all(type(raw) is str and _RULE.fullmatch(raw) for raw in self.cells.values())


def lines_of(sheet: Sheet, top: int = 1) -> Iterator[Line]:
    for chunk in sheet.chunks(top):
        for number, row in enumerate(chunk.rows, chunk.top):
            if isinstance(row, BrokenLine):
                raise Error.listing([sheet.broken_line(number)])
            cells = {column: raw for column, raw in enumerate(row) if type(raw) is not str or raw.strip()}
            borrowed = chunk.borrowed.get(number, {})
            if cells.keys() <= borrowed.keys():
                continue
            spread = [column for column, (_row, origin) in borrowed.items() if origin != column and column in cells]
            for column in spread:
                del cells[column]
            yield Line(number, cells, bool(spread))


def likeliest_header(lines: list[Line]) -> Line:
    """The row that best covers the columns under it, differs from their values, and is followed by data."""
    lines = [line for line in lines if not line.is_rule] or lines
    return lines[max(range(min(len(lines), CANDIDATES)), key=lambda index: _score(lines, index))]


def looks_like_data(header: Line, lines: list[Line]) -> bool:
    """Whether the row has numbers or dates where the rows under it do, as in a file without headers."""
    typed = _typed_columns(_body([line for line in lines if line.number > header.number]))
    return _likeness(header, typed) > 0.5


def _score(lines: list[Line], index: int) -> float:
    line = lines[index]
    body = _body([below for below in lines[index + 1 :] if below.cells != line.cells])
    is_repeat = any(above.cells == line.cells for above in lines[:index])
    if is_repeat or not body or (len(line.cells) == 1 and len(body[0].cells) > 1):
        return -index - 1
    typed = _typed_columns(body)
    score = fmean(column in line.cells for below in body for column in below.cells) - 0.02 * index
    score -= 0.1 * (lines[index + 1].number > line.number + 1)  # a gap sets a title apart more often than a header
    if typed:
        # A row that is itself followed by a header is a title, or the upper half of that header.
        followers = (len(_like_data(below, typed)) > 0 for below in body[:3])
        likeness = _likeness(line, typed)
        # Whatever stands above the header is never read, so it had better not be data.
        score -= 0.3 * sum(len(above.cells) > 2 and _likeness(above, typed) > 0.5 for above in lines[:index])
        return score + 0.5 * fmean(followers) - 0.5 * (likeness + bool(likeness))
    above = lines[index - 1] if index else None
    continues = above and above.number == line.number - 1 and len(above.cells) * 3 >= len(line.cells) * 2
    return score + 0.5 - 0.4 * bool(continues)


def _body(lines: list[Line]) -> list[Line]:
    return ([line for line in lines if len(line.cells) > 1] or lines)[:_COMPARED]


def _typed_columns(body: list[Line]) -> dict[int, Kind]:
    columns = {column for line in body for column in line.cells}
    kinds = {column: usual_kind(line.cells[column] for line in body if column in line.cells) for column in columns}
    return {column: kind for column, kind in kinds.items() if kind is not Kind.TEXT}


def _like_data(line: Line, typed: dict[int, Kind]) -> list[int]:
    return [column for column, raw in line.cells.items() if kind_of(raw) is typed.get(column)]


def _likeness(line: Line, typed: dict[int, Kind]) -> float:
    return len(_like_data(line, typed)) / len(typed) if typed and not _is_scale(line) else 0


def _is_scale(line: Line) -> bool:
    """Years or quantity breaks across the top are headers, though they are numbers."""
    numbers = [show(raw) for raw in line.cells.values() if kind_of(raw) is Kind.NUMBER]
    if not numbers or not all(number.isdecimal() for number in numbers):
        return False
    steps = [int(number) for number in numbers]
    are_years = all(1990 <= step <= 2100 for step in steps)
    return are_years or (len(steps) > 2 and all(a < b and b % 5 == 0 for a, b in pairwise(steps)))

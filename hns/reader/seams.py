"""Where the header comes again, and where another table begins."""

from collections.abc import Iterable
from itertools import pairwise

from hns.reader.clues import LOOK_AHEAD, Clues, Outcome
from hns.reader.headers import Header
from hns.reader.kinds import Kind, kind_of
from hns.reader.labels import Label
from hns.reader.lines import Line
from hns.reader.names import Names
from hns.reader.values import Raw, show
from hns.text import squeeze


class Seams:
    """`until` is a header of the next table, if the package names one."""

    def __init__(self, header: Header, names: Names, until: str | None, *, has_sections: bool) -> None:
        self._header = header
        self._names = names
        self._until = squeeze(until or "")
        self._has_sections = has_sections
        self._header_rows = [self._texts(line) for line in header.lines]
        kinds = {kind_of(raw) for line in header.lines for raw in line.cells.values()}
        self._may_head_with_numbers = bool(until) or Kind.NUMBER in kinds
        # A printed report heads each page as it did the first, with another page number.
        self._banners = {_outline(line) for line in header.above if 1 < len(line.cells) <= len(header.texts) / 2}

    def _texts(self, line: Line) -> dict[int, str]:
        return {column: squeeze(text) for column, text in line.texts.items() if column in self._header.span}

    def is_banner(self, line: Line) -> bool:
        return bool(self._banners) and _outline(line) in self._banners

    def as_header(self, row: Clues) -> Outcome | None:
        """Whether it is the header again, the header with a section's title in its first cell, or the next table's."""
        if row.amounts and not self._may_head_with_numbers:
            return None
        texts = self._texts(row.line)
        if texts in self._header_rows and Kind.TEXT in map(kind_of, row.own.values()):
            return Outcome.REPEATED_HEADER
        if self._until in texts.values() and self._may_be_announced(row):
            return Outcome.OTHER_TABLE
        if self._has_sections and is_retitled(texts, self._header_rows[-1]) and row.misfits:
            return Outcome.TITLE
        found = self._names.match_row(row.line.texts)
        if not found or not found.keys() >= self._header.found.keys():
            return None
        if all(column in found[name] for name, column in self._header.columns.items()):
            return Outcome.REPEATED_HEADER
        return Outcome.MOVED_HEADER if len(found) > 1 else None

    def _may_be_announced(self, row: Clues) -> bool:
        """A row of data may hold that word too."""
        if len(row.line.cells) < 2 or row.is_named or not (_is_apart(row) or row.misfits):
            return False
        return bool(row.misfits) or not row.amounts or self._has_same_corner(row) or is_scale(row.line.own.values())

    def _has_same_corner(self, row: Clues) -> bool:
        corner = row.shape.columns[0]
        return self._texts(row.line).get(corner) == self._header_rows[-1].get(corner)

    def starts_table(self, row: Clues, *, readily: bool) -> bool:
        """Whether the row heads columns of another sort. `readily` takes one word among numbers for a header."""
        line = row.line
        if len({*line.texts.values()}) < 2 or not row.shape.count or not (_is_apart(row) or len(row.misfits) > 1):
            return False
        below = next(row.context.window.below(line.number), None)
        if below is None or len(below.cells) < 2 or below.number > line.number + 2:
            return False
        if row.shape.is_named(line) or row.label is Label.CERTAIN or row.has_formula:
            return False
        if any(row.shape.kind_at(column, raw) is not Kind.TEXT for column, raw in line.own.items()):
            return _is_apart(row) and self._heads_another_grid(row, below)
        strangers = {line.own[column] for column in row.misfits if not _comes_again(row, column)}
        goes_on = not row.shape.misfits(below)
        if not _is_apart(row):
            return len(strangers) == len(row.misfits) and not row.lacks and goes_on
        if len(strangers) > 1 or _is_over_new_figures(row, below) or self._is_wider(row, below):
            return True
        return _is_bold_alone(row, below) or (readily and bool(strangers) and goes_on)

    def _heads_another_grid(self, row: Clues, below: Line) -> bool:
        """Years or quantities may be headers too."""
        if self._has_same_corner(row) and row.shape.columns[0] in row.own:
            return True
        is_marked = self._has_same_corner(row) or _is_bold_alone(row, below)
        return is_scale(row.line.own.values()) and not row.label and is_marked and not row.fit.match

    def _is_wider(self, row: Clues, below: Line) -> bool:
        last = max(max(line.cells) for line in [*self._header.lines, *row.shape.sample])
        return min(max(row.line.own), max(below.own)) > last


def is_retitled(row: dict[int, str], header: dict[int, str]) -> bool:
    """Whether the row is the header but for its first cell, where some lists name each family of products."""
    return len(header) > 1 and row.keys() == header.keys() and list(row.values())[1:] == list(header.values())[1:]


def is_scale(values: Iterable[Raw]) -> bool:
    """Whether the numbers among them are years, or quantity breaks."""
    numbers = [show(raw) for raw in values if kind_of(raw) is Kind.NUMBER]
    if not numbers or not all(number.isdecimal() for number in numbers):
        return False
    steps = [int(number) for number in numbers]
    are_years = all(1990 <= step <= 2100 for step in steps)
    return are_years or (len(steps) > 2 and all(a < b and (b % 5 == 0 or b % 10 == 9) for a, b in pairwise(steps)))


def _outline(line: Line) -> tuple[object, ...]:
    """A row's first value, and the columns that it fills."""
    return show(next(iter(line.cells.values()))), *line.cells


def _is_apart(row: Clues) -> bool:
    return len(row.above.own) < 2 or row.follows is Outcome.TOTAL


def _comes_again(row: Clues, column: int) -> bool:
    """A word that a column of numbers holds more than once stands for a value, as "sold out" does."""
    above = (line for line in row.shape.sample if line.number < row.line.number)
    others = [*above, *(other.line for other in row.below(LOOK_AHEAD))]
    return any(other.cells.get(column) == row.line.own[column] for other in others)


def _is_over_new_figures(row: Clues, below: Line) -> bool:
    """Whether numbers or dates come under it, in a column that has only had words."""
    shape = row.shape
    wordy = (at for at in row.line.own if shape.kinds.get(at, Kind.TEXT) is Kind.TEXT and at not in shape.codes)
    return any(
        kind_of(below.cells.get(column, "")) in (Kind.NUMBER, Kind.DATE)
        and all(kind_of(raw) is Kind.TEXT for raw in shape.values.get(column, ()))
        for column in wordy
    )


def _is_bold_alone(row: Clues, below: Line) -> bool:
    bold = row.context.sheet.marked("bold")
    is_all_bold = all((row.line.number, column) in bold for column in row.line.own)
    return is_all_bold and row.is_bold and not any((below.number, column) in bold for column in below.own)

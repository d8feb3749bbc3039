"""One pass over the rows under a header: samples of each column, and the rows that may not be data."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection
from enum import IntEnum
from typing import Any

from hns.reader.books import Sheet
from hns.reader.labels import says_total
from hns.reader.places import letters
from hns.reader.values import Raw, is_unreadable, looks_like_a_code, plain, show
from hns.survey.header import Line, lines_of
from hns.survey.kinds import Kind, kind_of, stands_for_empty, usual_kind

FIRST_ROWS = 8
SAMPLES = 200  # values of a column
FOOTER_ROWS = 30
LONE_ROWS = 1000
LONE_TEXT = 200  # characters that tell one lone row from another

_LEADING_ZERO = re.compile(r'\s*(=")?0\d')


class _After(IntEnum):
    """What stands between a row and the data above it."""

    DATA = 0
    GAP = 1
    TOTAL = 2


class Body:
    def __init__(self, sheet: Sheet, header: Line, readable: Collection[int], above: Collection[Line]) -> None:
        self.first_rows: list[Line] = []
        self.samples: defaultdict[int, list[Raw]] = defaultdict(list)
        self.leading_zeros = {column for row, column in sheet.marked("code") if row > header.number}
        self.blanks: defaultdict[int, set[str]] = defaultdict(set)
        self.filled: Counter[int] = Counter()
        self.count = 0
        self._last = header.number
        self._lone: list[tuple[Line, int, bool]] = []  # with its column, and whether a gap stands above it
        self._remarks: list[Line] = []
        self._readable = readable
        self._first = first = min(readable, default=0)
        previous, after = header.number, _After.DATA
        wordy: list[tuple[Line, bool]] = []  # with whether it stands above all the data
        tail: deque[tuple[Line, _After]] = deque()  # the latest rows, which may turn out to be a footer
        # A printed report heads each page as it did the first, with another page number.
        banners = {_outline(line) for line in above if len(line.cells) * 2 <= len(header.cells)}
        for line in lines_of(sheet, header.number + 1):
            inside = [column for column in line.cells if column in readable]
            if line.number > previous + 1:
                after = max(after, _After.GAP)
            if len(inside) == 1 and len(readable) > 1:
                if len(self._lone) < LONE_ROWS:
                    self._lone.append((line, inside[0], line.number > previous + 1))
            elif inside and (line.is_rule or (banners and _outline(line) in banners)):
                if len(self._remarks) < LONE_ROWS:
                    self._remarks.append(line)
            elif _is_total(line):
                after = _After.TOTAL
            elif inside and line.cells != header.cells:
                if inside[0] != first and len(wordy) < LONE_ROWS and _has_only_words(line):
                    wordy.append((line, not tail))
                else:
                    is_bare_sum = inside[0] != first and all(kind_of(raw) is Kind.NUMBER for raw in line.cells.values())
                    tail.append((line, max(after, _After.GAP) if is_bare_sum else after))
                    after = _After.DATA
                    if len(tail) > FOOTER_ROWS:
                        self._take(tail.popleft()[0])
            previous = line.number
        while tail and not self._is_footer([line for line, _after in tail], tail[0][1]):
            self._take(tail.popleft()[0])
        self._remarks += [line for line, _after in tail]
        self._kinds = {column: usual_kind(self.samples[column]) for column in readable}
        # Units under the header, or a note under the table: words where the data has numbers or dates.
        for line, is_above in wordy:
            is_misfit = any(self._kinds.get(column, Kind.TEXT) is not Kind.TEXT for column in line.cells)
            if is_misfit and (is_above or line.number > self._last) and self.filled[first] == self.count:
                self._remarks.append(line)
            else:
                self._take(line)

    def _is_footer(self, lines: list[Line], after: _After) -> bool:
        """Whether the last rows, set apart from those above, are of another shape: a VAT line, a second table."""
        if after is _After.DATA or self.count < 2:
            return False
        always = {column for column in self._readable if self.filled[column] == self.count}
        kinds = {column: {*map(kind_of, self.samples[column])} for column in self._readable}
        has_codes = all(looks_like_a_code(show(raw)) for raw in self.samples[self._first])

        def is_foreign(line: Line) -> bool:
            if self._first in always and (has_codes or self._first not in line.cells):
                return not looks_like_a_code(show(line.cells.get(self._first, "")))
            return any(kinds.get(at) == {Kind.TEXT} and kind_of(raw) is not Kind.TEXT for at, raw in line.cells.items())

        are_short = all(always - line.cells.keys() for line in lines)
        if after is _After.TOTAL and are_short:
            return True
        is_typed = any(Kind.TEXT not in kinds[column] for column in always)
        has_header = is_typed and len(lines) > 1 and _has_only_words(lines[0])
        return (are_short or has_header) and all(map(is_foreign, lines[has_header:]))

    def _take(self, line: Line) -> None:
        self.count += 1
        self._last = max(self._last, line.number)
        self.filled.update(line.cells.keys())
        if len(self.first_rows) < FIRST_ROWS:
            self.first_rows.append(line)
        for column, raw in line.cells.items():
            if type(raw) is str and raw[0] in "0= \xa0" and _LEADING_ZERO.match(raw):
                self.leading_zeros.add(column)
            if stands_for_empty(raw):
                self.blanks[column].add(raw.strip())
            elif len(samples := self.samples[column]) < SAMPLES and not is_unreadable(raw):
                samples.append(raw)

    def lone_rows(self) -> list[dict[str, Any]]:
        rows = [self._describe(line, self._is_aside(line, column, gap)) for line, column, gap in self._lone]
        rows += [self._describe(line, True) for line in self._remarks]
        # Under the table, one sure note makes its neighbours notes too.
        below = [row for row in rows if row["number"] > self._last]
        if any(row["leave_out"] for row in below):
            for row in below:
                row["leave_out"] |= not any(map(looks_like_a_code, row["cells"].values()))
        return sorted(rows, key=lambda row: row["number"])

    def title_columns(self) -> set[int]:
        """Where lone rows are too many to list, the columns in which all those listed are titles or notes."""
        if len(self._lone) < LONE_ROWS:
            return set()
        with_data = {column for line, column, gap in self._lone if not self._is_aside(line, column, gap)}
        return {column for _line, column, _gap in self._lone} - with_data

    def _describe(self, line: Line, leave_out: bool) -> dict[str, Any]:
        read = {letters(column): raw for column, raw in line.cells.items() if column in self._readable}
        cells = {letter: str(plain(raw))[:LONE_TEXT] for letter, raw in read.items()}
        return {"number": line.number, "cells": cells, "merged": line.is_merged, "leave_out": leave_out}

    def _is_aside(self, line: Line, column: int, after_gap: bool) -> bool:
        """Whether a lone value is a title or a note. In doubt it is data: a row too many is better than one lost."""
        raw, usual = line.cells[column], self._kinds[column]
        is_first, is_below = column == min(self._readable), line.number > self._last
        # The columns that a row of data would have filled too.
        expected = sum(self.filled[other] >= 0.9 * self.count for other in self._readable if other != column)
        if line.is_merged or not self.count:
            return line.is_merged
        if kind_of(raw) is not Kind.TEXT:  # a sum without a label
            return is_below and not is_first and expected > 0 and usual is Kind.NUMBER
        if looks_like_a_code(show(raw)):
            return False
        if usual is not Kind.TEXT or reads_like_a_note(show(raw), self.samples[column]):
            return True
        if is_below:
            return (after_gap and expected > 0) or (is_first and expected > 1 and " " in show(raw))
        return expected > 1


def _outline(line: Line) -> tuple[Raw, ...]:
    """A row's first value, and the columns that it fills."""
    return show(next(iter(line.cells.values()))), *line.cells


def _has_only_words(line: Line) -> bool:
    return all(kind_of(raw) is Kind.TEXT for raw in line.cells.values())


def _is_total(line: Line) -> bool:
    first = next(iter(line.cells.values()))
    return type(first) is str and "tota" in first.lower() and says_total(first)


def reads_like_a_note(text: str, column: Collection[Raw]) -> bool:
    """Whether the text has a footnote's star, is a mere rule, or is a phrase in a column of codes."""
    if text.startswith(("*", "(*")) or not any(map(str.isalnum, text)):
        return True
    if " " not in text or re.fullmatch(r"\S{1,3}( \d\S{0,6})+", text):
        return False
    others = [show(raw) for raw in column if raw not in ("", text)]
    return sum(map(looks_like_a_code, others)) > 0.8 * len(others)

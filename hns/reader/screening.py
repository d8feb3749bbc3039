"""Keeping the rows of data under a header. Every other row that is not empty is reported or refused."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hns.errors import Problem
from hns.fields import Field
from hns.i18n import gettext as _
from hns.reader.books import Chunk
from hns.reader.cells import Strip
from hns.reader.classifier import Answers, Classifier
from hns.reader.clues import Clues, Context, Outcome
from hns.reader.delimited import misshapen
from hns.reader.findings import Findings
from hns.reader.headers import Header
from hns.reader.lines import Window
from hns.reader.names import Names
from hns.reader.places import FAR, Area
from hns.reader.running import RunningSum, column_to_sum
from hns.reader.sections import FillingDown, Sections
from hns.reader.shape import Shape
from hns.reader.sums import Ledger
from hns.reader.suspects import Suspects
from hns.reader.totals import Verdict, heads_group
from hns.reader.values import plain
from hns.text import shorten


@dataclass
class Screened:
    """The data rows of a chunk."""

    numbers: Sequence[int]
    strips: dict[int, Strip]  # by column
    sections: list[Strip]  # by section field
    problems: list[tuple[int, Problem]]  # by row number


@dataclass
class Screen:
    """Most rows are plainly data, which shows a column at a time. The others go to the classifier."""

    header: Header
    area: Area  # of the rows to screen
    chunks: Callable[[], Iterator[Chunk]]
    names: Names
    declared: dict[int, Field]  # by column
    findings: Findings
    mark_of: Callable[[int], str]  # a column's decimal mark
    needed: frozenset[int] = frozenset()  # columns that may not be empty
    answers: Answers = Answers()  # noqa: RUF009 - it is frozen
    section_count: int = 0  # of fields
    skip: Callable[[dict[str, Any]], object] | None = None
    is_surveying: bool = False

    def __post_init__(self) -> None:
        self.sheet = self.header.sheet
        self.is_over = False  # another table has begun
        self._read = sorted(self.header.columns.values() if self.is_surveying else self.declared)
        unseen = self.sheet.hidden_columns - {*self._read}
        span = self.header.span
        columns = {*(at for at in self.header.texts if at in span and at not in unseen), *self._read}
        self._seen = range(span.start, max(columns) + 1)
        self._window = Window(self.chunks(), Area(left=span.start, right=max(span.stop - 1, *columns)), unseen)
        self._shape = shape = Shape(columns, self.declared, self._window.below(self.area.top - 1))
        context = Context(self.sheet, self._window, shape, Ledger(self.chunks(), shape, self.mark_of), self.needed)
        self._classifier = Classifier(
            context, self.header, self.names, self._read, self.answers, bool(self.section_count), self.is_surveying
        )
        self._summed = column_to_sum(shape, context.ledger)
        self._sum = RunningSum(lambda: self.mark_of(self._summed or 0))
        words = {*self.names.spellings(), *(text for line in self.header.lines for text in line.texts.values())}
        words.update(self.answers.totals, [self.answers.until] if self.answers.until else [])
        self._suspects = Suspects(context, self.area.top, self._read, words, self.findings)
        self._is_after_aside = False
        self.sections = Sections()
        self._fillings = {column: FillingDown() for column, field in self.declared.items() if field.column.fill_down}

    def __iter__(self) -> Iterator[Screened]:
        for chunk in self._window:
            if self.is_over:
                self.findings.skip_rest(chunk, 0)
            elif chunk.is_broken:
                yield self._screen(chunk)
                return  # where the later lines start is anyone's guess
            elif any(row.count("") < len(row) for row in chunk.rows):
                yield self._screen(chunk)
            else:
                self._classifier.classify(self._window.line(chunk.top))
                self._is_after_aside = True

    def opens_with_title(self) -> bool:
        first = next(self._window.below(self.area.top - 1), None)
        if first is None:
            return False
        return len(first.cells) == 1 < len(self._shape.columns) or heads_group(Clues(self._classifier.context, first))

    def _screen(self, chunk: Chunk) -> Screened:
        numbers = range(chunk.top, chunk.top + len(chunk.rows))
        columns = list(chunk.columns(self._seen.stop))
        strips = {at: Strip(self.header.texts.get(at, ""), at, numbers, columns[at]) for at in self._seen}
        faults = dict(self._misshapen(chunk))
        result = Screened(numbers, {column: strips[column] for column in self._read}, [], [])
        dropped: set[int] = set()
        suspects = self._suspects.among(chunk, strips) | {number - chunk.top for number in faults}
        suspects.update([0] if self._is_after_aside else [])
        waiting = list(range(len(numbers))) if self.skip else sorted(suspects)
        if self._summed is not None:
            self._sum.take(strips[self._summed])
        for index in self._with_sums(waiting, numbers):
            if self._keeps(chunk, index, faults.get(numbers[index]), result, is_suspect=index in suspects):
                self._is_after_aside = False
                continue
            self._is_after_aside = True
            dropped.add(index)
            if self.is_over:
                dropped.update(range(index, len(numbers)))
                self.findings.skip_rest(chunk, index + 1)
                break
            # What follows a gap, a title, a total or a group deserves a look too.
            for following in {index + 1, max(self._classifier.context.group_end + 1 - chunk.top, index + 1)} - suspects:
                suspects.add(following)
                if not self.skip:
                    heapq.heappush(waiting, following)
        if dropped:
            kept = [index for index in range(len(numbers)) if index not in dropped]
            result.numbers = [numbers[index] for index in kept]
            result.strips = {column: strip.taking(kept, result.numbers) for column, strip in result.strips.items()}
        self._take_from_above(result, chunk)
        return result

    def _with_sums(self, waiting: list[int], numbers: range) -> Iterator[int]:
        """Empties a heap of rows, which may grow meanwhile, and gives on the way those that may be subtotals."""
        context, index = self._classifier.context, -1
        while True:
            stop = min(waiting[0] if waiting else FAR, len(numbers))
            found = self._sum.first_sum(index + 1, stop + 1, has_totals=bool(context.total_count))
            if (index := stop if found is None else found) == len(numbers):
                return
            if found is not None:
                context.sum_row = numbers[index]
            while waiting and waiting[0] == index:
                heapq.heappop(waiting)
            yield index

    def _misshapen(self, chunk: Chunk) -> Iterable[tuple[int, Problem]]:
        if not self.sheet.separator:
            return ()
        named = max(*self.header.texts, self._seen.stop - 1) + 1
        return misshapen(chunk, *((self.header.length, named) if self.area.right == FAR else (FAR, FAR)), self.sheet)

    def _keeps(self, chunk: Chunk, index: int, fault: Problem | None, result: Screened, *, is_suspect: bool) -> bool:
        number = chunk.top + index
        if not is_suspect and number != self._classifier.context.sum_row:
            return not self._is_left_out(chunk, index)
        verdict, row = self._classifier.classify(self._window.line(number))
        outcome = verdict.outcome
        if self._summed is not None and outcome not in (Outcome.DATA, Outcome.NOTHING_READ):
            self._sum.mark_break(index)
        if fault and outcome not in (Outcome.OTHER_TABLE, Outcome.NOTE, Outcome.DECORATION):
            result.problems.append((number, fault))
            return False
        if outcome is Outcome.EMPTY or (outcome in _ROWS and self.findings.skips_for_its_look(row.line, self._read)):
            return False
        if verdict not in (Verdict(Outcome.TOTAL), Verdict(Outcome.REPEATED_HEADER)) and self._is_left_out(
            chunk, index
        ):
            return False
        if outcome is Outcome.TITLE:
            self.sections.add(row)
        self.is_over = outcome is Outcome.OTHER_TABLE
        self.findings.add(verdict, row)
        if cause := _cause(outcome, row):
            result.problems.append((number, self.sheet.problem(cause, number, value=shorten(row.name, 200))))
        return outcome is Outcome.DATA

    def _is_left_out(self, chunk: Chunk, index: int) -> bool:
        if self.skip is None:
            return False
        row = chunk.row(index, self._seen.stop)
        if not self.skip({name: plain(row[column]) for name, column in self.header.columns.items()}):
            return False
        self.findings.report.skip(chunk.top + index, _("left out by the package"))
        return True

    def _take_from_above(self, result: Screened, chunk: Chunk) -> None:
        """Give each row the values that stand above it: merged, to fill down, or a section's title."""
        if chunk.borrowed:
            for index, number in enumerate(result.numbers):
                for column, place in chunk.borrowed.get(number, {}).items():
                    if column in result.strips:
                        result.strips[column].moved[index] = place
        for column, filling in self._fillings.items():
            result.strips[column] = filling.fill(result.strips[column])
        if self.section_count:
            result.sections = self.sections.strips(self.section_count, self._read[0], result.numbers)


_ROWS = (Outcome.DATA, Outcome.STRAY_TEXT, Outcome.UNDECIDED, Outcome.MOVED_HEADER)


def _cause(outcome: Outcome, row: Clues) -> str:
    if outcome is Outcome.STRAY_TEXT:
        cause = _(
            "“%(value)s” stands alone on its row, like a title or a note. "
            "Complete the row, or move the text off the table."
        )
        return cause % {"value": shorten(row.name)}
    if outcome is Outcome.MOVED_HEADER:
        return _("The headers come again here, in other columns. Put them in the same order as above.")
    if outcome is Outcome.UNDECIDED:
        return _(
            "This last row is labelled as a total but is not the sum of the rows above. "
            "Remove it if it is a total; if it is data, move it up."
        )
    return ""

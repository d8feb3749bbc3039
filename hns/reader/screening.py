"""Deciding which rows under a header hold data. Every other row that is not empty is reported or refused."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from hns.errors import Problem
from hns.fields import Field
from hns.i18n import gettext as _
from hns.reader.books import Chunk
from hns.reader.cells import Strip
from hns.reader.columns import NUMBER_KINDS
from hns.reader.delimited import misshapen
from hns.reader.headers import Header, Names, own_texts
from hns.reader.numbers import read_number
from hns.reader.places import FAR, Area, Place
from hns.reader.totals import HINTS, Label, label_of
from hns.reader.values import DASHES, JOINT, Raw, plain, reads_like_a_note, show, tidy
from hns.report import TableReport
from hns.text import fold, shorten


class RowKind(Enum):
    """What a row turns out to be. One that only its numbers can settle gets its `Label` instead."""

    DATA = auto()
    TOTAL = auto()
    NOT_DATA = auto()  # empty, or already reported as skipped or refused


@dataclass
class Screened:
    """The data rows of a chunk."""

    numbers: Sequence[int]
    strips: dict[int, Strip]  # by column
    sections: Strip | None
    problems: list[tuple[int, Problem]]  # by row number
    doubts: dict[int, Label] = field(default_factory=dict)  # rows that may be totals, by index
    breaks: list[int] = field(default_factory=list)  # indexes of the rows that follow a total or a title


@dataclass
class Screen:
    header: Header
    area: Area  # of the rows to screen
    names: Names
    declared: dict[int, Field]  # by column
    needed: set[int]  # columns that may not be empty
    section: Field | None
    skip: Callable[[dict[str, Any]], object] | None
    skips_hidden: bool
    report: TableReport
    title: tuple[str, Place] | None = None

    def __post_init__(self) -> None:
        self.sheet = self.header.sheet
        self._width = max([self.header.length, *(column + 1 for column in self.declared)])
        columns = [*self.header.texts, *self.declared]
        self._span = range(self.area.left, max(columns) + 1)  # a label may stand left of the first header
        self._totals = {
            number
            for total in self.sheet.totals
            if any(total.left <= column <= total.right for column in self.declared)
            for number in range(total.top, min(total.bottom, total.top + 9) + 1)
        }
        spellings = {*self.names.spellings(), *self.header.texts.values()}
        self._header_hints = {variant for text in spellings for variant in (text.lower(), fold(text))}
        self._wordy = {column for column, one in self.declared.items() if one.kind not in NUMBER_KINDS}
        self._sampled = False

    def __iter__(self) -> Iterator[Screened]:
        for chunk in self.sheet.chunks(self.area.top, self.area.bottom):
            if chunk.is_broken:
                yield self.screen(chunk)
                return  # where the later lines start is anyone's guess
            if any(row.count("") < len(row) for row in chunk.rows):
                yield self.screen(chunk)

    def screen(self, chunk: Chunk) -> Screened:
        rows = chunk.rows
        numbers = range(chunk.top, chunk.top + len(rows))
        result = Screened(numbers, {}, None, [])
        if self.sheet.separator and self.area.right == FAR:
            result.problems = list(misshapen(chunk, self.header.length, self._span.stop, self.sheet))
        elif self.sheet.separator:
            result.problems = list(misshapen(chunk, FAR, FAR, self.sheet))
        dropped = {number - chunk.top for number, _problem in result.problems}
        columns = list(chunk.columns(self._width))
        for column in self._span:
            result.strips[column] = Strip(self.header.texts.get(column, ""), column, numbers, columns[column])
        titles = {-1: self.title}
        doubts, breaks = {}, []
        suspects = self._suspects(chunk, result.strips) - dropped
        for index in sorted((set(range(len(rows))) - dropped) if self.skip else suspects):
            number, row = numbers[index], chunk.row(index, self._width)
            if index in suspects:
                kind = self._examine(number, row, chunk.borrowed.get(number, {}), result)
            elif self._is_left_out(number, row):
                kind = RowKind.NOT_DATA
            else:
                continue
            if isinstance(kind, Label):
                doubts[index] = kind
            elif kind is RowKind.NOT_DATA:
                dropped.add(index)
                titles[index] = self.title
                breaks.append(index)
        kept: Sequence[int] = range(len(rows))
        result.strips = {column: result.strips[column] for column in self.declared}
        if dropped:
            kept = [index for index in kept if index not in dropped]
            result.numbers = [numbers[index] for index in kept]
            result.strips = {column: strip.taking(kept, result.numbers) for column, strip in result.strips.items()}
        result.doubts = {bisect_left(kept, index): label for index, label in doubts.items()}
        result.breaks = [bisect_left(kept, index) for index in breaks]
        self._place(result, chunk, kept, titles)
        return result

    def _place(
        self, result: Screened, chunk: Chunk, kept: Sequence[int], titles: dict[int, tuple[str, Place] | None]
    ) -> None:
        """Note where merged values and section titles come from, and count hidden and struck rows."""
        if chunk.borrowed:
            for index, number in enumerate(result.numbers):
                for column, place in chunk.borrowed.get(number, {}).items():
                    if column in result.strips:
                        result.strips[column].moved[index] = place
        if self.section:
            starts = list(titles)
            above = [titles[starts[bisect_left(starts, index) - 1]] for index in kept]
            texts = [title[0] if title else "" for title in above]
            moved = {index: title[1] for index, title in enumerate(above) if title}
            result.sections = Strip("", min(self.declared), result.numbers, texts, moved)
        if self.sheet.hidden:
            self.report.hidden += len(self.sheet.hidden.intersection(result.numbers))
        if struck := self.sheet.marked("struck"):
            self.report.struck += sum(
                any(strip.values[index] != "" and strip.place(index) in struck for strip in result.strips.values())
                for index in range(len(kept))
            )

    def _suspects(self, chunk: Chunk, strips: dict[int, Strip]) -> set[int]:
        """The rows that deserve a closer look, found a column at a time."""
        numbers = range(chunk.top, chunk.top + len(chunk.rows))
        if not self._sampled:
            self._sample(strips)
        suspects: set[int] = set()
        for special in (self._totals, self.sheet.hidden if self.skips_hidden else ()):
            if special:
                suspects.update(number - chunk.top for number in numbers if number in special)
        wordy = [strips[column] for column in self._wordy if column in self.declared]
        if chunk.borrowed:
            for index, number in enumerate(numbers):
                borrowed = chunk.borrowed.get(number)
                if borrowed and sum(one.values[index] != "" and one.column not in borrowed for one in wordy) < 2:
                    suspects.add(index)
        # A row with one value at most has a gap in one of any two columns.
        for strip in sorted((strips[column] for column in self.declared), key=lambda strip: strip.gaps)[:2]:
            if strip.gaps:
                suspects.update(index for index, raw in enumerate(strip.values) if raw == "")
        # A row of totals has words in one column at most. It leaves gaps in the others, or fills them with dashes.
        first = strips[min(self.declared)]
        for strip in strips.values() if sum(not strip.gaps for strip in wordy) < 2 else [first]:
            if _mentions(strip, HINTS):
                suspects.update(_having(strip.values, label_of))
        for strip in wordy:
            if strip.gaps and strip.column in self.needed:
                suspects.update(index for index, raw in enumerate(strip.values) if raw == "")
        if _mentions(first, self._header_hints):
            suspects.update(_having(first.values, lambda text: text.lower() in self._header_hints))
        return suspects

    def _sample(self, strips: dict[int, Strip]) -> None:
        """Learn which undeclared columns hold words or dates, which a row of totals leaves empty."""
        self._sampled = True
        for column, strip in strips.items():
            sample = next((raw for raw in strip.values if raw != ""), 0.0)
            if strip.header and column not in self.declared and not _is_amount(sample):
                self._wordy.add(column)

    def _examine(self, number: int, row: list[Raw], borrowed: dict[int, Place], result: Screened) -> RowKind | Label:
        """DATA, NOT_DATA, or the label of a row that may be a total."""
        if row.count("") == len(row):
            return RowKind.NOT_DATA
        texts = own_texts(row, borrowed, self.area)
        own = {column: text for column, text in texts.items() if column not in borrowed}
        if not own:
            return RowKind.NOT_DATA
        if number in self.sheet.hidden and self.skips_hidden:
            self.report.hidden += 1
            return self._skipped(number, _("hidden row"))
        if number in self._totals:
            return self._skipped(number, _("total row"))
        found = self.names.match(texts)
        if found and found.keys() >= self.header.found.keys():
            if all(column in found[name] for name, column in self.header.columns.items()):
                return self._skipped(number, _("repeated header"))
            if len(found) > 1:
                cause = _("The headers come again here, in other columns. Put them in the same order as above.")
                return self._refused(number, cause, result)
        kind = self._total_or_data(row, own)
        if kind is RowKind.TOTAL:
            return self._skipped(number, _("total row"))
        if self._is_left_out(number, row):
            return RowKind.NOT_DATA
        sources = {borrowed.get(column, (number, column)) for column in self.declared if show(row[column])}
        has_own = any(source[0] == number for source in sources)
        inside = [(column, text) for column, text in own.items() if column < self._span.stop]
        is_alone = len(inside) == 1 and all(source[0] == number for source in sources)
        if is_alone and type(row[inside[0][0]]) is str and kind is not Label.BLANK:
            [(column, text)] = inside
            if self.section and not (column in self.declared.keys() - self._wordy and _is_amount(text)):
                self.title = (text, (number, column))
                return self._skipped(number, _("section title"))
            if has_own and self._is_no_data(row, text, result.strips[column]):
                cause = _(
                    "“%(value)s” stands alone on its row, like a title or a note. "
                    "Complete the row, or move the text off the table."
                )
                return self._refused(number, cause % {"value": shorten(text)}, result, text)
        if not has_own:
            return self._skipped(number, _("no value in the expected columns"))
        return kind

    def _is_no_data(self, row: list[Raw], text: str, strip: Strip) -> bool:
        """Whether a text alone on its row cannot be a row whose other cells were left empty."""
        filled = {column for column in self.declared if show(row[column])}
        if len(filled) > 1 or self.needed - filled:
            return True
        return len(self.declared) > 1 and reads_like_a_note(text, strip.values)

    def _is_left_out(self, number: int, row: list[Raw]) -> bool:
        if self.skip and self.skip({name: plain(row[column]) for name, column in self.header.columns.items()}):
            self.report.skip(number, _("left out by the package"))
            return True
        return False

    def _total_or_data(self, row: list[Raw], own: dict[int, str]) -> RowKind | Label:
        """Beside an amount, "Total HT" is a TOTAL and "Chaise" is DATA. "Total Nord" may be either: Label.MAYBE."""
        is_alone = len(own) == 1
        own = {column: text for column, text in own.items() if text not in DASHES}
        words = [column for column in own if column < self._span.stop and not _is_amount(row[column])]
        if not words and self._wordy & self.needed and not any(show(row[column]) for column in self._wordy):
            return Label.BLANK  # as data it would be refused
        label = label_of(own[words[0]]) if len(words) == 1 else None
        others = self._wordy - set(words)
        has_code = any(column in own and column in self.declared for column in others)  # a number in a text column
        if label is None or has_code:
            return RowKind.DATA
        if is_alone and (label is Label.MAYBE or (label is Label.TOTAL and self.section)):
            return RowKind.DATA  # with no number beside it, it is a name: the Somme, or the section of a supplier
        if label is Label.CERTAIN or any(not show(row[column]) for column in self.needed):
            return RowKind.TOTAL
        return RowKind.TOTAL if label is Label.TOTAL and others - own.keys() else label

    def _skipped(self, number: int, reason: str) -> RowKind:
        self.report.skip(number, reason)
        return RowKind.NOT_DATA

    def _refused(self, number: int, cause: str, result: Screened, value: str = "") -> RowKind:
        result.problems.append((number, self.sheet.problem(cause, number, value=shorten(value, 200))))
        return RowKind.NOT_DATA


def _mentions(strip: Strip, hints: Iterable[str]) -> bool:
    words = (strip.text or JOINT.join([raw for raw in strip.values if type(raw) is str])).lower()
    # Looking for one letter is many times quicker than for a word, and a column of codes has few.
    return any(hint[-1:] in words and hint in words for hint in hints)


def _having(values: Sequence[Raw], test: Callable[[str], object]) -> list[int]:
    passed = {raw for raw in {raw for raw in values if type(raw) is str} if test(raw)}
    return [index for index, raw in enumerate(values) if type(raw) is str and raw in passed] if passed else []


def _is_amount(raw: Raw) -> bool:
    return read_number(tidy(raw)) is not None if type(raw) is str else type(raw) in (int, float)

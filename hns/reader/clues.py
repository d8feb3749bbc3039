"""What a person would notice about one row: its shape, its label, its numbers, its look, and the rows around it."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import islice, takewhile

from hns.reader.books import Sheet
from hns.reader.kinds import Kind
from hns.reader.labels import Label, label_of
from hns.reader.lines import Line, Window
from hns.reader.shape import Shape
from hns.reader.sums import Fit, Ledger
from hns.reader.values import DASHES, is_unreadable, looks_like_a_code, show

_REMARK = re.compile(r"\(?[*†¹²³]|\(\w\) |n\.? ?b\b|\W+$|(\S+ ){3,}\S+[.!]$|(\S+ ){11}|.*\w ?: \S+ \S+ \S", re.I | re.S)
_SPACED_CODE = re.compile(r"\S{1,3}( \d\S{0,6})+")  # "AB 12"
LOOK_AHEAD = 40  # rows that are not empty
_QUICK_TO_ADD = 2000  # rows


class Outcome(Enum):
    DATA = auto()
    EMPTY = auto()
    TOTAL = auto()  # or any other figure that is worked out from the data
    TITLE = auto()  # of a section
    NOTE = auto()
    SECOND_LINE = auto()  # of a description
    REPEATED_HEADER = auto()
    DECORATION = auto()  # a rule, the banner of a printed page, the next table's title
    UNFILLED = auto()  # a spare line of a form
    NOTHING_READ = auto()  # its values are all in other columns
    OTHER_TABLE = auto()
    # These three are errors.
    STRAY_TEXT = auto()
    MOVED_HEADER = auto()
    UNDECIDED = auto()  # as likely a total as data


@dataclass
class Context:
    """The table as it has been read so far."""

    sheet: Sheet
    window: Window
    shape: Shape
    ledger: Ledger
    needed: Collection[int]  # the columns that may not be empty
    asides: deque[tuple[int, Outcome]] = field(default_factory=lambda: deque(maxlen=2))  # neither data nor empty
    total_count: int = 0
    spaced_count: int = 0  # rows of data that follow an empty one
    group_end: int = 0  # the last row of the latest group whose total stands above it
    sum_row: int = 0  # the latest whose amount was seen to add up those above
    is_closed: bool = False  # by its grand total


class Clues:
    """Each is worked out when first asked for, since a few take another pass over the file."""

    def __init__(self, context: Context, line: Line) -> None:
        self.context = context
        self.shape = context.shape
        self.line = line
        last = self.shape.columns[-1]  # a label may stand left of the first header, but not right of the last
        self.own = {column: raw for column, raw in line.own.items() if column <= last}

    # Its shape

    @cached_property
    def words(self) -> dict[int, str]:
        """What is neither an amount nor a dash."""
        wordy = self.shape.wordy
        readable = ((column, raw) for column, raw in self.own.items() if not is_unreadable(raw))
        found = {at: show(raw) for at, raw in readable if at in wordy or self.shape.kind_at(at, raw) is not Kind.NUMBER}
        return {column: text for column, text in found.items() if text not in DASHES}

    @cached_property
    def amounts(self) -> dict[int, float]:
        return self.context.ledger.amounts(self.line)

    @cached_property
    def lacks(self) -> list[int]:
        return self.shape.lacks(self.line)

    @cached_property
    def misfits(self) -> list[int]:
        return self.shape.misfits(self.line)

    @cached_property
    def is_named(self) -> bool:
        """Whether it has a code or a date of its own. A subtotal may repeat that of the row above."""
        column = self.shape.identifying or 0
        return self.shape.is_named(self.line) and self.line.own[column] != self.above.cells.get(column)

    @cached_property
    def is_full(self) -> bool:
        """Whether it has words wherever data has, and in several columns. With one, the shape tells nothing."""
        wordy = self.shape.wordy
        has_several = sum(column in wordy and not text.startswith("*") for column, text in self.words.items()) > 1
        return has_several and not self.misfits and not any(column in wordy for column in self.lacks)

    @cached_property
    def is_foreign(self) -> bool:
        """Whether its shape is not that of data with a cell left empty."""
        lacking = [column for column in self.lacks if column in self.shape.wordy]
        if self.shape.usual[:1] and self.shape.usual[0] in self.lacks:
            return True
        naming = self.shape.naming
        is_miscoded = naming in self.shape.codes and naming in self.words and not self._is_code(self.words[naming])
        return len(lacking) > 1 or bool(self.lacks and (self.misfits or is_miscoded)) or naming in self.misfits

    @cached_property
    def lacks_needed(self) -> bool:
        return any(show(self.line.cells.get(column, "")) in ("", *DASHES) for column in self.context.needed)

    @cached_property
    def repeats_above(self) -> bool:
        """Whether its words, a label aside, are all those of the row above."""
        return self.repeats(self.above)

    def repeats(self, line: Line) -> bool:
        others = [column for column, text in self.words.items() if not label_of(text)]
        return bool(others) and all(self.own[column] == line.cells.get(column) for column in others)

    def _is_code(self, text: str) -> bool:
        return looks_like_a_code(text) or bool(_SPACED_CODE.fullmatch(text))

    # Its words

    @cached_property
    def label(self) -> Label | None:
        labels = {label_of(text) for text in self.words.values()}
        return next((label for label in Label if label in labels), None)

    @cached_property
    def name(self) -> str:
        """What to call it in a question, and in the answer: not its group's name, if it has words of its own."""
        texts = [self.words[at] for at in sorted(self.words, key=lambda at: self.own[at] == self.above.cells.get(at))]
        return next((text for text in texts if label_of(text)), texts[0] if texts else "")

    @cached_property
    def remarks(self) -> list[str]:
        """Its texts that have a footnote's mark, or are sentences."""
        return [text for text in self.words.values() if _REMARK.match(text)]

    def is_out_of_place(self, column: int) -> bool:
        """Whether a lone text is not what would name a row of data."""
        if column != self.shape.naming or self.shape.kinds[column] is not Kind.TEXT:
            return not self.shape.is_named(self.line)
        return column in self.shape.codes and not self._is_code(self.words[column])

    # Its numbers

    @cached_property
    def has_formula(self) -> bool:
        """Whether one of its cells adds up others of its own column."""
        summing = self.context.sheet.summing_rows
        first_rows = {line.number for line in self.shape.sample[:2]}  # where it numbers the rows, they all have one
        return self.line.number in summing and not (len(first_rows) > 1 and first_rows <= summing)

    @property
    def may_be_sum(self) -> bool:
        return self.line.number == self.context.sum_row

    @cached_property
    def fit(self) -> Fit:
        ledger = self.context.ledger
        is_far = self.line.number > ledger.position + _QUICK_TO_ADD
        if not self.amounts or (is_far and not (self.label or self.lacks or self.may_be_sum or self._is_outsized())):
            return Fit()
        return ledger.fit_above(self.line)

    @cached_property
    def group(self) -> tuple[Fit, int]:
        """How it adds up the rows under it, as a pivot table's groups do, and the last of those."""
        others = takewhile(lambda other: len(other.own) > 1 and not other.label, self.below())
        return (
            self.context.ledger.fit_below(self.line, (other.line for other in others)) if self.amounts else (Fit(), 0)
        )

    def _is_outsized(self) -> bool:
        ledger = self.context.ledger
        sampled = [ledger.amounts(line) for line in self.shape.sample]
        return any(abs(one) > sum(abs(row.get(at, 0)) for row in sampled) for at, one in self.amounts.items())

    # Its look

    @cached_property
    def is_bold(self) -> bool:
        """In bold, where data is not."""
        bold = self.context.sheet.marked("bold")
        column = next(iter(self.own))
        is_usual = 2 * sum((line.number, column) in bold for line in self.shape.sample) > len(self.shape.sample)
        return (self.line.number, column) in bold and not is_usual

    @cached_property
    def dress(self) -> tuple[object, ...]:
        """What titles of one level share."""
        return next(iter(self.own)), bool(self.line.merged), self.name.isupper(), self.is_bold

    # The rows around it

    @cached_property
    def above(self) -> Line:
        return self.context.window.line(self.line.number - 1)

    @cached_property
    def is_after_gap(self) -> bool:
        """An empty row sets nothing apart in a table that has one after each row."""
        return not self.above.cells and self.shape.count > 2 * self.context.spaced_count

    @cached_property
    def follows(self) -> Outcome:
        """What the last row above it that is not empty turned out to be."""
        earlier = (aside for aside in reversed(self.context.asides) if aside[0] < self.line.number)
        number, outcome = next(earlier, (0, Outcome.DATA))
        return outcome if number and not self.context.window.has_lines(number + 1, self.line.number) else Outcome.DATA

    @cached_property
    def ends_block(self) -> bool:
        is_spaced = self.context.spaced_count * 2 >= self.shape.count
        return not (next(self.below(1), None) if is_spaced else self.context.window.line(self.line.number + 1).cells)

    def below(self, most: int | None = None) -> Iterator["Clues"]:
        others = (Clues(self.context, line) for line in islice(self.context.window.below(self.line.number), most))
        return (other for other in others if other.own)

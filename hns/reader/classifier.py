"""What each row under a header is. The survey of a new file and every import ask here, and so agree."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from hns.reader.clues import Clues, Context, Outcome
from hns.reader.headers import Header
from hns.reader.kinds import Kind, kind_of
from hns.reader.labels import Label
from hns.reader.lines import Line
from hns.reader.names import Names
from hns.reader.shape import LEARNED_ROWS
from hns.reader.totals import DATA, LIKELY_TOTAL, TOTAL, Verdict, closes_table, heads_group, judge
from hns.reader.values import show
from hns.text import squeeze

_LOOK_AHEAD = 40  # rows that are not empty


class Trait(Enum):
    """What sets a title apart from a row with nothing but its name."""

    PLACE = auto()
    BOLD = auto()
    CAPITALS = auto()


@dataclass(frozen=True)
class Answers:
    """What a package has said of the rows that would raise a doubt."""

    totals: Collection[str] = ()
    not_totals: Collection[str] = ()
    until: str | None = None


@dataclass
class Classifier:
    """Is given a table's rows from the top down. Those that it is not given count as data."""

    context: Context
    header: Header
    names: Names
    read: Collection[int]  # the columns that the package takes
    answers: Answers
    has_sections: bool
    is_surveying: bool = False  # no declaration vouches for the columns' types, so a likely second table is one
    _title_traits: list[set[Trait]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._totals = {*map(squeeze, self.answers.totals)}
        self._not_totals = {*map(squeeze, self.answers.not_totals)}
        self._header_rows = [self._outline(line) for line in self.header.lines]
        # A printed report heads each page as it did the first, with another page number.
        titles = [line for line in self.header.above if 1 < len(line.cells) <= len(self.header.texts) / 2]
        self._banners = {self._banner(line) for line in titles}

    def classify(self, line: Line) -> tuple[Verdict, Clues]:
        context, row = self.context, Clues(self.context, line)
        verdict = self._verdict(row)
        if verdict.outcome is Outcome.DATA:
            context.spaced_count += 0 < context.shape.count < LEARNED_ROWS and not row.above.cells
            context.shape.learn(line)
        elif verdict.outcome is not Outcome.NOTHING_READ and (line.own or not line.cells):
            context.ledger.mark_break(line.number)
            if verdict.outcome is Outcome.TOTAL:
                context.is_closed |= closes_table(row)
            elif verdict.outcome in (Outcome.TITLE, Outcome.REPEATED_HEADER):
                context.is_closed = False
            context.total_count += verdict.outcome is Outcome.TOTAL
            if line.own:
                context.last_aside = (line.number, verdict.outcome)
        return verdict, row

    def _verdict(self, row: Clues) -> Verdict:
        line = row.line
        if not line.own:
            return Verdict(Outcome.EMPTY)
        if not row.own:
            return Verdict(Outcome.NOTHING_READ)
        if any(area.top <= line.number <= area.bottom and area.meets(self.read) for area in self.context.sheet.totals):
            return TOTAL
        if as_header := self._as_header(line):
            return Verdict(as_header)
        if len(line.own) > 1 and (line.is_rule or self._banner(line) in self._banners):
            return Verdict(Outcome.DECORATION)
        if (self._totals or self._not_totals) and (name := squeeze(row.name)) in self._totals | self._not_totals:
            return TOTAL if name in self._totals else DATA
        if self._starts_table(row):
            return Verdict(Outcome.OTHER_TABLE, is_sure=False)
        if heads_group(row):
            self.context.group_end = row.group[1]
            return Verdict(Outcome.TITLE) if self.has_sections else TOTAL
        is_alone = len(row.own) == len(row.words) == 1 and len(self.context.shape.columns) > 1
        has_merged_values = any(column in self.read for column in line.cells.keys() - line.own.keys())
        verdict = self._lone_text(row) if is_alone and not has_merged_values else judge(row, self._is_last)
        is_read = any(column in self.read for column in (*line.own, *line.merged))
        return verdict if is_read or verdict.outcome not in _OF_ITS_OWN else Verdict(Outcome.NOTHING_READ)

    # Headers

    def _outline(self, line: Line) -> dict[int, str]:
        return {at: squeeze(text) for at, text in line.texts.items() if at in self.header.span}

    def _banner(self, line: Line) -> tuple[object, ...]:
        return show(next(iter(line.cells.values()))), *line.cells

    def _as_header(self, line: Line) -> Outcome | None:
        """Whether it is the header again, the header with a section's title in its first cell, or the next table's."""
        outline = self._outline(line)
        if outline in self._header_rows and any(kind_of(raw) is Kind.TEXT for raw in line.own.values()):
            return Outcome.REPEATED_HEADER
        if self._is_announced(line):
            return Outcome.OTHER_TABLE
        if self.has_sections and is_retitled(outline, self._header_rows[-1]) and self.context.shape.misfits(line):
            return Outcome.TITLE
        found = self.names.match_row(line.texts)
        if not found or not found.keys() >= self.header.found.keys():
            return None
        if all(column in found[name] for name, column in self.header.columns.items()):
            return Outcome.REPEATED_HEADER
        return Outcome.MOVED_HEADER if len(found) > 1 else None

    def _is_announced(self, line: Line) -> bool:
        until = self.answers.until
        return bool(until) and len(line.cells) > 1 and squeeze(until or "") in map(squeeze, line.texts.values())

    def _starts_table(self, row: Clues) -> bool:
        """Whether the row, set apart from the data above, heads columns of another sort."""
        shape, line = self.context.shape, row.line
        is_apart = len(row.above.own) < 2 or row.follows is Outcome.TOTAL
        if len(line.own) < 2 or not shape.count or not (is_apart or len(row.misfits) > 1):
            return False
        below = next(self.context.window.below(line.number), None)
        if below is None or len(below.cells) < 2 or below.number > line.number + 2 or shape.is_named(line):
            return False
        if len({*line.texts.values()}) < 2 or row.label is Label.CERTAIN or row.has_formula:
            return False
        if any(kind_of(raw) is not Kind.TEXT for raw in line.own.values()):  # years or quantities may be headers
            has_same_corner = is_apart and self._outline(line).get(shape.columns[0], "") == self._header_rows[-1].get(
                shape.columns[0]
            )
            is_plain = not (row.label or row.lacks or row.fit.match or row.group[0].match)
            return has_same_corner or (is_apart and is_plain and self._is_dressed_as_header(row, below))
        # A word that a column holds more than once stands for a value, as "on request" does.
        others = [
            *(other for other in shape.sample if other.number < line.number),
            *(other.line for other in row.below(_LOOK_AHEAD)),
        ]
        misfits = [at for at in row.misfits if all(other.cells.get(at) != line.own[at] for other in others)]
        has_several = len({line.own[column] for column in misfits}) > 1
        if not is_apart:
            return has_several and misfits == row.misfits and not row.lacks and not shape.misfits(below)
        is_wider = min(max(line.own), max(below.own)) > max(
            max(other.cells) for other in [*self.header.lines, *shape.sample]
        )
        retyped = [
            column
            for column in line.own
            if kind_of(below.cells.get(column, "")) in (Kind.NUMBER, Kind.DATE)
            and shape.kinds.get(column, Kind.TEXT) is Kind.TEXT
            and all(kind_of(raw) is Kind.TEXT for raw in shape.values.get(column, ()))
            and column not in shape.codes
        ]
        if retyped or has_several or is_wider or self._is_dressed_as_header(row, below):
            return True
        return self.is_surveying and bool(misfits) and not self._title_traits and not shape.misfits(below)

    def _is_dressed_as_header(self, row: Clues, below: Line) -> bool:
        bold = self.context.sheet.marked("bold")
        is_all_bold = all((row.line.number, column) in bold for column in row.line.own)
        return is_all_bold and row.is_bold and not any((below.number, column) in bold for column in below.own)

    def _is_other_header(self, row: Clues) -> bool:
        as_header = self._as_header(row.line)
        return as_header is Outcome.OTHER_TABLE or (as_header is None and self._starts_table(row))

    def _is_last(self, row: Clues) -> bool:
        """Whether no row of data comes after this one."""
        for other in row.below(_LOOK_AHEAD):
            if self._is_other_header(other):
                break
            is_like_data = len(other.own) > 1 and not (other.label or other.is_foreign or other.misfits)
            if other.is_named or (is_like_data and (len(row.own) == 1 or not other.lacks)):
                return False
        return True

    # A text alone on its row

    def _lone_text(self, row: Clues) -> Verdict:
        [(column, text)] = row.words.items()
        if row.line.is_rule:
            return Verdict(Outcome.DECORATION)
        is_placed_apart = bool(row.line.merged) or row.is_out_of_place(column)
        if not is_placed_apart and self.context.shape.is_named(row.line):
            return DATA
        is_last = self._is_last(row)
        if row.label is Label.CERTAIN or (row.label is Label.TOTAL and (is_last or not self.has_sections)):
            return TOTAL if row.label is Label.CERTAIN or is_placed_apart else LIKELY_TOTAL
        is_apart = row.is_after_gap or row.follows in (Outcome.NOTE, Outcome.TOTAL)
        may_be_note = is_apart or column in self.read or column <= self.context.shape.columns[0]
        if is_last and self._heads_next_table(row):
            return Verdict(Outcome.DECORATION)
        is_bare = len(row.lacks) > 1
        opens_notes = is_bare and not row.ends_block and all(len(other.own) < 3 for other in row.below(1))
        if may_be_note and (row.remarks or (is_last and (is_apart or is_placed_apart or opens_notes))):
            return Verdict(Outcome.NOTE)
        if not is_last and self._goes_on_from_above(row, text, column):
            return Verdict(Outcome.NOTE)
        if self.has_sections and not is_last and (title := self._as_title(row, text, is_placed_apart)):
            return title
        is_data = not (
            row.lacks_needed or row.line.merged or (is_placed_apart and " " in text and column in row.shape.codes)
        )
        return Verdict(Outcome.DATA, is_sure=not (is_last and is_bare)) if is_data else Verdict(Outcome.STRAY_TEXT)

    def _goes_on_from_above(self, row: Clues, text: str, column: int) -> bool:
        """Whether it is the second line of a description, in a table that no title opened."""
        shape = self.context.shape
        is_under_words = column != shape.naming and shape.kinds.get(column) is Kind.TEXT and column in row.above.cells
        if not is_under_words or column not in self.read or row.line.merged or text.isupper():
            return False
        expects_titles = bool(self._title_traits) or (self.has_sections and not self.is_surveying)
        return (text[0].islower() or not expects_titles) and not row.is_bold

    def _heads_next_table(self, row: Clues) -> bool:
        below = next(row.below(1), None)
        if below is None or row.remarks or below.line.number > row.line.number + 1 + row.is_after_gap:
            return False
        return self._is_other_header(below)

    def _as_title(self, row: Clues, text: str, is_placed_apart: bool) -> Verdict | None:
        """None if the titles above all had a trait, and this one has none."""
        names = [show(raw) for raw in self.context.shape.values.get(next(iter(row.words)), ())]
        seen = {
            Trait.PLACE: is_placed_apart,
            Trait.BOLD: not is_placed_apart and row.is_bold,
            Trait.CAPITALS: text.isupper() and not any(name.isupper() for name in names),
        }
        traits = {trait for trait, is_seen in seen.items() if is_seen}
        below = next(row.below(1), None)
        is_headed = below is not None and self._as_header(below.line) is Outcome.REPEATED_HEADER
        if not (traits or is_headed or row.is_after_gap) and self._title_traits and all(self._title_traits):
            return None
        self._title_traits = [*self._title_traits[-20:], traits]
        return Verdict(Outcome.TITLE, is_sure=bool(traits) or is_headed)


def is_retitled(row: dict[int, str], header: dict[int, str]) -> bool:
    """Whether the row is the header but for its first cell, where some lists name each family of products."""
    return len(header) > 1 and row.keys() == header.keys() and list(row.values())[1:] == list(header.values())[1:]


_OF_ITS_OWN = (Outcome.DATA, Outcome.STRAY_TEXT, Outcome.UNDECIDED)

"""What each row under a header is. The survey of a new file and every import ask here, and so agree."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from hns.reader.clues import LOOK_AHEAD, Clues, Context, Outcome
from hns.reader.headers import Header
from hns.reader.kinds import Kind
from hns.reader.labels import Label
from hns.reader.lines import Line
from hns.reader.names import Names
from hns.reader.seams import Seams
from hns.reader.shape import LEARNED_ROWS
from hns.reader.totals import DATA, LIKELY_TOTAL, TOTAL, Verdict, closes_table, heads_group, judge
from hns.reader.values import DASHES, show
from hns.text import squeeze

_OF_ITS_OWN = (Outcome.DATA, Outcome.STRAY_TEXT, Outcome.UNDECIDED)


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
        self._seams = Seams(self.header, self.names, self.answers.until, has_sections=self.has_sections)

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
                context.asides.append((line.number, verdict.outcome))
        return verdict, row

    def _verdict(self, row: Clues) -> Verdict:
        line = row.line
        if not line.own:
            return Verdict(Outcome.EMPTY)
        if not row.own:
            return Verdict(Outcome.NOTHING_READ)
        if any(area.top <= line.number <= area.bottom and area.meets(self.read) for area in self.context.sheet.totals):
            return TOTAL
        if as_header := self._seams.as_header(row):
            return Verdict(as_header)
        if len(line.own) > 1 and (line.is_rule or self._seams.is_banner(line) or _numbers_the_columns(row)):
            return Verdict(Outcome.DECORATION)
        if self._is_unfilled(row):
            return Verdict(Outcome.UNFILLED)
        if (self._totals or self._not_totals) and (answer := self._answer(row)):
            return answer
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

    def _answer(self, row: Clues) -> Verdict | None:
        """A package knows a row by its name, or by its first words."""
        for name in map(squeeze, [row.name, *list(row.words.values())[:1]]):
            if name in self._totals or name in self._not_totals:
                return TOTAL if name in self._totals else DATA
        return None

    def _is_unfilled(self, row: Clues) -> bool:
        """Whether it is a spare line of a form: dashes, the zeros of its formulas, and perhaps its rank."""
        shape = row.shape
        said = [column for column, raw in row.own.items() if show(raw) not in ("0", *DASHES)]
        if len(said) > 1 or row.line.cells.keys() - row.own.keys():
            return False
        goes_on = row.follows is Outcome.UNFILLED
        if not said:
            is_dashes = all(raw in DASHES for raw in row.own.values())
            has_no_name = (is_dashes or shape.naming in row.lacks) and shape.naming not in row.own
            return (goes_on or has_no_name) and row.own.get(shape.columns[0], DASHES[0]) in DASHES
        ranks = [show(line.cells.get(said[0], "")) for line in [*shape.sample[:2], row.line]]
        is_ranked = said == shape.columns[:1] and ranks[:2] == ["1", "2"] and ranks[-1].isdecimal()
        if not is_ranked or all(column in row.own for column in shape.wordy):
            return False
        return goes_on or any(other.own.keys() == row.own.keys() for other in row.below(1))

    def _starts_table(self, row: Clues) -> bool:
        return self._seams.starts_table(row, readily=self.is_surveying and not self._title_traits)

    def _is_other_header(self, row: Clues) -> bool:
        as_header = self._seams.as_header(row)
        return as_header is Outcome.OTHER_TABLE or (as_header is None and self._starts_table(row))

    def _is_last(self, row: Clues) -> bool:
        """Whether no row of data comes after this one."""
        for other in row.below(LOOK_AHEAD):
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
        if is_last and self._heads_next_table(row):
            return Verdict(Outcome.DECORATION)
        if self._goes_on_from_above(row, text, column):  # no note: it is for those who may see that row and column
            return Verdict(Outcome.SECOND_LINE, is_sure=text[0].islower() or bool(row.remarks))
        if self._is_footnote(row, is_placed_apart) if is_last else self._is_remark(row):
            return Verdict(Outcome.NOTE)
        if self.has_sections and not is_last and (title := self._as_title(row, text, is_placed_apart)):
            return title
        is_phrase_among_codes = is_placed_apart and " " in text and column in row.shape.codes
        if row.lacks_needed or row.line.merged or is_phrase_among_codes:
            return Verdict(Outcome.STRAY_TEXT)
        return Verdict(Outcome.DATA, is_sure=not is_last or len(row.lacks) < 2)

    def _is_footnote(self, row: Clues, is_placed_apart: bool) -> bool:
        """Under the data. What belongs to a column that the package leaves out must not reach agents as a note."""
        if row.is_after_gap or row.follows in (Outcome.NOTE, Outcome.TOTAL):
            return True
        opens_notes = len(row.lacks) > 1 and not row.ends_block and all(len(one.own) < 3 for one in row.below(1))
        return self._is_in_sight(row) and (bool(row.remarks) or is_placed_apart or opens_notes)

    def _is_remark(self, row: Clues) -> bool:
        """Among the data."""
        if not (row.remarks and self._is_in_sight(row)):
            return False
        return not (self.has_sections and row.name[0].isalnum() and (row.name.isupper() or row.is_bold))

    def _is_in_sight(self, row: Clues) -> bool:
        return any(column in self.read or column <= row.shape.columns[0] for column in row.own)

    def _goes_on_from_above(self, row: Clues, text: str, column: int) -> bool:
        """Whether it is the second line of a description, in a table that no title opened."""
        shape = self.context.shape
        is_under_words = column != shape.naming and shape.kinds.get(column) is Kind.TEXT and column in row.above.cells
        if (
            not is_under_words
            or row.follows not in (Outcome.DATA, Outcome.SECOND_LINE)
            or column not in self.read
            or row.line.merged
            or text.isupper()
            or text[0] in "*("
        ):
            return False
        expects_titles = bool(self._title_traits) or (self.has_sections and not self.is_surveying)
        return (text[0].islower() or bool(row.remarks) or not expects_titles) and not row.is_bold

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
        is_headed = below is not None and self._seams.as_header(below) is Outcome.REPEATED_HEADER
        is_subtitle = row.follows is Outcome.TITLE and len(row.lacks) > 1
        if (
            not (traits or is_headed or is_subtitle or row.is_after_gap)
            and self._title_traits
            and all(self._title_traits)
        ):
            return None
        self._title_traits = [*self._title_traits[-20:], traits]
        return Verdict(Outcome.TITLE, is_sure=bool(traits) or is_headed)


def _numbers_the_columns(row: Clues) -> bool:
    """Official forms put 1, 2, 3 under their headers."""
    if row.shape.count or len(row.own) < 3 or not any(column in row.shape.wordy for column in row.own):
        return False
    return list(map(show, row.own.values())) == [str(rank) for rank in range(1, len(row.own) + 1)]

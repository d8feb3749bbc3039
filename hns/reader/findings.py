"""What a table holds besides its data: the rows left out, the notes, the doubts, and the outline of it all."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from hns import outline
from hns.doubts import Kind, Reading, doubt
from hns.i18n import gettext as _
from hns.reader import kinds
from hns.reader.books import Chunk, Sheet
from hns.reader.clues import Clues, Outcome
from hns.reader.labels import says_total
from hns.reader.lines import Line
from hns.reader.totals import Verdict
from hns.reader.values import show
from hns.report import TableReport, raise_doubt
from hns.text import shorten

MOST_NOTES = 50
NOTE_LENGTH = 1000

T = TypeVar("T")


class Findings:
    """`hidden` and `struck` are the package's word on such rows: "read", "skip", or None if it has given none."""

    def __init__(self, sheet: Sheet, table: str, *, hidden: str | None = None, struck: str | None = None) -> None:
        self.sheet = sheet
        self.report = TableReport(sheet.name, sheet.encoding)
        self._looks = {"hidden": hidden, "struck": struck}
        skips = [look for look, word in self._looks.items() if word == "skip"]
        self.outline = outline.Outline(table, sheet.name, skips=skips)
        self.struck_rows = {number for number, _column in sheet.marked("struck")}
        self.withheld = set(sheet.hidden_columns)  # the columns that some callers, or all, do not get
        self.titles: list[tuple[Verdict, Line]] = []  # the first few
        self.counts: Counter[Outcome] = Counter()  # of the rows that were classified
        self.subtitle_count = 0  # of titles right under another
        self.total_names: dict[int, str] = {}  # by row
        self.last_own_row = 0  # that is a total or a note
        self.next_table: Line | None = None

    def doubt(self, kind: Kind, reading: Reading, cell: object = "", value: str = "") -> None:
        raise_doubt(doubt(kind, reading, table=self.outline.table, sheet=self.sheet.name, cell=str(cell), value=value))

    def add(self, verdict: Verdict, row: Clues) -> None:
        outcome, line = verdict.outcome, row.line
        self.counts[outcome] += 1
        if outcome is Outcome.TOTAL and len(self.total_names) < outline.KEPT:
            self.total_names[line.number] = row.name
        if outcome in (Outcome.TOTAL, Outcome.NOTE, Outcome.SECOND_LINE):
            self.last_own_row = line.number
        if outcome is not Outcome.DATA and (reason := _reason(outcome)):
            self.report.skip(line.number, reason)
        if outcome is Outcome.TITLE:
            _keep(self.titles, (verdict, line))
            self.subtitle_count += row.follows is Outcome.TITLE
            if not verdict.is_sure:
                _keep(self.outline.sections, shorten(row.name, 200))
        elif outcome is Outcome.OTHER_TABLE:
            self.next_table = line
            if not verdict.is_sure:
                self.doubt(Kind.OTHER_TABLE, Reading.LEFT_OUT, line.number, row.name)
        elif not verdict.is_sure:
            reading = {Outcome.DATA: Reading.READ, Outcome.UNDECIDED: Reading.NONE}.get(outcome, Reading.LEFT_OUT)
            self.doubt(Kind.TOTAL, reading, line.number, row.name)
        if outcome is Outcome.NOTE:
            self.note(line.number, " ".join(self._in_sight(line)))
        elif outcome is Outcome.TOTAL:
            for remark in row.remarks:
                if remark in self._in_sight(line) and (remark != row.name or not (row.label or row.amounts)):
                    self.note(line.number, remark)

    def _in_sight(self, line: Line) -> list[str]:
        """Notes go to every caller, so none comes from a column that some of them do not get."""
        spread = {origin for column, origin in line.merged.items() if column not in self.withheld}
        return [show(raw) for column, raw in line.own.items() if column not in self.withheld or column in spread]

    def note(self, number: int, text: str) -> None:
        notes, text = self.outline.notes, shorten(text, NOTE_LENGTH)
        if text and number not in self.sheet.hidden and text not in notes and len(notes) < MOST_NOTES:
            notes.append(text)

    def note_titles(self, above: Sequence[Line]) -> None:
        for line in _titles(above):
            is_total = len(line.cells) > 1 and any(says_total(text) for text in line.texts.values())
            if not (is_total or line.number in self.sheet.summing_rows):  # its figures change with the data
                is_whole = self.withheld.isdisjoint(line.own)
                self.note(line.number, line.text if is_whole else " ".join(self._in_sight(line)))

    def skip_rest(self, chunk: Chunk, start: int) -> None:
        for index in range(start, len(chunk.rows)):
            if (row := chunk.rows[index]).count("") < len(row):
                self.report.skip(chunk.top + index, _reason(Outcome.OTHER_TABLE))

    def skips_for_its_look(self, line: Line, read: Collection[int]) -> bool:
        """Counts a hidden or struck row, and says whether the package leaves it out."""
        struck = self.sheet.marked("struck")
        is_hidden = line.number in self.sheet.hidden
        is_struck = line.number in self.struck_rows and any(
            (line.number, at) in struck for at in line.own if at in read
        )
        if not (is_hidden or is_struck):
            return False
        self.report.hidden += is_hidden
        self.report.struck += is_struck
        values = [raw for column, raw in line.cells.items() if column in read] or [""]
        name = shorten(" ".join(show(raw) for raw in [values[0], *filter(_is_text, values[1:3])]))
        cases = [
            ("hidden", is_hidden, Kind.HIDDEN_ROWS, _("hidden row")),
            ("struck", is_struck, Kind.STRUCK_ROWS, _("struck row")),
        ]
        for look, applies, kind, reason in cases:
            if applies:
                _keep(getattr(self.outline, look), name)
                if self._looks[look] is None:
                    self.doubt(kind, Reading.READ, line.number, name)
                if self._looks[look] == "skip":
                    self.report.skip(line.number, reason)
                    return True
        return False


def _keep(kept: list[T], item: T) -> None:
    if len(kept) < outline.KEPT:
        kept.append(item)


def _reason(outcome: Outcome) -> str:
    reasons = {
        Outcome.TOTAL: _("total row"),
        Outcome.TITLE: _("section title"),
        Outcome.NOTE: _("note"),
        Outcome.SECOND_LINE: _("second line of the row above"),
        Outcome.REPEATED_HEADER: _("repeated header"),
        Outcome.DECORATION: _("banner or rule"),
        Outcome.UNFILLED: _("line not filled in"),
        Outcome.NOTHING_READ: _("no value in the expected columns"),
        Outcome.OTHER_TABLE: _("another table"),
    }
    return reasons.get(outcome, "")


def _titles(above: Sequence[Line]) -> Iterator[Line]:
    """The lines above a header that speak of its table. Under another table, only those that stand right above."""
    lines = [line for line in above if not line.is_rule]
    if not _hold_a_table(lines):
        yield from lines
        return
    start = len(lines)
    while start and len(lines[start - 1].cells) == 1:
        start -= 1
        if not start or lines[start].number > lines[start - 1].number + 1:
            break
    yield from lines[start:]


def _hold_a_table(lines: Sequence[Line]) -> bool:
    """Rows of a table share three columns, or two with one sort of value. Labels beside their values are titles."""
    rows = [line for line in lines if not show(next(iter(line.cells.values()))).endswith(":")]
    if any(len(first.cells.keys() & second.cells.keys()) > 2 for first, second in pairwise(rows)):
        return True
    pairs = [
        line.cells[max(line.cells)] for line in rows if len(line.cells) == 2 == max(line.cells) - min(line.cells) + 1
    ]
    sorts = Counter(kinds.kind_of(raw) for raw in pairs[1:] if not kinds.stands_for_a_value(raw))
    return len(pairs) > 2 and max(sorts.values(), default=0) >= 0.8 * sorts.total()


def _is_text(raw: object) -> bool:
    return kinds.kind_of(raw) is kinds.Kind.TEXT

"""The rows under a header that no package has declared yet, sorted by the classifier that will import them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from hns.errors import Error
from hns.outline import is_dated
from hns.reader.books import Sheet
from hns.reader.classifier import Answers
from hns.reader.clues import Outcome
from hns.reader.columns import find_mark
from hns.reader.findings import Findings
from hns.reader.headers import Header
from hns.reader.kinds import Kind, kind_of
from hns.reader.lines import Line, lines_of
from hns.reader.names import LEVEL, Names, paths_of
from hns.reader.places import Area
from hns.reader.screening import Screen
from hns.reader.seams import is_retitled
from hns.reader.values import Raw
from hns.report import collect
from hns.text import squeeze

MAX_COLUMNS = 400
_SAMPLED_ROWS = 200


@dataclass
class Body:
    header: Header
    paths: dict[int, list[str]]  # the headers of each column that has some
    numbers: list[int]  # of the rows of data
    values: dict[int, list[Raw]]  # by column, headed or not
    findings: Findings
    has_sections: bool

    @property
    def next_table(self) -> Line | None:
        return self.findings.next_table

    @property
    def end(self) -> int:
        """Its last row, totals and notes included."""
        return max([self.header.number, self.findings.last_own_row, *self.numbers[-1:]])

    @property
    def has_titles_in_headers(self) -> bool:
        return any(is_retitled(line.texts, self.header.lines[-1].texts) for _verdict, line in self.findings.titles)

    @property
    def until(self) -> str | None:
        return self.next_table and _telling_text(self.next_table, self.header.lines)


def read_body(sheet: Sheet, area: Area, rows: list[Line], following: Line | None) -> Body:
    """Raises hns.Error if the lines of a text file cannot be told apart."""
    paths = paths_of(rows)
    if len(paths) > MAX_COLUMNS:
        paths = dict(islice(paths.items(), MAX_COLUMNS + 1))
    below = area._replace(top=rows[-1].number + 1)
    length = len(next(sheet.chunks(rows[-1].number, rows[-1].number)).rows[0])
    sample = islice(lines_of(sheet, below._replace(bottom=following.number - 1) if following else below), _SAMPLED_ROWS)
    columns = sorted({*paths, *_unheaded(paths, list(sample), length if sheet.separator else None)})
    texts = {column: LEVEL.join(path) for column, path in paths.items()}
    header = Header(sheet, area, rows, texts, length, {str(column): [column] for column in columns}, [])
    answers = Answers(until=following and _telling_text(following, rows))
    body = _read(header, paths, below, answers, has_sections=True)
    return (
        body
        if body.has_sections or not body.findings.titles
        else _read(header, paths, below, answers, has_sections=False)
    )


def _unheaded(paths: dict[int, list[str]], lines: list[Line], length: int | None) -> set[int]:
    """The columns beside the headers that hold values on the table's first rows."""
    rows = [line for line in lines if len(line.cells) > 1]
    rows = rows[: next((at for at in range(2, len(rows)) if rows[at].number > rows[at - 1].number + 2), None)]
    rows = rows[: next((at for at in range(2, len(rows)) if _is_a_wider_header(rows[at], rows[at - 1])), None)]
    filled = {column for line in rows for column in line.cells if length is None or column < length}
    return {column for column in filled - paths.keys() if min(paths) - 3 <= column <= max(paths) + 3}


def _is_a_wider_header(line: Line, above: Line) -> bool:
    return line.number > above.number + 1 and all(kind_of(raw) is Kind.TEXT for raw in line.cells.values())


def _read(header: Header, paths: dict[int, list[str]], area: Area, answers: Answers, *, has_sections: bool) -> Body:
    sheet = header.sheet
    findings = Findings(sheet, "")
    screen = Screen(
        header,
        area,
        partial(sheet.chunks, area.top, area.bottom),
        Names([]),
        {},
        findings,
        mark_of=partial(find_mark, sheet, area, {}, set()),
        answers=answers,
        section_count=int(has_sections),
        is_surveying=True,
    )
    numbers: list[int] = []
    values: defaultdict[int, list[Raw]] = defaultdict(list, {column: [] for column in header.columns.values()})
    with collect():  # the trial of the declaration will raise the doubts that remain
        for screened in screen:
            if broken := [fault for _number, fault in screened.problems if not fault["value"]]:
                raise Error.listing(broken)
            numbers += screened.numbers
            for column, strip in screened.strips.items():
                values[column] += strip.values
    return Body(
        header, paths, numbers, dict(values), findings, has_sections and _has_sections(header, findings, numbers)
    )


def _has_sections(header: Header, findings: Findings, numbers: list[int]) -> bool:
    """Titles that look no different from unfinished rows are believed if one opens the table."""
    titles = findings.titles
    if any(verdict.is_sure for verdict, _line in titles):
        return True
    if findings.counts[Outcome.REPEATED_HEADER] and titles:
        return True
    opens_table = bool(titles and numbers) and titles[0][1].number < numbers[0]
    return opens_table and (len(titles) > 1 or len(header.texts) > 2)


def _telling_text(other: Line, own: Sequence[Line]) -> str | None:
    """A header of the other table: if it can be, one that this table does not have, and that will last."""
    known = {squeeze(text) for line in own for text in line.texts.values()}
    words = [raw for raw in other.cells.values() if type(raw) is str and len(raw) <= 200 and squeeze(raw) not in known]
    return min(words, key=is_dated, default=next((raw[:200] for raw in other.cells.values() if type(raw) is str), None))

"""Where a sheet's tables are: side by side, and one under the other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice

from hns.errors import Error
from hns.i18n import gettext as _
from hns.reader.books import Sheet
from hns.reader.kinds import Kind, usual_kind
from hns.reader.lines import Line, lines_of
from hns.reader.places import FAR, Area
from hns.reader.seams import is_scale
from hns.survey.body import Body, read_body
from hns.survey.header import CANDIDATES, across_gap, first_header, with_levels
from hns.text import squeeze

MAX_TABLES = 20  # on a sheet
_BY_CHANCE = 5  # rows, that two tables side by side may both have


@dataclass
class Region:
    """A header and what stands under it."""

    id: str
    area: Area  # from the end of the table above, and between its neighbours
    header: list[Line]
    lines: list[Line]  # the area's first rows
    body: Body
    previous_header: int  # the row that heads the table above, or 0


class Regions:
    """`header_rows` gives, by a region's id, the header's row where a first survey chose wrong."""

    def __init__(self, sheet: Sheet, header_rows: Mapping[str, int]) -> None:
        self._sheet = sheet
        self._header_rows = header_rows
        self._count = 0

    def __iter__(self) -> Iterator[Region]:
        return islice(self._within(Area()), MAX_TABLES)

    def _within(self, area: Area) -> Iterator[Region]:
        previous_header = 0
        while lines := list(islice(lines_of(self._sheet, area), CANDIDATES * 3)):
            header, following = first_header(lines)
            header = across_gap(header, lines, self._sheet)
            if parts := _side_by_side(area, header, lines):
                for part in parts:
                    yield from self._within(part)
                area = area._replace(top=parts[0].bottom + 1)
                if parts[0].bottom >= area.bottom:
                    return
                continue
            self._count += 1
            name = f"{self._sheet.name}#{self._count}"
            if name in self._header_rows:
                header, following = self._chosen_header(area, self._header_rows[name]), None
            body = read_body(self._sheet, area, header, following)
            yield Region(name, area, header, lines, body, previous_header)
            previous_header = header[-1].number
            if body.next_table is None:
                return
            area = area._replace(top=body.end + 1)

    def _chosen_header(self, area: Area, number: int) -> list[Line]:
        around = area._replace(top=max(min(number, FAR) - 2, area.top))
        lines = list(islice(lines_of(self._sheet, around), CANDIDATES))
        if (line := next((line for line in lines if line.number == number), None)) is None:
            cause = _("Row %(number)d is empty, so it cannot be the header.") % {"number": number}
            raise Error.listing([self._sheet.problem(cause)])
        rows = with_levels(line, lines)
        return rows if any(row.merged for row in rows) else [row for row in rows if row.number >= number]


def _side_by_side(area: Area, header: list[Line], lines: list[Line]) -> list[Area]:
    """The areas of the tables that stand beside each other, if there are several."""
    block = [line for line in lines if line.number >= header[0].number]
    top = [line for line in block[:CANDIDATES] if len(line.cells) > 1]
    top = top[: next((at for at in range(3, len(top)) if top[at].number > top[at - 1].number + 1), None)]
    filled = sorted({column for line in top for column in (*line.cells, *line.merged)})
    runs = [[column for _at, column in run] for _key, run in groupby(enumerate(filled), lambda pair: pair[1] - pair[0])]
    runs = _repeats(header[-1], top) if len(runs) == 1 else runs
    starts = [
        right[0]
        for at, right in enumerate(runs)
        if at and _are_apart([c for run in runs[:at] for c in run], right, header, block)
    ]
    if not starts:
        return []
    gaps = {start - 1 for start in starts} - set(filled)
    crossing = next((line for line in block if len(line.cells) > 2 and gaps & line.cells.keys()), None)
    bottom = crossing.number - 1 if crossing else area.bottom
    edges = zip([area.left, *starts], [*(start - 1 for start in starts), area.right], strict=True)
    return [Area(area.top, left, bottom, right) for left, right in edges]


def _repeats(header: Line, lines: list[Line]) -> list[list[int]]:
    """A list that goes on to the right, under the same headers, with no empty column between."""
    columns, texts = list(header.cells), [squeeze(text) for text in header.texts.values()]
    width = texts.index(texts[0], 1) if texts[0] in texts[1:] else 0
    if width < 2 or texts != texts[:width] * (len(texts) // width) or not _holds_words(columns[width], lines[1:]):
        return []
    return [columns[start : start + width] for start in range(0, len(columns), width)]


def _are_apart(left: list[int], right: list[int], header: list[Line], lines: list[Line]) -> bool:
    """An empty column may also be a mere space within one table."""
    if len(left) < 2 or len(right) < 2:
        return False
    body = [line for line in lines if line.number > header[-1].number]
    rows = [{line.number for line in body if not line.cells.keys().isdisjoint(side)} for side in (left, right)]
    texts = [{squeeze(text) for at, text in header[-1].texts.items() if at in side} for side in (left, right)]
    if not (texts[0] and texts[1]):
        return True
    has_figures = all(any(not _holds_words(column, body) for column in side) for side in (left, right))
    if has_figures and _holds_thresholds(right[0], body, is_shorter=bool(rows[0] - rows[1])):
        return True
    if not _holds_words(right[0], body):  # other figures with no label belong to the rows on their left
        return bool(rows[1] - rows[0]) or squeeze(header[-1].texts.get(left[0], "?")) in texts[1]
    are_uneven = len(rows[0] ^ rows[1]) > 0.1 * len(rows[0] | rows[1])
    return are_uneven or bool(texts[0] & texts[1]) or (has_figures and len(rows[0]) <= _BY_CHANCE)


def _holds_thresholds(column: int, lines: list[Line], *, is_shorter: bool) -> bool:
    """Numbers that only rise or only fall from the first row on, without a gap, as those of quantity breaks do."""
    values = [line.cells[column] for line in lines if column in line.cells]
    numbers = [raw for line in lines[: len(values)] if isinstance(raw := line.cells.get(column), int | float)]
    steps = sorted({*numbers})
    if len(numbers) != len(values) or len(steps) < 2 or numbers not in (steps, steps[::-1]):
        return False
    is_round = len(steps) > 2 and is_scale(steps)  # else the list may merely be sorted by that column
    return is_round or (is_shorter and numbers == steps)


def _holds_words(column: int, lines: list[Line]) -> bool:
    return usual_kind(line.cells[column] for line in lines if column in line.cells) is Kind.TEXT

"""What a table's rows of data look like: what each column holds, and which ones they fill."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice

from hns.fields import Field
from hns.reader.kinds import Kind, kind_of, stands_for_a_value, usual_kind
from hns.reader.labels import label_of
from hns.reader.lines import Line
from hns.reader.numbers import without_unit
from hns.reader.values import DASHES, Raw, is_unreadable, looks_like_a_code, show
from hns.text import fold

LEARNED_ROWS = 200
_SAMPLED_ROWS = 40
_NEARLY_ALL = 0.9
_DECLARED: dict[type, Kind] = {
    **dict.fromkeys([int, Decimal, float], Kind.NUMBER),
    **dict.fromkeys([date, datetime], Kind.DATE),
    time: Kind.TIME,
    bool: Kind.TRUTH,
    str: Kind.TEXT,
}


class Shape:
    """Guessed from the first rows, then learned from those that turn out to be data, as a person reads down."""

    def __init__(self, columns: Collection[int], declared: Mapping[int, Field], lines: Iterable[Line]) -> None:
        self.columns = sorted(columns)
        self._declared = declared
        self.units = {column: field.column.unit for column, field in declared.items()}
        first = list(islice(lines, _SAMPLED_ROWS * 3))
        self.sample = _first_block(first, least_cells=min(len(columns), 2))
        self.values = {at: [line.cells[at] for line in self.sample if at in line.cells] for at in self.columns}
        for column, values in self.values.items():  # a column that starts further down
            values += (
                [] if values else [line.cells[column] for line in first if column in line.cells and len(line.cells) > 1]
            )
        self.kinds = {column: self._kind(column) for column in self.columns}
        self.amounts = [column for column in self.columns if self.kinds[column] is Kind.NUMBER]
        self.wordy = [column for column in self.columns if self.kinds[column] is not Kind.NUMBER]
        self.codes = {column for column in self.wordy if self._holds_codes(column)}
        self._empty = {column: {*map(fold, field.column.empty)} for column, field in declared.items()}
        self._dashed = {at for at, values in self.values.items() if sum(raw in DASHES for raw in values) > 1}
        self._filled: Counter[int] = Counter()
        self.count = 0
        self.usual = self._nearly_always(Counter(at for line in self.sample for at in line.cells), len(self.sample))

    def _kind(self, column: int) -> Kind:
        field = self._declared.get(column)
        if field and not field.column.parse and field.kind in _DECLARED:
            return _DECLARED[field.kind]
        return usual_kind(self.values[column])

    def _holds_codes(self, column: int) -> bool:
        values = self.values[column]
        codes = sum(looks_like_a_code(show(raw)) for raw in values)
        return self.kinds[column] is Kind.TEXT and codes > 0.8 * len(values)

    def _nearly_always(self, filled: Counter[int], count: int) -> list[int]:
        own = (at for at in self.columns if not (at in self._declared and self._declared[at].column.fill_down))
        return [column for column in own if count and filled[column] >= _NEARLY_ALL * count]

    def learn(self, line: Line) -> None:
        if self.count < LEARNED_ROWS and len(line.cells) >= min(len(self.columns), 2):
            self.count += 1
            self._filled.update(line.cells.keys())
            if self.count > 2:
                self.usual = self._nearly_always(self._filled, self.count)

    @property
    def naming(self) -> int | None:
        """The column that says what a row is about."""
        return next((at for at in self.usual if at in self.wordy), next(iter(self.wordy), None))

    def lacks(self, line: Line) -> list[int]:
        """The columns that data fills, and this row leaves empty or dashes out."""
        return [column for column in self.usual if column not in line.cells or self._is_dashed_out(column, line)]

    def _is_dashed_out(self, column: int, line: Line) -> bool:
        return line.cells[column] in DASHES and self.kinds[column] is Kind.TEXT and column not in self._dashed

    def kind_at(self, column: int, raw: Raw) -> Kind:
        return kind_of(without_unit(raw, self.units.get(column, "")))

    def misfits(self, line: Line) -> list[int]:
        """The columns of numbers or dates in which this row has something else."""
        return [
            column
            for column, raw in line.own.items()
            if self.kinds.get(column, Kind.TEXT) not in (Kind.TEXT, Kind.TRUTH, self.kind_at(column, raw))
            and not self._says_nothing(column, raw)
        ]

    def _says_nothing(self, column: int, raw: Raw) -> bool:
        return stands_for_a_value(raw) or is_unreadable(raw) or fold(show(raw)) in self._empty.get(column, ())

    @property
    def identifying(self) -> int | None:
        """The column of codes, or else of dates, that tells one row of data from the next."""
        return next((column for column in self.usual if column in self.codes), self.naming)

    def is_named(self, line: Line) -> bool:
        """Whether the row has a code or a date where data has its own."""
        column = self.identifying
        if column is None or column not in line.own:
            return False
        if column in self.codes:
            return looks_like_a_code(show(line.own[column]))
        return self.kinds[column] is Kind.DATE and kind_of(line.own[column]) is Kind.DATE


def _first_block(lines: Iterable[Line], least_cells: int) -> list[Line]:
    """The first rows with several values, down to a gap or a total: what comes after may be of another sort."""
    block: list[Line] = []
    previous = 0
    for line in lines:
        is_labelled = any(type(raw) is str and label_of(raw) for raw in line.own.values())
        is_total = is_labelled and (len(line.cells) < 3 or not block or len(line.cells) < len(block[-1].cells))
        if len(block) == _SAMPLED_ROWS or (len(block) > 1 and (is_total or line.number > previous + 1)):
            break
        if len(line.cells) >= least_cells and not (is_total or line.is_rule):
            block.append(line)
        previous = line.number
    return block

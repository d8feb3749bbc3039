"""A table of validated rows: found by its headers, screened, converted a column at a time, then checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from hns.database.loading import Batch
from hns.errors import Problem, Problems
from hns.fields import Field, fields_of
from hns.i18n import gettext as _
from hns.reader.books import Book, Sheet
from hns.reader.cells import Block, Origin, Strip
from hns.reader.columns import NUMBER_KINDS, ColumnReader, find_mark
from hns.reader.converters import Habits
from hns.reader.headers import Header, Names, find_header
from hns.reader.keys import Keys
from hns.reader.places import Area
from hns.reader.screening import Screen, Screened
from hns.reader.totals import Label, Sums
from hns.reader.validation import Converted, as_rows, as_stored, needs_rows
from hns.report import TableReport, record, warn
from hns.rows import Row

R = TypeVar("R", bound=Row)
T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    sheet: str | None
    range: str | None
    skip: Callable[[dict[str, Any]], object] | None
    hidden: str
    decimal: str | None
    date_order: str
    encoding: str | None

    def __post_init__(self) -> None:
        if self.hidden not in ("read", "skip"):
            raise ValueError('hidden is "read" or "skip".')


class Table(Generic[R]):
    """Rows stream from the file each time they are asked for.

    Once a row is wrong no more are given, but the reading goes on, so that one hns.Error lists all that is wrong.
    """

    def __init__(self, book: Book, model: type[R], options: Options) -> None:
        self.model = model
        self._options = options
        self._fields = fields_of(model)
        self._area = Area.parse(options.range)
        self._section = next((field for field in self._fields if field.column.section), None)
        self._names = Names(self._named_fields())
        self._header = self._find_header(book)
        self._is_reported = False

    def __iter__(self) -> Iterator[R]:
        for rows in self._read(partial(as_rows, self.model)):
            yield from rows

    def stored_batches(self, index_key: Callable[[], bool] | None = None) -> Iterator[Batch]:
        """The rows as columns for the database. No row object is made, unless the model's own code must see it.

        `index_key` is called after the last batch, and says whether the database found every key unique.
        """
        return self._read(partial(as_stored, self.model if needs_rows(self.model) else None), index_key)

    def _named_fields(self) -> Sequence[Field]:
        return self._fields

    def _find_header(self, book: Book) -> Header:
        return find_header(book, self._options.sheet, self._options.encoding, self._names, self._area)

    def _read(self, finish: Callable[[Converted], T], index_key: Callable[[], bool] | None = None) -> Iterator[T]:
        sheet = self._header.sheet
        absent = [field.header for field in self._names.fields if field.name not in self._header.found]
        report = TableReport(sheet.name, sheet.encoding, absent_columns=absent)
        if not self._is_reported:
            record(report)
            self._is_reported = True
        habits = self._habits()
        readers = [ColumnReader(field, habits) for field in self._fields]
        problems, totals = Problems(), _Totals(sheet, report)
        keys = Keys(sheet, readers, problems, may_wait=index_key is not None)
        for screened, block in self._blocks(report):
            converted = Converted(block, readers, screened.problems)
            if not block.subject:
                converted = totals.take_out(converted, screened)
            result = finish(converted)
            keys.check(converted)
            problems.add(*converted.listed_problems())
            report.rows += len(converted.block.numbers)
            if converted.block.numbers and not problems.count:
                yield result
        late = [*(problem for reader in readers for problem in reader.late_problems()), *totals.late_problems]
        if index_key and (problems.count or late or not index_key()):
            keys.catch_up()
        problems.add(*late)
        report.skipped.sort(key=lambda skipped: skipped["row"])
        problems.check()

    def _habits(self) -> Habits:
        columns = self._header.columns
        numeric = {columns[f.name] for f in self._fields if f.name in columns and f.kind in NUMBER_KINDS}
        body = self._area._replace(top=self._header.number + 1)
        marks = partial(find_mark, self._header.sheet, body, numeric, set(columns.values()))
        return Habits(self._header.sheet, self._options.decimal, self._options.date_order, marks)

    def _blocks(self, report: TableReport) -> Iterator[tuple[Screened, Block]]:
        header = self._header
        for screened in self._screen(header, self._area._replace(top=header.number + 1), {}, report):
            strips = {name: screened.strips[column] for name, column in header.columns.items()}
            yield screened, Block(header.sheet, screened.numbers, strips | self._sections(screened))

    def _sections(self, screened: Screened) -> dict[str, Strip]:
        return {f.name: screened.sections for f in self._fields if f.column.section and screened.sections}

    def _screen(self, header: Header, body: Area, others: dict[int, Field], report: TableReport) -> Screen:
        named = [(header.columns[field.name], field) for field in self._fields if field.name in header.found]
        needed = {column for column, field in named if not (field.optional or field.has_default or field.kind is bool)}
        hides = self._options.hidden == "skip"
        screen = Screen(
            header, body, self._names, dict(named) | others, needed, self._section, self._options.skip, hides, report
        )
        # Where each block repeats the header, the first block's title stands above it.
        above = header.above
        if self._section and above and len(above.texts) == 1:
            [(column, text)] = above.texts.items()
            if above.number == header.number - 1 or not self._section.optional:
                screen.title = (text, (above.number, column))
        return screen


class _Totals:
    """Takes out the rows that may be totals and whose numbers do add up the rows above."""

    def __init__(self, sheet: Sheet, report: TableReport) -> None:
        self._sheet = sheet
        self._report = report
        self._sums = Sums()
        self.late_problems: list[Problem] = []

    def take_out(self, converted: Converted, screened: Screened) -> Converted:
        numbers = converted.block.numbers
        amounts = {
            reader.field.name: converted.values[reader.field.name]
            for reader in converted.readers
            if reader.field.kind in NUMBER_KINDS and not reader.field.column.parse
        }
        totals, start, breaks = set(), 0, set(screened.breaks)
        for index in sorted({*screened.doubts, *breaks}):
            self._sums.add(amounts, start, index)
            start = index
            label = screened.doubts.get(index)
            if label and self._sums.are({name: values[index] for name, values in amounts.items()}, label):
                self._report.skip(numbers[index], _("total row"))
                totals.add(index)
                start += 1
            elif label in (Label.TOTAL, Label.MAYBE):
                remark = _("This row is labelled like a total but does not add up the rows above. It was read as data.")
                warn(remark, Origin(converted.block, index))
            if index in totals or index in breaks:
                self._sums.mark_break()
        self._sums.add(amounts, start, len(numbers))
        if numbers:
            self.late_problems = []
            if screened.doubts.get(last := len(numbers) - 1) is Label.TOTAL and last not in totals and amounts:
                cause = _(
                    "This last row is labelled as a total but is not the sum of the rows above. "
                    "Remove it if it is a total; if it is data, move it up."
                )
                self.late_problems = [self._sheet.problem(cause, numbers[last])]
        return converted.without(totals) if totals else converted

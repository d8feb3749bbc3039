"""A table of validated rows: found by its headers, screened, converted a column at a time, then checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from hns.database.loading import Batch
from hns.errors import Problems
from hns.fields import Field, fields_of
from hns.outline import Outline
from hns.reader.books import Book
from hns.reader.cells import Block, Strip
from hns.reader.columns import NUMBER_KINDS, ColumnReader, find_mark
from hns.reader.converters import Habits
from hns.reader.headers import Header, Names, find_header
from hns.reader.keys import IndexKey, Keys
from hns.reader.places import Area
from hns.reader.screening import Screen, Screened
from hns.reader.sums import Totals
from hns.reader.validation import Converted, as_rows, as_stored, needs_rows
from hns.report import TableReport, record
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
        self._report: TableReport | None = None
        self.sheet = self._header.sheet.name
        self.notes: list[str] = []  # titles above and footnotes below: complete once the rows have been read

    def __iter__(self) -> Iterator[R]:
        for rows, _block in self._read(partial(as_rows, self.model)):
            yield from rows

    def stored_batches(self, index_key: IndexKey | None = None) -> Iterator[tuple[Batch, Block]]:
        """The rows as columns for the database, each batch with the block of cells that it was read from.

        No row object is made, unless the model's own code must see it.
        """
        return self._read(partial(as_stored, self.model if needs_rows(self.model) else None), index_key)

    def _named_fields(self) -> Sequence[Field]:
        return self._fields

    def _find_header(self, book: Book) -> Header:
        return find_header(book, self._options.sheet, self._options.encoding, self._names, self._area)

    def _read(self, finish: Callable[[Converted], T], index_key: IndexKey | None = None) -> Iterator[tuple[T, Block]]:
        sheet = self._header.sheet
        absent = [field.header for field in self._names.fields if field.name not in self._header.found]
        report = TableReport(sheet.name, sheet.encoding, absent_columns=absent)
        outline = Outline(self.model.__name__, sheet.name, columns=list(self._header.texts.values()), absent=absent)
        if self._report is None:
            self._report = report
            record(report, outline)
        habits = self._habits()
        readers = [ColumnReader(field, habits) for field in self._fields]
        problems, totals = Problems(), Totals(sheet, report)
        keys = Keys(sheet, self._fields, problems, index_key)
        for screened, block in self._blocks(report):
            converted = totals.take_out(Converted(block, readers, screened.problems), screened)
            result = finish(converted)
            keys.check(converted)
            problems.add(*converted.listed_problems())
            report.rows += len(converted.block.numbers)
            if converted.block.numbers and not problems.count:
                yield result, converted.block
        late = [*(problem for reader in readers for problem in reader.late_problems()), *totals.late_problems]
        keys.finish(is_faulty=bool(late))
        problems.add(*late)
        report.skipped.sort(key=lambda skipped: skipped["row"])
        vars(self._report).update(vars(report))  # the first reading may have stopped short
        problems.check()

    def _habits(self) -> Habits:
        columns = self._header.columns
        numeric = {columns[f.name]: f.kind for f in self._fields if f.name in columns and f.kind in NUMBER_KINDS}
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

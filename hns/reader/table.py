"""A table of validated rows: found by its headers, screened, converted a column at a time, then checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from itertools import islice
from typing import Any, Generic, TypeVar

from hns.database.loading import Batch
from hns.errors import Problems
from hns.fields import Field, fields_of
from hns.outline import Outline
from hns.reader.books import Book, Chunk
from hns.reader.cells import Block, Strip
from hns.reader.classifier import Answers
from hns.reader.columns import NUMBER_KINDS, ColumnReader, find_mark
from hns.reader.converters import Habits
from hns.reader.findings import Findings
from hns.reader.headers import Header, find_header
from hns.reader.keys import IndexKey, Keys
from hns.reader.lines import Line
from hns.reader.misgivings import DateOrder, check_calculation, check_last_line
from hns.reader.names import Names
from hns.reader.numbers import marks_in
from hns.reader.places import Area
from hns.reader.screening import Screen, Screened
from hns.reader.validation import Converted, as_rows, as_stored, needs_rows
from hns.report import TableReport, record
from hns.rows import Row
from hns.text import squeeze

R = TypeVar("R", bound=Row)
T = TypeVar("T")


@dataclass(frozen=True)
class Options:
    sheet: str | None
    range: str | None
    language: str
    skip: Callable[[dict[str, Any]], object] | None = None
    decimal: str | None = None
    encoding: str | None = None
    # Those below answer doubts.
    date_order: str | None = None
    hidden: str | None = None
    struck: str | None = None
    calculation: str | None = None
    totals: Sequence[str] = ()
    not_totals: Sequence[str] = ()
    until: str | None = None

    def __post_init__(self) -> None:
        if not {self.hidden, self.struck} <= {None, "read", "skip"} or self.calculation not in (None, "stored"):
            raise ValueError('hidden and struck are "read" or "skip", and calculation is "stored".')
        if isinstance(self.totals, str) or isinstance(self.not_totals, str):
            raise ValueError("totals and not_totals are lists of labels.")


class Table(Generic[R]):
    """Rows stream from the file each time they are asked for.

    Once a row is wrong no more are given, but the reading goes on, so that one hns.Error lists all that is wrong.
    """

    def __init__(self, book: Book, model: type[R], options: Options) -> None:
        self.model = model
        self._book = book
        self._options = options
        self._fields = fields_of(model)
        self._area = Area.parse(options.range)
        self._section_fields = [field for field in self._fields if field.column.section]
        self._section = self._section_fields[-1] if self._section_fields else None
        self._names = Names(self._named_fields())
        self.header = self._find_header(book)
        self._recorded: tuple[TableReport, Outline] | None = None
        self.sheet = self.header.sheet.name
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
        sheet, options = self.header.sheet, self._options
        findings = self._start_findings()
        report = findings.report
        if self._recorded is None:
            self._recorded = (report, findings.outline)
            record(*self._recorded)
        habits = self._habits()
        readers = [ColumnReader(field, habits) for field in self._fields]
        dated = [field.name for field in self._fields if issubclass(field.kind, date) and not options.date_order]
        problems, date_order, last_number = Problems(), DateOrder(), -1
        keys = Keys(sheet, self._fields, problems, index_key)
        for screened, block in self._blocks(findings, habits):
            converted = Converted(block, readers, screened.problems)
            result = finish(converted)
            keys.check(converted)
            problems.add(*converted.listed_problems())
            date_order.see(block.strips[name] for name in dated if name in block.strips)
            report.rows += len(block.numbers)
            last_number = block.numbers[-1] if block.numbers else last_number
            if block.numbers and not problems.count:
                yield result, block
        late = [problem for reader in readers for problem in reader.late_problems()]
        keys.finish(is_faulty=bool(late))
        problems.add(*late)
        date_order.conclude(findings, options.language)
        check_last_line(findings, last_number)
        report.skipped.sort(key=lambda skipped: skipped["row"])
        findings.outline.rows = report.rows
        self.notes = findings.outline.notes
        for recorded, whole in zip(self._recorded, (report, findings.outline), strict=True):
            vars(recorded).update(vars(whole))  # the first reading may have stopped short
        problems.check()

    def _start_findings(self) -> Findings:
        header, options = self.header, self._options
        findings = Findings(header.sheet, self.model.__name__, hidden=options.hidden, struck=options.struck)
        restricted = (field.name for field in self._names.fields if field.column.is_restricted)
        findings.withheld |= {header.columns[name] for name in restricted if name in header.found}
        absent = [field.header for field in self._names.fields if field.name not in header.found]
        findings.report.absent_columns = findings.outline.absent = absent
        findings.outline.sheets = [name for name in self._book.names if name and not self._book.is_blank(name)]
        if not options.calculation:
            check_calculation(header.sheet)
        return findings

    def _habits(self) -> Habits:
        columns = self.header.columns
        numeric = {columns[f.name]: f.kind for f in self._fields if f.name in columns and f.kind in NUMBER_KINDS}
        body = self._area._replace(top=self.header.number + 1)
        marks = partial(find_mark, self.header.sheet, body, numeric, set(columns.values()))
        return Habits(self.header.sheet, self._options.decimal, self._options.date_order or "dmy", marks)

    def _blocks(self, findings: Findings, habits: Habits) -> Iterator[tuple[Screened, Block]]:
        header = self.header
        findings.outline.columns = [text for column, text in header.texts.items() if column in header.span]
        body = self._area._replace(top=header.number + 1)
        screen = self._screen(header, body, partial(header.sheet.chunks, body.top, body.bottom), {}, findings, habits)
        self._take_titles(screen, header.above, header.lines[0].number)
        for screened in screen:
            strips = {name: screened.strips[column] for name, column in header.columns.items()}
            yield screened, Block(header.sheet, screened.numbers, strips | self._sections(screened))

    def _sections(self, screened: Screened) -> dict[str, Strip]:
        return {field.name: strip for field, strip in zip(self._section_fields, screened.sections, strict=True)}

    def _answers(self) -> Answers:
        return Answers(self._options.totals, self._options.not_totals, self._options.until)

    def _screen(
        self,
        header: Header,
        body: Area,
        chunks: Callable[[], Iterator[Chunk]],
        others: dict[int, Field],
        findings: Findings,
        habits: Habits,
    ) -> Screen:
        named = {header.columns[field.name]: field for field in self._fields if field.name in header.found}
        needed = {at for at, field in named.items() if not _may_be_empty(field)}
        return Screen(
            header,
            body,
            chunks,
            self._names,
            named | others,
            findings,
            mark_of=cache(partial(_mark_of, habits, chunks)),
            needed=frozenset(needed),
            answers=self._answers(),
            section_count=len(self._section_fields),
            skip=self._options.skip,
        )

    def _take_titles(self, screen: Screen, above: Sequence[Line], top: int) -> None:
        """Where each block repeats the header, the first block's title stands above it or in its first cell."""
        section, first = self._section, min(self.header.columns.values(), default=0)
        corner = self.header.texts.get(first, "")
        if section and squeeze(corner) in map(squeeze, section.column.headers):
            screen.sections.open_with((corner, (self.header.number, first)))
        elif section and above and len(above[-1].cells) == 1 and not screen.opens_with_title():
            [(column, text)] = above[-1].texts.items()
            if above[-1].number == top - 1 or not section.optional:
                screen.sections.open_with((text, (above[-1].number, column)))
                above = above[:-1]
        screen.findings.note_titles(above)


def _may_be_empty(field: Field) -> bool:
    return field.optional or field.has_default or field.kind is bool or field.column.fill_down


def _mark_of(habits: Habits, chunks: Callable[[], Iterator[Chunk]], column: int) -> str:
    """The first rows nearly always settle it, which spares a pass over the whole file."""
    near: set[str] = set()
    for chunk in islice(chunks(), 1):
        *_before, values = chunk.columns(column + 1)
        near = marks_in(values)
    return habits.decimal or (near.pop() if len(near) == 1 else habits.find_mark(column))

"""A cross table: labels down the left, dates or categories across the top, and one row for each cell."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from hns.errors import Error
from hns.fields import Field, fields_of
from hns.i18n import gettext as _
from hns.reader.books import Book, Chunk
from hns.reader.cells import Block, Strip
from hns.reader.classifier import Answers
from hns.reader.columns import NUMBER_KINDS, find_mark
from hns.reader.converters import Habits
from hns.reader.findings import Findings
from hns.reader.headers import Header, headers_in
from hns.reader.labels import says_total
from hns.reader.places import Place, letters
from hns.reader.screening import Screened
from hns.reader.sections import Title
from hns.reader.table import Options, R, Table
from hns.reader.values import Raw, show
from hns.report import TableReport, warn

Heading = list[tuple[Raw, Place]]  # of one column: a value and its cell for each header row


class Grid(Table[R]):
    def __init__(self, book: Book, model: type[R], options: Options, across: tuple[str, ...], value: str) -> None:
        fields = {field.name: field for field in fields_of(model)}
        if not 1 <= len(across) <= 2 or len({*across, value} & fields.keys()) != len(across) + 1:
            raise ValueError(f"across names one or two fields of {model.__name__}, and value names another.")
        self._across = across
        self._value = fields[value]
        super().__init__(book, model, options)

    def _named_fields(self) -> Sequence[Field]:
        return [field for field in self._fields if field.name not in (*self._across, self._value.name)]

    def _find_header(self, book: Book) -> Header:
        try:
            return super()._find_header(book)
        except Error:
            if any(field.column.headers for field in self._names.fields):
                raise
        # The labels have no header: they take the first columns, under a corner that may be empty.
        sheet = book.sheet(self._options.sheet, self._options.encoding)
        rows = [row for row in headers_in(sheet, self._names, self._area) if len(row.texts) > 1 or min(row.texts) > 0]
        if not rows:
            raise Error(_("The file is empty where the table should be. Check that it is the right file."))
        left = min(min(row.texts) for row in rows)
        first = next((row for row in rows if max(row.texts) >= left + len(self._names.fields)), rows[0])
        return replace(first, found={field.name: [left + at] for at, field in enumerate(self._names.fields)})

    def _habits(self) -> Habits:
        labels = set(self.header.columns.values())
        cells = dict.fromkeys(range(max(labels, default=0) + 1, self.header.sheet.width), self._value.kind)
        body = self._area._replace(top=self.header.number + 1)
        return replace(super()._habits(), find_mark=partial(find_mark, self.header.sheet, body, cells, labels))

    def _answers(self) -> Answers:
        """Numbers tell a supplier called Total from a total. Without them, or among dates, the label is believed."""
        answers = super()._answers()
        may_be_supplier = self._value.kind in NUMBER_KINDS and not self._value.column.parse
        if may_be_supplier and any(field.kind is str for field in self._names.fields):
            return answers
        return replace(answers, totals=[*answers.totals, "Total"])

    def _blocks(self, findings: Findings, habits: Habits) -> Iterator[tuple[Screened, Block]]:
        """Where the header comes again, its new headings apply to the rows below it."""
        sheet = self.header.sheet
        lines: list[list[Raw]] = []
        borrowed = {}
        for chunk in sheet.chunks(1, self._area.bottom):
            lines.extend(chunk.rows)
            borrowed.update(chunk.borrowed)
        whole = Chunk(1, lines, borrowed)
        parts = [(self.header, self._heading_rows(self.header, whole))]
        for header in headers_in(sheet, self._names, self._area._replace(top=parts[0][1].stop)):
            if header.found and header.columns == self.header.columns and header.number >= parts[-1][1].stop:
                parts.append((header, self._heading_rows(header, whole)))
        findings.outline.columns = [self.header.texts.get(at, "") for at in self.header.columns.values()]
        title = None
        titles = [self._title_above(header, rows.start) for header, rows in parts[1:]]
        ends = [
            (title[1][0] if title else rows.start) - 1 for title, (_one, rows) in zip(titles, parts[1:], strict=True)
        ]
        for (header, rows), own_title, end in zip(parts, [None, *titles], [*ends, len(lines)], strict=True):
            headings = self._headings(header, rows, whole)
            body = self._area._replace(top=rows.stop, bottom=end)
            chunks = partial(iter, [Chunk(rows.stop, lines[rows.stop - 1 : end], borrowed)])
            cells = dict.fromkeys(headings, self._value)
            screen = self._screen(replace(header, length=sheet.width), body, chunks, cells, findings, habits)
            if header is self.header:
                self._take_titles(screen, [line for line in header.above if line.number < rows.start], rows.start)
            else:
                screen.sections.open_with(own_title or title)
            for screened in screen:
                yield screened, self._unfold(screened, header, headings, findings.report)
            if screen.is_over:
                return
            title = screen.sections.last

    def _title_above(self, header: Header, top: int) -> Title | None:
        above = [line for line in header.above if line.number < top][-1:] if self._section else []
        if not above or len(above[0].cells) > 1:
            return None
        [(column, text)] = above[0].texts.items()
        return text, (above[0].number, column)

    def _heading_rows(self, header: Header, whole: Chunk) -> range:
        number = header.number
        if len(self._across) == 1:
            return range(number, number + 1)
        # The labels' own headers stand on the upper row if the next one has no label of its own.
        below = whole.row(number, header.sheet.width) if number < len(whole.rows) else []
        borrowed = whole.borrowed.get(number + 1, {})
        has_label = any(show(below[column]) for column in header.columns.values() if below and column not in borrowed)
        top = number - 1 if number > 1 and (has_label or not any(map(show, below))) else number
        return range(top, top + 2)

    def _headings(self, header: Header, rows: range, whole: Chunk) -> dict[int, Heading]:
        def cell(number: int, column: int) -> tuple[Raw, Place]:
            row = whole.rows[number - 1] if number <= len(whole.rows) else []
            return row[column] if column < len(row) else "", whole.borrowed.get(number, {}).get(
                column, (number, column)
            )

        first = max(header.columns.values(), default=self._area.left - 1) + 1
        columns = range(first, min(header.sheet.width, self._area.right + 1))
        headings = {column: [cell(number, column) for number in rows] for column in columns}
        for before, heading in pairwise(headings.values()):
            if len(heading) == 2 and not show(heading[0][0]) and show(heading[1][0]):
                heading[0] = before[0]  # the upper heading is written once for its group
        for column in columns:
            if any(says_total(show(raw)) for raw, _place in headings[column]):
                warn(_("Column %(column)s holds totals and was left out.") % {"column": letters(column)})
                del headings[column]
        if not any(show(raw) for heading in headings.values() for raw, _place in heading):
            cause = _("The table has no headings across its top. Add them to the right of the labels.")
            raise Error.listing([header.sheet.problem(cause, header.number)])
        return headings

    def _unfold(self, screened: Screened, header: Header, headings: dict[int, Heading], report: TableReport) -> Block:
        keeps_empty = self._value.optional or self._value.has_default
        empty = {"", *self._value.column.empty}
        headed = {column for column, heading in headings.items() if any(show(raw) for raw, _place in heading)}
        cells: list[tuple[int, int]] = []
        for index, number in enumerate(screened.numbers):
            filled = {column for column in headings if show(screened.strips[column].values[index]) not in empty}
            columns = [column for column in headings if column in filled or (keeps_empty and column in headed)]
            if not columns:
                report.skip(number, _("no value in the expected columns"))
            cells.extend((index, column) for column in columns)
        numbers = [screened.numbers[index] for index, _column in cells]

        def strip(name: str, placed: list[tuple[Raw, Place]]) -> Strip:
            moved = {index: place for index, (_raw, place) in enumerate(placed)}
            return Strip(name, 0, numbers, [raw for raw, _place in placed], moved)

        labels = {name: screened.strips[column] for name, column in header.columns.items()} | self._sections(screened)
        strips = {
            name: strip(label.header, [(label.values[index], label.place(index)) for index, _column in cells])
            for name, label in labels.items()
        }
        for level, name in enumerate(self._across):
            strips[name] = strip("", [headings[column][level] for _index, column in cells])
        values = screened.strips
        strips[self._value.name] = strip("", [(values[at].values[i], values[at].place(i)) for i, at in cells])
        return Block(header.sheet, numbers, strips, self._value.name, [column for _index, column in cells])

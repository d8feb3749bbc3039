"""From a region of a sheet to the declaration that reads it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from hns.declared.reading import open_table
from hns.doubts import Doubt, Kind, Reading, doubt
from hns.errors import Error
from hns.file import File
from hns.i18n import gettext as _
from hns.manifest.tables import Column, Table
from hns.outline import is_dated
from hns.reader.clues import Outcome
from hns.reader.misgivings import looks_american
from hns.reader.places import FAR, address, letters
from hns.reader.values import show
from hns.survey import cross, names
from hns.survey.body import MAX_COLUMNS
from hns.survey.columns import Guess, guess_columns
from hns.survey.kinds import may_be_day_numbers, only_month_first
from hns.survey.plan import ColumnPlan, SampleRow, TablePlan
from hns.survey.ranges import as_bands, as_codes
from hns.survey.regions import Region
from hns.survey.trial import FIRST_ROWS, likely_key, read_all, why_no_key
from hns.text import shorten


class Proposal:
    """`is_crossed` is a person's choice, where the table can be read both as it stands and as a cross table."""

    def __init__(self, file: File, region: Region, is_crossed: bool | None) -> None:
        self._file = file
        self._region = region
        self._body = body = region.body
        self._sheet = body.header.sheet
        self._labels = guess_columns(body)
        self._across: list[Guess] = []
        self._value: list[Guess] = []
        options = Table(until=body.until)
        cells = cross.cells_of(body, self._labels)
        if cells and (cross.is_plainly_crossed(body, self._labels, cells) if is_crossed is None else is_crossed):
            self._labels, self._across, value = cross.crossed(body, self._labels, cells)
            self._value = [value]
            across = [guess.plan.name for guess in self._across]
            options = Table(until=body.until, across=across if across[1:] else across[0], value=value.plan.name)
        self._guesses = [*self._labels, *self._across, *self._value]
        if body.has_sections and body.findings.subtitle_count:
            declared = Column(section=True, optional=True, description=_("The outer title above the row."))
            name = names.identifier(
                _("chapter"), fallback="chapter", taken=[guess.plan.name for guess in self._guesses]
            )
            self._guesses.append(Guess(ColumnPlan(letter="", header=_("Outer titles"), name=name, declared=declared)))
        if body.has_sections:
            self._guesses.append(self._section())
        self.table = TablePlan(
            id=region.id,
            sheet=self._sheet.name,
            header_row=body.header.number,
            title=self._title(),
            declared=options,
            columns=[guess.plan for guess in self._guesses],
            may_cross=bool(cells),
            row_count=len(body.numbers),
        )

    def _title(self) -> str:
        above = [line for line in self._body.header.above if line.number >= self._region.area.top]
        return shorten(above[-1].text) if above and len(above[-1].cells) == 1 else ""

    def _section(self) -> Guess:
        name = names.identifier(_("section"), fallback="section", taken=[guess.plan.name for guess in self._guesses])
        # Where each block has its header, the first one's title stands above the table, perhaps after a gap.
        is_titled = bool(self._body.findings.counts[Outcome.REPEATED_HEADER] and self._title())
        declared = Column(section=True, optional=not is_titled, description=_("The title above the row."))
        if self._body.has_titles_in_headers:
            declared = declared.model_copy(update={"header": self._labels[0].plan.declared.header, "optional": False})
            self._labels[0].declare(description=_("The row's label."))
        return Guess(ColumnPlan(letter="", header=_("Section titles"), name=name, declared=declared))

    def try_out(self) -> TablePlan:
        """The table is left out, and its note says why, if the file must be mended first."""
        try:
            if len(self._body.paths) > MAX_COLUMNS:
                raise Error(
                    _("This sheet has more than %(limit)d columns. Read it with file.grid.") % {"limit": MAX_COLUMNS}
                )
            self._locate()
            self._read()
        except Error as error:
            self.table.include, self.table.note = False, shorten(error.message, 1000)
            self.table.first_rows = list(self._first_rows())
        return self.table

    def _locate(self) -> None:
        """Say as little as finds the table, since sheets get renamed and tables moved."""
        if not self.table.included:
            raise Error(_("All its columns are hidden."))
        area, header = self._region.area, self._body.header
        left, right = letters(area.left), "" if area.right == FAR else letters(area.right)
        columns = f"{left}:{right}" if area.left or right else None
        # Under a table with the same headers, the search starts just after that one's, wherever its rows end.
        tops = [min(self._region.previous_header + 1, header.lines[0].number), header.lines[0].number]
        ranges = [columns, *(f"{left}{top}:{right}" for top in tops)]
        sheet = self._sheet.name or None
        is_lasting = len(self._file.sheets) > 1 and not is_dated(self._sheet.name)
        sheets = [sheet] if is_lasting else [None, sheet]
        for cells, name in ((cells, name) for cells in ranges for name in sheets):
            self.table.declare(sheet=name, range=cells)
            if self._is_found():
                return
        raise Error(_("Its headers do not tell it from what stands around. Put it on a sheet of its own."))

    def _is_found(self) -> bool:
        try:
            found = open_table(self._file, self.table.declaration()).header
        except Error:
            return False
        expected = self._body.header
        columns = [guess.column for guess in self._labels if guess.plan.include]
        rows = [line.number for line in expected.lines] if self._value else [expected.number]
        return (
            found.sheet.name == self._sheet.name and found.number in rows and sorted(found.columns.values()) == columns
        )

    def _read(self) -> None:
        table = self.table
        dates = [raw for guess in self._guesses if guess.kind == "date" and guess.plan.include for raw in guess.cells]
        month_first, is_usual = only_month_first(dates)
        if is_usual:
            table.declare(date_order="mdy")
            table.note = _("Dates typed as text are read month first, since some can be read no other way.")
        read_all(self._file, table, self._guesses)
        asked = next((one for one in table.doubts if one["kind"] == Kind.DATE_ORDER), None)
        if asked and looks_american(self._sheet):
            table.declare(date_order="mdy")
            read_all(self._file, table, self._guesses)
            place: dict[str, Any] = {part: asked[part] for part in ("table", "sheet", "cell", "value")}
            table.doubts.append(doubt(Kind.DATE_ORDER, Reading.MONTH_FIRST, **place))
        elif month_first and not (is_usual or asked) and any(guess.kind == "date" for guess in self._guesses):
            # A slip in one column, or the only sign of how the others are written.
            place = {"table": table.id, "sheet": table.sheet, "value": month_first}
            table.doubts.append(doubt(Kind.DATE_ORDER, Reading.DAY_FIRST, **place))
        table.doubts += [*self._may_be_beside(), *self._may_be_titled()]
        named, end = self._body.findings.total_names, self._body.end
        table.skipped = [
            one | {"text": shorten(named.get(one["row"], ""), 40)} for one in table.skipped if one["row"] <= end
        ]
        rows = zip(self._body.numbers, *self._body.values.values(), strict=True)
        if len(self._body.values) > 1 and (lone := [number for number, *row in rows if row.count("") == len(row) - 1]):
            remark = _("Rows read as data, though they hold a single value: %(numbers)s")
            table.note = f"{table.note} {remark % {'numbers': shorten(', '.join(map(str, lone[:40])))}}".strip()
        key = likely_key([guess for guess in self._labels if guess.plan.include], self._across)
        for guess in self._guesses:
            if guess.plan.include and not guess.plan.declared.section:
                self._settle(guess, key)

    def _may_be_beside(self) -> Iterator[Doubt]:
        """An empty column may be a space within the table, or the edge of another that shares its rows."""
        header = self._body.header
        filled = {*self._body.values, *(column for line in header.lines for column in line.merged)}
        placed = [(guess.column, guess.plan) for guess in self._labels if guess.column is not None]
        for (left, _plan), (right, plan) in pairwise([each for each in placed if each[1].include][1:]):
            if not filled.issuperset(range(left, right)) and plan.declared.headers:
                cell, value = address(header.number, right), plan.declared.headers[0]
                yield doubt(
                    Kind.BESIDE, Reading.READ, table=self.table.id, sheet=self._sheet.name, cell=cell, value=value
                )

    def _may_be_titled(self) -> Iterator[Doubt]:
        """Above an empty row and a column of words, the header may be a title, and the first word the true header."""
        [guess, *others], numbers = self._guesses, self._body.numbers
        if not others and guess.kind == "text" and numbers and numbers[0] > self._body.header.number + 1:
            place = {"table": self.table.id, "sheet": self._sheet.name, "cell": str(numbers[0])}
            yield doubt(Kind.TOTAL, Reading.READ, value=show(guess.cells[0]), **place)

    def _settle(self, guess: Guess, key: list[Guess]) -> None:
        # A missing price is worth refusing a file for; a missing comment is not.
        is_blank = guess.kind == "text" or None in guess.values or not guess.values
        is_needed = (
            guess in key
            or guess in self._across
            or guess in self._value
            or (guess is self._labels[0] and None not in guess.values)
        )
        guess.declare(key=guess in key, optional=is_blank and not is_needed)
        guess.remark_on_words()
        if len(key) != 1 and not self._value:
            guess.remark(why_no_key(guess))
        if guess.kind == "number" and may_be_day_numbers(guess.plan.header, guess.values):
            guess.remark(
                _("Read as numbers. If these are dates, give the cells a date format and save the file again.")
            )
        if guess.kind == "text" and not guess.is_demoted and None not in guess.values:
            texts = set(guess.values)
            guess.declare(**((key and as_bands(texts)) or as_codes(texts) or {}))
            if guess.plan.declared.unit == "%":
                guess.declare(description=guess.as_fraction)
            if guess.plan.declared.ends:
                guess.remark(
                    _("Its bands share their ends. Each was given its upper end: 5 is in 0 to 5, not in 5 to 10.")
                )

    def _first_rows(self) -> Iterator[SampleRow]:
        """As the file has them, for a table that could not be read."""
        for index, number in enumerate(self._body.numbers[:FIRST_ROWS]):
            cells = [guess.cells[index] if guess.column is not None else "" for guess in self._guesses]
            yield SampleRow(number=number, cells=[shorten(show(raw)) for raw in cells])

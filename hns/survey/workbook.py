"""The survey of a whole file: the tables of each sheet, and their names."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any

from hns.doubts import doubt
from hns.errors import Error
from hns.file import File
from hns.i18n import gettext as _
from hns.reader.books import BrokenLine, Sheet
from hns.reader.lines import lines_of
from hns.reader.places import Area
from hns.survey import names
from hns.survey.natures import why_no_table
from hns.survey.plan import LeftOut, Nature, Survey, TablePlan
from hns.survey.proposal import Proposal
from hns.survey.regions import Regions
from hns.survey.tools import choose_tools
from hns.text import shorten
from hns.worker import open_file

MAX_SHEETS = 100
MAX_TABLES = 100
_SMALL_FILE = 512 * 1024


def survey(*, source: Path, name: str, language: str, header_rows: dict[str, int], crossed: dict[str, bool]) -> Any:
    """A `Survey`, as JSON. `header_rows` and `crossed` hold a person's corrections, by the id of a table."""
    file = open_file(source, name, language)
    if len(file.sheets) > MAX_SHEETS:
        message = _("The workbook has more than %(limit)d sheets. Save a copy with those that agents need.")
        raise Error(message % {"limit": MAX_SHEETS})
    found = [part for sheet in file.sheets for part in _survey_sheet(file, sheet, header_rows, crossed)]
    if not found:
        raise Error(_("The file is empty. Check that it is the right file."))
    tables = [part for part in found if isinstance(part, TablePlan)]
    _leave_out_asides(tables, file._book.hidden_names)
    stem = PurePath(name).stem
    _name_tables(tables, names.family(stem))
    plan = Survey(
        file_name=name,
        name=names.package_name(names.family(stem)) or "data",
        title=shorten(names.family(stem).capitalize() or stem, 200),
        language=language,
        accepts=names.accepted_names(name),
        tables=tables,
        left_out=[part for part in found if isinstance(part, LeftOut)],
    )
    _look_for_calculators(plan, file, is_small=source.stat().st_size < _SMALL_FILE)
    choose_tools(plan)
    return plan.model_dump(mode="json")


def _look_for_calculators(plan: Survey, file: File, *, is_small: bool) -> None:
    """It means reading every formula, which a large file is spared unless a sheet looks like a calculator."""
    seen = [each for each in plan.left_out if each.nature == Nature.CALCULATOR]
    try:
        if seen or (is_small and any(file._book.sheet(name, None).has_formulas for name in file.sheets)):
            from hns.survey.calculators import add_calculators

            add_calculators(plan, file, names.family(PurePath(plan.file_name).stem))
    except Error as error:  # such as another format than xlsx
        for each in seen:
            each.reason += f" {error.message}"


def _survey_sheet(
    file: File, name: str, header_rows: Mapping[str, int], crossed: Mapping[str, bool]
) -> Iterator[TablePlan | LeftOut]:
    try:
        for region in Regions(_open_sheet(file, name), header_rows):
            if left_out := why_no_table(region, is_header_chosen=region.id in header_rows):
                yield left_out
                continue
            table = Proposal(file, region, crossed.get(region.id)).try_out()
            if not table.include and table.declared.value and region.id not in crossed:
                table = Proposal(file, region, is_crossed=False).try_out()
            yield table
    except Error as error:
        if len(file.sheets) == 1 or any(chosen.rpartition("#")[0] == name for chosen in header_rows):
            raise
        yield LeftOut(sheet=name, nature=Nature.UNREADABLE, reason=f"{_('Left out.')} {shorten(error.message, 1000)}")


def _open_sheet(file: File, name: str) -> Sheet:
    """Text comes cut by its most regular separator. Decimal commas can be very regular, so the first line has a say."""
    sheet, *other_cuts = file._book.candidates(name, None)
    if other_cuts and sheet.separator not in "\t;|" and (first := next(lines_of(sheet, Area()), None)):
        text = "".join(first.cells.values())
        better = (cut for cut in other_cuts if cut.separator != "," and text.count(cut.separator) > len(first.cells))
        sheet = next(better, sheet)
    if sheet.separator:
        for number, row in enumerate(sheet.rows(), 1):
            if isinstance(row, BrokenLine):
                raise Error.listing([sheet.broken_line(number)])
    return sheet


def _leave_out_asides(tables: list[TablePlan], hidden_sheets: set[str]) -> None:
    for table in tables:
        if table.sheet in hidden_sheets:  # what its owner keeps out of sight is not for agents, unless a person says so
            table.include, table.note = False, _("This sheet is hidden.")
    # Beside a real table, a single column is most often a page of notes.
    if any(table.include and len(table.columns) > 1 for table in tables):
        for table in tables:
            if table.include and len(table.columns) == 1:
                table.include, table.note = False, _("It has one column, like a page of notes.")
    for table in [table for table in tables if table.include][MAX_TABLES:]:
        table.include, table.note = False, _("A package takes up to %(limit)d tables.") % {"limit": MAX_TABLES}


def _name_tables(tables: list[TablePlan], file_family: str) -> None:
    """A table outlives its sheet's date, unless the date is what tells two sheets apart."""
    families = [_family(table, tables, file_family) for table in tables]
    taken: list[str] = []
    for table, family in zip(tables, families, strict=True):
        rivals = [other for other, alike in zip(tables, families, strict=True) if alike == family]
        is_shared = len({other.sheet for other in rivals if other.include or not table.include}) > 1
        table.name = names.identifier(table.sheet if is_shared else family, fallback="data", taken=taken)
        taken.append(table.name)
        table.doubts = [
            doubt(
                one["kind"],
                one["reading"],
                table=one["table"] and table.name,
                sheet=one["sheet"],
                cell=one["cell"],
                value=one["value"],
            )
            for one in table.doubts
        ]


def _family(table: TablePlan, tables: list[TablePlan], file_family: str) -> str:
    """Tables that share a sheet are named after their titles, or else their first headers."""
    if sum(other.sheet == table.sheet for other in tables) > 1:
        return names.family(table.title if 0 < len(table.title) <= 30 else table.columns[0].header)
    family = names.family(table.sheet)
    return file_family if family in names.UNNAMED_SHEETS else family

"""The survey of a whole file, in the shape of apps.sandbox.scaffold.Plan."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, Literal

from python_calamine import SheetVisibleEnum

import hns
from hns.i18n import gettext as _
from hns.reader.books import Sheet, listed
from hns.reader.places import letters
from hns.reader.values import DASHES, Raw, show
from hns.reader.xls import XlsBook
from hns.reader.xlsx import XlsxBook
from hns.survey import names
from hns.survey.body import LONE_TEXT, Body
from hns.survey.header import CANDIDATES, Line, likeliest_header, lines_of, looks_like_data
from hns.survey.kinds import date_order_of, leaves_order_open, may_be_day_numbers, types_to_try
from hns.survey.trial import Guess, field_name, likely_key, read_all, why_no_key
from hns.text import shorten, squeeze
from hns.worker import open_file

MAX_SHEETS = 100
MAX_COLUMNS = 400
MAX_HEADER = 1000  # characters
_MORE_THAN_SLIPS = 3  # different dates: one typed the wrong way round must not turn all the others
_UNNAMED_SHEETS = {"", "feuil", "feuille", "sheet", "tabelle", "hoja", "foglio"}

Json = dict[str, Any]


def survey(*, source: Path, name: str, header_rows: dict[str, int]) -> Json:
    file = open_file(source, name)
    if len(file.sheets) > MAX_SHEETS:
        message = _("The workbook has more than %(limit)d sheets. Save a copy with those that agents need.")
        raise hns.Error(message % {"limit": MAX_SHEETS})
    found = (_survey_sheet(file, _open_sheet(file, sheet), header_rows.get(sheet)) for sheet in file.sheets)
    tables = [table for table in found if table]
    if not tables:
        raise hns.Error(_("The file is empty. Check that it is the right file."))
    hidden = _hidden_sheets(file)
    for table in tables:
        if table["sheet"] in hidden:  # what its owner keeps out of sight is not for agents, unless a person says so
            table |= {"include": False, "note": _("This sheet is hidden.")}
    # Beside a real table, a sheet of one column is most often a page of notes.
    if any(table["include"] and len(table["columns"]) > 1 for table in tables):
        for table in tables:
            if table["include"] and len(table["columns"]) == 1:
                table |= {"include": False, "note": _("This sheet has one column, like a page of notes.")}
    stem = PurePath(name).stem
    _name_tables(tables, names.family(stem))
    return {
        "file_name": name,
        "name": names.package_name(names.family(stem)) or "data",
        "title": shorten(names.family(stem).capitalize() or stem, 200),
        "accepts": names.accepted_names(name),
        "tables": tables,
    }


def _hidden_sheets(file: hns.File) -> set[str]:
    if not isinstance(file._book, XlsxBook | XlsBook):
        return set()
    return {sheet.name for sheet in file._book.workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}


def _name_tables(tables: list[Json], file_family: str) -> None:
    """A table outlives its sheet's date, unless the date is what tells two sheets apart."""
    families = [names.family(table["sheet"]) for table in tables]
    families = [file_family if family in _UNNAMED_SHEETS else family for family in families]
    taken: list[str] = []
    for table, family in zip(tables, families, strict=True):
        is_shared = sum(other == family and rival["include"] for other, rival in zip(families, tables, strict=True)) > 1
        text = table["sheet"] if is_shared or (not table["include"] and families.count(family) > 1) else family
        table["name"] = names.identifier(text, fallback="data", taken=taken)
        taken.append(table["name"])


def _open_sheet(file: hns.File, name: str) -> Sheet:
    """Text comes cut by its most regular separator. Decimal commas can be very regular, so the first line has a say."""
    sheet, *other_cuts = file._book.candidates(name, None)
    if other_cuts and sheet.separator not in "\t;|" and (first := next(lines_of(sheet), None)):
        text = "".join(first.cells.values())
        better = (cut for cut in other_cuts if cut.separator != "," and text.count(cut.separator) > len(first.cells))
        return next(better, sheet)
    return sheet


def _survey_sheet(file: hns.File, sheet: Sheet, header_row: int | None) -> Json | None:
    lines = list(islice(lines_of(sheet), CANDIDATES * 3))
    if not lines:
        return None
    header = likeliest_header(lines) if header_row is None else _line_at(sheet, header_row)
    headers = {column: show(raw) for column, raw in header.cells.items() if column < min(header.cells) + MAX_COLUMNS}
    spellings = Counter(map(squeeze, headers.values()))
    readable = {
        column
        for column, text in headers.items()
        if squeeze(text) and spellings[squeeze(text)] == 1 and len(text) <= MAX_HEADER
    }
    above = [line for line in lines if line.number < header.number][-CANDIDATES:]
    body = Body(sheet, header, readable, above)
    lone_rows = body.lone_rows()
    guesses = [
        Guess(
            column,
            headers[column],
            types_to_try(headers[column], body.samples[column], has_leading_zeros=column in body.leading_zeros),
            sorted(body.blanks[column]),
        )
        for column in sorted(readable)
    ]
    obstacle = ""
    if len(header.cells) > len(headers):
        obstacle = _("This sheet has more than %(limit)d columns. Read it with file.grid.") % {"limit": MAX_COLUMNS}
    elif header_row is None and looks_like_data(header, lines):
        obstacle = _("No row names the columns. Add a header row above the data.")
    elif not readable:
        obstacle = _("No column has a header of its own. Give each a different one.")
    order = _date_order(
        sheet, header, {guess.index: body.samples[guess.index] for guess in guesses if date in guess.types}
    )
    skip = _skipper(lone_rows, body.title_columns())
    table = partial(file.table, sheet=sheet.name, range=f"A{header.number}", skip=skip, date_order=order)
    fault = "" if obstacle else read_all(table, guesses)
    row_count = body.count if obstacle or fault else max(len(guess.values) for guess in guesses) or body.count
    if not (obstacle or row_count):
        obstacle = _("No data stands under the header.")
    columns = sorted(headers.keys() | body.filled.keys())[:MAX_COLUMNS]
    return {
        "sheet": sheet.name,
        "header_row": header.number,
        "include": not obstacle,
        "note": obstacle or fault,
        "row_count": row_count,
        "columns": _columns(columns, headers, guesses, [] if fault else likely_key(guesses), order),
        "date_order": order,
        "first_rows": [_sample(line, columns) for line in body.first_rows],
        "rows_above": [_sample(line, islice(line.cells, 20)) for line in above],
        "lone_rows": lone_rows,
    }


def _line_at(sheet: Sheet, number: int) -> Line:
    line = next(lines_of(sheet, number), None) if 0 < number < 2**31 else None
    if line is None or line.number != number:
        cause = _("Row %(number)d is empty, so it cannot be the header.") % {"number": number}
        raise hns.Error.listing([sheet.problem(cause)])
    return line


def _date_order(sheet: Sheet, header: Line, samples: dict[int, list[Raw]]) -> Literal["dmy", "mdy"]:
    """By the samples; but a list sorted by date may stay before the 13th for long, and is then read to its end."""
    values = {raw for sampled in samples.values() for raw in sampled}
    if not leaves_order_open(values):
        return date_order_of(values)
    for chunk in sheet.chunks(header.number + 1):
        columns = list(chunk.columns(max(samples) + 1))
        values.update(*(columns[column] for column in samples))
    return date_order_of(values, least=_MORE_THAN_SLIPS)


def _skipper(lone_rows: list[Json], title_columns: set[int]) -> Callable[[dict[str, Any]], bool] | None:
    texts = {frozenset(row["cells"].values()) for row in lone_rows if row["leave_out"]}
    shapes = [{field_name(column)} for column in title_columns]

    def is_left_out(row: dict[str, Any]) -> bool:
        filled = {name: str(value)[:LONE_TEXT] for name, value in row.items() if value is not None}
        return filled.keys() in shapes or frozenset(filled.values()) in texts

    return is_left_out if texts else None


def _columns(
    columns: list[int], headers: dict[int, str], guesses: list[Guess], key: list[Guess], date_order: str
) -> list[Json]:
    by_column = {guess.index: guess for guess in guesses}
    described: list[Json] = []
    for column in columns:
        header, letter = headers.get(column, "")[:MAX_HEADER], letters(column)
        taken = [other["name"] for other in described]
        name = names.identifier(header, fallback=f"column_{letter.lower()}", taken=taken)
        plan: Json = {"letter": letter, "header": header, "name": name}
        if guess := by_column.get(column):
            # A missing price is worth refusing a file for; a missing comment is not.
            optional = guess not in key and (guess.kind is str or None in guess.values or not guess.values)
            plan |= {"type": guess.kind.__name__, "optional": optional, "key": guess in key, "include": True}
            plan |= {"empty": guess.empty, "note": guess.note or _doubt(guess, key, date_order)}
        else:
            note = _("Left out, since it has no header of its own. Give it one in the file to read it.")
            plan |= {"type": "str", "optional": True, "key": False, "include": False, "note": note}
        described.append(plan)
    return described


def _doubt(guess: Guess, key: list[Guess], date_order: str) -> str:
    if len(key) != 1 and (cause := why_no_key(guess)):
        return cause
    if issubclass(guess.kind, date) and date_order == "mdy":
        return _("Dates typed as text are read month first, since some can be read no other way.")
    if words := [text for text in guess.empty if text not in DASHES]:
        return _("Read as an empty cell: %(values)s.") % {"values": listed(words)}
    if guess.kind is Decimal and may_be_day_numbers(guess.header, guess.values):
        return _("Read as numbers. If these are dates, give the cells a date format and save the file again.")
    return ""


def _sample(line: Line, columns: Iterable[int]) -> Json:
    return {"number": line.number, "cells": [shorten(show(line.cells.get(column, ""))) for column in columns]}

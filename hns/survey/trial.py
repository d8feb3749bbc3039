"""Guesses, put to the test: the reader that will import the table reads all of it, and has the last word on types."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from hns.declared.reading import field_name, open_table
from hns.doubts import Doubt, Kind, Reading
from hns.errors import Error, Problem, describe
from hns.file import File
from hns.i18n import gettext as _
from hns.money import DIGITS
from hns.reader.cells import Block
from hns.reader.converters import SHORTENED
from hns.reader.places import column_of
from hns.reader.values import ERROR_TEXT, show
from hns.report import collect
from hns.survey.columns import Guess
from hns.survey.kinds import names_an_identifier
from hns.survey.plan import SampleRow, TablePlan
from hns.text import shorten

FIRST_ROWS = 8
_KEY_COLUMNS = 4  # a key without a telling header is looked for among the first columns
_NEARLY_ALL = 0.9


def read_all(file: File, table: TablePlan, guesses: Sequence[Guess]) -> None:
    """Settle each guess's type and fill its values; note on the table what its reading left out and doubted.

    Raises hns.Error if the file must be mended first.
    """
    undecided: list[Doubt] = []
    while True:
        with collect() as report:
            try:
                _read(file, table, guesses, [doubt["value"] for doubt in undecided])
                break
            except Error as error:
                doubts = report.doubts.values()
                rows = [one for one in doubts if (one["kind"], one["reading"]) == (Kind.TOTAL, Reading.NONE)]
                undecided += rows
                if not (rows or _step_down(guesses, error.problems, table)):
                    raise
    [read] = report.tables
    table.row_count, table.skipped, table.doubts = read.rows, read.skipped, [*undecided, *report.doubts.values()]


def _read(file: File, table: TablePlan, guesses: Sequence[Guess], not_totals: list[str]) -> None:
    included = [guess for guess in guesses if guess.plan.include]
    for guess in guesses:
        guess.values = []
    rows = open_table(file, table.declaration().model_copy(update={"not_totals": not_totals}))
    table.first_rows = []
    for batch, block in rows.stored_batches():
        table.first_rows += islice(_sample_rows(block, guesses), FIRST_ROWS - len(table.first_rows))
        for guess, values in zip(included, batch, strict=True):
            guess.values += values
    table.notes = rows.notes


def _sample_rows(block: Block, guesses: Sequence[Guess]) -> Iterator[SampleRow]:
    strips = [block.strips.get(field_name(guess.plan.name)) for guess in guesses]
    for index, number in enumerate(block.numbers):
        cells = [
            strip.values[index] if strip else one.cell_on(number) for one, strip in zip(guesses, strips, strict=True)
        ]
        yield SampleRow(number=number, cells=[shorten(show(raw)) for raw in cells])


def _step_down(guesses: Sequence[Guess], problems: list[Problem], table: TablePlan) -> bool:
    """Give each refused column its next type. False if that would mend nothing, or hide what is wrong."""
    refused: dict[Guess, Problem] = {}
    for fault in reversed(problems):
        guess = _guess_at(fault["cell"], guesses, table)
        is_in_error = bool(ERROR_TEXT.fullmatch(fault["value"])) or fault["value"].startswith("=")
        if guess is None or guess.kind == "text" or is_in_error or guess.measure.mixes_currencies:
            return False
        refused[guess] = fault
    for guess, fault in refused.items():
        guess.types = guess.types[1:]
        guess.declare_type()
        if guess.kind == "text":
            guess.is_demoted = True
            cause = describe(fault | {"sheet": "", "column": ""})
            guess.remark(_("Read as text, so it cannot be added up or compared. %(cause)s") % {"cause": cause})
    return True


def _guess_at(cell: str, guesses: Sequence[Guess], table: TablePlan) -> Guess | None:
    place = re.fullmatch(r"([A-Z]+)(\d+)", cell)
    if place is None:
        return None
    by_name = {guess.plan.name: guess for guess in guesses}
    if own := next((guess for guess in guesses if guess.column == column_of(place[1])), None):
        return own
    is_heading = int(place[2]) <= table.header_row and table.declared.across_names
    return by_name.get(table.declared.across_names[-1] if is_heading else table.declared.value or "")


def likely_key(guesses: Sequence[Guess], across: Sequence[Guess] = ()) -> list[Guess]:
    """A column of codes, else the fewest leading columns that tell the rows apart. Amounts identify nothing."""
    full = [guess for guess in guesses if guess.values and None not in guess.values]
    usable = [guess for guess in full if _may_identify(guess) and _is_intact(guess)]
    leading = [guess for guess in usable if guess in guesses[:_KEY_COLUMNS]]
    candidates = [[guess] for guess in usable if guess.kind == "text" and names_an_identifier(guess.plan.header)]
    if leading and leading[0] in guesses[:2]:
        candidates += [[leading[0], *others] for size in range(3) for others in combinations(leading[1:], size)]
    return next(([*key, *across] for key in candidates if _is_unique([*key, *across])), [])


def _may_identify(guess: Guess) -> bool:
    """A size, such as "5 kg", may tell one product's packs apart."""
    return guess.measure.is_typed or guess.kind not in ("number", "yes_no")


def _is_intact(guess: Guess) -> bool:
    """A key refuses codes that the spreadsheet has shortened, or taken for dates."""
    if guess.kind != "text":
        return True
    is_mangled = any(
        type(raw) is not str and not (type(raw) in (int, float) and abs(raw) < 10**DIGITS) for raw in guess.cells
    )
    return not (
        guess.is_demoted or is_mangled or any("+" in code and SHORTENED.fullmatch(code) for code in guess.values)
    )


def why_no_key(guess: Guess) -> str:
    """What keeps a column of codes from being the key, if so few rows do that they may be slips."""
    if guess.kind != "text" or not names_an_identifier(guess.plan.header):
        return ""
    counts = Counter(guess.values)
    empty = counts.pop(None, 0)
    if len(counts) < _NEARLY_ALL * len(guess.values):
        return ""
    if repeated := next((code for code, count in counts.items() if count > 1), None):
        message = _("“%(value)s” is on more than one row, so this column alone cannot be the key.")
        return message % {"value": shorten(repeated)}
    return _("A cell is empty, so this column cannot be the key.") if empty else ""


def _is_unique(key: list[Guess]) -> bool:
    return len(set(zip(*(guess.values for guess in key), strict=True))) == len(key[0].values)

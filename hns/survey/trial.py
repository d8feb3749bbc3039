"""Guesses, put to the test: the reader that will import the table reads all of it, and has the last word on types."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations
from typing import Annotated, Any

from pydantic import create_model

import hns
from hns.errors import Problem, describe
from hns.i18n import gettext as _
from hns.reader.table import Table
from hns.survey.kinds import names_an_identifier
from hns.text import shorten

OpenTable = Callable[[type[hns.Row]], Table[hns.Row]]

_KEY_COLUMNS = 4  # a key without a telling header is looked for among the first columns
_NEARLY_ALL = 0.9


@dataclass(eq=False)
class Guess:
    """A column that has a header of its own."""

    index: int
    header: str
    types: list[type]  # those not yet ruled out, best first
    blanks: list[str]  # what may stand for an empty cell
    note: str = ""
    is_readable: bool = True
    values: list[Any] = field(default_factory=list)

    @property
    def kind(self) -> type:
        return self.types[0]

    @property
    def empty(self) -> list[str]:
        return [] if self.kind is str else self.blanks


def field_name(column: int) -> str:
    return f"c{column}"


def read_all(open_table: OpenTable, guesses: list[Guess]) -> str:
    """Settle each guess's type and fill its values. Returns what is wrong with the rows themselves, if anything."""
    likeliest = {guess.index: guess.types for guess in guesses}
    while tried := [guess for guess in guesses if guess.is_readable]:
        try:
            _read(open_table, tried)
        except hns.Error as error:
            faults = {fault["column"]: fault for fault in reversed(error.problems)}
            refused = [guess for guess in tried if guess.header in faults]
            if not refused:
                return error.message
            for guess in refused:
                _step_down(guess, faults[guess.header], likeliest[guess.index])
        else:
            break
    return ""


def _read(open_table: OpenTable, guesses: list[Guess]) -> None:
    fields: dict[str, Any] = {}
    for guess in guesses:
        guess.values = []
        fields[field_name(guess.index)] = Annotated[guess.kind | None, hns.Column(guess.header, empty=guess.empty)]
    model = create_model("Trial", __base__=hns.Row, **fields)
    for batch, _block in open_table(model).stored_batches():
        for guess, values in zip(guesses, batch, strict=True):
            guess.values += values


def _step_down(guess: Guess, fault: Problem, likeliest: list[type]) -> None:
    guess.values, cause = [], describe(fault | {"sheet": "", "column": ""})
    if guess.kind is str:  # a cell in error: the file must be mended, or the column left out
        guess.types, guess.is_readable, guess.note = likeliest, False, cause
        return
    guess.types = guess.types[1:]
    if guess.kind is str:
        guess.note = _("Read as text, so it cannot be added up or compared. %(cause)s") % {"cause": cause}


def likely_key(guesses: Sequence[Guess]) -> list[Guess]:
    """A column of codes, else the fewest leading columns that tell the rows apart. Amounts identify nothing."""
    full = [guess for guess in guesses if guess.values and None not in guess.values]
    usable = [guess for guess in full if guess.kind not in (Decimal, bool) and not guess.note]
    leading = [guess for guess in usable if guess in guesses[:_KEY_COLUMNS]]
    candidates = [[guess] for guess in usable if guess.kind is str and names_an_identifier(guess.header)]
    if leading and leading[0] in guesses[:2]:
        candidates += [[leading[0], *others] for size in range(3) for others in combinations(leading[1:], size)]
    return next((key for key in candidates if _is_unique(key)), [])


def why_no_key(guess: Guess) -> str:
    """What keeps a column of codes from being the key, if so few rows do that they may be slips."""
    if guess.kind is not str or not names_an_identifier(guess.header):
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

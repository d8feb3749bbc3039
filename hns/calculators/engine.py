"""A workbook in formulon, which computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import cast

import wasmtime

from hns.calculators.places import Block, Spot
from hns.calculators.values import Fault, Value
from hns.calculators.wasm import formulon
from hns.errors import Error
from hns.i18n import gettext as _

# How text is read as a number or a date, and how TEXT writes one.
LOCALES = {each[:2]: each for each in ("fr_FR", "de_DE", "es_ES", "it_IT", "nl_NL", "pt_BR", "ru_RU", "ja_JP")}


def knows(function: str) -> bool:
    """Functions that need a network or Excel's own window have a name in the engine, but no result."""
    described = formulon.Workbook.function_metadata(function)
    return described is not None and not described.availability


class Engine:
    def __init__(self, content: bytes, language: str) -> None:
        try:
            with _traps_explained():
                self._book = book = formulon.Workbook.load(content)
        except formulon.FormulonError as error:
            message = _("The workbook cannot be opened as a calculator (%(cause)s). Save it again with Excel, as xlsx.")
            raise Error(message % {"cause": error.message or error.status_name}) from None
        self._profile = cast("formulon.ExcelProfileId", f"win-365-{LOCALES.get(language, 'en_US')}")
        self._sheets = {book.sheet_name(number): number for number in range(book.sheet_count())}
        self._now: datetime | None = None
        book.set_excel_profile_id(self._profile)

    def close(self) -> None:
        self._book.close()

    def get(self, spot: Spot) -> Value:
        return _value(self._book.get_value(*self._at(spot)))

    def display(self, spot: Spot) -> str:
        """In the cell's own format."""
        return self._book.get_display_text(*self._at(spot))[0]

    def put(self, spot: Spot, value: Value) -> None:
        at = self._at(spot)
        if isinstance(value, bool):
            self._book.set_bool(*at, value)
        elif isinstance(value, float):
            self._book.set_number(*at, value)
        elif isinstance(value, str):
            self._book.set_text(*at, value)  # never a formula, whatever it starts with
        else:
            self._book.set_blank(*at)

    def formula(self, spot: Spot) -> str:
        """As the engine understood it: with @ wherever it takes one value of several."""
        return (self._book.get_formula(*self._at(spot)) or "").removeprefix("=")

    def rewrite(self, spot: Spot, formula: str) -> None:
        self._book.set_formula(*self._at(spot), f"={formula}")

    def calculate(self, now: datetime) -> None:
        """Bring up to date what depends on the cells that were changed, or on the clock."""
        if now != self._now:
            self._book.set_pinned_now(now.year, now.month, now.day, now.hour, now.minute, now.second)
            self._now = now
        with _traps_explained():
            self._book.recalc()

    def doubt_everything(self) -> None:
        """Have the next calculation redo every formula, as a change of locale does."""
        self._book.set_excel_profile_id("mac-365-th_TH")
        self._book.set_excel_profile_id(self._profile)

    def evaluate(self, spot: Spot, formula: str) -> list[Value]:
        """What a formula would give in that cell, row by row."""
        with _traps_explained():
            return [_value(each) for row in self._book.evaluate_formula_array(*self._at(spot), formula) for each in row]

    def spill(self, spot: Spot) -> Block | None:
        """What the array formula that fills this cell fills in all."""
        spill = self._book.spill_info(*self._at(spot))
        top, left = spill.anchor_row + 1, spill.anchor_col
        return Block(spot.sheet, top, left, top + spill.rows - 1, left + spill.cols - 1) if spill.engaged else None

    def _at(self, spot: Spot) -> tuple[int, int, int]:
        return self._sheets[spot.sheet], spot.row - 1, spot.column


def _value(value: formulon.Value) -> Value:
    if value.kind == formulon.ValueKind.ERROR:
        return Fault(formulon.error_display_name(value.error_code or 0))
    simple = value.to_python()
    return Fault("#CALC!") if isinstance(simple, formulon.Value) else simple


@contextmanager
def _traps_explained() -> Iterator[None]:
    """The engine traps when it is refused memory, and is then of no more use. A MemoryError ends the worker."""
    try:
        yield
    except formulon.FormulonError as error:
        if isinstance(error.__cause__, wasmtime.Trap) or "OutOfMemory" in error.status_name:
            raise MemoryError from error
        raise

"""The converter for columns of numbers."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from pydantic_core import SchemaValidator, core_schema

from hns.database.values import Stored
from hns.errors import Problem
from hns.fields import Field
from hns.i18n import gettext as _
from hns.money import DIGITS
from hns.phrases import joined
from hns.reader.cells import Cell, Strip
from hns.reader.converters import SHORTENED, Converter, Habits, lost_digits
from hns.reader.numbers import ALL_ONES, Written, marks_in, read_number, shapes_of, without_unit
from hns.reader.values import ERROR_TEXT, JOINT, Raw, Refusal, refuse, unreadable

_FLOATS = SchemaValidator(core_schema.list_schema(core_schema.float_schema()))
_WHOLES = SchemaValidator(core_schema.list_schema(core_schema.int_schema(lt=10**DIGITS)))
_LEADING_ZERO = re.compile(r"0(?<![\d.]0)\d")
_ROUNDER = 1.5 * 2**52  # adding it and taking it away rounds a float to a whole number


class Number(Converter):
    def __init__(self, field: Field, habits: Habits) -> None:
        self.is_whole = field.kind is int
        self.is_exact = field.kind is not float
        self.is_key = field.column.key
        self.unit = field.column.unit
        self.habits = habits
        self.currency = ""
        self.proven: set[str] = set()
        self.assumed: tuple[str, Cell] | None = None  # the mark taken for "1,234", and the first cell that needed it

    def quick(self, values: Sequence[Raw], text: str | None) -> Sequence[Stored] | None:
        if self.is_whole and text and (digits := _as_digits(text, len(values))):
            return digits
        numbers = self._from_numbers(values) if text is None else self._from_text(values, text)
        if numbers is None or not self.is_whole:
            return numbers
        whole = list(map(int, numbers))
        return whole if whole == list(numbers) else None

    def _from_numbers(self, values: Sequence[Raw]) -> Sequence[float] | None:
        if not set(map(type, values)) <= {float, int} or not sum(map(abs, values)) < 10**DIGITS:
            return None
        if self.is_whole:
            return values
        # Formatting is slow, and most prices are already the float nearest to a short decimal.
        return [
            short if (short := (x * 1e4 + _ROUNDER - _ROUNDER) / 1e4) == x and -1e11 < x < 1e11 else float(f"{x:.15g}")
            for x in values
        ]

    def _from_text(self, values: Sequence[str], text: str) -> Sequence[float] | None:
        floats = as_floats(text.replace(",", ".")) if self._is_bare(text) else None
        if floats is None and (bare := self._made_bare(text)):
            floats = as_floats(bare) or list(map(float, bare.split(JOINT)))
        if floats is None or len(floats) != len(values):
            return None
        return [number + 0.0 for number in floats] if "-" in text else floats  # no negative zero

    def _is_bare(self, text: str) -> bool:
        """Whether the numbers hold nothing but a few digits, a sign, and the mark that the column already uses."""
        settled = self.habits.decimal or (self.assumed[0] if self.assumed else "")
        mark, joint = (settled or min(self.proven, default="")).encode(), JOINT.encode()
        shapes = text.encode(errors="replace").translate(ALL_ONES) + joint
        if shapes.translate(None, b"1-" + mark + joint) or b"1" * (DIGITS + 1) in shapes.translate(None, mark):
            return False
        return bool(settled) or not mark or mark + b"111" + joint not in shapes

    def _made_bare(self, text: str) -> str | None:
        """If each shape reads the same once stripped of all but digits, sign and mark, then so does each number."""
        shapes = {shape: read_number(shape) for shape in shapes_of(text)}
        numbers = [number for shape, number in shapes.items() if number and shape.count("1") <= DIGITS]
        if len(numbers) < len(shapes) or any(number.currency not in ("", self.currency) for number in numbers):
            return None
        proven = {number.mark for number in numbers} - {""}
        mark = self.habits.decimal or (self.assumed[0] if self.assumed else "")
        if not mark and any(number.is_open for number in numbers):
            return None
        mark = mark or max(proven, default=".")
        noise = set("".join(shapes)) - {"1", "-", mark}

        def strip(text: str) -> str:
            for character in noise:
                text = text.replace(character, "")
            return text.replace(",", ".")

        for shape, number in zip(shapes, numbers, strict=True):
            # "0,125" hides in the shape of a thousand, and "1E1" would pass for 11.
            if mark not in number.readings or (number.is_open and mark not in shape) or "1e" in shape.lower():
                return None
            if strip(shape) != str(number.readings[mark]):
                return None
        bare = strip(text)
        if noise and _LEADING_ZERO.search(bare):  # "012 345" has the shape of a number, but is a code
            return None
        self.proven |= proven
        return bare

    def careful(self, cell: Cell, strip: Strip) -> int | float:
        value = cell.value
        if isinstance(value, str):
            number = self._read(value, cell, strip)
        elif type(value) in (int, Decimal):
            number = Decimal(value)
            if self.is_whole and abs(number) >= 10**DIGITS:
                raise lost_digits(value)
        elif isinstance(value, bool):
            raise refuse(_("%(value)s is a yes or a no, not a number. Type a number."), value)
        else:
            raise refuse(
                _("%(value)s is a date or a time, not a number. Change the cell's format and retype it."), value
            )
        if self.is_whole:
            if number != number.to_integral_value():
                raise refuse(_("“%(value)s” is not a whole number. Type one without decimals."), value)
            if abs(number) < 2**63:
                return int(number)
        elif abs(number.adjusted()) < 300 or not number:
            kept = Decimal(f"{float(number):.15g}")
            if kept == number or not self.is_exact or _is_float_noise(number, kept):
                return float(kept) + 0.0
        raise refuse(_("“%(value)s” has more digits than the 15 that can be kept exactly. Round it."), value)

    def _read(self, text: str, cell: Cell, strip: Strip) -> Decimal:
        written = read_number(without_unit(text, self.unit))
        if written is None:
            if ERROR_TEXT.fullmatch(text):
                raise unreadable(text)
            raise refuse(_("“%(value)s” is not a number. Type the number alone, without other text."), text)
        if (self.is_key or self.is_whole) and SHORTENED.fullmatch(text) and int(text[-2:]) > 10:
            raise lost_digits(text)
        self._check_currency(written.currency, text)
        mark = self.habits.decimal or self._mark(written, cell, strip)
        if mark not in written.readings:
            raise refuse(
                _("“%(value)s” is not a number with “%(mark)s” as its decimal mark. Retype it."), text, mark=mark
            )
        return written.readings[mark]

    def _mark(self, written: Written, cell: Cell, strip: Strip) -> str:
        if not written.is_open:
            self.proven.update(written.mark)
            return written.mark or "."
        if self.assumed is None:
            # The rows at hand nearly always settle it; late_problems catches a column that changes its mind.
            near = self.proven or marks_in(without_unit(raw, self.unit) for raw in strip.values)
            if len(near) != 1 and without_unit(cell.text, self.unit) != cell.text:
                raise _open_mark(cell)  # find_mark sees no number here, and would go by the separator alone
            self.assumed = (min(near) if len(near) == 1 else self.habits.find_mark(cell.column - 1), cell)
        if not self.assumed[0]:
            raise _open_mark(cell)
        return self.assumed[0]

    def _check_currency(self, currency: str, raw: Raw) -> None:
        self.currency = self.currency or currency
        if currency not in ("", self.currency):
            cause = _(
                "“%(value)s” is in %(currency)s, while other amounts in the column are in %(other)s. "
                "Use only one currency."
            )
            raise refuse(cause, raw, currency=currency, other=self.currency)

    def late_problems(self, strips: list[Strip]) -> Iterator[Problem]:
        if self.assumed and self.assumed[0] and self.proven - {self.assumed[0]}:
            yield self.assumed[1]._problem(str(_open_mark(self.assumed[1])))
        sheet = self.habits.sheet
        if len((sheet.currencies | {self.currency}) - {""}) < 2:
            return
        shown = sheet.marked("currency")  # by the cells' number formats
        for strip in strips:
            for index, raw in enumerate(strip.values):
                try:
                    self._check_currency("" if type(raw) is str else shown.get(strip.place(index), ""), raw)
                except Refusal as refusal:
                    yield Cell(sheet, strip.place(index), raw, strip.header)._problem(str(refusal))


def _as_digits(text: str, count: int) -> list[int] | None:
    """The numbers, if they are written with digits alone."""
    listed = text.replace(JOINT, ",").encode(errors="replace")
    if "," in text or listed.translate(None, b"0123456789,"):
        return None
    try:
        wholes: list[int] = _WHOLES.validate_json(b"[%b]" % listed)
    except ValueError:
        return None
    return wholes if len(wholes) == count else None


def as_floats(bare: str) -> list[float] | None:
    """pydantic's JSON parser is several times quicker than float(), but takes neither ".5" nor "007"."""
    try:
        return _FLOATS.validate_json(f"[{bare.replace(JOINT, ',')}]")  # type: ignore[no-any-return]
    except ValueError:
        return None


def _open_mark(cell: Cell) -> Refusal:
    cause = _(
        "“%(value)s” may have decimals or thousands, and the file does not show which. "
        "Remove the separator if it marks thousands; otherwise add a zero at the end."
    )
    if cell._sheet.separator:
        advice = _("If the file comes from a spreadsheet, save it as xlsx instead.")
        return Refusal(joined(" ", [str(refuse(cause, cell.value)), advice]))
    return refuse(cause, cell.value)


def _is_float_noise(number: Decimal, kept: Decimal) -> bool:
    """Whether the digits past the 15th are those of a program that printed a binary float in full."""
    is_printed_float = number in (Decimal(f"{float(number):.{digits}g}") for digits in (16, 17, 19))
    return is_printed_float and number.adjusted() < 12 and (number.adjusted() < 9 or kept == round(kept, 2))

"""Reading one field: empty cells, the author's own conversion, choices, then the converter for its kind."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from hns.errors import Error, Problem
from hns.fields import Field, make_field
from hns.i18n import gettext as _
from hns.money import from_float
from hns.reader import dates
from hns.reader.amounts import Number
from hns.reader.books import Sheet, listed
from hns.reader.cells import Block, Cell, Strip
from hns.reader.converters import Converter, Habits, Repeating, Text, Truth
from hns.reader.numbers import grouped_under, marks_in, short_shapes_in, shows_thousands
from hns.reader.places import Area
from hns.reader.values import JOINT, Raw, Refusal, is_unreadable, refuse, show, unreadable
from hns.text import fold, shorten

Complain = Callable[[int, Problem], None]  # the row's index in its block, and what is wrong

NUMBER_KINDS = (int, Decimal, float)
_FROM_STORED: dict[type, Callable[[Any], Any]] = {
    Decimal: from_float,
    bool: bool,
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    time: time.fromisoformat,
    timedelta: lambda seconds: timedelta(seconds=seconds),
}


class ColumnReader:
    def __init__(self, field: Field, habits: Habits) -> None:
        self.field = field
        self.converter = _converter(field, habits)
        self._empty = {fold(spelling).strip() for spelling in field.column.empty}
        self._choices = {fold(choice): choice for choice in field.choices if isinstance(choice, str)}
        self._unticked: list[Cell] = []
        self._amounts: list[Strip] = []  # kept only where number formats show currencies

    def read(self, block: Block, complain: Complain) -> Sequence[Any]:
        """The field's values, None where empty or refused. They are in stored form, unless the author parses them."""
        strip = block.strips.get(self.field.name)
        if strip is None:
            return [None] * len(block.numbers)
        if self._empty:
            values = ["" if fold(show(raw)) in self._empty else raw for raw in strip.values]
            strip = Strip(strip.header, strip.column, strip.numbers, values, strip.moved)
        if block.sheet.currencies and self.field.kind in NUMBER_KINDS:
            self._amounts.append(strip)
        converted = self._quick(strip)
        if converted is None or (self._choices and not {None, *self.field.choices}.issuperset(converted)):
            return list(self._careful(strip, block, complain))
        return converted

    def _quick(self, strip: Strip) -> Sequence[Any] | None:
        if not strip.gaps:
            return self.converter.quick(strip.values, strip.text)
        if not (self.field.optional or self.field.has_default) or self._may_mean_no_despite_default():
            return None
        filled = [raw for raw in strip.values if raw != ""]
        converted = self.converter.quick(filled, strip.text and JOINT.join(filled)) if filled else []
        if converted is None:
            return None
        take = iter(converted).__next__
        return [None if raw == "" else take() for raw in strip.values]

    def _careful(self, strip: Strip, block: Block, complain: Complain) -> Iterator[Any]:
        for index, raw in enumerate(strip.values):
            cell = block.cell(self.field.name, index)
            try:
                yield self._when_empty(cell) if raw == "" else self._convert(cell, strip)
            except Refusal as refusal:
                complain(index, cell._problem(str(refusal)))
                yield None

    def _may_mean_no_despite_default(self) -> bool:
        """Whether empty cells, which the default turns into a yes, stand among nothing but crosses so far."""
        says_yes = not self.field.optional and self.field.info.default is True
        return says_yes and isinstance(self.converter, Truth) and self.converter.has_only_ticks

    def _when_empty(self, cell: Cell) -> int | None:
        if self._may_mean_no_despite_default():
            self._unticked.append(cell)
        if self.field.optional or self.field.has_default:
            return None
        if self.field.column.section:
            raise Refusal(_("No section title stands above this row. Add one."))
        if isinstance(self.converter, Truth) and self.converter.has_only_ticks:
            self._unticked.append(cell)  # a "no" in a column of crosses; an omission if the column says yes and no
            return 0
        raise Refusal(_needs_value())

    def _convert(self, cell: Cell, strip: Strip) -> Any:
        if is_unreadable(cell.value):
            raise unreadable(cell.text)
        if self.field.column.parse:
            return _parse_with(self.field.column.parse, cell.value)
        value = self.converter.careful(cell, strip)
        if self._choices and isinstance(value, str) and value not in self.field.choices:
            if fold(value) not in self._choices:
                choices = listed(map(str, self.field.choices))
                raise refuse(_("“%(value)s” is not allowed here. Write one of %(choices)s."), value, choices=choices)
            return self._choices[fold(value)]
        return value

    def late_problems(self) -> list[Problem]:
        if not isinstance(self.converter, Truth):
            return list(self.converter.late_problems(self._amounts))
        if self._may_mean_no_despite_default() and self.converter.has_a_value:
            cause = _("Among crosses an empty cell means no, but this column takes it for yes. Write yes or no.")
            return [cell._problem(cause) for cell in self._unticked]
        if not (self.converter.has_only_ticks or self.field.has_default):
            return [cell._problem(_needs_value()) for cell in self._unticked]
        return []

    def as_python(self, values: Sequence[Any]) -> Sequence[Any]:
        """What `read` gave, as the field's own type."""
        revive = None if self.field.column.parse else _FROM_STORED.get(self.field.kind)
        return [None if value is None else revive(value) for value in values] if revive else values

    @cached_property
    def validator(self) -> TypeAdapter[list[Any]]:
        """Checks the field's constraints on a list of values."""
        return _validator(self.field.info)


@cache
def _validator(info: FieldInfo) -> TypeAdapter[list[Any]]:
    declared: Any = Annotated[(info.annotation, *info.metadata)] if info.metadata else info.annotation
    return TypeAdapter(list[declared])


def _needs_value() -> str:
    return _("The cell is empty, but this column needs a value. Fill it in.")


def _converter(field: Field, habits: Habits) -> Converter:
    if field.column.parse or field.kind is object:
        return Converter()
    if field.kind in NUMBER_KINDS:
        return Number(field, habits)
    if field.kind is str:
        return Text(field, habits.sheet)
    if field.kind is bool:
        return Truth()
    conversions: dict[type, Callable[[Raw], Any]] = {
        date: partial(dates.to_date, order=habits.date_order),
        datetime: partial(dates.to_datetime, order=habits.date_order),
        time: dates.to_time,
        timedelta: dates.to_duration,
    }
    return Repeating(conversions[field.kind])


def _parse_with(parse: Callable[[Any], Any], value: Any) -> Any:
    try:
        parsed = parse(value)
    except Error as error:
        raise Refusal(error.message) from None
    except ValueError as error:
        raise refuse(_("“%(value)s” cannot be read: %(reason)s"), value, reason=shorten(str(error), 200)) from None
    except ArithmeticError:  # Decimal's refusals have no message worth showing
        raise refuse(_("“%(value)s” is not a number. Type the number alone, without other text."), value) from None
    return from_float(parsed) if type(parsed) is float else parsed


def explain(error: ErrorDetails, value: str) -> str:
    """A broken constraint, in words for the spreadsheet's owner."""
    context = error.get("ctx", {})
    if error["type"] in ("value_error", "assertion_error"):
        return shorten(str(context.get("error", error["msg"])), 500)
    known = {
        "greater_than": _("“%(value)s” must be more than %(gt)s."),
        "greater_than_equal": _("“%(value)s” must be at least %(ge)s."),
        "less_than": _("“%(value)s” must be less than %(lt)s."),
        "less_than_equal": _("“%(value)s” must be at most %(le)s."),
        "multiple_of": _("“%(value)s” must be a multiple of %(multiple_of)s."),
        "string_too_short": _("“%(value)s” is too short: the least length is %(min_length)s."),
        "string_too_long": _("“%(value)s” is too long: the greatest length is %(max_length)s."),
        "string_pattern_mismatch": _("“%(value)s” does not have the expected form, %(pattern)s."),
        "decimal_max_places": _("“%(value)s” has too many decimals: the most is %(decimal_places)s."),
    }
    cause = known.get(error["type"]) or _("“%(value)s” is not allowed here: %(reason)s.")
    return cause % {**context, "value": shorten(value), "reason": error["msg"]}


def find_mark(sheet: Sheet, area: Area, numeric: Mapping[int, type], others: set[int], column: int) -> str:
    """A column's decimal mark: by its own numbers, the table's, those of undeclared columns, then the separator."""
    marks = sheet.by_column(marks_in, area)
    for columns in ({column}, numeric, marks.keys() - others):
        if found := {mark for position in columns for mark in marks.get(position, ())}:
            return found.pop() if len(found) == 1 else ""
    usual = {";": ",", ",": "."}.get(sheet.separator, "")
    return usual if usual and _bears_out(usual, sheet.by_column(short_shapes_in, area), numeric) else ""


def _bears_out(mark: str, shapes: dict[int, set[str]], numeric: Mapping[int, type]) -> bool:
    """The separator alone never makes thousands: a price of 1.859 is also saved as `,"1,859",` and as `;1.859;`."""
    columns = [(shapes.get(position, set()), kind) for position, kind in numeric.items()]
    if any(shows_thousands("," if mark == "." else ".", own, is_whole=False) for own, _kind in columns):
        return False
    if not any(grouped_under(mark, own) for own, _kind in columns):
        return True
    return any(shows_thousands(mark, own, is_whole=kind is int) for own, kind in columns)


class _Nowhere(Sheet):
    """Holds a value that comes from no cell."""

    def rows(self) -> Iterator[list[Raw]]:
        return iter(())

    def problem(
        self, cause: str, row: int = 0, column: int | None = None, header: str = "", value: str = ""
    ) -> Problem:
        return super().problem(cause, value=value)


@cache
def _field_for(declared: Any) -> Field:
    return make_field("value", FieldInfo.from_annotation(declared))


def parse_one(source: Cell | Raw, declared: Any, decimal: str | None, date_order: str) -> Any:
    cell = source if isinstance(source, Cell) else Cell(_Nowhere(""), (1, 0), "" if source is None else source)
    field = _field_for(declared)
    marks = partial(find_mark, cell._sheet, Area(), {cell.column - 1: field.kind}, set())
    reader = ColumnReader(field, Habits(cell._sheet, decimal, date_order, marks))
    strip = Strip(cell._header, cell.column - 1, [cell.row], [cell._raw])
    problems: list[Problem] = []
    stored = reader.read(Block(cell._sheet, [cell.row], {field.name: strip}), lambda _index, one: problems.append(one))
    if problems:
        raise Error.listing(problems)
    values = reader.as_python(stored)
    try:
        return reader.validator.validate_python(values)[0] if field.constrained else values[0]
    except ValidationError as error:
        raise Error(explain(error.errors()[0], cell.text), cell) from None

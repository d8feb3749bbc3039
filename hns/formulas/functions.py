"""The functions of formulas. Each checks its operands, and gives the term that computes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, ROUND_HALF_UP, ROUND_UP, Decimal
from functools import partial, reduce
from operator import attrgetter, not_
from typing import Any

from hns.errors import Error
from hns.formulas import numbers
from hns.formulas.numbers import EXACT, Number
from hns.formulas.operators import as_text, comparable
from hns.formulas.syntax import FormulaFault
from hns.formulas.terms import MOMENTS, NUMBERS, SCALARS, Term, Values, combined, common_kind, kind_name
from hns.i18n import gettext as _
from hns.i18n import ngettext

Kinds = tuple[str, ...]
Function = Callable[[str, Sequence[Term]], Term]  # takes the name to use in messages

TODAY = "today()"  # the key of the day among a formula's values, which no name can be
DAYS, TRUTH, WORDS = ("date", "datetime"), ("yes_no",), ("text", "integer")


@dataclass(frozen=True)
class Plain:
    """A function of operands that must all be filled."""

    apply: Callable[..., Any]
    takes: tuple[Kinds, ...]
    gives: str | None = None  # by default, the kind that its operands share
    optional: int = 0

    def __call__(self, name: str, operands: Sequence[Term]) -> Term:
        _expect(name, operands, self.takes, self.optional)
        kind = self.gives or common_kind(each.kind for each in operands) or ""
        return combined(kind, operands, lambda values: self.apply(*[each.filled(values) for each in operands]))


@dataclass(frozen=True)
class Aggregate:
    """A function of any number of values and lists."""

    apply: Callable[[list[Any], str], Any]  # also takes the kind of the values
    takes: Kinds
    gives: str | None = None
    takes_none: bool = False

    def __call__(self, name: str, operands: Sequence[Term]) -> Term:
        kinds = [each.type.item.kind if each.type.item else each.kind for each in operands]
        _expect_kinds(name, kinds, [self.takes] * max(len(kinds), 1))
        kind = self.gives or _shared(name, kinds)

        def compute(values: Values) -> Any:
            found = [each.filled(values) for each in operands]
            items = [item for value in found for item in (value if type(value) is list else [value])]
            if not (items or self.takes_none):
                raise Error(_("%(function)s has no rows to work on.") % {"function": name})
            return self.apply(items, kind)

        return combined(kind, operands, compute)


def _if(name: str, operands: Sequence[Term]) -> Term:
    _expect(name, operands, (TRUTH, SCALARS, SCALARS))
    condition, then, otherwise = operands

    def compute(values: Values) -> Any:
        return (then if condition.filled(values) else otherwise).compute(values)

    label = " / ".join(filter(None, (then.name, otherwise.name)))
    return combined(_shared(name, (then.kind, otherwise.kind)), operands, compute, label)


def _logical(decide: Callable[[Any], bool], name: str, operands: Sequence[Term]) -> Term:
    """It stops at the operand that decides, so that OR(ISBLANK(x), x > 1) works."""
    _expect(name, operands, [TRUTH] * max(len(operands), 1))
    return combined("yes_no", operands, lambda values: decide(each.filled(values) for each in operands))


def _is_blank(name: str, operands: Sequence[Term]) -> Term:
    _expect(name, operands, [SCALARS])
    return combined("yes_no", operands, lambda values: operands[0].compute(values) is None)


def _today(name: str, operands: Sequence[Term]) -> Term:
    _expect(name, operands, ())
    return combined("date", (), lambda values: values[TODAY])


def _date(year: Number, month: Number, day: Number) -> date:
    """Months and days past their end carry over, as in Excel: day 0 is the last of the month before."""
    years, months = divmod(numbers.whole(month) - 1, 12)
    return date(numbers.whole(year) + years, months + 1, 1) + timedelta(days=numbers.whole(day) - 1)


def _weekday(day: date, scheme: Number = 1) -> int:
    by_scheme = {1: day.isoweekday() % 7 + 1, 2: day.isoweekday(), 3: day.weekday()}
    by_scheme |= {11 + first: (day.weekday() - first) % 7 + 1 for first in range(7)}  # from Monday, Tuesday…
    if scheme not in by_scheme:
        raise Error(_("A day of the week is numbered in way 1, 2, 3, or 11 to 17."))
    return by_scheme[int(scheme)]


def _end_of_text(is_left: bool, value: Any, count: Number = 1) -> str:
    text, length = as_text(value), numbers.whole(count)
    if length < 0:
        raise Error(_("A number of characters cannot be negative."))
    return text[:length] if is_left else text[max(len(text) - length, 0) :]


def _sum(items: list[Number], _kind: str) -> Number:
    return reduce(EXACT.add, items, Decimal())


def _expect(name: str, operands: Sequence[Term], takes: Sequence[Kinds], optional: int = 0) -> None:
    _expect_kinds(name, [each.kind for each in operands], takes, optional)


def _expect_kinds(name: str, kinds: Sequence[str], takes: Sequence[Kinds], optional: int = 0) -> None:
    if not len(takes) - optional <= len(kinds) <= len(takes):
        message = ngettext(
            "%(function)s takes %(count)d value, and has %(given)d.",
            "%(function)s takes %(count)d values, and has %(given)d.",
            len(takes),
        )
        raise FormulaFault(message % {"function": name, "count": len(takes), "given": len(kinds)})
    for number, (kind, allowed) in enumerate(zip(kinds, takes, strict=False), start=1):
        if kind not in allowed:
            message = _("Value %(number)d of %(function)s must be %(expected)s, and is %(found)s.")
            names = {"function": name, "expected": kind_name(allowed[0]), "found": kind_name(kind)}
            raise FormulaFault(message % (names | {"number": number}))


def _shared(name: str, kinds: Sequence[str]) -> str:
    if kind := common_kind(kinds):
        return kind
    listed = ", ".join(dict.fromkeys(map(kind_name, kinds)))
    raise FormulaFault(
        _("%(function)s mixes values of several kinds: %(kinds)s.") % {"function": name, "kinds": listed}
    )


FUNCTIONS: dict[str, Function] = {
    "IF": _if,
    "AND": partial(_logical, all),
    "OR": partial(_logical, any),
    "NOT": Plain(not_, (TRUTH,)),
    "ISBLANK": _is_blank,
    "ROUND": Plain(partial(numbers.rounded, ROUND_HALF_UP), (NUMBERS, NUMBERS), "number"),
    "ROUNDUP": Plain(partial(numbers.rounded, ROUND_UP), (NUMBERS, NUMBERS), "number"),
    "ROUNDDOWN": Plain(partial(numbers.rounded, ROUND_DOWN), (NUMBERS, NUMBERS), "number"),
    "CEILING": Plain(partial(numbers.multiple, ROUND_CEILING), (NUMBERS, NUMBERS), "number", optional=1),
    "FLOOR": Plain(partial(numbers.multiple, ROUND_FLOOR), (NUMBERS, NUMBERS), "number", optional=1),
    "MOD": Plain(numbers.remainder, (NUMBERS, NUMBERS)),
    "ABS": Plain(EXACT.abs, (NUMBERS,)),
    "MIN": Aggregate(lambda items, kind: min(items, key=comparable(kind)), (*NUMBERS, *MOMENTS)),
    "MAX": Aggregate(lambda items, kind: max(items, key=comparable(kind)), (*NUMBERS, *MOMENTS)),
    "SUM": Aggregate(_sum, NUMBERS, takes_none=True),
    "COUNT": Aggregate(lambda items, _kind: len(items), (*SCALARS, "row"), "integer", takes_none=True),
    "AVERAGE": Aggregate(lambda items, kind: numbers.divide(_sum(items, kind), len(items)), NUMBERS, "number"),
    "TODAY": _today,
    "DATE": Plain(_date, (NUMBERS, NUMBERS, NUMBERS), "date"),
    "YEAR": Plain(attrgetter("year"), (DAYS,), "integer"),
    "MONTH": Plain(attrgetter("month"), (DAYS,), "integer"),
    "DAY": Plain(attrgetter("day"), (DAYS,), "integer"),
    "WEEKDAY": Plain(_weekday, (DAYS, NUMBERS), "integer", optional=1),
    "LEFT": Plain(partial(_end_of_text, True), (WORDS, NUMBERS), "text", optional=1),
    "RIGHT": Plain(partial(_end_of_text, False), (WORDS, NUMBERS), "text", optional=1),
}

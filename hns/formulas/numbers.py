"""Decimal arithmetic in which a third, times three, is one.

A quotient is carried to 100 digits, and settled at 40 decimals wherever its last digit could decide something.
"""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal

from hns.errors import Error
from hns.i18n import gettext as _
from hns.money import DIGITS

Number = Decimal | int

EXACT = Context(prec=100, rounding=ROUND_HALF_UP, Emax=40)
_SETTLED, _ENDLESS = Decimal("1e-40"), Decimal("1e-20")
_AS_IN_A_CELL = Context(prec=DIGITS, rounding=ROUND_HALF_UP)


def settled(number: Number) -> Number:
    return number if type(number) is int else EXACT.quantize(number, _SETTLED)


def divide(dividend: Number, divisor: Number) -> Decimal:
    if not settled(divisor):
        raise Error(_("A number is divided by zero."))
    return EXACT.divide(dividend, divisor)


def whole(number: Number) -> int:
    exact = settled(number)
    if exact != int(exact):
        raise Error(_("%(number)s is not a whole number.") % {"number": as_text(number)})
    return int(exact)


def rounded(rounding: str, number: Number, places: Number) -> Decimal:
    unit = EXACT.scaleb(1, -whole(places))
    result = Decimal(settled(number)).quantize(unit, rounding, EXACT)
    return EXACT.plus(result if unit < 1 else int(result))  # neither -0 nor 1E+2


def multiple(rounding: str, number: Number, step: Number = 1) -> Decimal:
    """Excel's CEILING and FLOOR."""
    if settled(step) < 0 < settled(number):
        raise Error(_("A positive number cannot be rounded to a negative multiple."))
    if not settled(step) and (rounding == ROUND_CEILING or not settled(number)):
        return Decimal()
    return EXACT.plus(EXACT.multiply(rounded(rounding, divide(number, step), 0), step))


def remainder(number: Number, divisor: Number) -> Decimal:
    return EXACT.subtract(number, EXACT.multiply(rounded(ROUND_FLOOR, divide(number, divisor), 0), divisor))


def presented(number: Number) -> Decimal:
    """With all its digits if they end, and otherwise with the 15 that a spreadsheet would keep."""
    if EXACT.quantize(number, _ENDLESS) == settled(number):
        is_short = type(number) is int or -int(Decimal(number).as_tuple().exponent) <= 20
        return EXACT.plus(number if is_short else EXACT.normalize(settled(number)))
    return _AS_IN_A_CELL.normalize(settled(number))


def storable(number: Number) -> float:
    return float(_AS_IN_A_CELL.plus(settled(number)))


def as_text(number: Number) -> str:
    return format(EXACT.normalize(presented(number)), "f")

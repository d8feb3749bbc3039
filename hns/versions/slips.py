"""Telling one mistyped number, such as 12.5 for 0.125, from a month's ordinary moves."""

from collections.abc import Iterable

ENOUGH_VALUES = 10
LEAP = 10
_FAR_LEAP = 50  # a hundredfold, whatever the month's own change


def is_leap(factor: float) -> bool:
    return not 1 / LEAP < round(factor, 9) < LEAP


def is_steady(factors: Iterable[float]) -> bool:
    """Whether a column's values seldom double or halve, as stocks and sales do. `factors` are their new/old."""
    moves = [factor for factor in factors if factor not in (0, 1) and not is_leap(factor)]
    return sum(not 0.5 < factor < 2 for factor in moves) <= 1 + len(moves) / 20


def is_slip(old: float, new: float) -> bool:
    """In a steady column. Even there, a count or a discount may well move tenfold."""
    low, high = sorted((abs(old), abs(new)))
    may_leap = high < 1 or (old % 1 == 0 and new % 1 == 0)
    return low > 0 and round(high / low, 9) >= (_FAR_LEAP if may_leap else LEAP)


def is_outsized(new: float, largest: float, count: int) -> bool:
    """Whether a value is far above the `count` that its column had. A few rates are enough to show their scale."""
    return count > 0 and new > 1 and new >= LEAP * largest and (count >= ENOUGH_VALUES or largest <= 1)

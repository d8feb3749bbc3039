"""Columns of text that plainly hold bands of numbers, or lists of codes."""

import re
from collections.abc import Collection
from decimal import Decimal
from itertools import pairwise
from typing import Any

from hns.declared.bands import Band, Unreadable, read_bands, unit_of
from hns.declared.codes import read_codes

_MOST_BANDS = 200
_LISTED_CODES = re.compile(r"\d\w{0,4}(?:(?:, |; ?| à | to | et | and )\d\w{0,4})*")


def as_bands(texts: Collection[str]) -> dict[str, Any] | None:
    """A band column's keys, if the texts are ranges that follow one another."""
    if not 2 <= len(texts) <= _MOST_BANDS:
        return None
    try:
        bands = sorted(read_bands(texts).values())
    except Unreadable:
        return None
    unit = unit_of(sorted(texts))
    step = Decimal("0.01") if unit == "%" else Decimal(1)
    are_ranges = sum(band.low < band.high for band in bands) * 2 > len(bands)
    if not (are_ranges and all(_follow(lower, upper, step) for lower, upper in pairwise(bands))):
        return None
    keys = {"type": "band", "ends": "upper" if any(a.touches(b) for a, b in pairwise(bands)) else None}
    return keys | {"unit": unit} if unit else keys


def _follow(lower: Band, upper: Band, step: Decimal) -> bool:
    return 0 <= upper.low - lower.high <= step and (
        lower.touches(upper) or not (lower.holds(upper.low) and upper.holds(upper.low))
    )


def as_codes(texts: Collection[str]) -> dict[str, Any] | None:
    if not all(map(_LISTED_CODES.fullmatch, texts)) or sum(", " in text for text in texts) * 2 < max(len(texts), 3):
        return None
    try:
        read_codes(texts)
    except Unreadable:
        return None
    return {"type": "codes"}

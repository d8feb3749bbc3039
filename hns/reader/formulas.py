"""Recognising the formula of a total."""

import re

from hns.reader.places import letters

_CELL = r"([A-Z]{1,3})\d+"
_FUNCTION = r"(?:(?:SUM|AVERAGE|MEDIAN|MAX|MIN|COUNTA?)\(|SUBTOTAL\(\d+[,;]|AGGREGATE\(\d+[,;]\d[,;])"
_OVER_A_COLUMN = re.compile(
    rf"\+?(?:ROUND\()?{_FUNCTION}{_CELL}(?:[:,;]\1\d+)+\)(?:[,;]\d\)|/2)?|\+?{_CELL}(?:\+\2\d+)+"
)


def works_on_column(formula: str, column: int) -> bool:
    """Whether it does nothing but add up, count or average several cells of this column."""
    match = _OVER_A_COLUMN.fullmatch(re.sub(r"_xlfn\.|[$\[\]. ]", "", formula).upper())
    return match is not None and (match[1] or match[2]) == letters(column)

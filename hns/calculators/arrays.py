"""Where Excel takes one value of an array, and where all of them.

Outside an array formula, the engine puts @ (take one) wherever an array meets an operator or a plain argument. Excel
does not do so to a list of constants, nor inside the arguments that always take arrays.
"""

from hns.calculators.book import Book
from hns.calculators.places import Spot
from hns.calculators.references import blocks_of, expanded
from hns.calculators.syntax import Call, Word
from hns.errors import Error
from hns.i18n import gettext as _

ARRAY_ARGUMENTS = {
    "LOOKUP": (1, 2),
    "INDEX": (0,),
    "AGGREGATE": (2,),
    "XLOOKUP": (1, 2),
    "XMATCH": (1,),
    "FILTER": (0, 1),
    "SORT": (0,),
    "UNIQUE": (0,),
    **dict.fromkeys(("SUMPRODUCT", "MMULT"), range(255)),
}
# Inside such an argument, these take arrays or not, depending on the release of Excel.
BRANCHING = ("IF", "IFS", "IFERROR", "IFNA", "CHOOSE", "SWITCH")
# For an array, these give only their first result, in some places.
PICKING = ("VLOOKUP", "HLOOKUP")
# Inside these, Excel does take a range's cell on the formula's own row or column.
INTERSECTING = {
    *BRANCHING,
    *PICKING,
    *("AND", "OR", "NOT", "ISBLANK", "ISNUMBER", "ISTEXT", "ISERROR", "ISNA", "N", "SUM", "MIN", "MAX", "ABS", "INT"),
    *("ROUND", "ROUNDUP", "ROUNDDOWN", "CEILING", "FLOOR", "MROUND", "MOD", "PMT", "IPMT", "PPMT", "FV", "PV"),
    *("LOOKUP", "MATCH", "INDEX", "SUMIF", "SUMIFS", "COUNTIF", "COUNTIFS"),
    *("DATE", "YEAR", "MONTH", "DAY", "EDATE", "EOMONTH", "LEFT", "RIGHT", "MID", "LEN", "TEXT", "CONCATENATE"),
}


def takes_one(book: Book, spot: Spot, operand: Word) -> bool:
    """Whether Excel too takes one value of what follows an @. Raises an Error where that is not sure."""
    calls = operand.calls
    meant = expanded(book, spot, operand.text) if operand.kind == "name" else [operand]
    blocks = blocks_of(book, spot, meant[0]) if len(meant) == 1 and meant[0].is_reference else None
    is_range = any(not block.is_cell for block in blocks or ())
    if arrays := [position for position, call in enumerate(calls) if _takes_arrays(call)]:
        _refuse([call for call in calls[arrays[-1] :] if is_range and call.function in BRANCHING + PICKING])
        return False
    if [word.kind for word in meant] == ["array"] and calls:
        _refuse([call for call in calls[-1:] if call.function in (*PICKING, "INDEX")])
        return False
    _refuse([call for call in calls if is_range and call.function not in INTERSECTING])
    return True


def _takes_arrays(call: Call) -> bool:
    return call.argument in ARRAY_ARGUMENTS.get(call.function, ())


def _refuse(unsure: list[Call]) -> None:
    if unsure:
        message = _(
            "HNS may not compute the array inside %(function)s as Excel does. "
            "Enter it as an array formula, with Ctrl+Shift+Enter."
        )
        raise Error(message % {"function": unsure[-1].function})

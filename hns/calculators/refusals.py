"""What no output may depend on, because the engine could give another number than Excel."""

from collections.abc import Iterator

from hns.calculators.book import WHAT_IF, Book
from hns.calculators.engine import knows
from hns.calculators.references import Reading
from hns.i18n import gettext as _
from hns.text import shorten

BY_CHANCE = {"RAND", "RANDBETWEEN", "RANDARRAY"}
# The engine has these, but its makers list cases where it departs from Excel, or our comparison with LibreOffice does.
DIFFERING = {
    *("FORECAST.ETS", "FORECAST.ETS.CONFINT", "FORECAST.ETS.SEASONALITY", "FORECAST.ETS.STAT"),
    *("BESSELI", "BESSELJ", "BESSELK", "BESSELY", "GROUPBY", "PIVOTBY", "GETPIVOTDATA"),
    *("FILTERXML", "FREQUENCY", "FORMULATEXT", "PHONETIC", "JIS"),
}


def causes(book: Book, formula: str, reading: Reading) -> Iterator[str]:
    if formula == WHAT_IF:
        yield _("It is part of a what-if table, which is not recomputed. Use an ordinary formula.")
        return
    if reading.is_linked:
        yield _("It reads another workbook. Copy what it needs into this one.")
    for function in sorted(reading.functions):
        names = {"function": shorten(function)}
        if function in BY_CHANCE:
            yield _("It depends on chance (%(function)s). Use a fixed value, or an input.") % names
        elif function in DIFFERING:
            yield _("HNS may not compute %(function)s as Excel does. Use other functions.") % names
        elif any((scope, function.casefold()) in book.names for scope in ("", *book.sheets)):
            yield _("%(function)s is both a function and a name of this workbook. Rename the latter.") % names
        elif not knows(function) and book.has_macros:
            yield _("It calls %(function)s, a macro, and macros are never run. Write it as a formula.") % names
        elif not knows(function):
            yield _("It calls %(function)s, which HNS cannot compute. Use other functions.") % names
    for word in reading.unknown[:1]:
        yield _("It reads %(name)s, which the workbook does not have.") % {"name": shorten(word.text)}

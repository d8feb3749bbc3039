"""The parts of a declaration in a person's words, and her words as a declaration's names."""

import re
from decimal import Decimal

from django.conf import settings
from django.utils.formats import get_format
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.console.captions import in_words
from hns.declared.tables import RANGES
from hns.formulas.terms import MOMENTS
from hns.manifest.base import Constant
from hns.manifest.tables import Column
from hns.text import fold


def language() -> str:
    return get_language() or settings.LANGUAGE_CODE


def as_name(words: str) -> str:
    """Prix net (€) gives prix_net. Formulas fold names too, so she may write them there with their accents."""
    return re.sub(r"\W+", "_", fold(words)).strip("_")


def header_of(name: str, column: Column) -> str:
    return column.header_or(in_words(name))


def constant_as_shown(value: Constant) -> str:
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if isinstance(value, float):
        return f"{Decimal(repr(value)):f}".replace(".", get_format("DECIMAL_SEPARATOR"))
    return str(value)


def type_words() -> dict[str, str]:
    return {
        "text": _("Text"),
        "number": _("Number"),
        "integer": _("Whole number"),
        "date": _("Date"),
        "datetime": _("Date and time"),
        "time": _("Time of day"),
        "yes_no": _("Yes or no"),
    }


def operator_words(kind: str) -> dict[str, str]:
    """The conditions that a column of this kind can be put to."""
    if kind in RANGES:
        return {"=": _("holds"), "<>": _("does not hold")}
    equality = {"=": _("equals"), "<>": _("differs from")}
    if kind in MOMENTS:
        return equality | {
            "<=": _("is no later than"),
            "<": _("is before"),
            ">=": _("is no earlier than"),
            ">": _("is after"),
        }
    return equality | {"<=": _("is at most"), "<": _("is less than"), ">=": _("is at least"), ">": _("is more than")}

"""What a value looks like, before any column gives it a type."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, time
from enum import Enum, auto
from functools import lru_cache

from hns.reader import dates
from hns.reader.numbers import read_number
from hns.reader.values import DASHES, Raw, Refusal, plain
from hns.text import fold

_NOT_GIVEN = {*DASHES, "--", "n/a", "na", "n.a.", "nc", "n.c.", "n/c", "nd", "n.d.", "n/d", "null", "none", "nan"}
_TRUTHS = {"oui", "non", "yes", "no", "vrai", "faux", "true", "false"}
_ON_REQUEST = re.compile(r"\b(devis|demande|consulter|request|call|quote|poa|tbd|tbc)\b")
_TWO_NUMBERS = re.compile(r"\d\D+\d")
_DIGIT = re.compile(r"\d")


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    TRUTH = auto()


def kind_of(raw: Raw) -> Kind:
    if type(raw) in (int, float):
        return Kind.NUMBER
    value = plain(raw)
    if isinstance(value, str):
        return _kind_of_text(value) if len(value) < 60 else Kind.TEXT
    if isinstance(value, date | time):
        return Kind.DATE if isinstance(value, date) else Kind.TIME
    return Kind.TRUTH if isinstance(value, bool) else Kind.TEXT


@lru_cache(maxsize=4096)
def _kind_of_text(text: str) -> Kind:
    if not _DIGIT.search(text):
        return Kind.TRUTH if fold(text) in _TRUTHS else Kind.NUMBER if read_number(text) else Kind.TEXT
    if read_number(text):
        return Kind.NUMBER
    if not _TWO_NUMBERS.search(text):  # spares most names a slow refusal
        return Kind.TEXT
    if is_date(text, "dmy") or is_date(text, "mdy"):
        return Kind.DATE
    return Kind.TIME if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text) else Kind.TEXT


def is_date(text: str, order: str) -> bool:
    try:
        dates.to_datetime(text, order=order)
    except Refusal:
        return False
    return True


def stands_for_a_value(raw: Raw) -> bool:
    """Whether it is a dash, "n/a", "on request" or the like, which say nothing of what the column holds."""
    word = raw.strip().lower() if type(raw) is str and len(raw) < 25 else ""
    return word in _NOT_GIVEN or bool(_ON_REQUEST.search(word))


def usual_kind(values: Iterable[Raw]) -> Kind:
    """The kind of at least half the values, else text."""
    kinds = Counter(kind_of(raw) for raw in values if not stands_for_a_value(raw))
    return next((kind for kind in kinds if kind is not Kind.TEXT and kinds[kind] * 2 >= kinds.total()), Kind.TEXT)

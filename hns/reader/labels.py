"""The labels that rows of totals bear, some of which are also the names of suppliers."""

import re
from enum import Enum, auto
from functools import lru_cache

from hns.text import fold

_WORD = r"(?:totaux|total|totals|totale|gesamt|итого|всего)"
_CERTAIN = re.compile(rf"(?:grand |montant )?{_WORD}(?: general| generaux| global| ht| ttc| h\.t\.| t\.t\.c\.)*")
_SUBTOTAL = re.compile(r"(?:sous|sub|ss|s/)[- ]?tota(?:l|ls|ux)\b.*")
_POSSIBLE = re.compile(r"(?:tota(?:l|ux)|somme|sum|summe|gesamt|итого|всего)\b.*|.* total")
_STATISTIC = re.compile(r"\b(?:max|min)(?:i|imum)?\b|\b(?:moyen(?:ne)?|average|mean)\b")
HINTS = ("tota", "somme", "sum", "gesamt", "итого", "всего")  # one of which any label holds, in lower case


class Label(Enum):
    CERTAIN = auto()  # "Total HT", "Sous-total boissons"
    TOTAL = auto()  # "Total" and no more, which is also a company
    MAYBE = auto()  # "Total boissons", but also "Total Energies", or the Somme


@lru_cache(maxsize=1024)
def label_of(text: str) -> Label | None:
    words = " ".join(fold(text[:200]).split()).strip(" :=*")
    if _CERTAIN.fullmatch(words) or _SUBTOTAL.fullmatch(words):
        return Label.TOTAL if words == "total" else Label.CERTAIN
    return Label.MAYBE if _POSSIBLE.fullmatch(words) else None


def names_a_statistic(text: str) -> bool:
    return bool(_STATISTIC.search(fold(text[:200])))


def says_grand_total(text: str) -> bool:
    return says_total(text) and not _SUBTOTAL.match(fold(text).strip(" :=*"))


def says_total(text: str) -> bool:
    return label_of(text) in (Label.CERTAIN, Label.TOTAL)

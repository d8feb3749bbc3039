"""What a value looks like, and which types are worth trying for a column."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from typing import Literal

from hns.reader import dates
from hns.reader.numbers import read_number
from hns.reader.values import DASHES, Raw, Refusal, plain, show
from hns.text import fold

_NOT_GIVEN = {*DASHES, "--", "n/a", "na", "n.a.", "nc", "n.c.", "n/c", "nd", "n.d.", "n/d", "null", "none", "nan"}
_TRUTHS = {"oui", "non", "yes", "no", "vrai", "faux", "true", "false"}
_DAY_OR_MONTH = re.compile(r"\d\d?\W\d")
_ALWAYS_CODE = re.compile(r"(code|id|no(?! of)|numero)\b")
_CODE = re.compile(
    r"\b(code|ref|reference|id|sku|ean|ean13|gtin|gencod|isbn|siret|siren|cp|zip|insee|tel|telephone|phone|fax"
    r"|matricule|numero)\b"
)
_SHARED_CODE = re.compile(r"\b(postal|cp|zip|insee|tel|telephone|phone|fax|tva|vat|famille|categorie|category)\b")
_AMOUNT = re.compile(r"\b(prix|price|tarif|montant|amount|cout|cost|total|taux|rate|valeur|value|poids|ht|ttc)\b")
_COUNT = re.compile(r"(annee|year|effectif|count)$|(nb|nbre|nombre|number of)\b(?!.*\b(heures?|hours?|jours?|days?)\b)")


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()
    TIME = auto()
    TRUTH = auto()


def kind_of(raw: Raw) -> Kind:
    value = plain(raw)
    if isinstance(value, str):
        return _kind_of_text(value) if len(value) < 60 else Kind.TEXT
    if isinstance(value, bool):
        return Kind.TRUTH
    if isinstance(value, date | time):
        return Kind.DATE if isinstance(value, date) else Kind.TIME
    return Kind.NUMBER if isinstance(raw, int | float) else Kind.TEXT


@lru_cache(maxsize=4096)
def _kind_of_text(text: str) -> Kind:
    if read_number(text):
        return Kind.NUMBER
    if fold(text) in _TRUTHS:
        return Kind.TRUTH
    if _is_date(text, "dmy") or _is_date(text, "mdy"):
        return Kind.DATE
    return Kind.TIME if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", text) else Kind.TEXT


def stands_for_empty(raw: Raw) -> bool:
    return type(raw) is str and len(raw) < 10 and raw.strip().lower() in _NOT_GIVEN


def date_order_of(values: Iterable[Raw], least: int = 1) -> Literal["dmy", "mdy"]:
    """Month first only if `least` dates can be read no other way, and none says otherwise."""
    texts = [value for value in map(plain, values) if isinstance(value, str) and kind_of(value) is Kind.DATE]
    misfits = {order: sum(not _is_date(text, order) for text in texts) for order in ("dmy", "mdy")}
    return "mdy" if misfits["dmy"] >= least and not misfits["mdy"] else "dmy"


def leaves_order_open(values: Iterable[Raw]) -> bool:
    """Whether there are dates typed like 04/03/2026, and none of them shows which of day and month comes first."""
    texts = [value for value in map(plain, values) if isinstance(value, str) and _DAY_OR_MONTH.match(value)]
    return bool(texts) and all(_is_date(text, "dmy") == _is_date(text, "mdy") for text in texts)


def _is_date(text: str, order: str) -> bool:
    try:
        dates.to_datetime(text, order=order)
    except Refusal:
        return False
    return True


def usual_kind(values: Iterable[Raw]) -> Kind:
    """The kind of at least half the values, else text."""
    kinds = Counter(kind_of(raw) for raw in values if not stands_for_empty(raw))
    return next((kind for kind in kinds if kind is not Kind.TEXT and kinds[kind] * 2 >= kinds.total()), Kind.TEXT)


def names_a_code(header: str) -> bool:
    words = _words(header)
    return bool(_ALWAYS_CODE.match(words) or (_CODE.search(words) and not _AMOUNT.search(words)))


def names_an_identifier(header: str) -> bool:
    return names_a_code(header) and not _SHARED_CODE.search(_words(header))


def types_to_try(header: str, values: list[Raw], *, has_leading_zeros: bool) -> list[type]:
    """The likely types, best first. Text, which takes anything, comes last."""
    kind = usual_kind(values)
    if kind is not Kind.NUMBER:
        others: dict[Kind, list[type]] = {Kind.DATE: [date, datetime], Kind.TIME: [time], Kind.TRUTH: [bool]}
        return [*others.get(kind, []), str]
    numbers = [show(raw) for raw in values if kind_of(raw) is Kind.NUMBER]
    are_long = all(re.fullmatch(r"\+?\d{11,}", number) for number in numbers) and not _AMOUNT.search(_words(header))
    if has_leading_zeros or are_long or names_a_code(header):
        return [str]
    # Whole today says nothing of next month: only what is counted is taken for an integer.
    # But the reader takes an integer's "1,859" for thousands, which a mere guess must not settle.
    is_open = any(written and written.is_open for written in map(read_number, numbers))
    return [int, Decimal, str] if _COUNT.match(_words(header)) and not is_open else [Decimal, str]


def may_be_day_numbers(header: str, numbers: list[float | None]) -> bool:
    """Whether these could be dates from 2000 to 2050 that lost their format: a spreadsheet counts days from 1900."""
    is_about_days = re.search(r"\b(date|debut|fin|du|au|echeance|validite|start|end|until|from)\b", _words(header))
    return bool(is_about_days) and any(numbers) and all(36526 <= number < 54789 for number in numbers if number)


def _words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).replace("°", "o ")
    return " ".join(re.findall(r"[^\W_]+", fold(spaced)))

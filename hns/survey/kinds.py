"""Which type a column's header and values suggest."""

import re
from collections import Counter
from collections.abc import Iterable

from hns.manifest.tables import ColumnType
from hns.reader.kinds import Kind, is_date, kind_of, usual_kind
from hns.reader.numbers import read_number
from hns.reader.values import Raw, show
from hns.text import fold

_MORE_THAN_SLIPS = 3  # different dates: one typed the wrong way round must not turn all the others
_ALWAYS_CODE = re.compile(r"(code|id|no(?! of)|numero)\b")
_CODE = re.compile(
    r"\b(code|ref|reference|id|sku|ean|ean13|gtin|gencod|isbn|siret|siren|cp|zip|insee|tel|telephone|phone|fax"
    r"|matricule|numero)\b"
)
_SHARED_CODE = re.compile(r"\b(postal|cp|zip|insee|tel|telephone|phone|fax|tva|vat|famille|categorie|category)\b")
_AMOUNT = re.compile(r"\b(prix|price|tarif|montant|amount|cout|cost|total|taux|rate|valeur|value|poids|ht|ttc)\b")
_COUNT = re.compile(r"(annee|year|effectif|count)$|(nb|nbre|nombre|number of)\b(?!.*\b(heures?|hours?|jours?|days?)\b)")


def only_month_first(values: Iterable[Raw]) -> tuple[str, bool]:
    """A date that can only be month first, unless another says otherwise; and whether such are more than slips."""
    texts = Counter(raw for raw in values if type(raw) is str and kind_of(raw) is Kind.DATE)
    misfits = [text for text in texts if not is_date(text, "dmy")]
    if not misfits or not all(is_date(text, "mdy") for text in texts):
        return "", False
    return misfits[0], len(misfits) >= _MORE_THAN_SLIPS or sum(texts[text] for text in misfits) * 10 >= texts.total()


def names_a_code(header: str) -> bool:
    words = _words(header)
    return bool(_ALWAYS_CODE.match(words) or (_CODE.search(words) and not _AMOUNT.search(words)))


def names_an_identifier(header: str) -> bool:
    return names_a_code(header) and not _SHARED_CODE.search(_words(header))


def types_to_try(header: str, values: list[Raw], *, has_leading_zeros: bool) -> list[ColumnType]:
    """The likely types, best first. Text, which takes anything, comes last."""
    kind = usual_kind(values)
    if kind is Kind.TRUTH and {*map(kind_of, values)} != {kind}:  # NO is also Norway
        return ["text"]
    if kind is not Kind.NUMBER:
        others: dict[Kind, list[ColumnType]] = {
            Kind.DATE: ["date", "datetime"],
            Kind.TIME: ["time"],
            Kind.TRUTH: ["yes_no"],
        }
        return [*others.get(kind, []), "text"]
    numbers = [show(raw) for raw in values if kind_of(raw) is Kind.NUMBER]
    are_long = all(re.fullmatch(r"\+?\d{11,}", number) for number in numbers) and not _AMOUNT.search(_words(header))
    if has_leading_zeros or are_long or names_a_code(header):
        return ["text"]
    # Whole today says nothing of next month: only what is counted is taken for an integer.
    # But the reader takes an integer's "1,859" for thousands, which a mere guess must not settle.
    is_open = any(written and written.is_open for written in map(read_number, numbers))
    return ["integer", "number", "text"] if _COUNT.match(_words(header)) and not is_open else ["number", "text"]


def may_be_day_numbers(header: str, numbers: Iterable[float]) -> bool:
    """Whether these could be dates from 2000 to 2050 that lost their format: a spreadsheet counts days from 1900."""
    is_about_days = re.search(r"\b(date|debut|fin|du|au|echeance|validite|start|end|until|from)\b", _words(header))
    return bool(is_about_days) and {36526 <= number < 54789 for number in numbers if number} == {True}


def _words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).replace("°", "o ")
    return " ".join(re.findall(r"[^\W_]+", fold(spaced)))

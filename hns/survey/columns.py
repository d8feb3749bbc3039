"""A first guess at each column of a table: its header, its name, its type, and the words that stand for no value."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from hns.i18n import gettext as _
from hns.manifest.tables import Column, ColumnType
from hns.reader.books import Sheet, listed
from hns.reader.kinds import Kind, kind_of, stands_for_a_value, usual_kind
from hns.reader.names import LEVEL
from hns.reader.numbers import split_unit
from hns.reader.places import Place, letters
from hns.reader.values import DASHES, DITTOS, Raw, is_unreadable, show
from hns.survey import names
from hns.survey.body import Body
from hns.survey.kinds import types_to_try
from hns.survey.plan import ColumnPlan
from hns.survey.units import Measure, is_unit, measure_of, typed_units
from hns.text import fold, one_line, squeeze

MAX_HEADER = 480  # characters
_SAMPLES = 200
_MOST_WORDS = 12
_LEADING_ZERO = re.compile(r'(=")?0\d')
_ONES = str.maketrans("23456789", "11111111")


@dataclass(eq=False)
class Guess:
    """A column's plan, and what its trial needs."""

    plan: ColumnPlan
    column: int | None = None
    types: list[ColumnType] = field(default_factory=lambda: ["text"])  # those not yet ruled out, best first
    words: list[str] = field(default_factory=list)  # that stand where a number or a date should
    measure: Measure = Measure()  # noqa: RUF009 - it is a tuple
    cells: Sequence[Raw] = ()
    numbers: Sequence[int] = ()  # of their rows
    is_demoted: bool = False  # to text, by its trial
    values: list[Any] = field(default_factory=list)  # as the trial read them

    @property
    def kind(self) -> ColumnType:
        return self.types[0]

    def cell_on(self, number: int) -> Raw:
        return self.cells[self.numbers.index(number)] if number in self.numbers[:_SAMPLES] else ""

    def declare(self, **keys: Any) -> None:
        self.plan.declared = self.plan.declared.model_copy(update=keys)

    def declare_type(self) -> None:
        is_number = self.kind in ("number", "integer")
        self.declare(
            type=self.kind,
            empty=[] if self.kind == "text" else self.words,
            unit=self.measure.unit if is_number else "",
            places=self.measure.places if self.kind == "number" else None,
            description=self.as_fraction if is_number and self.measure.is_fraction else "",
        )

    @property
    def as_fraction(self) -> str:
        """The description of a column of percentages."""
        return _("%(header)s. A fraction: 0.085 means 8.5 per cent.") % {"header": self.plan.header}

    def remark(self, text: str) -> None:
        self.plan.note = f"{self.plan.note} {text}".strip()

    def remark_on_words(self) -> None:
        if words := [word for word in self.plan.declared.empty if word not in DASHES]:
            self.remark(
                _("Read as no value, and passed on to agents as a word: %(values)s.") % {"values": listed(words)}
            )


def guess_columns(body: Body) -> list[Guess]:
    sheet, guesses = body.header.sheet, list[Guess]()
    headers = _headers(body)
    for column, header in headers.items():
        cells, path = body.values[column], body.paths.get(column, [])
        name = _name(column, body, [guess.plan.name for guess in guesses])
        declared = Column(header=header[:MAX_HEADER], optional=True)
        plan = ColumnPlan(letter=letters(column), header=header if path else "", name=name, declared=declared)
        places = [(number, column) for number in body.numbers]
        guess = guess_values(plan, sheet, path, cells, places, is_first=not guesses)
        guess.column, guess.numbers = column, body.numbers
        if column in sheet.hidden_columns:
            plan.include, plan.note = False, _("Left out, since it is hidden in the sheet.")
        elif len(header) > MAX_HEADER:
            plan.include, plan.note = False, _("Left out, since its header is too long.")
        elif not path and sum(raw != "" for raw in cells) * 2 < len(cells) and column > min(body.paths):
            plan.include, plan.note = False, _("Left out, since it has no header and few values.")
        elif not path:
            guess.remark(_("It has no header, so it is found by its place beside the others. Give it a description."))
        elif header == one_line(f"{LEVEL.join(path)} (1)"):
            guess.remark(_("Several columns have this header, so they are told apart by their order."))
        is_leading = all(other.plan.declared.fill_down for other in guesses)
        has_dittos = "" not in cells and cells[0] not in DITTOS and any(ditto in cells for ditto in DITTOS)
        if plan.include and path and (has_dittos or (is_leading and _names_groups(column, body))):
            guess.declare(fill_down=True)
            guess.remark(
                _("Its values are written once for several rows, so each empty cell takes the value above it.")
            )
        guesses.append(guess)
    return guesses


def guess_values(
    plan: ColumnPlan,
    sheet: Sheet,
    path: list[str],
    cells: Sequence[Raw],
    places: list[Place],
    *,
    is_first: bool = False,
) -> Guess:
    filled = [raw for raw in cells if raw not in ("", *DITTOS) and not is_unreadable(raw)]
    units = typed_units(raw for raw in filled if not stands_for_a_value(raw))
    if len(units) == 1:
        filled = [split_unit(raw)[0] or raw for raw in filled]
    valued = [raw for raw in filled[:: len(filled) // _SAMPLES + 1] if not stands_for_a_value(raw)]
    coded = sheet.marked("code")
    has_zeros = any(type(raw) is str and _LEADING_ZERO.match(raw) for raw in filled) or any(
        at in coded for at in places
    )
    types = types_to_try(" ".join(path), valued, has_leading_zeros=has_zeros)
    guess = Guess(plan, types=types, cells=cells)
    if guess.kind != "text":
        words = _words(filled, usual_kind(valued))
        if _are_exceptions(words, len(filled), is_first=is_first):
            guess.words = list(words)
        elif is_first:
            guess.types = ["text"]
        guess.measure = Measure(units[0], is_typed=True) if units else measure_of(sheet, path, cells, places)
    elif len(units) > 1:
        cause = _("It has several units: %(units)s.") % {"units": listed(units)}
        guess.remark(_("Read as text, so it cannot be added up or compared. %(cause)s") % {"cause": cause})
    guess.declare_type()
    return guess


def _names_groups(column: int, body: Body) -> bool:
    """Whether a leading column has a value on the first row of each group only, as reports print them."""
    cells = body.values[column]
    filled = [show(raw) for raw in cells if raw != ""]
    if (
        not cells
        or cells[0] == ""
        or not 2 <= len(filled) <= len(cells) * 3 / 4
        or any(a == b for a, b in pairwise(filled))
    ):
        return False
    kind = usual_kind(filled[:_SAMPLES])
    if kind is Kind.NUMBER or (kind is Kind.DATE and len({*filled}) * 2 <= len(filled)):  # such as optional end dates
        return False
    others = [values for at, values in body.values.items() if at > column and "" not in values]
    return any(usual_kind(values[:_SAMPLES]) is not Kind.NUMBER for values in others)


def _words(values: Iterable[Raw], kind: Kind) -> Counter[str]:
    """The texts that are not of the column's kind. Numbers are many, and have few shapes."""
    texts = Counter(raw for raw in values if type(raw) is str)
    shape_of = (lambda text: text.translate(_ONES)) if kind is Kind.NUMBER else str
    words = Counter({text: count for text, count in texts.items() if kind_of(shape_of(text)) is Kind.TEXT})
    return Counter({text: words[text] for text in {fold(text): text for text in words}.values() if text[0] != "#"})


def _are_exceptions(words: Counter[str], count: int, *, is_first: bool) -> bool:
    """Whether the column is one of numbers with a few words, rather than one of codes or of free text."""
    odd = [word for word in words if not stands_for_a_value(word)]
    with_digits = [word for word in odd if any(map(str.isdigit, word))]
    if len(words) > _MOST_WORDS or any(len(word) > 100 for word in words) or (is_first and odd):
        return False
    if len(odd) > 1 and len(odd) * 3 > count:
        return False
    return not any(map(str.isalnum, with_digits)) and sum(words[word] for word in with_digits) <= count / 20


def _headers(body: Body) -> dict[int, str]:
    """What the declaration calls each column."""
    headers = {}
    for column, path in body.paths.items():
        header = one_line(LEVEL.join(path))
        alike = [at for at, other in body.paths.items() if squeeze(LEVEL.join(other[-len(path) :])) == squeeze(header)]
        twins = [at for at in alike if len(body.paths[at]) == len(path)]
        headers[column] = f"{header} ({alike.index(column) + 1})" if len(twins) > 1 else header
    for column in body.values.keys() - body.paths.keys():
        nearest = min(body.paths, key=lambda other: (abs(other - column), other))
        headers[column] = f"{headers[nearest]} ({column - nearest:+})"
    return dict(sorted(headers.items()))


def _name(column: int, body: Body, taken: list[str]) -> str:
    """From the lowest header that is no unit, with those above it if it comes more than once."""
    if column == min(body.paths) and body.has_titles_in_headers:
        return names.identifier(_("label"), fallback="label", taken=taken)
    if column not in body.paths:
        before = body.paths.get(column - 1)
        text = _("label") if column < min(body.paths) else f"{before[-1]} {_('detail')}" if before else ""
        return names.identifier(text, fallback=f"column_{letters(column).lower()}", taken=taken)
    paths = {at: [text for text in path if not is_unit(text)] or path for at, path in body.paths.items()}
    path = paths[column]
    is_shared = sum(squeeze(other[-1]) == squeeze(path[-1]) for other in paths.values()) > 1
    goes_on = path[-1][0].islower()  # "Prix" over "unitaire"
    text = " ".join(path if is_shared or goes_on or len(path[-1]) < 4 or any(map(str.isdigit, path[-1])) else path[-1:])
    if sum(other == path for other in paths.values()) > 1:
        text += f" {sum(other == path for at, other in paths.items() if at <= column)}"
    return names.identifier(text, fallback=f"column_{letters(column).lower()}", taken=taken)

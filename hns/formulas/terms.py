"""A checked formula, or a part of one: its type, and the function that computes it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hns.errors import Error
from hns.i18n import gettext as _

Values = Mapping[str, Any]
Audiences = frozenset[str]

NUMBERS = ("number", "integer")
MOMENTS = ("date", "datetime", "time")
SCALARS = ("text", "yes_no", *NUMBERS, *MOMENTS)


@dataclass(frozen=True)
class Type:
    kind: str  # one of SCALARS, "row" or "list"
    needs: Audiences = frozenset()  # to learn anything of the value, a caller must be in all of these
    fields: Mapping[str, "Type"] = field(default_factory=dict)  # of a row
    item: "Type | None" = None  # of a list

    def needing(self, audiences: Iterable[str]) -> "Type":
        return replace(self, needs=self.needs.union(audiences))

    def for_everyone(self) -> "Type":
        fields = {name: each.for_everyone() for name, each in self.fields.items()}
        return Type(self.kind, frozenset(), fields, self.item and self.item.for_everyone())


class Blank(Error):
    """An empty cell was used as a value."""


@dataclass(frozen=True)
class Term:
    type: Type
    compute: Callable[[Values], Any]  # may give None, a blank
    name: str = ""  # to say which value is blank
    word: Callable[[Values], str | None] | None = None  # what stands in the blank cell, such as "sur devis"
    is_argument: bool = False  # then a blank was left out by the caller, and is no empty cell

    @property
    def kind(self) -> str:
        return self.type.kind

    def filled(self, values: Values) -> Any:
        """Unlike in Excel, a blank is never zero."""
        value = self.compute(values)
        if value is None or (type(value) is list and None in value):
            if word := self.word and self.word(values):
                raise Blank(_("%(name)s has no value: the file says “%(word)s”.") % {"name": self.name, "word": word})
            raise Blank(_("%(name)s has no value.") % {"name": self.name})
        return value


def combined(kind: str, operands: Iterable[Term], compute: Callable[[Values], Any], name: str = "") -> Term:
    """A result is as restricted as all that it is computed from."""
    return Term(Type(kind, needs_of(operands)), compute, name)


def needs_of(terms: Iterable[Term]) -> Audiences:
    return frozenset().union(*(term.type.needs for term in terms))


def common_kind(kinds: Iterable[str]) -> str | None:
    """The kind that values of all these kinds can be taken for."""
    distinct = set(kinds)
    if distinct == set(NUMBERS):
        return "number"
    return distinct.pop() if len(distinct) == 1 and distinct <= set(SCALARS) else None


def kind_name(kind: str) -> str:
    return {
        "text": _("a text"),
        "number": _("a number"),
        "integer": _("a whole number"),
        "date": _("a date"),
        "datetime": _("a date and time"),
        "time": _("a time"),
        "yes_no": _("yes or no"),
        "row": _("a whole row"),
        "list": _("a list"),
    }[kind]

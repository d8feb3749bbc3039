"""The rows that `text` and `filters` select, for search_ and total_, and what to say when they select none."""

import re
from collections.abc import Iterator
from datetime import time
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hns.declared import words
from hns.declared.misses import closest
from hns.declared.parameters import described, record_of, value_type
from hns.declared.tables import Column
from hns.declared.views import NOTHING, Condition, View
from hns.formulas.operators import as_text
from hns.formulas.terms import MOMENTS, NUMBERS
from hns.i18n import gettext as _
from hns.text import shorten

ORDERED = (*NUMBERS, *MOMENTS)
MAX_TEXT = 200


def selection_parameters(columns: dict[str, Column]) -> dict[str, Any]:
    filters = record_of({name: (_filter_type(column), None) for name, column in columns.items()})
    return {
        "text": (
            Annotated[str, Field(max_length=MAX_TEXT, description=_("Whole words that a row must all hold."))],
            "",
        ),
        "filters": (described(filters, _("Text must match whole. min and max are included.")), None),
    }


def _filter_type(column: Column) -> Any:
    kind = value_type(column.kind)
    if column.kind not in ORDERED:
        return kind
    highest = Annotated[kind, BeforeValidator(_end_of_day)] if column.kind == "datetime" else kind
    return Annotated[record_of({"min": (kind, None), "max": (highest, None)}), BeforeValidator(_as_limits)]


def _as_limits(given: Any) -> Any:
    return given if isinstance(given, dict) else {"min": given, "max": given}


def _end_of_day(given: Any) -> Any:
    """Up to 31 January includes that day's afternoon."""
    return f"{given}T{time.max}" if isinstance(given, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", given) else given


class Selection:
    def __init__(self, view: View, columns: dict[str, Column], text: str, filters: dict[str, Any] | None) -> None:
        self.view = view
        self._wanted = [(columns[name], value) for name, value in (filters or {}).items() if value is not None]
        self._filters = [condition for column, value in self._wanted for condition in self._filter(column, value)]
        self._searched, self._phrases = words.searched(columns.values()), words.phrases_of(text)
        self.conditions = list(self._filters)
        if self._searched and self._phrases:
            self.conditions.append(view.matching(words.exact_query(self._phrases, self._searched)))
        elif text.strip():
            self.conditions.append(NOTHING)

    def near(self, *, has_matches: bool) -> list[Condition] | None:
        """The conditions of the rows that nearly match the text, if it is one that could have any."""
        if not (self._searched and self._phrases):
            return None
        view, exact = self.view, words.exact_query(self._phrases, self._searched)
        loose = words.loose_query(view.db, view.table, self._phrases, self._searched, wide=not has_matches)
        return [*self._filters, view.matching(f"({loose}) NOT ({exact})")]

    def misses(self) -> Iterator[str]:
        """A sentence for each filter whose value is in no row at all."""
        for column, value in self._wanted:
            if column.is_text and not self.view.select("1", list(self._filter(column, value)), "limit 1"):
                said = _("No row has %(wanted)s.") % {"wanted": f"{column.name} = {shorten(as_text(value))}"}
                yield f"{said} {closest(self.view, column, value, among=self._alike(column, value))}".strip()

    def _alike(self, column: Column, value: Any) -> list[Condition]:
        if not (phrases := words.phrases_of(as_text(value)[:MAX_TEXT])):
            return [NOTHING]
        return [self.view.matching(words.loose_query(self.view.db, self.view.table, phrases, [column], wide=True))]

    def _filter(self, column: Column, wanted: Any) -> Iterator[Condition]:
        if column.kind == "text" and len(wanted) <= MAX_TEXT and (phrases := words.phrases_of(wanted)):
            yield self.view.matching(words.exact_query(phrases, [column]))  # it spares the test below most rows
        if column.kind not in ORDERED:
            yield self.view.compare(column, "=", wanted)
            return
        for end, operator in (("min", ">="), ("max", "<=")):
            if wanted[end] is not None:
                yield self.view.compare(column, operator, wanted[end])

"""Recognising what only looks like a table: a blank form, a calculator, labels beside their values."""

import re
from collections import Counter

from hns.i18n import gettext as _
from hns.reader.kinds import Kind, kind_of, stands_for_a_value, usual_kind
from hns.reader.places import address
from hns.reader.values import Raw, is_unreadable, looks_like_a_code, show
from hns.survey.header import looks_like_data
from hns.survey.plan import LeftOut, Nature
from hns.survey.regions import Region
from hns.text import fold

_MOST_LABELS = 60
_HEADS_VALUES = {"valeur", "valeurs", "value", "values"}


def why_no_table(region: Region, *, is_header_chosen: bool) -> LeftOut | None:
    nature = _nature(region, is_header_chosen)
    reasons = {
        Nature.FORM: _("The headers at %(cell)s have no data under them, as in a blank form."),
        Nature.CALCULATOR: _("From %(cell)s on, labels stand beside inputs and formulas: a calculator, not a table."),
        Nature.LABELS: _("From %(cell)s on, each label stands beside its value: these are no rows of a table."),
        Nature.NO_HEADER: _("No row names the columns that start at %(cell)s. Add a header row above the data."),
        Nature.NOTES: _("From %(cell)s on, this is a page of notes, not a table."),
    }
    if nature is None:
        return None
    reason = reasons[nature] % {"cell": address(region.header[0].number, min(region.header[0].cells))}
    return LeftOut(sheet=region.body.header.sheet.name, nature=nature, reason=f"{_('Left out.')} {reason}")


def _nature(region: Region, is_header_chosen: bool) -> Nature | None:
    body = region.body
    if is_single_column := len(body.values) == 1:
        [texts] = body.values.values()
        if not texts or sum(show(raw).count(" ") > 4 for raw in texts) * 3 > len(texts):
            return Nature.NOTES
    elif not is_header_chosen and _works_things_out(region):
        return Nature.CALCULATOR
    elif not is_header_chosen and _has_labels_and_values(region):
        return Nature.CALCULATOR if body.header.sheet.has_formulas else Nature.LABELS
    if not is_header_chosen and looks_like_data(region.header, region.lines):
        return Nature.NO_HEADER
    if is_single_column:
        return None
    rows = [row for row in zip(*body.values.values(), strict=True) if sum(map(_says_something, row)) > 1]
    filled = [any(map(_says_something, column)) for column in zip(*rows, strict=True)]
    if not rows or (not filled[0] and sum(filled) * 2 <= len(filled)):
        return Nature.FORM
    return None


def _says_something(raw: Raw) -> bool:
    """A form's formulas give zeros and errors until it is filled in."""
    return show(raw) not in ("", "0", "-") and not is_unreadable(raw)


def _works_things_out(region: Region) -> bool:
    """A table repeats one formula down a column. A calculator has another on each row."""
    body = region.body
    figures = [
        column
        for column, values in body.values.items()
        if usual_kind(filter(None, values[:_MOST_LABELS])) is Kind.NUMBER
    ]
    if len(body.numbers) > _MOST_LABELS or not 1 <= len(figures) <= 2:
        return False
    formulas = body.header.sheet.first_formulas()
    for column in figures:
        own = [formulas.get((number, column), "") for number in body.numbers]
        forms = {re.sub(r"[\d.$]+", "", formula) for formula in own if re.search(r"[A-Za-z]", formula)}
        if len(forms) >= max(3, len(own) / 3):
            return True
    return False


def _has_labels_and_values(region: Region) -> bool:
    """In a table a column holds one sort of thing. Here the second holds a name, then a date, then an amount."""
    body, header = region.body, region.header[-1]
    columns = [values for values in body.values.values() if sum(raw != "" for raw in values) * 3 >= len(values)]
    if len(body.numbers) > _MOST_LABELS or not columns or not body.numbers:
        return False
    labels = [show(raw) for raw in columns[0] if raw != ""]
    if sum(label.endswith(":") for label in labels) * 2 > len(labels):
        return True
    if len(columns) != 2 or len(header.cells) > 2 or any(kind_of(label) is not Kind.TEXT for label in labels):
        return False
    first = list(header.cells.values())[-1]
    if fold(show(first)) in _HEADS_VALUES or sum(map(looks_like_a_code, labels)) * 2 > len(labels):
        return False
    values = [raw for raw in columns[1] if raw != "" and not stands_for_a_value(raw)]
    words = [raw for raw in values if kind_of(raw) is Kind.TEXT]
    kinds = Counter(map(kind_of, [*(raw for raw in values if kind_of(raw) is not Kind.TEXT), *{*map(show, words)}]))
    is_first_a_value = kind_of(first) is not Kind.TEXT or looks_like_a_code(show(first))
    if is_first_a_value and body.header.sheet.has_formulas:
        return True
    return len(kinds) > 2 - is_first_a_value or (len(kinds) == 2 and min(kinds.values()) >= max(2, kinds.total() / 3))

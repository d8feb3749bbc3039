"""Tables whose headings across the top are values, such as dates, zones or weights."""

import re
from collections.abc import Sequence

from hns.i18n import gettext as _
from hns.manifest.tables import Column, ColumnType
from hns.reader.kinds import Kind, kind_of
from hns.reader.labels import says_total
from hns.survey import names
from hns.survey.body import Body
from hns.survey.columns import Guess, guess_values
from hns.survey.plan import ColumnPlan
from hns.survey.ranges import as_bands


def cells_of(body: Body, guesses: Sequence[Guess]) -> list[Guess]:
    """The last columns, if they can be read as the cells of a cross table under one row of headings or two."""
    for count in range(1, len(guesses) - 1):
        labels, cells = guesses[:count], [one for one in guesses[count:] if not says_total(one.plan.header)]
        paths = [body.paths.get(guess.column or 0, []) for guess in cells]
        are_headed_alike = {len(path) for path in paths} == {len(body.header.lines)} and len(body.header.lines) < 3
        are_alike = {guess.kind for guess in cells if any(guess.cells)} <= {"number", "integer"} or _are_dates(paths)
        has_one_unit = len({guess.measure.unit for guess in cells} - {""}) < 2
        if (
            len(cells) > 1
            and are_headed_alike
            and are_alike
            and has_one_unit
            and all(one.plan.include for one in cells)
        ):
            are_named = {bool(label.plan.header) for label in labels}
            return cells if len(are_named) == 1 and len({*map(tuple, paths)}) == len(paths) else []
    return []


def is_plainly_crossed(body: Body, guesses: Sequence[Guess], cells: Sequence[Guess]) -> bool:
    """Dates across the top will be others next month. Bands against numbered zones, or under no header, make a grid."""
    paths = [body.paths[guess.column or 0] for guess in cells]
    headings = [path[-1] for path in paths]
    if _are_dates(paths):
        return True
    if len(body.header.lines) > 1:
        return False
    labels = {raw for raw in guesses[0].cells if type(raw) is str and raw}
    return bool((as_bands(headings) and not guesses[0].plan.header) or (_stem(headings) and as_bands(labels)))


def crossed(body: Body, guesses: Sequence[Guess], cells: Sequence[Guess]) -> tuple[list[Guess], list[Guess], Guess]:
    """The labels, the headings and the value."""
    labels = list(guesses[: guesses.index(cells[0])])
    for label in labels:
        if not label.plan.header:
            label.declare(header=None)
            label.plan.note = ""
    taken = [label.plan.name for label in labels]

    def plan(text: str) -> ColumnPlan:
        taken.append(names.identifier(text, fallback="value", taken=taken))
        return ColumnPlan(letter="", header=text, name=taken[-1], declared=Column())

    across = []
    for texts in zip(*(body.paths[guess.column or 0] for guess in cells), strict=True):
        is_date = _are_dates([[text] for text in texts])
        types: list[ColumnType] = ["date", "datetime", "text"] if is_date else ["text"]
        name = _("date") if is_date else _("band") if as_bands(set(texts)) else _stem(texts) or _("heading")
        across.append(Guess(plan(name), types=types, cells=texts))
        across[-1].declare_type()
    values = [raw for guess in cells for raw in guess.cells]
    places = [(number, guess.column or 0) for guess in cells for number in body.numbers]
    return labels, across, guess_values(plan(_("value")), body.header.sheet, [], values, places)


def _are_dates(paths: Sequence[Sequence[str]]) -> bool:
    return all(path and kind_of(path[-1]) is Kind.DATE for path in paths)


def _stem(headings: Sequence[str]) -> str:
    """What "Zone 1", "Zone 2" and "Zone 3" share."""
    stems = {match and match[1] for match in (re.fullmatch(r"([^\W\d]+) ?(?:\d+| [A-Z])", text) for text in headings)}
    return (stems.pop() or "") if len(stems) == 1 else ""

"""Errors that are meant for people, and the places in a file that they name."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Protocol, Self, TypedDict

from hns.i18n import gettext as _
from hns.i18n import ngettext
from hns.phrases import capitalised, joined
from hns.text import one_line

SHOWN_PROBLEMS = 20
KEPT_PROBLEMS = 10_000


class Problem(TypedDict):
    """One fault in a file. What does not apply is empty; `cell` is "C7", or "7" for a whole row."""

    sheet: str
    cell: str
    column: str
    value: str
    cause: str


class Placed(Protocol):
    """A row or a cell, which knows where it stands in its file."""

    def _problem(self, cause: str) -> Problem: ...


def problem(cause: str, *, sheet: str = "", cell: str = "", column: str = "", value: str = "") -> Problem:
    return {"sheet": sheet, "cell": cell, "column": one_line(column), "value": value, "cause": cause}


def describe(fault: Problem) -> str:
    """The fault as one line, its place first."""
    place = []
    if fault["sheet"]:
        place.append(_("sheet “%(sheet)s”") % fault)
    if fault["cell"]:
        place.append((_("row %(cell)s") if fault["cell"].isdigit() else _("cell %(cell)s")) % fault)
    if fault["column"]:
        place.append(_("column “%(column)s”") % fault)
    if not place:
        return fault["cause"]
    return _("%(place)s: %(cause)s") % {"place": capitalised(joined(", ", place)), "cause": fault["cause"]}


def suggest(name: str, known: Iterable[str]) -> str:
    """What to say after a name that is not known."""
    names = list(known)
    if close := get_close_matches(name[:80], names, n=1):
        return _("Did you mean %(name)s?") % {"name": close[0]}
    return _("Expected: %(names)s.") % {"names": ", ".join(names) or _("none")}


class Error(Exception):
    """A failure whose message is shown to people. With `row`, a row or a cell, the message names its place."""

    def __init__(self, message: str, row: Placed | None = None) -> None:
        fault = problem(str(message)) if row is None else row._problem(str(message))
        self.message = describe(fault)
        self.problems = [fault]
        super().__init__(self.message)

    @classmethod
    def listing(cls, problems: list[Problem], count: int | None = None) -> Self:
        """One error for all the faults of a file: the first few in the message, and their count."""
        count = count or len(problems)
        lines = [describe(fault) for fault in problems[:SHOWN_PROBLEMS]]
        if count > 1:
            title = ngettext("The file has %(count)d error:", "The file has %(count)d errors:", count)
            lines = [title % {"count": count}, *(joined(" ", ["-", line]) for line in lines)]
        if (others := count - SHOWN_PROBLEMS) > 0:
            lines.append(ngettext("… and %(count)d more.", "… and %(count)d more.", others) % {"count": others})
        error = cls(joined("\n", lines))
        error.problems = problems[:KEPT_PROBLEMS]
        return error


class Problems:
    """Gathers faults, so that one import reports them all."""

    def __init__(self) -> None:
        self.kept: list[Problem] = []
        self.count = 0

    def add(self, *faults: Problem) -> None:
        self.count += len(faults)
        self.kept += faults[: KEPT_PROBLEMS - len(self.kept)]

    def check(self) -> None:
        if self.count:
            raise Error.listing(self.kept, self.count)

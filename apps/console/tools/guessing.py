"""Which tables and columns of a draft are likely to play the parts of a pattern, going by their names and types."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django_stubs_ext import StrOrPromise

from apps.console.tools.labels import as_name


class Candidate(NamedTuple):
    """A column of a table, or a result of a tool."""

    name: str
    label: str
    kind: str
    unit: str = ""
    is_key: bool = False
    is_across: bool = False  # it holds the headings of a cross table


Candidates = Mapping[str, list[Candidate]]  # by table, or by tool


@dataclass(frozen=True)
class Role:
    name: str
    label: StrOrPromise
    kinds: tuple[str, ...]
    words: str  # how such a column's name or header may start, in French or English, the likeliest first
    is_optional: bool = False
    may_be_across: bool = False  # files often give each of its values a column
    is_open: bool = False  # an empty cell means no limit

    def fits(self, column: Candidate) -> bool:
        return column.kind in self.kinds

    def likelihood(self, column: Candidate) -> float:
        return likeness(self.words, f"{column.name} {column.label}") or 0.5 * (self.may_be_across and column.is_across)


@dataclass(frozen=True)
class Lookup:
    name: str
    label: StrOrPromise
    words: str
    roles: tuple[Role, ...]
    is_optional: bool = False
    is_a_tool: bool = False

    def likely_table(self, tables: Candidates, taken: Collection[str]) -> str:
        """An optional table is proposed only if it has a column of the right name for every part."""
        scores = {name: score for name in tables if (score := self._score(name, tables[name])) is not None}
        if self.is_optional:
            scores = {name: score for name, score in scores.items() if name not in taken}
        return max(scores, key=lambda name: scores[name] - 2 * (name in taken), default="")

    def likely_columns(self, columns: list[Candidate]) -> dict[str, Candidate]:
        """By role. Names speak first; then a part that must be played goes by type, and to a key if there is one.

        Between two columns that are as likely, such as two prices, it does not choose: a wrong one might go unseen.
        """
        chosen: dict[str, Candidate] = {}
        for goes_by_name in (True, False):
            for role in (role for role in self.roles if role.name not in chosen):
                free = [column for column in columns if role.fits(column) and column not in chosen.values()]
                ranks = {column: (role.likelihood(column), column.is_key) for column in free}
                best = [column for column in free if ranks[column] == max(ranks.values())]
                if len(best) == 1 and (role.likelihood(best[0]) if goes_by_name else not role.is_optional):
                    chosen[role.name] = best[0]
        return chosen

    def _score(self, table: str, columns: list[Candidate]) -> float | None:
        best = {role: max(map(role.likelihood, filter(role.fits, columns)), default=None) for role in self.roles}
        needed = [best[role] for role in self.roles if not role.is_optional]
        if None in needed or (self.is_optional and not all(needed)):
            return None
        return sum(filter(None, best.values())) + 2 * likeness(self.words, table)


def likeness(words: str, text: str) -> float:
    """0 if no word fits, else about 1. A short word must be whole, so that “du” is not found in “durée”."""
    parts = as_name(text).split("_")
    for rank, word in enumerate(words.split()):
        if any(part.startswith(word) if len(word) > 2 else part == word for part in parts):
            return 1 - rank / 100
    return 0

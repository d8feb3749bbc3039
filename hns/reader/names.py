"""The names by which a package calls a sheet's columns.

Besides a header's own text: "Low season / Adult" for a header on several rows, "Price (2)" for the second column
headed Price, and "Price (+1)" or "Price (-1)" for a column without a header, beside the one headed Price.
"""

import re
from collections.abc import Mapping, Sequence

from hns.fields import Field
from hns.reader.lines import Line
from hns.text import squeeze

LEVEL = " / "
MOST_LEVELS = 3

Paths = Mapping[int, Sequence[str]]  # for each column, its headers from the top down
Found = dict[str, list[int]]  # the columns of each field

_NUMBERED = re.compile(r"(?P<base>.+) \((?P<sign>[-+]?)(?P<number>[1-9]\d{0,2})\)", re.DOTALL)


def paths_of(lines: Sequence[Line]) -> dict[int, list[str]]:
    """An upper header covers the columns that it is merged across or, with no merges, those up to the next one."""
    rows = [line.texts for line in lines]
    paths: dict[int, list[str]] = {column: [] for column in sorted({column for row in rows for column in row})}
    group_starts: set[int] = set()
    for level, (line, row) in enumerate(zip(lines, rows, strict=True), 1):
        has_lower = {column for lower in lines[level:] for column in lower.own}
        covering = ""
        for column, path in paths.items():
            if column in row or line.merged or column in group_starts or not {column - 1, column} <= has_lower:
                covering = row.get(line.merged.get(column, column), "")
            if covering and covering not in path[-1:]:
                path.append(covering)
        group_starts.update(row)
    return paths


class Names:
    """The declared headers of a model."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = [field for field in fields if not field.column.section]
        self._exact: dict[str, list[str]] = {}
        self._loose: dict[str, list[str]] = {}
        for declared in self.fields:
            for header in dict.fromkeys(declared.headers):
                self._exact.setdefault(header, []).append(declared.name)
            for header in dict.fromkeys(map(squeeze, declared.headers)):
                self._loose.setdefault(header, []).append(declared.name)
        self.levels = MOST_LEVELS if any(LEVEL in header for header in self._exact) else 1
        self._numbered = [header for header in self._exact if _NUMBERED.fullmatch(header)]

    def match_row(self, texts: Mapping[int, str]) -> Found:
        return self.match({column: [text] for column, text in texts.items()})

    def match(self, paths: Paths) -> Found:
        found: Found = {}
        for column, path in paths.items():
            # The exact spelling first: "Cote" and "Côté" may both be declared.
            takers = (self._exact.get(text) or self._loose.get(squeeze(text)) for text in _spellings(path))
            for name in next(filter(None, takers), ()):
                found.setdefault(name, []).append(column)
        for header in self._numbered:
            for name in self._exact[header]:
                if name not in found and (columns := _columns_named(header, paths)):
                    found[name] = columns
        return found

    def spellings(self) -> set[str]:
        return {*self._exact, *self._loose}


def _spellings(path: Sequence[str]) -> list[str]:
    """The fullest first. Upper levels may go unsaid."""
    return [LEVEL.join(path[start:]) for start in range(len(path))]


def _columns_named(header: str, paths: Paths) -> list[int]:
    wanted = squeeze(header)
    columns = [column for column, path in paths.items() if wanted in map(squeeze, _spellings(path))]
    numbered = _NUMBERED.fullmatch(header)
    if columns or numbered is None:
        return columns
    alike, number = _columns_named(numbered["base"], paths), int(numbered["sign"] + numbered["number"])
    if numbered["sign"]:
        return [column + number for column in alike if column + number >= 0 and column + number not in paths]
    return alike[number - 1 : number] if len(alike) > 1 else []

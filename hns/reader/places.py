"""Addresses. Inside the reader rows count from 1, as people see them, and columns from 0, as lists do."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Self

Place = tuple[int, int]  # row, column

FAR = 1 << 40
_CORNER = r"\$?([A-Z]{1,3})?\$?([1-9][0-9]{0,9})?"
_AREA = re.compile(f"{_CORNER}(:{_CORNER})?")


def letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)


@cache
def column_of(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(name))) - 1


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row}"


class Area(NamedTuple):
    """A rectangle of cells, edges included."""

    top: int = 1
    left: int = 0
    bottom: int = FAR
    right: int = FAR

    def meets(self, columns: Iterable[int]) -> bool:
        return any(self.left <= column <= self.right for column in columns)

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """Read "A5:F15". What is left out stays open: "A5:F", "A:F", "5:15", or "A5" for all from there on."""
        if text is None:
            return cls()
        match = _AREA.fullmatch(text.upper().replace(" ", ""))
        if match and any(match.groups()):
            left, top, _colon, right, bottom = match.groups()
            area = cls(int(top or 1), column_of(left or "A"), int(bottom or FAR), column_of(right) if right else FAR)
            if area.top <= area.bottom and area.left <= area.right:
                return area
        raise ValueError(f"{text!r} is not a range of cells such as 'A5:F15'.")

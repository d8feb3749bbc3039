"""An Excel formula as a series of words: enough to know what it reads and calls. Computing it is the engine's job."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hns.calculators.places import COLUMNS, ROWS
from hns.reader.places import column_of, letters

_TEXT = r'"(?:[^"]|"")*"'
_NAME = r"(?:[^\W\d]|[\\€£¥°§])[\w.\\?€£¥°§]*"
_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?\d{1,7}"
_SHEET = r"[^\s'\"!:(),;{}\[\]+\-*/^&=<>%@#]+"
_BRACKETS = r"\[(?:'.|[^\[\]'])*\]"
_WORD = re.compile(
    rf"""
      (?P<text>{_TEXT})
    | (?P<array>\{{(?:{_TEXT}|[^"}}])*\}})
    | (?:(?P<sheet>'(?:[^']|'')+' | \[\d+\](?:{_SHEET})? | (?!{_COLUMN}{_ROW}:){_SHEET}(?::{_SHEET})?)!)?
      (?: (?P<error>\#(?:REF!|N/A|DIV/0!|VALUE!|NAME\?|NUM!|NULL!))
        | (?P<function>{_NAME})\(
        | (?P<table>(?:{_NAME})?\[(?:'.|{_BRACKETS}|[^\[\]'])*\])
        | (?P<cells>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW})(?![\w.(\[])
        | (?P<name>{_NAME})
      )
    | (?P<number>[\d.]+(?:[Ee][-+]?\d+)?)
    | (?P<sign>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_EDGE = re.compile(r"(\$?)([A-Za-z]+|\d+)")
_FILE_PREFIXES = re.compile(r"^(_xl(fn|ws|pm|eta|op)\.)+", re.IGNORECASE)


class Call(NamedTuple):
    function: str  # "" for plain parentheses
    argument: int  # from 0
    start: int  # tells two calls of one function apart


class Word(NamedTuple):
    kind: str  # a group of _WORD
    text: str  # as written
    body: str  # without its sheet; a function's is its name in capitals
    sheet: str  # unquoted, or ""
    calls: tuple[Call, ...]  # those that it is an argument of, the outermost first

    @property
    def is_reference(self) -> bool:
        return self.kind in ("cells", "table", "name")

    @property
    def call(self) -> Call:
        return self.calls[-1] if self.calls else Call("", 0, 0)


@lru_cache(4096)
def words(formula: str) -> tuple[Word, ...]:
    """Their texts, joined, are the formula."""
    return tuple(_scan(formula))


def _scan(formula: str) -> Iterator[Word]:
    opened: list[Call] = []
    calls: tuple[Call, ...] = ()
    for match in _WORD.finditer(formula):
        kind, text, sheet = match.lastgroup or "", match[0], match["sheet"] or ""
        body = _FILE_PREFIXES.sub("", match[kind]) if kind in ("function", "name") else match[kind]
        body = body.upper() if kind == "function" else body
        yield Word(kind, text, body, sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet, calls)
        if kind == "function" or text == "(":
            opened.append(Call(body if kind == "function" else "", 0, match.start()))
        elif text == "," and opened:
            opened[-1] = opened[-1]._replace(argument=opened[-1].argument + 1)
        elif text == ")" and opened:
            opened.pop()
        else:
            continue
        calls = tuple(call for call in opened if call.function)


def rewritten(formula: str, rewrite: Callable[[str, list[str]], str | None]) -> str:
    """With each call replaced, the innermost first, by what `rewrite` makes of its name and arguments, if anything."""
    opened: list[tuple[Word, list[str]]] = []
    arguments = [""]
    for word in words(formula):
        if word.kind == "function" or word.text == "(":
            opened.append((word, arguments))
            arguments = [""]
        elif word.text == ",":
            arguments.append("")
        elif word.text == ")" and opened:
            (start, arguments), inner = opened.pop(), arguments
            arguments[-1] += rewrite(start.body, inner) or f"{start.text}{','.join(inner)})"
        else:
            arguments[-1] += word.text
    return ",".join(arguments)


def shifted(formula: str, down: int, right: int) -> str:
    """The formula as Excel copies it. References wrap round the sheet, which relative names count on."""

    def move(edge: re.Match[str]) -> str:
        if edge[1]:
            return edge[0]
        if edge[2].isdigit():
            return str((int(edge[2]) - 1 + down) % ROWS + 1)
        return letters((column_of(edge[2].upper()) + right) % COLUMNS)

    return "".join(
        word.text.removesuffix(word.body) + _EDGE.sub(move, word.body) if word.kind == "cells" else word.text
        for word in words(formula)
    )


@lru_cache(4096)
def edges(cells: str) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of "B2:C5", "A:C" or "2:5"."""
    parts = [part.upper() for _dollar, part in _EDGE.findall(cells)]
    rows = [int(part) for part in parts if part.isdigit()] or [1, ROWS]
    columns = [column_of(part) for part in parts if part.isalpha()] or [0, COLUMNS - 1]
    return min(rows), min(columns), max(rows), max(columns)

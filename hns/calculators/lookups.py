"""The repairs of lookups. Each takes a call's name and arguments, and gives what replaces it, if anything."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from hns.calculators.book import Book
from hns.calculators.index import Index
from hns.calculators.places import ROWS, Block, Spot
from hns.calculators.references import plain_block
from hns.calculators.syntax import words
from hns.errors import Error
from hns.i18n import gettext as _
from hns.text import fold

EXACT, APPROXIMATE = ("FALSE", "FALSE()", "0", ""), ("TRUE", "TRUE()", "1")


class Lookups:
    def __init__(self, book: Book, inputs: Iterable[Spot]) -> None:
        self._book = book
        self._inputs = Index(inputs)
        self._in_order: set[tuple[Block, bool]] = set()

    def vlookup(self, spot: Spot, function: str, arguments: list[str]) -> str | None:
        """An exact one finds 0, or a blank, in the first empty row. MATCH does not."""
        key, table, position, mode, *_rest = *arguments, "TRUE", "", "", ""
        is_vertical, block = function == "VLOOKUP", plain_block(self._book, spot, table)
        keys = block and (block._replace(right=block.left) if is_vertical else block._replace(bottom=block.top))
        if mode.upper() in APPROXIMATE:
            self._require_order(key, keys)
            return None
        if any(word.kind == "array" for word in words(table + position)) or not self._has_gaps(keys):
            return None
        searched = keys.reference if keys else f"INDEX({table},{'0,1' if is_vertical else '1,0'})"
        found = f"MATCH({key},{searched},{'0' if mode.upper() in EXACT else f'IF({mode},1,0)'})"
        other = position if re.fullmatch(r"[1-9]\d*", position) else f"IF({position}<1,-1,{position})"  # 0 is "all"
        return f"INDEX({table},{found},{other})" if is_vertical else f"INDEX({table},{other},{found})"

    def match(self, spot: Spot, function: str, arguments: list[str]) -> None:
        key, searched, mode, *_rest = *arguments, "1", "", ""
        if keys := plain_block(self._book, spot, searched):
            keys = keys._replace(bottom=keys.top) if keys.width > keys.height else keys._replace(right=keys.left)
            if function == "LOOKUP" or mode.upper() in (*APPROXIMATE, "-1"):
                self._require_order(key, keys, falling=function == "MATCH" and mode == "-1")

    def xlookup(self, spot: Spot, function: str, arguments: list[str]) -> str | None:
        """It takes an empty cell for 0, which then hides a real 0, or passes for the next smaller value."""
        book = self._book
        mode, order, *_rest = *arguments[4 if function == "XLOOKUP" else 2 :], "", ""
        keys = plain_block(book, spot, arguments[1]) if len(arguments) > 1 else None
        held = (book[each].value for each in book.filled.within(keys)) if keys else ()
        is_by_text = mode in ("", "0", "2") and not any(isinstance(value, float) for value in held)
        if len(arguments) < 2 or is_by_text or not self._has_gaps(keys):
            return None
        results = plain_block(book, spot, arguments[2]) if function == "XLOOKUP" and len(arguments) > 2 else keys
        if keys and results and keys.width == 1 and keys.height == results.height and not self._may_grow(keys):
            last = max(book.filled.last_row(keys), self._inputs.last_row(keys), keys.top + 1)
            keys = keys._replace(bottom=min(last, keys.bottom))
            arguments[1] = keys.reference
            if function == "XLOOKUP":
                arguments[2] = results._replace(bottom=results.top + keys.height - 1).reference
        if self._has_gaps(keys):
            if keys and (order not in ("", "1", "-1") or mode not in ("", "0", "-1", "2") or keys.height == ROWS):
                message = _("HNS may not search %(cells)s as Excel does, as it has empty cells. Leave them out.")
                raise Error(message % {"cells": keys})
            arguments[1] = f"IF(ISBLANK({arguments[1]}),NA(),{arguments[1]})"
        return f"{function}({','.join(arguments)})"

    def _may_grow(self, keys: Block) -> bool:
        spills = (self._book.arrays[anchor] for anchor in self._book.spilling)
        return any(each.sheet == keys.sheet and each.left <= keys.left <= each.right for each in spills)

    def _has_gaps(self, block: Block | None) -> bool:
        """Or may have, if it is computed or holds inputs."""
        return not block or self._book.filled.count(block) < block.height * block.width or self._inputs.count(block) > 0

    def _require_order(self, key: str, keys: Block | None, *, falling: bool = False) -> None:
        """Out of order, what an approximate lookup finds depends on the program, and is seldom what was meant."""
        is_for_the_last = re.fullmatch(r'[-\d.E+^]+|"[^"]*"|REPT\(.*', key)  # as in LOOKUP(9E+99, A:A)
        if not keys or is_for_the_last or (keys, falling) in self._in_order:
            return
        book, inputs = self._book, set(self._inputs.within(keys))
        spots = [spot for spot in book.filled.within(keys) if not book.is_computed(spot) and spot not in inputs]
        numbers = [(value, spot) for spot in spots if isinstance(value := book[spot].value, float)]
        texts = [(fold(value), spot) for spot in spots[1:] if isinstance(value := book[spot].value, str)]  # no header
        listed: list[tuple[Any, Spot]] = [*(numbers or texts)]
        for (before, _spot), (following, spot) in pairwise(listed):
            if following != before and (following < before) != falling:
                message = _("Its lookup needs a sorted list, but %(cell)s is out of order. Sort it, or match exactly.")
                raise Error(message % {"cell": spot})
        self._in_order.add((keys, falling))

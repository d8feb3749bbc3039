"""Naming both rows when two have the same key."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hns.database.loading import same_key, show_key
from hns.errors import Problems, problem
from hns.fields import Field
from hns.reader.books import Sheet
from hns.reader.cells import Origin
from hns.reader.validation import Converted
from hns.reader.values import JOINT

IndexKey = Callable[[], bool]  # has the database index the rows that it was given, and says whether all keys are unique


class Keys:
    """Compares the keys of a table's blocks.

    With `index_key`, keys of plain text wait, as one string a block, and are compared only if the file proves faulty.
    A clean file is thus spared an object a row.
    """

    def __init__(self, sheet: Sheet, fields: Sequence[Field], problems: Problems, index_key: IndexKey | None) -> None:
        self._sheet = sheet
        self._names = [field.name for field in fields if field.column.key]
        self._problems = problems
        self._index_key = index_key
        self._waiting: deque[tuple[list[str], Sequence[int]]] = deque()
        self._seen: set[Any] = set()
        # Row numbers are looked up only once a key comes twice, which spares clean files a large dict.
        self._unsorted: list[tuple[Sequence[Any], Sequence[int]]] = []
        self._rows: dict[Any, int] = {}

    def check(self, converted: Converted) -> None:
        """Blame the block's rows whose key came before, unless its keys can wait."""
        if not self._names:
            return
        if self._index_key and not converted.problems and (texts := self._as_texts(converted)):
            self._waiting.append((texts, converted.block.numbers))
            return
        self._stop_waiting()
        columns = [converted.values[name] for name in self._names]
        for index, first in self._repeats(columns, converted.block.numbers):
            is_faulty = not converted.refused.get(index, set()).isdisjoint(self._names)
            if not is_faulty and any(column[index] is not None for column in columns):
                shown = [converted.shown(index, name) for name in self._names]
                fault = Origin(converted.block, index)._problem(same_key(shown, problem("", cell=str(first))))
                converted.complain("", index, fault | {"value": show_key(shown)})

    def finish(self, *, is_faulty: bool) -> None:
        """After the last block. The rows of a faulty file are about to be deleted, so they are not indexed."""
        if self._index_key and (is_faulty or not self._index_key()):
            self._stop_waiting()

    def _as_texts(self, converted: Converted) -> list[str] | None:
        """The joined text of each key column, if splitting it gives the keys back."""
        block, texts = converted.block, []
        for name in self._names:
            strip = block.strips.get(name)
            if block.subject or strip is None or strip.values is not converted.values[name]:
                return None
            if strip.text is None or strip.text.count(JOINT) != len(block.numbers) - 1:
                return None
            texts.append(strip.text)
        return texts

    def _stop_waiting(self) -> None:
        self._index_key = None
        while self._waiting:
            texts, numbers = self._waiting.popleft()
            columns = [text.split(JOINT) for text in texts]
            for index, first in self._repeats(columns, numbers):
                key = [column[index] for column in columns]
                cause = same_key(key, problem("", cell=str(first)))
                self._problems.add(self._sheet.problem(cause, numbers[index], value=show_key(key)))

    def _repeats(self, columns: Sequence[Sequence[Any]], numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
        """The index of each row whose key came before, and the number of the first row that had it."""
        keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        count = len(self._seen)
        self._seen.update(keys)
        if len(self._seen) == count + len(keys):
            self._unsorted.append((keys, numbers))
            return
        while self._unsorted:
            self._rows.update(zip(*self._unsorted.pop(), strict=True))
        for index, (key, number) in enumerate(zip(keys, numbers, strict=True)):
            if key in self._rows:
                yield index, self._rows[key]
            self._rows.setdefault(key, number)

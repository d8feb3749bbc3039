"""Naming both rows when two have the same key."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from hns.database.loading import same_key, show_key
from hns.errors import Problems, problem
from hns.reader.books import Sheet
from hns.reader.cells import Block, Origin, Strip
from hns.reader.columns import ColumnReader
from hns.reader.validation import Converted
from hns.reader.values import JOINT


class Keys:
    """Compares the keys of a table's blocks.

    If the rows go to a database, its unique index tells whether a key comes twice. Keys of plain text then `may_wait`,
    as one string a block, and are compared only if the file proves faulty. A clean file is spared an object a row.
    """

    def __init__(self, sheet: Sheet, readers: Sequence[ColumnReader], problems: Problems, *, may_wait: bool) -> None:
        self._sheet = sheet
        self._readers = [reader for reader in readers if reader.field.column.key]
        self._names = [reader.field.name for reader in self._readers]
        self._problems = problems
        self._may_wait = may_wait
        self._waiting: deque[tuple[Sequence[int], dict[str, str]]] = deque()
        self._seen: set[Any] = set()
        # Row numbers are looked up only once a key comes twice, which spares clean files a large dict.
        self._unsorted: list[tuple[Sequence[Any], Sequence[int]]] = []
        self._rows: dict[Any, int] = {}

    def check(self, converted: Converted) -> None:
        """Blame the block's rows whose key came before, now or when catching up."""
        if not self._names:
            return
        if self._may_wait and not converted.problems and (texts := self._as_texts(converted)):
            self._waiting.append((converted.block.numbers, texts))
        else:
            self.catch_up()
            self._compare(converted)

    def catch_up(self) -> None:
        """Compare the keys that waited. No more will wait."""
        self._may_wait = False
        while self._waiting:
            numbers, texts = self._waiting.popleft()
            strips = {name: Strip("", 0, numbers, text.split(JOINT)) for name, text in texts.items()}
            converted = Converted(Block(self._sheet, numbers, strips), self._readers, [])
            self._compare(converted)
            self._problems.add(*converted.listed_problems())

    def _as_texts(self, converted: Converted) -> dict[str, str] | None:
        """The joined text of each key column, if splitting it gives the keys back."""
        block, texts = converted.block, {}
        for name in self._names:
            strip = block.strips.get(name)
            if block.subject or strip is None or strip.values is not converted.values[name]:
                return None
            if strip.text is None or strip.text.count(JOINT) != len(block.numbers) - 1:
                return None
            texts[name] = strip.text
        return texts

    def _compare(self, converted: Converted) -> None:
        columns = [converted.values[name] for name in self._names]
        keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
        count = len(self._seen)
        self._seen.update(keys)
        if len(self._seen) == count + len(keys):
            self._unsorted.append((keys, converted.block.numbers))
            return
        while self._unsorted:
            self._rows.update(zip(*self._unsorted.pop(), strict=True))
        for index, (key, number) in enumerate(zip(keys, converted.block.numbers, strict=True)):
            is_faulty = not converted.refused.get(index, set()).isdisjoint(self._names)
            if key in self._rows and not is_faulty and any(column[index] is not None for column in columns):
                shown = [converted.shown(index, name) for name in self._names]
                cause = same_key(shown, problem("", cell=str(self._rows[key])))
                converted.complain(
                    "", index, Origin(converted.block, index)._problem(cause) | {"value": show_key(shown)}
                )
            self._rows.setdefault(key, number)

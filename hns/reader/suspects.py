"""Finding, a column at a time, the few rows that may be no data and deserve the classifier's closer look."""

from collections.abc import Callable, Iterable, Sequence

from hns.reader.books import Chunk
from hns.reader.cells import Strip
from hns.reader.clues import Context
from hns.reader.findings import Findings
from hns.reader.labels import HINTS, label_of
from hns.reader.shape import LEARNED_ROWS
from hns.reader.values import JOINT, Raw
from hns.text import fold

_LAST_ROWS = 5  # of a table, where footers stand


class Suspects:
    """`words` are those that give a row away, such as the headers and the labels of totals."""

    def __init__(self, context: Context, top: int, read: list[int], words: set[str], findings: Findings) -> None:
        self._context = context
        self._top = top  # the first row under the header
        self._read = read
        self._words = {variant for text in words for variant in (text.lower(), fold(text))}
        self._findings = findings

    def among(self, chunk: Chunk, strips: dict[int, Strip]) -> set[int]:
        """By their index in the chunk."""
        context, shape, count = self._context, self._context.shape, len(chunk.rows)
        numbers = range(chunk.top, chunk.top + count)
        suspects = set(range(min(count, self._top + LEARNED_ROWS - chunk.top)))
        if (next_group := context.group_end + 1) in numbers:
            suspects.add(next_group - chunk.top)
        if not context.window.line(numbers.stop + _LAST_ROWS).cells:
            suspects.update(range(max(count - _LAST_ROWS, 0), count))
        for special in (context.sheet.summing_rows, context.sheet.hidden, self._findings.struck_rows):
            if special:
                suspects.update(number - chunk.top for number in special.intersection(numbers))
        suspects.update(area.top - chunk.top for area in context.sheet.totals if area.top in numbers)
        wordy = [strips[column] for column in shape.wordy if column in self._read]
        for number, borrowed in chunk.borrowed.items():
            index = number - chunk.top
            if number in numbers and sum(one.values[index] != "" and one.column not in borrowed for one in wordy) < 2:
                suspects.add(index)
        # A row with one value at most has a gap in one of any two columns.
        fullest = sorted(self._read, key=lambda column: strips[column].gaps)[:2]
        # Far down a table that has had no total, a column that is now often empty has merely become optional.
        usual = (at for at in shape.usual if context.total_count or strips[at].gaps * 10 < count)
        for column in {*fullest, *usual, *context.needed}:
            if strips[column].gaps:
                suspects.update(index for index, raw in enumerate(strips[column].values) if raw == "")
        if strips[fullest[0]].gaps:  # a block's last rows
            ends = [index for index, raw in enumerate(strips[fullest[0]].values) if raw == ""]
            suspects.update(index - back for index in ends for back in (1, 2) if index >= back)
        for strip in strips.values():
            text = strip.text or JOINT.join([raw for raw in strip.values if type(raw) is str])
            if _mentions(text, HINTS):
                suspects.update(_having(strip.values, lambda text: _mentions(text, HINTS) and label_of(text)))
            if strip.column in (self._read[0], *shape.amounts[:1]) and _mentions(text, self._words):
                suspects.update(_having(strip.values, lambda text: text.lower() in self._words))
        return suspects


def _mentions(text: str, hints: Iterable[str]) -> bool:
    words = text.lower()
    # Looking for one letter is many times quicker than for a word, and a column of codes has few.
    return any(hint[-1:] in words and hint in words for hint in hints)


def _having(values: Sequence[Raw], test: Callable[[str], object]) -> list[int]:
    passed = {raw for raw in {raw for raw in values if type(raw) is str} if test(raw)}
    return [index for index, raw in enumerate(values) if type(raw) is str and raw in passed] if passed else []

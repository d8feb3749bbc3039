"""Telling a row of totals from a supplier called Total, by whether its numbers add up the rows above."""

import math
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from hns.errors import Problem
from hns.i18n import gettext as _
from hns.reader.books import Sheet
from hns.reader.cells import Block, Origin
from hns.reader.screening import Screened
from hns.reader.totals import Label
from hns.reader.validation import Converted
from hns.report import TableReport, warn

_REMEMBERED_BREAKS = 20

Amounts = Mapping[Hashable, Sequence[Any]]  # for each column of numbers, its value on each screened row


class Totals:
    def __init__(self, sheet: Sheet, report: TableReport) -> None:
        self._sheet = sheet
        self._report = report
        self._sums = _Sums()
        self.late_problems: list[Problem] = []

    def take_out(self, converted: Converted, screened: Screened) -> Converted:
        """Without the rows that may be totals and do add up the rows above."""
        if converted.block.subject:  # each block of a grid is a whole table
            self._sums.mark_break()
        elif screened.numbers:
            self.late_problems = []  # what seemed to be the last row was not
        totals = self._find(_amounts(converted, screened), screened)
        if not totals:
            return converted
        return converted.without({index for index, number in enumerate(converted.block.numbers) if number in totals})

    def _find(self, amounts: Amounts, screened: Screened) -> set[int]:
        numbers = screened.numbers
        totals, start, breaks = set(), 0, set(screened.breaks)
        for index in sorted({*screened.doubts, *breaks}):
            self._sums.add(amounts, start, index)
            start = index
            label = screened.doubts.get(index)
            if label and self._sums.are({name: values[index] for name, values in amounts.items()}, label):
                self._report.skip(numbers[index], _("total row"))
                totals.add(index)
                start += 1
            elif label in (Label.TOTAL, Label.MAYBE):
                remark = _("This row is labelled like a total but does not add up the rows above. It was read as data.")
                warn(remark, Origin(Block(self._sheet, numbers, {}), index))
            if index in totals or index in breaks:
                self._sums.mark_break()
        self._sums.add(amounts, start, len(numbers))
        if screened.doubts.get(last := len(numbers) - 1) is Label.TOTAL and last not in totals and amounts:
            cause = _(
                "This last row is labelled as a total but is not the sum of the rows above. "
                "Remove it if it is a total; if it is data, move it up."
            )
            self.late_problems.append(self._sheet.problem(cause, numbers[last]))
        return {numbers[index] for index in totals}


def _amounts(converted: Converted, screened: Screened) -> Amounts:
    block = converted.block
    names = [reader.field.name for reader in converted.readers if reader.reads_amounts]
    if not block.subject:
        return {name: converted.values[name] for name in names}
    columns: dict[Hashable, list[Any]] = defaultdict(lambda: [None] * len(screened.numbers))
    if block.subject in names:
        indexes = {number: index for index, number in enumerate(screened.numbers)}
        for number, column, amount in zip(block.numbers, block.columns, converted.values[block.subject], strict=True):
            columns[column][indexes[number]] = amount
    return columns


class _Sums:
    """Running sums of the number columns, which settle the rows whose label does not."""

    def __init__(self) -> None:
        self._count = 0
        self._sums: dict[Hashable, float] = {}
        self._breaks: deque[tuple[int, dict[Hashable, float]]] = deque(maxlen=_REMEMBERED_BREAKS)

    def add(self, columns: Amounts, start: int, end: int) -> None:
        self._count += end - start
        self._sums = {
            name: self._sums.get(name, 0) + sum(filter(None, values[start:end])) for name, values in columns.items()
        }

    def mark_break(self) -> None:
        """A total further down may add up only the rows from here on."""
        self._breaks.append((self._count, self._sums))

    def are(self, amounts: Mapping[Hashable, Any], label: Label) -> bool:
        """Whether a row's numbers add up all the rows above, or those since a total, a title or an empty row."""
        given = {name: amount for name, amount in amounts.items() if amount}
        for skipped, before in [(0, {}), *self._breaks] if given else ():
            count = self._count - skipped
            slack = 0.01 * math.sqrt(count)  # an export rounds each row to the cent, but adds them up unrounded
            fits = [
                math.isclose(amount, self._sums.get(name, 0) - before.get(name, 0), abs_tol=slack)
                for name, amount in given.items()
            ]
            if all(fits) and count > (label is Label.BLANK):
                return True
            if any(fits) and count > 2 and label is not Label.BLANK:  # the other columns may hold averages
                return True
        return False

"""The doubts that come from a file as a whole: its calculation, the order of its dates, and how it ends."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from hns.doubts import Kind, Reading, doubt
from hns.reader.books import Sheet
from hns.reader.cells import Strip
from hns.reader.findings import Findings
from hns.reader.places import address
from hns.reader.values import JOINT, Raw, show
from hns.report import raise_doubt

_DAY_AND_MONTH = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?\d")
_AMERICAN = re.compile(r"(?<![A-Z])\$ ?\d|\d ?[AP]M\b")
_SAMPLED_ROWS = 50


def check_calculation(sheet: Sheet) -> None:
    if sheet.is_manual and sheet.has_formulas:
        raise_doubt(doubt(Kind.MANUAL_CALCULATION, Reading.NONE))


def looks_american(sheet: Sheet) -> bool:
    """Whether its first rows have dollars before the number, or hours in AM and PM."""
    texts = (raw for row in islice(sheet.rows(), _SAMPLED_ROWS) for raw in row if type(raw) is str)
    return "USD" in sheet.currencies or bool(_AMERICAN.search(JOINT.join(texts)))


class DateOrder:
    """Follows the dates typed as text, which are read day first since the package gave no order."""

    def __init__(self) -> None:
        self.is_proven = False
        self.open: tuple[str, str] | None = None  # the address and text of the first that reads both ways

    def see(self, strips: Iterable[Strip]) -> None:
        for strip in strips if not self.is_proven else ():
            for raw in dict.fromkeys(raw for raw in strip.values if type(raw) is str):
                if parts := _DAY_AND_MONTH.match(raw):
                    first, second = int(parts[1]), int(parts[3])
                    self.is_proven |= first > 12
                    if self.open is None and first != second and parts[2] != ".":  # dots are never month first
                        self.open = (address(*strip.place(strip.values.index(raw))), raw)

    def conclude(self, findings: Findings, language: str) -> None:
        if self.open and (language == "en" or looks_american(findings.sheet)):
            if self.is_proven:  # next month's dates may all fall before the 13th
                key = doubt(Kind.DATE_ORDER, Reading.DAY_FIRST, table=findings.outline.table)["key"]
                findings.outline.settled.append(key)
            else:
                findings.doubt(Kind.DATE_ORDER, Reading.DAY_FIRST, *self.open)


def check_last_line(findings: Findings, last_number: int) -> None:
    """A text file with no line end after its last row of data may have been cut there."""
    sheet = findings.sheet
    number, rows = sheet.unended_rows
    if number == last_number and len(rows) > 2 and _is_shorter(rows[-1], rows[:-1]):
        findings.doubt(Kind.CUT_LINE, Reading.READ, number, sheet.separator.join(rows[-1]))


def _is_shorter(last: Sequence[Raw], others: Sequence[Sequence[Raw]]) -> bool:
    """Whether it has fewer values than the others, or its last value stops before the form that they all have."""
    others = [row for row in others[1:] if sum(map(bool, row)) > 1 or len(last) == 1]
    if not others or len(last) < min(map(len, others)):
        return bool(others)
    forms = {_form(show(row[len(last) - 1])) for row in others if len(row) >= len(last)}
    form = _form(show(last[-1]))
    return len(forms) == 1 and form not in forms and forms.pop().startswith(form)


def _form(text: str) -> str:
    """The same for "12,50" and "3,99", and for any two texts without a digit."""
    if not any(map(str.isdigit, text)):
        return "a" if text else ""
    return re.sub(r"\d", "0", re.sub(r"^\D*\d[\d ]*", "0", text))

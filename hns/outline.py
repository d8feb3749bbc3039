"""What surrounds a table's values, kept to tell an ordinary update from a file that changed in some other way."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from hns.doubts import Doubt, Kind, Reading, doubt
from hns.text import fold, squeeze

KEPT = 2000  # texts of each sort

_MONTH = (
    r"janv?(?:ier|uary)?|fevr?(?:ier)?|feb(?:ruary)?|mar(?:s|ch)?|avr(?:il)?|apr(?:il)?|ma[iy]|juin|june?|juil(?:let)?"
    r"|july?|aout|aug(?:ust)?|sept?(?:embre|ember)?|oct(?:obre|ober)?|nov(?:embre|ember)?|dec(?:embre|ember)?"
)
_DAY = r"\d\d?(?:er|st|nd|rd|th)?"
_YEAR = r"(?:19[89]|20\d)\d(?![.,]\d| ?(?:[€$£%]|eur|usd|chf|kg|g\b|km|l\b))"
_WHEN = re.compile(
    r"(?<![\w€$£])(?<!\d[.,])(?:"
    r"\d{1,4}([-/.])\d\d?\1\d{1,4}|\d\d?[-/](?:19|20)\d\d|\d\d/\d\d|\d\d?:\d\d(?::\d\d)?|\d\d?h\d\d"
    rf"|(?:d'|de )?(?:(?:{_DAY} (?:au|to|-) )?{_DAY} )?(?:{_MONTH})\b\.?(?:[ -]{_DAY}(?![.,]\d| ?[€$£%])\b)?|{_YEAR}"
    r"|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:semaine|week|page|version) ?\d+|[stqwv]\d\d?|\d(?:er|e|eme|st|nd|rd|th) (?:trimestre|semestre|quarter)"
    r")(?!\w)"
)


@dataclass
class Outline:
    """It names columns and sheets that the package leaves out, so it is compared but never shown whole."""

    __pydantic_config__ = {"extra": "forbid"}

    table: str
    sheet: str
    rows: int = 0
    sheets: list[str] = field(default_factory=list)  # of its file, but for the empty ones
    columns: list[str] = field(default_factory=list)  # read or not
    absent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)  # the titles that look no different from data
    hidden: list[str] = field(default_factory=list)  # rows, each by its first values
    struck: list[str] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)  # of "hidden" and "struck", the rows that the package leaves out
    settled: list[str] = field(default_factory=list)  # keys of the doubts to which this file shows the answer


def undated(text: str) -> str:
    """The text without its dates: "Tarif au 1er mars 2027" and "Tarif au 01/04/2027" give the same."""
    return "".join(re.findall(r"\d+(?:[.,]\d+)?|[^\W\d]|[€$£%]", _WHEN.sub(" ", _plain(text))))


def is_dated(text: str) -> bool:
    return bool(_WHEN.search(_plain(text)))


def _plain(text: str) -> str:
    return " ".join(fold(text).replace("_", " ").split())


def changes(before: Outline, after: Outline, read_sheets: set[str]) -> Iterator[Doubt]:
    of_table = partial(doubt, table=after.table, sheet=after.sheet)
    for name in _added(before.sheets, after.sheets, undated):
        if name not in read_sheets:
            yield doubt(Kind.NEW_SHEET, Reading.LEFT_OUT, value=name)
    for header in _added(before.columns, after.columns, undated):
        yield of_table(Kind.NEW_COLUMN, Reading.LEFT_OUT, value=header)
    for header in _added(before.absent, after.absent, squeeze):
        if squeeze(header) in map(squeeze, before.columns):
            yield of_table(Kind.LOST_COLUMN, Reading.LEFT_OUT, value=header)
    earlier = [_recounted(note, before, after) for note in before.notes]
    new_notes = [note for note in _added(earlier, after.notes, undated) if undated(note)]
    lost_notes = [note for note in _added(after.notes, earlier, undated) if undated(note)]
    for note in new_notes:
        yield of_table(Kind.NEW_NOTE, Reading.READ, value=note)
    for note in lost_notes[len(new_notes) :]:
        yield of_table(Kind.LOST_NOTE, Reading.LEFT_OUT, value=note)
    for title in _added(before.sections, after.sections, undated):
        yield of_table(Kind.NEW_SECTION, Reading.LEFT_OUT, value=title)
    for kind, look in ((Kind.HIDDEN_ROWS, "hidden"), (Kind.STRUCK_ROWS, "struck")):
        if rows := _added(getattr(before, look), getattr(after, look), squeeze):
            yield of_table(kind, Reading.LEFT_OUT if look in after.skips else Reading.READ, value=rows[0])


def _recounted(note: str, before: Outline, after: Outline) -> str:
    """A footer such as "112 articles" follows the number of rows."""
    recounted = re.sub(rf"(?<![\d.,]){before.rows}(?![\d.,]| ?[€$£%])", str(after.rows), note)
    return recounted if recounted in after.notes else note


def _added(before: list[str], after: list[str], compared: Callable[[str], str]) -> list[str]:
    """Those of `after` that `before` does not have, or not as many times."""
    known = Counter(map(compared, before))
    unchanged = set(before)
    added = []
    for text in sorted(after, key=lambda text: text not in unchanged):
        known[compared(text)] -= 1
        if known[compared(text)] < 0:
            added.append(text)
    return added

"""Lists of codes as price lists write them: "75, 77, 91 à 95, 2A"."""

import re
from collections.abc import Iterable
from string import digits
from typing import NamedTuple

from hns.declared.bands import Unreadable
from hns.i18n import gettext as _
from hns.text import fold

_SEPARATOR = re.compile(r"[,;/\n|+]")
_CONJUNCTION = re.compile(r"(?:^| )(?:et|and|&) ")
_WORDED_RUN = re.compile(r"(?:de |du |from )?(\w+)(?: (?:a|au|to) | ?\.\.\.? ?)(\w+)")
_DASHED_RUN = re.compile(r"(\w+) ?- ?(\w+)")
_RANKED = re.compile(r"(?P<stem>\D*)(?P<digits>[0-9]{1,18})|(?P<start>\d*)(?P<letter>[a-z])")


class Code(NamedTuple):
    """A code's place among those of its family: 6 and 06 are one, and 2A comes before 2B."""

    family: str
    rank: int = 0


class Codes(NamedTuple):
    single: frozenset[Code]
    runs: list[tuple[Code, Code]]

    def holds(self, code: Code) -> bool:
        return code in self.single or any(first <= code <= last for first, last in self.runs)


def read_code(text: str) -> Code:
    folded = " ".join(fold(text).split())
    if (parts := _RANKED.fullmatch(folded)) is None:
        return Code(folded)
    if parts["digits"]:
        return Code(f"{parts['stem']}#", int(parts["digits"]))
    return Code(f"{parts['start']}@", ord(parts["letter"]))


def read_codes(texts: Iterable[str]) -> dict[str, Codes]:
    """Raises Unreadable."""
    return {text: _codes(text) for text in texts}


def _codes(text: str) -> Codes:
    if re.fullmatch(r"\d+\.\d+", text):  # 75,70 has lost its zero
        raise Unreadable(text, _("The spreadsheet took “%(value)s” for a number. Type a space after each comma."))
    parts = [" ".join(part.split()) for part in _SEPARATOR.split(fold(text))]
    single, runs = {read_code(part) for part in parts if _CONJUNCTION.search(part)}, []  # Trinidad and Tobago
    for item in (item for part in parts for item in _CONJUNCTION.split(part) if item):
        worded = _WORDED_RUN.fullmatch(item)
        ends = _ends(*run.groups()) if (run := worded or _DASHED_RUN.fullmatch(item)) else None
        if ends and ends[0].family == ends[1].family and ends[0] < ends[1]:
            runs.append(ends)
        elif _is_unclear(item, is_worded=bool(worded)):
            raise Unreadable(text, _("“%(value)s” is not a list of codes. Write it as 75, 77, 91 to 95, 2A."))
        else:
            words = item.split()
            single |= set(map(read_code, words if all(word[0].isdigit() for word in words) else [item]))
    return Codes(frozenset(single), runs)


def _ends(first: str, last: str) -> tuple[Code, Code]:
    """PH15-26 runs to PH26."""
    stem = first.rstrip(digits) if last.isdigit() and first[-1].isdigit() else ""
    return read_code(first), read_code(stem + last)


def _is_unclear(item: str, *, is_worded: bool) -> bool:
    """Such as "95 à 91", "75-77-78" or "01 à 19 sauf 06". Taken for one code, it would hold nothing that it means."""
    numbers = [word for word in re.split(r"[ ()-]+", item) if word[:1].isdigit()]
    is_a_plain_list = numbers == item.split()
    says_except = bool(re.search(r"\b(sauf|hors|except|excl\w*)\b", item))
    return says_except or (len(numbers) > 1 and not is_a_plain_list) or (is_worded and bool(numbers))

"""Text that is no table, and would be slow to read as one, is refused from its bytes: before any is decoded or cut."""

from collections.abc import Callable

from hns.errors import Error, problem
from hns.i18n import gettext as _

MAX_LINE_MB = 1
MAX_LINE_BYTES = MAX_LINE_MB * 2**20
MAX_EMPTY_LINES = 1_048_576  # a whole sheet of Excel, which saves every row that was ever formatted

_ENDS = (b"\n", b"\r")
_NO_VALUE = b' \t;,|"\r\n\0'  # with the zeros of UTF-16, so that the encoding does not matter
_SAMPLED = 64  # one part in so many


def check_lines(data: bytes) -> None:
    _check_lengths(data)
    if estimate(_spare_lines, data) > MAX_EMPTY_LINES // 2 and _spare_lines(data) > MAX_EMPTY_LINES:
        cause = _(
            "The file has more than %(limit)d lines that are empty or hold only separators. "
            "Delete them, or export it again."
        )
        raise Error(cause % {"limit": MAX_EMPTY_LINES})


def estimate(count: Callable[[bytes], int], data: bytes) -> int:
    """From stretches taken all along, so that an ordinary file does not pay for a count."""
    return count(b"".join(data[start : start + 256] for start in range(0, len(data), 256 * _SAMPLED))) * _SAMPLED


def _check_lengths(data: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        last = max(data.rfind(end, start, start + MAX_LINE_BYTES + 1) for end in _ENDS)
        if last < 0:
            cause = _(
                "The line is longer than %(limit)d MB, so the file is not a table with one row on each line. "
                "Check that it is the right file, or export it again."
            )
            number = max(data.count(end, 0, start) for end in _ENDS) + 1
            raise Error.listing([problem(cause % {"limit": MAX_LINE_MB}, cell=str(number))])
        start = last + 1


def _spare_lines(data: bytes) -> int:
    """The empty ones, less one for each that is filled: some programs leave an empty line after each row."""
    lines, end = max((data.count(end), end) for end in _ENDS)
    marks = (b"x" * ord(end) + end).ljust(256, b"x")
    return lines - 2 * data.translate(marks, _NO_VALUE.replace(end, b"")).count(b"x" + end)

"""Text that is no table, and would be slow to read as one, is refused from its bytes: before any is decoded or cut."""

from hns.errors import Error, problem
from hns.i18n import gettext as _

MAX_LINE_MB = 1
MAX_LINE_BYTES = MAX_LINE_MB * 2**20
MAX_EMPTY_LINES = 1_048_576  # a whole sheet of Excel, which saves every row that was ever formatted

_NO_VALUE = b' \t;,|"\r\n\0'  # with the zeros of UTF-16, so that the encoding does not matter


def check_lines(data: bytes) -> None:
    if len(data) > min(MAX_LINE_BYTES, MAX_EMPTY_LINES):
        counts = {end: data.count(end) if end in data else 0 for end in (b"\n", b"\r")}
        end = max(counts, key=counts.__getitem__)
        _check_lengths(data, end)
        if counts[end] > MAX_EMPTY_LINES:
            _check_empty_lines(data, end, counts[end])


def _check_lengths(data: bytes, end: bytes) -> None:
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        last = max(data.rfind(each, start, start + MAX_LINE_BYTES + 1) for each in (b"\n", b"\r"))
        if last < 0:
            cause = _(
                "The line is longer than %(limit)d MB, so the file is not a table with one row on each line. "
                "Check that it is the right file, or export it again."
            )
            raise Error.listing([problem(cause % {"limit": MAX_LINE_MB}, cell=str(data.count(end, 0, start) + 1))])
        start = last + 1


def _check_empty_lines(data: bytes, end: bytes, lines: int) -> None:
    """Some programs leave an empty line after each row: those are not counted."""
    marks = bytes(byte if byte in end else ord("x") for byte in range(256))
    filled = data.translate(marks, _NO_VALUE.replace(end, b"")).count(b"x" + end)
    if lines - 2 * filled > MAX_EMPTY_LINES:
        cause = _(
            "The file has more than %(limit)d lines that are empty or hold only separators. "
            "Delete them, or export it again."
        )
        raise Error(cause % {"limit": MAX_EMPTY_LINES})

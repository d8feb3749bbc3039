"""Which rows of a sheet name a table's columns, when no package says what the names are."""

import re
from collections.abc import Iterable
from statistics import fmean

from hns.outline import is_dated
from hns.reader.books import Sheet
from hns.reader.kinds import Kind, kind_of, stands_for_a_value, usual_kind
from hns.reader.lines import Line
from hns.reader.names import MOST_LEVELS
from hns.reader.seams import is_retitled, is_scale
from hns.reader.values import looks_like_a_code, show
from hns.survey.kinds import names_an_identifier
from hns.text import squeeze

CANDIDATES = 40  # rows that are not empty
_COMPARED = 30  # rows under a candidate
_UNIT_LENGTH = 8


def first_header(lines: list[Line]) -> tuple[list[Line], Line | None]:
    """The rows that head the first table, and the header of the next one if it was seen on the way."""
    lines = [line for line in lines if not line.is_rule] or lines
    rows = with_levels(_likeliest(lines), lines)
    above = [line for line in lines if line.number < rows[0].number]
    if sum(len(line.cells) > 1 for line in above) > 2:
        earlier, following = first_header(above)
        body = _body(line for line in above if line.number > earlier[-1].number)
        is_labelled = all(show(next(iter(line.cells.values()))).endswith(":") for line in body)
        if len(body) > 1 and _is_regular(earlier, body) and not (is_labelled or looks_like_data(earlier, above)):
            is_attached = above[-1].number == rows[0].number - 1 and above[-1].cells.keys() == rows[0].cells.keys()
            is_same_table = is_attached or is_retitled(rows[-1].texts, earlier[-1].texts)
            return earlier, following or (None if is_same_table else rows[0])
    return rows, None


def across_gap(rows: list[Line], lines: list[Line], sheet: Sheet) -> list[Line]:
    """The header, if `rows` may be only the first row of words under an empty one, as no number tells them apart."""
    first = rows[0]
    *higher, above = [line for line in lines if line.number < first.number] or [first]
    if above.number >= first.number - 1 or first.cells.keys() - above.cells.keys():
        return rows
    if higher and len(higher[-1].cells) > 1:  # a letterhead, or another table
        return rows
    is_title = any(text.endswith(":") or is_dated(text) for text in above.texts.values())
    body = _body(lines[lines.index(first) + 1 :])
    if is_title or _typed_columns([above]) or _typed_columns(body):
        return rows

    def is_bold(line: Line) -> bool:
        return all((line.number, column) in sheet.marked("bold") for column in line.cells)

    return rows if is_bold(first) or (_heads_codes(first, body) and not is_bold(above)) else [above]


def _heads_codes(line: Line, body: list[Line]) -> bool:
    """Whether it is a lone "Reference" or the like over a column of codes. Any other word may be one of the values."""
    is_name = len(line.cells) == 1 and names_an_identifier(line.text) and not looks_like_a_code(line.text)
    return is_name and len(body) > 1 and all(looks_like_a_code(row.text) for row in body)


def _is_regular(header: list[Line], body: list[Line]) -> bool:
    """Unlike a letterhead, a table has a column of numbers or dates throughout, or rows as full as its header."""
    typed = _typed_columns(body)
    shares = (fmean(kind_of(line.cells.get(column, "")) is kind for line in body) for column, kind in typed.items())
    are_alike = len(header[-1].cells) > 2 and all(line.cells.keys() == header[-1].cells.keys() for line in body)
    return max(shares, default=0) >= 0.7 or are_alike


def _likeliest(lines: list[Line]) -> Line:
    """The row that best covers the columns under it, differs from their values, and is followed by data."""
    return lines[max(range(min(len(lines), CANDIDATES)), key=lambda index: _score(lines, index))]


def with_levels(header: Line, lines: list[Line]) -> list[Line]:
    """The row, with those right above and below it that belong to the same header."""
    by_number = {line.number: line for line in lines}
    rows = [header]
    while len(rows) < MOST_LEVELS and (lower := by_number.get(rows[-1].number + 1)) and _is_lower(lower, rows, lines):
        rows.append(lower)
    while len(rows) < MOST_LEVELS and (upper := by_number.get(rows[0].number - 1)) and _is_upper(upper, rows):
        if len(rows) > 1 and rows[0] is not header and not _has_twins(header) and not _has_twins(rows[0]):
            break  # a third row is believed only where it is needed
        rows.insert(0, upper)
    return rows


def _has_twins(line: Line) -> bool:
    return len({*map(squeeze, line.texts.values())}) < len(line.cells)


def _is_lower(line: Line, rows: list[Line], lines: list[Line]) -> bool:
    """Whether the row has words, such as units, where those below have numbers, and nothing in the first column."""
    typed = _typed_columns(_body(below for below in lines if below.number > line.number))
    words = [column for column, raw in line.own.items() if column in typed and not stands_for_a_value(raw)]
    upper = rows[-1]
    has_steps = is_scale(line.cells.values()) and not _has_words_over(upper, set(words)) and _ends_bands(line, upper)
    is_unlike_data = has_steps or all(kind_of(line.own[column]) is not typed[column] for column in words)
    first = min(*upper.cells, *line.cells)
    has_no_label = first not in line.own or (first not in upper.cells and len(line.own) > len(upper.cells))
    if len(line.own) == 1:  # it may be a section's title
        lone = (below for below in lines if below.number > line.number and below.own.keys() == line.own.keys())
        has_likes = any(kind_of(below.text) is Kind.TEXT for below in lone)
        is_unit = len(line.text) <= _UNIT_LENGTH and not (line.merged or has_likes)
        return bool(words) and is_unlike_data and has_no_label and is_unit
    return bool(words) and is_unlike_data and (has_no_label or (bool(upper.merged) and len(words) == len(typed)))


def _ends_bands(line: Line, upper: Line) -> bool:
    """Under a row of numbers, only the ends of the bands that those start are headers too."""
    starts, ends = (_wholes(row) for row in (upper, line))
    bounds = [bound for column in starts if column in ends for bound in (starts[column], ends[column])]
    return bounds == sorted(bounds)


def _wholes(line: Line) -> dict[int, int]:
    return {column: int(text) for column, text in line.texts.items() if text.isdecimal()}


def _is_upper(line: Line, rows: list[Line]) -> bool:
    """Whether the row names groups of columns, unlike a title or a label beside its value."""
    columns = sorted({column for row in rows for column in row.cells})
    texts = list(line.texts.values())
    is_needed = _has_twins(rows[0]) or bool(line.cells.keys() - set(columns))
    covered = {*line.cells, *line.merged}
    if any(text.endswith(":") for text in texts) or not covered & set(columns) or max(map(len, texts)) > 100:
        return False
    if rows[0].cells.keys() - rows[0].own.keys():  # a header is merged down from it
        return True
    if len(texts) == 1:
        is_over_some = min(covered) > columns[0] and (bool(line.merged) or not is_dated(texts[0]))
        return is_over_some and (len(texts[0]) <= 40 or is_needed)
    if _wholes(line) and is_scale(line.cells.values()) and is_scale(rows[0].cells.values()):
        return _ends_bands(rows[0], line)
    if any(map(is_dated, texts)) and not (line.merged or _has_twins(rows[0])):
        return False
    if line.merged or (is_needed and len(rows[0].cells) > 2):
        return True
    is_label_and_value = list(line.cells) == [min(line.cells), min(line.cells) + 1] and min(line.cells) <= columns[0]
    are_words = all(kind_of(raw) is Kind.TEXT for raw in line.cells.values())
    return are_words and not is_label_and_value


def looks_like_data(rows: list[Line], lines: list[Line]) -> bool:
    """Whether the header has the numbers, codes or very words of the rows under it, as in a file without one."""
    header = rows[-1]
    body = _body(line for line in lines if line.number > header.number and line.cells != header.cells)
    if typed := _typed_columns(body):
        steps = list(_wholes(header).values())
        is_under_corner = min(header.own) > min(min(line.cells) for line in body)
        is_grid = is_under_corner and len(steps) == len(header.own) > 2 and steps == sorted(set(steps))
        return _likeness(header, typed) > 0.5 and not is_grid
    for column, text in header.texts.items():
        below = [line.texts[column] for line in body if column in line.cells]
        if (
            text in below
            or (looks_like_a_code(text) and _form(text) in map(_form, below))
            or ("@" in text and "." in text)
        ):
            return True
    return False


def _form(code: str) -> str:
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d", "0", code))


def _score(lines: list[Line], index: int) -> float:
    line = lines[index]
    body = _body(below for below in lines[index + 1 :] if below.cells != line.cells)
    is_repeat = any(above.cells == line.cells for above in lines[:index])
    if is_repeat or not body or (len(line.cells) == 1 and len(body[0].cells) > 1):
        return -index - 1
    typed = _typed_columns(body)
    corner = min(column for below in body for column in below.cells)  # which may be empty above the labels
    covered = {*line.cells, corner} if corner not in typed and len(line.cells) > 1 else line.cells
    score = fmean(column in covered for below in body for column in below.cells) - 0.02 * index
    score -= 0.05 * (len(covered) > len(line.cells))
    figures = {column for column, raw in line.cells.items() if kind_of(raw) is Kind.NUMBER}
    if _has_twins(line) and any(below.cells.get(at) == raw for below in body for at, raw in line.cells.items()):
        score -= 0.5  # ticks, not a header that comes several times
    if figures and any(_has_words_over(above, figures) for above in lines[max(index - 3, 0) : index]):
        score -= 0.5  # round numbers under a header are data, not quantity breaks
    # Whatever stands above the header is never read, so it had better not be data.
    score -= 0.3 * sum(
        len(above.cells) > 2
        and above.cells.keys() == line.cells.keys()
        and Kind.NUMBER in map(kind_of, above.cells.values())
        for above in lines[:index]
    )
    score -= 0.1 * (lines[index + 1].number > line.number + 1)  # a gap sets a title apart more often than a header
    if typed:
        # A row that is itself followed by a header is a title, or the upper half of that header.
        followers = (len(_like_data(below, typed)) > 0 for below in body[:3])
        likeness = _likeness(line, typed)
        score -= 0.3 * sum(len(above.cells) > 2 and _likeness(above, typed) > 0.5 for above in lines[:index])
        return score + 0.5 * fmean(followers) - 0.5 * (likeness + bool(likeness))
    above = lines[index - 1] if index else None
    continues = above and above.number == line.number - 1 and len(above.cells) * 3 >= len(line.cells) * 2
    return score + 0.5 - 0.4 * bool(continues)


def _has_words_over(line: Line, columns: set[int]) -> bool:
    words = {line.cells[at] for at in columns if at in line.cells and kind_of(line.cells[at]) is Kind.TEXT}
    return len(words) == len(columns) > 1


def _body(below: Iterable[Line]) -> list[Line]:
    lines = _block(below)
    return ([line for line in lines if len(line.cells) > 1] or lines)[:_COMPARED]


def _block(lines: Iterable[Line]) -> list[Line]:
    """Down to the first gap after a few rows: another table may follow."""
    block: list[Line] = []
    for line in lines:
        if block and line.number > block[-1].number + 1 and sum(len(above.cells) > 1 for above in block[-4:]) > 1:
            break
        block.append(line)
    return block


def _typed_columns(body: list[Line]) -> dict[int, Kind]:
    columns = {column for line in body for column in line.cells}
    kinds = {column: usual_kind(line.cells[column] for line in body if column in line.cells) for column in columns}
    return {column: kind for column, kind in kinds.items() if kind is not Kind.TEXT}


def _like_data(line: Line, typed: dict[int, Kind]) -> list[int]:
    return [
        column
        for column, raw in line.cells.items()
        if column in typed and (kind_of(raw) is typed[column] or stands_for_a_value(raw))
    ]


def _likeness(line: Line, typed: dict[int, Kind]) -> float:
    return len(_like_data(line, typed)) / len(typed) if typed and not is_scale(line.cells.values()) else 0

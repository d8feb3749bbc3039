"""What the reader needs from a file, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from typing import Any, NamedTuple

from hns.errors import Error, Problem, problem
from hns.i18n import gettext as _
from hns.reader.looks import Aspect
from hns.reader.places import FAR, Area, Place, address
from hns.reader.values import Raw
from hns.text import shorten, squeeze

CHUNK_ROWS = 256  # enough to work a column at a time, and few enough to stay in the processor's cache
NO_SEPARATOR = "\x1f"  # for delimited text of one column

Finder = Callable[[Iterable[Raw]], set[str]]


class BrokenLine(list[Raw]):
    """Stands for a line of delimited text whose quotes do not pair up."""


class EvenRows:
    """Rows of one width in one list, each followed by a spare item. Their columns cost next to nothing."""

    def __init__(self, cells: list[Raw], width: int, height: int) -> None:
        self._cells = cells
        self.width = width
        self._height = height

    def __len__(self) -> int:
        return self._height

    def __getitem__(self, index: int) -> list[Raw]:
        start = index * (self.width + 1)
        return self._cells[start : start + self.width]

    def __setitem__(self, index: int, row: list[Raw]) -> None:
        start = index * (self.width + 1)
        self._cells[start : start + self.width] = row

    def __iter__(self) -> Iterator[list[Raw]]:
        return map(self.__getitem__, range(self._height))

    def column(self, position: int) -> list[Raw]:
        return self._cells[position : -1 : self.width + 1]


Rows = list[list[Raw]] | EvenRows


class Chunk(NamedTuple):
    """Consecutive rows, in which every cell of a merge holds the merged value."""

    top: int
    rows: Rows
    borrowed: dict[int, dict[int, Place]]  # row -> column -> the cell that the value comes from

    def widths(self) -> set[int]:
        return {self.rows.width} if isinstance(self.rows, EvenRows) else set(map(len, self.rows))

    def columns(self, count: int) -> Iterator[Sequence[Raw]]:
        """The first `count` columns, empty past the last. One at a time: a single wide line makes a great many."""
        filled: Iterable[Sequence[Raw]]
        if isinstance(self.rows, EvenRows):
            filled = map(self.rows.column, range(self.rows.width))
        else:
            filled = zip_longest(*self.rows, fillvalue="")
        return islice(chain(filled, repeat(("",) * len(self.rows))), count)

    def row(self, index: int, least: int) -> list[Raw]:
        row = self.rows[index]
        return row + [""] * (least - len(row))

    @property
    def is_broken(self) -> bool:
        return isinstance(self.rows, list) and BrokenLine in map(type, self.rows)


class Sheet(ABC):
    def __init__(self, name: str) -> None:
        self.name = name
        self.encoding = ""
        self.separator = ""
        self.merges: list[Area] = []
        self.totals: list[Area] = []  # the totals rows of Excel tables
        self.summing_rows: set[int] = set()  # with a formula that works on other cells of its own column
        self.hidden: set[int] = set()
        self.hidden_columns: set[int] = set()
        self.has_formulas = False
        self.is_manual = False  # it is calculated only when its owner says so
        self.currencies: set[str] = set()  # all that number formats may show
        self._marked: dict[Aspect, Mapping[Place, Any]] = {}
        self._found: dict[tuple[Finder, int, int], dict[int, set[str]]] = {}

    @abstractmethod
    def rows(self) -> Iterator[list[Raw]]:
        """New lists for every row from the first, starting at column A. They may differ in length."""

    def _find_marked(self, aspect: Aspect) -> Mapping[Place, Any]:
        return {}

    def marked(self, aspect: Aspect) -> Mapping[Place, Any]:
        """The cells whose look has this aspect. Found on request, since it may take another pass over the file."""
        if aspect not in self._marked:
            self._marked[aspect] = self._find_marked(aspect)
        return self._marked[aspect]

    def first_formulas(self) -> Mapping[Place, str]:
        """The formulas near the top of the sheet, where the format tells them."""
        return {}

    @property
    def unended_rows(self) -> tuple[int, list[list[Raw]]]:
        """If the file is text that stops with no line end, the number of its last row and its last rows."""
        return 0, []

    @cached_property
    def width(self) -> int:
        return max(map(len, self.rows()), default=0)

    def chunks(self, top: int = 1, bottom: int = FAR) -> Iterator[Chunk]:
        rows = islice(self.rows(), bottom)
        merges = _Merges(self.merges, self.width if self.merges else 0)
        number = 1
        while some := list(islice(rows, min(CHUNK_ROWS, top - number) if number < top else CHUNK_ROWS)):
            borrowed = merges.fill(number, some) if self.merges else {}
            if number >= top:
                yield Chunk(number, some, borrowed)
            number += len(some)

    def by_column(self, find: Finder, area: Area) -> dict[int, set[str]]:
        """What `find` gives for each column, over the area's rows. Kept, since it takes a pass over the file."""
        key = (find, area.top, area.bottom)
        if key not in self._found:
            found: dict[int, set[str]] = {}
            for chunk in self.chunks(area.top, area.bottom):
                for column, values in enumerate(chunk.columns(max(chunk.widths()))):
                    found.setdefault(column, set()).update(find(values))
            self._found[key] = found
        return self._found[key]

    def problem(
        self, cause: str, row: int = 0, column: int | None = None, header: str = "", value: str = ""
    ) -> Problem:
        cell = str(row or "") if column is None else address(row, column)
        return problem(cause, sheet=self.name, cell=cell, column=header, value=value)

    def broken_line(self, row: int) -> Problem:
        cause = _('A quotation mark (") opens a value and is not closed where it ends. Close it, or remove it.')
        return self.problem(cause, row)


class _Merges:
    """Copies merged values into the cells that they cover, going down the sheet."""

    def __init__(self, merges: list[Area], width: int) -> None:
        self._waiting = sorted(merges, reverse=True)
        self._open: list[tuple[Area, Raw]] = []
        self._width = width

    def fill(self, top: int, rows: list[list[Raw]]) -> dict[int, dict[int, Place]]:
        borrowed: dict[int, dict[int, Place]] = {}
        for number, row in enumerate(rows, top):
            while self._waiting and self._waiting[-1].top <= number:
                area = self._waiting.pop()
                self._open.append((area, row[area.left] if area.left < len(row) else ""))
            self._open = [(area, value) for area, value in self._open if area.bottom >= number]
            for area, value in self._open:
                row.extend([""] * (self._width - len(row)))
                for column in range(area.left + (number == area.top), min(area.right + 1, self._width)):
                    row[column] = value
                    borrowed.setdefault(number, {})[column] = (area.top, area.left)
        return borrowed


class Book(ABC):
    names: list[str]

    def __init__(self, max_cells: int) -> None:
        self.max_cells = max_cells
        self.hidden_names: set[str] = set()
        self._sheets: dict[str, Sheet] = {}

    @abstractmethod
    def _read(self, name: str) -> Sheet: ...

    def sheet(self, name: str | None, encoding: str | None = None) -> Sheet:
        """The sheet of that name, or the only one."""
        if name is None and len(self.names) > 1:
            raise Error(_("The workbook has several sheets: %(sheets)s. Say which.") % {"sheets": listed(self.names)})
        alike = [known for known in self.names if name is None or squeeze(known) == squeeze(name)]
        if name not in self.names:
            if len(alike) != 1:
                raise Error(
                    _("The workbook has no sheet named “%(name)s”. It has %(sheets)s. Rename the right one.")
                    % {"name": name, "sheets": listed(self.names)}
                )
            name = alike[0]
        if name not in self._sheets:
            self._sheets[name] = self._read(name)
        return self._sheets[name]

    def is_blank(self, name: str) -> bool:
        """Whether a sheet is known to be empty, without the cost of reading it."""
        return False

    def candidates(self, name: str | None, encoding: str | None) -> Iterator[Sheet]:
        """Where a table may be."""
        for candidate in self.names if name is None else [name]:
            yield self.sheet(candidate, encoding)

    def check_size(self, sheet: Sheet, places: Iterable[Place]) -> None:
        """Refuse a sheet whose filled cells spread over too large a rectangle, naming the one that stretches it."""
        rows: set[int] = set()
        columns: set[int] = set()
        lowest = rightmost = (0, 0)
        for place in places:
            rows.add(place[0])
            columns.add(place[1])
            lowest = max(lowest, place)
            rightmost = place if place[1] >= rightmost[1] else rightmost
            if len(rows) * len(columns) > self.max_cells:
                raise self.too_large(sheet, place)
        if lowest[0] * (rightmost[1] + 1) > self.max_cells:
            is_low = lowest[0] / len(rows) >= (rightmost[1] + 1) / len(columns)
            raise self.too_large(sheet, lowest if is_low else rightmost)

    def too_large(self, sheet: Sheet, place: Place) -> Error:
        cause = _(
            "With this cell the sheet spreads over more than %(limit)d cells (HNS_MAX_CELLS). "
            "If it is a stray value, delete it."
        )
        return Error.listing([sheet.problem(cause % {"limit": self.max_cells}, *place)])


def listed(names: Iterable[str]) -> str:
    quoted = [_("“%(name)s”") % {"name": shorten(name)} for name in islice(names, 31)]
    return ", ".join(quoted[:30] + ["…"] * (len(quoted) > 30))

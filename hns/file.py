"""The file that an import step receives."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack

from hns.rows import Row

if TYPE_CHECKING:
    from hns.reader.books import Book, Sheet
    from hns.reader.cells import Cell
    from hns.reader.table import Table

R = TypeVar("R", bound=Row)
Mark = Literal[",", "."]
DateOrder = Literal["dmy", "mdy", "ymd"]


class TableOptions(TypedDict, total=False):
    skip: Callable[[dict[str, Any]], object] | None
    decimal: Mark | None
    encoding: str | None
    date_order: DateOrder | None
    hidden: Literal["read", "skip"] | None
    struck: Literal["read", "skip"] | None
    calculation: Literal["stored"] | None
    totals: Sequence[str]
    not_totals: Sequence[str]
    until: str | None


class File:
    """A workbook (xlsx, xlsm, xls, ods), delimited text, or any other bytes. Its content decides, not its name."""

    def __init__(
        self,
        path: str | PathLike[str],
        name: str,
        *,
        language: str = "fr",
        max_cells: int = 30_000_000,
        max_unzipped_bytes: int = 2048 * 1024 * 1024,
    ) -> None:
        self.name = name
        self._path = Path(path)
        self._language = language
        self._max_cells = max_cells
        self._max_unzipped_bytes = max_unzipped_bytes

    def read_bytes(self) -> bytes:
        return self._path.read_bytes()

    @property
    def sheets(self) -> list[str]:
        """The names of the sheets, in order. Delimited text has one, named ""."""
        return list(self._book.names)

    def table(
        self, model: type[R], sheet: str | None = None, range: str | None = None, **options: Unpack[TableOptions]
    ) -> "Table[R]":
        """The rows under the model's headers, validated. Iterate over them, or hand them to `db.load`."""
        from hns.reader.table import Options, Table

        return Table(self._book, model, Options(sheet, range, self._language, **options))

    def grid(
        self,
        model: type[R],
        sheet: str | None = None,
        range: str | None = None,
        *,
        across: str | tuple[str, ...],
        value: str,
        **options: Unpack[TableOptions],
    ) -> "Table[R]":
        """A cross table, as one row for each cell.

        The field `across` takes the heading above the cell (name two fields for two header rows, the upper first),
        the field `value` takes the cell, and the other fields are ordinary columns on the left.
        An empty cell gives no row, unless `value` may be None or has a default.
        """
        from hns.reader.grid import Grid
        from hns.reader.table import Options

        names = (across,) if isinstance(across, str) else tuple(across)
        return Grid(self._book, model, Options(sheet, range, self._language, **options), names, value)

    def rows(
        self, sheet: str | None = None, range: str | None = None, *, encoding: str | None = None
    ) -> "Iterator[list[Cell]]":
        """Every row of a sheet as cells, empty ones included, for what is no table. All rows are of one width."""
        from hns.reader.cells import rows_of

        return rows_of(self._sheet(sheet, encoding), range)

    def cell(
        self,
        sheet: str | None,
        address: str,
        type: Any = str,
        *,
        decimal: Mark | None = None,
        date_order: DateOrder = "dmy",
        encoding: str | None = None,
    ) -> Any:
        """One typed value, such as `file.cell("Tarifs", "B2", date)`."""
        from hns.reader.cells import cell_at

        return parse(cell_at(self._sheet(sheet, encoding), address), type, decimal=decimal, date_order=date_order)

    def _sheet(self, name: str | None, encoding: str | None) -> "Sheet":
        from hns.reader.misgivings import check_calculation

        sheet = self._book.sheet(name, encoding)
        check_calculation(sheet)
        return sheet

    @cached_property
    def _book(self) -> "Book":
        from hns.reader.formats import open_book

        return open_book(self._path, self._language, self._max_cells, self._max_unzipped_bytes)


def parse(cell: "Cell | Any", type: Any, *, decimal: Mark | None = None, date_order: DateOrder = "dmy") -> Any:
    """Read a cell, or a bare value, as `type`, by the rules of `file.table`. `Decimal | None` lets it be empty."""
    from hns.reader.columns import parse_one

    return parse_one(cell, type, decimal, date_order)

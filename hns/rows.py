"""How a package declares a table: a row model, and the column behind each field."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict

from hns.errors import Problem, problem

if TYPE_CHECKING:
    from hns.reader.cells import Cell, Origin


class Column:
    """Ties a field to a column: its header, then any other spellings.

    `key` columns together identify a row. `parse` replaces the reader's conversion: it gets the value of a cell that
    is not empty and may raise ValueError or hns.Error. `empty` lists other spellings of an empty cell, such as "-".
    A `section` field has no column: it takes the last section title above the row.
    With `fill_down`, an empty cell takes the last value above it.
    """

    is_restricted = False  # hns.toml keeps it for an audience
    unit = ""  # that hns.toml gives it, and that may follow its numbers

    def __init__(
        self,
        *headers: str,
        key: bool = False,
        parse: Callable[[Any], Any] | None = None,
        empty: Iterable[str] = (),
        section: bool = False,
        fill_down: bool = False,
    ) -> None:
        self.headers = headers
        self.key = key
        self.parse = parse
        self.empty = (empty,) if isinstance(empty, str) else tuple(empty)
        self.section = section
        self.fill_down = fill_down


class Row(BaseModel):
    """One row of a table: a pydantic model that remembers where it was read."""

    # A slot, not a private attribute: rows of equal values stay equal, and cost less to make.
    __slots__ = ("_origin",)
    # Tool calls load the package too, and seldom need the validator.
    model_config = ConfigDict(defer_build=True)

    def cell(self, field: str) -> "Cell":
        """The cell that a field was read from."""
        origin = origin_of(self)
        if origin is None:
            raise ValueError("This row was not read from a file, so it has no cells.")
        return origin.cell(field)

    def __copy__(self) -> Self:
        copy = super().__copy__()
        object.__setattr__(copy, "_origin", origin_of(self))
        return copy

    def _problem(self, cause: str) -> Problem:
        origin = origin_of(self)
        return problem(cause) if origin is None else origin._problem(cause)


def origin_of(row: BaseModel) -> "Origin | None":
    return getattr(row, "_origin", None)

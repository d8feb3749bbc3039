"""A calculator as one file settles it. The import makes this, and calls follow it without reading the file again."""

from datetime import date
from typing import NamedTuple

from pydantic import BaseModel

from hns.calculators.places import Block, Spot
from hns.calculators.values import Kind
from hns.i18n import gettext as _
from hns.text import shorten

Plain = bool | float | str


class Rule(BaseModel, defer_build=True):
    """A cell's validation, or the like in hns.toml. With `formulas`, its values depend on the call."""

    type: str
    operator: str = "between"
    values: list[Plain] = []  # the choices, or the bounds
    formulas: list[str] = []
    message: str = ""  # the workbook's own


class Slot(BaseModel, defer_build=True):
    """One cell, or one column of some lines."""

    spot: Spot  # the first
    label: str
    kind: Kind | None
    is_loose: bool = False  # hns.toml leaves its type to the workbook
    description: str
    places: int | None = None
    default: Plain | None = None
    optional: bool = False
    rules: list[Rule] = []
    is_pattern: bool = False  # a formula would take * and ? in it for wildcards
    is_criterion: bool = False  # and a leading <, > or = for a comparison
    holds_number: bool = False  # though its type is text


class Lines(BaseModel, defer_build=True):
    block: Block
    description: str
    columns: dict[str, Slot]
    optional: bool = False

    @property
    def rows(self) -> Block:
        return Block(self.block.sheet, self.block.top, bottom=self.block.bottom)


class Step(NamedTuple):
    spot: Spot
    label: str
    kind: Kind | None


class Link(NamedTuple):
    """A formula that varies from call to call, and what it reads: the way back to where an error starts."""

    spot: Spot
    label: str
    reads: list[Block]


class Item(NamedTuple):
    """A cell behind the outputs, as two files are compared."""

    row: str  # its sheet, and its row's label or else its number
    column: int
    sheet: str
    cell: str
    label: str
    header: str  # of its column, in a list
    content: str  # a value, or a formula with its "="
    number: float | None
    shape: str  # "" for a constant
    spelled: str  # the formula with its names replaced


class Plan(BaseModel, defer_build=True):
    epoch: date
    inputs: dict[str, Slot | Lines]
    outputs: dict[str, Slot | Lines]
    rewritten: list[tuple[Spot, str]] = []
    patterns: list[str] = []  # the workbook's own texts that look like patterns, folded
    steps: list[Step] = []


def slots_of(port: Slot | Lines) -> list[Slot]:
    return [port] if isinstance(port, Slot) else list(port.columns.values())


def extent(port: Slot | Lines) -> list[Block]:
    height = port.block.height if isinstance(port, Lines) else 1
    return [slot.spot.block._replace(bottom=slot.spot.row + height - 1) for slot in slots_of(port)]


def named(spot: Spot, label: str) -> str:
    return _("“%(label)s” (%(cell)s)") % {"label": shorten(label), "cell": spot} if label else str(spot)

"""What the page for choosing a calculator's cells shows. The sandbox makes it."""

from typing import Literal

from pydantic import BaseModel, Field

from hns.calculators.values import Kind
from hns.manifest.base import Name
from hns.manifest.calculators import Calculator, Output

Side = Literal["inputs", "outputs"]


class Unfinished(Calculator):
    outputs: dict[Name, Output] = Field(default={}, max_length=100)


class Wish(BaseModel):
    """What the person has chosen so far, and has just asked for."""

    declared: Unfinished | None = None  # without one, the first that the workbook suggests
    sheet: str = ""
    top: int = Field(default=1, ge=1, le=2**20)
    clicked: str = ""  # a cell to take or to drop
    values: dict[str, str] = {}  # to try, as typed, by the `cell` of their inputs


class GridCell(BaseModel):
    address: str
    text: str
    formula: str = ""
    is_number: bool = False
    side: Side | None = None  # that it has, or could take
    is_chosen: bool = False


class Port(BaseModel):
    """`value` is what an input is tried with, or what an output then gives."""

    label: str = ""
    kind: Kind | None = None
    choices: list[str] = []
    value: str = ""


class View(BaseModel):
    declared: Unfinished
    sheets: list[str]
    sheet: str
    top: int
    earlier_top: int | None
    later_top: int | None
    columns: list[str]
    rows: list[tuple[int, list[GridCell]]]
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    refusal: str = ""  # why an import would fail
    failure: str = ""  # of the trial

"""A calculator, as hns.toml declares it: the cells that a caller fills in, and those that answer."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hns.manifest.base import Audience, Constant, Declaration, Label, Name, Prose, ValueType


def _by_name(columns: Any) -> Any:
    """A list of names says no more than their order."""
    is_names = isinstance(columns, list) and all(isinstance(name, str) for name in columns)
    return {name: {} for name in columns} if is_names else columns


class Described(Declaration):
    label: Label | None = None
    type: ValueType | None = None
    description: Prose = ""
    unit: Label = ""


class Given(Described):
    min: Constant | None = None
    max: Constant | None = None
    choices: list[Constant] = Field(default=[], max_length=200)
    default: Constant | None = None
    optional: bool = False


class Computed(Described):
    places: int | None = Field(default=None, ge=0, le=12)


class Column(Declaration):
    column: str | None = Field(default=None, pattern=r"^[A-Za-z]{1,3}$")


class InputColumn(Given, Column):
    pass


class OutputColumn(Computed, Column):
    pass


class Placed(Declaration):
    cell: Label | None = None
    range: Label | None = None


class Input(Given, Placed):
    columns: Annotated[dict[Name, InputColumn], BeforeValidator(_by_name)] = Field(default={}, max_length=50)


class Output(Computed, Placed):
    only_for: Audience | None = None
    columns: Annotated[dict[Name, OutputColumn], BeforeValidator(_by_name)] = Field(default={}, max_length=50)


class Calculator(Declaration):
    description: Prose = ""
    file: Name | None = None
    only_for: Audience | None = None
    inputs: dict[Name, Input] = Field(default={}, max_length=100)
    outputs: dict[Name, Output] = Field(min_length=1, max_length=100)

"""A computed tool, as hns.toml declares it: parameters, steps and results."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from hns.manifest.base import Audience, Constant, Declaration, Formula, Label, Name, Prose, TableName, ValueType

Argument = Annotated[Formula, Field(coerce_numbers_to_str=True)]  # with = { age = 30 }


class Parameter(Declaration):
    type: ValueType = "text"
    description: Prose = ""
    unit: Label = ""
    min: Constant | None = None
    max: Constant | None = None
    choices: list[Constant] = Field(default=[], max_length=200)
    default: Constant | None = None
    optional: bool = False


class FindStep(Declaration):
    name: Name
    find: TableName
    where: dict[Name, Formula] = Field(default={}, max_length=20)
    highest: Name | None = None
    lowest: Name | None = None
    ties: Literal["error", "first"] = "error"
    otherwise: dict[Name, Constant] | None = None
    all: bool = False


class FormulaStep(Declaration):
    name: Name
    formula: Formula


class CheckStep(Declaration):
    name: Name | None = None
    check: Formula
    message: Prose = Field(min_length=1)


class CallStep(Declaration):
    name: Name
    call: Name
    arguments: dict[Name, Argument] = Field(default={}, alias="with", max_length=50)
    each: Name | None = None


STEP_KINDS = {"find": FindStep, "formula": FormulaStep, "check": CheckStep, "call": CallStep}


def _kind_of(step: Any) -> str | None:
    keys = step if isinstance(step, dict) else getattr(type(step), "model_fields", ())
    return next((kind for kind in STEP_KINDS if kind in keys), None)


Step = Annotated[
    Annotated[FindStep, Tag("find")]
    | Annotated[FormulaStep, Tag("formula")]
    | Annotated[CheckStep, Tag("check")]
    | Annotated[CallStep, Tag("call")],
    Discriminator(_kind_of),
]


class ComputedTool(Declaration):
    description: Prose = ""
    notes: bool = True
    only_for: Audience | None = None
    reveals: list[Name] = Field(default=[], max_length=100)
    returns: dict[Name, Formula] = Field(min_length=1, max_length=100)
    parameters: dict[Name, Parameter] = Field(default={}, max_length=50)
    steps: list[Step] = Field(default=[], max_length=100)

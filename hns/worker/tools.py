"""A package's function, as a tool that agents can list and call."""

import inspect
import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, PydanticInvalidForJsonSchema, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from hns.calls import RESERVED_NAMES, Call, Caller
from hns.database import Database
from hns.file import File
from hns.i18n import gettext as _
from hns.worker import arguments, schema, wire
from hns.worker.failures import Mistake
from hns.worker.signatures import parameters_of, split_docstring

NAME = r"[a-z][a-z0-9_]{0,47}"


class Tool:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.parameters = parameters_of(function)
        self.name: str = function.__name__
        self._check_name()
        self.description, self._notes = split_docstring(function, [each.name for each in self.parameters])
        self.published = [each for each in self.parameters if _supplied(each) is None]
        self._supplied = {each.name: part for each in self.parameters if (part := _supplied(each))}

    def describe(self, caller: Caller) -> dict[str, Any]:
        _model, inputs = self._arguments
        described = {"name": self.name, "description": self.description, "input_schema": schema.portable(inputs)}
        return described | {"takes_caller": True} if "caller" in self._supplied.values() else described

    def is_for(self, caller: Caller) -> bool:
        return True

    def call(self, call: Call, given: dict[str, Any]) -> Any:
        return as_json(self.run(call, given), self.function)

    def run(self, call: Call, given: dict[str, Any]) -> Any:
        validated = arguments.validate(self.name, *self._arguments, given)
        sent = {each.name: value for each, value in zip(self.published, vars(validated).values(), strict=True)}
        return self.function(**sent, **{name: getattr(call, part) for name, part in self._supplied.items()})

    def _check_name(self) -> None:
        if not re.fullmatch(NAME, self.name):
            message = _(
                "%(name)s cannot name a tool. Use at most 48 lower-case letters without accents, "
                "digits and underscores, starting with a letter."
            )
            raise Mistake(message % {"name": self.name}, self.function)
        if self.name in RESERVED_NAMES:
            message = _("%(name)s is the name of a built-in tool. Choose another.")
            raise Mistake(message % {"name": self.name}, self.function)

    @cached_property
    def _arguments(self) -> tuple[type[BaseModel], schema.Schema]:
        """Built at first need: each takes a millisecond, and a new worker is started for one tool."""
        fields = [self._field(parameter, self._notes.get(parameter.name)) for parameter in self.published]
        try:
            return model_of(fields)
        except PydanticUserError:
            for parameter, field in zip(self.published, fields, strict=True):
                try:
                    model_of([field])
                except PydanticUserError:
                    message = _(
                        "An agent cannot send a value of the type of %(parameter)s in %(name)s. Use str, int, Decimal, "
                        "bool, date, a choice among texts or whole numbers, a pydantic model or a list of those."
                    )
                    raise self._mistake(message, parameter) from None
            raise

    def _field(self, parameter: inspect.Parameter, note: str | None) -> Any:
        hint = parameter.annotation
        if hint is parameter.empty:
            raise self._mistake(_("Give %(parameter)s a type in %(name)s, as in %(parameter)s: str."), parameter)
        if hint is File:
            message = _("The tool %(name)s cannot take the file (%(parameter)s). Read it in a step, into the database.")
            raise self._mistake(message, parameter)
        hint, *extras = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        note = next((extra for extra in extras if isinstance(extra, str)), note)
        if parameter.default is None:
            hint = hint | None
        described = [Field(description=note)] if note else []
        annotation = Annotated[hint, *described, *extras, Field(alias=parameter.name)]  # type: ignore[valid-type]
        return annotation if parameter.default is parameter.empty else (annotation, parameter.default)

    def _mistake(self, message: str, parameter: inspect.Parameter) -> Mistake:
        return Mistake(message % {"name": self.name, "parameter": parameter.name}, self.function)


def as_json(value: Any, function: Callable[..., Any]) -> Any:
    try:
        return wire.plain(value, depth=4)  # leaving room for the reply around it
    except wire.NotJson as error:
        message = _("What %(name)s returned cannot be sent as JSON: %(cause)s.")
        raise Mistake(message % {"name": function.__name__, "cause": error}, function) from None


class _SendableOnly(GenerateJsonSchema):
    """Pydantic publishes choices such as Decimal("5.5") or a date as text, and then refuses that very text."""

    def enum_schema(self, schema: core_schema.EnumSchema) -> JsonSchemaValue:
        self._check([member.value for member in schema["members"]])
        return super().enum_schema(schema)

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        self._check(schema["expected"])
        return super().literal_schema(schema)

    def _check(self, choices: list[Any]) -> None:
        if not all(isinstance(choice, str | int | float | None) for choice in choices):
            raise PydanticInvalidForJsonSchema("A choice has no JSON form.")


def _supplied(parameter: inspect.Parameter) -> str | None:
    """The part of the call that a parameter stands for, if it is no argument."""
    if parameter.annotation is Database or (parameter.annotation is parameter.empty and parameter.name == "db"):
        return "db"
    return "caller" if Caller in (parameter.annotation, *get_args(parameter.annotation)) else None


def model_of(fields: list[Any]) -> tuple[type[BaseModel], schema.Schema]:
    # Fields are numbered, and named by their alias, so that a parameter may be called `copy` or `schema`.
    numbered: dict[str, Any] = {f"p{index}": field for index, field in enumerate(fields)}
    model = create_model("Arguments", __config__=ConfigDict(allow_inf_nan=False), **numbered)
    return model, schema.inlined(model.model_json_schema(schema_generator=_SendableOnly))

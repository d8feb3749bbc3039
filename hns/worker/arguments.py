"""A tool's arguments, from what agents really send to what it declares. Every kind of tool reads them here."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.worker.causes import cause_of
from hns.worker.schema import JSON_TYPES, Schema, choices, is_nullable, portable

# n8n adds the fields of the item that it is working on to every call.
ADDED_BY_N8N = frozenset({"toolCallId", "sessionId", "action", "chatInput"})
MAX_FAULTS = 10
DATE_FORMATS = ("date", "date-time", "time")

Model = TypeVar("Model", bound=BaseModel)
Place = tuple[str | int, ...]


def validate(tool: str, model: type[Model], schema: Schema, arguments: dict[str, Any]) -> Model:
    """The arguments as Python's types, or an Error."""
    given = Arguments(schema, arguments)
    try:
        values = model.model_validate_json(to_json(given.values), extra="forbid")
    except ValidationError as error:
        for fault in error.errors(include_url=False):
            given.faults.setdefault(fault["loc"], _explain(fault))
    else:
        if not given.faults:
            return values
    raise Error(given.refusal(tool))


def without_extras(arguments: dict[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    """Less what a client added by itself, unless the tool has an argument of that name."""
    if ADDED_BY_N8N.isdisjoint(arguments):
        return arguments
    return {name: item for name, item in arguments.items() if name not in ADDED_BY_N8N or name in schema["properties"]}


def spell(place: Sequence[str | int]) -> str:
    """A place as a programmer writes it: lines[0].quantity."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in place).removeprefix(".")


class Arguments:
    """What was meant, in `values`, and what is wrong with the names and shapes, in `faults`.

    Whoever knows the tool's types then checks the values, and adds to the faults. With `is_foreign` they go on to
    another system: to it a null may mean "erase", and an inner object may have fields that its schema does not list.
    """

    def __init__(self, schema: Schema, given: dict[str, Any], *, is_foreign: bool = False) -> None:
        self._is_foreign = is_foreign
        self.faults: dict[Place, str] = {}
        self.values = self._object(without_extras(given, schema), schema, ())
        for name in schema.get("required", ()):
            if name not in self.values:
                self.faults[(name,)] = _("This argument is required.")

    def refusal(self, tool: str) -> str:
        """It names each faulty argument, so that the agent can mend them all in its next call."""
        lines = [f"- {spell(place)}: {cause}" for place, cause in list(self.faults.items())[:MAX_FAULTS]]
        return "\n".join([_("The arguments of %(tool)s are not valid.") % {"tool": tool}, *lines])

    def _value(self, value: Any, schema: Schema, place: Place) -> Any:
        """Apply what the published schema promises, and catch what a lax conversion would let by."""
        if isinstance(value, str) and isinstance(value := _decoded(value, schema), str):
            return value
        members = choices(schema)
        if isinstance(value, dict | list):
            return self._container(value, [each for each in members if _is_of(each, value)], place)
        if isinstance(value, bool) and members and all(each.get("type") not in (None, "boolean") for each in members):
            self.faults[place] = _("true or false is not expected here.")
        elif isinstance(value, int | float) and members and all(each.get("format") in DATE_FORMATS for each in members):
            self.faults[place] = _("Write it as ISO 8601 text, such as 2026-07-14 for a date.")
        return value

    def _container(self, value: dict[str, Any] | list[Any], fitting: list[Schema], place: Place) -> Any:
        if len(fitting) > 1 and isinstance(value, dict) and not self._is_foreign:
            # Models write null for the fields of a union's other members.
            return {name: item for name, item in value.items() if item is not None or _needs(fitting, name)}
        if len(fitting) != 1:
            return value
        if isinstance(value, dict):
            return self._object(value, fitting[0], place)
        items = fitting[0].get("items") or {}
        return [self._value(item, items, (*place, index)) for index, item in enumerate(value)]

    def _object(self, value: dict[str, Any], schema: Schema, place: Place) -> dict[str, Any]:
        if "properties" not in schema:  # a dict, whose keys are free
            values = schema.get("additionalProperties")
            if not isinstance(values, dict):
                return value
            return {name: self._value(item, values, (*place, name)) for name, item in value.items()}
        properties, required = schema["properties"], schema.get("required", ())
        is_open = self._is_foreign and place and schema.get("additionalProperties") is not False
        # What may be null is published as optional.
        read: dict[str, Any] = {name: None for name in required if is_nullable(properties[name])}
        for name, item in value.items():
            if name in properties:
                is_optional = name in read or name not in required
                if not (is_optional and self._is_left_out(item, properties[name])):
                    read[name] = self._value(item, properties[name], (*place, name))
            elif is_open:
                read[name] = item
            else:
                self.faults[(*place, name)] = f"{_('Unknown argument.')} {suggest(name, properties)}"
        return read

    def _is_left_out(self, value: Any, schema: Schema) -> bool:
        """Some clients fill in every argument: with null, or with an empty text whatever its type."""
        if value is None:
            return not (self._is_foreign and is_nullable(schema))
        return value == "" and not _takes_text(portable(schema), "")


def _decoded(text: str, schema: Schema) -> Any:
    """A list or an object that was sent as JSON text, where the text itself would not do. Otherwise the text."""
    if text.lstrip().startswith(("[", "{")):
        members = choices(schema)
        if not any(_takes_text(member, text) for member in members):
            with suppress(ValueError):
                value = from_json(text, allow_inf_nan=False)
                if any(_is_of(member, value) for member in members):
                    return value
    return text


def _takes_text(schema: Schema, text: str) -> bool:
    """For an empty text or JSON, neither of which is ever a date."""
    is_listed = text in schema.get("enum", [schema.get("const", text)])
    return schema.get("type", "string") == "string" and is_listed and schema.get("format") not in DATE_FORMATS


def _is_of(schema: Schema, value: Any) -> bool:
    return schema.get("type") == JSON_TYPES[type(value)]


def _needs(models: list[Schema], name: str) -> bool:
    return any(name in model.get("required", ()) and is_nullable(model["properties"][name]) for model in models)


def _explain(fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return _("This argument is required.")
    if fault["type"] == "extra_forbidden":
        return _("Unknown argument.")
    received = json.dumps(fault["input"], ensure_ascii=False, default=str)
    return _("%(cause)s (received %(value)s).") % {
        "cause": cause_of(fault),
        "value": received if len(received) <= 80 else f"{received[:80]}…",
    }

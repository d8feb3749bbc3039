"""A tool's arguments, from what agents really send to what its function declares."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, to_json

from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.worker.schema import Schema, choices, is_nullable

ADDED_BY_N8N = "toolCallId"
MAX_FAULTS = 10

Place = tuple[str | int, ...]


def validate(tool: str, model: type[BaseModel], schema: Schema, arguments: dict[str, Any]) -> BaseModel:
    """Raises an Error that names each faulty argument, so that the agent can mend them all in its next call."""
    if ADDED_BY_N8N not in schema["properties"]:
        arguments.pop(ADDED_BY_N8N, None)
    faults: dict[Place, str] = {}
    prepared = _prepare(arguments, schema, (), faults)
    try:
        values = model.model_validate_json(to_json(prepared), extra="forbid")
    except ValidationError as error:
        for fault in error.errors(include_url=False):
            faults.setdefault(fault["loc"], _explain(fault))
    else:
        if not faults:
            return values
    lines = [f"- {spell(place)}: {cause}" for place, cause in list(faults.items())[:MAX_FAULTS]]
    raise Error("\n".join([_("The arguments of %(tool)s are not valid.") % {"tool": tool}, *lines]))


def spell(place: Sequence[str | int]) -> str:
    """A place as a programmer writes it: lines[0].quantity."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in place).removeprefix(".")


def _prepare(value: Any, schema: Schema, place: Place, faults: dict[Place, str]) -> Any:
    """Apply what the published schema promises, and catch what pydantic's lax mode would let by."""
    if isinstance(value, str):
        return value
    members = choices(schema)
    if isinstance(value, dict | list):
        kind = "object" if isinstance(value, dict) else "array"
        fitting = [member for member in members if member.get("type") == kind]
        if len(fitting) > 1 and isinstance(value, dict):  # null for the fields of a union's other models
            return {name: item for name, item in value.items() if item is not None or _needs(fitting, name)}
        if len(fitting) != 1:
            return value
        if isinstance(value, dict):
            return _prepare_object(value, fitting[0], place, faults)
        items = fitting[0].get("items") or {}
        return [_prepare(item, items, (*place, index), faults) for index, item in enumerate(value)]
    if isinstance(value, bool) and members and all(each.get("type") not in (None, "boolean") for each in members):
        faults[place] = _("true or false is not expected here.")
    elif isinstance(value, int | float) and members and all(each.get("format") in _DATES for each in members):
        faults[place] = _("Write it as ISO 8601 text, such as 2026-07-14 for a date.")
    return value


_DATES = ("date", "date-time", "time")


def _needs(models: list[Schema], name: str) -> bool:
    return any(name in model.get("required", ()) and is_nullable(model["properties"][name]) for model in models)


def _prepare_object(value: dict[str, Any], schema: Schema, place: Place, faults: dict[Place, str]) -> dict[str, Any]:
    if "properties" not in schema:  # a dict, whose keys are free
        values = schema.get("additionalProperties")
        if not isinstance(values, dict):
            return value
        return {name: _prepare(item, values, (*place, name), faults) for name, item in value.items()}
    properties, required = schema["properties"], schema.get("required", ())
    prepared = {name: None for name in required if is_nullable(properties[name])}
    for name, item in value.items():
        if name not in properties:
            faults[(*place, name)] = f"{_('Unknown argument.')} {suggest(name, properties)}"
        elif item is not None or name in required:  # null stands for an optional argument left out
            prepared[name] = _prepare(item, properties[name], (*place, name), faults)
    return prepared


def _explain(fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return _("This argument is required.")
    if fault["type"] == "extra_forbidden":
        return _("Unknown argument.")
    received = json.dumps(fault["input"], ensure_ascii=False, default=str)
    return _("%(cause)s (received %(value)s).") % {
        "cause": fault["msg"].removeprefix("Value error, ").rstrip("."),
        "value": received if len(received) <= 80 else f"{received[:80]}…",
    }

"""Why a value does not fit a JSON schema, in the reader's language. The validator's own words are English only."""

import json
from typing import TYPE_CHECKING, Any

from apps.core.notes import Note, note

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_LISTED = 30

TYPES = {
    "string": note("This must be a text."),
    "integer": note("This must be a whole number."),
    "number": note("This must be a number."),
    "boolean": note("This must be true or false."),
    "array": note("This must be a list."),
    "object": note("This must be a set of named fields."),
}


def cause_of(fault: "ValidationError") -> Note:
    """It says what the schema asks for, and never quotes the value, which may be a secret."""
    asked: Any = fault.validator_value
    given: Any = fault.instance
    schema: Any = fault.schema
    match fault.validator:
        case "type" if isinstance(asked, str) and asked in TYPES:
            return TYPES[asked]
        case "enum":
            return note("This must be one of: %(values)s.", values=_listed(asked))
        case "minimum":
            return note("This must be at least %(limit)s.", limit=asked)
        case "maximum":
            return note("This must be at most %(limit)s.", limit=asked)
        case "exclusiveMinimum":
            return note("This must be more than %(limit)s.", limit=asked)
        case "exclusiveMaximum":
            return note("This must be less than %(limit)s.", limit=asked)
        case "minLength" | "minItems":
            return note("Its length must be at least %(limit)s.", limit=asked)
        case "maxLength" | "maxItems":
            return note("Its length must be at most %(limit)s.", limit=asked)
        case "pattern":
            return note("This must match the pattern %(pattern)s", pattern=asked)
        case "required":
            return note("It also needs: %(names)s.", names=_listed([name for name in asked if name not in given]))
        case "additionalProperties":
            return note("Its only fields are: %(names)s.", names=_listed(list(schema.get("properties", ()))))
        case "anyOf" if fault.context and sum(choice.get("type") != "null" for choice in asked) == 1:
            return cause_of(next(each for each in fault.context if each.validator_value != "null"))
    return note("This is not a value that it takes.")


def _listed(values: list[Any]) -> str:
    written = [value if isinstance(value, str) else json.dumps(value) for value in values[:MAX_LISTED]]
    return ", ".join(written + ["…"] * (len(values) > MAX_LISTED)) or "—"

"""What may have been meant by a field that the format does not have."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from apps.core.notes import Note
from apps.scenarios.format.document import json_schema
from apps.scenarios.format.faults import Place, among

# What other formats call our fields.
SYNONYMS = {
    "manual_review": ("approval", "approve", "needs_approval", "requires_approval", "needs_review", "confirm"),
    "inputs": ("args", "arguments", "params", "parameters", "with"),
    "needs": ("depends_on", "dependencies", "after", "requires"),
    "when": ("if", "condition", "conditions"),
    "retry": ("retries", "attempts"),
    "compensation_step_id": ("undo", "rollback"),
    "role_id": ("agent",),
    "connector": ("node",),
}

_schema = cache(json_schema)


def suggest_field(place: Place) -> Note | None:
    *path, name = place
    schemas = list(_forms(_schema()))
    for part in path:
        schemas = [form for schema in schemas for form in _forms(_inner(schema, part))]
    known = {field for schema in schemas for field in schema.get("properties", ())}
    return among(next((ours for ours in SYNONYMS if ours in known and name in SYNONYMS[ours]), str(name)), known)


def _inner(schema: dict[str, Any], part: str | int) -> Any:
    if isinstance(part, int):
        return schema.get("items")
    return schema.get("properties", {}).get(part, schema.get("additionalProperties"))


def _forms(schema: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(schema, dict):
        return
    if reference := schema.get("$ref"):
        yield from _forms(_schema()["$defs"][reference.rpartition("/")[2]])
    for member in [*schema.get("anyOf", ()), *schema.get("oneOf", ())]:
        yield from _forms(member)
    yield schema

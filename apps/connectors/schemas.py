"""Other people's JSON schemas, made safe to keep: no references, a bounded size, and only keywords that are sound."""

import functools
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import regex

from apps.core.notes import Note
from apps.core.schema_faults import cause_of
from hns.worker.schema import JSON_TYPES, Schema, choices, portable

MAX_DEPTH = 6
MAX_CHOICES = 250
MAX_DESCRIPTION = 1000
PATTERN_SECONDS = 0.2

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_TYPES = (*JSON_TYPES.values(), "null")


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any, limit: int = MAX_DESCRIPTION) -> str:
    """Text that a database can keep, or nothing."""
    return value.strip()[:limit].replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else ""


def type_of(schema: Schema) -> str:
    """The one type under which it is published."""
    outlines = [{key: choice[key] for key in ("type", "enum") if key in choice} for choice in choices(schema)]
    return str(portable({"anyOf": outlines})["type"])


class Inliner:
    """Reads the schemas of one document. A reference to another is never fetched: it stands for any value."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self.unresolved: set[str] = set()
        # By identity, with the node, so that the identity stays taken.
        self._flat: dict[int, tuple[Any, dict[str, Any]]] = {}
        self._inlined: dict[tuple[int, int], tuple[Schema, int]] = {}

    def flat(self, node: Any) -> dict[str, Any]:
        """The node with its `$ref` and `allOf` merged in. What it contains is left as it is."""
        if not isinstance(node, dict):
            return {}
        if id(node) not in self._flat:
            self._flat[id(node)] = (node, {})  # what a node that extends itself finds
            parents = [self._target(node.get("$ref")), *sequence(node.get("allOf"))]
            self._flat[id(node)] = (node, _merged([*map(self.flat, parents), node]))
        return self._flat[id(node)][1]

    def inline(self, node: Any, *, budget: int) -> Schema:
        """As deep as fits in `budget` nodes. Deeper values, which recursion makes endless, keep only their type."""
        schema, _ = self._at_depth(node, 0)
        for depth in range(1, MAX_DEPTH + 1):
            deeper, size = self._at_depth(node, depth)
            if size > budget:
                break
            schema = deeper
        return schema

    def fields(self, node: Any) -> Iterator[tuple[str, Any, bool]]:
        """An object's writable properties: name, schema, and whether it is required."""
        flat = self.flat(node)
        for name, field in mapping(flat.get("properties")).items():
            if self.flat(field).get("readOnly") is not True:
                yield str(name), field, name in sequence(flat.get("required"))

    def _target(self, reference: Any) -> Any:
        if not isinstance(reference, str):
            return None
        if reference == "#" or reference.startswith("#/"):
            with suppress(LookupError, TypeError, ValueError):
                node = self._document
                for step in unquote(reference).split("/")[1:]:
                    node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
                return node
        self.unresolved.add(text(reference, 200))
        return None

    def _at_depth(self, node: Any, depth: int) -> tuple[Schema, int]:
        if not (flat := self.flat(node)):
            return {}, 1
        if (id(node), depth) not in self._inlined:
            self._inlined[id(node), depth] = self._build(node, flat, depth)
        return self._inlined[id(node), depth]

    def _build(self, node: Any, flat: dict[str, Any], depth: int) -> tuple[Schema, int]:
        schema, size = _keywords(flat), 1

        def inner(child: Any) -> Schema:
            nonlocal size
            inlined, count = self._at_depth(child, depth - 1)
            size += count
            return inlined

        declared = sequence(flat.get("type")) or [flat.get("type") or _implied_type(flat)]
        kinds = [kind for kind in _TYPES if kind in declared]
        members = sequence(flat.get("anyOf") or flat.get("oneOf"))
        if members and not kinds:
            # Cut short, the members of a oneOf may overlap, so it is read as anyOf.
            outline = [{"type": kind} for kind in _TYPES if any(self.flat(m).get("type") == kind for m in members)]
            is_typed = all(self.flat(member).get("type") in _TYPES for member in members)
            options: list[Schema] = [inner(member) for member in members] if depth else outline if is_typed else [{}]
            return schema | {"anyOf": options + [{"type": "null"}] * (flat.get("nullable") is True)}, size
        if depth and "array" in kinds:
            schema["items"] = inner(flat.get("items"))
        if depth and "object" in kinds:
            fields = list(self.fields(node))
            schema["properties"] = {name: inner(field) for name, field, _ in fields}
            schema["required"] = [name for name, _, is_required in fields if is_required]
            if flat.get("additionalProperties") is False and "patternProperties" not in flat:
                schema["additionalProperties"] = False
        if flat.get("nullable") is True and kinds and "null" not in kinds:
            kinds.append("null")
        if len(kinds) > 1:
            shared = {key: schema.pop(key) for key in ("description", "default") if key in schema}
            options = [{"type": kind} | (schema if kind != "null" else {}) for kind in kinds]
            return shared | {"anyOf": options}, size * len(kinds)
        return ({"type": kinds[0]} if kinds else {}) | schema, size


def _merged(parts: list[dict[str, Any]]) -> dict[str, Any]:
    merged = {key: value for part in parts for key, value in part.items() if key not in ("$ref", "allOf")}
    if "properties" in merged:
        merged["properties"] = {name: p for part in parts for name, p in mapping(part.get("properties")).items()}
        names = (name for part in parts for name in sequence(part.get("required")) if isinstance(name, str))
        merged["required"] = list(dict.fromkeys(names))
    return merged


def _implied_type(flat: dict[str, Any]) -> str | None:
    return "object" if "properties" in flat else "array" if "items" in flat else None


def _is_scalar(value: Any) -> bool:
    return type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value))


def _keywords(flat: dict[str, Any]) -> Schema:
    kept: Schema = {key: text(flat[key]) for key in ("description", "format") if text(flat.get(key))}
    kept |= {key: flat[key] for key in _COUNTS if type(flat.get(key)) is int and flat[key] >= 0}
    kept |= {key: flat[key] for key in _BOUNDS if type(flat.get(key)) in (int, float) and _is_scalar(flat[key])}
    for bound, exclusive in zip(_BOUNDS[:2], _BOUNDS[2:], strict=True):
        if flat.get(exclusive) is True and bound in kept:  # as OpenAPI 3.0 writes it
            kept[exclusive] = kept.pop(bound)
    if _is_scalar(flat.get("default")):
        kept["default"] = flat["default"]
    values = [flat["const"]] if "const" in flat else sequence(flat.get("enum"))
    if 0 < len(values) <= MAX_CHOICES and all(value is None or _is_scalar(value) for value in values):
        is_text = flat.get("type") == "string"  # YAML reads an unquoted 1 as a number
        kept["enum"] = [str(value) if is_text and type(value) in (int, float) else value for value in values]
    if isinstance(pattern := flat.get("pattern"), str) and len(pattern) <= MAX_DESCRIPTION:
        with suppress(regex.error):
            kept["pattern"] = regex.compile(pattern).pattern
    return kept


def first_fault(schema: Schema, value: Any) -> tuple[list[str], Note] | None:
    """Where the value departs from a schema that `Inliner` made, and how."""
    from jsonschema.exceptions import best_match

    if fault := best_match(_validator()(schema).iter_errors(value)):
        return [str(step) for step in fault.absolute_path], cause_of(fault)
    return None


@functools.cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    def match_pattern(validator: Any, pattern: str, given: Any, schema: Any) -> Iterator[ValidationError]:
        # Python's own engine cannot be stopped, and would keep every other thread waiting.
        with suppress(TimeoutError):
            if not isinstance(given, str) or regex.search(pattern, given, timeout=PATTERN_SECONDS, concurrent=True):
                return
        yield ValidationError(f"does not match {pattern}")

    return validators.extend(Draft202012Validator, {"pattern": match_pattern})  # type: ignore[no-untyped-call]

"""What drf-spectacular cannot guess about the REST API, or guesses wrongly."""

import re
from typing import Any

from django.core.validators import RegexValidator
from drf_spectacular import openapi
from drf_spectacular.plumbing import get_lib_doc_excludes

FAILURES = {
    "400": "The request is at fault, and nothing was changed.",
    "401": "The key is missing, unknown, revoked or expired.",
    "403": "The caller lacks the right.",
    "404": "There is no such thing, or the caller cannot see it.",
    "413": "The request is too large.",
    "415": "The body's content type is not one of those listed.",
    "429": "The caller has too much work waiting. See Retry-After.",
    "503": "The server is busy, or its database or disk is unavailable. See Retry-After.",
}


class AutoSchema(openapi.AutoSchema):
    def _insert_field_validators(self, field: Any, schema: dict[str, Any]) -> None:
        super()._insert_field_validators(field, schema)  # type: ignore[no-untyped-call]
        # The alternatives that it writes may overlap: "any value, or null".
        if "oneOf" in schema:
            schema["anyOf"] = schema.pop("oneOf")
        if any(map(_means_something_else_in_json_schema, field.validators)):
            for alternative in schema.get("anyOf", [schema]):
                alternative.pop("pattern", None)


def _means_something_else_in_json_schema(validator: object) -> bool:
    """There, a pattern is what a value must match, and no accented letter is a word character."""
    if not isinstance(validator, RegexValidator):
        return False
    regex: Any = validator.regex
    return bool(validator.inverse_match or (r"\w" in regex.pattern and not regex.flags & re.ASCII))


def declare_failures(result: dict[str, Any], **context: Any) -> dict[str, Any]:
    """Give each operation the answers of `api_errors.handle_exception`."""
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    result["components"]["responses"] = {
        code: {"description": description, "content": content} for code, description in FAILURES.items()
    }
    for operations in result["paths"].values():
        for operation in operations.values():
            for code in _failures_of(operation):
                operation["responses"].setdefault(code, {"$ref": f"#/components/responses/{code}"})
    return result


def _failures_of(operation: dict[str, Any]) -> list[str]:
    if not any(operation.get("security", [])):
        return []
    has_body, has_parameters = "requestBody" in operation, "parameters" in operation
    applies = {"404": has_body or has_parameters, "413": has_body, "415": has_body, "429": has_body}
    return [code for code in FAILURES if applies.get(code, True)]


def base_classes() -> list[type]:
    """Their docstrings are for us, and must not describe what inherits from them."""
    from apps.core import api  # these need AutoSchema
    from apps.pipelines.api import PipelinePartViewSet

    return [*get_lib_doc_excludes(), api.ViewSet, api.Strict, PipelinePartViewSet]  # type: ignore[no-untyped-call]

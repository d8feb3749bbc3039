"""Reading an uploaded OpenAPI document, in JSON or YAML."""

import json
import re
from typing import IO, Any

import yaml
from django.conf import settings

from apps.connectors.schemas import mapping
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.sandbox.config import MB

MAX_NESTING = 200


class _Loader(yaml.CSafeLoader):
    """OpenAPI's YAML has JSON's types: `no`, `010`, `12:30` and dates are text."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+|-?[0-9]+\.[0-9]+",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


def read_document(file: IO[bytes]) -> dict[str, Any]:
    limit = settings.HNS_MAX_OPENAPI_MB
    content = file.read(limit * MB + 1)
    if len(content) > limit * MB:
        raise refusal(note("The document is larger than %(limit)s MB (HNS_MAX_OPENAPI_MB).", limit=limit))
    try:
        document = mapping(_parse(content))
    except RecursionError:
        raise refusal(note("The document is nested too deeply.")) from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = (
            note("See line %(line)s, column %(column)s.", line=mark.line + 1, column=mark.column + 1) if mark else None
        )
        raise refusal(Note.join([note("The file is neither JSON nor YAML."), where])) from None
    if "swagger" in document:
        raise refusal(note("This is a Swagger 2 document. Convert it to OpenAPI 3 first."))
    if not str(document.get("openapi")).startswith("3."):
        raise refusal(note("This is not an OpenAPI 3 document: it has no “openapi: 3…” entry."))
    return document


def refusal(reason: Note) -> Refused:
    return Refused(reason, field="file")


def _parse(content: bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError:
        pass
    depth = 0
    for event in yaml.parse(content, _Loader):  # the C loader would overflow its stack, and end the process
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise RecursionError
    return yaml.load(content, _Loader)

"""The one model of a parameter, for every kind of tool: what it is, where it goes, and who gives its value."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Self

from django.db import models
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from apps.connectors.schemas import Inliner, text, type_of
from apps.connectors.values import Type
from apps.pipelines.sources import MAX_NAME_LENGTH
from hns.worker.schema import Schema, is_nullable, portable

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
WHOLE_BODY = "/"
# For the model, and so not translated.
NULLABLE = "Give null only to set it to nothing."


class Place(models.TextChoices):
    PATH = "path", _("In the path")
    QUERY = "query", _("In the query string")
    HEADER = "header", _("In a header")
    BODY = "body", _("In the body")


class Source(models.TextChoices):
    MODEL = "model", _("The model")
    FIXED = "fixed", _("A fixed value")
    ARGUMENT = "argument", _("A launch argument")
    CONTEXT = "context", _("The context")
    NONE = "none", _("Nobody: it is not sent")
    UNDECIDED = "undecided", _("To be decided")


class Style(StrEnum):
    """How a document may ask for a value to be written, when it is not the usual way."""

    COMMAS = "commas"  # a,1,b,2
    ASSIGNMENTS = "assignments"  # a=1,b=2
    SPACES = "spaceDelimited"
    PIPES = "pipeDelimited"
    DEEP_OBJECT = "deepObject"  # name[a]=1&name[b]=2
    JSON = "json"


class Context(models.TextChoices):
    USER = "user", _("The user’s name")
    TEAMS = "teams", _("The user’s teams in this pipeline")
    PIPELINE = "pipeline", _("The pipeline’s short name")
    AGENT = "agent", _("The agent’s id")
    CONVERSATION = "conversation", _("The conversation’s id")
    SESSION = "session", _("The session’s id")
    IDEMPOTENCY_KEY = "idempotency_key", _("The call’s idempotency key")


# What an editor decides about a parameter that an activity or an MCP server defines.
SETTINGS = ("description", "source", "value", "secret", "argument", "context")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: str = Type.STRING.value
    place: str = Place.QUERY.value
    # The service's name for it, if another. In a body, /a/b is a nested field, and * stands for each item of a list.
    sent_as: str = ""
    description: str = ""
    required: bool = False
    # The full type, when there is more to it than `type`.
    schema: Schema | None = None
    comma_separated: bool = False
    style: str = ""
    allows_slash: bool = False

    source: str = Source.MODEL.value
    # A secret value is kept apart, encrypted, and is None here.
    value: Any = None
    secret: bool = False
    argument: str = ""
    context: str = ""

    # Its value decides which other parameters exist. `choices` has the values that the service offers, with labels.
    cascades: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def described_by(cls, schema: Schema, *, description: str = "", **values: Any) -> Self:
        rest = {key: value for key, value in schema.items() if key != "description"}
        return cls(type=type_of(rest), schema=rest, description=description or schema.get("description", ""), **values)

    def as_json(self) -> dict[str, Any]:
        """Without what is left at its default."""
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        return {name: value for name, value in values if value != getattr(_BLANK, name)}

    def without_value(self) -> Self:
        return replace(self, value=None, secret=False, argument="", context="")

    @property
    def target(self) -> str:
        return self.sent_as or self.name

    @property
    def steps(self) -> tuple[str, ...]:
        """The keys that lead to it in its place."""
        if self.place != Place.BODY or not self.target.startswith("/"):
            return (self.target.lower() if self.place == Place.HEADER else self.target,)
        return tuple(step.replace("~1", "/").replace("~0", "~") for step in self.target.split("/") if step)

    @property
    def position(self) -> tuple[str, ...]:
        """Which field it is for the service. Its name may differ from one definition to the next."""
        return (self.place, *self.steps)

    @property
    def full_schema(self) -> Schema:
        return {"type": self.type} if self.schema is None else self.schema

    @property
    def takes_null(self) -> bool:
        """Whether null says something else than leaving it out. Only a body can carry that."""
        return self.place == Place.BODY and is_nullable(self.full_schema)

    @property
    def is_unset(self) -> bool:
        """Whether the tool cannot be called until an editor has seen to it."""
        if self.cascades:
            return self.value is None
        return self.source == Source.UNDECIDED or (self.required and self.source == Source.NONE)


_BLANK = Parameter("")


def input_schema(parameters: Iterable[Parameter]) -> Schema:
    """What the model sees: its own parameters, and no trace of the others."""
    own = [parameter for parameter in parameters if parameter.source == Source.MODEL]
    properties = {p.name: p.full_schema | ({"description": words} if (words := _words(p)) else {}) for p in own}
    return portable({"type": "object", "properties": properties, "required": [p.name for p in own if p.required]})


def _words(parameter: Parameter) -> str:
    """The published schema has one type for each value, and so cannot say that null is one."""
    return f"{parameter.description} {NULLABLE}".strip() if parameter.takes_null else parameter.description


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """A name that every model accepts, as near as can be to the service's own."""
    name = wanted if NAME.fullmatch(wanted) else slugify(re.sub(r"\W+", " ", wanted)).replace("-", "_")[:58]
    name = name if NAME.fullmatch(name) else f"field_{name}".rstrip("_")
    used, number, free = set(taken), 1, name
    while free in used:
        free = f"{name[:58]}_{(number := number + 1)}"
    return free


def tool_name(words: str) -> str:
    """A tool's name, from what another system calls it."""
    name = free_name(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_-]", " ", words).lower(), ()).strip("_")
    return name[:MAX_NAME_LENGTH].rstrip("_")


def body_target(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1") if key.startswith("/") else key


def from_schema(schema: Any, inliner: Inliner | None = None) -> list[Parameter]:
    """A body parameter for each property of an object's JSON schema."""
    inliner = inliner or Inliner(schema)
    parameters: list[Parameter] = []
    for key, node, required in inliner.fields(schema):
        name = free_name(key, (parameter.name for parameter in parameters))
        parameters.append(
            Parameter.described_by(
                inliner.inline(node, budget=500),
                name=name,
                description=text(inliner.flat(node).get("description")),
                place=Place.BODY.value,
                sent_as="" if name == key else body_target(key),
                required=required,
            )
        )
    return parameters

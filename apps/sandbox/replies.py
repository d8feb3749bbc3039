"""The shapes of what a worker may answer. Package code can forge any reply, so nothing else is believed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from operator import not_
from typing import Annotated, Any, Literal, NamedTuple, Required

from pydantic import BaseModel, ConfigDict, Field, field_validator, with_config
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from hns.calls import CITED_ROWS
from hns.doubts import Doubt
from hns.manifest import Manifest
from hns.outline import Outline
from hns.phrases import Wording

TOOL_NAME = r"^[a-z][a-z0-9_]{0,47}$"
MAX_MESSAGE = 30_000


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Problem(Shape):
    sheet: str = ""
    cell: str = ""
    column: str = ""
    value: str = ""
    cause: str = ""
    wording: Wording | None = None  # of the cause


class Failure(Shape):
    kind: Literal["error", "bug", "memory", "size", "disk", "unsupported"]
    message: str = Field(default="", max_length=MAX_MESSAGE)
    wording: Wording | None = None  # of the message
    problems: list[Problem] = Field(default=[], max_length=10_000)


class PortableSchema(Shape):
    """Anything else in one tool's schema could make a client drop every tool of the pipeline."""

    model_config = ConfigDict(strict=True, alias_generator=to_camel)

    type: Literal["string", "integer", "number", "boolean", "array", "object"]
    description: str = ""
    format: str = ""
    pattern: str = ""
    enum: list[Any] = []
    default: Any = None
    minimum: float = 0
    maximum: float = 0
    min_length: int = 0
    max_length: int = 0
    min_items: int = 0
    max_items: int = 0
    items: "PortableSchema | None" = None
    properties: dict[str, "PortableSchema"] = {}
    required: list[str] = []


class ToolSpec(Shape):
    name: str = Field(pattern=TOOL_NAME)
    description: str
    input_schema: dict[str, Any]
    takes_caller: bool = Field(default=False, exclude_if=not_)

    @field_validator("input_schema")
    @classmethod
    def _is_portable(cls, schema: dict[str, Any]) -> dict[str, Any]:
        if PortableSchema.model_validate(schema).type != "object":
            raise ValueError("arguments are an object")
        return schema


class Declarations(Shape):
    steps: list[str]
    tools: list[ToolSpec]

    @field_validator("tools")
    @classmethod
    def _have_their_own_names(cls, tools: list[ToolSpec]) -> list[ToolSpec]:
        if len({"data_status", *(tool.name for tool in tools)}) <= len(tools):
            raise ValueError("two tools share a name")
        return tools


class Column(BaseModel):
    name: str
    header: str | None
    type: str


class Table(BaseModel):
    name: str
    rows: int = Field(ge=0, lt=2**63)
    key: list[str]
    columns: list[Column]


class Report(BaseModel):
    tables: list[dict[str, Any]]
    warnings: list[str]
    doubts: list[Doubt]
    outlines: list[Outline]
    tools: list[ToolSpec] = []  # those whose parameters the file settles: they stand in for the package's own


class Imported(Shape):
    """A finished import. Two with the same `digest` hold the same rows and the same info."""

    info: dict[str, Any]
    report: dict[str, Any]
    tables: list[dict[str, Any]]
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    log: str = ""

    @field_validator("report")
    @classmethod
    def _is_a_report(cls, report: dict[str, Any]) -> dict[str, Any]:
        Report.model_validate_json(json.dumps(report), strict=True)
        return report

    @field_validator("tables")
    @classmethod
    def _are_tables(cls, tables: list[dict[str, Any]]) -> list[dict[str, Any]]:
        for table in tables:
            Table.model_validate(table, strict=True)
        return tables


class ExampleResult(Shape):
    tool: str
    arguments: dict[str, Any]
    result: Any = None
    error: str | None = None


class Inspection(Shape):
    manifest: Manifest
    steps: list[str]
    tools: list[ToolSpec]
    files: dict[str, str]  # the name of each kind's sample or initial file
    initial: Imported | None  # what they gave, if every kind has one
    examples: list[ExampleResult]
    warnings: list[str] = []  # for the author: allowed, but probably not meant


@with_config(extra="forbid")
class Cited(TypedDict, total=False):
    """Rows or cells that an answer used. `file` is the kind of a file until `Answer.cited` names it."""

    file: Required[Annotated[str, Field(max_length=100)]]
    sheet: Required[Annotated[str, Field(max_length=500)]]
    rows: Annotated[list[int], Field(max_length=CITED_ROWS)]
    cells: Annotated[list[Annotated[str, Field(max_length=30)]], Field(max_length=CITED_ROWS)]
    more: int


@with_config(extra="forbid")
class Worked(TypedDict, total=False):
    """One step of a tool's working."""

    step: Required[str]
    value: Required[Any]
    depth: int  # 1 inside a tool that the first one calls
    table: str
    sources: list[Cited]


@with_config(extra="forbid")
class Trail(TypedDict, total=False):
    sources: list[Cited]
    notes: list[str]
    working: list[Worked]


class Answer(NamedTuple):
    result: Any
    log: str
    trail: Trail = Trail()

    def cited(self, files: Mapping[str, str]) -> dict[str, Any]:
        """What the receipt gains, given the name of each kind's file."""
        gained: dict[str, Any] = {}
        if sources := self.trail.get("sources"):
            gained["sources"] = [{**source, "file": files.get(source["file"], "")} for source in sources]
        if notes := self.trail.get("notes"):
            gained["notes"] = notes
        return gained


@dataclass(frozen=True)
class Reply:
    """What a replayed call gave. When time ran out before its turn, `tried` is false and `error` says so."""

    result: Any = None
    error: str | None = None
    tried: bool = True

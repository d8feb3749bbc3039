"""The three tools that stand for all the others when there are too many to list, since clients cut a long list."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, Field

from apps.pipelines.snapshot import Snapshot
from apps.pipelines.sources import Tool, ToolError
from hns.errors import Error
from hns.text import fold
from hns.worker.arguments import validate
from hns.worker.schema import Schema, inlined, portable

MOST_DESCRIBED = 8
MOST_NAMED = 300
# Clients cut a long description too.
MOST_PIPELINES_NAMED = 40
# Words that start alike count as one: "tarif" and "tarifs", "price" and "prices".
STEM_LENGTH = 5

Arguments = TypeVar("Arguments", bound=BaseModel)


class Entry(NamedTuple):
    """A tool under its common name."""

    pipeline: Snapshot
    tool: Tool


class Search(BaseModel):
    query: str = Field("", max_length=1000, description="A few words on what is needed, or a tool's name.")
    pipeline: str = Field("", description="Search this pipeline alone, given by its short name.")


class Relay(BaseModel):
    name: str = Field(description="The tool's name, as find_tools gave it.")
    arguments: dict[str, Any] = Field({}, description="An object that follows the tool's input_schema.")


_SCHEMAS: dict[type[BaseModel], Schema] = {model: inlined(model.model_json_schema()) for model in (Search, Relay)}
_relay_schema = portable(_SCHEMAS[Relay])
_relay_schema["properties"]["arguments"]["additionalProperties"] = True  # or clients strip what is not listed

FIND = Tool(
    "find_tools",
    "Call this first. Finds the company's tools, and gives their arguments and the instructions for using them. "
    "They may be described in another language than the user's: with no query, it names them all.",
    portable(_SCHEMAS[Search]),
)
# Two of them, so that whoever tells a client to always allow the first has not allowed every side effect.
READ = Tool("call_tool", "Calls a tool that find_tools gave, if it only reads.", _relay_schema)
ACT = Tool("call_action", "Calls a tool that find_tools gave, if it may change something.", _relay_schema, False)


def stand_ins(entries: Sequence[Entry]) -> list[Tool]:
    titles = list(dict.fromkeys(f"{pipeline.name} ({pipeline.slug})" for pipeline, _ in entries))
    more = ", and others" if len(titles) > MOST_PIPELINES_NAMED else ""
    named = f"{FIND.description} The pipelines: {', '.join(titles[:MOST_PIPELINES_NAMED])}{more}."
    tools = [replace(FIND, description=named)]
    for relay in (READ, ACT):
        if relayed := [tool for _, tool in entries if relay_for(tool) is relay]:
            tools.append(replace(relay, reaches_outside=any(tool.reaches_outside for tool in relayed)))
    return tools


def relay_for(tool: Tool) -> Tool:
    return READ if tool.read_only else ACT


def read(model: type[Arguments], tool: str, arguments: dict[str, Any]) -> Arguments:
    try:
        return validate(tool, model, _SCHEMAS[model], arguments)
    except Error as error:
        raise ToolError(str(error)) from None


def ranked(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Those that share a word with the query, the best first. A word counts for less the more tools have it."""
    asked = _stems([query])
    shared = [asked & _stems([tool.name, tool.description, *tool.input_schema["properties"]]) for _, tool in entries]
    spread = Counter(stem for stems in shared for stem in stems)
    scores = [
        (entry.tool.name == query.strip(), sum(1 / spread[stem] for stem in sorted(stems)))
        for entry, stems in zip(entries, shared, strict=True)
    ]
    best_first = sorted(range(len(entries)), key=scores.__getitem__, reverse=True)
    return [entries[position] for position in best_first if shared[position]]


def _stems(texts: Iterable[str]) -> set[str]:
    return {word.rstrip("sx")[:STEM_LENGTH] for word in re.findall(r"[^\W_]{2,}", fold(" ".join(texts)))}


def described(tool: Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "input_schema": tool.input_schema,
        "call_with": relay_for(tool).name,
    }

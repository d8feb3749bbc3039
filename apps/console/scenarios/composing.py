"""Writing a scenario's text for someone: its first step, and each further one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from django.utils.text import slugify
from django.utils.translation import gettext as _

from apps.jobs.tool_source import SubPipelineSource
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot
from apps.pipelines.sources import Tool, ToolSource
from apps.scenarios.connectors import usable_sources
from apps.scenarios.format.document import BUDGETS, Document
from apps.scenarios.format.extending import END, extended
from apps.scenarios.format.faults import Place
from apps.scenarios.format.schemas import KEYWORDS, Schema
from apps.scenarios.format.text import as_yaml


@dataclass(frozen=True)
class NewStep:
    """`asked` names the arguments that come from the run's input. `inputs` has the others' values."""

    source: ToolSource | None
    tool: Tool
    needs_approval: bool
    asked: list[str]
    inputs: dict[str, Any] = field(default_factory=dict)

    @property
    def connector(self) -> str:
        return self.source.name if self.source else "my_node"

    @property
    def required(self) -> list[str]:
        return [name for name in self.asked if name in self.tool.input_schema.get("required", ())]

    def shape_of(self, name: str) -> dict[str, Any]:
        return _required_part(self.tool.input_schema.get("properties", {}).get(name, {}))

    def written(self, key: str, *, optional: Iterable[str]) -> dict[str, Any]:
        """`optional` names the asked arguments that a run's input may lack."""
        paths: dict[str, Any] = {name: f"input.{name}" for name in self.asked}
        paths |= {name: {"path": paths[name], "default": None} for name in optional}
        step = {
            "id": key,
            "connector": self.connector,
            "tool": self.tool.name,
            "inputs": paths | self.inputs,
            "side_effect": not self.tool.read_only,
            "manual_review": self.needs_approval,
            "cost_usd": isinstance(self.source, SubPipelineSource) and float(BUDGETS["low"]),
        }
        return _filled(step)


def offered_tools(snapshot: Snapshot) -> list[tuple[ToolSource, Tool]]:
    return [(source, tool) for source in usable_sources(snapshot) for tool in source.tools]


def calls_for_approval(tool: Tool, snapshot: Snapshot) -> bool:
    return not tool.read_only or tool.name in snapshot.reviewed_routes


def example_step(snapshot: Snapshot) -> NewStep:
    # Whoever tries the text unread should change nothing elsewhere, if that can be helped.
    none = (None, Tool("my_tool", "", {}))
    source, tool = min(offered_tools(snapshot), key=lambda each: not each[1].read_only, default=none)
    return NewStep(source, tool, calls_for_approval(tool, snapshot), list(tool.input_schema.get("required", ())))


def starting_with(step: NewStep, pipeline: Pipeline) -> str:
    """A whole scenario, ready to be released. Its output is what the tool answers."""
    key, optional = _step_key(step, ()), set(step.asked) - set(step.required)
    takes = {"type": "object", "properties": {name: step.shape_of(name) for name in step.asked}}
    document = {
        "format": "hpl/v1",
        # An id that is taken would make the text a draft of that other scenario.
        "pipeline_id": _free("my_scenario", pipeline.scenarios.values_list("key", flat=True)),
        "name": _("My scenario"),
        "input_schema": _filled(takes | {"required": step.required}),
        "allowed_connectors": [step.connector],
        "jobs": [{"id": "first_job", "steps": [step.written(key, optional=optional)]}],
        "terminal_states": [{"id": "done", "status": "succeeded", "output": {"answer": f"steps.{key}"}}],
    }
    return as_yaml(document, flow=None)


def followed_by(step: NewStep, source: str, document: Document) -> str:
    """The text, with a step that comes after all those of `document`, which is what the text says."""
    for place, value in _additions(step, document):
        source = extended(source, place, value)
    return source


def _additions(step: NewStep, document: Document) -> Iterator[tuple[Place, Any]]:
    if step.connector not in document.allowed_connectors:
        yield ("allowed_connectors", END), step.connector
    takes = document.input_schema or Schema(type="object")
    if step.asked and document.input_schema is None:
        yield ("input_schema",), takes.as_data()
    for name in step.asked:
        if name not in takes.properties:
            yield ("input_schema", "properties", name), step.shape_of(name)
            if document.phases:
                yield ("phases", len(document.phases) - 1, "collects", END), name
        if name in step.required and name not in takes.required:
            yield ("input_schema", "required", END), name
    optional = set(step.asked) - {*step.required, *takes.required}
    written = step.written(_step_key(step, document.by_id), optional=optional)

    last = [job for job in document.jobs if all(job.id not in other.needs for other in document.jobs)]
    if len(last) == 1 and not (last[0].when or last[0].role_id):
        yield ("jobs", document.jobs.index(last[0]), "steps", END), written
    else:
        key = _free(written["id"], (job.id for job in document.jobs))
        yield ("jobs", END), {"id": key, "needs": [job.id for job in last], "steps": [written]}


def _step_key(step: NewStep, taken: Iterable[str]) -> str:
    return _free(slugify(step.tool.name).replace("-", "_").lstrip("0123456789_")[:36] or "step", taken)


def _free(wanted: str, taken: Iterable[str]) -> str:
    used = set(taken)
    return next(key for key in (f"{wanted}_{n}" if n > 1 else wanted for n in count(1)) if key not in used)


def _required_part(schema: Mapping[str, Any]) -> dict[str, Any]:
    """The shape alone, in the keywords that a scenario has. The tool checks the rest when it is called."""
    kind = next((name for name in KEYWORDS if name == schema.get("type")), "string")
    part: dict[str, Any] = {"type": kind}
    if kind == "object":
        names = list(schema.get("required", ()))
        part["properties"] = {name: _required_part(schema.get("properties", {}).get(name, {})) for name in names}
        part["required"] = names
    elif kind == "array" and schema.get("items"):
        part["items"] = _required_part(schema["items"])
    elif kind == "string" and schema.get("format") == "date":
        part["format"] = "date"
    return _filled(part)


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}

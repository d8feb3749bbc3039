"""`data_changes`, which a pipeline offers once one of its nodes answers about other days."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from django.conf import settings
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from apps.core import files
from apps.datasets import clock
from apps.datasets.models import Node
from apps.datasets.pins import Pin
from apps.datasets.tool_source import NodeSource, load_nodes
from apps.packages.models import PackageVersion
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import CallContext, Result, Tool, ToolError, ToolSource
from apps.sandbox.config import Config
from apps.sandbox.operations import run_operation
from hns import i18n
from hns.calls import Caller
from hns.errors import Error
from hns.worker.arguments import validate

MAX_ROWS = 200
MAX_OFFSET = 10_000

TOOL = Tool(
    "data_changes",
    "The rows that were changed, added or removed since a day or a version, with each number's change in per cent, "
    'largest first. For "what rose by more than 5 % since last month?", give since and above_percent = 5.',
    {
        "type": "object",
        "properties": {
            "since": {"type": "string", "format": "date", "description": "Compare with the end of this day."},
            "since_version": {"type": "integer", "minimum": 0, "description": "Or with this version."},
            "as_of": {"type": "string", "format": "date", "description": "Up to the end of this day, not to now."},
            "node": {"type": "string", "description": "Needed only if several nodes of data_status have a history."},
            "table": {"type": "string"},
            "column": {"type": "string", "description": "Look only at the changes of this column."},
            "change": {"type": "string", "enum": ["changed", "added", "removed"]},
            "above_percent": {"type": "number", "description": "Only changes above this: 5 for rises of over 5 %."},
            "below_percent": {"type": "number", "description": "Only changes below this: 0 for falls."},
            "order": {"type": "string", "enum": ["largest", "rise", "fall"], "default": "largest"},
            "limit": {"type": "integer", "minimum": 1, "maximum": MAX_ROWS, "default": 50},
            "offset": {"type": "integer", "minimum": 0, "maximum": MAX_OFFSET, "default": 0},
        },
    },
)


class Arguments(BaseModel):
    since: date | None = None
    since_version: int | None = Field(default=None, ge=0, le=10**9)
    as_of: date | None = None
    node: str | None = None
    table: str | None = Field(default=None, max_length=200)
    column: str | None = Field(default=None, max_length=200)
    change: Literal["changed", "added", "removed"] | None = None
    above_percent: Decimal | None = None
    below_percent: Decimal | None = None
    order: Literal["largest", "rise", "fall"] = "largest"
    limit: int = Field(default=50, ge=1, le=MAX_ROWS)
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


class ChangesSource(ToolSource):
    key, name, label, tools = "changes", TOOL.name, gettext_lazy("Package"), (TOOL,)

    def __init__(self, nodes: Sequence[NodeSource]) -> None:
        self._nodes = nodes
        self.is_public = any(node.is_public for node in nodes)

    async def prepare(self, context: CallContext) -> bool:
        return any([await node.prepare(context) for node in self._nodes if context.allows(node)])

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        asked = _read(arguments)
        node = self._choose(asked.node, context)
        new, receipt = await node.data_for(context, clock.read_day("as_of", asked.as_of and str(asked.as_of)))
        if day := clock.read_day("since", asked.since and str(asked.since)):
            old = await clock.pin_on(node.id, day)
        else:
            old = await clock.pin_numbered(node.id, asked.since_version or 0)
        config, caller = settings.HNS_SANDBOX.speaking(get_language()), node.access.caller(context)
        found = await clock.in_sandbox(lambda: _compare(config, old, new.pin, asked, caller, node.hidden_tools))
        since = {name: value for name, value in old["receipt"].items() if name != "info"}
        return Result({"result": {"since": since, **found}, "data": receipt}, receipt["version"])

    def _choose(self, name: str | None, context: CallContext) -> NodeSource:
        allowed = [node for node in self._nodes if context.allows(node)]
        chosen = [node for node in allowed if name in (None, node.name)]
        if len(chosen) != 1:
            names = ", ".join(node.name for node in allowed) or "—"
            raise ToolError(_("Give as node one of those that have a history: %(names)s.") % {"names": names})
        return chosen[0]


def load_with_nodes(pipeline: Pipeline) -> list[ToolSource]:
    nodes = load_nodes(pipeline)
    with_history = [node for node in nodes if node.has_history]
    return [*nodes, ChangesSource(with_history)] if with_history else [*nodes]


def names_with_nodes(pipeline: Pipeline) -> list[str]:
    """The names that `load_with_nodes` would reserve."""
    nodes = Node.objects.filter(pipeline=pipeline).select_related("package_version")
    names = [name for node in nodes for name in node.tool_names]
    return [*names, TOOL.name] if any(node.history and not node.why_not_serving() for node in nodes) else names


def _read(arguments: dict[str, Any]) -> Arguments:
    try:
        with i18n.speaking(get_language() or ""):
            asked = validate(TOOL.name, Arguments, dict(TOOL.input_schema), arguments)
    except Error as error:
        raise ToolError(error.message) from None
    if (asked.since is None) == (asked.since_version is None):
        raise ToolError(_("Give either since, a day, or since_version."))
    return asked


def _compare(
    config: Config, old: Pin, new: Pin, asked: Arguments, caller: Caller, hidden_tools: Sequence[str]
) -> dict[str, Any]:
    code = PackageVersion.objects.get(archive=new["package"])
    arguments = {
        **asked.model_dump(mode="json", exclude={"since", "since_version", "as_of", "node"}),
        "declaration": code.declaration or {"name": code.package.name, "version": code.version},  # 0.1.0 kept none
        "caller": caller.as_json(),
        "hidden_tools": hidden_tools,
    }
    paths = {"old": files.local_path(old["data"]), "new": files.local_path(new["data"])}
    return run_operation(config, "hns.versions.moves:find", arguments, files=paths, reply=dict[str, Any])

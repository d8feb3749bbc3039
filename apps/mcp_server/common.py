"""`/mcp`: the tools of every pipeline that the caller may use. A call loads only the pipeline that it names."""

from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from apps.core.actors import Actor
from apps.core.snapshots import SnapshotCache
from apps.mcp_server import finding
from apps.mcp_server.addresses import Offer
from apps.mcp_server.finding import Entry
from apps.mcp_server.names import SEPARATOR, common_name, prefix_of
from apps.pipelines.calls import UnknownTool, call_tool
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot, get_snapshot, get_snapshots
from apps.pipelines.sources import STATUS_TOOL, CallContext, Tool, ToolError
from hns.errors import suggest

NAMING = (
    "Each tool belongs to a pipeline, whose short name starts its own. "
    "A pipeline's instructions name its tools without that start, and hold for them alone."
)
FINDING = "Find a tool with find_tools, then call it as the answer says."


def _slugs_by_prefix(actor: Actor) -> dict[str, str]:
    slugs = Pipeline.objects.visible_to(actor).order_by("slug").values_list("slug", flat=True)
    return {prefix_of(slug): slug for slug in slugs}


_slugs = SnapshotCache(_slugs_by_prefix)


@dataclass(slots=True)
class CommonAddress:
    """Whichever way the tools are listed, both ways of calling work: a client may hold an older list."""

    context: CallContext
    revision: int

    name = "hns"
    title = "HNS"

    async def offer(self) -> Offer:
        pipelines = await self._pipelines()
        entries = self._entries(pipelines)
        if len(entries) > settings.HNS_MCP_LISTED_TOOLS:
            return Offer(f"{FINDING} {NAMING}", finding.stand_ins(entries))
        sections = [
            f"# {pipeline.name} ({prefix_of(pipeline.slug)}{SEPARATOR}…)\n{text}"
            for pipeline in pipelines
            if (text := pipeline.instructions(self.context))
        ]
        return Offer("\n\n".join([NAMING, *sections]), [entry.tool for entry in entries])

    async def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if name == finding.FIND.name:
            return {"result": await self._find(finding.read(finding.Search, name, arguments))}
        if name in (finding.READ.name, finding.ACT.name):
            relayed = finding.read(finding.Relay, name, arguments)
            pipeline, tool = await self._route_through(name, relayed.name)
            arguments = relayed.arguments
        else:
            pipeline, tool = await self._route(name)
        answer = await call_tool(pipeline, tool.name, arguments, self.context)
        if tool is STATUS_TOOL:
            for node in answer["result"]["nodes"]:
                node["tools"] = [common_name(pipeline.slug, own) for own in node["tools"]]
        return answer

    async def _route(self, name: str) -> tuple[Snapshot, Tool]:
        """The tool under its own name."""
        prefix, _separator, own = name.partition(SEPARATOR)
        if slug := (await _slugs.get(self.context.actor, self.revision)).get(prefix):
            pipeline = await get_snapshot(slug, self.context.actor, self.revision)
            route = pipeline.routes.get(own)
            if route and self.context.allows(route[0]) and route[0].as_offered(route[1], self.context):
                return pipeline, route[1]
            for tool in pipeline.tools(self.context):
                if common_name(slug, tool.name) == name:
                    return pipeline, tool
        raise UnknownTool(name)

    async def _route_through(self, relay: str, name: str) -> tuple[Snapshot, Tool]:
        try:
            pipeline, tool = await self._route(name)
        except UnknownTool as unknown:  # here it is a wrong argument, which the model must get to read
            raise ToolError(f"{unknown} {_('Look for it with find_tools.')}") from None
        if relay == finding.READ.name and not tool.read_only:
            raise ToolError(_("%(name)s may change something: call it with call_action.") % {"name": name})
        return pipeline, tool

    async def _find(self, search: finding.Search) -> dict[str, Any]:
        pipelines = await self._pipelines()
        if search.pipeline:
            known = [pipeline.slug for pipeline in pipelines]
            pipelines = [each for each in pipelines if search.pipeline in (each.slug, prefix_of(each.slug), each.name)]
            if not pipelines:
                raise ToolError(f"{_('There is no such pipeline.')} {suggest(search.pipeline, known)}")
        entries = self._entries(pipelines)
        matches = finding.ranked(entries, search.query) or (entries if search.pipeline else [])
        best = matches[: finding.MOST_DESCRIBED]
        # When nothing matches, the names let the model choose by itself.
        others = matches[len(best) :] if matches else entries
        return {
            "tools": [finding.described(tool) for _pipeline, tool in best],
            "instructions": {pipeline.slug: pipeline.instructions(self.context) for pipeline, _tool in best},
            "other_tools": [tool.name for _pipeline, tool in others[: finding.MOST_NAMED]],
            "left_out": max(0, len(others) - finding.MOST_NAMED),
        }

    async def _pipelines(self) -> list[Snapshot]:
        slugs = await _slugs.get(self.context.actor, self.revision)
        return await get_snapshots(slugs.values(), self.context.actor, self.revision)

    def _entries(self, pipelines: list[Snapshot]) -> list[Entry]:
        return [Entry(each, _renamed(tool, each)) for each in pipelines for tool in each.tools(self.context)]


def _renamed(tool: Tool, pipeline: Snapshot) -> Tool:
    return replace(
        tool, name=common_name(pipeline.slug, tool.name), description=f"[{pipeline.name}] {tool.description}"
    )

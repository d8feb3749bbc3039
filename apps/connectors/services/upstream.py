"""The tools of an MCP server: listing, ticking and trying them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from apps.connectors import mcp_client, replies, requests
from apps.connectors.binding import bind
from apps.connectors.definitions import record_definitions
from apps.connectors.errors import CallFailed
from apps.connectors.models import Connection, OutsideTool, UpstreamTool
from apps.connectors.parameters import Parameter, from_schema
from apps.connectors.redefining import redefine
from apps.connectors.remote import SECONDS, Remote
from apps.core import audit, editing, loop, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.core.notifications import notify
from apps.core.secrets import Secrets
from apps.pipelines.sources import reviewed_tool_of
from apps.sandbox.config import MB


def parameters_of(definition: Mapping[str, Any]) -> list[Parameter]:
    return from_schema(definition.get("inputSchema"))


def refresh_tools(*, actor: Actor, connection: Connection) -> int:
    """Ask the server for its tools, and say how many it has."""
    actor.require_administrator()
    if connection.kind != Connection.Kind.MCP:
        raise Refused(note("%(name)s is not an MCP server.", name=connection))
    try:
        definitions = loop.run(mcp_client.list_tools(Remote(connection)))
    except CallFailed as failure:
        raise Refused(failure.reason) from None
    record_definitions(connection, definitions)
    return len(definitions)


def pin_tool(*, actor: Actor, tool: UpstreamTool, sha256: str) -> UpstreamTool:
    """Tick a tool, or accept its change. `sha256` is that of the definition that the administrator has read."""
    actor.require_administrator()
    with revision.changing():
        tool.refresh_from_db()
        if tool.offered is None or sha256 != tool.sha256:
            raise Refused(
                note("The server has changed %(name)s since you read it. Read it again.", name=tool), field="sha256"
            )
        if tool.pinned != tool.offered:
            previous = tool.pinned or tool.last_pinned or {}
            tool.pinned, tool.last_pinned = tool.offered, None
            tool.save()
            for attached in tool.tools.select_related("pipeline"):
                _follow(attached, previous, tool.pinned, actor)
            description = note("Tool %(name)s ticked, as defined by %(sha256)s.", name=tool, sha256=sha256)
            audit.record("connection.tool_pinned", actor=actor, subject=tool.connection, description=description)
    return tool


def untick_tool(*, actor: Actor, tool: UpstreamTool) -> UpstreamTool:
    actor.require_administrator()
    with revision.changing():
        tool.refresh_from_db()
        if tool.pinned is not None:
            tool.pinned, tool.last_pinned = None, tool.pinned
            tool.save()
            description = note("Tool %(name)s unticked.", name=tool)
            audit.record("connection.tool_unticked", actor=actor, subject=tool.connection, description=description)
    return tool


def tick_tools(*, actor: Actor, connection: Connection, shown: Mapping[str, str], ticked: Iterable[str]) -> None:
    """Apply a whole list of ticks, or none. `shown` has each tool's SHA-256. Leaving a tick accepts no change."""
    actor.require_administrator()
    wanted = set(ticked)
    with revision.changing():
        for tool in connection.upstream_tools.filter(name__in=shown):
            if tool.name not in wanted:
                untick_tool(actor=actor, tool=tool)
            elif tool.pinned is None:
                pin_tool(actor=actor, tool=tool, sha256=shown[tool.name])


def _follow(attached: OutsideTool, old: Mapping[str, Any], new: Mapping[str, Any], actor: Actor) -> None:
    """Give a pipeline's tool the new definition, keeping what its editors decided and the words that they changed."""
    fresh = parameters_of(new)
    fields = redefine(attached, attached.get_parameters(), fresh, may_rename=True)
    old_words = {parameter.position: parameter.description for parameter in parameters_of(old)}
    parameters = [
        replace(kept, description=defined.description) if kept.description == old_words.get(kept.position) else kept
        for defined, kept in zip(fresh, fields.current, strict=True)
    ]
    values: dict[str, Any] = {
        "parameters": [parameter.as_json() for parameter in parameters],
        "absent_parameters": fields.absent_as_json(),
        "secrets": Secrets({p.name: attached.secrets[p.name] for p in parameters if p.secret}),
    }
    if attached.description == description_of(old):
        values["description"] = description_of(new)
    if "parameters" in editing.save(attached, values, actor=actor):
        notify(
            "outsidetool.redefined",
            users=attached.pipeline.people_to_notify(),
            subject=note("The fields of %(name)s have changed", name=attached),
            message=note("An administrator accepted a change from the MCP server. Check who gives each field."),
            path=attached.get_absolute_url(),
        )


def description_of(definition: Mapping[str, Any]) -> str:
    words = definition.get("description") or definition.get("title") or definition.get("name", "")
    return str(words).replace("\0", "").strip()


def try_tool(*, actor: Actor, tool: UpstreamTool, arguments: Mapping[str, Any]) -> Any:
    """Call a tool as the server last listed it, ticked or not. Raises CallFailed."""
    actor.require_administrator()
    if tool.offered is None:
        raise Refused(note("The server no longer offers this tool."))
    for attached in tool.tools.select_related("pipeline"):
        if name := reviewed_tool_of(attached.pipeline, attached.source_key):
            reason = note("A scenario puts %(tool)s under review, so only an approved step can call it.", tool=name)
            raise Refused(reason)
    bound = bind(tool.name, parameters_of(tool.offered), given=arguments, secrets={}, arguments={}, context={})
    description = note("Tool %(name)s tried.", name=tool)
    audit.record("connection.tool_tried", actor=actor, subject=tool.connection, description=description)
    remote = Remote(tool.connection)
    call = mcp_client.call_tool(
        remote, tool.offered, requests.json_body(bound), seconds=SECONDS, max_bytes=MB, read_only=False
    )
    try:
        return replies.bounded(loop.run(call))
    except replies.Unusable as error:
        raise CallFailed(remote.about(error.reason)) from None
    except mcp_client.DefinitionChanged as change:
        record_definitions(tool.connection, change.definitions)
        raise

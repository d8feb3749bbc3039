"""Keeping what an MCP server says of its tools, and noticing when it changes one."""

from django.urls import reverse

from apps.connectors import mcp_client
from apps.connectors.models import Connection, UpstreamTool
from apps.core import audit, revision
from apps.core.actors import SYSTEM
from apps.core.notes import note
from apps.core.notifications import notify_administrators


def record_definitions(connection: Connection, definitions: mcp_client.Definitions) -> None:
    with revision.locked():
        if not Connection.objects.filter(pk=connection.pk, url=connection.url).exists():
            return  # deleted, or pointed elsewhere, while the server was answering
        known = {tool.name: tool for tool in UpstreamTool.objects.filter(connection=connection)}
        for name in sorted(known.keys() | definitions.keys()):
            tool = known.get(name) or UpstreamTool(connection=connection, name=name)
            if tool.offered == definitions.get(name):
                continue
            was_serving, tool.offered = tool.state == tool.State.TICKED, definitions.get(name)
            tool.save()
            if tool.pinned is not None:
                revision.move()
            if was_serving:
                _report_change(tool)
        UpstreamTool.objects.filter(connection=connection, offered=None, pinned=None, tools=None).delete()


def _report_change(tool: UpstreamTool) -> None:
    connection = tool.connection
    message = note(
        "%(server)s has changed or removed its tool %(name)s, which is withheld from every pipeline.",
        server=connection,
        name=tool.name,
    )
    audit.record("connection.tool_withheld", actor=SYSTEM, subject=connection, description=message)
    notify_administrators(
        "connection.tool_withheld",
        subject=note("The tool %(name)s awaits your review", name=tool.name),
        message=message,
        path=reverse("admin:connectors_connection_tools", args=[connection.pk]),
    )

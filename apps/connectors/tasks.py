import asyncio

from apps.connectors import mcp_client
from apps.connectors.definitions import record_definitions
from apps.connectors.errors import CallFailed
from apps.connectors.models import Connection
from apps.connectors.remote import Remote
from apps.core import loop
from apps.core.tasks import periodic


@periodic("hns.watch_mcp_servers", 900)
def watch_mcp_servers() -> None:
    """Every call checks its own tool. This tells administrators of a change before an agent runs into it."""
    servers = list(Connection.objects.filter(kind=Connection.Kind.MCP, tools__isnull=False).distinct())
    for server, definitions in zip(servers, loop.run(_list_all(servers)), strict=True):
        if definitions is not None:
            record_definitions(server, definitions)


async def _list_all(servers: list[Connection]) -> list[mcp_client.Definitions | None]:
    async def list_one(server: Connection) -> mcp_client.Definitions | None:
        try:
            return await mcp_client.list_tools(Remote(server))
        except CallFailed:
            return None  # an outage changes no definition

    return await asyncio.gather(*map(list_one, servers))

from typing import Any

from apps.connectors import mcp_client, replies, requests
from apps.connectors.binding import Bound
from apps.connectors.definitions import record_definitions
from apps.connectors.sources.base import OutsideSource
from apps.connectors.threads import off_loop
from apps.core import loop
from apps.pipelines.sources import CallContext


class UpstreamSource(OutsideSource):
    async def run(self, bound: Bound, context: CallContext) -> Any:
        row = self.row
        assert row.upstream is not None
        try:
            result = await mcp_client.call_tool(
                self.remote,
                row.upstream.pinned,
                requests.json_body(bound),
                seconds=row.timeout_seconds,
                max_bytes=self.max_bytes,
                read_only=row.read_only,
            )
        except mcp_client.DefinitionChanged as change:
            await loop.in_thread(record_definitions, self.remote.connection, change.definitions)
            raise
        return await off_loop(replies.select, result, row.selector)

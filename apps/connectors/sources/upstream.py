from typing import Any

from apps.connectors import mcp_client, requests
from apps.connectors.binding import Bound
from apps.connectors.definitions import record_definitions
from apps.connectors.redaction import Redactor
from apps.connectors.sources.base import OutsideSource
from apps.core import loop
from apps.pipelines.sources import CallContext


class UpstreamSource(OutsideSource):
    async def run(self, bound: Bound, context: CallContext, redactor: Redactor) -> Any:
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
                redactor=redactor,
            )
        except mcp_client.DefinitionChanged as change:
            await loop.in_thread(record_definitions, self.remote.connection, change.definitions)
            raise
        return await self.select(result)

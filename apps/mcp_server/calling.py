"""What a `tools/call` is answered with, in the shortcut and through the SDK alike."""

import asyncio
from importlib.metadata import version
from typing import Any

from pydantic_core import to_json

from apps.core.asgi import Send, send_json
from apps.mcp_server.addresses import Address
from apps.pipelines.calls import UnknownTool
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import ToolError
from apps.sandbox.errors import SandboxBusy

VERSION = version("hns")
BUSY_PAUSE_SECONDS = 0.2


async def call_result(address: Address, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """A `CallToolResult`, as it is sent. Raises UnknownTool or SandboxBusy."""
    try:
        value = await address.call(name, arguments)
    except Pipeline.DoesNotExist:  # the caller lost the pipeline while its folder was being checked
        raise UnknownTool(name) from None
    except ToolError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    text = to_json(value).decode()
    return {"content": [{"type": "text", "text": text}], "structuredContent": value, "isError": False}


async def send_busy(send: Send, busy: SandboxBusy) -> None:
    # A client that asks again at once would otherwise fill the event loop with its own refusals.
    await asyncio.sleep(BUSY_PAUSE_SECONDS)
    await send_json(send, 503, {"message": str(busy)}, {"retry-after": "1"})

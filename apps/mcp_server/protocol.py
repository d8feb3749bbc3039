"""One request's worth of MCP, spoken by the official SDK."""

from typing import Any

from django.conf import settings
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from apps.core.asgi import Message, Receive, Scope, Send
from apps.mcp_server.addresses import Address, Offer
from apps.mcp_server.calling import VERSION, call_result, send_busy
from apps.pipelines.calls import UnknownTool
from apps.sandbox.errors import SandboxBusy


class Exchange:
    """The SDK fixes `instructions` for a server's life, and ours depend on the caller: hence a server per request."""

    def __init__(self, address: Address, offer: Offer) -> None:
        self._address, self._offer = address, offer
        self._busy: SandboxBusy | None = None

    async def answer(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        server: Server[Any] = Server(
            self._address.name,
            title=self._address.title,
            version=VERSION,
            instructions=self._offer.instructions or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            # No tool reads headers. Without this, the SDK would list the tools at every call to find out.
            get_tool_input_schema=lambda name: None,
        )
        manager = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        )

        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_unless_busy(message: Message) -> None:
            if self._busy is None:
                await send(message)

        async with manager.run():
            await manager.handle_request(scope, receive_again, send_unless_busy)
        if self._busy is not None:  # a handler has no say in the HTTP status
            await send_busy(send, self._busy)

    async def _list_tools(self, request: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=dict(tool.input_schema),
                    annotations=types.ToolAnnotations(
                        read_only_hint=tool.read_only, open_world_hint=tool.reaches_outside
                    ),
                )
                for tool in self._offer.tools
            ]
        )

    async def _call_tool(self, request: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await call_result(self._address, params.name, params.arguments or {})
        except UnknownTool as unknown:
            raise MCPError(code=types.INVALID_PARAMS, message=str(unknown)) from None
        except SandboxBusy as busy:
            self._busy = busy
            raise MCPError(code=types.INTERNAL_ERROR, message=str(busy)) from None
        return types.CallToolResult.model_validate(result)

"""An HTTP client that costs little, since it shares the cores with the server that it measures."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import httptools

MODERN, HANDSHAKE = "2026-07-28", "2025-11-25"


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float

    @property
    def result(self) -> Any:
        return json.loads(self.body)["result"]


def post(port: int, path: str, body: bytes, headers: dict[str, str]) -> bytes:
    fields = {
        "Host": f"127.0.0.1:{port}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "Content-Length": len(body),
        **headers,
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode() + body


def tool_call(port: int, path: str, key: str, tool: str, arguments: Any, *, protocol: str = MODERN) -> bytes:
    params = {"name": tool, "arguments": arguments}
    headers = {"MCP-Protocol-Version": protocol} | ({"Authorization": f"Bearer {key}"} if key else {})
    if protocol == MODERN:
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": protocol,
            "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    return post(port, path, body.encode(), headers)


def tool_list(port: int, path: str, key: str) -> bytes:
    headers = {"MCP-Protocol-Version": HANDSHAKE, "Authorization": f"Bearer {key}"}
    return post(port, path, b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}', headers)


class Connection(asyncio.Protocol):
    transport: Any

    @classmethod
    async def open(cls, port: int) -> "Connection":
        transport, connection = await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port)
        connection.transport = transport
        return connection

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        self._reply: asyncio.Future[Reply] | None = None

    def ask(self, request: bytes) -> asyncio.Future[Reply]:
        self._body, self._reply = b"", asyncio.get_running_loop().create_future()
        self._sent_at = time.perf_counter()
        self.transport.write(request)
        return self._reply

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        if not self._reply.done():
            self._reply.set_result(
                Reply(self._parser.get_status_code(), self._body, time.perf_counter() - self._sent_at)
            )

    def connection_lost(self, error: Exception | None) -> None:
        if self._reply and not self._reply.done():
            self._reply.set_exception(ConnectionError("The server closed the connection."))


async def ask_once(port: int, request: bytes) -> Reply:
    connection = await Connection.open(port)
    try:
        return await connection.ask(request)
    finally:
        connection.transport.close()


async def keep_asking(
    port: int,
    requests: Iterator[tuple[Any, bytes]],
    on_reply: Callable[[Any, Reply], None],
    *,
    connections: int,
    seconds: float,
) -> None:
    """Each connection sends the next request as soon as it has its reply, which goes to `on_reply` with the label."""
    deadline = time.monotonic() + seconds

    async def ask_in_turn() -> None:
        connection = await Connection.open(port)
        for label, request in requests:
            on_reply(label, await connection.ask(request))
            if time.monotonic() >= deadline:
                break
        connection.transport.close()

    await asyncio.gather(*(ask_in_turn() for _ in range(connections)))

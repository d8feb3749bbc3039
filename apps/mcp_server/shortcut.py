"""A well-formed `tools/call`, answered ahead of the SDK, whose tasks and streams cost several times the call itself.

Nothing is refused here: whatever is unusual or wrong goes to the SDK. A differential test holds the two equal.
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import mcp_types
from mcp_types.methods import parse_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json

from apps.core.asgi import Scope, Send, send_json
from apps.mcp_server.addresses import Address
from apps.mcp_server.calling import VERSION, call_result, send_busy
from apps.pipelines.calls import UnknownTool
from apps.sandbox.errors import SandboxBusy

ACCEPTS = {b"application/json, text/event-stream", b"application/json,text/event-stream", b"application/json", b"*/*"}
MAX_META_BYTES = 4096
PLAIN_NAME = re.compile(r"[\w-]+", re.ASCII)


class ToolCall(NamedTuple):
    id: int | str
    name: str
    arguments: dict[str, Any]
    is_modern: bool


def recognise(scope: Scope, body: bytes) -> ToolCall | None:
    headers = dict(scope["headers"])
    if len(headers) != len(scope["headers"]):
        return None
    if headers.get(b"content-type") != b"application/json" or headers.get(b"accept") not in ACCEPTS:
        return None
    try:
        message = from_json(body)
    except ValueError:
        return None
    if type(message) is not dict or len(message) != 4 or type(message.get("id")) not in (int, str):
        return None
    if message.get("jsonrpc") != "2.0" or message.get("method") != "tools/call":
        return None
    params = message.get("params")
    if type(params) is not dict or not params.keys() <= {"name", "arguments", "_meta"}:
        return None
    name, arguments = params.get("name"), params.get("arguments", {})
    if type(name) is not str or not PLAIN_NAME.fullmatch(name) or type(arguments) is not dict:
        return None

    version = headers.get(b"mcp-protocol-version", mcp_types.DEFAULT_NEGOTIATED_VERSION.encode()).decode("latin-1")
    is_modern = version in MODERN_PROTOCOL_VERSIONS
    if is_modern and (headers.get(b"mcp-method"), headers.get(b"mcp-name")) != (b"tools/call", name.encode()):
        return None
    meta = to_json(params.get("_meta", {}))
    if len(meta) > MAX_META_BYTES or not _is_sound(meta, version):
        return None
    return ToolCall(message["id"], name, arguments, is_modern)


@lru_cache(256)  # a client says the same of itself at every call
def _is_sound(encoded_meta: bytes, version: str) -> bool:
    try:
        meta = from_json(encoded_meta)
        parse_client_request("tools/call", version, {"name": "", "_meta": meta})
    except (ValueError, KeyError):
        return False
    expected = None if version in HANDSHAKE_PROTOCOL_VERSIONS else version
    return type(meta) is dict and meta.get(mcp_types.PROTOCOL_VERSION_META_KEY) == expected


async def answer(call: ToolCall, address: Address, send: Send) -> None:
    try:
        result = await call_result(address, call.name, call.arguments)
    except SandboxBusy as busy:
        return await send_busy(send, busy)
    except UnknownTool as unknown:
        error = {"code": mcp_types.INVALID_PARAMS, "message": str(unknown)}
        return await send_json(send, 200, {"jsonrpc": "2.0", "id": call.id, "error": error})
    if call.is_modern:
        server = {"name": address.name, "title": address.title, "version": VERSION}
        result |= {"resultType": "complete", "_meta": {mcp_types.SERVER_INFO_META_KEY: server}}
    return await send_json(send, 200, {"jsonrpc": "2.0", "id": call.id, "result": result})

"""Whatever the shortcut answers, the SDK would have answered."""

import json

import httpx2
import pytest

from apps.mcp_server import shortcut
from tests.support.waiting import eventually

MODERN, HANDSHAKES = "2026-07-28", ["2025-11-25", "2025-06-18", "2025-03-26", None]
VERSION, CAPABILITIES, CLIENT = (
    f"io.modelcontextprotocol/{name}" for name in ("protocolVersion", "clientCapabilities", "clientInfo")
)
ABSENT = object()
ECHO = '''
@hns.tool
def echo(text: str = "") -> list:
    """Gives it back."""
    return [text, None, {"nothing": None, "ratio": 0.1, "large": 10**30}]
'''
CALLS = [
    ("price", {"sku": "A1", "quantity": 3}),
    ("price", {"sku": "Z9"}),
    ("price", {"sku": "A1", "quantity": float("nan")}),
    ("price", {}),
    ("echo", {"text": 'é "\\ \u2028 \x00 😀'}),
    ("data_status", ABSENT),
    ("absent", {}),
]
# One part of a request, and what may stand in its place.
ODD_VALUES = [ABSENT, None, True, 0, -1, 1.5, 10**30, "", "é", "2.0", "price", MODERN, "2025-11-25", [], {}, {"a": 1}]
PLACES = [
    *(("body", name) for name in ("jsonrpc", "id", "method", "params", "extra")),
    *(("params", name) for name in ("name", "arguments", "_meta", "task", "requestState")),
    *(("_meta", name) for name in (VERSION, CAPABILITIES, CLIENT, "progressToken", "traceparent", "extra")),
]
ODD_HEADERS = {
    "accept": ["*/*", "application/json", "text/event-stream", "text/html", ""],
    "content-type": ["application/json; charset=utf-8", "text/plain", ""],
    "mcp-protocol-version": [MODERN, "2025-11-25", "2024-11-05", "2030-01-01", ""],
    "mcp-method": ["tools/list", "tools/call", ""],
    "mcp-name": ["echo", "=?base64?cHJpY2U=?=", ""],
    "mcp-session-id": ["a", "not one"],
    "mcp-param-sku": ["B2"],
    "last-event-id": ["1"],
}


def well_formed(version, name, arguments):
    headers = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
    headers["mcp-protocol-version"] = version or ABSENT
    params = {"name": name, "arguments": arguments}
    if version == MODERN:
        headers |= {"mcp-method": "tools/call", "mcp-name": name}
        params["_meta"] = {VERSION: version, CAPABILITIES: {}, CLIENT: {"name": "agent", "version": "1"}}
    return headers, {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}


def present(value):
    if not isinstance(value, dict):
        return value
    return {name: present(part) for name, part in value.items() if part is not ABSENT}


@pytest.fixture
def compare(server, node, member, release, monkeypatch):
    """Send a request with the shortcut and, if that answered, again without. Tells whether it did."""
    release("2.0.0", extra=ECHO)
    eventually(lambda: "echo" in member.status()["tools"])
    recognise, taken = shortcut.recognise, []

    def send(path, headers, body, recogniser):
        monkeypatch.setattr(shortcut, "recognise", recogniser)
        response = http.post(path, headers=present(headers), content=json.dumps(present(body)))
        kind = response.headers.get("content-type")
        return response.status_code, kind, response.json() if taken[-1] else response.text

    def noting(*request):
        taken.append(recognise(*request))
        return taken[-1]

    def compare(headers, body, path="/mcp/ventes"):
        answer = send(path, headers, body, noting)
        assert answer[0] < 500
        if taken[-1]:
            assert answer == send(path, headers, body, lambda *request: None), (headers, body)
        return bool(taken[-1])

    with httpx2.Client(base_url=server, headers={"Authorization": f"Bearer {member.key}"}, trust_env=False) as http:
        http.timeout = 60
        yield compare


def test_every_well_formed_call_takes_the_shortcut_and_gets_the_sdks_answer(compare):
    for version in (MODERN, *HANDSHAKES):
        for name, arguments in CALLS:
            assert compare(*well_formed(version, name, arguments))
        for name in ("ventes__price", "mes-achats__price", "find_tools"):
            assert compare(*well_formed(version, name, {"sku": "A1"}), "/mcp")


def test_an_odd_request_is_left_to_the_sdk_or_gets_its_answer(compare):
    for version in (MODERN, HANDSHAKES[0]):
        for name, value in ((name, value) for name, values in ODD_HEADERS.items() for value in [ABSENT, *values]):
            headers, body = well_formed(version, *CALLS[0])
            compare({**headers, name: value}, body)
        for (part, name), value in ((place, value) for place in PLACES for value in ODD_VALUES):
            headers, body = well_formed(version, *CALLS[0])
            changed = body if part == "body" else body["params"]
            (changed.setdefault("_meta", {}) if part == "_meta" else changed)[name] = value
            compare(headers, body)

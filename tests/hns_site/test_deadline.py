"""Clients that take their time, against a clock that is sped up."""

import asyncio
import select
import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest

from apps.mcp_server import addresses
from hns_site import deadline
from tests.support.bearers import mcp


@pytest.fixture
def client(server, settings, monkeypatch):
    monkeypatch.setattr(deadline, "TICK_SECONDS", 0.05)
    settings.HNS_REQUEST_SECONDS = 0.5
    with socket.create_connection(("127.0.0.1", urlsplit(server).port), timeout=60) as client:
        yield client


def head(path, length, key=""):
    fields = f"Host: 127.0.0.1\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json\r\nAccept: */*"
    return f"POST {path} HTTP/1.1\r\n{fields}\r\nContent-Length: {length}\r\n\r\n".encode()


def drip(client, pieces):
    """Until the server has something to say."""
    for piece in pieces:
        if select.select([client], [], [], 0.03)[0]:
            break
        client.sendall(piece)


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response.status, response.read().decode()


@pytest.mark.parametrize(
    ("start", "piece"),
    [(b"", b""), (b"GET / HTTP/1.1\r\nCookie: ", b"a"), (head("/mcp", 9000), b" "), (head("/sign-in/", 9000), b"a")],
    ids=["silence", "headers", "a call's body", "a form"],
)
def test_a_request_that_trickles_in_is_closed(client, start, piece):
    client.sendall(start)

    drip(client, [piece] * 2000)

    status, message = answer(client)
    assert (status, "HNS_REQUEST_SECONDS" in message) == (408, True)


def test_a_large_request_may_take_longer_for_as_long_as_it_keeps_coming(client, member):
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    padding = [b" " * deadline.BYTES_A_SECOND] * 30
    client.sendall(head("/mcp", len(b"".join(padding) + body), member.key))

    drip(client, [*padding, body])

    assert answer(client)[0] == 200


def test_the_time_that_an_answer_takes_does_not_count(client, server, pipeline, member, monkeypatch):
    async def slowly(*arguments):
        await asyncio.sleep(1)
        return {}

    monkeypatch.setattr(addresses, "call_tool", slowly)

    assert mcp(server, member.key).status_code == 200

"""Knocking at both doors with a key or a token, and moving the clock that decides whether it still works."""

from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from unittest import mock

import httpx2
from django.utils import timezone
from rest_framework.test import APIClient

STATUS = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "data_status"}}


@cache
def http():
    # Making a client loads the certificate store, which takes longer than most of these tests.
    return httpx2.Client(trust_env=False, timeout=60, limits=httpx2.Limits(max_keepalive_connections=0))


def headers(secret, user=None):
    return {"Authorization": f"Bearer {secret}", **({} if user is None else {"X-HNS-User": user})}


def mcp(server, secret, pipeline="ventes", user=None):
    sent = {"Accept": "application/json, text/event-stream", **headers(secret, user)}
    url = f"{server}/mcp/{pipeline}".removesuffix("/")
    return http().post(url, json=STATUS, headers={k: v.encode() for k, v in sent.items()})


def call_at(url, secret, tool, arguments):
    """The result, or the protocol's error."""
    body = STATUS | {"params": {"name": tool, "arguments": arguments}}
    answer = http().post(url, json=body, headers=headers(secret)).raise_for_status().json()
    return answer.get("result") or answer["error"]


def names_at(url, secret):
    answer = http().post(url, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers(secret))
    return [tool["name"] for tool in answer.raise_for_status().json()["result"]["tools"]]


def rest(secret, user=None):
    return APIClient(headers=headers(secret, user))


def doors(server, secret, pipeline="ventes", user=None):
    """The status with which MCP and REST both answer."""
    over_rest = rest(secret, user).post(f"/api/pipelines/{pipeline}/tools/data_status/").status_code
    assert mcp(server, secret, pipeline, user).status_code == over_rest
    return over_rest


@contextmanager
def later(**delay):
    now = timezone.now
    with mock.patch("django.utils.timezone.now", side_effect=lambda: now() + timedelta(**delay)):
        yield

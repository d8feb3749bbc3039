"""The official conformance suite, which needs Node.js 22: `make test-conformance`."""

import io
import json
import re
from pathlib import Path

import pytest

from apps.core.actors import SYSTEM
from apps.datasets.nodes import create_node
from apps.mcp_server import endpoint
from apps.mcp_server.common import CommonAddress
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from apps.sandbox import archive
from apps.sandbox.config import Limits

pytestmark = pytest.mark.conformance

HERE = Path(__file__).parent
MODERN, HANDSHAKE = "2026-07-28", "2025-11-25"
EITHER = ["tools-list", "tools-call-simple-text", "tools-call-error", "dns-rebinding-protection"]
SCENARIOS = {
    HANDSHAKE: ["server-initialize", "ping", "server-sse-multiple-streams", *EITHER],
    MODERN: ["server-stateless", "http-header-validation", "caching", "server-sse-multiple-streams", *EITHER],
}
# These ask for prompts, resources, or a tool that needs something of the client. HNS has none.
NOT_OFFERED = {
    "sep-2549-prompts-list-caching-hints",
    "sep-2549-resources-list-caching-hints",
    "sep-2549-resources-templates-list-caching-hints",
    "sep-2575-missing-capability-http-400",
    "sep-2575-server-rejects-undeclared-capability",
}


@pytest.fixture
def with_key(server, pipeline, member, monkeypatch):
    version, _ = upload_package(actor=SYSTEM, content=io.BytesIO(archive.pack(HERE / "package", Limits())))
    approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
    create_node(actor=SYSTEM, pipeline=pipeline, package=version.package, slug="conformance")
    member.call("test_simple_text")  # one check does not wait for a worker to start
    serve = endpoint.endpoint

    async def adding_key(scope, receive, send):  # the suite cannot be given a header
        headers = [*scope["headers"], (b"authorization", f"Bearer {member.key}".encode())]
        await serve({**scope, "headers": headers}, receive, send)

    monkeypatch.setattr(endpoint, "endpoint", adding_key)
    # Nor can it be told a tool's name.
    route = CommonAddress._route
    monkeypatch.setattr(CommonAddress, "_route", lambda self, name: route(self, re.sub("^(?=test_)", "ventes__", name)))


@pytest.mark.parametrize(("protocol", "scenario"), [(key, name) for key, names in SCENARIOS.items() for name in names])
def test_a_scenario_of_the_official_suite_on_both_kinds_of_address(
    server, with_key, start_node, protocol, scenario, tmp_path
):
    for kind, path in {"own": "/mcp/ventes", "common": "/mcp"}.items():
        options = ["--scenario", scenario, "--spec-version", protocol, "--output-dir", tmp_path / kind]

        printed = start_node("node_modules/.bin/conformance", "server", "--url", server + path, *options).communicate()

        checks = [check for file in (tmp_path / kind).rglob("checks.json") for check in json.loads(file.read_text())]
        assert checks, printed
        assert {check["id"] for check in checks if check["status"] == "FAILURE"} <= NOT_OFFERED, printed[0]

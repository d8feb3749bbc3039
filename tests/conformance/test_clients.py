"""Other people's MCP clients, which need Node.js 22: `make test-conformance`."""

import json

import pytest

from tests.support.bearers import http
from tests.support.pages import form_of

pytestmark = pytest.mark.conformance


@pytest.fixture(autouse=True)
def issuer(server, settings):
    settings.OAUTH2_PROVIDER = settings.OAUTH2_PROVIDER | {"OIDC_ISS_ENDPOINT": server}


def printed_by(process):
    output, errors = process.communicate()
    assert process.returncode == 0, output + errors
    return json.loads(output)


def tell(process, line):
    print(line, file=process.stdin, flush=True)


def ask(process, line):
    tell(process, line)
    return json.loads(process.stdout.readline() or pytest.fail(process.stderr.read()))


def allow(member, consent_page):
    """The callback address, with its code."""
    return form_of(member.pages.get(consent_page.strip()), "allow").send(allow="").url


def total_in(result):
    return result["structuredContent"]["result"]["total"]


@pytest.mark.parametrize(("mode", "protocol"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_typescript_client_lists_and_calls(server, node, member, start_node, mode, protocol):
    seen = printed_by(start_node("client.js", f"{server}/mcp/ventes", member.key, mode))

    assert (seen["protocol"], seen["instructions"]) == (protocol, "Quote only prices that a tool returned.")
    assert {"price", "data_status"} <= set(seen["tools"])
    assert seen["found"]["structuredContent"] == member.call(sku="A1", quantity=3).json()
    assert seen["missing"]["isError"]


def test_with_one_consent_the_typescript_client_calls_two_pipelines(server, purchases, admin, member, start_node):
    client = start_node("oauth_client.js", f"{server}/mcp")

    tell(client, allow(member, client.stdout.readline() or pytest.fail(client.stderr.read())))

    assert [total_in(ask(client, f"{slug}__price")) for slug in ("ventes", "achats")] == ["10.00", "6.00"]
    admin.patch("users/member/", teams=["Ventes"])
    assert ask(client, "achats__price") == {"code": -32602}


def test_the_inspector_finds_the_schemas_portable_and_calls_a_tool(server, node, member, start_node, settings):
    def inspect(*options):
        key = ["--header", f"Authorization: Bearer {member.key}"]
        return printed_by(start_node("node_modules/.bin/mcp-inspector", "--cli", f"{server}/mcp", *options, *key))

    assert inspect("--method", "tools/list", "--strict")["tools"][0]["name"] == "ventes__price"

    settings.HNS_MCP_LISTED_TOOLS = 0
    assert inspect("--method", "tools/list", "--strict")["tools"][0]["name"] == "find_tools"
    relayed = ["--tool-name", "call_tool", "--tool-arg", "name=ventes__price", 'arguments={"sku": "A1", "quantity": 3}']
    assert total_in(inspect("--method", "tools/call", *relayed)) == "30.00"


def test_mcp_remote_signs_in_and_relays_for_a_client_that_speaks_only_stdio(server, node, member, start_node):
    proxy = start_node("node_modules/.bin/mcp-remote", f"{server}/mcp", "--host", "127.0.0.1", "--auth-timeout", "120")

    def request(method, **params):
        return ask(proxy, json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}))["result"]

    http().get(allow(member, next(line for line in proxy.stderr if line.startswith(f"{server}/oauth/authorize"))))

    request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "desktop", "version": "1"})
    tell(proxy, json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
    assert request("tools/list")["tools"][0]["name"] == "ventes__price"
    assert total_in(request("tools/call", name="ventes__price", arguments={"sku": "A1"})) == "10.00"

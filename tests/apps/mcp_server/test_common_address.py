"""`/mcp` with a key. Its consent is in tests/apps/oauth."""

import re
from itertools import product

import pytest
from mcp import MCPError

from apps.accounts.services import create_key
from apps.core.actors import SYSTEM
from apps.datasets.nodes import create_node
from apps.mcp_server.names import common_name
from apps.pipelines.models import Call
from apps.pipelines.services import create_pipeline
from tests.support.agents import McpAgent
from tests.support.bearers import call_at, names_at
from tests.support.people import NODE
from tests.support.services import WebhookReceiver, add_webhook
from tests.support.waiting import eventually

VENTES = ["ventes__price", "ventes__references", "ventes__data_status"]
ACHATS = [name.replace("ventes", "achats") for name in VENTES]


@pytest.fixture
def call(server, member):
    return lambda tool, /, **arguments: call_at(f"{server}/mcp", member.key, tool, arguments)


def test_one_address_serves_each_pipeline_from_its_own_data_and_logs_the_call_there(server, purchases, member):
    async def work(client):
        answers = [await client.call_tool(f"{slug}__price", {"sku": "A1"}) for slug in ("ventes", "achats")]
        status = await client.call_tool("achats__data_status")
        return client.instructions, (await client.list_tools()).tools, answers, status.structured_content["result"]

    instructions, tools, answers, status = McpAgent(f"{server}/mcp", member.key).session(work)

    assert "# Ventes (ventes__…)\nQuote only prices that a tool returned." in instructions
    assert [tool.name for tool in tools] == ACHATS + VENTES
    assert tools[0].description.startswith("[Achats] Exact price")
    assert [answer.structured_content["result"]["total"] for answer in answers] == ["10.00", "6.00"]
    assert status["nodes"][0]["tools"] == ACHATS[:2]
    eventually(lambda: Call.objects.count() == 2)
    assert set(Call.objects.values_list("pipeline__slug", "tool", "caller", "door")) == {
        (slug, "price", "member", "mcp") for slug in ("ventes", "achats")
    }


def test_leaving_a_team_removes_its_tools_on_the_next_call_and_renames_no_other(server, purchases, admin, member, call):
    assert "structuredContent" in call("achats__price", sku="A1")

    admin.patch("users/member/", teams=["Ventes"])

    assert call("achats__price", sku="A1")["code"] == call("absent__price", sku="A1")["code"] == -32602
    assert call("call_tool", name="achats__price", arguments={"sku": "A1"})["isError"]
    assert "achats" not in str(call("find_tools", query="price")) + str(call("find_tools", pipeline="acha"))
    assert names_at(f"{server}/mcp", member.key) == VENTES


def test_a_key_reaches_no_more_here_than_at_each_pipelines_address(server, purchases, editor, member, outsider, call):
    limited = create_key(actor=SYSTEM, user=member.user, pipelines=[purchases])[1]
    assert names_at(f"{server}/mcp", limited) == ACHATS
    assert call_at(f"{server}/mcp", limited, "ventes__price", {"sku": "A1"})["code"] == -32602
    assert names_at(f"{server}/mcp", outsider.key) == []

    for change in ({"hidden_tools": ["price"]}, {"hidden_tools": [], "is_public": False}):
        editor.patch(f"{NODE}/", **change)
        with pytest.raises(ExceptionGroup) as refusal:
            McpAgent(f"{server}/mcp", member.key).call("ventes__price", sku="A1")
        assert refusal.group_contains(MCPError, match="no tool named 'ventes__price'")


def test_names_are_short_distinct_and_acceptable_to_every_model():
    slugs = ["a", "A", "a_", "a__b", "a-b", "a_b", "_", "-", "2027", "p2027", "x" * 20, "x" * 21, "x" * 49 + "y"]
    tools = ["b", "_b", "b__c", "c", "t" * 26, "t" * 27, "t" * 48, "t" * 47 + "u"]

    names = [common_name(slug, tool) for slug, tool in product(slugs, tools)]

    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[A-Za-z][\w-]{0,47}", name) for name in names)
    # Clients remember what a person has allowed by these names.
    assert (
        common_name("conditions-commerciales-2027", "search_remises_par_client_et_famille")
        == "conditions-co_62747a__search_remises_par_8045eb"
    )


def test_a_shortened_name_is_called_like_any_other(server, node, sales, member, call):
    pipeline = create_pipeline(actor=SYSTEM, slug="conditions-commerciales-2027", name="Conditions", teams=[sales])
    create_node(actor=SYSTEM, pipeline=pipeline, package=node.package, slug="tarifs", prefix="tarifs_des_grossistes")

    name = names_at(f"{server}/mcp", member.key)[0]

    assert name.startswith("conditions-co_62747a__tarifs_des_grossist_")
    assert call(name, sku="A1")["structuredContent"]["result"] == {"total": "10.00"}


def test_past_the_set_number_of_tools_one_is_found_and_then_called(server, purchases, member, settings, call):
    settings.HNS_MCP_LISTED_TOOLS = 6
    assert len(names_at(f"{server}/mcp", member.key)) == 6
    settings.HNS_MCP_LISTED_TOOLS = 5
    tools = McpAgent(f"{server}/mcp", member.key).tools()
    assert list(tools) == ["find_tools", "call_tool"]
    assert "Achats (achats), Ventes (ventes)" in tools["find_tools"].description

    def find(**search):
        return call("find_tools", **search)["structuredContent"]["result"]

    found = find(query="the PRICES of vèntes", sessionId="n8n")
    best = found["tools"][0]
    assert (best["name"], best["input_schema"]["required"]) == ("ventes__price", ["sku"])
    assert found["instructions"]["ventes"] == "Quote only prices that a tool returned."
    assert find(query="combien coûte")["other_tools"] == find()["other_tools"] == ACHATS + VENTES
    assert [tool["name"] for tool in find(pipeline="achats")["tools"]] == ACHATS

    direct = call("ventes__price", sku="A1")
    assert direct["structuredContent"]["result"] == {"total": "10.00"}
    for arguments in ({"sku": "A1"}, '{"sku": "A1"}'):
        assert call(best["call_with"], name=best["name"], arguments=arguments) == direct
    assert "sku: Unknown argument" in call("call_tool", name=best["name"], sku="A1")["content"][0]["text"]


def test_what_may_change_something_is_never_called_through_the_tool_that_only_reads(
    server, pipeline, member, settings, call
):
    settings.HNS_MCP_LISTED_TOOLS = 0
    with WebhookReceiver() as receiver:
        add_webhook(settings, pipeline, receiver, is_public=True)
        tools = McpAgent(f"{server}/mcp", member.key).tools()
        asked = {"name": "ventes__notify", "arguments": {"text": "Bonjour"}}

        assert "call it with call_action" in call("call_tool", **asked)["content"][0]["text"]
        assert not call("call_action", **asked)["isError"]

    assert receiver.arguments == [{"text": "Bonjour"}]
    assert [tool.annotations.read_only_hint for tool in tools.values()] == [True, True, False]

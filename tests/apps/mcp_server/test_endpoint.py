import json
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.db.backends.utils import CursorWrapper

from apps.core import loop
from apps.pipelines.models import Call
from tests.support.agents import McpAgent
from tests.support.people import NODE, PIPELINE
from tests.support.site import eventually

MISBEHAVING = '''
import os, time

@hns.tool
def misbehave(db: hns.Database, how: str) -> str:
    """Goes wrong."""
    if how == "bug":
        print("a private remark")
        raise ValueError("a private detail")
    if how == "crash":
        os.abort()
    if how == "sleep":
        time.sleep(1)
    while how == "loop":
        pass
    return "x" * (2**21 if how == "flood" else 1) * (2**32 if how == "hog" else 1)
'''


@pytest.fixture
def post(server, node, member):
    def post(tool="price", arguments=None, *, path="ventes", method="POST", **headers):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments or {"sku": "A1"}},
        }
        headers = {"Authorization": f"Bearer {member.key}", "Accept": "application/json, text/event-stream", **headers}
        return httpx2.request(method, f"{server}/mcp/{path}", json=body, headers=headers, timeout=60, trust_env=False)

    return post


def error_of(response):
    result = response.json()["result"]
    assert result["isError"]
    return result["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_gets_instructions_tools_and_a_result_with_its_receipt(server, node, member, mode):
    async def work(client):
        return (
            client.instructions,
            await client.list_tools(),
            await client.call_tool("price", {"sku": "A1", "quantity": 3}),
        )

    instructions, listed, result = McpAgent(f"{server}/mcp/ventes", member.key, mode=mode).session(work)

    assert instructions == "Quote only prices that a tool returned."
    assert listed.tools[0].input_schema["required"] == ["sku"]
    assert json.loads(result.content[0].text) == result.structured_content == member.call(sku="A1", quantity=3).json()


def test_data_status_gives_instructions_to_all_and_the_upload_page_to_writers(server, node, member, writer):
    status = member.status()

    assert status["instructions"] == "Quote only prices that a tool returned."
    assert status["data"]["version"] == 0
    assert "upload_url" not in status
    assert writer.status()["upload_url"] == server + node.get_upload_url()


def test_arguments_are_checked_by_name_and_type(post):
    assert "quantty" in error_of(post(arguments={"sku": "A1", "quantty": 3}))
    assert "quantity" in error_of(post(arguments={"sku": "A1", "quantity": "many"}))
    assert "HNS_MAX_ARGUMENTS_MB" in error_of(post(arguments={"sku": "A" * 2**20}))
    assert error_of(post(arguments={"sku": "Z9"})) == "No product has the reference Z9."
    for left_out in (None, ""):
        lenient = post(arguments={"sku": "A1", "quantity": left_out}).json()["result"]
        assert lenient["structuredContent"]["result"] == {"total": "10.00"}
    assert post("prix").json()["error"]["code"] == -32602


def test_what_n8n_adds_is_ignored_and_not_logged_but_a_misspelt_argument_is_refused(post):
    added = {"sessionId": "1f", "action": "sendMessage", "chatInput": "Le prix de A1 ?", "toolCallId": "call_1"}

    assert post(arguments={"sku": "A1", **added}).json()["result"]["structuredContent"]["result"] == {"total": "10.00"}

    assert eventually(Call.objects.first).arguments == '{"sku": "A1"}'
    assert "Did you mean quantity?" in error_of(post(arguments={"sku": "A1", "quantty": 3, **added}))


def test_only_members_with_a_key_get_in_and_only_by_the_servers_own_name(post, server, outsider):
    assert post(Origin=server).status_code == post(path="ventes/").status_code == 200
    assert post(Host="attacker.example").status_code == 421
    assert post(Origin="https://attacker.example").status_code == post(Origin="null").status_code == 403
    assert post(method="GET").status_code == 405
    for header in ("", "Bearer", f"Bearer hns_{'a' * 43}"):
        refusal = post(Authorization=header)
        assert (refusal.status_code, refusal.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
    unseen, missing = post(Authorization=f"Bearer {outsider.key}"), post(path="achats")
    assert (unseen.status_code, unseen.json()) == (404, missing.json())


@pytest.mark.parametrize(("path", "tool"), [("ventes", "price"), ("", "ventes__price")])
def test_the_known_assistants_and_those_of_the_setting_may_send_their_origin(post, settings, path, tool):
    settings.HNS_MCP_ORIGINS = [*settings.HNS_MCP_ORIGINS, "https://chat.example.com"]
    for origin in ("https://claude.ai", "https://chatgpt.com", "https://chat.example.com"):
        answer = post(tool, path=path, Origin=origin)
        assert (answer.json()["result"]["isError"], answer.headers["Access-Control-Allow-Origin"]) == (False, origin)
    for origin in ("http://claude.ai", "https://claude.ai.example", "https://claude.ai:8443"):
        refusal = post(tool, path=path, Origin=origin)
        assert (refusal.status_code, refusal.headers.get("Access-Control-Allow-Origin")) == (403, None)


def test_a_change_of_rights_holds_on_the_very_next_call(post, admin, member):
    assert "result" in post().json()
    admin.patch(f"{NODE}/", hidden_tools=["price"])
    assert "error" in post().json()
    admin.patch(f"{PIPELINE}/", teams=[])
    assert post().status_code == 404
    admin.patch("users/member/", is_active=False)
    assert post().status_code == 401


@pytest.mark.parametrize(("path", "tool"), [("ventes", "price"), ("", "ventes__price")])
def test_a_warm_call_uses_no_orm(post, monkeypatch, path, tool):
    post(tool, path=path)
    eventually(Call.objects.exists)
    queries, execute = [], CursorWrapper._execute
    monkeypatch.setattr(
        CursorWrapper, "_execute", lambda self, sql, *rest: queries.append(sql) or execute(self, sql, *rest)
    )

    assert not post(tool, path=path).json()["result"]["isError"]

    assert [sql for sql in queries if "SELECT" in sql and "accounts_apikey" not in sql] == []


def test_a_tool_that_goes_wrong_gives_an_error_and_the_next_call_works(post, release, limit, editor, workers):
    release("2.0.0", extra=MISBEHAVING)
    workers.settle()
    limit(call_seconds=2)
    loop.run(loop.close())

    for how, words in [
        ("loop", "HNS_CALL_SECONDS"),
        ("hog", "HNS_CALL_MEMORY_MB"),
        ("flood", "HNS_MAX_RESULT_MB"),
        ("crash", ""),
        ("bug", ""),
    ]:
        message = error_of(post("misbehave", {"how": how}))
        assert words in message
        assert "private" not in message
        assert not post().json()["result"]["isError"]

    eventually(lambda: Call.objects.count() == 10)
    good, bug = editor.get(f"{PIPELINE}/calls/").json()["results"][:2]
    assert (good["caller"], good["door"], good["arguments"], good["data_version"]) == (
        "member",
        "mcp",
        '{"sku": "A1"}',
        1,
    )
    assert "a private remark" in bug["log"]
    assert "a private detail" in bug["log"]


def test_past_the_queues_bound_the_answer_is_503(post, release, limit, workers):
    release("2.0.0", extra=MISBEHAVING)
    workers.settle()
    limit(warm_workers=1, waiting_calls=1)
    loop.run(loop.close())

    with ThreadPoolExecutor(5) as callers:
        responses = list(callers.map(lambda _: post("misbehave", {"how": "sleep"}), range(5)))

    assert {(response.status_code, response.headers.get("Retry-After")) for response in responses} == {
        (200, None),
        (503, "1"),
    }

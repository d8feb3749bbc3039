import json

import pytest

from apps.accounts.services import create_team
from apps.core.actors import SYSTEM
from apps.pipelines.calls import call_tool_blocking
from apps.pipelines.models import Door
from apps.pipelines.snapshot import take_snapshot
from apps.pipelines.sources import CallContext, ToolError
from tests.support import comptoir, scenarios
from tests.support.agents import McpAgent
from tests.support.models import calls, llm, says  # noqa: F401
from tests.support.node_pages import node_url
from tests.support.pages import forms_of, text_of
from tests.support.people import NODE, PIPELINE, Person

SECRETS = ("cost", "Coût", "margin", "54321")


@pytest.fixture
def node(pipeline):
    return comptoir.place(pipeline)


@pytest.fixture
def buyer(node, sales, admin):
    buyer = Person("buyer", teams=[sales, create_team(actor=SYSTEM, name="Buyers")])
    assert admin.patch(f"{NODE}/", audiences={"buying": ["Buyers"]}).json()["audiences"] == {"buying": ["Buyers"]}
    return buyer


def skus(person):
    return [row["sku"] for row in person.call("search_goods").json()["result"]["rows"]]


def leaked(*seen):
    return [secret for secret in SECRETS if secret in json.dumps(seen, ensure_ascii=False, default=str)]


def test_by_default_an_audience_has_nobody_not_even_editors_and_administrators(node, member, editor, admin):
    assert editor.get(f"{NODE}/").json()["audiences"] == {}
    for person in (member, editor, admin):
        assert person.tools() == ["get_goods", "search_goods", "total_goods", "data_status"]
        assert person.call("margin", sku="A1").status_code == 404


def test_a_restriction_holds_at_every_door_and_a_change_of_team_on_the_next_call(server, buyer, member, admin):
    admin.hand_in(comptoir.csv("6,154321"))
    for address, prefix in [(f"{server}/mcp/ventes", ""), (f"{server}/mcp", "ventes__")]:
        agent = McpAgent(address, member.key)
        assert leaked(agent.tools(), agent.call(f"{prefix}search_goods"), agent.call(f"{prefix}data_status")) == []
    assert leaked(member.get(f"{PIPELINE}/tools/").json(), member.pages.get("/").text) == []
    assert "last_change" not in member.status()
    assert "cost" in McpAgent(f"{server}/mcp/ventes", buyer.key).tools()["search_goods"].description
    assert buyer.call("margin", sku="A1").json()["result"] == {"margin": "3.845679"}

    admin.patch("users/buyer/", teams=["Ventes"])
    assert (buyer.call("margin", sku="A1").status_code, skus(buyer)) == (404, ["D4"])


def test_rows_go_by_user_name_address_team_and_alias(node, member, writer, editor, admin):
    assert (skus(member), skus(writer)) == (["A1", "D4"], ["D4", "E5"])
    admin.patch("users/member/", email="Member@example.com")
    assert editor.patch(f"{NODE}/", aliases={"LM": {"user": "member"}}).json()["aliases"] == {"lm": {"user": "member"}}
    assert skus(member) == ["A1", "B2", "C3", "D4"]
    editor.patch(f"{NODE}/", aliases={"LM": {"team": "Ventes"}})
    assert skus(writer) == ["B2", "D4", "E5"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"audiences": {"buyin": ["Ventes"]}}, "Its audiences are: buying."),
        ({"audiences": {"buying": ["Board"]}}, "not one of the pipeline's teams"),
        ({"aliases": {"LM": {"user": "outsider"}}}, "does not use this pipeline"),
        ({"aliases": {"LM": {}}}, "either a user or a team"),
    ],
)
def test_a_choice_that_could_not_work_is_refused(node, editor, outsider, values, message):
    create_team(actor=SYSTEM, name="Board")
    refusal = editor.patch(f"{NODE}/", **values)
    assert (refusal.status_code, message in json.dumps(refusal.json(), ensure_ascii=False)) == (400, True)


def test_an_agent_and_a_scenario_act_as_whoever_started_them(llm, pipeline, buyer, member, editor):  # noqa: F811
    llm.add_agent(pipeline)
    llm.behave = lambda request: says("Done.") if request.results else calls("get_goods", sku="A1")
    member.launch()
    assert (len(llm.requests[-1].results), leaked([request.body for request in llm.requests])) == (1, [])
    buyer.launch()
    assert llm.requests[-1].results[0]["result"]["cost"] == "6.54321"

    step = scenarios.quote(tool="margin")
    scenarios.publish(editor, scenarios.document(scenarios.job("main", step), allowed_connectors=["tarifs"]))
    assert [scenarios.start(person)["status"] for person in (buyer, member)] == ["succeeded", "failed"]


def test_a_broken_file_in_the_folder_is_not_quoted_to_callers(node, watch, local_folder, member, editor):
    watch(local_folder).put("tarifs.csv", comptoir.csv("about 54321"))
    assert "54321" in editor.check_now()["message"]
    answer = member.call("get_goods", sku="A1").json()
    assert ("has errors" in answer["message"], leaked(answer, member.status())) == (True, [])


def test_python_code_that_is_told_who_calls_keeps_nothing_from_one_caller_for_the_next(pipeline, member, writer, admin):
    code = "import hns\nseen = []\n@hns.tool\ndef who(caller: hns.Caller, word: str):\n"
    code += "    seen.append(word)\n    return [caller.username, caller.teams, caller.audiences, seen]"
    comptoir.place(pipeline, code=code)
    admin.patch(f"{NODE}/", audiences={"night": ["Ventes"]})
    assert member.call("who", word="a").json()["result"] == ["member", ["Ventes"], ["night"], ["a"]]
    assert writer.call("who", word="b").json()["result"] == ["writer", ["Ventes"], ["night"], ["b"]]
    assert member.call("who", word="c", caller={"username": "writer"}).status_code == 422


def test_an_editor_reads_who_gets_what_chooses_and_tries_it_as_a_member(node, member, editor, sales):
    said = text_of(editor.pages.get(node_url(node)), "#audiences")
    assert "Only this audience gets the column “Coût” of goods, all the rows of goods, the tool margin." in said
    page = editor.pages.get(node_url(node, "audiences"))
    [form] = forms_of(page)
    strays = {label.text: label["for"].removeprefix("id_") for label in form.element.select("label[for^=id_alias]")}
    assert sorted(strays) == ["LM", "member@example.com", "writer"]

    def tried(tool, person):
        address = f"/admin/datasets/node/try/ventes/{tool}/?as={person.user.pk if person else ''}"
        return text_of(editor.pages.post(address, {"json": '{"sku": "B2"}'}))

    assert "13" in tried("margin", None)
    assert "member does not get the tool margin" in tried("margin", member)
    assert "No row of goods" in tried("get_goods", member)
    form.send(**{strays["LM"]: f"user-{member.user.pk}"})
    assert ("LM" in tried("get_goods", member), "Coût" in tried("get_goods", member)) == (True, False)
    assert "Someone changed this" in text_of(form.send(**{"teams-buying": sales.pk}))
    assert member.call("margin", sku="A1").status_code == 404


def test_work_that_started_before_a_restriction_cannot_go_on_without_it(node, pipeline, member, workers):
    context = CallContext(member.actor, Door.REST, pins=take_snapshot(pipeline).pins())

    def update(version, old="", new=""):
        comptoir.place(pipeline, manifest=comptoir.MANIFEST.replace("1.0.0", version).replace(old, new))
        workers.settle()
        return call_tool_blocking("ventes", "get_goods", {"sku": "A1"}, context)["result"]

    assert update("1.1.0")["price"] == "10"
    with pytest.raises(ToolError, match="Start again"):
        update("1.2.0", 'price = { type = "number" }', 'price = { type = "number", only_for = "buying" }')


def test_only_editors_are_told_how_far_a_restricted_column_moved(pipeline, editor, writer):
    comptoir.place(pipeline, manifest=comptoir.MANIFEST.replace('rows_of = "seller"\nall_rows_for = "buying"', ""))
    editor.patch(f"{NODE}/", writer_users=["writer"])
    dearer = comptoir.csv("13,08642").replace(b";20;", b";21;")
    in_cents = dearer.replace(b";9\n", b";900\n").replace(b";8\n", b";800\n")

    assert "Rows: 1 changed, largest +5 %." in writer.hand_in(dearer)["message"]
    assert "Rows: 2 changed, largest +100 %." in editor.get(f"{NODE}/versions/2/").json()["summary"]

    held, again = writer.hand_in(in_cents), writer.hand_in(in_cents)
    assert (held["outcome"], leaked(held, again), "%" in held["message"] + again["message"]) == ("held", [], False)
    assert "Coût" in editor.get(f"{NODE}/versions/3/").json()["suspicion"]


@pytest.mark.recovery
def test_a_launch_does_not_quote_the_folders_file(llm, node, watch, local_folder, member, editor):  # noqa: F811
    llm.add_agent(node.pipeline)
    llm.behave = lambda request: says("Done.")
    folder = watch(local_folder)
    for outcome, content in [("held", comptoir.csv() + b"54321 is our floor\n"), ("failed", comptoir.csv("54321?"))]:
        folder.put("tarifs.csv", content)
        job = member.launch()
        assert job["trace"][0]["outcome"] == outcome
        assert "54321" not in str([job, *(request.body for request in llm.requests)])
        assert "54321" in editor.get(f"{NODE}/imports/").json()["results"][0]["message"]


def test_data_changes_and_data_status_are_the_same_whatever_she_may_not_see(node, member, editor, admin):
    """Two nodes end on the same file, and start from two that differ only in costs and in other people's rows."""
    admin.post(f"{PIPELINE}/nodes/", slug="twin", package="comptoir", prefix="twin")
    starts = {"tarifs": "B2;LM;21;1\nD4;Ventes;50;2\nF6;LM;5;3", "twin": "G7;writer;1;1\nD4;Ventes;50;9"}
    seen = []
    for slug, rows in starts.items():
        path = f"{PIPELINE}/nodes/{slug}"
        editor.patch(f"{path}/", history=True, hold="never")
        first = editor.hand_in(f"Sku;Seller;Price;Coût\n{rows}\n".encode(), node=path)["version"]
        editor.hand_in(comptoir.csv(1), node=path)
        changes = member.call("data_changes", node=slug, since_version=first).json()["result"]
        status = next(each for each in member.call("data_status").json()["result"]["nodes"] if each["node"] == slug)
        assert status.keys() == {"node", "package", "state", "instructions", "tools", "data", "history", "scheduled"}
        seen.append((changes | {"since": None}, status["data"]["info"]))

    assert seen[0] == seen[1]
    assert [(row["change"], row["row"]["sku"]) for row in changes["rows"]] == [("changed", "D4"), ("added", "A1")]

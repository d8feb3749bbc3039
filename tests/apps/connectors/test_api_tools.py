import base64
import gzip
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs

import pytest

from apps.accounts.services import change_team, create_key
from apps.connectors.arguments import check_arguments
from apps.connectors.errors import Declined, NotSent, OutcomeUnknown
from apps.core.actors import SYSTEM
from apps.core.errors import Refused
from apps.pipelines.calls import call_tool_blocking
from apps.pipelines.models import Door
from apps.pipelines.sources import CallContext, load_sources
from tests.apps.console.nodes.test_trying import TRY
from tests.support.models import calls, says
from tests.support.people import PIPELINE
from tests.support.services import HANG_UP, Answer, WebhookReceiver, add_webhook, connect
from tests.support.site import eventually

TOOLS = f"{PIPELINE}/outside-tools/"


def test_an_agent_sets_only_its_own_parameters_and_sees_only_the_selected_part(
    crm, service, attach, agent, editor, member
):
    service.answers["/api/orders/A%201"] = {"order": {"status": "shipped", "margin": 0.4}}
    editor.post(f"{PIPELINE}/arguments/", name="customer", type="integer")
    attach(
        path="/orders/{number}",
        selector="order.{status: status}",
        parameters=[
            {"name": "lines", "type": "integer", "description": "How many."},
            {"name": "tenant", "source": "fixed", "value": "acme"},
            {"name": "customer", "type": "integer", "source": "argument", "argument": "customer"},
            {"name": "who", "place": "header", "sent_as": "X-User", "source": "context", "context": "user"},
            {"name": "teams", "type": "array", "source": "context", "context": "teams"},
        ],
    )

    tool = agent.tools()["order"]
    assert tool.input_schema == {
        "type": "object",
        "properties": {"lines": {"type": "integer", "description": "How many."}, "number": {"type": "string"}},
        "required": ["number"],
    }
    assert (tool.annotations.read_only_hint, tool.annotations.open_world_hint) == (True, True)
    assert "needs the launch argument customer" in agent.error("order", number="A 1")

    agent.key = create_key(actor=SYSTEM, user=member.user, arguments={"customer": 42})[1]
    assert agent.result("order", number="A 1", lines="3", toolCallId="n8n") == {"status": "shipped"}
    assert service.last.query == {"lines": ["3"], "tenant": ["acme"], "customer": ["42"], "teams": ["Ventes"]}
    assert (service.last.headers["x-user"], service.last.headers["authorization"]) == (
        "member",
        "Bearer crm-token-1234",
    )

    assert "tenant: Unknown argument" in agent.error("order", number="A 1", tenant="other")
    assert "number: This argument is required" in agent.error("order")
    assert "- lines: " in agent.error("order", number="A 1", lines="many")
    assert len(service.received) == 1


def test_a_value_stays_a_value(crm, service, attach, member):
    service.answers["*"] = {}
    places = [{"name": "q", "place": "query"}, {"name": "note", "place": "header"}, {"name": "text"}]
    attach(method="POST", path="/orders/{number}/notes", body_format="form", parameters=places)

    tricky = "a&admin=1#?x {number}%é"
    assert member.call("order", number=tricky, q=tricky, note=tricky, text=tricky + "\r\n").status_code == 200
    assert service.last.path == "/api/orders/a%26admin%3D1%23%3Fx%20%7Bnumber%7D%25%C3%A9/notes"
    assert service.last.query == {"q": [tricky]}
    assert parse_qs(service.last.body.decode()) == {"text": [tricky + "\r\n"]}

    for number in ("..", ".", "../admin", "%2e%2e", "1/delete", "1\\delete", ""):
        assert "path" in member.call("order", number=number).json()["message"]
    assert "line break" in member.call("order", number="1", note="x\r\nX-Admin: 1").json()["message"]
    assert len(service.received) == 1


def test_a_renamed_team_is_sent_on_the_next_call_and_never_as_two(crm, service, attach, member):
    service.answers["*"] = {}
    tags = {"name": "tags", "type": "array", "comma_separated": True}
    attach(parameters=[{"name": "teams", "source": "context", "context": "teams"}, tags])
    team = member.user.teams.get()
    assert (member.call("order").status_code, service.last.query) == (200, {"teams": ["Ventes"]})
    assert "tags is sent between commas" in member.call("order", tags=["a,b"]).json()["message"]

    change_team(actor=SYSTEM, team=team, name="Export")
    assert (member.call("order").status_code, service.last.query) == (200, {"teams": ["Export"]})
    change_team(actor=SYSTEM, team=team, name="Export,Direction")
    assert "teams is sent between commas" in member.call("order").json()["message"]


def test_a_reply_is_neither_rewritten_nor_cut_in_silence(crm, service, attach, member):
    attach()
    for token in ("x+AGEAYgBj-", "~{<:Ky2;S{#,NpJ)l6HK!#~}"):
        service.answers["*"] = {"id": token}
        assert member.call("order").json() == {"result": {"id": token}}

    service.answers["*"] = Answer(b"Wrong. " * 500, 400)
    assert member.call("order").json()["message"].endswith("…")


def test_a_json_body_has_nested_fields_and_numbers_come_back_exact(crm, service, attach, member):
    exact = b'{"total": 19.90, "rate": 0.12345678901234567891, "odd": NaN, "name": "\\ud800"}'
    service.answers["*"] = Answer(exact, headers={"Content-Type": "application/json"})
    parameters = [
        {"name": "city", "sent_as": "/address/city"},
        {"name": "country", "sent_as": "/address/country", "source": "fixed", "value": "FR"},
        {"name": "tags", "type": "array", "sent_as": "/tags/*/name"},
    ]
    attach(method="PUT", parameters=parameters)

    result = member.call("order", city='Ly"on', tags=["a", "b"]).json()["result"]
    assert service.last.json == {"address": {"city": 'Ly"on', "country": "FR"}, "tags": [{"name": "a"}, {"name": "b"}]}
    assert result == {"total": 19.9, "rate": "0.12345678901234567891", "odd": "NaN", "name": "?"}


def test_failures_are_told_plainly_and_a_side_effect_is_never_repeated(crm, service, attach, agent):
    attach(method="POST", path="/{page}", timeout_seconds=60, max_reply_kb=1, selector="a")
    attach(name="impatient", method="POST", path="/{page}", timeout_seconds=2)
    context = CallContext(SYSTEM, Door.SCENARIO)
    bomb = Answer(gzip.compress(b" " * 500_000), headers={"Content-Encoding": "gzip"})
    cases = {
        "missing": (Answer({"error": "No such order"}, 404), Declined, '(HTTP 404). {"error": "No such order"}'),
        "denied": (Answer(status=401), Declined, "refused access"),
        "broken": (Answer(b"Traceback", 503), OutcomeUnknown, "crm failed (HTTP 503). The action may or may not"),
        "moved": (Answer(status=307, headers={"Location": "/api/other"}), OutcomeUnknown, "redirects elsewhere"),
        "done": (Answer(status=303, headers={"Location": "/api/receipt"}), OutcomeUnknown, "may or may not"),
        "cut": (HANG_UP, OutcomeUnknown, "connection broke"),
        "slow": (service.stall, OutcomeUnknown, "did not answer within 2 s"),
        "big": (bomb, OutcomeUnknown, "size limit of 1 kB"),
        "page": (Answer(b"<p>Sign in</p>"), OutcomeUnknown, "not JSON"),
    }
    for page, (answer, kind, words) in cases.items():
        service.answers[f"/api/{page}"] = answer
        with pytest.raises(kind) as failure:
            call_tool_blocking("ventes", "impatient" if page == "slow" else "order", {"page": page}, context)
        assert words in str(failure.value)
    assert [sent.path for sent in service.received if sent.method == "POST"] == [f"/api/{page}" for page in cases]

    assert "HTTP 503" in agent.error("order", page="broken")
    service.stop()
    with pytest.raises(NotSent, match="cannot be reached"):
        call_tool_blocking("ventes", "order", {"page": "x"}, context)
    assert "do not make up an answer" in agent.error("order", page="x")


def test_a_webhook_carries_ids_a_key_and_a_signature(settings, pipeline, agent):
    schema = {
        "type": "object",
        "properties": {"to": {"$ref": "#/$defs/who"}, "code": {"type": ["string", "null"], "pattern": "^(a|aa)+$"}},
        "required": ["to"],
        "$defs": {"who": {"type": "object", "properties": {"id": {"type": "integer", "exclusiveMinimum": 0}}}},
    }
    header = {"name": "X-Env", "place": "header", "source": "fixed", "value": "prod"}
    with WebhookReceiver() as receiver:
        add_webhook(settings, pipeline, receiver, parameters=[header], schema=schema, is_public=True)
        tool = agent.tools()["notify"]
        assert tool.input_schema["properties"]["to"]["properties"] == {"id": {"type": "integer", "minimum": 1}}
        assert tool.annotations.read_only_hint is False
        assert "- to.id: " in agent.error("notify", to={"id": 0})
        assert "- code: " in agent.error("notify", to={}, code="a" * 80 + "!")
        assert agent.result("notify", to={"id": 7}) == agent.result("notify", to={"id": 7}) == {"received": True}
        assert len({request.headers["idempotency-key"] for request in receiver.received}) == 2

        ids = {"session_id": "s", "conversation_id": "c", "agent_id": "a", "idempotency_key": "run:1"}
        call_tool_blocking("ventes", "notify", {"to": {}}, CallContext(SYSTEM, Door.SCENARIO, **ids))

    assert receiver.last.json == {"tool": "notify", "pipeline": "ventes", **ids, "arguments": {"to": {}}}
    assert (receiver.last.headers["idempotency-key"], receiver.last.headers["x-env"]) == ("run:1", "prod")
    assert receiver.last.is_signed_with()
    assert not receiver.last.is_signed_with("another secret")
    assert load_sources(pipeline)[0].passes_idempotency_key


def test_each_kind_of_credentials_signs_in_and_can_be_tested(crm, service, attach, admin, member):
    tokens = iter(["first-token", "second-token"])
    service.answers["/api/me"] = {}
    service.answers["/token"] = lambda request: (
        {"access_token": next(tokens), "expires_in": 3600}
        if b"client_secret=p%40ss" in request.body
        else Answer({}, 401)
    )
    attach(path="/me")

    def sent(header, /, **credentials):
        assert admin.patch("connections/crm/", **credentials).status_code == 200
        assert member.call("order").status_code == 200
        return service.last.headers[header]

    assert "give a path to test" in admin.post("connections/crm/test/").json()["message"]
    assert sent("x-key", auth="header", header="X-Key", test_path="/me") == "crm-token-1234"
    assert sent("authorization", auth="basic", username="zoé", secret="p@ss") == (
        "Basic " + base64.b64encode("zoé:p@ss".encode()).decode()
    )
    assert sent("authorization", auth="oauth", token_url=f"{service.url}/token", secret="p@ss") == "Bearer first-token"
    assert admin.post("connections/crm/test/").json() == {"ok": True, "message": "The connection works."}
    assert service.last.headers["authorization"] == "Bearer first-token"

    service.answers["/api/me"] = Answer(status=401)
    assert admin.post("connections/crm/test/").json() == {"ok": False, "message": "crm refused access (HTTP 401)."}
    service.answers["/api/me"] = {}
    assert sent("authorization") == "Bearer second-token"
    assert "No access token" in (
        admin.patch("connections/crm/", secret="wrong") and member.call("order").json()["message"]
    )


def test_withdrawing_a_grant_a_network_or_the_offer_acts_on_the_next_call(
    crm, service, attach, admin, editor, member, settings
):
    service.answers["*"] = {}
    key = f"outside:{attach() and crm.tools.get().pk}"
    assert member.call("order").status_code == 200

    editor.patch(f"{TOOLS}order/", is_public=False)
    assert (member.tools(), member.call("order").status_code) == (["data_status"], 404)
    attached = CallContext(member.actor, Door.AGENT, allowed_sources=frozenset({key}))
    assert call_tool_blocking("ventes", "order", {}, attached) == {"result": {}}

    settings.HNS_ALLOWED_NETWORKS = []
    editor.patch(f"{TOOLS}order/", is_public=True)
    assert "not public" in member.call("order").json()["message"]

    assert admin.patch("connections/crm/", pipelines=[]).status_code == 200
    assert member.call("order").status_code == 404
    assert "no longer granted" in editor.get(f"{TOOLS}order/").json()["problem"]
    assert "used by order" in admin.delete("connections/crm/").json()["message"]
    assert len(service.received) == 2


def test_mistaken_settings_are_refused_with_what_to_mend(crm, attach, admin, editor, node, settings, pipeline):
    connect(settings, pipeline, "http://127.0.0.1", "private", pipelines=[])
    fixed = {"source": "fixed", "value": "x"}
    for values, words in [
        ({"name": "price"}, "already has a tool named price"),
        ({"name": "data_status"}, "two tools named data_status"),
        ({"name": "Order"}, "lower case"),
        ({"connection": "private"}, "does not exist"),
        ({"path": "/../admin"}, "only what follows"),
        ({"path": "https://127.0.0.1/x"}, "only what follows"),
        ({"selector": "a..b"}, "JMESPath"),
        ({"max_reply_kb": 10**6}, "HNS_MAX_REPLY_MB"),
        ({"kind": "webhook", "method": "GET"}, "POST, PUT or PATCH"),
        ({"kind": "webhook", "schema": {"properties": {"a": {"$ref": "other.json"}}}}, "other.json"),
        ({"parameters": [{"name": "Host", "place": "header"}]}, "name of a header"),
        ({"parameters": [{"name": "a", "place": "body"}]}, "no body"),
        ({"parameters": [{"name": "a", "type": "integer", **fixed}]}, "Whole number"),
        ({"parameters": [{"name": "a", "secret": True, **fixed}]}, "from 4 to"),
        ({"parameters": [{"name": "a", "secret": True, "value": "hunter2"}]}, "source"),
        ({"parameters": [{"name": "a", "source": "argument", "argument": "b"}]}, "launch arguments"),
        ({"method": "POST", "parameters": [{"name": "a"}, {"name": "b", "sent_as": "/a/b", **fixed}]}, "overwrite a"),
        ({"method": "PUT", "parameters": [{"name": n, "sent_as": f"/all/*/{n}"} for n in "ab"]}, "overwrite a"),
        ({"parameters": [{"name": "a", "type": "array", "source": "fixed", "value": '["\\ud800"]'}]}, "List"),
    ]:
        response = editor.post(TOOLS, **{"kind": "api", "name": "order", "description": "An order.", **values})
        assert (response.status_code, words in str(response.json())) == (400, True), (values, response.json())
    for values, words in [
        ({"networks": "10.0.0.0/8"}, "HNS_ALLOWED_NETWORKS"),
        ({"networks": "intranet"}, "addresses or ranges"),
        ({"url": "http://user:password@127.0.0.1"}, "no password"),
        ({"url": "http://127.0.0.1:1"}, "enter the secret again"),
        ({"auth": "header"}, "need this field"),
        ({"secret": "clé secrète"}, "no accent"),
        ({"kind": "reader"}, "public pages only"),
    ]:
        response = admin.patch("connections/crm/", **values)
        assert (response.status_code, words in str(response.json())) == (400, True), (values, response.json())
    assert editor.get(TOOLS).json()["results"] == []
    assert editor.get("connections/").json()["results"] == [
        {"name": "crm", "kind": "api", "connector": None, "pipelines": ["ventes"]}
    ]


def test_launch_arguments_are_checked_and_a_key_has_the_last_word(crm, attach, editor, pipeline):
    editor.post(f"{PIPELINE}/arguments/", name="customer", type="integer", required=True)
    bound = type(SYSTEM)(None, "portal", arguments={"customer": 1, "for_another_pipeline": 2})

    assert check_arguments(pipeline, {"customer": "7"}, SYSTEM) == {"customer": 7}
    assert check_arguments(pipeline, {"customer": 7}, bound) == {"customer": 1}
    for given, words in [({}, "required"), ({"customer": True}, "integer"), ({"custmer": 1}, "custmer")]:
        with pytest.raises(Refused, match=words) as refusal:
            check_arguments(pipeline, given, SYSTEM)
        assert refusal.value.field == "arguments"

    attach(parameters=[{"name": "c", "source": "argument", "argument": "customer"}])
    assert "used by order" in editor.delete(f"{PIPELINE}/arguments/customer/").json()["message"]


def test_a_job_gives_its_arguments_to_a_tool_and_not_to_the_model(crm, service, attach, editor, member, pipeline, llm):
    service.answers["*"] = {}
    editor.post(f"{PIPELINE}/arguments/", name="customer", is_open_to_members=True)
    launched = {"name": "c", "source": "argument", "argument": "customer"}
    attach(parameters=[launched, {"name": "agent", "source": "context", "context": "agent"}])
    llm.add_agent(pipeline)
    llm.script(calls("order"), says("Done."))

    job = member.post(f"{PIPELINE}/jobs/?wait=60", message="My order?", arguments={"customer": "C-4217"}).json()
    assert (job["status"], service.last.query["c"]) == ("succeeded", ["C-4217"])
    assert service.last.query["agent"] != [""]
    assert "C-4217" not in str([request.body for request in llm.requests])


def test_a_stalled_service_holds_up_neither_package_tools_nor_other_connections(
    settings, pipeline, crm, service, attach, node, agent
):
    settings.HNS_CONNECTION_CALLS = 10
    service.answers |= {"/api/slow": service.stall, "/quick": {"quick": True}}
    attach(path="/slow", timeout_seconds=60)
    attach(name="impatient", path="/slow", timeout_seconds=1)
    attach(name="quick", connection=connect(settings, pipeline, service.url, "other").name, path="/quick")
    context = CallContext(SYSTEM, Door.AGENT)

    with ThreadPoolExecutor(40) as callers:
        waiting = [callers.submit(call_tool_blocking, "ventes", "order", {}, context) for _ in range(40)]
        eventually(lambda: len(service.received) == 10)
        assert agent.result("price", sku="A1")["total"]
        assert agent.result("quick") == {"quick": True}
        assert "HNS_CONNECTION_CALLS" in agent.error("impatient")
        assert (len(service.received), any(call.done() for call in waiting)) == (11, False)
        service.released.set()
    assert [call.result() for call in waiting] == [{"result": {"late": True}}] * 40


def test_a_sign_in_page_is_neither_a_result_nor_a_working_connection(crm, service, admin, attach, member):
    def moved(to):
        return Answer(status=302, headers={"Location": to})

    page = {"Content-Type": "text/html"}
    service.answers |= {
        "/api/named": moved("/account/login?next=/api/named"),
        "/account/login": {"message": "Please sign in."},
        "/api/scripted": moved("/portal"),
        "/portal": Answer(b"<div id=app></div>", headers=page),
        "/api/in_place": Answer(b'<html><input name="p" type="password">'),
        "/api/old": moved("/api/new"),
        "/api/new": {"total": 3},
        "/api/report": moved("/api/report/"),
        "/api/report/": Answer(b"<p>3</p>", headers=page),
    }
    attach(path="/{page}")

    for name in ("named", "scripted", "in_place"):
        assert re.search("sign.in", member.call("order", page=name).json()["message"])
        admin.patch("connections/crm/", test_path=f"/{name}")
        assert admin.post("connections/crm/test/").json()["ok"] is False
    assert [member.call("order", page=name).json()["result"] for name in ("old", "report")] == [
        {"total": 3},
        "<p>3</p>",
    ]


def test_a_selector_that_would_never_end_is_stopped(crm, service, attach, member):
    service.answers["*"] = [1]
    doubled = "[@, @] | " * 60
    attach(selector=f"({doubled}@) == ({doubled}@)", timeout_seconds=1)

    assert "selector takes more than 1 s" in member.call("order").json()["message"]


@pytest.mark.parametrize(
    ("schema", "value", "words"),
    [
        ({"type": "string", "enum": ["a", "b"]}, "c", "a, b"),
        ({"type": ["integer", "null"], "exclusiveMinimum": 4}, 1, "supérieure à 4"),
        ({"type": "object", "properties": {"id": {}}, "required": ["id"]}, {}, "Il y faut aussi"),
    ],
)
def test_a_value_that_does_not_fit_is_explained_in_the_readers_language(crm, editor, schema, value, words):
    parameter = {"name": "a", "schema": schema, "source": "fixed", "value": value}
    tool = {"kind": "api", "name": "order", "description": "An order.", "parameters": [parameter]}

    answer = editor.api.post(f"/api/{PIPELINE}/outside-tools/", tool, format="json", headers={"Accept-Language": "fr"})

    assert words in answer.json()["message"]
    assert not re.search(r"\b(is|must|of)\b", answer.json()["message"])


def test_a_faulty_schema_is_explained_in_french_wherever_it_is_given(crm, pipeline, editor, attach):
    french = {"Accept-Language": "fr"}
    new = f"/admin/connectors/outsidetool/pipelines/{pipeline.pk}/add/api/"
    extraction = {"schema": {"type": "object", "properties": {"a": {"type": "texte"}}}}

    assert "Voyez la ligne 1, colonne 2" in editor.pages.post(new, {"schema": "{a"}, headers=french).text
    answer = editor.api.post(f"/api/{PIPELINE}/jobs/", extraction, format="json", headers=french)
    assert "properties.a.type a une valeur" in answer.json()["message"]
    attach(parameters=[{"name": "lines", "type": "integer"}])
    tried = editor.pages.post(f"{TRY}/order/", {"json": '{"lines": "deux"}'}, headers=french).context["error"]
    assert re.search(r"(?s)ne sont pas valides.*nombre entier", tried), tried

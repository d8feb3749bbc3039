import base64
import html
import io
import json
import logging
import re
from urllib.parse import quote

import pytest
from django.core.management import call_command

from apps.connectors.models import OutsideTool
from apps.connectors.redaction import Redactor
from apps.pipelines.models import Call
from tests.support.models import calls, says
from tests.support.people import PIPELINE
from tests.support.services import SIGNING_SECRET, Answer, connect
from tests.support.site import eventually

# Its letters survive every escaping, so that looking for them finds it in any.
CORE = "Zq7xK2pw"
SECRET = f'{CORE}/é+&"<x'
TOOLS = f"{PIPELINE}/outside-tools/"


def fixed(name, **values):
    return {"name": name, "source": "fixed", "secret": True, "value": SECRET, **values}


def echo(request):
    return {"target": request.target, "headers": dict(request.headers), "body": request.body.decode(), SECRET: 1}


def test_a_secret_appears_nowhere_even_when_the_service_echoes_it(
    crm, service, desk, attach, agent, admin, editor, pipeline, llm, caplog
):
    caplog.set_level(logging.DEBUG)
    service.answers |= {
        "/api/ok": echo,
        "/api/refused": lambda request: Answer(echo(request), 400),
        "/api/broken": lambda request: Answer(html.escape(str(echo(request))).encode(), 500),
        "/api/cut": lambda request: Answer(b"." * 995 + SECRET.encode(), 400),
        "/api/moved": lambda request: Answer(status=307, headers={"Location": request.target}),
    }
    places = [fixed("q", place="query"), fixed("h", place="header"), fixed("b"), fixed("p", place="path")]
    seen = [
        attach(method="POST", path="/{page}", parameters=places[:3]),
        attach("webhook", name="hook", path="/ok", parameters=places[:3]),
    ]
    seen += [attach(name="reversed", path="/ok", selector="reverse(target)", parameters=places[:1])]
    seen += [attach(name="in_path", path="/{p}", parameters=places[3:])]
    service.answers["*"] = echo
    admin.post("connections/desk/test/")
    admin.post(
        "connections/desk/tools/find_ticket/tick/", sha256=desk.connection.upstream_tools.get(name="find_ticket").sha256
    )
    seen += [attach("mcp", connection="desk", upstream="find_ticket", parameters=[fixed("tenant")])]

    answers = [agent.call("order", page=page) for page in ("ok", "refused", "broken", "cut", "moved")]
    assert (service.last.query["q"], service.last.json["b"]) == ([SECRET], SECRET)
    answers += [agent.call(name) for name in ("hook", "reversed", "in_path")]
    answers += [agent.call("find_ticket", number=number) for number in (1, 404)]
    assert answers[0].structured_content["result"]["target"] == "/api/ok?q=[secret]"
    assert "No such ticket for [secret]" in answers[-1].content[0].text
    llm.add_agent(pipeline)
    llm.script(calls("order", page="ok"), calls("order", page="broken"), says("Done."))
    job = editor.launch()
    assert "q=[secret]" in str(job["trace"])
    eventually(lambda: Call.objects.count() == len(answers) + 2)

    dump = io.StringIO()
    call_command("dumpdata", stdout=dump)
    seen += [*answers, agent.tools(), dump.getvalue(), editor.get(TOOLS).content, admin.get("connections/").content]
    seen += [admin.pages.get(each.get_absolute_url()).content for each in (crm, *OutsideTool.objects.all())]
    seen += [job, *(request.body for request in llm.requests)]
    # The stand-in for the MCP server logs in this process too.
    seen += [record.getMessage() for record in caplog.records if not record.name.startswith(("mcp.server", "sse"))]
    for secret in (CORE[:5], CORE[::-1], "crm-token-1234", desk.token, SIGNING_SECRET):
        assert re.findall(f"{secret}.{{0,80}}", str(seen)) == []


def test_a_stored_secret_is_kept_by_a_change_but_does_not_follow_the_tool_to_another_service(
    crm, service, settings, pipeline, attach, editor, member
):
    service.answers["*"] = {}
    tool = attach(parameters=[fixed("q")])
    connect(settings, pipeline, service.url, "other")

    assert editor.patch(f"{TOOLS}order/", description="Reworded.", parameters=tool["parameters"]).status_code == 200
    assert (member.call("order").status_code, service.last.query) == (200, {"q": [SECRET]})
    assert "Give its value" in editor.patch(f"{TOOLS}order/", connection="other").json()["message"]
    shown = [{"name": "q", "source": "fixed", "secret": False}]
    assert "Give its value" in editor.patch(f"{TOOLS}order/", parameters=shown).json()["message"]


def test_a_secret_stays_hidden_when_pasted_with_a_space_or_overlapped_by_another(crm, service, attach, member):
    service.answers["*"] = lambda request: [request.headers["authorization"], request.headers["x-key"]]
    attach(parameters=[fixed("x-key", place="header", value=f"{CORE} "), fixed("q", value="rer c")])

    assert member.call("order").json()["result"] == ["Bea[secret]", "[secret]"]


@pytest.mark.parametrize("secret", ["2027", "demo"])
def test_a_short_secret_alters_no_other_value_and_nothing_unannounced(crm, service, attach, agent, secret):
    data = {"total": 12027.5, "rate": 0.2027, "price": "2027,50", "due": "2027-07-01", "kind": "demolition"}
    service.answers |= {"/api/data": data, "/api/echo": lambda request: [f"pin%3D{secret}", request.query["pin"][0]]}
    attach(path="/{page}", parameters=[fixed("pin", value=secret)])
    attach(name="count", path="/echo", selector="length([?@ == '2027'])", parameters=[fixed("pin", value=secret)])

    assert agent.call("order", page="data").structured_content == {"result": data}
    echoed = agent.call("order", page="echo").structured_content
    assert echoed["result"] == ["pin%3D[secret]", "[secret]"]
    assert "replaced with [secret]" in echoed["notice"]
    assert agent.call("count").structured_content["notice"] == echoed["notice"]


@pytest.mark.parametrize(
    "write",
    [
        quote,
        lambda text: quote(quote(text, safe="")),
        lambda text: html.escape(html.escape(text)),
        lambda text: html.escape(json.dumps(text)),
        lambda text: quote(json.dumps(text, ensure_ascii=False)),
        lambda text: json.dumps(json.dumps(text)),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
        *(lambda text, pad=pad: base64.b64encode(f"{pad}{text}!".encode()).decode() for pad in ("", "a", "ab")),
    ],
)
def test_a_secret_is_recognised_however_it_was_written_back(write):
    hidden = Redactor([SECRET]).text(f"before {write(SECRET)} after")

    assert (hidden.count("[secret]"), CORE in hidden) == (1, False)
    assert hidden.startswith("before ")
    assert hidden.endswith(" after")

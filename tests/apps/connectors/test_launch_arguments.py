"""Who may give a launch argument, and which values pass."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from apps.accounts.services import create_key
from apps.core.actors import SYSTEM
from apps.pipelines.services import create_pipeline
from tests.apps.connectors.conftest import Agent
from tests.support.chat import CHAT
from tests.support.models import calls, says
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.scenarios import document, job, publish

CLOSED = "customer must come from an editor, or from a key that binds it"
LISTED = {"type": "string", "enum": ["C-1", "C-2"]}


@pytest.fixture
def orders(crm, service, attach, editor, pipeline, llm):
    """The tool `order` reads the orders of the launch's customer, and the agent always calls it."""
    service.answers["*"] = {}
    editor.post(f"{PIPELINE}/arguments/", name="customer")
    attach(parameters=[{"name": "c", "source": "argument", "argument": "customer", "schema": LISTED}])
    llm.add_agent(pipeline)
    llm.behave = lambda request: says(request.results[0]) if request.results else calls("order")
    return lambda: [request.query["c"][0] for request in service.received]


def launch(person, customer):
    return person.post(f"{PIPELINE}/jobs/?wait=60", message="My orders?", arguments={"customer": customer})


def key_for(person, customer):
    return create_key(actor=SYSTEM, user=person.user, arguments={"customer": customer})[1]


def test_a_member_chooses_no_argument_at_any_door(orders, member, editor, workers):
    publish(editor, document(job("main", {"id": "order", "connector": "order"}), allowed_connectors=["order"]))
    batch = {"files": SimpleUploadedFile("a.txt", b"A letter."), "arguments": '{"customer": "C-1"}'}

    for answer in (
        launch(member, "C-1"),
        member.api.post(f"/api/{PIPELINE}/batches/", batch),
        member.post(f"{PIPELINE}/scenarios/stay/runs/", input={"guest": "Ada"}, arguments={"customer": "C-1"}),
    ):
        assert (answer.status_code, CLOSED in answer.text) == (400, True)
    for path in (CHAT, "/pipelines/ventes/documents/"):
        assert ["argument_customer" in person.pages.get(path).text for person in (member, editor)] == [False, True]
    member.pages.post(CHAT, {"message": "My orders?", "argument_customer": "C-1"})
    workers.settle()
    assert orders() == []

    editor.patch(f"{PIPELINE}/arguments/customer/", required=True)
    assert CLOSED in text_of(member.pages.post(CHAT, {"message": "My orders?"}), "#problems")


def test_an_argument_comes_from_an_editor_or_a_key_or_is_declared_open(orders, member, editor, workers):
    launch(editor, "C-1")
    bound = APIClient(headers={"Authorization": f"Bearer {key_for(member, 'C-2')}"})
    bound.post(f"/api/{PIPELINE}/jobs/?wait=60", {"message": "?", "arguments": {"customer": "C-1"}}, format="json")
    editor.patch(f"{PIPELINE}/arguments/customer/", is_open_to_members=True)
    member.pages.post(CHAT, {"message": "My orders?", "argument_customer": "C-1"})
    workers.settle()

    assert orders() == ["C-1", "C-2", "C-1"]


def test_editing_one_pipeline_gives_no_say_in_the_arguments_of_another(orders, llm, member):
    llm.add_agent(create_pipeline(actor=SYSTEM, slug="own", name="Own", editors=[member.user]), "Relais")
    member.post("pipelines/own/arguments/", name="customer")
    member.post("pipelines/own/sub-pipelines/", name="order", target="ventes", description="Orders.")

    llm.script(calls("order", message="My orders?"))
    asked = member.post("pipelines/own/jobs/?wait=60", message="?", arguments={"customer": "C-1"}).json()

    assert (CLOSED in asked["answer"], orders()) == (True, [])


def test_allowed_values_hold_whoever_gives_the_value(orders, attach, member, editor, server):
    assert "not allowed" in launch(editor, "C-9").text
    error = Agent(f"{server}/mcp/ventes", key_for(member, "C-9")).error("order")
    assert error == "The launch argument customer has a value that is not allowed."

    attach(name="mine", parameters=[{"name": "c", "source": "context", "context": "user", "schema": LISTED}])
    assert "does not allow" in member.call("mine").text
    assert orders() == []

"""A scenario as a tool of its pipeline, and its phases in a conversation."""

import pytest

from apps.jobs.services import launch_job, start_conversation
from apps.scenarios.models import Run
from tests.support.agents import McpAgent
from tests.support.models import calls, says
from tests.support.scenarios import REFUSES, booking, look, publish

FIELDS = {"sku": {"type": "string"}, "day": {"type": "string", "format": "date"}, "guest": {"type": "string"}}
FIELDS["agrees"] = {"type": "boolean", "enum": [True]}
CHECK = {"connector": "tarifs", "tool": "price", "inputs": {"sku": "input.sku"}}
PHASED = booking() | {
    "input_schema": {"type": "object", "properties": FIELDS, "required": list(FIELDS)},
    "phases": [
        {"id": "what", "collects": ["sku", "day"], "instructions": "Ask for the room.", "check": CHECK},
        {"id": "who", "collects": ["guest", "agrees"], "instructions": "Tell the price."},
    ],
}
ALL = {"sku": "A1", "day": "2027-07-01", "guest": "Ada", "agrees": True}


def test_the_tool_returns_the_runs_id_and_another_tells_how_it_stands(hotel, server, editor, member, writer):
    publish(editor, booking())
    agent = McpAgent(f"{server}/mcp/ventes", member.key)

    run_id = agent.call("stay", guest="Ada").structured_content["result"]["run_id"]

    assert look(member, {"id": run_id}, wait=60)["status"] == "succeeded"
    assert member.call("stay_status", run_id=run_id).json()["result"]["status"] == "succeeded"
    assert "You have no run" in writer.call("stay_status", run_id=run_id).json()["message"]
    assert "guest: This argument is required." in member.call("stay").json()["message"]


def test_an_agent_that_repeats_a_call_starts_one_run(hotel, llm, pipeline, editor, workers):
    llm.add_agent(pipeline)
    publish(editor, booking())
    llm.script(calls("stay", guest="Ada") + calls("stay", guest="Ada"), calls("stay", guest="Bob"), says("Started."))

    editor.launch("Book for Ada and Bob.")
    workers.settle()

    assert sorted(each["guest"] for each in hotel.made) == ["Ada", "Bob"]


def test_the_same_call_gives_the_same_run_for_as_long_as_it_lasts(hotel, editor, member, writer, by_hand):
    publish(editor, booking())

    def run_id(person, guest="Ada"):
        return person.call("stay", guest=guest).json()["result"]["run_id"]

    first = run_id(member)
    assert [each == first for each in (run_id(member), run_id(writer), run_id(member, "Bob"))] == [True, False, False]
    by_hand.work()
    assert run_id(member) != first


@pytest.fixture
def tell(hotel, node, llm, pipeline, editor, member, workers):
    """One message of a conversation, at which the agent hands these values in. Gives what it is answered."""
    llm.add_agent(pipeline)
    publish(editor, PHASED)
    conversation = start_conversation(actor=member.actor, pipeline=pipeline)

    def tell(**values):
        llm.script(calls("stay", **values), says("Well."))
        launch_job(actor=member.actor, pipeline=pipeline, message="Hello", conversation=conversation)
        workers.settle()
        answer = llm.requests[-1].results[-1]
        return answer.get("result", answer)

    return tell


def test_nothing_starts_until_each_phase_is_complete_and_valid(tell, hotel, llm):
    answer = tell(day="1 July", guest="Ada", agrees=True)
    assert (answer["phase"], answer["missing"], answer["recorded"]) == ("what", ["sku"], {})
    assert answer["problems"] == ["day: This must be a date, written like 2027-07-01."]
    assert answer["to_send_again_later"] == ["agrees", "guest"]

    assert tell(sku="Z9", day="2027-07-01")["problems"] == ["No product has the reference Z9."]
    answer = tell(sku="A1", agrees=True)
    assert (answer["phase"], answer["missing"], answer["checks"]) == ("who", ["guest"], {"what": {"total": "10.00"}})

    answer = tell(sku="B2", guest="Ada")
    assert '"instructions": "Tell the price."' in llm.requests[-1].instructions
    assert (answer["missing"], answer["checks"]) == (["agrees"], {"what": {"total": "5.00"}})
    assert tell(agrees=False)["problems"] == ["agrees: This must be one of: true."]
    assert "room: Unknown argument" in tell(room=1)["error"]
    assert (Run.objects.count(), hotel.received) == (0, [])

    assert tell(agrees=True)["started"]
    assert (Run.objects.get().input, len(hotel.made)) == (ALL | {"sku": "B2"}, 1)


def test_saying_it_again_books_again_only_if_nothing_came_of_it(tell, hotel, llm):
    hotel.answers["/mail"] = REFUSES
    assert tell(**ALL)["started"]
    del hotel.answers["/mail"]
    assert tell(**ALL)["started"]

    again = tell(**ALL)

    assert (again["started"], again["status"]) == (False, "succeeded")
    assert '"status": "succeeded"' in llm.requests[-1].instructions
    assert (len(hotel.made), hotel.cancelled) == (2, ["R1"])
    assert tell(sku="B2")["missing"] == ["day"]


def test_another_chat_product_goes_through_the_phases_by_sending_all_that_it_knows(hotel, node, editor, member):
    publish(editor, PHASED)

    assert member.call("stay", sku="A1", day="2027-07-01").json()["result"]["phase"] == "who"
    assert member.call("stay", guest="Ada", agrees=True).json()["result"]["phase"] == "what"
    started = member.call("stay", **ALL).json()["result"]
    assert look(member, {"id": started["run_id"]}, wait=60)["status"] == "succeeded"


def test_coming_back_to_what_was_booked_books_nothing(tell, hotel):
    first = tell(**ALL)
    tell(sku="B2")

    again = tell(**ALL)

    assert (again["started"], again["run_id"], len(hotel.made)) == (False, first["run_id"], 1)


def test_the_agent_is_told_that_a_waiting_run_does_not_take_a_correction(tell, editor):
    publish(editor, PHASED | {"jobs": booking(manual_review=True)["jobs"]})
    tell(**ALL)

    answer = tell(sku="A1", guest="Bob")

    assert (answer["status"], answer["not_taken"], answer["recorded"]) == ("waiting", ["guest"], ALL)
    assert "not_taken" not in tell(**ALL)

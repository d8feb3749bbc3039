"""What a run's pages, REST and tools keep from members, and from editors who do not edit the pipeline that it asked."""

import pytest

from apps.core import loop
from apps.core.actors import SYSTEM
from apps.pipelines.services import change_pipeline, create_pipeline
from apps.scenarios.models import Run
from tests.support.chat import CHAT
from tests.support.models import calls, says
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.scenarios import TOOLS, booking, decide, document, job, look, mail, publish, start, step
from tests.support.services import Answer

SECRET = "margin-4471"
ASK = step("ask", inputs={"message": "input.guest"}, cost_usd=0.1)
RELAY = mail(inputs={"text": "steps.ask.answer"}, manual_review=True)
QUOTED = {"id": "done", "status": "succeeded", "output": {"said": "steps.ask.answer"}}


@pytest.fixture
def purchases(llm, pipeline, sales, admin):
    other = create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])
    llm.declare("router", "openrouter")
    llm.add_agent(other, "Acheteur")
    llm.cost, llm.behave = 0.01, says(SECRET)
    admin.post(f"{PIPELINE}/sub-pipelines/", name="ask", target="achats", description="Buys.")
    return other


def publish_relay(editor, *steps):
    publish(editor, document(job("main", ASK, *steps), allowed_connectors=["ask", *TOOLS], terminal_states=[QUOTED]))


def doors(person, run):
    """All that this person can open of the run."""
    loop.run(loop.close())  # writes the call log
    paths = ["runs/", f"runs/{run['id']}/", "reviews/", "calls/", "jobs/"]
    return {path: person.get(f"{PIPELINE}/{path}").text for path in paths} | {
        "tool": person.call("stay_status", run_id=run["id"]).text,
        "page": person.pages.get(Run.objects.get(pk=run["id"]).get_absolute_url()).text,
        "notifications": " ".join(str(each.message) for each in person.user.notifications.all()),
    }


def telling(person, run):
    return {door for door, text in doors(person, run).items() if SECRET in text}


def test_a_private_tools_error_is_for_editors(hotel, llm, pipeline, member, editor, workers):
    hotel.answers["/book"] = Answer({"error": SECRET}, 400)
    editor.patch(f"{PIPELINE}/outside-tools/book/", is_public=False)
    publish(editor, booking())
    llm.add_agent(pipeline)
    llm.script(calls("stay", guest="Ada"), says("Started."))

    path = member.pages.post(CHAT, {"message": "Book."}).url
    workers.settle()
    member.pages.post(path, {"message": "Well?"})
    workers.settle()

    run = {"id": Run.objects.get().pk}
    assert "book: The call did not succeed." in text_of(member.pages.get(path), "#panels")
    assert SECRET not in member.pages.get(path).text + str(llm.requests[-1].body)
    assert (telling(member, run), SECRET in look(editor, run)["message"]) == (set(), True)

    editor.patch(f"{PIPELINE}/outside-tools/book/", is_public=True)
    assert SECRET in start(member)["message"]


def test_a_phases_check_does_not_pass_on_what_a_private_tool_failed_with(hotel, member, editor):
    hotel.answers["/mail"] = Answer({"error": SECRET}, 400)
    editor.patch(f"{PIPELINE}/outside-tools/mail/", is_public=False, changes_nothing=True)
    check = {"connector": "mail", "inputs": {"text": "input.guest"}}
    publish(
        editor, booking() | {"phases": [{"id": "who", "instructions": "Ask.", "collects": ["guest"], "check": check}]}
    )

    [problem] = member.call("stay", guest="Ada").json()["result"]["problems"]

    assert (hotel.asked, SECRET in problem) == (["mail"], False)


def test_a_sub_pipelines_answer_is_read_and_approved_only_by_those_who_edit_both(
    purchases, hotel, member, editor, admin
):
    publish_relay(editor, RELAY)

    run = start(member)

    assert telling(editor, run) == set()
    assert "waits for an administrator" in doors(editor, run)["page"]
    assert (editor.user.notifications.count(), admin.user.notifications.count()) == (0, 1)
    [review] = look(editor, run)["reviews"]
    assert editor.post(f"{PIPELINE}/reviews/{review['id']}/approve/", sha256=review["sha256"]).status_code == 403

    assert decide(admin, run)["status"] == "succeeded"
    assert (telling(editor, run), look(member, run)["output"]) == (set(), {"said": SECRET})
    change_pipeline(actor=SYSTEM, pipeline=purchases, editors=[editor.user])
    assert telling(editor, run) == {f"runs/{run['id']}/", "tool", "page"}


def test_a_step_that_takes_nothing_from_a_sub_pipeline_is_any_editors_to_approve(purchases, hotel, member, editor):
    publish_relay(editor, mail(manual_review=True))

    run = decide(editor, start(member))

    assert (run["status"], run["steps"][1]["arguments"], run["output"]) == ("succeeded", {"text": "mail"}, None)


def test_an_answer_stays_withheld_between_an_agent_and_a_run(purchases, hotel, llm, pipeline, member, editor, workers):
    llm.add_agent(pipeline)
    publish_relay(editor)
    run = start(member)

    llm.script(calls("stay_status", run_id=run["id"]), calls("stay", guest=SECRET))
    told = member.launch()
    workers.settle()

    assert (told["answer"], SECRET in editor.api.get(told["url"]).text) == (SECRET, False)
    assert telling(editor, {"id": Run.objects.exclude(pk=run["id"]).get().pk}) == set()

import json
import math
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.accounts.services import change_user, create_key, revoke_key
from apps.agents.actors import WITHDRAWN
from apps.agents.runs import LocalTool
from apps.agents.services import change_agent, remove_agent
from apps.connectors.arguments import declare_argument
from apps.core import leases
from apps.core.actors import SYSTEM
from apps.datasets.models import DataVersion
from apps.jobs import turns
from apps.jobs.models import Job
from apps.jobs.sub_pipelines import add_sub_pipeline
from apps.pipelines.services import create_pipeline
from apps.pipelines.sources import ToolError
from tests.support.models import KEY, Reply, calls, fails, says
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import csv


def say(person, message, conversation):
    return person.post(f"{PIPELINE}/jobs/?wait=60", message=message, conversation=conversation).json()


def test_the_trace_shows_each_import_tool_call_and_model_call(agent, llm, writer):
    job = writer.launch("How much is A1?", tarifs_csv=csv(12))

    assert (job["status"], job["billed"], job["kind"]) == ("succeeded", True, "chat")
    assert job["answer"].startswith("It costs **12.00**. I was told: tarifs.csv")
    imported, asking, tool, answering = job["trace"]
    assert (imported["kind"], imported["version"]) == ("import", 1)
    assert (asking["kind"], asking["name"], asking["input_tokens"]) == ("model", "acme/stand-in", 100)
    assert (tool["name"], tool["label"], tool["version"], tool["arguments"]) == ("price", "Package", 1, {"sku": "A1"})
    assert (answering["agent"], answering["agent_version"]) == ("vendeur", 1)
    assert (job["input_tokens"], job["output_tokens"], job["cost"]) == (200, 40, None)
    assert llm.requests[0].authorization == f"Bearer {KEY}"


def test_a_tools_error_goes_back_to_the_agent_however_often_it_happens(agent, llm, member):
    wrong = [
        calls("price", sku="Z9"),
        calls("price", sku="A1", quantiti=2),
        calls("price"),
        calls("price", sku=math.nan),
    ]
    llm.script(*wrong, calls("nothing"), says("I could not find it."))

    job = member.launch()

    assert (job["status"], job["answer"], job["notices"]) == ("succeeded", "I could not find it.", [])
    assert "No product has the reference Z9." in llm.requests[1].results[0]["error"]
    assert "quantiti" in llm.requests[2].results[1]["error"]


def test_all_calls_of_a_job_see_one_version_which_is_not_pruned_meanwhile(agent, llm, editor, member):
    editor.patch(f"{NODE}/", keep_versions=1)
    editor.hand_in(csv(11))

    def after_two_imports(request):
        assert [editor.hand_in(csv(price))["outcome"] for price in (12, 13)] == ["imported"] * 2
        assert DataVersion.objects.filter(number=1).exists()
        return calls("price", sku="A1")

    llm.script(after_two_imports)

    assert member.launch("A1?")["answer"] == "It costs **11.00**."
    assert member.price() == "13.00"


def test_a_hidden_tool_and_a_deactivated_user_take_effect_in_the_middle_of_a_job(agent, llm, admin, editor, member):
    def after(change):
        return lambda request: (change(), calls("price", sku="A1") + calls("references"))[1]

    llm.script(
        after(lambda: editor.patch(f"{NODE}/", hidden_tools=["price"])),
        after(lambda: change_user(actor=SYSTEM, user=member.user, is_active=False)),
    )

    job = member.launch()

    assert "no tool named" in llm.requests[1].results[0]["error"]
    assert (job["status"], job["message"]) == ("failed", str(WITHDRAWN))


@pytest.mark.parametrize(
    ("status", "words"),
    [(401, "refused its key"), (429, "too many requests"), (500, "could not answer"), (400, "could not answer")],
)
def test_a_providers_failure_fails_the_job_plainly_and_never_shows_the_key(
    llm, pipeline, editor, member, caplog, status, words
):
    llm.add_agent(pipeline)
    llm.script(fails(status, f"Trouble with {KEY}."))

    job = member.launch()
    for_editor = editor.api.get(job["url"]).json()

    assert (job["status"], job["trace"][0]["log"]) == ("failed", "")
    assert words in job["message"]
    assert ("Trouble with" in for_editor["trace"][0]["log"]) == (status != 401)
    assert KEY not in json.dumps(for_editor) + caplog.text


def test_a_call_whose_reply_is_lost_has_an_unknown_cost_and_a_refused_one_none(llm, pipeline, member, monkeypatch):
    llm.add_agent(pipeline)
    llm.script(fails(429))
    assert member.launch()["cost"] == "0"

    monkeypatch.setattr(llm.RequestHandlerClass, "do_POST", lambda handler: None)  # it hangs up
    job = member.launch()

    assert (job["status"], job["cost"]) == ("failed", None)


def test_a_job_lost_after_its_agent_started_fails_and_is_never_replayed(llm, pipeline, member, workers):
    llm.add_agent(pipeline)

    def while_the_lease_runs_out(request):
        Job.objects.update(lease=uuid.uuid4(), lease_until=timezone.now() - timedelta(seconds=1), sent_at=None)
        return says("Too late.")

    llm.script(while_the_lease_runs_out)
    url = member.launch(wait=0)["url"]
    workers.settle()

    job = member.api.get(url).json()
    assert (job["status"], job["answer"], len(llm.requests)) == ("failed", None, 1)
    assert "interrupted" in job["message"]
    assert Job.objects.get().attempts < leases.MAX_ATTEMPTS


def test_a_conversation_remembers_its_answered_messages_and_is_its_owners_alone(agent, llm, member, editor, workers):
    conversation = member.post(f"{PIPELINE}/conversations/").json()["id"]
    say(member, "How much is A1?", conversation)
    llm.script(fails(500))
    say(member, "Lost", conversation)
    say(member, "Thanks", conversation)

    sent = [(each["role"], each["content"]) for each in llm.requests[-1].body["messages"][1:]]
    assert sent == [("user", "How much is A1?"), ("assistant", "It costs **10.00**."), ("user", "Thanks")]
    assert editor.post(f"{PIPELINE}/jobs/", conversation=conversation).status_code == 404
    with workers.paused():
        answers = [member.post(f"{PIPELINE}/jobs/", conversation=conversation) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [202, 400]

    assert member.delete(f"{PIPELINE}/conversations/{conversation}/").status_code == 204
    workers.settle()
    assert editor.get(f"{PIPELINE}/usage/").json()["results"][0]["billed_jobs"] == 2


def test_another_app_can_guide_a_turn_or_answer_it(llm, pipeline, member, monkeypatch):
    def remember(arguments):
        if "nights" not in arguments:
            raise ToolError("Give the nights.")
        return arguments

    def participant(job, context):
        tool = LocalTool("remember", "Keep a detail.", {"type": "object", "properties": {}}, remember)
        return turns.Reply("Cancelled.") if job.prompt == "Stop" else turns.Guidance("Ask for the nights.", [tool])

    monkeypatch.setattr(turns, "_participants", [participant])
    llm.add_agent(pipeline)
    llm.script(calls("remember"), calls("remember", nights=2), says("Kept."))
    conversation = member.post(f"{PIPELINE}/conversations/").json()["id"]

    assert say(member, "Two nights", conversation)["answer"] == "Kept."
    assert say(member, "Stop", conversation)["answer"] == "Cancelled."
    assert "Ask for the nights." in llm.requests[0].instructions
    assert llm.requests[-1].results == [{"error": "Give the nights."}, {"result": {"nights": 2}}]
    assert len(llm.requests) == 3


def test_usage_counts_refused_jobs_unbilled_and_an_unknown_cost_as_unknown(agent, llm, editor, writer):
    llm.cost = 0.0125
    editor.patch(f"{PIPELINE}/agents/vendeur/", provider=llm.declare("router", "openrouter").name)
    editor.patch(f"{NODE}/", on_error="refuse")
    assert writer.launch("A1?")["cost"] == "0.025"
    writer.launch(tarifs_csv=csv("sur devis"))

    month = editor.get(f"{PIPELINE}/usage/").json()["results"][0]
    assert (month["jobs"], month["billed_jobs"], month["refused_jobs"], month["cost"]) == (2, 1, 1, "0.025")

    llm.cost = None
    writer.launch("Hello")
    month = editor.get(f"{PIPELINE}/usage/").json()["results"][0]
    assert (month["cost"], month["known_cost"], month["unpriced_jobs"]) == (None, "0.025", 1)
    page = editor.pages.get(f"/admin/agents/agent/pipelines/{agent.pipeline_id}/usage/").text
    assert "At least 0.0250" in page
    assert "1 job of unknown cost" in page


def test_a_job_keeps_the_limits_of_the_key_that_launched_it(agent, llm, admin):
    other = create_pipeline(actor=SYSTEM, slug="paie", name="Paie")
    add_sub_pipeline(actor=SYSTEM, pipeline=agent.pipeline, target=other, name="payroll", description="Salaries.")
    key = create_key(actor=SYSTEM, user=admin.user, pipelines=[agent.pipeline])[1]
    admin.api.credentials(HTTP_AUTHORIZATION=f"Bearer {key}")
    llm.script(calls("payroll", message="Who earns most?"))

    assert "not a member" in admin.launch()["answer"]
    assert not other.jobs.exists()


def test_a_service_keys_job_never_has_an_administrators_rights(agent, llm, admin, sales):
    admin.user.teams.add(sales)
    key = create_key(actor=SYSTEM, user=admin.user, is_service=True)[1]
    admin.api.credentials(HTTP_AUTHORIZATION=f"Bearer {key}")

    job = admin.launch(tarifs_csv=csv(11))

    assert (job["trace"][0]["outcome"], admin.price()) == ("refused", "10.00")


@pytest.mark.parametrize(
    ("withdraw", "told"),
    [
        (lambda key, agent: revoke_key(actor=SYSTEM, key=key), "revoked"),
        (lambda key, agent: key.user.keys.update(expires_at=timezone.now()), "expired"),
        (lambda key, agent: remove_agent(actor=SYSTEM, assignment=agent), "has left the pipeline"),
    ],
    ids=["revoked key", "expired key", "removed agent"],
)
def test_a_job_ends_at_its_next_call_once_its_key_or_its_agent_is_gone(agent, llm, member, withdraw, told):
    def after_the_withdrawal(request):
        withdraw(member.user.keys.get(), agent)
        return calls("price", sku="A1")

    llm.script(after_the_withdrawal)

    job = member.launch("A1?")

    assert (job["status"], told in job["message"]) == ("failed", True)
    assert [step["kind"] for step in job["trace"]] == ["model"]


def test_a_source_that_is_detached_during_a_job_answers_no_further_call(agent, llm, member):
    def after_the_detachment(request):
        change_agent(actor=SYSTEM, assignment=agent, uses_public_sources=False)
        return calls("price", sku="A1")

    llm.script(calls("price", sku="A1"), after_the_detachment, says("Done."))

    assert member.launch("A1?")["status"] == "succeeded"
    first, second = llm.requests[-1].results
    assert ("result" in first, "no tool named 'price'" in second["error"]) == (True, True)


def test_a_stopped_job_calls_no_further_tool_and_its_cost_is_unknown(agent, llm, member, writer, workers):
    def after_the_stop(request):
        address = f"{PIPELINE}/jobs/{Job.objects.get().pk}/stop/"
        assert [person.post(address).status_code for person in (writer, member, member)] == [404, 200, 200]
        return calls("price", sku="A1")

    llm.script(after_the_stop)
    url = member.launch("A1?")["url"]
    workers.settle()

    job = member.api.get(url).json()
    assert (job["status"], job["message"], job["cost"], job["trace"]) == ("failed", "Stopped by member.", None, [])
    assert (len(llm.requests), agent.pipeline.calls.count(), agent.pipeline.usage.get().jobs) == (1, 0, 1)


def test_a_long_conversation_drops_its_start_and_the_agent_is_told(llm, pipeline, member, settings):
    settings.HNS_MAX_HISTORY_CHARACTERS = 20
    llm.add_agent(pipeline)
    conversation = member.post(f"{PIPELINE}/conversations/").json()["id"]
    for message in ("The first", "The second", "The third"):
        say(member, message, conversation)

    assert [each["content"] for each in llm.requests[2].body["messages"][1:]] == ["The second", "Noted.", "The third"]
    assert ["too long to be kept" in request.instructions for request in llm.requests] == [False, False, True]


def test_launch_arguments_are_checked_and_kept_from_the_model(llm, pipeline, member):
    llm.add_agent(pipeline)
    declare_argument(
        actor=SYSTEM, pipeline=pipeline, name="customer", type="integer", required=True, is_open_to_members=True
    )

    assert "customer is required" in member.launch()["message"]
    job = member.api.post(f"/api/{PIPELINE}/jobs/?wait=60", {"arguments": '{"customer": "80417"}'}).json()

    assert (job["status"], Job.objects.get().arguments) == ("succeeded", {"customer": 80417})
    assert "80417" not in json.dumps(llm.requests[0].body)


def test_an_answer_that_was_cut_says_so_and_a_local_model_does_not_get_its_namesakes_price(llm, pipeline, member):
    llm.add_agent(pipeline, model="gpt-4o")
    llm.script(Reply("The total is 12\ud83d", is_cut=True))

    job = member.launch()

    assert job["answer"].startswith("The total is 12?\n\n(This answer is incomplete")
    assert job["cost"] is None

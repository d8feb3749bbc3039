import json

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.agents.services import change_agent
from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry
from apps.jobs.sub_pipelines import add_sub_pipeline
from apps.pipelines.services import create_pipeline
from tests.support.people import PIPELINE
from tests.support.scenarios import booking, cancel, decide, document, draft, job, mail, publish, quote, start, step

STAY = f"{PIPELINE}/scenarios/stay"


def dry_run(editor, written):
    return editor.post(f"{PIPELINE}/dry-run/", source=json.dumps(written)).json()


def test_a_dry_run_gives_the_order_and_the_most_it_can_cost_and_calls_nothing(hotel, llm, editor, pipeline):
    llm.add_agent(pipeline, "Clerk")
    llm.enter_price()
    written = booking(mail(cost_usd=0.04, retry={"max_attempts": 5}, budget_class="low"), undo=cancel(cost_usd=0.01))
    ask = job("ask", {"id": "think", "prompt": "Think.", "max_cost_usd": 0.5}, role_id="clerk", version=1)
    written["jobs"] = [job("last", mail("bye"), needs=["main", "ask"]), *written["jobs"], ask]

    plan = dry_run(editor, written)["plan"]

    assert [(each["stage"], each["step"], each["max_cost_usd"]) for each in plan["steps"]] == [
        *[(1, "book", "0"), (1, "mail", "0.08"), (1, "think", "0.5"), (2, "bye", "0")]
    ]
    assert ([each["step"] for each in plan["compensations"]], plan["max_cost_usd"]) == (["cancel"], "0.59")
    assert (hotel.received, llm.requests, pipeline.scenarios.count()) == ([], [], 0)


def test_what_the_pipeline_lacks_is_named_all_at_once(hotel, node, llm, editor, pipeline):
    clerk = llm.add_agent(pipeline, "Clerk")
    llm.enter_price()
    change_agent(actor=SYSTEM, assignment=clerk, uses_public_sources=False, sources=["mail"])
    written = document(
        job("a", quote("q1", tool="prices"), quote("q2", inputs={"skus": "input.guest"}), mail(side_effect=False)),
        job("b", quote("q3", connector="tarif"), quote("q4", idempotency_strategy="key")),
        job("c", quote("q5"), role_id="clark", version=1),
        job("d", quote("q6"), role_id="clerk", version=2),
        job("e", quote("q7"), {"id": "ask", "prompt": "Write.", "connector": "mail"}, role_id="clerk", version=1),
        allowed_connectors=["tarifs", "tarif", "mail"],
    )

    checked = dry_run(editor, written)

    assert (checked["sha256"], checked["plan"]) == (None, None)
    assert {fault["place"]: fault["cause"] for fault in checked["faults"]} == {
        "jobs[0].steps[0].tool": "tarifs has no tool prices. Did you mean price?",
        "jobs[0].steps[1].inputs.skus": "price has no argument skus. Did you mean sku?",
        "jobs[0].steps[1].inputs": "price also needs: sku.",
        "jobs[0].steps[2].side_effect": "mail changes something in another system: write side_effect: true.",
        "jobs[1].steps[0].connector": "This pipeline has no node or tool named tarif. Did you mean tarifs?",
        "jobs[1].steps[1].idempotency_strategy": "price does not pass an idempotency key to the system that it calls.",
        "jobs[2].role_id": "This pipeline has no agent with the id clark. Did you mean clerk?",
        "jobs[3].version": "The agent clerk has no version 2.",
        "jobs[4].steps[0].connector": "The agent clerk does not have tarifs. Attach it in the pipeline's Agents tab.",
        "jobs[4].steps[1].connector": "An agent only reads, and mail changes something. Call it in a step of its own.",
    }


def test_a_draft_keeps_its_faults_and_never_runs(hotel, editor, member):
    saved = draft(editor, booking(manual_reveiw=True))
    address = f"{PIPELINE}/scenario-drafts/{saved['id']}/"

    assert "There is no such field" in editor.post(f"{address}release/", sha256="0").json()["message"]
    assert editor.patch(address, source="jobs: [").json()["source"] == "jobs: ["
    assert "a draft never runs" in editor.post(f"{STAY}/runs/").json()["message"]
    assert member.get(f"{STAY}/").status_code == 404
    assert "stay" not in editor.tools()
    assert (
        "pipeline_id: This field is required"
        in editor.post(f"{PIPELINE}/scenario-drafts/", source="a: 1").json()["message"]
    )
    assert editor.patch(address, source=json.dumps(booking() | {"pipeline_id": "other"})).json()["dry_run"][
        "faults"
    ] == [{"line": 1, "place": "pipeline_id", "cause": "A scenario's id cannot change: this one is stay."}]


def test_only_the_text_that_was_read_is_released_and_only_once(hotel, editor):
    saved = draft(editor, booking(manual_review=True))
    address, sha256 = f"{PIPELINE}/scenario-drafts/{saved['id']}/", saved["dry_run"]["sha256"]
    editor.api.patch(f"/api/{address}", {"file": SimpleUploadedFile("a.json", json.dumps(booking()).encode("utf-16"))})

    assert "has changed since you read it" in editor.post(f"{address}release/", sha256=sha256).json()["message"]
    released = publish(editor, booking())
    again = editor.post(f"{address}release/", sha256=released["sha256"])
    assert again.json()["message"] == "This means the same as version 1."
    assert editor.patch(f"{STAY}/versions/1/", source="").status_code == 405
    assert released["sha256"] in str(AuditEntry.objects.get(event="scenario.released"))


def test_restoring_withdraws_newer_releases_and_leaves_drafts_and_runs_alone(hotel, editor, member):
    for name in ("one", "two", "three"):
        publish(editor, booking(mail(name), manual_review=True))
    waiting, saved = start(member), draft(editor, booking(mail("four")))

    assert editor.post(f"{STAY}/versions/1/restore/").json()["current"]

    versions = editor.get(f"{STAY}/versions/").json()["results"]
    assert [(each["number"], each["is_withdrawn"]) for each in versions] == [(3, True), (2, True), (1, False)]
    assert editor.get(f"{PIPELINE}/scenario-drafts/{saved['id']}/").json()["source"] == saved["source"]
    assert decide(editor, waiting)["version"] == 3
    assert decide(editor, start(member))["version"] == 1
    assert [each["text"] for each in hotel.arguments if "text" in each] == ["three", "one"]
    assert publish(editor, booking(mail("five")))["number"] == 4


def test_a_scenario_cannot_take_a_tools_name_or_start_another(hotel, editor):
    saved = draft(editor, booking() | {"pipeline_id": "mail"})
    refusal = editor.post(f"{PIPELINE}/scenario-drafts/{saved['id']}/release/", sha256=saved["dry_run"]["sha256"])
    publish(editor, booking())
    nested = document(job("a", {"id": "s", "connector": "stay"}), pipeline_id="outer", allowed_connectors=["stay"])

    assert "two tools named mail" in refusal.json()["message"]
    assert "no node or tool named stay" in dry_run(editor, nested)["faults"][0]["cause"]


def test_what_a_release_or_an_unfinished_run_needs_cannot_be_deleted(hotel, llm, pipeline, editor, admin):
    llm.add_agent(pipeline, "Clerk")
    llm.enter_price()
    written = booking(manual_review=True)
    written["jobs"][0] |= {"role_id": "clerk", "version": 1}
    publish(editor, written)
    run = start(editor)

    assert "it is used by Stay v1" in editor.delete(f"{PIPELINE}/agents/clerk/").json()["message"]
    assert "is unfinished" in editor.delete(f"{STAY}/").json()["message"]
    assert "is unfinished" in admin.delete(f"{PIPELINE}/").json()["message"]
    decide(editor, run)
    assert admin.delete(f"{PIPELINE}/").status_code == 204


def test_a_budget_that_no_price_can_enforce_fails_the_release(llm, pipeline, editor):
    other = create_pipeline(actor=SYSTEM, slug="achats", name="Achats")
    add_sub_pipeline(actor=SYSTEM, pipeline=pipeline, name="achats", target=other, description="Purchases.")
    llm.add_agent(pipeline, "Clerk")
    llm.add_agent(other, "Buyer")
    asking = step("achats", inputs={"message": "input.guest"}, cost_usd=0.5)
    jobs = job("write", {"id": "write", "prompt": "Greet."}, role_id="clerk", version=1), job("ask", asking)
    written = document(*jobs, allowed_connectors=["achats"])

    saved = draft(editor, written)

    causes = [fault["cause"] for fault in saved["dry_run"]["faults"]]
    assert [cause.startswith("Its budget of 1 USD cannot be enforced. The price of") for cause in causes] == [True] * 2
    assert "cannot be enforced" in editor.post(f"{PIPELINE}/scenario-drafts/{saved['id']}/release/", sha256="0").text
    llm.enter_price()
    assert publish(editor, written)["number"] == 1

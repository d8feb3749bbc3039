"""Runs in the pipeline's jobs and usage."""

from decimal import Decimal

from apps.jobs.models import Job
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.scenarios import REFUSES, booking, decide, publish, start


def test_a_runs_job_ends_as_the_run_does_and_its_calls_are_paid_for(hotel, editor):
    publish(editor, booking(manual_review=True, cost_usd=0.25))
    decide(editor, start(editor))
    decide(editor, start(editor), "reject")
    hotel.answers["/mail"] = REFUSES
    failed = decide(editor, start(editor))
    waiting = start(editor)

    listed = editor.pages.get("/admin/jobs/job/")
    states = f"Waiting for a person Run {waiting['id']}", f"Failed Run {failed['id']}", "Rejected Run", "Succeeded Run"
    assert all(state in text_of(listed, "#result_list") for state in states)
    assert f"/admin/scenarios/run/{failed['id']}/" in editor.pages.get(Job.objects.all()[1].get_absolute_url()).text
    jobs = editor.get(f"{PIPELINE}/jobs/").json()["results"][1:]
    assert [(each["status"], Decimal(each["cost"])) for each in jobs] == [
        *(("failed", 0.25), ("failed", 0), ("succeeded", 0.25))
    ]
    [usage] = editor.get(f"{PIPELINE}/usage/").json()["results"]
    assert (usage["jobs"], usage["failed_jobs"], Decimal(usage["cost"])) == (4, 2, 0.5)

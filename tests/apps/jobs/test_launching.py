import pytest

from apps.core import leases
from apps.datasets.models import Import
from apps.jobs import ending
from apps.jobs.models import Job
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import BROKEN, csv


@pytest.fixture
def folder(watch, local_folder):
    return watch(local_folder, max_age_seconds=3600)


def trace(job):
    return [(step["kind"], step["outcome"], step["version"]) for step in job["trace"]]


def test_a_launch_checks_the_folder_then_takes_the_attachments_then_answers(folder, writer):
    folder.put("tarifs.csv", csv(11))

    job = writer.launch(tarifs_csv=csv(12))

    assert (job["status"], job["billed"]) == ("succeeded", False)
    assert trace(job) == [("check", "imported", 1), ("import", "imported", 2)]
    answer = job["answer"]
    assert answer["instructions"] == "Quote only prices that a tool returned."
    assert [tool["name"] for tool in answer["tools"]] == ["price", "references", "data_status"]
    assert answer["nodes"][0]["data"]["version"] == 2
    assert answer["notices"] == job["notices"]
    assert "version 2 is now current. Rows: 1 changed" in job["notices"][1]

    quiet = writer.launch()
    assert (trace(quiet), quiet["notices"], Import.objects.count()) == ([("check", "unchanged", 2)], [], 2)


def test_the_agent_hears_of_each_duplicate_refusal_and_unreadable_folder(folder, writer, member):
    writer.hand_in(csv(12))

    job = writer.launch(tarifs_csv=csv(12), stock_csv=b"secret;cell", notes_txt=b"hello")
    refused = member.launch(tarifs_csv=csv(1))

    assert job["status"] == refused["status"] == "succeeded"
    for notice, words in zip(
        job["notices"], ["could not be read", "already", "must be named like", "no node"], strict=True
    ):
        assert words in notice
    assert "secret" not in str(job)
    assert "do not have the right" in refused["notices"][1]


def test_a_node_takes_attachments_only_when_it_accepts_them(node, editor):
    editor.patch(f"{NODE}/", accepts_attachments=False)

    assert trace(editor.launch(tarifs_csv=csv(12))) == [("attachment", "refused", None)]
    assert editor.price() == "10.00"


def test_a_failed_import_stops_the_job_through_the_error_output(node, editor, writer):
    failed = writer.launch(tarifs_csv=BROKEN)
    assert (failed["status"], failed["answer"]) == ("failed", None)
    assert "B2" in failed["message"]

    editor.patch(f"{NODE}/", on_error="refuse")
    refused = writer.launch(tarifs_csv=BROKEN)
    assert (refused["status"], refused["billed"], refused["message"]) == ("refused", False, failed["message"])

    editor.patch(f"{NODE}/", error_message="La grille est illisible à 100 %.")
    assert writer.launch(tarifs_csv=BROKEN)["message"] == "La grille est illisible à 100 %."
    assert writer.launch()["status"] == "succeeded"


def test_a_failing_folder_file_stops_every_launch_without_running_again(folder, member):
    folder.put("tarifs.csv", BROKEN)
    jobs = [member.launch(), member.launch()]
    folder.delete("tarifs.csv")
    jobs.append(member.launch())

    assert {(job["status"], job["message"]) for job in jobs} == {("failed", jobs[0]["message"])}
    assert Import.objects.count() == 1


def test_members_see_their_own_jobs_and_only_editors_the_scripts_log(node, editor, writer, member):
    job = writer.launch(tarifs_csv=BROKEN)

    assert job["trace"][0]["log"] == ""
    assert "reading tarifs.csv" in editor.api.get(job["url"]).json()["trace"][0]["log"]
    assert member.api.get(job["url"]).status_code == 404
    assert member.get(f"{PIPELINE}/jobs/").json()["results"] == []


def test_many_launches_at_once_cause_one_import(folder, member, workers):
    folder.put("tarifs.csv", csv(11))

    with workers.paused():
        for _ in range(12):
            member.launch(wait=0)
    workers.settle()

    assert Import.objects.count() == 1
    assert [job.answer["nodes"][0]["data"]["version"] for job in Job.objects.all()] == [1] * 12


def test_a_job_taken_up_again_hands_nothing_in_twice(node, writer, workers, monkeypatch):
    end, failures = ending.end, [OSError("No space left on device")]

    def fail_once(*arguments, **details):
        if failures:
            raise failures.pop()
        end(*arguments, **details)

    monkeypatch.setattr(ending, "end", fail_once)
    monkeypatch.setattr(leases, "RETRY_AFTER", leases.RETRY_AFTER * 0)
    job = writer.launch(tarifs_csv=csv(12), wait=0)
    workers.settle()

    assert trace(writer.api.get(job["url"]).json()) == [("import", "imported", 1)]
    assert (Job.objects.get().attempts, Import.objects.count()) == (2, 1)

"""One person's backlog holds up nobody else."""

import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core import leases
from apps.jobs.models import Job
from tests.support.chat import CHAT
from tests.support.models import says
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.waiting import eventually


def launch_batch(person, message, count):
    files = [SimpleUploadedFile(f"{number}.txt", b"A letter.") for number in range(count)]
    return person.api.post(f"/api/{PIPELINE}/batches/", {"message": message, "files": files})


@pytest.fixture
def released(llm, pipeline, workers):
    """Until it is set, the model keeps every job waiting whose message is "Slow"."""
    llm.add_agent(pipeline)
    event = threading.Event()
    llm.behave = lambda request: (request.message.endswith("Slow") and event.wait(200), says("Done."))[1]
    yield event
    event.set()
    workers.settle()


def test_a_backlog_leaves_slots_for_others_and_is_not_swept(released, llm, member, editor, settings, monkeypatch):
    settings.HNS_QUEUE_SLOTS = settings.HNS_QUEUE_SLOTS | {"jobs": 3}
    for _ in range(5):
        member.launch("Slow", wait=0)
    eventually(lambda: len(llm.requests) == 2)

    assert editor.launch()["answer"] == "Done."
    assert Job.objects.running().count() == 2

    with monkeypatch.context() as patch:
        patch.setattr(leases, "send", (sent := []).append)
        Job.objects.update(sent_at=None)
        leases.sweep()
    assert sent == []

    released.set()
    eventually(lambda: not Job.objects.pending().exists())  # with no sweep: each job that ends sends the next


def test_a_second_batch_does_not_wait_for_the_end_of_the_first(released, llm, member, editor, settings, workers):
    settings.HNS_BATCH_SLOTS = 2
    launch_batch(member, "Slow", 6)
    eventually(lambda: len(llm.requests) == 2)
    launch_batch(editor, "Quick", 1)

    member.post(f"{PIPELINE}/jobs/{Job.objects.running().earliest('pk').pk}/stop/")

    eventually(lambda: Job.objects.get(user=editor.user).answer == "Done.")
    assert Job.objects.pending().count() == 5


def test_one_person_may_have_only_so_many_jobs_waiting(pipeline, llm, member, editor, settings, workers):
    settings.HNS_MAX_WAITING_JOBS = 3
    llm.add_agent(pipeline)
    with workers.paused():
        assert [launch_batch(member, "Read.", 2).status_code for _ in range(2)] == [202, 429]
        answers = [person.post(f"{PIPELINE}/jobs/") for person in (member, member, editor)]
        assert [answer.status_code for answer in answers] == [202, 429, 202]
        assert "3 jobs" in answers[1].json()["message"]
        assert "Retry-After" in answers[1].headers
        assert "HNS_MAX_WAITING_JOBS" in text_of(member.pages.post(CHAT, {"message": "Hello"}), "#problems")
        assert Job.objects.count() == 4
    workers.settle()

    assert member.launch()["status"] == "succeeded"


def test_a_long_backlog_sends_few_messages_and_ends_in_order(pipeline, member, settings, workers, monkeypatch):
    settings.HNS_QUEUE_SLOTS = settings.HNS_QUEUE_SLOTS | {"jobs": 1}
    monkeypatch.setattr(leases, "send", (sent := []).append)
    ids = [member.launch(wait=0)["id"] for _ in range(3)]
    assert [job.pk for job in sent] == ids[:1]

    for job in sent:  # it grows
        leases.work_on("jobs.job", job.pk)

    assert list(Job.objects.filter(result="succeeded").order_by("ended_at").values_list("pk", flat=True)) == ids

"""What the logs keep from editors: another pipeline's answer, and a deleted conversation."""

import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core import loop
from apps.core.actors import SYSTEM
from apps.jobs.models import Attachment, Job
from apps.pipelines.models import Call
from apps.pipelines.services import change_pipeline, create_pipeline
from tests.support.chat import CHAT, TEST_PANEL
from tests.support.models import calls, fails, says
from tests.support.pages import text_of
from tests.support.people import PIPELINE
from tests.support.services import WebhookReceiver, add_webhook
from tests.support.tarifs import csv
from tests.support.waiting import eventually

SECRET = "MARGIN-4471"


@pytest.fixture
def purchases(agent, llm, sales, admin):
    other = create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[sales])
    llm.declare("router", "openrouter")  # it says what each reply costs
    llm.add_agent(other, "Acheteur")
    admin.post(f"{PIPELINE}/sub-pipelines/", name="ask", target="achats", description="Buys.")
    return other


def telling(person):
    """The addresses of the logs, pages and REST alike, at which this person reads the secret."""
    loop.run(loop.close())  # writes the call log
    pages = ["/admin/jobs/job/", "/admin/pipelines/call/", *(job.get_absolute_url() for job in Job.objects.all())]
    pages += [f"/admin/pipelines/call/{call.pk}/change/" for call in Call.objects.all()]
    rest = [f"{PIPELINE}/calls/", *(f"pipelines/{job.pipeline.slug}/jobs/{job.pk}/" for job in Job.objects.all())]
    for batch in Job.objects.exclude(batch=None).values_list("batch", flat=True):
        pages.append(f"/{PIPELINE}/documents/{batch}/")
        rest.append(f"{PIPELINE}/batches/{batch}/")
    texts = {path: person.pages.get(path).text for path in pages} | {path: person.get(path).text for path in rest}
    return {path for path, text in texts.items() if SECRET in text}


def test_a_sub_pipelines_answer_is_not_for_the_calling_pipelines_editors(
    purchases, llm, member, editor, sales, workers
):
    editor.user.teams.add(sales)
    llm.behave = says(SECRET)
    llm.script(calls("ask", message="Margin?"), says(SECRET), calls("price", sku=SECRET))
    path = member.pages.post(CHAT, {"message": "Margin?"}).url
    workers.settle()
    member.pages.post(path, {"message": "Say that again."})
    workers.settle()
    llm.script(calls("ask", message="Margin?"))
    member.api.post(f"/api/{PIPELINE}/batches/?wait=60", {"files": SimpleUploadedFile("a.txt", b"A quote.")})
    llm.script(fails(400, SECRET))
    assert member.call("ask", message="Margin?").status_code == 422

    assert text_of(member.pages.get(path), ".markdown").count(SECRET) == 2
    assert telling(editor) == set()
    first = Job.objects.earliest("pk")
    assert "Only the person who asked" in text_of(editor.pages.get(first.get_absolute_url()))
    change_pipeline(actor=SYSTEM, pipeline=purchases, editors=[editor.user])
    assert {first.get_absolute_url(), f"{PIPELINE}/jobs/{first.pk}/"} <= telling(editor)


def test_editing_the_pipeline_in_the_middle_is_not_enough(purchases, llm, member, editor, admin, sales):
    llm.add_agent(create_pipeline(actor=SYSTEM, slug="usine", name="Usine", teams=[sales]), "Chef")
    admin.post("pipelines/achats/sub-pipelines/", name="ask", target="usine", description="Makes.")
    change_pipeline(actor=SYSTEM, pipeline=purchases, editors=[editor.user])
    llm.behave = says(SECRET)
    llm.script(calls("ask", message="Margin?"), calls("ask", message="Margin?"))

    assert (member.launch()["answer"], telling(editor)) == (SECRET, set())


def test_an_answer_passed_on_to_a_third_pipeline_is_not_for_its_editors(purchases, llm, member, editor, admin, sales):
    writing = create_pipeline(actor=SYSTEM, slug="redac", name="Rédaction", teams=[sales], editors=[editor.user])
    llm.add_agent(writing, "Plume")
    admin.post(f"{PIPELINE}/sub-pipelines/", name="reword", target="redac", description="Writes.")
    llm.behave = says(SECRET)
    llm.script(calls("ask", message="Margin?"), says(SECRET), calls("reword", message=SECRET))

    assert (member.launch()["answer"], telling(editor)) == (SECRET, set())
    assert writing.jobs.get().get_absolute_url() in telling(admin)


@pytest.mark.parametrize("start", [CHAT, TEST_PANEL])
def test_deleting_a_conversation_erases_its_text_and_keeps_its_cost(start, purchases, llm, admin, workers):
    llm.behave = says(SECRET)
    llm.script(calls("price", sku=SECRET) + calls("ask", message=SECRET))
    files = [SimpleUploadedFile(f"{SECRET}.txt", SECRET.encode()), SimpleUploadedFile("tarifs.csv", csv(11))]
    path = admin.pages.post(start, {"message": SECRET, "files": files}).url
    workers.settle()
    usage = admin.get(f"{PIPELINE}/usage/").json()["results"]
    assert len(telling(admin)) == 9

    admin.pages.post(f"{path}delete/")

    assert (telling(admin), Attachment.objects.count()) == (set(), 0)
    assert admin.get(f"{PIPELINE}/usage/").json()["results"] == usage
    assert usage[0]["input_tokens"] == admin.get(f"{PIPELINE}/jobs/").json()["results"][0]["input_tokens"] == 200
    assert admin.price() == ("11.00" if start == CHAT else "10.00")


def test_a_conversation_deleted_during_a_call_leaves_nothing_later(
    agent, llm, pipeline, member, admin, settings, workers
):
    conversation = member.post(f"{PIPELINE}/conversations/").json()["id"]
    has_arrived, is_deleted = threading.Event(), threading.Event()
    llm.script(calls("notify", text=SECRET), says(SECRET))
    with WebhookReceiver() as receiver:
        receiver.answers["/notify"] = lambda request: (has_arrived.set(), is_deleted.wait(200), {"got": SECRET})[2]
        add_webhook(settings, pipeline, receiver, is_public=True)
        member.post(f"{PIPELINE}/jobs/?wait=0", message=SECRET, conversation=conversation)
        assert has_arrived.wait(200)

        member.delete(f"{PIPELINE}/conversations/{conversation}/")
        is_deleted.set()
        eventually(Call.objects.exists)
    workers.settle()

    assert telling(admin) == set()
    assert admin.get(f"{PIPELINE}/usage/").json()["results"][0]["input_tokens"] == 100

"""What the migrations make of jobs and runs that were stored before anything was withheld or erased."""

from importlib import import_module

import pytest
from django.db import connection
from django.db.migrations import RunPython
from django.db.migrations.loader import MigrationLoader
from django.urls import reverse

from apps.connectors.models import OutsideTool
from apps.core import loop
from apps.jobs.models import Conversation, Job
from apps.pipelines.models import Call
from apps.scenarios.models import Run, RunStep
from tests.apps.jobs.test_withholding import SECRET, purchases, telling  # noqa: F401
from tests.support.chat import CHAT
from tests.support.models import calls, says
from tests.support.people import PIPELINE
from tests.support.scenarios import TOOLS, booking, document, hotel, job, look, mail, publish, start, step  # noqa: F401
from tests.support.services import Answer

MIGRATIONS = [
    ("connectors", "0002_closed_by_default"),
    ("jobs", "0003_withhold_and_erase"),
    ("scenarios", "0003_withhold"),
]


@pytest.fixture
def upgrade(workers):
    def upgrade():
        """Forget what was not recorded then, and migrate."""
        workers.settle()
        loop.run(loop.close())
        Job.objects.update(consulted=[])
        Call.objects.update(session="")
        Run.objects.update(input_consulted=[], failed_step="")
        RunStep.objects.update(consulted=[], is_public=True)
        stored = MigrationLoader(connection).project_state().apps
        for app, name in MIGRATIONS:
            for operation in import_module(f"apps.{app}.migrations.{name}").Migration.operations:
                if isinstance(operation, RunPython):
                    operation.code(stored, None)

    return upgrade


@pytest.mark.usefixtures("purchases")
def test_the_text_of_a_conversation_already_deleted_goes_and_no_other(upgrade, llm, member, admin, workers):
    llm.behave = says("Noted.")
    llm.script(calls("price", sku=SECRET) + calls("ask", message=SECRET))
    member.pages.post(CHAT, {"message": SECRET})
    workers.settle()
    Conversation.objects.all().delete()
    member.launch("With a key")
    admin.pages.post(reverse("admin:try_tool", args=["ventes", "ask"]), {"json": '{"message": "Tried"}'})
    member.pages.post(CHAT, {"message": "Kept"})

    upgrade()

    assert telling(admin) == set()
    assert list(Job.objects.order_by("pk").values_list("prompt", flat=True)) == ["", "", "With a key", "Tried", "Kept"]


@pytest.mark.usefixtures("purchases")
def test_stored_answers_and_errors_are_withheld(upgrade, hotel, llm, member, editor, workers):  # noqa: F811
    llm.cost, llm.behave = 0.01, says(SECRET)
    llm.script(calls("ask", message="Margin?"))
    path = member.pages.post(CHAT, {"message": "Margin?"}).url
    workers.settle()
    member.pages.post(path, {"message": "Again?"})
    hotel.answers["/book"] = Answer({"error": "private-body"}, 400)
    OutsideTool.objects.filter(name="book").update(is_public=False)
    publish(editor, booking())
    failed = start(member)
    steps = step("ask", inputs={"message": "input.guest"}, cost_usd=1), mail(inputs={"text": "steps.ask.answer"})
    publish(editor, document(job("main", *steps), allowed_connectors=["ask", *TOOLS]))
    relayed = start(member)
    loop.run(loop.close())
    Call.objects.filter(tool="mail").update(arguments=f'{{"text": "{SECRET}"}}')

    upgrade()

    assert (telling(editor), SECRET in str(look(editor, relayed))) == (set(), False)
    assert (relayed["status"], hotel.last.json["arguments"]) == ("succeeded", {"text": SECRET})
    assert ["private-body" in str(look(person, failed)) for person in (member, editor)] == [False, True]
    tools = editor.get(f"{PIPELINE}/outside-tools/").json()["results"]
    assert {tool["name"]: tool["is_public"] for tool in tools} == {"book": False, "cancel": True, "mail": True}

"""A folder that accepts the connection and never answers. What is asserted is order and counts, never a duration."""

from datetime import timedelta

import pytest
from django.db.models import F

from apps.core import revision
from apps.core.actors import SYSTEM
from apps.datasets import freshness
from apps.datasets.freshness import FOLDER_WAIT
from apps.datasets.models import Check, Watch, checks
from apps.datasets.nodes import create_node
from apps.folders.backends import base, watchdog
from apps.jobs.models import Job
from apps.pipelines.services import create_pipeline
from tests.support.agents import McpAgent
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import csv
from tests.support.waiting import eventually

PROMISED = timedelta(seconds=5)


@pytest.fixture
def silence(watch, silent_folder, editor, workers, monkeypatch):
    """The node's first check is stuck in the folder, and no time-out will free it."""
    monkeypatch.setattr(base, "READ_SECONDS", 600)
    monkeypatch.setattr(watchdog, "STEP_SECONDS", 600)
    watch(silent_folder, max_age_seconds=3600)
    editor.post(f"{NODE}/check/")
    eventually(lambda: silent_folder.connections)
    yield silent_folder
    silent_folder.__exit__()
    workers.settle()


def test_one_call_waits_and_no_other_until_the_maximum_age_has_passed(silence, server, member, monkeypatch):
    assert FOLDER_WAIT < PROMISED
    monkeypatch.setattr(freshness, "FOLDER_WAIT", timedelta(seconds=0.3))
    waits, wait = [], freshness._go_on_without
    monkeypatch.setattr(freshness, "_go_on_without", lambda check: waits.append(wait(check)))
    agent = McpAgent(f"{server}/mcp/ventes", member.key)

    def waits_after_three_calls():
        for _ in range(3):
            answer = agent.call("price", sku="A1").structured_content
            assert answer["result"] == {"total": "10.00"}
            assert "not answering" in answer["data"]["notice"]
        return len(waits)

    assert waits_after_three_calls() == 1
    with revision.changing():
        Watch.objects.update(checked_at=F("checked_at") - timedelta(hours=1))
    assert waits_after_three_calls() == 2
    assert (Check.objects.get().is_running, len(silence.connections)) == (True, 1)


def test_however_many_nodes_watch_it_another_pipeline_has_its_checks_imports_and_calls(
    silence, node, local_folder, admin, monkeypatch
):
    monkeypatch.setattr(checks, "CHECKS_PER_FOLDER", 2)
    for slug in "abcd":
        source = {"folder": "partage", "source_file": "tarifs.csv"}
        assert admin.post(f"{PIPELINE}/nodes/", slug=slug, prefix=slug, package="tarifs", **source).status_code == 201
        admin.post(f"{PIPELINE}/nodes/{slug}/check/")
    eventually(lambda: len(silence.connections) == 2)
    other = create_pipeline(actor=SYSTEM, slug="achats", name="Achats")
    create_node(actor=SYSTEM, pipeline=other, package=node.package, slug="tarifs")
    local_folder.put("tarifs.csv", csv(11))
    admin.post("folders/", name="sain", kind="local", settings=local_folder.settings, pipelines=["achats"])
    admin.patch("pipelines/achats/nodes/tarifs/", folder="sain", source_file="tarifs.csv")

    answer = admin.post("pipelines/achats/tools/price/", arguments={"sku": "A1"}).json()

    assert (answer["result"], answer["data"].get("notice")) == ({"total": "11.00"}, None)
    stuck = Check.objects.filter(watch__feed__node__pipeline=node.pipeline)
    assert (stuck.pending().count(), stuck.running().count(), len(silence.connections)) == (5, 2, 2)

    silence.__exit__()
    eventually(lambda: not stuck.pending().exists())  # with no sweep: each check that ends sends the next
    assert set(stuck.values_list("result", flat=True)) == {"unreadable"}


def test_the_launches_that_wait_for_it_leave_slots_to_other_pipelines(silence, admin, settings):
    settings.HNS_QUEUE_SLOTS = {**settings.HNS_QUEUE_SLOTS, "jobs": 4}
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats")
    for _ in range(7):
        admin.launch(wait=0)
    eventually(lambda: Job.objects.running().count() == 3)

    assert admin.post("pipelines/achats/jobs/?wait=60", message="Bonjour").json()["status"] == "succeeded"
    assert (Job.objects.pending().count(), Job.objects.running().count()) == (7, 3)

    silence.__exit__()
    eventually(lambda: not Job.objects.pending().exists())  # with no sweep: each job that ends sends the next
    assert set(Job.objects.values_list("result", flat=True)) == {"succeeded"}

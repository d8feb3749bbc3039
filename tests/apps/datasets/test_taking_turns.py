"""One writer's backlog holds up nobody else. The tests play the workers, so that what runs is known."""

from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.core import leases, revision
from apps.core.actors import SYSTEM
from apps.datasets import outcomes
from apps.datasets.models import Check, Import, Outcome, Watch, checks
from apps.datasets.nodes import create_node
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import csv

PURCHASES = "pipelines/achats/nodes/tarifs"


@pytest.fixture
def sent(monkeypatch):
    """The rows whose message would have left. No worker hears of them."""
    rows = []
    monkeypatch.setattr(leases, "send", lambda row: transaction.on_commit(lambda: rows.append(row)))
    return rows


@pytest.fixture
def second_node(node, writer):
    create_node(
        actor=SYSTEM, pipeline=node.pipeline, package=node.package, slug="b", prefix="b", writer_users=[writer.user]
    )
    return f"{PIPELINE}/nodes/b"


def queue(person, price, node=NODE):
    return Import.objects.get(pk=person.hand_in(csv(price), node=node, wait=0)["id"])


def start(row):
    assert row.is_next()
    type(row).objects.filter(pk=row.pk).update(lease=uuid4(), lease_until=timezone.now() + leases.LEASE)


def test_a_writer_of_several_nodes_leaves_a_slot_to_others(second_node, purchases, writer, admin, sent):
    first, elsewhere = queue(writer, 11), queue(writer, 11, second_node)
    start(first)

    assert not elsewhere.is_next()
    assert queue(admin, 7, PURCHASES).is_next()


def test_her_other_node_goes_before_the_rest_of_her_backlog(second_node, writer, sent):
    first, second, _third, elsewhere = *(queue(writer, price) for price in (11, 12, 13)), queue(writer, 11, second_node)
    start(first)
    sent.clear()

    with revision.locked():
        outcomes.finish(first, Outcome.REFUSED, None)

    assert sent == [elsewhere, second]


def test_the_rebuilds_of_an_approval_take_their_turn_as_one(purchases, writer, admin, release, second_node, sent):
    release("2.0.0")
    first, *others = Import.objects.pending().exclude(node__slug="b").order_by("pk")
    start(first)

    assert {run.node.pipeline.slug for run in (first, *others)} == {"ventes", "achats"}
    assert not any(run.is_next() for run in others)


def test_neither_the_sweeper_nor_a_message_writes_for_a_row_that_is_not_next(second_node, writer, sent):
    first, *waiting = queue(writer, 11), queue(writer, 12), queue(writer, 11, second_node)
    start(first)
    Import.objects.update(sent_at=None)
    sent.clear()

    with CaptureQueriesContext(connection) as queries:
        leases.sweep()
        for run in waiting:
            leases.work_on("datasets.import", run.pk)

    assert sent == []
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert not any("FOR UPDATE" in query["sql"] for query in queries)


def test_one_person_may_have_only_so_many_files_waiting(node, writer, editor, settings, workers):
    settings.HNS_MAX_WAITING_IMPORTS = 1
    waiting = queue(writer, 11)
    workers.settle()
    Import.objects.update(ended_at=None, due_at=timezone.now() + leases.LEASE * 100)

    refusal = writer.api.post(f"/api/{NODE}/imports/", {"file": SimpleUploadedFile("tarifs.csv", csv(12))})
    job = writer.launch(tarifs_csv=csv(12))

    assert (refusal.status_code, "Retry-After" in refusal.headers, job["status"]) == (429, True, "refused")
    assert "HNS_MAX_WAITING_IMPORTS" in job["message"] == refusal.json()["message"]
    assert list(Import.objects.all()) == [waiting]
    assert editor.hand_in(csv(12), wait=0)["outcome"] == "queued"


def test_pipelines_share_the_checks_of_a_folder(watch, local_folder, second_node, purchases, admin, sent, monkeypatch):
    monkeypatch.setattr(checks, "CHECKS_PER_FOLDER", 2)
    watch(local_folder).put("tarifs.csv", csv(11))
    admin.patch("folders/partage/", pipelines=["ventes", "achats"])
    for path in (second_node, PURCHASES):
        admin.patch(f"{path}/", folder="partage", source_file="tarifs.csv")
    Check.objects.all().delete()
    first, second, other = Watch.objects.order_by("pk")
    start(first.checks.create())
    own = second.checks.create()
    assert own.is_next()

    newcomer = other.checks.create()

    assert (own.is_next(), newcomer.is_next()) == (False, True)

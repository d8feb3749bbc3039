from datetime import timedelta

import pytest
from django.utils import timezone

from apps.core import files, leases
from apps.datasets import importing
from apps.datasets.models import Import
from apps.sandbox import template
from tests.support.tarifs import csv


@pytest.fixture
def broken_sandbox():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.executable", "/bin/false")
        patch.setattr(template, "_templates", {})  # the one that is running would go on forking workers
        patch.setattr(leases, "RETRY_AFTER", timedelta(0))
        yield patch


def test_an_unavailable_sandbox_is_tried_a_few_times_and_not_held_against_the_file(
    node, writer, workers, broken_sandbox
):
    run = writer.hand_in(csv(12), wait=0)
    workers.settle()

    assert writer.api.get(run["url"]).json()["outcome"] == "unavailable"
    assert Import.objects.get().attempts == leases.MAX_ATTEMPTS
    assert "sandbox is unavailable" in writer.ask()["message"]
    broken_sandbox.undo()
    assert writer.hand_in(csv(12))["outcome"] == "imported"


def test_a_folders_file_that_could_not_be_imported_is_flagged_and_still_counts_as_changed(
    folder, editor, workers, broken_sandbox
):
    folder.put("tarifs.csv", csv(12))
    editor.post("pipelines/ventes/nodes/tarifs/check/")
    workers.settle()

    assert "could not be imported yet" in str(Import.objects.first().watch.lag)
    broken_sandbox.undo()
    assert editor.price() == "12.00"
    assert "notice" not in editor.ask()["data"]


def test_a_lost_message_is_sent_again(node, writer, workers, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(leases, "send", lambda row: None)
        writer.hand_in(csv(12), wait=0)
    Import.objects.update(sent_at=timezone.now() - leases.RESEND_AFTER)

    workers.settle()

    assert writer.price() == "12.00"


def test_a_worker_whose_lease_ran_out_cannot_publish(node, writer, workers, monkeypatch):
    build = importing.build

    def build_too_slowly(plan):
        Import.objects.update(lease_until=timezone.now())
        return build(plan)

    with workers.paused():
        run = writer.hand_in(csv(12), wait=0)
        with monkeypatch.context() as patch:
            patch.setattr(importing, "build", build_too_slowly)
            leases.work_on("datasets.import", run["id"])
        assert writer.price() == "10.00"
    workers.settle()

    assert (writer.price(), node.versions.count()) == ("12.00", 2)


def test_an_import_waits_for_room_on_the_disk_without_using_up_its_attempts(node, writer, workers, monkeypatch):
    with workers.paused(), monkeypatch.context() as patch:
        run = writer.hand_in(csv(12), wait=0)
        patch.setattr(files, "has_room_for", lambda size: False)
        for _ in range(leases.MAX_ATTEMPTS + 1):
            leases.work_on("datasets.import", run["id"])
        assert (Import.objects.get().outcome, writer.price()) == ("queued", "10.00")
        assert "disk is full" in writer.api.get(run["url"]).json()["message"]
    workers.settle()

    assert (Import.objects.get().attempts, writer.price()) == (1, "12.00")

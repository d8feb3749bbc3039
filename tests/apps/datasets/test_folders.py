import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from apps.core.models import Revision
from apps.datasets import checking, freshness, importing
from apps.datasets.models import Check, Import, Watch
from apps.pipelines.calls import call_tool_blocking
from apps.pipelines.models import Door
from apps.pipelines.sources import CallContext
from tests.support.people import NODE
from tests.support.tarifs import BROKEN, SOURCE, SUPERSTITIOUS, csv


def notice(person):
    return person.ask()["data"].get("notice", "")


def events(person):
    return [notification.event for notification in person.user.notifications.order_by("pk")]


def test_a_folders_file_is_followed_through_its_whole_life(watch, remote, editor, member):
    def check():
        return editor.check_now()["outcome"]

    watch(remote, max_age_seconds=3600).put("tarifs.csv", csv(11))
    assert (check(), check(), member.price()) == ("imported", "unchanged", "11.00")

    remote.put("tarifs.csv", csv(12))
    assert (check(), member.price(), notice(member)) == ("imported", "12.00", "")

    editor.make_current(1)
    assert (check(), member.price()) == ("unchanged", "11.00")
    assert "does not come from the folder" in notice(member)

    remote.put("tarifs.csv", BROKEN)
    failed = editor.check_now()
    assert failed["outcome"] == "failed"
    assert member.ask()["message"] == (
        "The folder’s file tarifs.csv has errors, so these tools do not answer until an editor of the pipeline has "
        f"mended it. {failed['message']}"
    )

    remote.put("tarifs.csv", csv(14))
    assert (check(), member.price(), notice(member)) == ("imported", "14.00", "")

    remote.delete("tarifs.csv")
    assert (check(), check(), member.price()) == ("unreadable", "unreadable", "14.00")
    assert "could not be read" in notice(member)
    assert events(editor) == ["source.failing", "source.recovered", "source.unreadable"]


def test_an_editor_picks_a_granted_folder_and_a_file_that_the_package_accepts(folder, node, admin, editor):
    for name in ("stock.csv", "~$tarifs.xlsx", "Tarifs été.xlsx"):
        folder.put(name, b"x")
    admin.post("folders/", name="paie", kind="local", settings=folder.settings)
    node.refresh_from_db()

    offered = checking.accepted_files(actor=editor.actor, feed=node.only_feed, folder=node.only_feed.folder)

    assert sorted(entry.path for entry in offered) == ["Tarifs été.xlsx", "tarifs.csv"]
    assert "accepts only" in editor.patch(f"{NODE}/", source_file="stock.csv").json()["message"]
    assert "has not granted" in editor.patch(f"{NODE}/", folder="paie").json()["message"]
    assert "is used by ventes/tarifs" in admin.delete("folders/partage/").json()["message"]


def test_editors_are_told_once_when_a_newer_file_appears(folder, editor, workers):
    workers.settle()
    folder.put("tarifs 2028.csv", csv(15))

    for _ in range(2):
        editor.check_now()
        workers.settle()

    assert events(editor) == ["source.newer_file"]
    assert editor.price() == "11.00"


def test_withdrawing_the_grant_stops_the_reading_at_once(folder, admin, member):
    admin.patch("folders/partage/", pipelines=[])
    folder.put("tarifs.csv", csv(12))

    assert member.price() == "11.00"
    assert "withdrawn" in notice(member)
    admin.patch("folders/partage/", pipelines=["ventes"])
    assert (member.price(), notice(member)) == ("12.00", "")


def test_an_unchanged_check_leaves_a_writers_file_in_force_and_every_cache_warm(folder, writer, editor):
    writer.hand_in(csv(12))
    revision = Revision.objects.get().number

    assert editor.check_now()["outcome"] == "unchanged"

    assert writer.price() == "12.00"
    assert Revision.objects.get().number == revision


def test_new_bytes_with_the_same_rows_do_not_undo_a_rollback(folder, editor):
    editor.make_current(0)

    for padding in (1, 0):
        folder.put("tarifs.csv", csv(11, padding=padding))
        assert (editor.check_now()["outcome"], editor.price()) == ("unchanged", "10.00")


def test_nor_do_they_undo_an_upload_after_an_update_that_builds_other_tables(folder, editor, release, workers):
    editor.hand_in(csv(12))
    release("2.0.0", source=SOURCE.replace('{"products": count}', '{"count": count}'))
    workers.settle()

    folder.put("tarifs.csv", csv(11, padding=1))
    assert (editor.check_now()["outcome"], editor.price()) == ("unchanged", "12.00")
    folder.put("tarifs.csv", csv(14))
    assert (editor.check_now()["outcome"], editor.price()) == ("imported", "14.00")


def test_trying_stored_bytes_again_does_not_pass_for_reading_the_folder(folder, editor, release, workers):
    release("2.0.0", extra=SUPERSTITIOUS)
    workers.settle()
    folder.put("tarifs.csv", csv(13))
    editor.check_now()
    folder.delete("tarifs.csv")
    editor.check_now()

    release("3.0.0")
    workers.settle()

    assert editor.price() == "13.00"
    assert "could not be read" in notice(editor)
    assert "source.recovered" not in events(editor)


def test_new_code_reads_a_column_that_the_folders_file_gained_unnoticed(folder, editor, release, workers):
    editor.patch(f"{NODE}/", hold="never")
    folder.put("tarifs.csv", "Référence;Prix HT;Prix TTC\nA1;11;13,2\nB2;5;6\nC3;7;8,4\n".encode())
    assert editor.check_now()["outcome"] == "unchanged"

    release("2.0.0", source=SOURCE.replace("Prix HT", "Prix TTC"), initial=None)
    workers.settle()

    assert (editor.price(), notice(editor)) == ("13.20", "")


def test_a_file_put_back_reinstates_its_version_without_running(folder, editor):
    folder.put("tarifs.csv", csv(12))
    editor.check_now()
    folder.put("tarifs.csv", csv(11))

    check = editor.check_now()

    assert (check["outcome"], check["version"], editor.price()) == ("reinstated", 1, "11.00")
    assert Import.objects.first().log == ""


def test_a_node_may_let_the_file_rest_first(folder, editor):
    editor.patch(f"{NODE}/", rest_minutes=5)
    folder.put("tarifs.csv", csv(12))

    assert editor.price() == "11.00"
    assert "rested for 5 min" in notice(editor)
    os.utime(folder.path / "tarifs.csv", (time.time() - 301,) * 2)
    assert (editor.price(), notice(editor)) == ("12.00", "")


@pytest.mark.parametrize(("uploads", "price"), [(False, "39.00"), (True, "45.00")])
def test_an_update_tries_the_failed_file_again_but_respects_a_later_upload(
    folder, editor, writer, release, workers, uploads, price
):
    release("2.0.0", factor=2, extra=SUPERSTITIOUS)
    workers.settle()
    folder.put("tarifs.csv", csv(13))
    assert editor.check_now()["outcome"] == "failed"
    if uploads:
        writer.hand_in(csv(15))

    release("3.0.0", factor=3)
    workers.settle()

    assert editor.price() == price
    assert bool(notice(editor)) == uploads


def test_a_failing_file_blocks_the_tools_until_an_editor_steps_in(folder, editor, writer):
    folder.put("tarifs.csv", BROKEN)
    message = writer.ask()["message"]
    assert "B2" in message
    assert (writer.ask()["message"], Import.objects.count()) == (message, 2)
    tried = call_tool_blocking("ventes", "price", {"sku": "A1"}, CallContext(editor.actor, Door.TRY))
    assert tried["result"] == {"total": "11.00"}

    assert "still do not answer" in writer.hand_in(csv(12))["message"]
    folder.delete("tarifs.csv")
    assert writer.ask()["message"] == message

    editor.hand_in(csv(14))
    assert writer.price() == "14.00"
    assert "fails its import" in notice(writer)


@pytest.mark.parametrize("way_out", ["make current", "last good file", "another file", "no folder"])
def test_the_block_has_other_ways_out(folder, editor, way_out):
    folder.put("tarifs.csv", BROKEN)
    folder.put("tarifs 2.csv", csv(11))
    assert editor.check_now()["outcome"] == "failed"

    if way_out == "make current":
        editor.make_current(1)
    elif way_out == "last good file":
        assert editor.hand_in(csv(11))["outcome"] == "reinstated"
    else:
        editor.patch(f"{NODE}/", **({"folder": None} if way_out == "no folder" else {"source_file": "tarifs 2.csv"}))

    assert editor.price() == "11.00"
    assert bool(notice(editor)) == (way_out in ("make current", "last good file"))


def test_a_call_checks_the_folder_only_when_the_last_check_is_too_old(folder, editor, member):
    editor.patch(f"{NODE}/", max_age_seconds=3600)
    folder.put("tarifs.csv", csv(12))
    assert member.price() == "11.00"

    Watch.objects.update(checked_at=Watch.objects.get().checked_at - timedelta(hours=1))
    editor.patch(f"{NODE}/", error_message="Anything that makes processes read the node again.")
    assert member.price() == "12.00"


def test_folders_are_checked_on_a_schedule(folder, workers):
    folder.put("tarifs.csv", csv(12))
    checking.request_scheduled_checks()
    assert Check.objects.count() == 1

    Watch.objects.update(created_at=Watch.objects.get().created_at - timedelta(minutes=5))
    checking.request_scheduled_checks()
    workers.settle()

    assert Import.objects.first().version_number == 2


def test_a_call_does_not_wait_for_ever_for_an_import(folder, member, workers, monkeypatch):
    folder.put("tarifs.csv", csv(12))
    with monkeypatch.context() as impatient, ThreadPoolExecutor(1) as gate:
        impatient.setattr(freshness, "IMPORT_WAIT_SECONDS", 0.2)
        answer, build = gate.submit(member.ask), importing.build
        monkeypatch.setattr(importing, "build", lambda plan: answer.result() and build(plan))
        assert "Ask again" in answer.result()["message"]
    workers.settle()

    assert member.price() == "12.00"


def test_a_throttled_folder_is_left_alone_for_as_long_as_it_asks(watch, sharepoint_folder, editor):
    watch(sharepoint_folder).put("tarifs.csv", csv(11))
    sharepoint_folder.graph.failure = (429, {"Retry-After": "120"})
    assert editor.check_now()["outcome"] == "unreadable"

    sharepoint_folder.graph.failure = None

    assert (editor.check_now()["outcome"], editor.price()) == ("unreadable", "10.00")

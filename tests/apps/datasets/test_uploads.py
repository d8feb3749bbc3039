import io

import pytest
from openpyxl import load_workbook

from apps.datasets.models import Import
from apps.datasets.uploads import hand_in_file
from apps.pipelines.calls import call_tool_blocking
from apps.pipelines.models import Door
from apps.pipelines.sources import CallContext
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import BROKEN, csv, xlsx


def runs(node):
    """How many imports ran a script: the others end without a log of their own."""
    return Import.objects.filter(node=node, attempts__gt=0).exclude(tried_with="").count()


def test_tools_use_the_initial_data_until_a_first_import(node, member):
    answer = member.call(sku="A1", quantity=3).json()

    assert answer["result"] == {"total": "30.00"}
    assert answer["data"] == {
        "version": 0,
        "file": "tarifs.csv",
        "imported_at": answer["data"]["imported_at"],
        "info": {"products": 3},
    }


def test_without_initial_data_tools_say_that_there_is_none_yet(pipeline, release, editor):
    release(initial=None)
    editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs")

    assert "no data yet" in editor.ask()["message"]
    assert editor.hand_in(csv(12))["version"] == 1
    assert editor.price() == "12.00"


def test_a_writers_file_becomes_current_for_everyone(node, writer, member):
    run = writer.hand_in(xlsx(12.5), "Tarifs 2027.XLSX")

    assert (run["outcome"], run["version"]) == ("imported", 1)
    assert run["report"]["tables"][0]["rows"] == 3
    assert member.price() == "12.50"
    assert member.ask()["data"]["file"] == "Tarifs 2027.XLSX"


def test_without_waiting_an_upload_gives_an_address_to_poll(node, writer, workers):
    with workers.paused():
        run = writer.hand_in(csv(12), wait=0)
        assert run["outcome"] == "queued"
        assert writer.api.get(run["url"]).status_code == 202

    assert writer.api.get(f"{run['url']}?wait=60").json()["outcome"] == "imported"


def test_a_member_without_the_right_is_refused_and_told_why(node, member, editor):
    run = member.hand_in(csv(1))

    assert run["outcome"] == "refused"
    assert "do not have the right" in run["message"]
    assert member.price() == "10.00"
    assert [line["outcome"] for line in editor.get(f"{NODE}/imports/").json()["results"]] == ["refused"]


@pytest.mark.parametrize("name", ["stock.csv", "tarifs.pdf", "~$tarifs.xlsx"])
def test_a_file_with_another_name_or_type_is_refused(node, writer, name):
    run = writer.hand_in(csv(1), name)

    assert run["outcome"] == "refused"
    assert "tarifs*.xlsx" in run["message"]
    assert runs(node) == 0


def test_a_file_past_the_size_limit_is_refused(node, writer, limit):
    limit(max_file_mb=1)

    run = writer.hand_in(csv(1, padding=2**20))

    assert run["outcome"] == "refused"
    assert "HNS_MAX_FILE_MB" in run["message"]


def test_a_file_already_imported_does_not_become_current_again(node, writer, editor):
    writer.hand_in(csv(11))
    writer.hand_in(csv(12))

    run = editor.hand_in(csv(11), "tarifs (1).csv")

    assert (run["outcome"], run["version"]) == ("duplicate", 1)
    assert editor.price() == "12.00"


def test_the_same_file_sent_twice_at_once_is_imported_once(node, writer, workers):
    with workers.paused():
        for price in (11, 11, 12):
            writer.hand_in(csv(price), wait=0)
    workers.settle()

    assert [run.outcome for run in node.imports.order_by("pk")] == ["imported", "duplicate", "imported"]
    assert writer.price() == "12.00"


def test_a_failed_import_changes_nothing_and_keeps_its_log_for_editors(node, writer, editor):
    run = writer.hand_in(BROKEN)

    assert run["outcome"] == "failed"
    assert "B2" in run["message"]
    assert run["log"] == ""
    assert "reading tarifs.csv" in editor.api.get(run["url"]).json()["log"]
    assert writer.price() == "10.00"


def test_a_failed_file_runs_again_only_on_retry_or_with_other_code(node, writer, editor, release, workers):
    clock = "import time\n@hns.step\ndef fail(file: hns.File, db: hns.Database):\n"
    clock += "    if len(file.read_bytes()) > 99:\n        raise hns.Error(f'Failed at {time.time_ns()}')"
    release("1.1.0", extra=clock)
    file = csv(12, padding=99)

    first, second = writer.hand_in(file), writer.hand_in(file)
    assert writer.post(f"{NODE}/imports/{first['id']}/retry/").status_code == 403
    retried = editor.post(f"{NODE}/imports/{first['id']}/retry/?wait=60").json()

    assert first["outcome"] == second["outcome"] == retried["outcome"] == "failed"
    assert first["message"] == second["message"] != retried["message"]
    release("1.2.0")
    assert writer.hand_in(file)["outcome"] == "imported"


def test_running_out_of_time_is_the_files_failure(node, writer, release, limit):
    endless = "@hns.step\ndef spin(file: hns.File, db: hns.Database):\n    while len(file.read_bytes()) > 99: pass"
    release("1.1.0", extra=endless)
    limit(import_seconds=3)

    run = writer.hand_in(csv(12, padding=99))

    assert run["outcome"] == "failed"
    assert "HNS_IMPORT_SECONDS" in run["message"]


def test_the_faulty_cells_come_as_a_workbook_in_which_text_stays_text(node, writer, member):
    run = writer.hand_in(csv("=1+1", rows=[(f"R{row}", "#N/A") for row in range(30)]))

    download = writer.api.get(f"{run['url']}errors/")

    sheet = load_workbook(io.BytesIO(download.getvalue())).active
    assert sheet.max_row == 32
    assert (sheet["B2"].value, sheet["D2"].value) == ("B2", "=1+1")
    assert {cell.data_type for cell in sheet["D"]} == {"s"}
    assert member.api.get(f"{run['url']}errors/").status_code == 404


def test_a_trial_is_reached_by_its_pin_alone_and_does_not_count_as_seen(node, editor, workers):
    trial = hand_in_file(actor=editor.actor, node=node, name="tarifs.csv", content=io.BytesIO(csv(12)), is_trial=True)
    workers.settle()
    trial.refresh_from_db()

    context = CallContext(editor.actor, Door.AGENT, pins={node.source_key: trial.trial_pin})
    answer = call_tool_blocking("ventes", "price", {"sku": "A1"}, context)

    assert (answer["result"], answer["data"]["version"]) == ({"total": "12.00"}, None)
    assert editor.price() == "10.00"
    assert editor.hand_in(csv(12))["version"] == 1


def test_faulty_cells_are_explained_in_each_readers_language_though_the_file_failed_once(node, editor, writer):
    writer.api.defaults["HTTP_ACCEPT_LANGUAGE"] = "fr"
    first, again = editor.hand_in(csv("douze")), writer.hand_in(csv("douze"))

    assert "is not a number" in first["message"]
    assert "pas un nombre" in again["message"]
    assert "pas un nombre" in again["problems"][0]["cause"]
    assert "is not a number" in editor.get(f"{NODE}/imports/{again['id']}/").json()["problems"][0]["cause"]

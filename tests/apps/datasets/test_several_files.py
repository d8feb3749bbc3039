"""A version is built from one file of each kind, and what happens to one kind never undoes another's."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import load_workbook

from apps.core.actors import SYSTEM
from apps.packages.uploads import upload_package
from tests.support import grossiste, tarifs
from tests.support.grossiste import FIRST, NODE, PORT, ask, catalogue, hand_in, net, remises
from tests.support.people import PIPELINE

TALKATIVE = """
import hns


@hns.step(file="catalogue")
def check(file: hns.File, db: hns.Database) -> None:
    hns.warn("The catalogue has a secret.")
    if db.one("select 1 from remises where montant = 13"):
        raise hns.Error("That is more than the secret margin.")
"""


@pytest.fixture
def empty(pipeline):
    return grossiste.place(pipeline, grossiste.release())


@pytest.fixture
def whole(pipeline):
    """A1 costs 10, less 2."""
    return grossiste.place(pipeline, grossiste.release(samples=FIRST))


def ending(run):
    return run["outcome"], run["version"]


def test_tools_say_which_file_is_missing_until_each_kind_has_one(empty, editor):
    assert "catalogue (catalogue*.csv, *prix.csv), remises (remises*.csv)" in ask(editor)["message"]
    assert hand_in(editor, {"catalogue.csv": tarifs.BROKEN})["outcome"] == "failed"

    run = hand_in(editor, {"catalogue mars.csv": catalogue(10)})
    assert ending(run) == ("incomplete", None)
    assert "This file is still missing: remises" in run["message"]
    assert ask(editor)["message"] == "There is no data yet. This file is still missing: remises (remises*.csv)."
    assert [each["state"] for each in editor.get(f"{NODE}/files/").json()["results"]] == ["waiting", "missing"]

    assert ending(hand_in(editor, {"remises.csv": remises(2)})) == ("imported", 1)
    receipt = ask(editor)["data"]
    assert receipt["files"] == {"catalogue": "catalogue mars.csv", "remises": "remises.csv"}
    assert (receipt["file"], net(editor)) == ("remises.csv", 8)


def test_a_file_needs_a_name_that_fits_one_kind_and_the_right_to_write_that_kind(whole, admin, editor, writer):
    editor.patch(f"{NODE}/files/remises/", writer_users=["writer"])

    assert writer.status()["accepts"] == ["remises*.csv"]
    assert "do not have the right" in hand_in(writer, {"catalogue.csv": catalogue(11)})["message"]
    assert "fits several kinds" in hand_in(editor, {"remises prix.csv": remises(3)})["message"]
    both = hand_in(writer, {"remises.csv": remises(3), "catalogue.csv": catalogue(11)})
    assert "all imported, or none" in both["message"]
    assert "Send only one" in hand_in(writer, {"remises.csv": remises(3), "remises 2.csv": remises(4)})["message"]
    assert ending(hand_in(writer, {"remises.csv": remises(3)})) == ("imported", 2)

    admin.patch("users/writer/", teams=[])
    assert editor.get(f"{NODE}/files/remises/").json()["writer_users"] == []


def test_two_kinds_handed_in_at_once_both_end_in_force(whole, editor, workers):
    with workers.paused():
        hand_in(editor, {"catalogue.csv": catalogue(11)}, wait=0)
        hand_in(editor, {"remises.csv": remises(3)}, wait=0)
    workers.settle()
    assert (net(editor), ask(editor)["data"]["version"]) == (8, 3)

    run = hand_in(editor, {"catalogue.csv": catalogue(13), "remises.csv": remises(1)})
    assert (ending(run), ending(editor.api.get(run["came_with"][0]).json())) == (("imported", 4),) * 2

    faulty = hand_in(editor, {"remises.csv": remises(4), "catalogue.csv": tarifs.BROKEN})
    assert (faulty["outcome"], net(editor)) == ("failed", 12)
    assert "catalogue.csv" in faulty["message"]

    job = editor.launch(catalogue_csv=catalogue(15), remises_csv=remises(4))
    assert [ending(run) for run in editor.get(f"{NODE}/imports/").json()["results"][:2]] == [("imported", 5)] * 2
    assert (job["status"], net(editor)) == ("succeeded", 11)


def test_using_a_file_again_leaves_the_other_kinds_alone(whole, editor):
    hand_in(editor, {"catalogue avril.csv": catalogue(12)})
    hand_in(editor, {"remises.csv": remises(3)})
    again = hand_in(editor, {"catalogue.csv": catalogue(10)})
    assert ending(again) == ("duplicate", 1)
    assert "Use this file again" in again["message"]

    assert ending(editor.post(f"{NODE}/versions/1/use-file/?wait=60", kind="catalogue").json()) == ("imported", 4)
    assert net(editor) == 7
    history = editor.get(f"{NODE}/files/catalogue/").json()["history"]
    assert [(each["file"], each["version"]) for each in history] == [("catalogue avril.csv", 2), ("catalogue.csv", 1)]
    assert editor.get(f"{NODE}/versions/4/file/?kind=catalogue").status_code == 403  # it is still the package's sample

    editor.make_current(2, node=NODE)
    assert net(editor) == 10


def test_a_held_file_that_is_accepted_later_joins_the_files_then_in_force(whole, editor):
    assert ending(hand_in(editor, {"catalogue.csv": catalogue(20, rows=[])})) == ("held", 2)
    assert ending(hand_in(editor, {"remises.csv": remises(3)})) == ("imported", 3)
    assert (net(editor), editor.status()["state"]) == (7, "held")

    assert editor.make_current(2, node=NODE).json()["number"] == 4

    assert (net(editor), editor.status()["state"]) == (17, "serving")


def test_each_kind_follows_its_own_file_in_a_folder(empty, admin, editor, local_folder, patient_calls):
    admin.post("folders/", name="partage", kind="local", settings=local_folder.settings, pipelines=["ventes"])
    editor.patch(f"{NODE}/", max_age_seconds=0)
    assert "each has its own folder" in editor.patch(f"{NODE}/", folder="partage").json()["message"]
    wrong = editor.patch(f"{NODE}/files/remises/", folder="partage", source_file="catalogue.csv")
    assert "accepts only files named remises*.csv" in wrong.json()["message"]
    for name, content in FIRST.items():
        local_folder.put(name, content)
        editor.patch(f"{NODE}/files/{name.removesuffix('.csv')}/", folder="partage", source_file=name)
    assert net(editor) == 8

    local_folder.put("remises.csv", remises(3))
    assert net(editor) == 7
    local_folder.put("catalogue.csv", catalogue(10, padding=1))
    assert (editor.check_now(node=NODE)["outcome"], ask(editor)["data"].get("notice")) == ("unchanged", None)

    local_folder.put("remises.csv", b"Remise\n")
    assert "The folder’s file remises.csv has errors" in ask(editor)["message"]
    assert "still do not answer" in hand_in(editor, {"catalogue.csv": catalogue(11)})["message"]
    hand_in(editor, {"remises.csv": remises(3)})
    assert net(editor) == 8


def test_an_update_that_needs_one_more_file_waits_for_it(whole, editor, workers):
    grossiste.place(whole.pipeline, grossiste.release("2.0.0", extra=PORT))
    workers.settle()
    assert "still missing: port (port*.csv)" in editor.get(f"{NODE}/").json()["update_error"]
    assert ending(hand_in(editor, {"remises.csv": remises(3)})) == ("imported", 2)

    assert ending(hand_in(editor, {"port.csv": remises(0)})) == ("imported", 3)

    assert (net(editor), editor.get(f"{NODE}/").json()["package_version"]) == (7, "2.0.0")


def test_a_node_of_one_file_keeps_it_and_its_folder_when_its_package_gains_another(folder, admin, editor, workers):
    manifest = (grossiste.MANIFEST % {"version": "2.0.0"}).replace("grossiste", "tarifs").replace("*prix", "tarifs*")
    admin.decide("approve", admin.upload_package(tarifs.zipped({"hns.toml": manifest})).json())
    workers.settle()
    assert editor.price() == "11.00"

    editor.make_current(editor.hand_in(remises(2), "remises.csv")["version"])  # held, since a table is gone
    folder.put("tarifs.csv", catalogue(12))

    assert net(editor) == 10
    assert editor.get(f"{PIPELINE}/nodes/tarifs/files/catalogue/").json()["source_file"] == "tarifs.csv"


def test_the_upload_page_takes_several_files_and_says_which_are_missing(empty, editor, writer):
    editor.pages.post(empty.feeds.get(kind="remises").get_absolute_url(), {"writer_users": [writer.user.pk]})
    assert "These files are still missing" in writer.pages.get(empty.get_upload_url()).text

    sent = [SimpleUploadedFile(name, content) for name, content in FIRST.items()]
    outcome = editor.pages.post(empty.get_upload_url(), {"file": sent}, follow=True)

    assert "Handed in with it" in outcome.text
    assert "Someone else hands it in" in writer.pages.get(empty.get_upload_url()).text


def test_the_writer_of_one_kind_reads_nothing_of_the_others(pipeline, editor, writer):
    def release(version, code):
        entries = {"hns.toml": grossiste.MANIFEST % {"version": version}, "package.py": code}
        return upload_package(actor=SYSTEM, content=io.BytesIO(tarifs.zipped(entries)))[0]

    grossiste.place(pipeline, release("1.0.0", TALKATIVE), writer_users=[writer.user])
    hand_in(editor, FIRST)

    imported, failed, own = (hand_in(writer, {"remises.csv": remises(amount)}) for amount in (3, 13, "x"))

    assert (imported["outcome"], imported["report"]["warnings"], len(imported["report"]["tables"])) == (
        "imported",
        [],
        1,
    )
    assert "An editor can read why" in failed["message"]
    assert "secret" not in str(failed)
    assert "secret" in editor.api.get(failed["url"]).json()["log"]
    assert own["problems"][0]["cell"] == "B2"


def test_a_test_keeps_the_files_of_its_earlier_messages(whole, editor):
    conversation = editor.post(f"{PIPELINE}/conversations/", is_test=True).json()["id"]

    for name, content in [("catalogue essai.csv", catalogue(11)), ("remises essai.csv", remises(3))]:
        body = {"conversation": conversation, "message": "A1?", "files": SimpleUploadedFile(name, content)}
        job = editor.api.post(f"/api/{PIPELINE}/jobs/?wait=60", body).json()

    assert list(job["answer"]["nodes"][0]["data"]["files"].values()) == ["catalogue essai.csv", "remises essai.csv"]
    assert net(editor) == 8


@pytest.mark.recovery
def test_a_writer_is_told_no_doubt_about_another_kind_of_file(pipeline, editor, writer):
    grossiste.place(pipeline, grossiste.release(extra=PORT.replace(".csv", ".xlsx")))
    editor.patch(f"{NODE}/files/remises/", writer_users=["writer"])
    book, port = load_workbook(io.BytesIO(tarifs.xlsx("=1+1"))), io.BytesIO()
    book.calculation.calcMode = "manual"
    book.save(port)
    hand_in(editor, {"catalogue.csv": catalogue(10), "port.xlsx": port.getvalue()})

    first, again = (hand_in(writer, {"remises.csv": remises(2)}) for _ in range(2))

    assert (first["outcome"], "manual" in str([first, again])) == ("held", False)
    assert "An editor can read why" in first["message"]
    assert "manual calculation" in editor.get(f"{NODE}/versions/1/").json()["suspicion"]

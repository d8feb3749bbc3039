"""No attachment changes the data unasked, unseen, or by half."""

import io
import json
import threading
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from apps.core import leases
from apps.core.actors import SYSTEM
from apps.datasets import importing, together
from apps.datasets.models import Import
from apps.datasets.nodes import create_node
from apps.jobs.models import Delivery
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from apps.sandbox.errors import SandboxUnavailable
from hns.manifest import is_accepted
from tests.support import tarifs
from tests.support.browser import screenshot
from tests.support.chat import CHAT, TEST_PANEL, send
from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import BROKEN, csv, xlsx

TRUNCATED = csv(12, rows=())


@pytest.fixture
def agent(llm, node):
    return llm.add_agent(node.pipeline)


@pytest.fixture
def say(agent, workers):
    """Send a message from the chat's form, and give the text of its answer."""

    def say(person, **attachments):
        files = [SimpleUploadedFile(".".join(name.rsplit("_", 1)), content) for name, content in attachments.items()]
        path = person.pages.post(CHAT, {"message": "A1?", "files": files}).url
        workers.settle()
        return text_of(person.pages.get(path), ".answer")

    return say


@pytest.fixture
def prices(node, writer, editor):
    """A second node, which takes extras*.csv. Gives what A1 costs on each."""
    with zipfile.ZipFile(io.BytesIO(tarifs.package(name="extras", initial=20))) as archive:
        entries = {name.replace("tarifs", "extras"): archive.read(name) for name in archive.namelist()}
    entries["hns.toml"] = entries["hns.toml"].replace(b"tarifs", b"extras")
    version, _ = upload_package(actor=SYSTEM, content=io.BytesIO(tarifs.zipped(entries)))
    approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
    values = {"slug": "extras", "prefix": "extra", "writer_users": [writer.user]}
    extras = create_node(actor=SYSTEM, pipeline=node.pipeline, package=version.package, **values)
    tools = ("price", extras.published_name("price"))
    return lambda: [writer.call(tool, sku="A1").json()["result"]["total"] for tool in tools]


def test_an_analysis_or_an_extraction_never_imports(agent, llm, writer, workers):
    def quote():
        return [SimpleUploadedFile("tarifs-concurrent.xlsx", xlsx(9)), SimpleUploadedFile("tarifs.csv", csv(9))]

    path = writer.pages.post(f"/{PIPELINE}/documents/", {"files": quote(), "message": "Check against ours."}).url
    writer.api.post(f"/api/{PIPELINE}/batches/", {"files": quote()})
    writer.api.post(f"/api/{PIPELINE}/jobs/", {"files": quote(), "schema": json.dumps({"type": "object"})})
    workers.settle()

    assert "tarifs-concurrent.xlsx was not read, and the data has not changed" in text_of(writer.pages.get(path))
    assert (writer.price(), Import.objects.count(), llm.requests) == ("10.00", 0, [])


def test_the_chat_warns_before_sending_a_file_that_will_replace_the_data(agent, node, visit, writer, member, editor):
    page = visit(CHAT, writer)
    send(page, "Hello")
    warning = page.locator("#replacing")
    expect(warning).to_be_hidden()

    for name in ("notes.txt", "stock.csv", "~$tarifs.xlsx", "tarifs-csv", "TARIFS (1).XLSX", "tarifs+été.csv"):
        page.get_by_label("Attach files").set_input_files({"name": name, "mimeType": "text/csv", "buffer": b"x"})
        expect(warning).to_be_visible(visible=is_accepted(name, node.accepted_patterns()))
    expect(warning).to_contain_text("tarifs+été.csv")
    expect(warning).to_contain_text("will replace the data of “tarifs”, for everyone")
    screenshot(page, "chat-replacing")
    page.get_by_role("button", name="Remove").click()
    expect(warning).to_be_hidden()

    assert text_of(member.pages.get(CHAT), "#replacing") == text_of(editor.pages.get(TEST_PANEL), "#replacing") == ""


def test_several_attachments_are_all_imported_or_none(say, prices, writer):
    for _ in range(2):  # the second time, the failure is known beforehand
        answer = say(writer, tarifs_csv=csv(11), extras_csv=BROKEN)
        assert "tarifs.csv was not imported. It came with extras.csv" in answer
        assert "Failed extras.csv was not imported." in answer
        assert answer.count("B2") == 1
    assert "It came with extra.csv" in say(writer, tarifs_csv=csv(11), extra_csv=csv(21))
    assert "the same data: tarifs.csv, tarifs2.csv" in say(writer, tarifs_csv=csv(11), tarifs2_csv=csv(12))
    assert prices() == ["10.00", "20.00"]

    assert "It costs 11.00." in say(writer, tarifs_csv=csv(11), extras_csv=csv(21))
    assert "already the current data" in say(writer, tarifs_csv=csv(11), extras_csv=csv(22))
    assert (prices(), Delivery.objects.count()) == (["11.00", "22.00"], 0)


def test_nothing_is_imported_if_the_sandbox_goes_between_two_files(say, prices, writer, monkeypatch):
    def build_only_the_first(plan, build=together.build):
        if plan.file_name == "extras.csv":
            raise SandboxUnavailable("Gone.")
        return build(plan)

    monkeypatch.setattr(together, "build", build_only_the_first)
    monkeypatch.setattr(leases, "MAX_ATTEMPTS", 1)

    assert "extras.csv was not imported. The import could not run" in say(
        writer, tarifs_csv=csv(11), extras_csv=csv(21)
    )
    assert prices() == ["10.00", "20.00"]


def test_a_held_attachment_is_told_as_such_and_holds_those_sent_with_it(say, prices, writer):
    answer = say(writer, tarifs_csv=TRUNCATED, extras_csv=csv(21))

    for words in (
        "held until an editor makes it current",
        "3 rows to 1",
        "with tarifs.csv, which is held",
        "costs 10.00",
    ):
        assert words in answer
    assert prices() == ["10.00", "20.00"]


@pytest.mark.parametrize(
    ("content", "outcome", "price"),
    [(csv(11), "is now current", "11.00"), (BROKEN, "B2", "10.00")],
    ids=["imported", "failed"],
)
def test_after_stop_the_chat_says_that_the_import_goes_on_then_how_it_ended(
    content, outcome, price, agent, visit, writer, monkeypatch
):
    may_build = threading.Event()
    monkeypatch.setattr(importing, "build", lambda plan, build=importing.build: (may_build.wait(200), build(plan))[1])
    page = visit(CHAT, writer)
    expect(answer := send(page, "A1?", content)).to_contain_text("Importing tarifs.csv")

    page.get_by_role("button", name="Stop").click()

    expect(answer).to_contain_text("The import of tarifs.csv goes on")
    screenshot(page, "chat-stopped")
    may_build.set()
    expect(answer).to_contain_text(outcome)
    expect(answer).not_to_contain_text("goes on")
    assert writer.price() == price


def test_a_message_stopped_before_its_turn_says_that_nothing_was_imported(node, writer, workers):
    with workers.paused():
        job = writer.launch(tarifs_csv=csv(11), wait=0)
        stopped = writer.post(f"{PIPELINE}/jobs/{job['id']}/stop/").json()
    workers.settle()

    assert (stopped["notices"], writer.price()) == (["tarifs.csv was neither imported nor read."], "10.00")


def test_a_writer_is_told_of_a_table_that_no_node_takes(say, writer, member, editor):
    assert "tarifs.tsv was not imported" in (answer := say(writer, tarifs_tsv=csv(11)))
    assert "attach a file named like tarifs*.xlsx, tarifs*.csv" in answer
    assert "not imported" not in say(member, tarifs_tsv=csv(11)) + say(writer, notes_txt=b"Hello.")

    editor.patch(f"{NODE}/", accepts_attachments=False)
    assert say(writer, tarifs_csv=csv(11), tarifs_xlsx=xlsx(11)).count("use its upload page") == 4


def test_faulty_cells_are_named_in_the_language_of_whoever_attached_the_file(say, writer):
    writer.pages.cookies["django_language"] = "fr"

    assert "Cellule B2" in say(writer, tarifs_csv=BROKEN)

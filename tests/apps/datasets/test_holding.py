import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support import comptoir
from tests.support.agents import McpAgent
from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE
from tests.support.tarifs import SOURCE, csv

WITH_STOCK = "Référence;Prix HT;Stock\nA1;10;4\nB2;5;4\nC3;7;4\n".encode()


def catalogue(*, rows=30, factor=1, prefix="P"):
    """A1 costs 10 times `factor`."""
    return csv(round(10 * factor, 2), rows=[(f"{prefix}{n}", round((10 + n) * factor, 2)) for n in range(1, rows)])


def test_a_held_version_becomes_current_only_by_make_current(node, editor, writer):
    editor.patch(f"{NODE}/", hold="always", keep_versions=1)

    run = writer.hand_in(csv(12))
    assert run["outcome"] == "held"
    assert "This node holds every new version" in run["message"]
    assert writer.price() == "10.00"
    assert "held as version 1" in writer.ask()["data"]["notice"]
    assert editor.user.notifications.get().event == "node.version_held"
    again = writer.hand_in(csv(12))
    assert (again["outcome"], again["message"]) == ("duplicate", run["message"])

    editor.make_current(1)
    assert writer.price() == "12.00"
    assert "notice" not in writer.ask()["data"]


def test_the_notice_ends_when_the_held_version_is_declined_or_overtaken(node, editor):
    editor.hand_in(csv(12, rows=[]))
    assert editor.post(f"{NODE}/versions/1/decline/").status_code == 200
    assert "notice" not in editor.ask()["data"]

    assert editor.hand_in(csv(13, rows=[]))["outcome"] == "held"
    assert editor.hand_in(csv(14))["outcome"] == "imported"
    assert "notice" not in editor.ask()["data"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (WITH_STOCK[:-14], "products went from 3 rows to 1"),
        (csv(11), "the column Stock is no longer in the file"),
        (WITH_STOCK.replace(b";10;", b";1000;").replace(b";5;", b";500;"), "most values of Prix HT moved by +9900 %"),
    ],
)
def test_a_suspicious_file_is_held_with_its_reason(node, editor, content, reason):
    editor.make_current(editor.hand_in(WITH_STOCK)["version"])

    run = editor.hand_in(content)

    assert run["outcome"] == "held"
    assert reason in run["message"]


@pytest.mark.parametrize(
    ("factor", "count", "outcome", "said"),
    [
        (100, 1, "held", "Prix HT may be mistyped for “P1”"),
        (0, 4, "held", "4 values of Prix HT moved tenfold"),
        (0, 2, "imported", "2 changed"),
    ],
)
def test_one_price_in_cents_or_a_tenth_of_them_at_zero_is_enough(node, editor, factor, count, outcome, said):
    editor.hand_in(catalogue())
    editor.make_current(1)

    run = editor.hand_in(csv(10, rows=[(f"P{n}", (10 + n) * (factor if n <= count else 1)) for n in range(1, 30)]))

    assert (run["outcome"], said in run["message"]) == (outcome, True)


def test_a_node_that_never_holds_lets_a_suspicious_file_go_live_and_says_what_looks_odd(node, editor, writer):
    editor.patch(f"{NODE}/", hold="never")

    run = writer.hand_in(csv(20, rows=[("B2", 10), ("C3", 14)]))

    assert run["outcome"] == "imported"
    assert "This looks odd" in run["message"]


def test_a_rebuild_is_never_held_and_does_not_overtake_a_held_file(node, editor, release, workers):
    editor.hand_in(csv(11))
    editor.patch(f"{NODE}/", hold="always")
    editor.hand_in(csv(12))

    release("2.0.0", factor=2)
    workers.settle()

    assert editor.price() == "22.00"
    assert "held as version 2" in editor.ask()["data"]["notice"]
    editor.make_current(2)
    assert editor.price() == "24.00"


def test_a_folders_file_is_held_too(folder, editor):
    editor.patch(f"{NODE}/", hold="always")
    folder.put("tarifs.csv", csv(12))

    assert [editor.check_now()["outcome"] for _ in range(2)] == ["held", "unchanged"]
    assert editor.price() == "11.00"
    editor.make_current(2)
    assert "notice" not in editor.ask()["data"]


@pytest.mark.parametrize("key", [", key=True", ""], ids=["with a key", "without a key"])
def test_by_default_a_cut_file_or_prices_in_cents_are_held_against_the_initial_data(pipeline, release, editor, key):
    release(source=SOURCE.replace(", key=True", key), initial=catalogue())
    editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs")

    for content, reason in [
        (catalogue(rows=4), "products went from 30 rows to 4"),
        (catalogue(factor=100), "most values of Prix HT moved by +9900 %"),
        (catalogue(factor=100, prefix="Renamed"), "most values of Prix HT moved by +9900 %"),
    ]:
        run = editor.hand_in(content)
        assert (run["outcome"], editor.price()) == ("held", "10.00")
        assert reason in run["message"]

    assert editor.hand_in(catalogue(rows=27, factor=1.04))["outcome"] == "imported"
    assert editor.hand_in(catalogue(rows=36, factor=1.1))["outcome"] == "imported"
    assert editor.price() == "11.00"


def test_every_door_holds_a_suspicious_file_and_says_why(watch, local_folder, node, editor, writer, workers):
    def in_cents(price):
        return csv(price, rows=[("B2", 500), ("C3", 700)])

    sent = writer.pages.post(node.get_upload_url(), {"file": SimpleUploadedFile("tarifs.csv", in_cents(1001))})
    workers.settle()
    told = [text_of(writer.pages.get(sent.url), "#outcome"), *writer.launch(tarifs_csv=in_cents(1002))["notices"]]
    watch(local_folder).put("tarifs.csv", in_cents(1003))
    told.append(editor.check_now()["message"])
    told += [str(notification.message) for notification in editor.user.notifications.all()]

    assert len(told) == 6
    assert all("held until an editor" in text and "Prix HT moved by +9900 %" in text for text in told), told
    assert "Prix HT moved by +9900 %" in text_of(editor.pages.get("/admin/"), "#attention")
    assert writer.price() == "10.00"


def test_an_old_file_put_back_in_the_folder_is_held_like_any_other(folder, editor):
    def longer(price):
        return csv(price, rows=[("B2", 5), ("C3", 7), ("D4", 8), ("E5", 9)])

    def put(content):
        folder.put("tarifs.csv", content)
        run = editor.check_now()
        return run["outcome"], run["version"], editor.price()

    assert put(longer(12)) == ("imported", 2, "12.00")
    assert put(csv(11)) == ("held", 3, "12.00")

    editor.patch(f"{NODE}/", hold="always")
    assert put(longer(12)) == ("reinstated", 2, "12.00")
    assert "notice" not in editor.ask()["data"]
    assert put(longer(13)) == ("held", 4, "12.00")
    editor.make_current(4)
    assert put(longer(12)) == ("held", 5, "13.00")
    editor.make_current(5)
    assert (editor.price(), editor.ask()["data"].get("notice")) == ("12.00", None)


def test_prices_that_one_cell_has_made_text_are_still_compared(pipeline, release, editor):
    def prices(*cells):
        return csv("sur devis", rows=zip("BCD", cells, strict=True))

    release(source=SOURCE.replace("Annotated[Decimal", "Annotated[str"), initial=prices("0,5", 7, 9))
    editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs")

    assert "most values of Prix HT moved by +9900 %" in editor.hand_in(prices(50, 700, 900))["message"]
    assert editor.hand_in(prices("0,6", 8, 10))["outcome"] == "imported"


def test_over_mcp_a_notice_is_in_the_language_of_the_declared_tool_that_answers(server, pipeline, editor):
    node = comptoir.place(pipeline, manifest=comptoir.MANIFEST.replace('"en"', '"fr"'))
    editor.patch(f"{NODE}/", hold="always")
    editor.hand_in(comptoir.csv(7))

    answer = McpAgent(f"{server}/mcp/{node.pipeline.slug}", editor.key).call("total_goods")

    assert json.loads(answer.content[0].text)["data"]["notice"].startswith("Un fichier plus récent")
    assert editor.call("total_goods").json()["data"]["notice"].startswith("A newer file")

"""From a spreadsheet to a version, and back into the forms."""

import io
import zipfile

import pytest
import tomli_w

from apps.core import files
from apps.core.actors import Actor
from apps.drafts.models import Draft
from apps.drafts.submitting import submit_draft
from apps.packages.models import PackageVersion
from tests.support.drafts import (
    COLUMNS,
    DECLARATION,
    PLANTS,
    adjust,
    draft_of,
    press,
    save_version,
    start,
    uploads,
    workbook,
)
from tests.support.pages import form_of, text_of
from tests.support.people import PIPELINE

HEADERS = ("Code", "Name", "Price", "Cost", "Margin")
ROWS = [("A1", "Fern", 10.5, 6.54321, 1), ("B2", "Ivy", 4, 3, 2), ("C3", "Moss", 7, 4, 3), ("D4", "Yew", 9, 5, 4)]
DOUBLE = {
    "parameters": {"code": {}},
    "steps": [{"name": "plant", "find": "plants", "where": {"code": "= code"}}],
    "returns": {"twice": "plant.price * 2"},
}


def latest():
    return PackageVersion.objects.first()


def approve(admin):
    return press(admin.pages.get(latest().get_absolute_url()), "decide", decision="approve")


def test_a_month_later_every_choice_stands_and_the_approval_page_says_what_changes(admin):
    page = start(admin, {"Plants March.xlsx": workbook("D", Plants=[HEADERS, *ROWS])})
    assert "Nobody gets: Cost" in text_of(page)
    page = adjust(page, "plants", margin__who="nobody", price__name="Unit price", price__unit="€", price__places="0")
    assert text_of(page, ".preview").startswith("code name unit_price (€) A1 Fern 11 ")
    save_version(page, **{"about-plants": "What we sell"})
    first = latest()
    assert zipfile.ZipFile(files.local_path(first.sha256)).namelist() == ["hns.toml"]
    assert not Draft.objects.exists()

    page = press(approve(admin), "edit")
    assert "Nothing has changed" in text_of(save_version(page), ".messagelist")
    april = workbook(Plants=[(*HEADERS, "Supplier"), *((*row, "Hill") for row in ROWS)])
    page = press(admin.pages.get(page.request["PATH_INFO"] + "files/"), "replace", file=uploads({"Stock.xlsx": april}))
    assert "Nobody gets: Cost, Margin, Supplier" in text_of(page)
    assert "The column “Supplier” is new." in text_of(page, "#questions")
    assert Draft.objects.get().declaration["tables"] == first.declaration["tables"]

    page = save_version(adjust(page, "plants", cost__who="everyone", margin__who="only", margin__only_for="Buyers"))
    said = text_of(page, "#in-words")
    assert "Agents will now get the column Cost. Only “buyers” gets the column Margin." in said
    assert (latest().version, latest().files.get().name) == ("1.1.0", "Stock.xlsx")


def test_a_question_asks_for_no_change_to_the_file_and_its_answer_is_kept(admin):
    page = start(admin, {"Towns.csv": b"Delivered\n\nTown\nParis\nLyon\nNice\n"})
    asked = "Row 3: “Town” may be a total, a heading or a remark rather than data. It is data"
    assert asked in text_of(page, "#questions")
    question = next(name for name, sent in form_of(page, "next").values.items() if not sent)
    save_version(page, **{question: "left_out"})
    assert (latest().declaration["tables"]["towns"]["totals"], latest().initial.tables[0]["rows"]) == (["Town"], 3)


def test_keys_that_the_forms_do_not_show_survive_them(admin):
    price = COLUMNS["price"] | {"header": ["Price", "Unit  price"], "description": "Before tax"}
    columns = COLUMNS | {"price": price, "big": {"formula": "MAX(price,5.5)", "type": "number"}}
    table = {"encoding": "utf-8", "calculation": "stored", "columns": columns}
    draft = draft_of(admin, tables={"plants": table}, tools={"double": DOUBLE}, sample="plants.csv")
    admin.pages.cookies["django_language"] = "fr"

    page = adjust(admin.pages.get(draft.get_absolute_url()), "plants")
    form_of(page, "next").send()

    assert Draft.objects.get().declaration == draft.declaration


def test_each_doubt_is_asked_and_its_answer_kept(admin):
    page = start(
        admin, {"visits.csv": b"Code;Day;Fee\nA1;03/01/2027;$12.50\nB2;04/02/2027;$8.25\nC3;05/03/2027;$9.75\n"}
    )
    question = next(name for name in form_of(page, "next").values if len(name) == 12 and name.isalnum())
    assert "2027-03-01" in text_of(page, ".preview")
    page = form_of(page, "next").send(follow=True, **{question: "day_first"})
    assert "2027-01-03" in text_of(page, ".preview")

    rows = [HEADERS[:3], *(row[:3] for row in ROWS)]
    page = start(admin, {"plants.xlsx": workbook(Plants=rows, hidden_rows=[3])})
    assert text_of(page, "#questions").count("hidden or filtered out") == 1
    assert "Answer the questions" in text_of(save_version(page), ".messagelist")
    question = next(name for name, sent in form_of(page, "next").values.items() if not sent)
    save_version(page, **{question: "left_out"})
    assert (latest().declaration["tables"]["plants"]["hidden"], latest().initial.tables[0]["rows"]) == ("skip", 3)


def test_a_block_beside_a_list_is_asked_about_and_left_out(admin):
    page = start(admin, {"plants.csv": b"Code;Price;;Km;Fee\nA1;10;;12;4\nB2;5;;3;9\nC3;7;;40;6\n"})
    assert "“Km” may start another table" in text_of(page, "#questions")
    question = next(name for name, sent in form_of(page, "next").values.items() if not sent)
    save_version(page, **{question: "left_out"})
    assert list(latest().declaration["tables"]["plants"]["columns"]) == ["code", "price"]


def test_a_word_among_prices_is_offered_as_empty(admin):
    draft = draft_of(admin, {"": ("plants.csv", b"Code;Price\nA1;10\nB2;sur devis\nC3;7\n")})
    page = admin.pages.get(draft.get_absolute_url())
    assert "Treat “sur devis” as empty in Price" in text_of(page, "#failure")
    assert "B2 sur devis" in text_of(press(page, "empty"), ".preview")


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ({"price__name": "cost"}, "The tool double would not work"),
        ({"price__name": "code"}, "“code” is used twice"),
        ({"price__who": "only"}, "Name who gets it"),
        ({"new_name": "taxed", "new_formula": "prise * 1.2"}, "Did you mean price?"),
    ],
)
def test_a_change_that_cannot_work_is_explained_and_what_was_typed_stays(admin, typed, reason):
    draft = draft_of(admin, tools={"double": DOUBLE})
    page = adjust(admin.pages.get(draft.get_absolute_url()), "plants", description="What we sell", **typed)
    assert reason in text_of(page, ".errorlist")
    assert form_of(page, "stamp").values["description"] == ["What we sell"]
    assert Draft.objects.get().declaration == draft.declaration


@pytest.mark.recovery
def test_files_are_added_crossed_computed_and_put_together(admin):
    page = start(admin, {"hill.csv": b"Code;Price\nA1;10\nB2;4\nC3;7\n"})
    rates = [("Client", "Ferns", "Trees"), ("K1", 0.1, 0.2), ("K2", 0.15, 0.05), ("K3", 0.3, 0.25)]
    more = {"dale.csv": b"Code;Box\nA1;90\nB2;50\nC3;60\n", "rates.xlsx": workbook(Rates=rates)}
    draft = page.request["PATH_INFO"]
    page = press(admin.pages.get(f"{draft}files/"), "add", file=uploads(more))
    assert "A1 90 9 " in text_of(adjust(page, "dale", new_name="price", new_formula="=box / 10"), ".preview")
    page = form_of(admin.pages.get(f"{draft}union/"), "union").send(follow=True, name="offers", union=["hill", "dale"])
    assert text_of(page, "#table-offers .preview") == "code price A1 10 A1 9"

    adjust(page, "rates", trees__who="nobody")
    assert "cells of Trees, which you withhold" in text_of(adjust(page, "rates", is_crossed="on"), ".messagelist")
    assert "K1 Ferns 0.1 " in text_of(adjust(page, "rates", trees__who="everyone", is_crossed="on"), ".preview")
    save_version(adjust(page, "hill", name="valley"))

    declared = latest().declaration
    assert list(declared["files"]) == ["hill", "dale", "rates"]
    assert declared["tables"]["offers"] == {"union": ["valley", "dale"]}
    page = press(approve(admin), "edit")
    assert not text_of(page, "#left-out")
    assert "Nobody gets" not in text_of(page)


def test_another_row_of_headers_is_read_again(admin):
    page = start(admin, {"plants.csv": b"Item;Rate\nCode;Price\nA1;10\nB2;4\nC3;7\n"})
    assert text_of(adjust(page, "plants", header_row="2"), ".preview").startswith("code price A1 10 ")


@pytest.mark.recovery
def test_a_draft_neither_takes_over_a_package_of_its_name_nor_undoes_a_colleague_s_version(admin, editor, pipeline):
    first = submit_draft(actor=Actor.of(editor.user), draft=draft_of(editor))
    namesake = draft_of(admin, title="Mine")
    refused = save_version(admin.pages.get(namesake.get_absolute_url()))
    assert "already named plants" in text_of(refused, ".messagelist")

    hers, his = (press(person.pages.get(first.get_absolute_url()), "edit") for person in (editor, admin))
    save_version(hers, title="Hers")
    refused = save_version(his, title="His")
    assert "plants 1.1.0 was made meanwhile" in text_of(refused, ".messagelist")
    save_version(refused, replaces=latest().pk)
    assert (latest().version, latest().title) == ("1.2.0", "His")
    save_version(admin.pages.get(namesake.get_absolute_url()), replaces=latest().pk)
    assert (latest().version, latest().title) == ("1.3.0", "Mine")


def test_a_file_that_is_no_spreadsheet_gets_a_reason(admin):
    assert "plants.xlsx" in text_of(start(admin, {"plants.xlsx": b"PK\x03\x04 damaged"}), ".errorlist")
    assert not Draft.objects.exists()


def test_nothing_that_was_left_out_reaches_another_editor(admin, editor, pipeline):
    secrets = [("Subject", "Remark"), ("Margin", "top secret"), ("Rebate", "none"), ("Terms", "cash")]
    page = start(admin, {"plants.xlsx": workbook("D", Plants=[HEADERS, *ROWS], Secrets=secrets)})
    page = admin.pages.post(f"{page.request['PATH_INFO']}tables/secrets/leave/", follow=True)
    assert "Secrets" in text_of(page, "#left-out")
    save_version(page)
    approve(admin)
    admin.patch("packages/plants/", is_shared=True)
    root = latest().get_absolute_url().removesuffix("change/")

    assert editor.post(f"{PIPELINE}/nodes/", slug="plants", package="plants").status_code == 201
    assert [editor.pages.get(root + page).status_code for page in ("download/", "sample/")] == [403, 403]
    assert editor.pages.post(f"{root}edit/").status_code == 403
    seen = editor.pages.get(f"{root}change/").text + editor.get("packages/plants/versions/").text
    assert "search_plants" in seen
    assert [text for text in ("Cost", "top secret", "Secrets", "54321", "Fern") if text in seen] == []


def test_editing_an_uploaded_package_keeps_its_code(admin):
    code = 'import hns\n\n\n@hns.tool\ndef hello() -> str:\n    """Greets."""\n    return "Hello"\n'
    with zipfile.ZipFile(content := io.BytesIO(), "w") as zipped:
        zipped.writestr("hns.toml", tomli_w.dumps(DECLARATION))
        zipped.writestr("package.py", code)
    [archive, sample] = uploads({"plants.zip": content.getvalue(), "plants.csv": PLANTS.encode()})
    page = admin.pages.post("/admin/packages/package/add/", {"file": archive, "samples": sample}, follow=True)

    page = save_version(press(page, "edit"), title="Plants")

    assert "Read the code first" in text_of(page)
    assert (latest().version, "hello" in latest().tool_names) == ("1.1.0", True)


def test_a_formula_shows_the_audience_that_it_inherits(admin):
    columns = COLUMNS | {
        "price": COLUMNS["price"] | {"only_for": "buyers"},
        "taxed": {"type": "number", "formula": "price * 1.2"},
    }
    draft = draft_of(admin, tables={"plants": {"columns": columns}})
    page = admin.pages.get(f"{draft.get_absolute_url()}tables/plants/")
    chosen = {name: text_of(page, f"[name=column-{name}-who] [selected]") for name in columns}
    assert chosen == {"code": "Everyone", "price": "Only…", "taxed": "Only “buyers”, like what it reads"}

import json

import pytest

from apps.sandbox.replies import ToolSpec
from hns import Error
from hns.calls import AUTHOR, NOBODY
from tests.support.declared import Served

ARTICLES = """
[tables.articles]
description = "Our catalogue"
[tables.articles.columns]
reference = { header = "Référence", key = true }
nom = { header = "Désignation" }
famille = { header = "Famille" }
prix = { header = "Prix HT", type = "number", unit = "€ HT", places = 2, optional = true, empty = ["sur devis"] }
ttc = { type = "number", formula = "ROUND(prix * 1.2, 2)", optional = true }
copy = { header = "Stock", type = "integer" }
"""
HEADER = ["Référence", "Désignation", "Famille", "Prix HT", "Stock"]
ROWS = [
    HEADER,
    ["P1011", "Farine T55 25 kg", "Épicerie", "13,2461", 4],
    ["A-1", "Farine T55 2,5 kg", "épicerie", "0,1", 0],
    ["P1012", "Farine T45 1kg", "Épicerie", "0,2", 7],
    ["P1013", "Beurre doux 5 kg", "Crèmerie", "Sur devis", 1],
    ["P1014", "Huile d'olive 1 L", "Épicerie", "2,675", 2],
    ["P1015", "Mozzarella", "Crèmerie", "7", 3],
    ["P1016", "Huiles assorties", "Épicerie", "9", 3],
    ["P1017", "ข้าวหอมมะลิ", "Épicerie", "9", 3],
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Served(tmp_path_factory.mktemp("shop"), ARTICLES, ROWS)


def references(rows):
    return [row["reference"] for row in rows]


def test_get_gives_the_row_rounded_and_computed_and_cites_it(shop):
    row = {"reference": "P1011", "nom": "Farine T55 25 kg", "famille": "Épicerie", "prix": "13.25", "ttc": "15.9"}
    assert shop("get_articles", reference=" p1011") == row | {"copy": 4}
    assert shop.trail == {"sources": [{"file": "", "sheet": "", "rows": [2]}]}
    assert shop.imported["info"] == {"articles": 8}


def test_a_word_in_a_column_of_numbers_reaches_the_agent(shop):
    expected = {"reference": "P1013", "prix": None, "prix_text": "Sur devis", "ttc": None}
    assert shop("get_articles", reference="P1013", columns=["prix", "ttc"]) == expected


def test_several_keys_are_got_at_once_and_those_that_miss_are_said(shop):
    answer = shop("get_articles", reference="P1015", also=["Z9", "A-1"])
    assert references(answer["rows"]) == ["P1015", "A-1"]
    assert answer["missing"][0].startswith("No row of articles has reference = Z9. Values of reference: ")


def test_of_two_keys_that_differ_by_case_the_one_asked_for_is_given(tmp_path):
    shop = Served(tmp_path, ARTICLES, [HEADER, ["ab", "x", "f", 1, 1], ["AB", "y", "f", 2, 1]])
    assert shop("get_articles", reference="AB")["nom"] == "y"
    assert shop.error("get_articles", reference="Ab") == "Several rows of articles have reference = Ab. See rows 2, 3."


def test_among_many_keys_a_miss_names_the_closest(tmp_path):
    shop = Served(tmp_path, ARTICLES, [HEADER, *([f"P{n}X", "x", "f", 1, 1] for n in range(1000, 1150))])
    assert "Closest in reference: P1042X" in shop.error("get_articles", reference="P1042")
    assert shop("total_articles") == {"count": 150}
    assert shop.trail["sources"] == [{"file": "", "sheet": "", "rows": list(range(2, 102)), "more": 50}]


@pytest.mark.parametrize(
    ("text", "exact", "near"),
    [
        ("farine 1 kg", ["P1012"], []),
        ("FARINE 1", ["P1012"], []),
        ("5kg", ["P1013"], []),
        ("2.5 kg", ["A-1"], []),
        ("a-1 epicerie", ["A-1"], []),
        ("huile", ["P1014"], ["P1016"]),
        ("huiles olive", [], ["P1014"]),
        ("mozarella", [], ["P1015"]),
        ("mozz", [], ["P1015"]),
        ("หอม", ["P1017"], []),
        ('" OR * NEAR(', [], []),
        ("%", [], []),
    ],
)
def test_a_search_matches_words_and_marks_what_is_only_near(shop, text, exact, near):
    answer = shop("search_articles", text=text)
    assert (references(answer["rows"]), references(answer.get("near", [])), answer["total"]) == (
        exact,
        near,
        len(exact),
    )
    total = shop("total_articles", text=text)
    assert (total["count"], "not counted" in total.get("hint", "")) == (len(exact), bool(near))


def test_a_search_filters_sorts_as_numbers_and_pages(shop):
    filters = {"famille": "EPICERIE", "prix": {"min": 0.2}}
    answer = shop("search_articles", filters=filters, order_by="prix", descending=True, page=2, page_size=3)
    assert (answer["total"], answer["pages"], references(answer["rows"])) == (5, 2, ["P1014", "P1012"])


def test_a_filter_that_no_row_meets_lists_the_values(shop):
    hint = "No row has famille = Cremeries. Values of famille: Épicerie | épicerie | Crèmerie."
    assert shop("search_articles", filters={"famille": "Cremeries"})["hint"] == hint
    assert shop("total_articles", filters={"famille": "Cremeries"}) == {"count": 0, "hint": hint}
    assert "Did you mean famille?" in shop.error("search_articles", filters={"famile": "x"})


def test_totals_are_exact_and_say_which_rows_had_no_value(shop):
    answer = shop("total_articles", of="prix", group_by="famille")
    dairy = {"count": 2, "sum": "7.00", "min": "7.00", "max": "7.00", "average": "7", "without_value": 1}
    grocery = {"count": 6, "sum": "34.23", "min": "0.10", "max": "13.25", "average": "5.705"}
    assert answer["groups"] == [{"group": "Crèmerie"} | dairy, {"group": "Épicerie"} | grocery]
    assert (answer["sum"], answer["total_groups"], shop("total_articles", of="copy")["sum"]) == ("41.23", 2, 23)


def test_the_tools_say_each_columns_meaning_once_in_schemas_that_every_client_takes(shop):
    tools = {name: ToolSpec(**tool) for name, tool in shop.tools().items()}
    assert "prix (Prix HT, € HT)" in tools["search_articles"].description
    assert tools["get_articles"].input_schema["required"] == ["reference"]
    assert len(json.dumps(shop.tools())) < 3500


def test_tools_speak_the_packages_language(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.support.declared.HEAD", 'name = "essai"\nversion = "1"\n')
    shop = Served(tmp_path, ARTICLES, ROWS)
    assert shop.error("get_articles", reference="Z").startswith("Aucune ligne de articles")
    assert "La ligne de articles" in shop.tools()["get_articles"]["description"]


def test_rows_that_only_moved_are_the_same_data(tmp_path, shop):
    moved = Served(tmp_path, ARTICLES, [[], [], *ROWS])
    moved("get_articles", reference="P1011")
    assert (moved.imported["digest"], moved.trail["sources"][0]["rows"]) == (shop.imported["digest"], [4])


def test_the_rows_behind_a_source_stand_under_their_headers(shop):
    [table] = shop("_rows", file="", sheet="", rows=[5])
    assert [column["header"] for column in table["columns"]] == [*HEADER[:4], "ttc", "Stock"]
    assert table["rows"] == [{"number": 5, "values": ["P1013", "Beurre doux 5 kg", "Crèmerie", "Sur devis", None, 1]}]


def test_a_source_does_not_open_an_unlisted_table_on_the_same_rows(tmp_path):
    declaration = """
    [tables.prices]
    range = "A1:B3"
    columns = { code = { key = true }, price = { type = "number" } }
    [tables.discounts]
    range = "D1:E4"
    tools = []
    columns = { customer = { key = true }, rate = { type = "number" } }
    """
    rows = [["code", "price", "", "customer", "rate"], ["A", 1, "", "Ada", 5], ["B", 2, "", "Bob", 6]]
    shop = Served(tmp_path, declaration, [*rows, ["", "", "", "Cyd", 7]])

    def opened(row, caller):
        return [table["table"] for table in shop("_rows", caller=caller, file="", sheet="", rows=[row])]

    assert opened(2, NOBODY) == ["prices"]
    assert opened(4, NOBODY) == ["discounts"]
    assert sorted(opened(2, AUTHOR)) == ["discounts", "prices"]


@pytest.mark.parametrize(
    ("change", "rows", "message"),
    [
        (('2)", optional = true', '2)"'), ROWS, "Row 5, column “ttc”: prix has no value: the file says “Sur devis”"),
        (("prix * 1.2", "prix / copy"), ROWS, "Row 3, column “ttc”: A number is divided by zero"),
        (('header = "Référence"', 'formula = "LEFT(nom, 6)"'), ROWS, "“Farine” is already on row 2"),
        (("", ""), [HEADER], "no rows under its headers"),
    ],
)
def test_a_row_that_cannot_be_completed_fails_the_import(tmp_path, change, rows, message):
    with pytest.raises(Error, match=message):
        Served(tmp_path, ARTICLES.replace(*change), rows)


def test_a_header_on_two_lines_is_said_on_one(tmp_path):
    declaration = '[tables.articles.columns]\nref = { key = true }\ntarif = { header = "Prix\\nHT", type = "number" }'

    assert "tarif (Prix HT)" in str(Served(tmp_path, declaration, [["ref", "Prix\nHT"], ["A1", 3]]).tools())
    with pytest.raises(Error, match="column “Prix HT”"):
        Served(tmp_path, declaration, [["ref", "Prix\nHT"], ["A1", "x"]])

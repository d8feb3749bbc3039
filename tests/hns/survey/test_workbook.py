from datetime import date, datetime, time

import openpyxl
import pytest

import hns
from hns.survey.plan import Survey
from hns.survey.workbook import survey
from tests.support.surveyed import PRICES, workbook

HEADER, *ROWS = PRICES


def surveyed(path, **header_rows):
    return Survey.model_validate(
        survey(source=path, name="tarifs.xlsx", language="fr", header_rows=header_rows, crossed={})
    )


@pytest.fixture
def whole(tmp_path):
    def whole(content, header_rows=None, **options):
        path = tmp_path / "tarifs"
        path.write_text(content, "utf-8") if isinstance(content, str) else workbook(path, content, **options)
        return surveyed(path, **header_rows or {})

    return whole


@pytest.fixture
def table(whole):
    return lambda *arguments, **options: whole(*arguments, **options).tables[0]


def key(table):
    return [column.header for column in table.columns if column.declared.key]


def left_out(table):
    return [skipped["row"] for skipped in table.skipped]


@pytest.mark.parametrize(
    ("rows", "number"),
    [
        (PRICES, 1),
        ([["Tarifs 2027"], [], *PRICES], 3),
        ([["Fournisseur", "Valbrenne"], ["Mis à jour", date(2027, 1, 4)], *PRICES], 3),
        ([["Client", "Cantine"], ["Zone", "Ouest"], ["Article", "Prix"], ["Thé", 3], ["Café", 4], ["Eau", 1]], 3),
        ([["Article", None, None, "Conditions", None, "Label"], *PRICES], 2),
        ([HEADER, [], *ROWS], 1),
        ([HEADER, ["Desserts"], *ROWS], 1),
        ([["Pays", 2026, 2027], ["France", 12, 13.5], ["Italie", 9, 11]], 1),
        ([["Article", 10, 50, 100], ["Vis", 3, 2.5, 2], ["Clou", 2, 1.5, 1]], 1),
        ([["Annuaire", "2027"], [], ["Nom", "Ville", "Rôle"], ["Aubry", "Lille", "Achats"], ["Bel", "Pau", "RH"]], 3),
        ([[None, "Nom", "Ville"], ["a", "Aubry", "Lille"], ["b", "Bel", "Pau"], ["c", "Coste", "Sète"]], 1),
        ([["Villes livrées en 2027"], [], ["Ville"], ["Lille"], ["Pau"]], 3),
    ],
)
def test_the_header_is_found_among_titles_and_data(table, rows, number):
    found = table(rows)
    assert (found.header_row, found.include) == (number, True)


def test_a_person_can_name_the_header_row(table):
    found = table([["Nom", "Ville"], ["Client", "Agence"], ["Aubry", "Lille"]], {"Feuil1#1": 2})
    assert [column.name for column in found.columns] == ["client", "agence"]
    assert [(row.number, row.cells) for row in found.first_rows] == [(3, ["Aubry", "Lille"])]
    with pytest.raises(hns.Error, match="Row 9 is empty"):
        table(PRICES, {"Feuil1#1": 9})


def test_a_first_row_of_data_is_not_spent_as_a_header(whole):
    assert "Add a header row" in whole(ROWS).left_out[0].reason


@pytest.mark.parametrize(
    ("header", "values", "kind"),
    [
        ("Prix", [12, 15], "number"),
        ("Prix de référence", [12, 15], "number"),
        ("Quantité", [1, 2], "number"),
        ("Montant", ["1 234,50 €", "0,50 €"], "number"),
        ("Remise", ["5 %", "-"], "number"),
        ("Année", [2026, 2027], "integer"),
        ("Nombre de parts", [2, 2.5], "number"),
        ("Zone", [*map(str, range(900, 100, -1)), "01"], "text"),
        ("Code postal", [75001, 33000], "text"),
        ("N° client", [1, 2], "text"),
        ("Barres", [3760123456789, 3760123456796], "text"),
        ("Début", [date(2027, 1, 2), "3 mars 2027"], "date"),
        ("Début", [date(2027, 1, 2), datetime(2027, 1, 2, 8, 30)], "datetime"),
        ("Ouverture", [time(8, 30), "09:00"], "time"),
        ("Bio", ["Oui", "non"], "yes_no"),
        ("Étage", [0, 1], "number"),
        ("Pays", ["NO", "FR", "NA"], "text"),
        ("Mois", ["mars", "avril"], "text"),
    ],
)
def test_a_column_gets_the_type_that_will_also_take_next_months_values(table, header, values, kind):
    found = table([["Article", header], *([f"A{number}", value] for number, value in enumerate(values))])
    assert (found.columns[1].declared.type, found.row_count) == (kind, len(values))


@pytest.mark.parametrize("header", ["Prix", "Nombre de litres"])
@pytest.mark.parametrize(
    "lines", ['Carburant,{}\nGazole,"1,859"\nE10,"1,724"', "Carburant;{}\nGazole;1.859\nE10;1.724"]
)
def test_numbers_that_may_be_thousands_are_kept_as_written_and_pointed_out(table, lines, header):
    column = table(lines.format(header)).columns[1]
    assert column.declared.type == "text"
    assert "decimals or thousands" in column.note


def test_zeros_that_a_format_shows_make_a_column_of_codes(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", [["Zone", "Prix"], [120, 1], [45000, 2]]))
    book.active["A2"].number_format = "00000"
    book.save(tmp_path / "a.xlsx")
    [found] = surveyed(tmp_path / "a.xlsx").tables
    assert found.columns[0].declared.type == "text"


@pytest.mark.parametrize(("usual", "odd"), [("04/03/2027", "12/25/2027"), ("4 €", "5 $")])
def test_one_odd_cell_far_down_keeps_its_column_as_text_and_is_named(table, usual, odd):
    column = table([["Code", "Valeur"], *([f"A{n}", usual] for n in range(600)), ["Z", odd]]).columns[1]
    assert column.declared.type == "text"
    assert "B602" in column.note


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Nom", "SKU", "Prix"], ["Thé", "A", 1], ["Café", "B", 2]], ["SKU"]),
        ([["Nom", "Code postal"], ["Aubry", 59000], ["Bel", 64000]], ["Nom"]),
        ([["Zone", "Colis", "Prix"], ["Nord", "S", 1], ["Nord", "L", 2], ["Sud", "S", 3]], ["Zone", "Colis"]),
        ([["Zone", "Prix"], ["Nord", 1], ["Nord", 2]], []),
        ([["Code", "Prix"], ["A1", 1], [date(2027, 3, 1), 2], ["B2", 5]], []),
        ([["Code", "Prix", "Poids"], ["A", 1, 1], [None, 2, 2]], []),
    ],
)
def test_the_key_is_what_tells_rows_apart_and_never_an_amount(table, rows, expected):
    assert key(table(rows)) == expected


def test_totals_and_repeated_headers_do_not_sway_types_or_key(table):
    found = table([*PRICES[:3], HEADER, PRICES[3], ["Total", None, None, 1241]])
    assert (found.row_count, key(found)) == (3, ["Référence"])
    assert [(column.declared.type, column.declared.optional) for column in found.columns[3:]] == [
        ("number", False),
        ("date", False),
        ("yes_no", False),
    ]


def test_section_titles_footnotes_and_a_bare_sum_are_left_out(table):
    rows = [HEADER, ["Frais"], ROWS[0], [None, "Boucherie"], *ROWS[1:], [None, None, None, 1241], [], ["* Hors port"]]
    rows += [[None, "Merci"]]
    found = table(rows)
    assert (left_out(found), found.row_count) == ([2, 4, 7, 9, 10], 3)


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, ROWS[0], ["D4"], ROWS[1]],
        [["Article", "Prix"], ["Thé vert", 3], ["Café moulu"], ["Eau", 1]],
        [["Nom", "Note", "Rappel"], ["Aubry", "absent", None], ["Bel"], ["Coste", None, "lundi"]],
    ],
)
def test_a_row_that_may_be_data_with_empty_cells_is_kept(table, rows):
    found = table(rows)
    assert (left_out(found), found.row_count) == ([], 3)


def test_dates_that_lost_their_format_are_pointed_out(table):
    columns = table("Code;Début;Prix\nA;46085;46085\nB;46100;46100\n").columns
    assert ["date format" in column.note for column in columns] == [False, True, False]


def test_decimal_commas_are_not_taken_for_the_separator(table):
    found = table("Article;Prix, HT;Poids\nThé;3,50;1\nCafé;4,20;2\n")
    assert [column.header for column in found.columns] == ["Article", "Prix, HT", "Poids"]


def test_each_sheet_is_a_table_unless_it_is_empty_or_a_page_of_notes(tmp_path):
    sheets = {"Lisez-moi": [["Mode d'emploi"], ["Ne pas trier."]], "Vide": [], "Tarifs 2027": PRICES}
    path = workbook(tmp_path / "a", **sheets, **{"Stock mars": PRICES, "Stock avril": PRICES})
    assert [(table.name, table.include) for table in surveyed(path).tables] == [
        ("lisez_moi", False),
        ("tarifs", True),
        ("stock_mars", True),
        ("stock_avril", True),
    ]


def test_a_hidden_sheet_is_not_served_to_agents_unless_a_person_says_so(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", Tarifs=PRICES, Marges=PRICES))
    book["Marges"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    tables = surveyed(tmp_path / "a.xlsx").tables
    assert [(table.include, table.note) for table in tables] == [(True, ""), (False, "This sheet is hidden.")]


def test_an_empty_workbook_is_refused(table):
    with pytest.raises(hns.Error, match="empty"):
        table([])


GOODS = [["Code", "Nom", "Prix", "Stock"], ["A1", "Thé", 4, 1], ["B2", "Miel", 12, 2], ["C3", "Riz", 2, 5]]


@pytest.mark.parametrize(
    "footer",
    [
        [[None, None, 18, 8]],
        [["Total", None, 18], ["Moyenne", None, 6]],
        [[], [None, "Total HT", 18], [None, "TVA", 3.6], [None, "Total TTC", 21.6]],
        [[], ["Édité le", date(2027, 1, 4)], ["Contact", "Marie"]],
        [[], ["Frais de port"], ["Zone", "Mode", "Port", "Jours"], ["Nord", "Colis", 5, 2]],
        [["-----"]],
    ],
    ids=["sums", "an average", "a tax", "a signature", "a second table", "a rule"],
)
def test_what_stands_under_the_table_in_another_shape_is_left_out(table, footer):
    found = table([*GOODS, *footer])
    assert (found.row_count, key(found)) == (3, ["Code"])
    assert [column.declared.optional for column in found.columns[2:]] == [False, False]


@pytest.mark.parametrize("row", [["D4", "Sel"], ["NA", "Sel", 1, 1], ["D4", "Sel", "sur devis"]])
def test_a_last_row_of_data_after_a_gap_is_kept(table, row):
    assert table([*GOODS, [], row]).row_count == 4


def test_words_for_no_value_leave_a_column_of_numbers_as_numbers(table):
    _code, name, price, _stock = table([*GOODS, ["D4", "NA", "n.c.", 1]]).columns
    assert (price.declared.type, price.declared.empty, name.declared.empty) == ("number", ["n.c."], [])
    assert "n.c." in price.note


@pytest.mark.parametrize(
    ("day", "order", "kind"), [("01/02/2027", "mdy", "date"), ("25/12/2027", None, "text")], ids=["alone", "mixed"]
)
def test_dates_are_month_first_only_when_they_can_be_nothing_else(table, day, order, kind):
    found = table(f"sku,since\nA1,12/31/2026\nB2,{day}\n")
    assert (found.declared.date_order, found.columns[1].declared.type) == (order, kind)
    assert found.note or found.columns[1].note


@pytest.mark.parametrize(("spelling", "order"), [("3/{}/2027", "mdy"), ("{}/3/2027", None)])
def test_a_list_sorted_by_date_shows_its_order_far_down(table, spelling, order):
    found = table("sku,since\n" + "".join(f"A{n},{spelling.format(1 + n // 20)}\n" for n in range(400)))
    assert (found.declared.date_order, found.columns[1].declared.type) == (order, "date")


def test_the_dashes_under_an_exports_header_are_neither_header_nor_data(table):
    found = table("sku|name|price\n---|----|-----\nA1|Tea|4.5\nB2|Honey|12\nC3|Salt|1\n\n(3 rows affected)\n")
    assert (found.header_row, found.row_count, key(found)) == (1, 3, ["sku"])
    assert left_out(found) == [2, 7]


def test_the_banner_of_each_printed_page_is_left_out(table):
    pages = (
        f"Édition du 04/03/2027;;;Page {page}\nCode;Nom;Prix;Stock\nA{page};Thé;4,5;1\nB{page};Miel;12;2\n"
        for page in (1, 2, 3)
    )
    found = table("".join(pages))
    assert (found.row_count, key(found), found.columns[3].declared.type) == (6, ["Code"], "number")
    assert left_out(found) == [5, 6, 9, 10]


@pytest.mark.parametrize(("code", "note"), [("A3", "“A3” is on more than one row"), ("", "A cell is empty")])
def test_a_slip_that_costs_a_column_of_codes_the_key_is_named(table, code, note):
    found = table("Code;Nom;Prix\n" + "".join(f"A{n};Thé;4,5\n" for n in range(20)) + f"{code};Miel;12\n")
    assert key(found) != ["Code"]
    assert found.columns[0].note.startswith(note)


def test_codes_that_often_come_again_are_no_slip(table):
    found = table("Code;Zone;Prix\nA1;Nord;1\nA1;Sud;2\nB2;Nord;3\nB2;Sud;4\n")
    assert (key(found), found.columns[0].note) == (["Code", "Zone"], "")

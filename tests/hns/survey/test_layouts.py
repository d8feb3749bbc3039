"""Sheets as people lay them out, each with what its proposed declaration must read."""

from datetime import date

import pytest

from hns.declared.reading import open_table
from hns.errors import Error
from hns.manifest.tables import Table
from hns.reader.values import show
from hns.report import collect
from hns.survey.answers import answered, choices
from hns.survey.plan import Survey
from hns.survey.workbook import survey
from tests.support.sheets import WORKBOOKS, Styled, save, write

_ = None
JULY = [date(2027, 7, 1), date(2027, 7, 2)]


def surveyed(file, **crossed):
    return Survey.model_validate(
        survey(source=file._path, name="a.xlsx", language="fr", header_rows={}, crossed=crossed)
    )


def read(file, table):
    return [" ".join(show(value) for _name, value in row if value is not None) for row in open_table(file, table)]


def tables_of(file, **crossed):
    return [read(file, table.declaration()) for table in surveyed(file, **crossed).included]


def bold(*cells):
    return [Styled(cell, bold=True) for cell in cells]


LAYOUTS = {
    "an invoice": (
        [
            ["Durand", _, "FACTURE"],
            ["Paris", _, "N° 14"],
            ["France", _, JULY[0]],
            [],
            ["Objet", "Qté", "Montant"],
            ["Pain", 10, 12],
            ["Lait", 5, 4.5],
            [],
            [_, "Total HT", 16.5],
            [_, "TVA", 0.91],
            [_, "Net", 17.41],
        ],
        [["Pain 10 12", "Lait 5 4.5"]],
    ),
    "a pivot table": (
        [
            ["Ville", "CA"],
            bold("Nord", 3),
            ["Lille", 3],
            bold("Sud", 75.5),
            ["Nice", 50.5],
            ["Pau", 25],
            ["Total", 78.5],
        ],
        [["Lille 3 Nord", "Nice 50.5 Sud", "Pau 25 Sud"]],
    ),
    "groups named once": (
        [
            ["Région", "Ville", "CA"],
            ["Nord", "Lille", 1],
            [_, "Lens", 5],
            ["Total Nord", _, 6],
            ["Sud", "Pau", 9],
            [_, "Aix", 2],
        ],
        [["Nord Lille 1", "Nord Lens 5", "Sud Pau 9", "Sud Aix 2"]],
    ),
    "titles in the header's corner": (
        [["Rouges", "Prix"], ["Cahors", 9], ["Madiran", 11], ["Blancs", "Prix"], ["Chablis", 19]],
        [["Cahors 9 Rouges", "Madiran 11 Rouges", "Chablis 19 Blancs"]],
    ),
    "descriptions on two lines": (
        [["Réf", "Nom", "Prix"], ["A1", "Pompe", 900], [_, "avec support"], ["A2", "Vanne", 12]],
        [["A1 Pompe 900", "A2 Vanne 12"]],
    ),
    "an empty row after each": (
        [["Nom", "Prix"], ["Vis", 3], [], ["Clou", 4], [], ["Pin", 7], [], ["Pan", 14]],
        [["Vis 3", "Clou 4", "Pin 7", "Pan 14"]],
    ),
    "stacked with no gap": (
        [
            ["Nom", "Unités", "Prix"],
            ["Vis", 1, 5],
            ["Clou", 2, 7],
            ["Client", "Achats", "Solde"],
            ["Bel", 4, 50],
            ["Roy", 6, 9],
        ],
        [["Vis 1 5", "Clou 2 7"], ["Bel 4 50", "Roy 6 9"]],
    ),
    "stacked grids": (
        [
            ["Poids", 1, 5, 10],
            ["Colis", 3.5, 4, 6],
            ["Pli", 1.5, 2, 3],
            [],
            ["Poids", 2, 20, 50],
            ["Palette", 40.5, 55, 70],
        ],
        [["Colis 3.5 4 6", "Pli 1.5 2 3"], ["Palette 40.5 55 70"]],
    ),
    "side by side, from different rows": (
        [
            ["Nom", "Prix"],
            ["Vis", 1.5],
            ["Clou", 2, _, "Zone", "Port"],
            ["Pin", 6, _, "Nord", 5],
            ["Pan", 4, _, "Sud", 7],
        ],
        [["Vis 1.5", "Clou 2", "Pin 6", "Pan 4"], ["Nord 5", "Sud 7"]],
    ),
    "quantity breaks beside a list": (
        [["Nom", "Prix", _, "Dès", "Remise"], ["Vis", 1.5, _, 1, 0], ["Clou", 2, _, 10, 0.05], ["Pin", 6]],
        [["Vis 1.5", "Clou 2", "Pin 6"], ["1 0", "10 0.05"]],
    ),
    "falling quantity breaks, as many as the list has rows": (
        [["Nom", "Prix", _, "Dès", "Remise"], ["Vis", 1.5, _, 50, 0.1], ["Clou", 2, _, 10, 0.05], ["Pin", 6, _, 1, 0]],
        [["Vis 1.5", "Clou 2", "Pin 6"], ["50 0.1", "10 0.05", "1 0"]],
    ),
    "a space within one table, whose last row is short": (
        [["Nom", "Prix", _, "Stock", "Mini"], ["Vis", 1.5, _, 30, 2], ["Clou", 2, _, 8, 5], ["Pin", 6]],
        [["Vis 1.5 30 2", "Clou 2 8 5", "Pin 6"]],
    ),
    "a space within one table": (
        [["Nom", "Prix", _, "Stock", "Mini"], ["Vis", 1.5, _, 8, 2], ["Clou", 2, _, 30, 5]],
        [["Vis 1.5 8 2", "Clou 2 30 5"]],
    ),
    "an empty corner over round numbers": (
        [[_, "Janv", "Févr", "Mars"], ["Ventes", 100, 120, 130], ["Dons", 10, 15, 5]],
        [["Ventes 100 120 130", "Dons 10 15 5"]],
    ),
    "titles on two levels": (
        [
            ["Nom", "Cl", "Prix"],
            ["VINS"],
            ["Rouges"],
            ["Cahors", 75, 9],
            ["Blancs"],
            ["Chablis", 37, 19],
            ["EAUX"],
            ["Plate", 50, 1],
        ],
        [["Cahors 75 9 VINS Rouges", "Chablis 37 19 VINS Blancs", "Plate 50 1 EAUX"]],
    ),
    "a form half filled in": (
        [["N°", "Nom", "Dû"], [1, "Vis", 3], [2, "Clou", 2.5], [3, _, 0], [4, _, 0], [_, _, 0], ["Total", _, 5.5]],
        [["1 Vis 3", "2 Clou 2.5"]],
    ),
    "numbered columns and ditto marks": (
        [["Marque", "Nom", "Prix"], [1, 2, 3], ["Alba", "Vis", 7], ['"', "Clou", 12], ["Brio", "Scie", 9]],
        [["Alba Vis 7", "Alba Clou 12", "Brio Scie 9"]],
    ),
    "bands from one row to the next, over their units": (
        [
            [_, 1, 10, 100],
            ["Dépt", 9, 99, 499],
            [_, "envoi", "envoi", "100 kg"],
            ["01", 11, 32, 28],
            ["02", 12, 31, 26],
        ],
        [["01 11 32 28", "02 12 31 26"]],
    ),
    "short titles over a column of numbered codes": (
        [["Prix", "Code"], [_, "VINS"], [9.5, "001"], [11, "002"], [_, "EAUX"], [1.5, "003"]],
        [["9.5 001 VINS", "11 002 VINS", "1.5 003 EAUX"]],
    ),
    "end dates that come back, in the first column": (
        [["Fin", "Réf"], *([end, f"A{n}"] for n, end in enumerate([*JULY, _] * 2))],
        [["2027-07-01 A0", "2027-07-02 A1", "A2", "2027-07-01 A3", "2027-07-02 A4", "A5"]],
    ),
    "a calendar": (
        [["Chambre", *JULY], ["Suite", 1, 2], ["Double", 3, 0]],
        [["Suite 2027-07-01 1", "Suite 2027-07-02 2", "Double 2027-07-01 3", "Double 2027-07-02 0"]],
    ),
}


@pytest.mark.parametrize(("rows", "tables"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_table_gives_its_own_rows(tmp_path, rows, tables):
    assert tables_of(write(tmp_path, "xlsx", rows)) == tables


@pytest.mark.parametrize(
    ("rows", "nature"),
    [
        ([["N°", "Date", "Objet", "Montant"], [1, _, _, 0], [2, _, _, 0], [_, _, "Total", 0]], "form"),
        ([["Société", "Dupont"], ["Créée le", JULY[0]], ["Capital", 9000], ["Gérant", "Bel"]], "labels"),
        ([["Vis", "Fixations"], ["Clou", "Fixations"], ["Scie", "Outils"]], "no_header"),
        (
            [["Devis", "Pompes"], ["Quantité", 2]]
            + [[name, Styled(4, formula=f)] for name, f in [("Brut", "=B2*2"), ("Net", "=B3-0"), ("Dû", "=ABS(B4)")]],
            "calculator",
        ),
    ],
)
def test_what_is_no_table_is_said_to_be_what_it_is(tmp_path, rows, nature):
    found = surveyed(write(tmp_path, "ods", rows))
    assert (found.tables, [one.nature for one in found.left_out]) == ([], [nature])


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_hidden_column_is_left_out_and_said(tmp_path, kind):
    file = write(
        tmp_path, kind, [[_, "Marge 40 %"], [], ["Nom", "Achat", "Prix"], ["Vis", 1, 3], ["Clou", 2, 4]], hidden=["B"]
    )
    found = surveyed(file)
    assert (tables_of(file), found.tables[0].notes) == ([["Vis 3", "Clou 4"]], [])
    assert "Achat" in found.remarks()[0]


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_units_and_rounding_come_from_formats_and_headers(tmp_path, kind):
    price, rate = Styled(13.2461538461539, '0.00 "€"'), Styled(0.12345, "0.00%")
    rows = [
        ["Nom", "Prix", "Taux", "Poids", "Long (cm)"],
        [_, _, _, "kg"],
        *([name, price, rate, 1, 2] for name in "AB"),
    ]
    columns = [column.declared for column in surveyed(write(tmp_path, kind, rows)).tables[0].columns[1:]]
    assert [(column.unit, column.places) for column in columns] == [("€", 2), ("%", None), ("kg", None), ("cm", None)]


def test_bands_and_lists_of_codes_are_typed_and_a_person_may_keep_a_grid_as_it_stands(tmp_path):
    zones = [["Zone", "Départements"], ["A", "75, 91 à 95"], ["B", "2A, 2B"], ["C", "01"]]
    file = write(
        tmp_path, "xlsx", [["Poids", "Zone 1", "Zone 2"], ["0 à 5 kg", 7, 9], ["5 à 10 kg", 8, 12]], Zones=zones
    )
    types = [[column.declared.type for column in table.columns] for table in surveyed(file).tables]
    assert types == [["band", "text", "number"], ["text", "codes"]]
    assert tables_of(file, **{"Tarifs#1": False})[0] == ["0 à 5 kg 7 9", "5 à 10 kg 8 12"]


def test_one_bad_sheet_is_left_out_and_its_cell_named(tmp_path):
    file = write(
        tmp_path, "xlsx", [["Nom", "Prix"], ["Vis", 3]], Stock=[["Nom", "Reste"], ["Vis", 3], ["Clou", "#N/A"]]
    )
    assert tables_of(file) == [["Vis 3"]]
    assert "B3" in surveyed(file).remarks()[0]


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("Nom;Prix\nVis;3\nTotal;9\n", [["Vis 3", "Total 9"], ["Vis 3"]]),
        ("Nom,Prix,Du\nVis,$3.50,03/01/2027\n", [["Vis 3.5 2027-03-01"], ["Vis 3.5 2027-01-03"]]),
    ],
)
def test_each_answer_to_a_doubt_is_kept_and_ends_it(tmp_path, text, readings):
    file = save(tmp_path, text)
    [table] = surveyed(file).tables
    [doubt] = table.doubts
    with collect() as report:
        assert [read(file, answered(table.declaration(), doubt, answer)) for answer in choices(doubt)] == readings
    assert report.doubts == {}


def test_a_declared_label_needs_no_header_under_an_empty_corner_and_dashes_are_no_row(tmp_path):
    columns = {"room": {"key": True}, "adult": {"header": "Adulte", "type": "number", "empty": ["-"]}}
    file = write(tmp_path, "csv", [[_, "Adulte", "Enfant"], [_, "-", "-"], ["Suite", 90, 45], ["Double", 70, 35]])
    assert read(file, Table.model_validate({"columns": columns})) == ["Suite 90", "Double 70"]


def test_bands_of_percentages_tell_agents_to_ask_with_a_fraction(tmp_path):
    file = write(tmp_path, "csv", [["Atteinte", "Prime"], ["0-79 %", 0], ["80-99 %", 500], ["100 % et plus", 900]])
    column = surveyed(file).tables[0].columns[0].declared
    assert (column.type, column.unit, "0.085 means 8.5 per cent" in column.description) == ("band", "%", True)


@pytest.mark.parametrize(
    "block",
    [
        [["Km", "Port"], [12, 4], [3, 9], [40, 6]],
        [["Km", "Port"], [12, 4], [3, 9], []],
        [["TVA"], [5.5], [20], []],
        [["Zone"], ["Nord"], ["Sud"], ["Est"]],
    ],
)
def test_columns_past_an_empty_one_may_be_another_table_and_either_answer_is_kept(tmp_path, block):
    names = [["Nom", "Prix", _], ["Vis", 1.5, _], ["Clou", 2, _], ["Pin", 6, _]]
    file = write(tmp_path, "xlsx", [left + right for left, right in zip(names, block, strict=True)])
    [table] = surveyed(file).tables
    [doubt] = table.doubts
    joined, apart = (answered(table.declaration(), doubt, answer) for answer in choices(doubt))
    assert (doubt["kind"], doubt["cell"], joined.joined) == ("beside", "D1", block[0][:1])
    assert read(file, joined)[0] == " ".join(map(str, ["Vis 1.5", *block[1]]))
    assert read(file, apart) == ["Vis 1.5", "Clou 2", "Pin 6"]


def test_cells_merged_across_leave_no_empty_column(tmp_path):
    rows = [["Réf", "Nom", _, "Prix"], ["A1", "Vis", _, 3], ["A2", "Clou", _, 4]]
    assert surveyed(write(tmp_path, "xlsx", rows, merges=["B1:C1", "B2:C2", "B3:C3"])).doubts == []


@pytest.mark.parametrize(("ends", "start", "doubts"), [(40, "2027-03-01", []), (1, "2027-01-03", ["date_order"])])
def test_one_column_of_dates_that_can_only_be_month_first_speaks_for_the_other(tmp_path, ends, start, doubts):
    rows = [[f"A{n}", "3/1/2027", "8/31/2027" if n < ends else "9/1/2027"] for n in range(40)]
    file = write(tmp_path, "xlsx", [["Réf", "Du", "Au"], *rows])
    assert (tables_of(file)[0][0].split()[1], [one["kind"] for one in surveyed(file).doubts]) == (start, doubts)


def packs(folder, sizes, kind="xlsx"):
    return write(folder, kind, [["Nom", "Poids", "Prix"], *(["Sel", size, 3 + at] for at, size in enumerate(sizes))])


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_numbers_that_all_have_one_unit_are_numbers_and_may_tell_packs_apart(tmp_path, kind):
    file = packs(tmp_path, ["0,61 kg", "10\xa0Kg", "2kg", "1,250 kg", "1 000 kg"], kind)
    table = surveyed(file).tables[0].declaration()
    column = table.columns["poids"]
    assert (column.type, column.unit, column.key) == ("number", "kg", True)
    assert [float(row.poids) for row in open_table(file, table)] == [0.61, 10, 2, 1.25, 1000]
    with pytest.raises(Error, match="“500 g” is not a number"):
        read(packs(tmp_path, ["1 kg", "500 g"], kind), table)


@pytest.mark.parametrize(
    ("sizes", "remark"),
    [
        (["500 g", "1 kg"], "several units"),
        (["1.250 kg", "2 kg"], "decimals or thousands"),
        (["3G", "4G"], ""),
        (["12A", "14A"], ""),
    ],
)
def test_what_is_not_surely_one_measure_stays_text(tmp_path, sizes, remark):
    column = surveyed(packs(tmp_path, sizes, "csv")).tables[0].columns[1]
    assert (column.declared.type, bool(column.note)) == ("text", bool(remark))
    assert remark in column.note


def test_subtotals_of_numbers_with_their_unit_are_no_data(tmp_path):
    north, south = [["Vis", "0.61 kg"], ["Clou", "10 kg"]], [["Pin", "2 kg"], ["Fil", "1 kg"]]
    rows = [["Nom", "Poids"], *north, ["Total Nord", "10.61 kg"], *south, ["Total Sud", "3 kg"]]
    assert tables_of(write(tmp_path, "xlsx", rows)) == [["Vis 0.61", "Clou 10", "Pin 2", "Fil 1"]]


@pytest.mark.parametrize(
    "top",
    [
        [["Nom", "Ville"], []],
        [["Annuaire"], [], ["Nom", "Ville", "Note"], [], []],
        [["Service :", "Achats"], [], ["Nom", "Ville"]],
        [["Annuaire", "mars 2027"], [], ["Nom", "Ville"]],
        [["Service", "Achats"], [], bold("Nom", "Ville")],
    ],
)
def test_among_words_an_empty_row_may_follow_the_header_or_a_title(tmp_path, top):
    file = write(tmp_path, "xlsx", [*top, ["Durand", "Paris"], ["Martin", "Lyon"], ["Petit", "Nice"]])
    assert tables_of(file) == [["Durand Paris", "Martin Lyon", "Petit Nice"]]


@pytest.mark.parametrize(
    ("kind", "top", "answer"),
    [
        ("csv", [["Ville"], []], "read"),
        ("xlsx", [bold("Ville"), []], "read"),
        ("csv", [["Agences"], [], ["Ville"]], "left_out"),
        ("xlsx", [bold("Agences"), [], ["Ville"]], "left_out"),
    ],
)
def test_the_first_word_of_a_single_column_under_an_empty_row_is_a_doubt(tmp_path, kind, top, answer):
    file = write(tmp_path, kind, [*top, ["Paris"], ["Lyon"], ["Nice"]])
    [table] = surveyed(file).included
    [doubt] = table.doubts
    assert doubt["cell"] == "3"
    assert read(file, answered(table.declaration(), doubt, answer)) == ["Paris", "Lyon", "Nice"]


@pytest.mark.parametrize(
    ("top", "values"),
    [
        ([bold("Agences"), [], bold("Ville")], ["Paris", "Lyon", "Nice"]),
        ([["Agences :"], [], ["Ville"]], ["Paris", "Lyon", "Nice"]),
        ([["Ville"]], ["Paris", "Lyon", "Nice"]),
        ([["Articles retirés"], [], ["Référence"]], ["A-100", "A-205", "B-310"]),
    ],
)
def test_a_single_column_whose_header_is_plain_raises_no_doubt(tmp_path, top, values):
    file = write(tmp_path, "xlsx", [*top, *([value] for value in values)])
    [table] = surveyed(file).included
    assert (read(file, table.declaration()), table.doubts) == (values, [])


@pytest.mark.parametrize(
    "rows",
    [
        [["Nom", "Réf"], [], ["Vis", "aucune"], ["Clou", "A-100"], ["Pin", "A-205"]],
        [bold("Réf"), [], ["Sans référence"], ["A-100"], ["A-205"]],
        [["Réf"], [], ["Divers"], ["A-100"], ["A-205"]],
        [["Réf"], [], ["REF-1"], ["REF-2"], ["REF-3"]],
    ],
)
def test_a_first_row_under_an_empty_one_is_kept_whether_or_not_it_has_a_code(tmp_path, rows):
    assert tables_of(write(tmp_path, "xlsx", rows)) == [[" ".join(row) for row in rows[2:]]]


@pytest.mark.parametrize("values", [["A-100", "A-205", "B-310"], [75001, 69002, 13003], ["a@x.fr", "b@x.fr", "c@y.fr"]])
def test_a_single_column_with_no_header_does_not_lose_its_first_value_to_one(tmp_path, values):
    found = surveyed(write(tmp_path, "csv", [[value] for value in values]))
    assert (found.tables, [part.nature for part in found.left_out]) == ([], ["no_header"])

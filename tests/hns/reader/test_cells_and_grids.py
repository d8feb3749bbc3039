from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest

import hns
from hns import report
from tests.support.sheets import FORMATS, WORKBOOKS, Failed, Styled, cells_of, load, save, write

JULY_1, JULY_2 = date(2026, 7, 1), date(2026, 7, 2)
FUELS = ["Fournisseur", "Gazole", "SP95"]


class Vacancy(hns.Row):
    room: Annotated[str, hns.Column("Chambre", key=True)]
    night: Annotated[date, hns.Column(key=True)]
    free: int


class Rate(hns.Row):
    room: Annotated[str, hns.Column("Chambre")]
    season: str
    guest: str
    price: Decimal


def vacancies(file, model=Vacancy, **options):
    return load(file.grid(model, across="night", value="free", **options))


@pytest.mark.parametrize("kind", FORMATS)
def test_rows_give_addressed_cells_in_every_format(tmp_path, kind):
    file = write(tmp_path, kind, [[], [None, " Tarif "], [None, Styled(7, "000", "007"), "x"]])
    assert file.sheets == [""] if kind == "csv" else ["Tarifs"]
    assert [[(cell.address, cell.text) for cell in row] for row in file.rows(range="B2")] == [
        [("B2", "Tarif"), ("C2", "")],
        [("B3", "007"), ("C3", "x")],
    ]
    assert [cell.value for cell in next(file.rows())] == [None] * 3


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_cells_value_is_exact(tmp_path, kind):
    [row] = write(tmp_path, kind, [[1.1 * 3, 300, JULY_1, True]]).rows("Tarifs")
    assert [repr(cell.value) for cell in row] == list(map(repr, [Decimal("3.3"), 300, JULY_1, True]))


@pytest.mark.parametrize(
    "text",
    ["Tarif\nnom;prix, HT\nThé;4,5\nMiel;1,5\n", "Tarif\nnom,prix\nThé;vert,4.5\nMiel,1\n", "Tarif\nnom\tprix\n"],
)
def test_rows_of_a_csv_are_cut_sensibly_before_any_header_is_declared(tmp_path, text):
    header = list(save(tmp_path, text).rows())[1]
    assert (len(header), header[0].value) == (2, "nom")


@pytest.mark.parametrize("kind", FORMATS)
def test_one_cell_is_read_as_a_type(tmp_path, kind):
    file = write(tmp_path, kind, [["Mis à jour le", "1er juillet 2026"], ["1,250", Failed()], ["0,5"]])
    assert file.cell("Tarifs", "B1", date) == JULY_1
    assert file.cell("Tarifs", "A2", Decimal) == Decimal("1.25")
    assert file.cell("Tarifs", "Z9", date | None) is None
    for address in ("A1", "B2", "Z9"):
        with pytest.raises(hns.Error, match=f"ell {address}: "):
            file.cell("Tarifs", address, date)


def test_a_workbook_of_several_sheets_needs_one_named(tmp_path):
    with pytest.raises(hns.Error, match="“Tarifs”, “Notes”"):
        write(tmp_path, "xlsx", [["a"]], Notes=[["b"]]).rows()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_cross_table_gives_a_row_for_each_filled_cell(tmp_path, kind):
    rows = [["Calendrier"], ["Chambre", JULY_1, JULY_2, "Total"], ["Suite", 0, 2, 2], ["Double", None, 5, 5]]
    with report.collect() as collected:
        found = vacancies(write(tmp_path, kind, [*rows, ["Total", 0, 7, 7]]))
    assert found == [("Suite", JULY_1, 0), ("Suite", JULY_2, 2), ("Double", JULY_2, 5)]
    assert collected.as_json()["tables"][0]["skipped"] == [{"row": 5, "reason": "total row"}]
    assert "Column D" in collected.as_json()["warnings"][0]


class Fuel(hns.Row):
    supplier: Annotated[str, hns.Column("Fournisseur", key=True)]
    fuel: Annotated[str, hns.Column(key=True)]
    price: Decimal


def suppliers(tmp_path, rows):
    file = write(tmp_path, "xlsx", [FUELS, *rows])
    return list(dict.fromkeys(row[0] for row in load(file.grid(Fuel, across="fuel", value="price"))))


def test_in_a_cross_table_the_numbers_tell_a_total_from_a_supplier(tmp_path):
    assert suppliers(tmp_path, [["Esso", 1, 2], ["Total", 1.7, 1.8], ["Avia", 3, 4]]) == ["Esso", "Total", "Avia"]
    north = [["Lille", 1, None], ["Arras", 3, 4], ["Total Nord", 4, 4]]
    south = [FUELS, ["Nice", 5, 6], ["Total", 5, 6], FUELS, ["Sète", 1, 1], ["Total"]]
    assert suppliers(tmp_path, north + south) == ["Lille", "Arras", "Nice", "Sète"]


def test_a_block_that_ends_on_a_total_that_does_not_add_up_is_refused(tmp_path):
    with pytest.raises(hns.Error, match="row 3: This last row is labelled as a total"):
        suppliers(tmp_path, [["Esso", 1, 2], ["Total", 7, 7], FUELS, ["Avia", 3, 4]])


def test_under_dates_a_total_is_a_total_whatever_it_adds_up_to(tmp_path):
    class Night(hns.Row):
        night: Annotated[date, hns.Column("Nuit")]
        room: str
        free: int

    file = write(tmp_path, "xlsx", [["Nuit", "Suite"], [JULY_1, 2], ["Total", 9]])
    assert load(file.grid(Night, across="room", value="free")) == [(JULY_1, "Suite", 2)]


def test_an_optional_value_keeps_the_empty_cells(tmp_path):
    class Maybe(Vacancy):
        free: int | None

    file = write(tmp_path, "xlsx", [["Chambre", JULY_1, JULY_2], ["Suite", None, Styled(2, red=True)]])
    assert vacancies(file, Maybe) == [("Suite", JULY_1, None), ("Suite", JULY_2, 2)]
    assert [row.cell("free").fill for row in file.grid(Maybe, across="night", value="free")] == [None, "FF0000"]


@pytest.mark.parametrize("kind", FORMATS)
def test_each_block_of_a_cross_table_has_its_own_headings(tmp_path, kind):
    rows = [["Chambre", JULY_1], ["Suite", 1], [], ["Chambre", JULY_2], ["Suite", 2]]
    assert vacancies(write(tmp_path, kind, rows)) == [("Suite", JULY_1, 1), ("Suite", JULY_2, 2)]


@pytest.mark.parametrize(
    ("kind", "corner", "merges"),
    [("xlsx", ["Chambre", None], ["A1:A2", "B1:C1"]), ("csv", ["Chambre", None], []), ("csv", [None, "Chambre"], [])],
)
def test_headings_on_two_rows(tmp_path, kind, corner, merges):
    rows = [[corner[0], "Été", None, "Hiver"], [corner[1], "Adulte", "Enfant", "Adulte"], ["Suite", 90, 45, 70]]
    file = write(tmp_path, kind, rows, merges=merges)
    assert load(file.grid(Rate, across=("season", "guest"), value="price")) == [
        ("Suite", "Été", "Adulte", 90),
        ("Suite", "Été", "Enfant", 45),
        ("Suite", "Hiver", "Adulte", 70),
    ]


def test_labels_need_no_header_of_their_own(tmp_path):
    class Bare(Vacancy):
        room: str

    rows = [["Calendrier"], [None, JULY_1, JULY_2], ["Suite", 1, 2]]
    assert vacancies(write(tmp_path, "xlsx", rows), Bare) == [("Suite", JULY_1, 1), ("Suite", JULY_2, 2)]


def test_faults_in_a_cross_table_name_their_cells_once(tmp_path):
    rows = [["Chambre", JULY_1, "demain", None], ["Suite", "complet", 1, 1], ["Double", 1, 1]]
    with pytest.raises(hns.Error) as caught:
        vacancies(write(tmp_path, "xlsx", rows))
    assert sorted(cells_of(caught.value)) == ["B2", "C1", "D1"]

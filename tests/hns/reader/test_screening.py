import io
from decimal import Decimal
from typing import Annotated

import pytest
import xlsxwriter

import hns
from hns.report import collect
from tests.support.sheets import (
    FORMATS,
    HEADER,
    HONEY,
    PRODUCTS,
    TEA,
    WORKBOOKS,
    Product,
    Styled,
    cells_of,
    read,
    read_with_report,
    refusal,
    save,
    write,
)  # fmt: skip


class Spending(hns.Row):
    supplier: Annotated[str, hns.Column("Fournisseur")]
    amount: Annotated[Decimal, hns.Column("Montant")]


class Shelved(Product):
    family: Annotated[str, hns.Column(section=True)]


def skipped(report):
    return [(row["row"], row["reason"]) for row in report["skipped"]]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_repeated_header_is_skipped_and_reported(tmp_path, kind):
    rows, report = read_with_report(write(tmp_path, kind, [HEADER, TEA, ["REFERENCE", *HEADER[1:]], HONEY]))
    assert (rows, skipped(report)) == (PRODUCTS, [(3, "repeated header")])


def test_headers_that_come_again_in_another_order_are_refused(tmp_path):
    class Pair(hns.Row):
        nom: str
        ville: str

    rows = [["Nom", "Ville"], ["Ada", "Lyon"], ["Ville", "Nom"], ["Brest", "Eva"]]
    assert cells_of(refusal(write(tmp_path, "csv", rows), Pair)) == ["3"]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "total",
    [["Total", None, 16.5], [None, "TOTAL HT :", 99], ["Sous-total épicerie", None, 1], ["Total thés", None, 1]],
)
def test_a_total_row_is_skipped_and_reported(tmp_path, kind, total):
    rows, report = read_with_report(write(tmp_path, kind, [HEADER, TEA, HONEY, total]))
    assert (rows, skipped(report)) == (PRODUCTS, [(4, "total row")])


def test_a_total_is_recognised_by_a_label_in_an_undeclared_column(tmp_path):
    class Amount(hns.Row):
        montant: Decimal

    rows = [["Fournisseur", "Ville", "Montant"], ["Shell", "Lyon", 10], ["Total", None, 10]]
    assert read(write(tmp_path, "xlsx", rows), Amount) == [(10,)]


def test_a_total_is_recognised_by_a_label_left_of_the_table(tmp_path):
    class Flow(hns.Row):
        debit: Decimal
        credit: Decimal

    rows = [[None, "Débit", "Crédit"], [None, 1, 2], [None, 3, 4], ["Total", 4, 6]]
    assert read(write(tmp_path, "xlsx", rows), Flow) == [(1, 2), (3, 4)]


def test_an_excel_tables_totals_row_is_skipped_whatever_its_label(tmp_path):
    result = io.BytesIO()
    with xlsxwriter.Workbook(result) as book:
        columns = [{"header": header, "total_string": "Ergebnis"} for header in HEADER]
        book.add_worksheet().add_table("A1:C4", {"data": [TEA, HONEY], "columns": columns, "total_row": True})
    rows, report = read_with_report(save(tmp_path, result.getvalue()))
    assert (rows, skipped(report)) == (PRODUCTS, [(4, "total row")])


@pytest.mark.parametrize("kind", FORMATS)
def test_a_supplier_called_total_on_a_full_row_is_data(tmp_path, kind):
    rows = [["Fournisseur", "Ville", "Montant"], ["Shell", "Lyon", 10], ["Total", "Paris", 10]]
    assert read(write(tmp_path, kind, rows), Spending) == [("Shell", 10), ("Total", 10)]


def test_with_one_text_column_the_numbers_tell_a_total_from_a_supplier(tmp_path):
    rows = [["Fournisseur", "Montant"], ["Shell", 10], ["Total", 25], ["Total Energies", 5], ["Esso", 2]]
    assert len(read(write(tmp_path, "csv", [*rows, ["Total", 42]]), Spending)) == 4
    assert cells_of(refusal(write(tmp_path, "csv", [*rows, ["Total", 43]]), Spending)) == ["6"]


def test_sums_run_over_a_long_table_and_start_again_after_each_subtotal(tmp_path):
    rows = [["Fournisseur", "Montant"], *[["Shell", 0.1]] * 700, ["Total nord", 70], ["Esso", 3], ["Avia", 4]]
    rows += [["Total sud", 7], ["Total", 77]]
    found, report = read_with_report(write(tmp_path, "xlsx", rows), Spending)
    assert (len(found), [row for row, _reason in skipped(report)]) == (702, [702, 705, 706])


@pytest.mark.parametrize(
    "ending",
    [
        [["Sous-total", 99]],
        [["Total", 4]],
        [[], ["Total nord", 3.99]],
        [[None, 3.99]],
    ],
    ids=["a label that names no supplier", "rounded rows", "after an empty row", "no label"],
)
def test_totals_as_people_type_them_never_count_as_rows(tmp_path, ending):
    rows = [["Fournisseur", "Montant"], ["Shell", 5], ["Total sud", 5], *[["Esso", 1.33]] * 3, *ending, ["Avia", 1]]
    found, report = read_with_report(write(tmp_path, "csv", rows), Spending)
    assert (len(found), report["skipped_count"]) == (5, 2)


@pytest.mark.parametrize("name", ["Total Energies", "Somme"])
def test_a_name_like_a_totals_with_no_amount_is_named_like_any_other(tmp_path, name):
    rows = [["Fournisseur", "Montant"], ["Shell", 1], [name, None], ["Esso", 3]]
    assert cells_of(refusal(write(tmp_path, "csv", rows), Spending)) == ["3"]


@pytest.mark.parametrize("title", ["Total", "Somme"])
def test_a_section_may_be_named_like_a_total(tmp_path, title):
    rows = read(write(tmp_path, "csv", [HEADER, ["Nord"], TEA, [title], HONEY, ["Total", None, 16.5]]), Shelved)
    assert [row[-1] for row in rows] == ["Nord", title]


def test_the_report_is_of_the_whole_table_even_after_a_glance_at_its_first_row(tmp_path):
    rows = [HEADER, *([f"R{number}", "Riz", 1] for number in range(600)), ["Total", None, 600]]
    table = write(tmp_path, "xlsx", rows).table(Product)
    with collect() as collected:
        next(iter(table))
        list(table)
        next(iter(table))
    [report] = collected.as_json()["tables"]
    assert (report["rows"], skipped(report)) == (600, [(602, "total row")])


def test_a_total_may_have_dashes_in_its_text_columns(tmp_path):
    assert read(write(tmp_path, "csv", [HEADER, TEA, HONEY, ["TOTAL", "-", 16.5]])) == PRODUCTS


def test_a_row_without_words_is_no_total_if_it_can_be_data_or_does_not_add_up(tmp_path):
    class Step(hns.Row):
        rang: int
        note: str | None

    assert len(read(write(tmp_path, "csv", [["Rang", "Note"], [1, "a"], [2, "b"], [3]]), Step)) == 3
    assert cells_of(refusal(write(tmp_path, "csv", [HEADER, TEA, HONEY, [None, None, 17]]))) == ["A4", "B4"]


def test_a_note_is_no_product_even_where_all_other_cells_may_be_empty(tmp_path):
    class Loose(hns.Row):
        sku: Annotated[str, hns.Column("Référence", key=True)]
        price: Annotated[Decimal | None, hns.Column("Prix HT")]

    products = [[f"A{number}", "Thé", 1] for number in range(20)]
    rows = [HEADER, ["Boissons chaudes"], ["C3"], ["AB 12"], *products, ["*Franco"]]
    assert cells_of(refusal(write(tmp_path, "xlsx", rows), Loose)) == ["2"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_section_title_is_named_unless_the_package_takes_it(tmp_path, kind):
    file = write(tmp_path, kind, [HEADER, ["Boissons"], TEA, HONEY, ["* Prix franco"]])
    error = refusal(file)
    assert cells_of(error) == ["2"]
    assert "Boissons" in error.message
    rows, report = read_with_report(file, skip=lambda raw: raw["price"] is None)
    assert (rows, report["skipped_count"]) == (PRODUCTS, 2)


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_title_merged_across_the_table_is_no_product(tmp_path, kind):
    class Loose(hns.Row):
        sku: Annotated[str, hns.Column("Référence")]
        label: Annotated[str | None, hns.Column("Désignation")]

    assert cells_of(refusal(write(tmp_path, kind, [HEADER, ["Boissons"], TEA], merges=["A2:C2"]), Loose)) == ["2"]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_section_field_takes_the_last_title(tmp_path, kind):
    expected = [(*PRODUCTS[0], "Boissons"), (*PRODUCTS[1], "Épicerie")]
    assert read(write(tmp_path, kind, [HEADER, ["Boissons"], TEA, [], ["Épicerie"], HONEY]), Shelved) == expected
    blocks = [["Boissons"], HEADER, TEA, [], ["Épicerie"], HEADER, HONEY]
    assert read(write(tmp_path, kind, blocks), Shelved) == expected


def test_a_title_reaches_far_down_and_a_row_without_one_is_named(tmp_path):
    many = [[f"R{number}", "Thé", 1] for number in range(600)]
    assert {row[3] for row in read(write(tmp_path, "xlsx", [HEADER, ["Thés"], *many]), Shelved)} == {"Thés"}
    assert "No section title" in refusal(write(tmp_path, "xlsx", [HEADER, TEA]), Shelved).message


def test_a_row_with_values_only_in_other_columns_is_reported(tmp_path):
    rows, report = read_with_report(write(tmp_path, "csv", [[*HEADER, "Note"], TEA, [None, " ", None, "bio"], HONEY]))
    assert (rows, skipped(report)) == (PRODUCTS, [(3, "no value in the expected columns")])


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_hidden_rows_are_read_and_counted_unless_the_package_skips_them(tmp_path, kind):
    file = write(tmp_path, kind, [HEADER, TEA, HONEY], hidden=[2])
    rows, report = read_with_report(file)
    assert (rows, report["hidden"]) == (PRODUCTS, 1)
    rows, report = read_with_report(file, hidden="skip")
    assert (rows, skipped(report)) == (PRODUCTS[1:], [(2, "hidden row")])


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_each_row_gets_the_merged_value(tmp_path, kind):
    file = write(tmp_path, kind, [HEADER, TEA, ["B2", "Miel"]], merges=["C2:C3"])
    assert [row[2] for row in read(file)] == [Decimal("4.5")] * 2
    assert [row.cell("price").address for row in file.table(Product)] == ["C2", "C2"]


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_product_merged_over_two_lines_is_one_row(tmp_path, kind):
    rows = [[*HEADER, "Note"], [*TEA, "vert"], [None, None, None, "bio"], HONEY]
    assert read(write(tmp_path, kind, rows, merges=["A2:A3", "B2:B3", "C2:C3"])) == PRODUCTS


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_total_label_merged_across_the_text_columns_is_still_a_total(tmp_path, kind):
    assert read(write(tmp_path, kind, [HEADER, TEA, HONEY, ["Total", None, 16.5]], merges=["A4:B4"])) == PRODUCTS


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_struck_rows_are_counted_and_a_package_can_ask_for_strike_and_fill(tmp_path, kind):
    file = write(
        tmp_path, kind, [HEADER, ["A1", "Thé", Styled(4.5, struck=True)], ["B2", "Miel", Styled(12, red=True)]]
    )
    assert read_with_report(file)[1]["struck"] == 1
    cells = [row.cell("price") for row in file.table(Product)]
    assert [(cell.address, cell.struck, cell.fill) for cell in cells] == [("C2", True, None), ("C3", False, "FF0000")]


def test_the_report_stays_short_however_many_rows_are_skipped(tmp_path):
    _rows, report = read_with_report(write(tmp_path, "csv", [HEADER] * 301))
    assert (report["skipped_count"], len(report["skipped"])) == (300, 100)

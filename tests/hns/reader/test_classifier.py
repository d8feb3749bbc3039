"""Rows as people lay them out, and the doubts that they raise."""

import random
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import create_model

import hns
from hns.report import collect, new_doubts
from tests.support.sheets import HEADER, HONEY, TEA, WORKBOOKS, Product, Styled, cells_of, refusal, rezip, save, write

SALES = [["Nom", "Rayon", "Montant"], ["Thé", "Sec", 10.25], ["Miel", "Sec", 20.5], ["Lait", "Frais", 41.1]]
PAIRS = [["Nom", "Montant"], ["Thé", 10.25], ["Miel", 20.5], ["Lait", 41.1]]
FRENCH = str.maketrans(",.", " ,")


def model(*headers, **types):
    """Every cell may be empty, so nothing but the classifier keeps a row out."""
    kinds = {header: types.get(header, Decimal if "Montant" in header else str) | None for header in headers}
    fields = {f"c{at}": Annotated[kind, hns.Column(header)] for at, (header, kind) in enumerate(kinds.items())}
    return create_model("Line", __base__=hns.Row, **fields)


def imported(file, row=Product, **options):
    with collect() as report:
        table = file.table(row, **options)
        rows = [tuple(one.model_dump().values()) for one in table]
    return rows, table.notes, report.as_json()


def doubts(report):
    return [(doubt["kind"], doubt["cell"], doubt["reading"]) for doubt in report["doubts"]]


@pytest.mark.parametrize(
    ("table", "footer"),
    [
        (SALES, [["Ensemble des ventes", None, 71.85]]),
        (SALES, [[None, None, 71.85]]),
        (SALES, [["Max", None, 41.1], ["Average", None, 23.95]]),
        (SALES, [["Lait", "Sous-total", 41.1]]),
        (SALES, [[None, "Total HT", 71.85], [None, "TVA", 14.37], [None, "Net à payer", 86.22]]),
        (SALES, [["Articles", None, Styled(3, formula="=COUNT(C2:C4)")]]),
        (PAIRS, [["Sum of all items", 71.85]]),
        (PAIRS, [[], ["Razem", 71.85]]),
        (PAIRS, [["Total", 71.85], ["Moyenne", 23.95]]),
        (PAIRS, [["Total HT", 71.85], ["TVA", 14.37], ["Total TTC", 86.22]]),
    ],
)
def test_figures_worked_out_from_the_data_are_no_data(tmp_path, table, footer):
    rows, notes, _report = imported(write(tmp_path, "xlsx", table + footer), model(*table[0]))
    assert ([row[0] for row in rows], notes) == (["Thé", "Miel", "Lait"], [])


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_a_formula_over_its_own_column_marks_a_total_far_down_a_table(tmp_path, kind):
    many = [[f"Article {number}", 1] for number in range(260)]
    rows = [
        PAIRS[0],
        *many,
        ["Nord", Styled(5, formula="=SUM(B3:B7)")],
        *many[:9],
        ["Lot", Styled(2, formula="=MAX(C2:C3)")],
    ]
    assert [row[0] for row in imported(write(tmp_path, kind, rows), model(*PAIRS[0]))[0] if " " not in row[0]] == [
        "Lot"
    ]


@pytest.mark.parametrize(
    "rows",
    [
        [["Esso", 1.85], ["Total", 1.85], ["Avia", 1.9]],
        [["Pack", 59.9], ["Thé", 29.95], ["Miel", 29.95], ["Riz", 2]],
        [["Thé", 1], [], ["Clients", 5], ["Miel", 3]],
        [[name, Styled(at, formula=f"=COUNTA(B$1:B{at})")] for at, name in enumerate("abc", 1)],
    ],
    ids=["the same price", "a bundle", "the next table's word", "numbered by a formula"],
)
def test_data_that_is_like_a_total_by_chance_is_kept(tmp_path, rows):
    found = imported(write(tmp_path, "xlsx", [PAIRS[0], *rows]), model(*PAIRS[0]), until="Clients")[0]
    assert len(found) == len(list(filter(None, rows)))


def test_an_unlabelled_total_is_seen_at_the_end_of_a_long_table(tmp_path):
    rows = [PAIRS[0], *([f"Article {number}", 1.25] for number in range(301)), ["Razem", 376.25], *[[]] * 9, ["Merci."]]
    assert len(imported(write(tmp_path, "csv", rows), model(*PAIRS[0]))[0]) == 301


def test_a_total_above_its_rows_is_no_data(tmp_path):
    assert len(imported(write(tmp_path, "csv", [PAIRS[0], ["Total", 71.85], *PAIRS[1:]]), model(*PAIRS[0]))[0]) == 3


@pytest.mark.parametrize(
    ("row", "reading", "count"), [(["Total nord", 7], "read", 5), (["Total nord", 72], "left_out", 4)]
)
def test_a_row_that_may_be_a_total_is_a_doubt_until_the_package_answers(tmp_path, row, reading, count):
    file, line = write(tmp_path, "csv", [*PAIRS, row, ["Riz", 2]]), model(*PAIRS[0])
    rows, _notes, report = imported(file, line)
    assert (len(rows), doubts(report)) == (count, [("total", "5", reading)])
    for answer, count in (("totals", 4), ("not_totals", 5)):
        rows, _notes, report = imported(file, line, **{answer: ["TOTAL NORD"]})
        assert (len(rows), doubts(report)) == (count, [])


def test_a_product_with_only_its_code_is_no_section_title(tmp_path):
    class Shelved(Product):
        family: Annotated[str, hns.Column(section=True)]

    file = write(tmp_path, "csv", [HEADER, ["Boissons"], TEA, ["C3"], HONEY])
    assert cells_of(refusal(file, Shelved)) == ["B4", "C4"]


def test_titles_and_footnotes_are_the_tables_notes(tmp_path):
    rows = [
        ["Tarif 2027"],
        ["Devise :", "EUR"],
        [],
        HEADER,
        TEA,
        HONEY,
        ["* au frais", "Total", 16.5],
        [],
        ["Port en sus"],
    ]
    assert imported(write(tmp_path, "csv", rows))[1] == ["Tarif 2027", "Devise : EUR", "* au frais", "Port en sus"]


@pytest.mark.parametrize(
    ("last", "notes"),
    [(["Port en sus", None, "Net de 38 % de remise"], ["Port en sus"]), (["Total", 71.85, "* net de 38 %"], [])],
    ids=["footnote", "total"],
)
def test_no_note_comes_from_a_hidden_column_even_one_that_is_read(tmp_path, last, notes):
    rows = [[*PAIRS[0], "Montant payé"], *([*row, 5.5] for row in PAIRS[1:]), [], last]
    found = imported(write(tmp_path, "xlsx", rows, hidden=["C"]), model(*rows[0]))
    assert (len(found[0]), found[1]) == (3, notes)


def test_a_descriptions_second_line_is_no_note_and_a_name_without_its_code_is_a_doubt(tmp_path):
    rows, notes, report = imported(write(tmp_path, "csv", [HEADER, TEA, [None, "en vrac"], HONEY, [None, "Riz"]]))
    assert (len(rows), notes, doubts(report)) == (2, [], [("total", "5", "left_out")])


def test_another_table_is_not_mixed_in_whether_under_or_beside(tmp_path):
    under = write(tmp_path, "csv", [*PAIRS, [], ["Clients"], ["Client", "Commandes", "Solde"], ["Aubry", 1, 500]])
    rows, notes, report = imported(under, model(*PAIRS[0]))
    assert (len(rows), notes, doubts(report)) == (3, [], [("other_table", "7", "left_out")])
    assert doubts(imported(under, model(*PAIRS[0]), until="Solde")[2]) == []
    assert imported(under, model("Client"))[:2] == ([("Aubry",)], ["Clients"])
    beside = [[*row, None, *other] for row, other in zip(PAIRS, [["Zone", "Port"], ["Total", 3], [], []], strict=True)]
    assert len(imported(write(tmp_path, "csv", beside), model(*PAIRS[0]))[0]) == 3


@pytest.mark.parametrize(("kind", "merges"), [("xlsx", ["A1:A2", "B1:C1", "D1:E1"]), ("csv", [])])
def test_a_header_on_two_rows_is_named_from_the_top_down(tmp_path, kind, merges):
    header = [["Chambre", "Été", None, "Hiver", None], [None, "Adulte", "Enfant", "Adulte", "Enfant"]]
    file = write(tmp_path, kind, [*header, ["Suite", 90, 45, 70, 35]], merges=merges)
    assert imported(file, model("Chambre", "Été / Enfant", "Hiver / Adulte"))[:2] == ([("Suite", "45", "70")], [])


def test_a_repeated_or_missing_header_is_named_by_its_place(tmp_path):
    file = write(tmp_path, "xlsx", [[None, "Prix", "Prix", None], ["Vis", 1, 2, "le cent"]])
    assert imported(file, model("Prix (1) (-1)", "Prix (2)", "Prix (2) (+1)"))[0] == [("Vis", "2", "le cent")]


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_hidden_and_struck_rows_are_doubts_and_new_ones_are_new_doubts(tmp_path, kind):
    rice = ["C3", Styled("Riz", struck=True), 2]
    march = imported(write(tmp_path, kind, [HEADER, TEA, HONEY, rice], hidden=[2]))[2]
    assert doubts(march) == [("hidden_rows", "2", "read"), ("struck_rows", "4", "read")]
    moved = write(tmp_path, kind, [HEADER, rice, HONEY, TEA], hidden=[4])
    assert new_doubts(march, imported(moved)[2]) == []
    rows, _notes, april = imported(
        write(tmp_path, kind, [HEADER, TEA, HONEY, rice], hidden=[3]), hidden="skip", struck="skip"
    )
    assert ([row[0] for row in rows], doubts(april)) == (["A1"], [])
    assert [(doubt["value"], doubt["reading"]) for doubt in new_doubts(march, april)] == [("B2 Miel", "left_out")]


def test_a_new_column_sheet_or_surcharge_is_a_doubt_and_an_ordinary_update_is_none(tmp_path):
    def report(month, rows, note="Gazole : 8 % en sus.", **sheets):
        return imported(write(tmp_path, "xlsx", [[f"Tarif {month}"], *rows, [], [note]], **sheets))[2]

    march = report("mars 2027", [HEADER, TEA, HONEY, ["Total", None, 16.5]], **{"Notes mars": [["a"]]})
    rows = [HEADER, HONEY, ["C3", "Riz", 2], ["D4", "Sel", 14], ["Total", None, 28]]
    assert new_doubts(march, report("avril 2027", rows, Feuil2=[], **{"Notes avril": [["a"]]})) == []
    changed = report("avril 2027", [[*HEADER, "Promo"], TEA], "Gazole : 9 % en sus.", Soldes=[["a"]])
    assert [doubt["value"] for doubt in new_doubts(march, changed)] == ["Soldes", "Promo", "Gazole : 9 % en sus."]


def test_manual_calculation_is_a_doubt_where_there_are_formulas(tmp_path):
    def manual(price):
        file = write(tmp_path, "xlsx", [HEADER, ["A1", "Thé", price]])
        return save(
            tmp_path, rezip(file, "xl/workbook.xml", lambda xml: xml.replace("<calcPr", '<calcPr calcMode="manual"'))
        )

    stale = manual(Styled(9, formula="=3*4"))
    assert doubts(imported(stale)[2]) == [("manual_calculation", "", "none")]
    assert doubts(imported(stale, calculation="stored")[2]) == doubts(imported(manual(9))[2]) == []


def test_dates_that_fit_both_orders_are_a_doubt_where_something_points_to_month_first(tmp_path):
    def report(price, day, language="fr", **options):
        file = save(tmp_path, f"Nom,Montant,Début\nThé,{price},{day}\n", language=language)
        return imported(file, model("Nom", "Montant", "Début", Début=date), **options)[2]

    asked = [("date_order", "C2", "day_first")]
    assert doubts(report("$12.50", "03/01/2027")) == doubts(report("12.50", "03/01/2027", "en")) == asked
    assert doubts(report("12.50", "03/01/2027")) == doubts(report("$12.50", "03/01/2027", date_order="dmy")) == []
    assert new_doubts(report("$12.50", "25/01/2027"), report("$12.50", "03/02/2027")) == []


@pytest.mark.parametrize(
    ("end", "is_cut"), [("Riz;12,5", True), ("Riz", True), ("Riz;2,50", False), ("Riz;12\n", False)]
)
def test_a_last_line_that_stops_short_is_a_doubt(tmp_path, end, is_cut):
    report = imported(save(tmp_path, f"Nom;Montant\nThé;4,50\nMiel;12,00\n{end}"), model(*PAIRS[0]))[2]
    assert doubts(report) == [("cut_line", "4", "read")] * is_cut


def sales(count, seed, low=1):
    """Rows of a name and an amount, then their sum."""
    draw = random.Random(seed)
    amounts = [Decimal(draw.randrange(low * 100, 90_000)) / 100 for _ in range(count)]
    return [[f"Client {seed} {number}", amount] for number, amount in enumerate(amounts)], sum(amounts)


@pytest.mark.parametrize(("kind", "spelling"), [("xlsx", float), ("csv", lambda x: f"{x:,} €".translate(FRENCH))])
def test_subtotals_with_no_label_and_no_formula_are_seen_however_far_down(tmp_path, kind, spelling):
    rows, subtotals = [], []
    for seed, (count, low) in enumerate([(2100, -100), (3, 1), (260, 1), (12, -900), (9, 1)]):
        group, total = sales(count, seed, low)
        rows += [*group, [f"Secteur {seed}", total]]
        subtotals.append(len(rows) + 1)
    file = write(tmp_path, kind, [PAIRS[0], *([name, spelling(amount)] for name, amount in rows)])
    _rows, _notes, report = imported(file, model(*PAIRS[0]))
    assert [skipped["row"] for skipped in report["tables"][0]["skipped"]] == subtotals


@pytest.mark.parametrize("count", [5, 230])
def test_a_subtotal_as_full_as_the_data_is_a_doubt_that_its_own_word_answers(tmp_path, count):
    (north, total), (south, _total) = sales(count, 1), sales(9, 2)
    rows = [["Région", *PAIRS[0]], *(["Nord", *row] for row in [*north, ["Ensemble", total]])]
    file, row = write(tmp_path, "csv", rows + [["Sud", *row] for row in south]), model(*rows[0])
    [doubt] = imported(file, row)[2]["doubts"]
    assert (doubt["cell"], doubt["value"]) == (str(count + 2), "Ensemble")
    assert len(imported(file, row, totals=["Ensemble"])[0]) == count + 9


def test_a_subtotal_that_repeats_the_code_and_words_above_it_is_a_doubt_far_down_a_wide_list(tmp_path):
    (north, total), (south, _total) = sales(230, 1), sales(9, 2)
    rows = [[f"F-{1000 + at}", "Nord", "Durand", *row] for at, row in enumerate(north + south)]
    rows.insert(230, [*rows[229][:3], "Ensemble", total])
    headers = ["Code", "Région", "Vendeur", *PAIRS[0]]
    [doubt] = imported(write(tmp_path, "csv", [headers, *rows]), model(*headers))[2]["doubts"]
    assert (doubt["cell"], doubt["value"]) == ("232", "Ensemble")


def test_credits_and_debits_that_happen_to_add_up_far_down_are_data(tmp_path):
    moves = [["Apport", 500.5], *([f"Client {n}", (-1) ** n * (n // 2 + 900)] for n in range(240)), ["Vente", 500.5]]
    rows, _notes, report = imported(write(tmp_path, "csv", [PAIRS[0], *moves, *sales(9, 1)[0]]), model(*PAIRS[0]))
    assert (len(rows), doubts(report)) == (251, [])

    moves = [*sales(3, 1)[0], ["Sous-total"], ["Apport", 125], *moves[1:-1], ["Vente", 125], *sales(9, 2)[0]]
    assert len(imported(write(tmp_path, "csv", [PAIRS[0], *moves]), model(*PAIRS[0]))[0]) == 254

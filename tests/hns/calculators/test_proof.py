"""An import proves the engine on its file, and finds the declared cells there."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from hns import report
from hns.calculators.repairs import Repairs
from hns.errors import Error
from hns.file import File
from tests.support import sheets
from tests.support.calculators import QUOTE, QUOTE_DECLARED, changed, save, serve, write

ASKED = {"reference": "A1", "quantite": 12}
ANSWER = {"total": Decimal("142.56")}


def refusal(path, declared=QUOTE_DECLARED, **options):
    with pytest.raises(Error) as raised:
        serve(path, declared, **options)
    return raised.value.message


def edited(path, part, old, new):
    path.write_bytes(sheets.rezip(File(path, path.name), part, lambda xml: xml.replace(old, new)))
    return path


def test_a_result_that_differs_from_the_stored_one_fails_where_it_starts(tmp_path):
    message = refusal(save(tmp_path, stored={"Devis!B8": 6.9000007, "Devis!B9": 69.000007}))

    assert message.startswith("Sheet “Devis”, cell B8: “Prix net”: ")
    assert "The file holds “6.9000007”, but its formula gives “6.9”" in message
    assert "B9" not in message


def test_results_stored_with_ten_digits_pass(tmp_path):
    path = save(tmp_path, changed(QUOTE, "Devis", B8="=B6/7"), stored={"Devis!B8": 0.9857142857})

    assert serve(path)(reference="C3", quantite=7) == {"total": Decimal("100.00")}


def test_a_file_that_was_never_calculated_is_refused(tmp_path):
    path = write(tmp_path / "devis.xlsx", QUOTE, results={"Devis!B6": ""})

    assert "holds no result for this formula. Open it in Excel" in refusal(path)


def test_formulas_that_no_output_needs_do_not_matter(tmp_path):
    book = changed(QUOTE, "Devis", F1="=RAND()", F2="=F2+1", F3="=MACRO(B9)", F4="=B9*2")

    assert serve(save(tmp_path, book, stored={"Devis!F4": 1}))(**ASKED) == ANSWER


def test_what_indirect_may_reach_matters(tmp_path):
    book = changed(QUOTE, "Devis", B7='=INDIRECT("F"&B4)', F10=0.1, F12="=RAND()")

    assert "cell F12" in refusal(save(tmp_path, book))


def test_today_is_the_day_of_the_call_and_is_not_compared(tmp_path):
    book = changed(QUOTE, "Devis", B7="=IF(YEAR(TODAY())=2040,0.5,0)")
    call = serve(save(tmp_path, book, stored={"Devis!B7": 0.5, "Devis!B8": 3.45, "Devis!B9": 34.5}))

    assert call(now=datetime(2040, 12, 31), **ASKED) == {"total": Decimal("75.00")}
    assert call(now=datetime(2041, 1, 1), **ASKED) == {"total": Decimal("150.00")}


def test_what_depends_on_today_must_compute(tmp_path):
    book = changed(QUOTE, "Devis", B7='=DATEDIF(TODAY(),DATE(2001,1,1),"y")')

    assert "gives #NUM! today" in refusal(save(tmp_path, book, stored={"Devis!B7": 0}))


def test_a_cell_that_the_engine_would_leave_stale_is_refused(tmp_path, monkeypatch):
    book = changed(QUOTE, "Devis", F1=[[1, 5], [1, "=B4*2"]], B9="=SUMIF(F1:F2,1,G1)")
    path = save(tmp_path, book)
    monkeypatch.setattr(Repairs, "of", lambda self, spot, formula: formula)

    assert "would not bring it up to date" in refusal(path)


def test_a_macro_that_an_output_needs_is_named(tmp_path):
    def with_macros(book):
        relation = '<Relationship Id="m" Type="x/vbaProject" Target="vbaProject.bin"/></Relationships>'
        return edited(save(tmp_path, book), "xl/_rels/workbook.xml.rels", "</Relationships>", relation)

    assert serve(with_macros(QUOTE))(**ASKED) == ANSWER
    assert "It calls REMISE, a macro" in refusal(with_macros(changed(QUOTE, "Devis", B7="=REMISE(B4)")))
    assert "A macro may" in refusal(with_macros(changed(QUOTE, "Devis", B6=6.9)))


def test_an_input_that_nothing_reads_is_reported(tmp_path):
    with report.collect() as collected:
        serve(save(tmp_path, changed(QUOTE, "Devis", B6=6.9)))

    assert collected.warnings == ["No output depends on the input “Référence” (Devis!B3)."]


def test_an_output_pasted_as_a_value_is_refused(tmp_path):
    assert "Devis!B9 holds no formula" in refusal(save(tmp_path, changed(QUOTE, "Devis", B9=69)))


@pytest.mark.parametrize("kind", ["xls", "ods", "csv"])
def test_other_formats_are_told_to_become_xlsx(tmp_path, kind):
    file = sheets.write(tmp_path, kind, [["Total", 1]])

    assert "save it as xlsx" in refusal(file._path)


def test_precision_as_displayed_is_refused(tmp_path):
    path = edited(save(tmp_path), "xl/workbook.xml", "<calcPr ", '<calcPr fullPrecision="0" ')

    assert "precision as displayed" in refusal(path)


def test_a_workbook_too_slow_for_a_call_is_refused(tmp_path):
    assert "too long for a call of 0 s (HNS_CALL_SECONDS)" in refusal(save(tmp_path), call_seconds=0)


def test_the_package_language_decides_how_text_is_written(tmp_path):
    book = {"S": {"B1": 1.5, "B2": '=B1&" €"'}}
    declared = {"inputs": {"x": {"cell": "B1"}}, "outputs": {"y": {"cell": "B2"}}}
    path = save(tmp_path, book, stored={"S!B2": "1,5 €"})

    assert serve(path, declared, language="fr")(x=Decimal("2.25")) == {"y": "2,25 €"}
    assert "check the package's language" in refusal(path, declared, language="en")


def test_dates_follow_a_workbook_of_1904(tmp_path):
    book = {"S": {"B1": date(2027, 1, 31), "B2": "=EDATE(B1,1)"}}
    path = save(tmp_path, book, formats={"S!B2": "dd/mm/yyyy"}, options={"date_1904": True})
    call = serve(path, {"inputs": {"x": {"cell": "B1"}}, "outputs": {"y": {"cell": "B2"}}})

    assert call(x=date(2028, 1, 30)) == {"y": date(2028, 2, 29)}


def test_shared_formulas_are_followed(tmp_path):
    book = {"S": {"A1": [[1, "=A1*2"], [2, "=A2*2"]], "C1": "=B2"}}
    path = edited(save(tmp_path, book), "xl/worksheets/sheet1.xml", "<f>A2*2</f>", '<f t="shared" si="0"/>')
    edited(path, "xl/worksheets/sheet1.xml", "<f>A1*2", '<f t="shared" ref="B1:B2" si="0">A1*2')

    assert serve(path, {"inputs": {"x": {"cell": "A2"}}, "outputs": {"y": {"cell": "C1"}}})(x=Decimal(4)) == {"y": 8}


@pytest.mark.parametrize(
    "cells",
    [
        {"A5": [["Quantité :", 10], ["RÉFÉRENCE", "B2"], ["Total HT", "=B5*VLOOKUP(B6,Articles!A:B,2,0)"]]},
        {
            "A3": [["Référence", None, "B2"], ["Quantité", None, 10]],
            "A9": [["Total HT", "€", "=C4*VLOOKUP(C3,Articles!A:B,2,0)"]],
        },
        {"C1": [["Référence"], ["B2"], ["Quantité"], [10], ["Total HT"], ["=C4*VLOOKUP(C2,Articles!A:B,2,0)"]]},
        {
            "A3": [["Référence", "B2"], ["Quantité", 10], ["Total HT", "=B4*VLOOKUP(B3,F2:G3,2,0)"]],
            "F1": [["Référence", "Prix"], ["A1", 12.5], ["B2", 6.9]],
        },
    ],
    ids=["rows moved", "column inserted", "labels above", "a list repeats a label"],
)
def test_a_cell_follows_its_label(tmp_path, cells):
    assert serve(save(tmp_path, QUOTE | {"Devis": cells}))(**ASKED) == {"total": Decimal("150.00")}


@pytest.mark.parametrize(
    ("book", "cause"),
    [
        (changed(QUOTE, "Devis", A4="Nombre"), "quantite: The label “Quantité” is not in the sheet “Devis”."),
        (changed(QUOTE, "Devis", A20="Total HT"), "“Total HT” is in the sheet “Devis” several times: A9, A20."),
        ({"Offre": QUOTE["Devis"], "Articles": QUOTE["Articles"]}, "no sheet “Devis”. It has: Offre, Articles."),
    ],
)
def test_a_label_that_is_gone_or_doubled_fails(tmp_path, book, cause):
    assert cause in refusal(save(tmp_path, book))


def test_a_cell_may_be_a_defined_name(tmp_path):
    path = save(tmp_path, names={"Ref": "=Devis!$B$3", "Devis!Qte": "=Devis!$B$4", "Total": "=Devis!$B$9"})
    declared = {
        "inputs": {"reference": {"cell": "ref"}, "quantite": {"cell": "Qte"}},
        "outputs": {"total": {"cell": "Total"}},
    }

    assert serve(path, declared)(**ASKED) == ANSWER
    assert "Totaux is neither an address" in refusal(path, declared | {"outputs": {"total": {"cell": "Totaux"}}})


def test_an_empty_input_must_be_given_its_type(tmp_path):
    book = {"S": {"B2": "=IF(B1>10,1,2)"}}

    assert "type is not known" in refusal(
        save(tmp_path, book), {"inputs": {"x": {"cell": "B1"}}, "outputs": {"y": {"cell": "B2"}}}
    )

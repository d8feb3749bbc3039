"""The survey proposes a workbook's calculator, and takes no price list for one."""

import pytest

from hns.survey.calculators import proved
from hns.survey.plan import Survey
from hns.survey.workbook import survey
from tests.support import sheets
from tests.support.calculators import ORDER, QUOTE, changed, save, serve


def surveyed(path, name="devis.xlsx"):
    found = survey(source=path, name=name, language="en", header_rows={}, crossed={})
    return Survey.model_validate(proved(source=path, survey=found, call_seconds=10) if found["calculators"] else found)


def ports(plan):
    [calculator] = plan.calculators.values()
    return list(calculator.inputs), list(calculator.outputs)


def test_a_quote_becomes_a_calculator_and_its_lists_tables_with_a_remark(tmp_path):
    plan = surveyed(save(tmp_path, formats={"Devis!B9": '#,##0.00 "€"'}))

    assert plan.calculators["devis"].declared() == {
        "description": "Calculateur de devis",
        "inputs": {
            "reference": {"cell": "Devis!B3", "label": "Référence", "type": "text"},
            "quantite": {"cell": "Devis!B4", "label": "Quantité", "type": "number"},
        },
        "outputs": {"total_ht": {"cell": "Devis!B9", "label": "Total HT", "places": 2, "unit": "EUR"}},
    }
    assert {table.sheet for table in plan.included if "costs or margins" in table.note} == {"Articles"}
    assert not plan.left_out


def test_a_form_that_was_saved_empty_is_found_too(tmp_path):
    book = QUOTE | {"Devis": QUOTE["Devis"] | {"A3": [["Référence"], ["Quantité"]]}}
    inputs = surveyed(save(tmp_path, book)).calculators["devis"].inputs

    assert {name: each.type for name, each in inputs.items()} == {"reference": "text", "quantite": "number"}


def test_rates_on_a_sheet_of_their_own_are_no_inputs_and_a_named_formula_is_an_output(tmp_path):
    book = changed(QUOTE, "Devis", A10=[["Total TTC", "=B9*(1+Taux!B1)"]]) | {"Taux": {"A1": [["TVA", 0.2]]}}
    plan = surveyed(save(tmp_path, book, names={"HT": "=Devis!$B$9"}))

    assert ports(plan) == (["reference", "quantite"], ["total_ht", "total_ttc"])


def test_a_loan_gives_its_payment_though_the_schedule_reads_it(tmp_path):
    schedule = [[f"=A{row - 1}+1", f"=C{row - 1}*$B$2/12", f"=C{row - 1}+B{row}-$B$5"] for row in range(10, 34)]
    loan = {
        "A1": [["Amount", 10000], ["Yearly rate", 0.04], ["Months", 24]],
        "A5": [["Payment", "=-PMT(B2/12,B3,B1)"], ["Total interest", "=SUM(B10:B33)"]],
        "A8": [["Month", "Interest", "Balance"], [0, None, "=B1"], *schedule],
    }
    plan = surveyed(save(tmp_path, {"Loan": loan}))

    assert ports(plan) == (["amount", "yearly_rate", "months"], ["payment", "total_interest"])
    assert not plan.included


def test_rows_that_await_their_lines_become_a_list(tmp_path):
    path = save(tmp_path, ORDER)
    call = serve(path, surveyed(path).calculators["commande"].declared())

    assert call(lines=[{"reference": "C3", "quantite": 3}]) == {"total": 300, "lines": [{"montant": 300}]}


@pytest.mark.parametrize("length", [2, 4, 30])
def test_a_price_list_with_a_rate_and_a_total_is_no_calculator(tmp_path, length):
    rows = [[f"P{row}", row * 1.5, f"=B{row}*(1+$B$1)"] for row in range(4, 4 + length)]
    total = ["Total", None, f"=SUM(C4:C{3 + length})"]
    plan = surveyed(save(tmp_path, {"Tarif": {"A1": [["TVA", 0.2]], "A3": [["Réf", "HT", "TTC"], *rows, total]}}))

    assert not plan.calculators


def test_nor_is_a_list_with_one_price_worked_out(tmp_path):
    rows = [["Réf", "Vente", "Achat"], ["A1", "=C2*3", 4], ["B2", 20, 7], ["C3", 30, 9]]
    plan = surveyed(save(tmp_path, {"Tarif": {"A1": rows}}))

    assert (plan.calculators, len(plan.included)) == ({}, 1)


def test_what_is_hidden_is_not_proposed(tmp_path):
    def hide(workbook):
        workbook.worksheets()[0].set_row(10, options={"hidden": True})
        workbook.worksheets()[0].set_column("E:F", options={"hidden": True})

    book = changed(QUOTE, "Devis", A11=[["Marge", "=B4*2"]], E3=[["Coût", "=B4*3"]])

    assert ports(surveyed(save(tmp_path, book, finish=hide)))[1] == ["total_ht"]


def test_a_result_that_cannot_be_served_is_left_out_with_its_cause(tmp_path):
    plan = surveyed(save(tmp_path, changed(QUOTE, "Devis", A10=[["Tirage", "=B4*RAND()"]])))

    assert ports(plan)[1] == ["total_ht"]
    assert "It depends on chance" in plan.remarks()[0]


def test_a_calculator_in_another_format_is_told_to_become_xlsx(tmp_path):
    file = sheets.write(tmp_path, "ods", [["Quantité", 3], ["Prix", 2], ["Remise", 0.1], ["Total", 5.4]])
    formula = 'table:formula="of:=[.B1]*[.B2]*(1-[.B3])" office:value="5.4"'
    file._path.write_bytes(sheets.rezip(file, "content.xml", lambda xml: xml.replace('office:value="5.4"', formula)))

    assert "save it as xlsx" in surveyed(file._path, "devis.ods").remarks()[0]

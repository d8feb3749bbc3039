"""A call writes its own inputs, is held to the workbook's validations, and says where an error starts."""

from datetime import date
from decimal import Decimal
from itertools import permutations

import pytest

from hns.errors import Error
from tests.support.calculators import ORDER, QUOTE, QUOTE_DECLARED, changed, save, serve

ECHO = {"inputs": {"x": {"cell": "S!B1"}}, "outputs": {"y": {"cell": "S!B2"}}}
COLUMNS = {"reference": {"label": "Référence"}, "quantite": {"label": "Quantité"}}
ORDER_DECLARED = {
    "inputs": {"lignes": {"range": "Commande!A3:B8", "columns": COLUMNS}},
    "outputs": {"detail": {"range": "Commande!C3:C8", "columns": ["montant"]}, "total": {"cell": "Commande!C10"}},
}


def outcome(call, **arguments):
    try:
        return call(**arguments)
    except Error as error:
        return error.message


def validated(folder, saved, rule, declared=ECHO, **cells):
    def add(workbook):
        workbook.worksheets()[0].data_validation("B1", rule)

    book = {"S": {"A1": [["Choix", saved], ["Écho", "=B1"]], "D1": [["Or"], ["Argent"]], **cells}}
    return serve(save(folder, book, finish=add, names={"Métal": "=S!$D$1:$D$2"}), declared)


def test_calls_in_any_order_answer_as_a_fresh_workbook_does(tmp_path):
    path = save(tmp_path)
    calls = [
        {"reference": "A1", "quantite": 48},
        {"reference": "Z9", "quantite": 3},
        {"reference": "C3", "quantite": 0},
        {"reference": "B2", "quantite": 3},
    ]
    fresh = [outcome(serve(path), **each) for each in calls]
    warm = serve(path)

    assert [fresh[0], fresh[3]] == [{"total": Decimal("540.00")}, {"total": Decimal("20.70")}]
    for order in permutations(range(4)):
        assert [outcome(warm, **calls[each]) for each in order] == [fresh[each] for each in order]


def test_an_input_left_out_is_its_default_or_empty_never_the_saved_or_an_earlier_value(tmp_path):
    book = {"S": {"B1": 7, "C1": 8, "B2": '=B1&"/"&C1'}}
    inputs = {"x": {"cell": "B1", "default": 2}, "z": {"cell": "C1", "optional": True}}
    call = serve(save(tmp_path, book), ECHO | {"inputs": inputs})

    assert [call(), call(x=Decimal(5), z=Decimal(6)), call()] == [{"y": "2/"}, {"y": "5/6"}, {"y": "2/"}]


def test_an_error_names_the_cell_where_it_starts(tmp_path):
    assert outcome(serve(save(tmp_path)), reference="Z9", quantite=3) == (
        "“Total HT” (Devis!B9) cannot be computed. "
        "“Prix catalogue” (Devis!B6) gives #N/A (nothing found) for reference = “Z9”."
    )


@pytest.mark.parametrize("text", ["=1+1", "007", "'x", "TRUE", "#N/A", "a*"])
def test_text_stays_text(tmp_path, text):
    assert serve(save(tmp_path, {"S": {"B1": "a", "B2": "=B1"}}), ECHO)(x=text) == {"y": text}


def test_an_empty_text_does_not_stand_for_a_required_input(tmp_path):
    assert "Give it a value." in outcome(serve(save(tmp_path)), reference="", quantite=1)


def test_a_wildcard_does_not_find_another_product(tmp_path):
    call = serve(save(tmp_path, changed(QUOTE, "Articles", A5=[["10*20", 3]])))

    assert "would take it for a pattern" in outcome(call, reference="A?", quantite=1)
    assert call(reference="10*20", quantite=1) == {"total": Decimal("3.00")}


def test_a_code_that_the_workbook_keeps_as_a_number_is_entered_as_one(tmp_path):
    book = {"S": {"B1": 75, "B2": "=IFERROR(VLOOKUP(B1,D1:E3,2,0),0)", "D1": [[75, 1], [13, 2], ["2A", 3]]}}
    call = serve(save(tmp_path, book), ECHO | {"inputs": {"x": {"cell": "B1", "type": "text"}}})

    assert [call(x="13"), call(x="2A")] == [{"y": 2}, {"y": 3}]


def test_a_text_in_place_of_a_declared_number_is_quoted(tmp_path):
    path = save(tmp_path, changed(QUOTE, "Devis", B9='=IF(B4>99,"Sur devis",B8*B4)'))
    loose = QUOTE_DECLARED | {"outputs": {"total": {"cell": "Devis!B9", "places": 2}}}

    assert "“Total HT” (Devis!B9) gives “Sur devis”" in outcome(serve(path), reference="A1", quantite=100)
    assert serve(path, loose)(reference="A1", quantite=100) == {"total": "Sur devis"}


@pytest.mark.parametrize(
    ("saved", "rule", "good", "bad", "advice"),
    [
        ("Or", {"validate": "list", "source": ["Or", "Argent"]}, "Argent", "Fer", "Expected: Or, Argent."),
        ("Or", {"validate": "list", "source": "=$D:$D"}, "Argent", "Fer", "Expected: Or, Argent."),
        ("Or", {"validate": "list", "source": "=Métal"}, "Argent", "Fer", "Expected: Or, Argent."),
        (6, {"validate": "list", "source": [6, 12]}, Decimal(12), Decimal(7), "Expected: 6, 12."),
        (1, {"validate": "integer", "criteria": "between", "minimum": 1, "maximum": 9}, 9, 10, "between 1 and 9"),
        (1, {"validate": "decimal", "criteria": ">", "value": 0}, Decimal("0.5"), Decimal(0), "above 0"),
        ("ab", {"validate": "length", "criteria": "<=", "value": 2}, "cd", "abc", "length must be at most 2"),
        (2, {"validate": "custom", "value": "=MOD(B1,2)=0", "error_message": "Par deux."}, 4, 3, "Par deux."),
    ],
)
def test_a_value_outside_the_validation_is_refused_with_its_cell(tmp_path, saved, rule, good, bad, advice):
    call = validated(tmp_path, saved, rule)

    assert call(x=good) == {"y": good}
    assert outcome(call, x=bad).startswith(f"x: “Choix” (S!B1) cannot be “{bad}”.")
    assert advice in outcome(call, x=bad)


def test_a_date_is_held_to_its_validation(tmp_path):
    call = validated(tmp_path, date(2027, 5, 1), {"validate": "date", "criteria": ">=", "value": date(2027, 1, 1)})

    assert "cannot be “2026-12-31”. It must be at least 2027-01-01." in outcome(call, x=date(2026, 12, 31))


def test_a_choice_is_entered_as_the_workbook_spells_it(tmp_path):
    assert validated(tmp_path, "Été", {"validate": "list", "source": ["Été", "Hiver"]})(x="ete") == {"y": "Été"}


def test_a_validation_that_only_warns_refuses_nothing(tmp_path):
    rule = {"validate": "list", "source": ["Or"], "error_type": "warning"}

    assert validated(tmp_path, "Or", rule)(x="Fer") == {"y": "Fer"}


def test_a_list_may_depend_on_another_input(tmp_path):
    declared = ECHO | {"inputs": {"x": {"cell": "B1"}, "famille": {"cell": "C1"}}}
    call = validated(tmp_path, "Or", {"validate": "list", "source": "=INDIRECT(C1)"}, declared, C1="Métal")

    assert call(x="Argent", famille="Métal") == {"y": "Argent"}
    assert "Expected: Or, Argent." in outcome(call, x="Fer", famille="Métal")
    assert "Expected: none." in outcome(call, x="Or", famille="Bois")


def test_lines_go_in_and_come_out_and_unused_ones_are_emptied(tmp_path):
    call = serve(save(tmp_path, ORDER), ORDER_DECLARED)
    one, three = [{"reference": "C3", "quantite": Decimal(2)}], [{"reference": "A1", "quantite": Decimal(1)}] * 3

    assert call(lignes=one) == {"detail": [{"montant": 200}], "total": 200}
    assert call(lignes=three)["total"] == Decimal("37.5")
    assert call(lignes=one)["total"] == 200
    assert "(Commande!C4) gives #N/A (nothing found) for lignes[1].reference = “Z”" in outcome(
        call, lignes=[*one, {"reference": "Z", "quantite": Decimal(1)}]
    )


def test_lines_follow_their_headers(tmp_path):
    moved = {"B5": [["Quantité", "Référence"], [2, "A1"]], "E1": '=SUMPRODUCT(B6:B11*(C6:C11<>""))'}
    declared = ORDER_DECLARED | {"outputs": {"total": {"cell": "Commande!E1"}}}

    assert serve(save(tmp_path, {"Commande": moved}), declared)(lignes=[{"reference": "x", "quantite": 9}]) == {
        "total": 9
    }


def test_a_saved_line_below_the_declared_ones_is_refused(tmp_path):
    declared = ORDER_DECLARED | {"inputs": {"lignes": {"range": "Commande!A3:B3", "columns": COLUMNS}}}

    with pytest.raises(Error, match=r"cell A4.*every call would count it"):
        serve(save(tmp_path, ORDER), declared)


def test_a_spill_comes_out_whole_or_not_at_all(tmp_path):
    book = {"S": {"B1": 1, "B2": "=SEQUENCE(B1)*10"}}
    call = serve(save(tmp_path, book), ECHO | {"outputs": {"y": {"range": "S!B2:B4", "columns": ["n"]}}})

    assert call(x=2) == {"y": [{"n": 10}, {"n": 20}]}
    assert "more lines than S!B2:B4 can hold" in outcome(call, x=4)


def test_the_working_is_the_labelled_cells_behind_the_outputs(tmp_path):
    shown = []
    serve(save(tmp_path))(show=lambda label, spot, value: shown.append((label, value)), reference="A1", quantite=12)

    assert shown == [("Prix catalogue", "12.5"), ("Remise", "0.05"), ("Prix net", "11.88"), ("Total HT", "142.56")]

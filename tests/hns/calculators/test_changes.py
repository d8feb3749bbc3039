"""Two versions of a calculator differ by their logic and their values, not by where cells stand."""

from itertools import count

import pytest

from hns.calculators import storage
from hns.calculators.importing import prove_all
from hns.database import Database
from hns.file import File
from hns.manifest.calculators import Calculator
from hns.versions.changes import compare
from tests.support.calculators import QUOTE, QUOTE_DECLARED, changed, save


@pytest.fixture
def differences(tmp_path):
    numbers = count()

    def version(book, names):
        path, data = save(tmp_path, book, names=names), tmp_path / f"data{next(numbers)}"
        db = Database.create(data)
        kept = prove_all({"devis": Calculator(**QUOTE_DECLARED)}, File(path, path.name), "en", 10)
        storage.keep(db.connection, "devis", kept["devis"])
        db.close()
        return data

    def differences(old, new, names=(None, None)):
        compared = compare(old=version(old, names[0]), new=version(new, names[1]), table=None, offset=0, limit=50)
        return [tuple(row.values())[1:6] for row in compared["calculators"][0]["rows"]]

    return differences


def listing(*products):
    rows = [[name, price, f"=B{row}*1.1"] for row, (name, price) in enumerate(products, 2)]
    book = QUOTE | {"Prix": {"A1": [["Référence", "Achat", "Vente"], *rows]}}
    return changed(book, "Devis", B6=f"=VLOOKUP(B3,Prix!A2:C{len(rows) + 1},3,0)")


def test_formulas_and_values_are_listed_by_cell_and_label(differences):
    new = changed(changed(QUOTE, "Devis", B9="=B8*B4+5"), "Articles", B4=110)

    assert differences(QUOTE, new) == [
        ("B9", "Total HT", "=B8*B4", "=B8*B4+5", True),
        ("B4", "C3 · Prix", "100", "110", False),
    ]


def test_other_saved_inputs_inserted_rows_and_reworded_labels_change_nothing(differences):
    lower = {
        "A4": [["Référence", "A1"], ["Quantité", 50]],
        "A8": [
            ["Prix catalogue", "=VLOOKUP(B4,Articles!A:B,2,FALSE)"],
            ["Remise", "=VLOOKUP(B5,Articles!D:E,2,TRUE)"],
            ["Prix net", "=ROUND(B8*(1-B9),2)"],
            ["Total HT", "=B10*B5"],
        ],
    }

    assert differences(QUOTE, QUOTE | {"Devis": lower}) == []
    assert differences(QUOTE, changed(QUOTE, "Devis", A7="Remise sur quantité", F1="=B9*2")) == []


def test_a_product_added_with_its_formula_is_no_change_of_logic(differences):
    found = differences(listing(("A1", 1), ("B2", 2)), listing(("A0", 9), ("A1", 1), ("B2", 2)))

    assert found == [("A2", "A0", None, "A0", False), ("B2", "A0 · Achat", None, "9", False)]


@pytest.mark.parametrize("content", [2.2, "=B3*1.2", "=B2*1.1"])
def test_one_formula_of_a_list_overwritten_is_a_change_of_logic(differences, content):
    old = listing(("A1", 1), ("B2", 2))

    assert differences(old, changed(old, "Prix", C3=content)) == [("C3", "B2 · Vente", "=B3*1.1", str(content), True)]


def test_a_range_cut_short_or_a_name_redefined_is_a_change_of_logic(differences):
    old = listing(("B2", 2), ("A1", 1), ("C3", 3))
    named = changed(QUOTE, "Devis", B9="=B8*B4*Marge")

    assert differences(old, changed(old, "Devis", B6="=VLOOKUP(B3,Prix!A2:C3,3,0)"))[0][-1] is True
    assert differences(named, named, [{"Marge": "=1.1"}, {"Marge": "=1.2"}]) == [
        ("B9", "Total HT", "=B8*B4*1.1", "=B8*B4*1.2", True)
    ]


def test_a_label_moved_onto_another_formula_is_a_change_of_logic(differences):
    assert differences(QUOTE, changed(QUOTE, "Devis", A8="Total HT", A9="Ancien"))[0][-1] is True

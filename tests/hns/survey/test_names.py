import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hns.manifest import Manifest, is_accepted
from hns.survey import names


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Prix HT (€/kg)", "prix_ht_eur_kg"),
        ("N° d'article", "no_d_article"),
        ("unitPrice", "unit_price"),
        ("2027", "column_2027"),
        ("Цена", "tsena"),
        ("?", "column_c"),
    ],
)
def test_a_header_gives_a_readable_name(header, name):
    assert names.identifier(header, fallback="column_c") == name


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(st.text() | st.sampled_from(["a1", "a 1", "copy", "sqlite x", "model dump x", "x" * 99]), max_size=6))
def test_any_headers_give_distinct_usable_names(headers):
    taken = []
    for header in headers * 2:
        name = names.identifier(header, fallback="column_a", taken=taken)
        assert re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name)
        assert name not in taken
        taken.append(name)


@pytest.mark.parametrize(
    ("first", "later", "stranger"),
    [
        ("Tarifs janvier 2027.xlsx", "tarifs_février_2027 (1).xlsx", "stocks janvier 2027.xlsx"),
        ("2027-01 Grille Valbrenne v2.xls", "2027-02 Grille Valbrenne.xlsx", "2027-01 Grille Orvanne.xls"),
        ("Disponibilités S01.csv", "disponibilites S02.xlsx", "disponibilités.pdf"),
        ("Copie de prix [EU] final.ods", "Prix [EU].ods", "prix [US].ods"),
        ("export_20270104.txt", "export_20270201.txt", "import_20270104.txt"),
        ("Цены 2027.xlsx", "Цены 2028.xlsx", "Склад 2027.xlsx"),
        ("2027.xlsx", "2028.xlsx", "2028.pdf"),
        ("tarifs 04.01.2027", "tarifs 01.02.2027.csv", "stocks.csv"),
        ("x" * 240 + ".xlsx", "x" * 240 + " 2.xlsx", "y.xlsx"),
    ],
)
def test_next_months_file_is_accepted_but_not_another_familys(first, later, stranger):
    accepts = Manifest(name="a", version="1", accepts=names.accepted_names(first)).accepts
    assert [is_accepted(name, accepts) for name in (first, later, stranger)] == [True, True, False]

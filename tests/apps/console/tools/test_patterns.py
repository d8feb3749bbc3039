"""Each pattern, left to its own guesses, gives the right answer."""

from copy import deepcopy

import pytest
import tomli_w
from django.utils import translation

from apps.console.tools.choosing import lookup_forms, written
from apps.console.tools.patterns import PATTERNS
from apps.console.tools.reading import Reading
from hns.declared.package import Declared
from hns.manifest import Manifest
from hns.manifest.tools import ComputedTool
from tests.support import quarry
from tests.support.declared import Served

TABLES = {key: quarry.declaration()[key] for key in ("files", "tables")}
FILES = {kind: [line.split(";") for line in text.splitlines()] for kind, text in quarry.FILES.items()}


def package_with(tools):
    return Declared(Manifest.model_validate(quarry.declaration() | {"tools": tools}))


def made(pattern, package, posted=None):
    forms = lookup_forms(PATTERNS[pattern], package, posted or {})
    assert [form.errors for form in forms if form.errors] == []
    typed = written(PATTERNS[pattern], package, forms)
    reading = Reading(typed, package.tables)
    assert reading.faults == {}
    return {typed.name: ComputedTool.model_validate(reading.declared).declared()}


def serve(folder, language):
    tools = {}
    with translation.override(language):
        for pattern in PATTERNS:
            tools |= made(pattern, package_with(tools))
    return Served(folder, tomli_w.dumps(TABLES | {"tools": tools}), **FILES)


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    return serve(tmp_path_factory.mktemp("patterns"), "en")


@pytest.mark.parametrize(
    ("tool", "arguments", "result"),
    [
        ("total_price", {"reference": "S2", "quantity": 3}, {"unit_price": "9.95", "total": "29.85"}),
        ("net_price", {"customer": "C1", "reference": "S2", "quantity": 2}, {"unit_price": "9.45", "total": "18.90"}),
        ("volume_price", {"reference": "G1", "quantity": 49}, {"unit_price": "12.15", "total": "595.35"}),
        ("shipping", {"destination": "93", "weight": 6}, {"price": "240"}),
        ("price_on_date", {"reference": "G1", "day": "2026-12-31"}, {"price": "11.8"}),
        ("cheapest", {"reference": "G1"}, {"supplier": "Carrière Sud", "price": "6.85"}),
    ],
)
def test_a_pattern_finds_its_tables_and_columns(call, tool, arguments, result):
    assert call(tool, **arguments) == result


def test_an_order_asks_for_the_customer_once_and_is_named_in_french_too(tmp_path):
    lines = [{"reference": "G1", "quantite": 2}, {"reference": "S2"}]

    assert serve(tmp_path, "fr")("commande", client="C1", lignes=lines)["total"] == "31.77"


def test_a_discount_written_8_for_8_per_cent_gives_no_negative_price(call):
    assert "must be a percentage" in call.error("net_price", customer="C2", reference="G1")


def test_another_table_gets_its_own_guesses_and_a_chosen_column_stays():
    package = package_with({})

    other_table = made("price", package, {"products-table": "offres", "products-shown": "catalogue"})
    chosen = {"products-table": "catalogue", "products-shown": "catalogue", "products-price": "prix"}
    other_column = made("price", package, chosen | {"products-reference": "materiau"})

    assert other_table["total_price"]["steps"][0]["find"] == "offres"
    assert other_column["total_price"]["steps"][0]["where"] == {"materiau": "= reference"}


def test_between_two_prices_it_does_not_choose():
    declaration = quarry.declaration("catalogue")
    columns = quarry.COLUMNS["catalogue"] | {"prix_achat": {"header": "Prix d’achat", "type": "number"}}
    declaration["tables"]["catalogue"]["columns"] = columns

    [form] = lookup_forms(PATTERNS["price"], Declared(Manifest.model_validate(declaration)), {})

    assert form.errors == {"price": ["Choose one."]}


def by_volume(folder, breaks, price_unit="", **least):
    declaration = quarry.declaration("catalogue", "paliers")
    tables = deepcopy(declaration["tables"])
    tables["catalogue"]["columns"]["prix"]["unit"] = price_unit
    tables["paliers"]["columns"]["seuil"] |= least
    tools = made("breaks", Declared(Manifest.model_validate(declaration | {"tables": tables})))
    rows = [FILES["paliers"][0], *map(list, zip(breaks, ["0%", "10%"], strict=True))]
    toml = tomli_w.dumps({"files": declaration["files"], "tables": tables, "tools": tools})
    return Served(folder, toml, catalogue=FILES["catalogue"], paliers=rows)


@pytest.mark.parametrize("units", [{"unit": "kg"}, {"price_unit": "€ HT/m²"}])
def test_what_is_measured_is_sold_by_fractions_to_the_cent(tmp_path, units):
    call = by_volume(tmp_path, ["0", "10"], **units)

    totals = [call("volume_price", reference="S2", quantity=each)["total"] for each in ("0.5", "9.9", "10.5")]

    assert totals == ["4.98", "98.51", "94.08"]


@pytest.mark.parametrize(("first", "total"), [("1-9 kg", None), ("1 to < 10 kg", "117.80")])
def test_a_weight_between_two_bands_has_no_price(tmp_path, first, total):
    call = by_volume(tmp_path, [first, "10-49 kg"], type="band", unit="kg")

    if total:
        assert call("volume_price", reference="G1", quantity="9.5")["total"] == total
    else:
        assert "1-9 kg | 10-49 kg" in call.error("volume_price", reference="G1", quantity="9.5")


def test_pieces_stay_whole(tmp_path):
    call = by_volume(tmp_path, ["1", "10"], price_unit="€ l’unité")

    assert "quantity" in call.error("volume_price", reference="G1", quantity=2.5)

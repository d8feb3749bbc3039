from decimal import Decimal

import pytest

from hns import Error
from hns.declared.bands import Unreadable, read_bands
from hns.declared.codes import read_code, read_codes
from tests.support.declared import Served

RATES = """
[tables.rates.columns]
carrier = { key = true }
weight = { type = "band", key = true, ends = "upper" }
price = { type = "number" }
"""
HEADER = ["Carrier", "Weight", "Price"]


def written(band):
    low, high = (str(end).replace("Infinity", "∞") for end in band[:2])
    return f"{'[' if band.includes_low else ']'}{low} {high}{']' if band.includes_high else '['}"


@pytest.mark.parametrize(
    ("text", "band"),
    [
        ("7", "[7 7]"),
        ("0 à 5 kg", "[0 5]"),
        ("de 0,5kg à 1 000 kg", "[0.5 1000]"),
        ("10–19", "[10 19]"),
        ("10 - 19 pcs", "[10 19]"),
        ("> 100", "]100 ∞]"),
        ("≥ 100 m²", "[100 ∞]"),
        ("Plus de 100 kg", "]100 ∞]"),
        ("> 5 à 10", "]5 10]"),
        ("5 à moins de 10", "[5 10["),
        ("<5", "[-∞ 5["),
        ("up to 499", "[-∞ 499]"),
        ("Jusqu’à 499 €", "[-∞ 499]"),
        ("20 max", "[-∞ 20]"),
        ("20 et plus", "[20 ∞]"),
        ("20 kg et +", "[20 ∞]"),
        ("20+ nights", "[20 ∞]"),
        ("between $5 and $10.50", "[5 10.50]"),
        ("-10 à -5 °C", "[-10 -5]"),
        ("30 min", "[30 30]"),
        ("3-11 years old", "[3 11]"),
        ("12 and older", "[12 ∞]"),
        ("20 plus", "[20 ∞]"),
        ("+ de 100", "]100 ∞]"),
        ("- de 3 ans", "[-∞ 3["),
        ("fewer than 20", "[-∞ 20["),
        ("up to and including 5", "[-∞ 5]"),
        ("de 5 à 10 kg inclus", "[5 10]"),
        ("10−19 sq m", "[10 19]"),
        ("90-135 g/m²", "[90 135]"),
        ("-18 °C", "[-18 -18]"),
        ("1,000-4,999", "[1000 4999]"),
        ("1,000 - 4,999 copies", "[1000 4999]"),
        ("50-1,000", "[50 1000]"),
        ("over 1,000", "]1000 ∞]"),
        ("£2,500+", "[2500 ∞]"),
    ],
)
def test_a_band_is_read_as_people_write_it(text, band):
    assert written(read_bands([text])[text]) == band


def test_the_other_bands_tell_thousands_from_decimals():
    assert read_bands(["500-999", "1,000-4,999"])["1,000-4,999"].high == 4999
    assert read_bands(["0 à 0,500", "1,000 à 4,999"])["1,000 à 4,999"].high == Decimal("4.999")


@pytest.mark.parametrize("units", ["copy copies", "box boxes", "day days", "rouleau rouleaux", "person people"])
def test_a_unit_and_its_plural_are_one(units):
    one, several = units.split()
    assert len(read_bands([f"1 {one}", f"2-9 {several}"])) == 2


@pytest.mark.parametrize("text", ["10k-50k", "-3 ans", "1,000-1,999 kg", "1,000 à 1,999", "0-1,000", "1.000-4.999"])
def test_a_band_that_could_be_misread_is_refused(text):
    with pytest.raises(Unreadable):
        read_bands([text])


@pytest.mark.parametrize(
    "texts", [["lourd"], ["10 environ"], ["5 à"], ["9-1"], ["500 g à 1 kg"], ["0 à 500 g", "1 à 2 kg"], ["1,000+"]]
)
def test_what_is_no_band_is_refused(texts):
    with pytest.raises(Unreadable, match=texts[-1].replace("+", ".")):
        read_bands(texts)


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("75, 77, 91 à 95, 2A", ["75", "93", "2a"], ["76", "2", "2B", "930", "93A"]),
        ("01-07 / 2A à 2B", ["6", "06", "2B"], ["08", "2C"]),
        ("75 77 et 78", ["77", "78"], ["76"]),
        ("SW1 to SW20; Pays-Bas, Île de Ré", ["sw9", "pays-bas", "ile de re"], ["SW21", "SE9", "Bas"]),
        ("IV, PH15-26", ["iv", "PH15", "ph20", "PH26"], ["PH27", "20"]),
        ("Cuba, Trinidad and Tobago, and Haiti", ["trinidad and tobago", "Haiti"], ["Jamaica"]),
        ("AB-12", ["ab-12"], ["12"]),
    ],
)
def test_codes_hold_their_values_and_runs(text, inside, outside):
    codes = read_codes([text])[text]
    assert [code for code in inside + outside if codes.holds(read_code(code))] == inside


@pytest.mark.parametrize("text", ["75.7", "95 à 91", "75-77-78", "01 à 19 sauf 06", "tous sauf Corse"])
def test_codes_that_could_be_misread_are_refused(text):
    with pytest.raises(Unreadable):
        read_codes([text])


@pytest.mark.parametrize(("ends", "at_five"), [("upper", "1"), ("lower", "2")])
def test_a_shared_end_goes_to_one_band_and_only_within_one_carrier(tmp_path, ends, at_five):
    rows = [HEADER, ["A", "0 à 5", 1], ["A", "5 à 10", 2], ["B", "5 à 10", 3], ["C", "0 à 5", 4]]
    rates = Served(tmp_path, RATES.replace("upper", ends), rows)
    asked = [("A", 0), ("A", 5), ("A", 5.01), ("A", 10), ("B", 5), ("C", 5), ("A", "5 à 10")]
    prices = [rates("get_rates", carrier=carrier, weight=weight)["price"] for carrier, weight in asked]
    assert prices == ["1", at_five, "2", "2", "3", "4", "2"]
    assert rates.error("get_rates", carrier="A", weight=11).endswith("Values of weight: 0 à 5 | 5 à 10.")


@pytest.mark.parametrize(
    ("declaration", "second", "message"),
    [
        (RATES, "4 à 10", "Row 3, column “weight”: “4 à 10” overlaps “0 à 5”, on row 2"),
        (RATES, "5", "overlaps"),
        (RATES.replace(', ends = "upper"', ""), "5 à 10", "share an end"),
        (RATES, "lourd", "Row 3, column “weight”: “lourd” is not a band"),
    ],
)
def test_bands_that_overlap_fail_the_import(tmp_path, declaration, second, message):
    with pytest.raises(Error, match=message):
        Served(tmp_path, declaration, [HEADER, ["A", "0 à 5", 1], ["A", second, 2]])


def test_bands_sort_by_their_numbers_and_texts_as_in_a_dictionary(tmp_path):
    rows = [HEADER, ["Zoé", "10 à 15", 3], ["Zoé", "5 à 10", 2], ["élan", "< 5", 1]]
    rates = Served(tmp_path, RATES, rows)
    for column, prices in [("weight", ["1", "2", "3"]), ("carrier", ["1", "3", "2"])]:
        assert [row["price"] for row in rates("search_rates", order_by=column)["rows"]] == prices
    assert rates.error("get_rates", carrier="Zoé", weight=99).endswith("5 à 10 | 10 à 15.")


def test_a_band_of_percentages_holds_what_a_cell_of_percentages_gives(tmp_path):
    bonus = '[tables.bonus.columns]\nreached = { type = "band", key = true }\npaid = { type = "number" }'
    rows = [["Reached", "Paid"], ["< 80", 0], ["80-99 %", 500], [1, 800], ["> 100 %", 900]]  # 100 % is saved as 1
    served = Served(tmp_path, bonus, rows)
    paid = [served("get_bonus", reached=reached)["paid"] for reached in (0.79, 0.8, 0.85, 0.99, 1, 1.2)]
    assert paid == ["0", "500", "500", "500", "800", "900"]
    assert "0.85 for 85 %" in served.error("get_bonus", reached=85)
    with pytest.raises(Unreadable, match="“100” mixes units"):
        read_bands(["80-99 %", "100"])

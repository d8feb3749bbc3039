"""A trade far from a wholesaler's: seasons, nights and children, on cross tables."""

from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import product

import pytest

from hns import Error
from hns.calls import Caller
from hns.manifest.faults import Faulty
from tests.support.declared import Served, check

HOTEL = """
[files]
rates = { accepts = ["rates*"] }
seasons = { accepts = ["seasons*"] }
stays = { accepts = ["stays*"] }
guests = { accepts = ["guests*"] }

[tables.rates]
file = "rates"
across = ["season", "ages"]
value = "price"
[tables.rates.columns]
room = { key = true }
season = { key = true }
ages = { type = "band", key = true }
price = { type = "number", optional = true, empty = ["on request"] }
gross = { formula = "price * 1.055", places = 2, optional = true }

[tables.seasons]
file = "seasons"
columns = { season = {}, from = { type = "date" }, to = { type = "date", open = true } }

[tables.stays]
file = "stays"
across = "nights"
value = "off"
columns = { room = {}, nights = { type = "band" }, off = { type = "number" } }

[tables.guests]
file = "guests"
[tables.guests.columns]
party = {}
age = { type = "number", optional = true }
booked = { type = "datetime" }
passport = { only_for = "desk" }

[tools.guest]
parameters = { room = {}, from = { type = "date" }, to = { type = "date" }, age = { type = "integer", default = 30 } }
steps = [
  { name = "period", find = "seasons", where = { from = "<= from", to = ">= from" } },
  { name = "rate", find = "rates", where = { room = "= room", season = "= period.season", ages = "= age" } },
  { name = "stay", find = "stays", where = { room = "= room", nights = "= to - from" } },
]
returns = { total = "ROUND(rate.gross * (to - from) * (1 - stay.off), 2) + 5 * (WEEKDAY(from, 16) <= 2)" }

[tools.family]
parameters = { room = {}, from = { type = "date" }, to = { type = "date" } }
steps = [{ name = "adult", call = "guest", with = { age = 40 } }, { name = "young", call = "guest", each = "children" }]
returns = { total = "2 * adult.total + SUM(young.total)" }

[tools.party]
parameters = { party = {}, room = {}, from = { type = "date" }, to = { type = "date" } }
steps = [
  { name = "listed", find = "guests", where = { party = "= party" }, all = true },
  { name = "bill", call = "family", with = { children = "listed" } },
]
returns = { total = "bill.total" }
"""
FILES = {
    "rates": [
        ["", "Low", "", "High", ""],
        ["", "under 12", "12 and older", "under 12", "12 and older"],
        ["Single", 20, 60, "on request", 90],
        ["Double", 15, "45,5", 25, 70],
    ],
    "seasons": [["Season", "From", "To"], ["Low", "2027-01-01", "2027-06-30"], ["High", "2027-07-01", ""]],
    "stays": [["", "1 night", "2-6 nights", "7+"], ["Single", 0, "5 %", "10 %"], ["Double", 0, "5 %", "12 %"]],
    "guests": [
        ["Party", "Age", "Booked", "Passport"],
        ["Ames", 4, "2027-01-30 09:00", "P1"],
        ["Bell", "", "2027-01-31 16:30", "P2"],
        ["Cole", "4,5", "2027-02-01 00:00", "P3"],
    ],
}
NIGHT = {"from": "2027-07-01", "to": "2027-07-02"}


@pytest.fixture(scope="module")
def hotel(tmp_path_factory):
    return Served(tmp_path_factory.mktemp("hotel"), HOTEL, **FILES)


def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def test_a_family_pays_what_the_rates_say_with_children_or_without(hotel):
    days = [date(2027, 6, 30) + timedelta(days) for days in (0, 1, 3, 4, 5)]
    for day, nights, ages in product(days, (1, 2, 6, 7), ([], [11], [0, 12])):
        child, adult = ("15", "45.5") if day.month == 6 else ("25", "70")
        kept = Decimal("1" if nights == 1 else "0.95" if nights < 7 else "0.88")
        nightly = [cents(Decimal(child if age < 12 else adult) * Decimal("1.055")) for age in (40, 40, *ages)]
        total = sum(cents(price * nights * kept) + (5 if day.weekday() >= 5 else 0) for price in nightly)
        stay = {"from": str(day), "to": str(day + timedelta(nights)), "children": [{"age": age} for age in ages]}
        assert hotel("family", room="double", **stay) == {"total": str(total)}


def test_a_fault_in_a_result_names_its_line(hotel):
    message = hotel.error("family", room="Single", children=[{"age": 14}, {"age": 5}], **NIGHT)
    assert message == "children, line 2: total: rate.gross has no value."


def test_rows_given_as_lines_are_restricted_only_by_the_columns_that_are_taken(hotel):
    assert hotel("party", caller=Caller("lea"), party="Ames", room="Double", **NIGHT) == {"total": "174.08"}


@pytest.mark.parametrize(("party", "message"), [("Bell", "children.age has no value"), ("Cole", "not a whole number")])
def test_rows_given_as_lines_are_checked_like_arguments(hotel, party, message):
    assert message in hotel.error("party", party=party, room="Double", **NIGHT)


@pytest.mark.parametrize(
    ("filters", "count"),
    [({"booked": {"max": "2027-01-31"}}, 2), ({"booked": "2027-01-31"}, 1), ({"age": 4}, 1)],
)
def test_a_filter_takes_a_whole_day_or_a_single_value(hotel, filters, count):
    assert hotel("total_guests", filters=filters)["count"] == count


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("columns = { room = {},", "columns = { room = { key = true },", "nights must be part of the key too"),
        ('total = "bill.total"', "total = 1", "tools.party: returns.total is not valid"),
        ('"bill.total"', '"ROUND(bill.total; 2)"', r"write as in ROUND\(x \* 1.2, 2\)"),
        ('file = "guests"', 'file = "guests"\nrows_of = "booked"', "Choose a column of text"),
    ],
)
def test_a_fault_in_the_declaration_says_what_to_write(right, wrong, message):
    with pytest.raises(Faulty, match=message):
        check(HOTEL.replace(right, wrong))


def test_a_band_that_comes_again_in_a_table_without_a_key_asks_for_one(tmp_path):
    rows = [["Room", "Nights"], ["Single", "1-6"], ["Double", "1-6"]]
    with pytest.raises(Error, match="put them and it in the key"):
        Served(tmp_path, '[tables.stays]\ncolumns = { room = {}, nights = { type = "band" } }', rows)

import random
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

import pytest

from hns import Error
from hns.manifest.faults import Faulty
from tests.support.declared import Served, check

NURSERY = """
[files]
plants = { accepts = ["plants*"] }
breaks = { accepts = ["breaks*"] }
rates = { accepts = ["rates*"] }
north = { accepts = ["north*"] }
south = { accepts = ["south*"] }

[tables.plants]
file = "plants"
[tables.plants.columns]
code = {}
price = { type = "number", empty = ["on request"] }
since = { type = "date" }
until = { type = "date", open = true }

[tables.breaks]
file = "breaks"
columns = { least = { type = "integer", key = true }, rate = { type = "number" } }

[tables.rates]
file = "rates"
columns = { customer = { key = true }, rate = { type = "number" } }

[tables.north]
file = "north"
columns = { grower = { formula = '"North"' }, code = { key = true }, price = { type = "number", optional = true } }

[tables.south]
file = "south"
columns = { grower = { formula = '"South"' }, code = { key = true }, price = { type = "integer" } }

[tables.offers]
union = ["north", "south"]

[tools.net]
returns = { unit = "unit", total = "unit * quantity" }
[tools.net.parameters]
customer = {}
code = {}
quantity = { type = "integer", min = 1, default = 1 }
day = { type = "date", optional = true }
[[tools.net.steps]]
name = "day"
formula = "IF(ISBLANK(day), TODAY(), day)"
[[tools.net.steps]]
check = "quantity <= 1000"
message = "Ask us above 1,000."
[[tools.net.steps]]
name = "plant"
find = "plants"
where = { code = "= code", since = "<= day", until = ">= day" }
[[tools.net.steps]]
name = "step"
find = "breaks"
where = { least = "<= quantity" }
highest = "least"
[[tools.net.steps]]
name = "terms"
find = "rates"
where = { customer = "= customer" }
otherwise = { rate = 0 }
[[tools.net.steps]]
name = "unit"
formula = "ROUND(plant.price * (1 - step.rate) * (1 - terms.rate), 2)"

[tools.order]
parameters = { customer = {}, day = { type = "date", optional = true } }
steps = [{ name = "detail", call = "net", each = "lines" }]
returns = { lines = "detail", total = "SUM(detail.total)", count = "COUNT(detail)" }

[tools.quote]
parameters = { customer = {} }
steps = [{ name = "order", call = "order" }, { name = "gift", call = "net", with = { code = '"B"', quantity = "order.count - 1" } }]
returns = { total = "order.total + gift.total" }

[tools.cheapest]
parameters = { code = { choices = ["A", "B", "C", "Z"] } }
steps = [{ name = "offer", find = "offers", where = { code = "= code" }, lowest = "price" }]
returns = { grower = "offer.grower", price = "offer.price" }

[tools.listed]
parameters = { code = {} }
steps = [{ name = "all", find = "plants", where = { code = "= code" }, all = true }]
returns = { count = "COUNT(all)", sum = "SUM(all.price)" }

[tools.latest]
parameters = { code = {} }
steps = [{ name = "row", find = "plants", where = { code = "= code" }, highest = "until" }]
returns = { price = "row.price" }
"""  # noqa: E501
PLANTS = ["Code", "Price", "Since", "Until"]
FILES = {
    "plants": [
        PLANTS,
        ["A", "1,15", "2026-01-01", "2026-12-31"],
        ["A", "1,25", "2027-01-01", ""],
        ["B", "10", "2026-01-01", ""],
        ["C", "on request", "2026-01-01", ""],
        ["D", "1", "2026-01-01", ""],
        ["D", "2", "2027-01-01", ""],
    ],
    "breaks": [["Least", "Rate"], [1, "0 %"], [10, "5 %"], [100, "12,5 %"]],
    "rates": [["Customer", "Rate"], ["Éden", "10 %"]],
    "north": [["Code", "Price"], ["A", "0,9"], ["B", "7"], ["C", ""]],
    "south": [["Code", "Price"], ["B", "7"], ["A", "1"]],
}


@pytest.fixture(scope="module")
def nursery(tmp_path_factory):
    return Served(tmp_path_factory.mktemp("nursery"), NURSERY, **FILES)


def cited(served):
    return {source["file"]: source["rows"] for source in served.trail["sources"]}


def test_a_net_price_joins_three_files_and_cites_a_row_of_each(nursery):
    assert nursery("net", customer="eden", code="a", quantity=10) == {"unit": "1.07", "total": "10.70"}
    assert cited(nursery) == {"plants": [3], "breaks": [3], "rates": [2]}
    assert nursery("net", customer="new", code="A", day="2026-12-31") == {"unit": "1.15", "total": "1.15"}
    assert cited(nursery) == {"plants": [2], "breaks": [2]}


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("net", {"code": "Z"}, "plant: No row of plants has code = Z, since <= 2027-03-15, until >= 2027-03-15. Val"),
        ("net", {"code": "A", "day": "2025-01-01"}, "Values of since: 2026-01-01 | 2027-01-01."),
        ("net", {"code": "D"}, "Several rows of plants have code = D, since <= 2027-03-15, until >= 2027-03-15. See "),
        ("net", {"code": "C"}, "unit: plant.price has no value: the file says “on request”."),
        ("net", {"code": "A", "quantity": 1001}, "Ask us above 1,000."),
        ("net", {"code": "A", "quantity": 0}, "quantity"),
        ("net", {"code": "A", "quantity": 10**30}, "out of range"),
        ("order", {"lines": [{"code": "A"}, {"code": "Z"}]}, "lines, line 2: plant: No row of plants"),
        ("order", {"lines": [{"code": "A", "quantiti": 2}]}, "lines[0].quantiti: Unknown argument. Did you mean"),
        ("order", {"lines": [{"code": "A"}] * 501}, "500"),
        ("quote", {"lines": [{"code": "A"}]}, "net: quantity is 0, and must be at least 1."),
    ],
)
def test_nothing_falls_back_to_the_first_row_or_to_zero(nursery, tool, arguments, message):
    assert message in nursery.error(tool, customer="x", **arguments)


def test_an_order_calls_the_net_price_for_each_line(nursery):
    lines = [{"code": "A", "quantity": 100}, {"code": "B"}]
    answer = nursery("order", customer="x", lines=lines)
    assert (answer["total"], answer["count"]) == ("119.00", 2)
    assert answer["lines"][1] == {"code": "B", "quantity": 1, "unit": "10.00", "total": "10.00"}
    assert nursery("quote", customer="x", lines=lines) == {"total": "129.00"}
    item = nursery.tools()["order"]["input_schema"]["properties"]["lines"]["items"]
    assert (list(item["properties"]), item["required"]) == (["code", "quantity"], ["code"])


def test_the_cheapest_offer_comes_from_a_union_and_a_tie_is_an_error(nursery, tmp_path):
    assert (nursery("cheapest", code="a"), cited(nursery)) == ({"grower": "North", "price": "0.9"}, {"north": [2]})
    assert nursery.error("cheapest", code="B").endswith("price = 7. See rows 3 (north); 2 (south).")
    assert nursery.error("cheapest", code="C") == "offer: The rows of offers that match have no price."
    first = Served(tmp_path, NURSERY.replace('lowest = "price"', 'lowest = "price", ties = "first"'), **FILES)
    assert first("cheapest", code="B")["grower"] == "North"
    assert "offers" not in [table["name"] for table in nursery.db.tables()]


def test_all_gives_every_row_and_an_open_cell_ranks_last(nursery):
    assert nursery("listed", code="A") == {"count": 2, "sum": "2.40"}
    assert nursery("listed", code="Z") == {"count": 0, "sum": "0"}
    assert nursery("latest", code="A") == {"price": "1.15"}
    assert nursery("latest", code="C") == {"price": None, "price_text": "on request"}


def test_the_working_shows_each_step_up_to_the_one_that_fails(nursery):
    nursery.error("net", customer="x", code="C", working=True)
    working = nursery.trail["working"]
    assert [each["step"] for each in working] == ["day", "step 2", "plant", "step", "terms"]
    assert (working[2]["value"]["price_text"], working[2]["sources"][0]["rows"]) == ("on request", [5])


def test_a_fault_in_one_of_several_files_names_it(tmp_path):
    with pytest.raises(Error) as raised:
        Served(tmp_path, NURSERY, **FILES | {"rates": [["Customer", "Rate"], ["x", "much"]]})
    assert raised.value.message.startswith("rates.csv: Cell B2")


def test_lookups_use_an_index(nursery):
    plans = []
    nursery.db.connection.set_trace_callback(plans.append)
    nursery("net", customer="x", code="A")
    nursery.db.connection.set_trace_callback(None)
    explained = [nursery.db.query(f"explain query plan {sql}") for sql in plans if "_hns_" not in sql]
    assert [plan[0]["detail"].split()[0] for plan in explained] == ["SEARCH"] * 3


@pytest.mark.parametrize(
    ("old", "new", "key", "cause"),
    [
        ('find = "breaks"', 'find = "brakes"', "tools.net.steps[4].find", "Did you mean breaks?"),
        ('least = "<=', 'leest = "<=', "tools.net.steps[4].where.leest", "Did you mean least?"),
        ('"<= quantity"', '"quantity"', "tools.net.steps[4].where.least", "starts with ="),
        ('"<= quantity"', '"<= code"', "tools.net.steps[4].where.least", "with a number, and this is a text"),
        ("{ rate = 0 }", '{ rate = "none" }', "tools.net.steps[5].otherwise.rate", "is not a number"),
        ("1 - step.rate", "1 - step.rat", "tools.net.steps[6].formula", "step has no rat"),
        ('name = "terms"', 'name = "step"', "tools.net.steps[5].name", "An earlier step"),
        ('"quantity <= 1000"', '"quantity"', "tools.net.steps[2].check", "gives yes or no"),
        ("default = 1", "default = 0", "tools.net.parameters.quantity", "at least 1"),
        ('call = "net", each', 'call = "quote", each', "tools.", "in a circle"),
        ("code = '\"B\"', ", "", "tools.quote.steps[2].with", "net needs code"),
        ('file = "rates"\n', "", "tables.rates.file", "which of the package's files"),
        ('"north", "south"]', '"north", "sud"]', "tables.offers.union", "no table named “sud”"),
        ('price = { type = "integer" }', "price = {}", "tables.offers.union", "same type"),
        ("""'"North"' }""", '"grower" }', "tables.north.columns.grower.formula", "in a circle"),
        ("""'"North"' }""", '"TODAY()" }', "tables.north.columns.grower.formula", "at import"),
        ("[tools.latest]", "[tools.get_rates]", "tools.get_rates", "already offers"),
        ('highest = "least"', 'hihgest = "least"', "tools.net.steps[4]", "Did you mean highest?"),
        ("open = true", "opne = true", "tables.plants.columns.until", "Did you mean open?"),
        ('since = { type = "date" }', 'since = { type = "dat" }', "tables.plants.columns.since", "Did you mean date?"),
        ("code = {}\nprice", '"Code A" = {}\nprice', "tables.plants.columns", "Code A cannot be a name"),
        ('formula = "IF(', 'formule = "IF(', "tools.net.steps[1]", "needs one of find"),
    ],
)
def test_a_faulty_declaration_is_refused_at_its_key(old, new, key, cause):
    assert old in NURSERY
    with pytest.raises(Faulty) as raised:
        check(NURSERY.replace(old, new, 1))
    place, said = raised.value.message.split(": ", 1)
    assert (place.startswith(f"hns.toml, {key}"), cause in said) == (True, True), raised.value.message


def test_random_lookups_agree_with_a_computation_in_decimal(tmp_path):
    dice, start = random.Random(3), date(2026, 1, 1)
    prices = []
    for code in range(30):
        changes = sorted(dice.sample(range(1, 400), dice.randrange(4)))
        for first, following in zip([0, *changes], [*changes, None], strict=True):
            until = following and start + timedelta(following - 1)
            prices.append((f"É{code}", Decimal(dice.randrange(1, 99_999)) / 1000, start + timedelta(first), until))
    breaks = {least: Decimal(dice.randrange(400)) / 1000 for least in [1, *dice.sample(range(2, 200), 8)]}
    rates = {f"c{number}": Decimal(dice.randrange(300)) / 1000 for number in range(5)}
    dice.shuffle(prices)
    files = {
        "plants": [PLANTS, *prices],
        "breaks": [["Least", "Rate"], *breaks.items()],
        "rates": [["Customer", "Rate"], *rates.items()],
    }
    nursery = Served(tmp_path, NURSERY, **FILES | files)
    for _ in range(500):
        code, customer, quantity = dice.randrange(30), f"c{dice.randrange(7)}", dice.choice([*breaks, 5, 77, 999])
        day = start + timedelta(dice.randrange(420))
        [row] = [each for each in prices if each[0] == f"É{code}" and each[2] <= day <= (each[3] or date.max)]
        rate = breaks[max(least for least in breaks if least <= quantity)]
        unit = (row[1] * (1 - rate) * (1 - rates.get(customer, 0))).quantize(Decimal("0.01"), ROUND_HALF_UP)
        answer = nursery("net", customer=customer.upper(), code=f"e{code}", quantity=quantity, day=str(day))
        assert answer == {"unit": str(unit), "total": str(unit * quantity)}
        assert cited(nursery)["plants"] == [prices.index(row) + 2]

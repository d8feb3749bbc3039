import random

import pytest

from hns import Error
from hns.calls import Caller
from hns.manifest.faults import Faulty
from hns.versions import moves
from tests.support.declared import Served, check

SHOP = """
[files]
goods = { accepts = ["goods*"] }
customers = { accepts = ["customers*"] }
bonuses = { accepts = ["bonuses*"] }

[tables.goods]
file = "goods"
[tables.goods.columns]
code = { key = true }
name = {}
price = { type = "number" }
supplier = { only_for = "buying" }
cost = { type = "number", only_for = "buying", empty = ["unknown"] }
margin = { type = "number", formula = "price - cost", optional = true }

[tables.all_goods]
union = ["goods"]

[tables.customers]
file = "customers"
rows_of = "seller"
all_rows_for = "board"
columns = { code = { key = true }, name = {}, seller = {}, rate = { type = "number" } }

[tables.bonuses]
file = "bonuses"
only_for = "board"
columns = { seller = { key = true }, amount = { type = "number" } }

[tools.net]
parameters = { customer = {}, code = {} }
steps = [
  { name = "good", find = "goods", where = { code = "= code" } },
  { name = "terms", find = "customers", where = { code = "= customer" } },
  { name = "net", formula = "good.price * (1 - terms.rate)" },
  { name = "gain", formula = "net / good.cost" },
]
returns = { net = "net", gain = "gain", good = "good" }

[tools.order]
parameters = { customer = {} }
steps = [{ name = "detail", call = "net", each = "lines" }]
returns = { lines = "detail", total = "SUM(detail.net)", gain = "MAX(detail.gain)" }

[tools.cheapest]
steps = [{ name = "good", find = "goods", lowest = "cost", ties = "first" }]
returns = { code = "good.code" }

[tools.relay]
steps = [{ name = "inner", call = "cheapest" }]
returns = { code = "inner.code" }
"""
REVEALING = """
[tools.floor]
reveals = ["floor"]
parameters = { code = {} }
steps = [
  { name = "good", find = "goods", where = { code = "= code" } },
  { name = "bonus", find = "bonuses", where = { seller = "= good.supplier" } },
]
returns = { floor = "good.cost * 2", cost = "good.cost", bonus = "bonus.amount" }
"""
LEA = Caller("lea", "lea@example.org", teams=("North",), aliases=("LM",))
BUYER, BOARD = Caller("bo", audiences=frozenset({"buying"})), Caller("di", audiences=frozenset({"board"}))
GOODS, CUSTOMERS = ["Code", "Name", "Price", "Supplier", "Cost"], ["Code", "Name", "Seller", "Rate"]
FILES = {
    "goods": [GOODS, ["A", "Tea", 10, "Ceylon", 4], ["B", "Honey", 8, "Hive", "unknown"], ["C", "Jam", 3, "Hive", ""]],
    "customers": [CUSTOMERS, ["C1", "Inn", "Léa", 0], ["C2", "Bar", "LEA", "10 %"], ["C3", "Spa", "north", 0]],
    "bonuses": [["Seller", "Amount"], ["Ceylon", 500]],
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Served(tmp_path_factory.mktemp("shop"), SHOP + REVEALING, **FILES)


def test_a_restricted_column_exists_only_for_its_audience(shop):
    assert shop("get_goods", caller=LEA, code="A") == {"code": "A", "name": "Tea", "price": "10"}
    assert shop("get_goods", caller=BUYER, code="A")["margin"] == "6"
    assert not {"cost", "margin", "supplier", "bonuses"} & set(str(shop.tools(LEA)).replace("'", " ").split())
    assert {"cheapest", "relay"} == shop.tools(BUYER).keys() - shop.tools(LEA).keys()
    assert shop.imported["info"] == {"goods": 3}


def test_a_caller_gets_her_own_rows_and_no_row_numbers(shop):
    assert [row["code"] for row in shop("search_customers", caller=LEA)["rows"]] == ["C2", "C3"]
    assert shop.trail["sources"] == [{"file": "customers", "sheet": ""}]
    assert [shop("total_customers", caller=each)["count"] for each in (BUYER, BOARD, Caller())] == [0, 3, 0]


def test_a_revealed_result_goes_to_everyone_and_its_ingredients_do_not(shop):
    assert shop("floor", caller=LEA, code="A", working=True) == {"floor": "8"}
    assert [each["step"] for each in shop.trail["working"]] == ["good"]
    assert [source["file"] for source in shop.trail["sources"]] == ["goods"]
    assert shop.error("floor", caller=LEA, code="B") == "It cannot be worked out for these arguments."
    assert "Hive" in shop.error("floor", code="B")


@pytest.mark.parametrize("fallback", ["otherwise = { rate = 0 }", 'highest = "rate"'])
def test_a_row_that_is_absent_for_some_must_not_change_a_price(fallback):
    with pytest.raises(Faulty, match="must not change a price"):
        check(SHOP.replace('"= customer" }', f'"= customer" }}, {fallback}'))


def test_two_files_that_differ_only_in_what_she_may_not_see_give_her_the_same_answers(tmp_path):
    words = ["tea", "teas", "honey", "honney", "jam", "inn", "inns", "bar", "5 kg"]

    def files(shared, secret):
        def name(dice):
            return " ".join(dice.sample(words, 2))

        costs = [0, 1, "2,5", "", "unknown"]
        goods = [
            [f"G{n}", name(shared), shared.randrange(1, 50), name(secret), secret.choice(costs)] for n in range(25)
        ]
        customers = [[f"C{n}", name(shared), shared.choice(["lea", "LM", "North"]), "5 %"] for n in range(0, 16, 2)]
        for number in secret.sample(range(1, 60, 2), secret.randrange(25)):
            other = [f"C{number}", name(secret), secret.choice(["marc", "léa"]), f"{secret.randrange(9)} %"]
            customers.insert(secret.randrange(len(customers)), other)
        bonuses = [["Seller", "Amount"], *([f"s{n}", n] for n in range(secret.randrange(1, 5)))]
        return {"goods": [GOODS, *goods], "customers": [CUSTOMERS, *customers], "bonuses": bonuses}

    def any_call(dice):
        table, code, customer = (
            dice.choice(["goods", "all_goods", "customers"]),
            f"G{dice.randrange(27)}",
            dice.randrange(18),
        )
        column = dice.choice(["code", "name", "cost", "margin", "supplier", "seller", "rate", "costs"])
        selection = dice.choice([{}, {"text": dice.choice(words)}, {"filters": {column: dice.choice(words)}}])
        return dice.choice(
            [
                (f"get_{table}", {"code": dice.choice([code, f"C{customer}"]), "columns": dice.choice([[], [column]])}),
                (f"search_{table}", selection | dice.choice([{}, {"order_by": column}])),
                (f"total_{table}", selection | dice.choice([{}, {"group_by": column}, {"of": column}])),
                ("net", {"customer": f"C{customer}", "code": code}),
                ("order", {"customer": f"C{customer}", "lines": [{"code": code}, {"code": "G1"}]}),
                ("_rows", {"file": dice.choice(["goods", "customers", "bonuses"]), "sheet": "", "rows": [2, 3, 4]}),
                (dice.choice(["cheapest", "relay", "search_bonuses", "total_bonuse"]), {}),
            ]
        )

    def outcome(shop, tool, arguments):
        try:
            return shop(tool, caller=LEA, working=True, **arguments), shop.trail
        except Error as error:
            return error.message, shop.trail

    def changes(old, new, dice):
        asked = {
            "table": dice.choice([None, None, "goods", "customers", "bonuses"]),
            "column": dice.choice([None, None, "price", "name", "cost", "margin", "amount"]),
            "change": dice.choice([None, None, *moves.KINDS]),
            "above_percent": dice.choice([None, None, "0"]),
            "order": dice.choice(["largest", "fall"]),
        }
        fixed = {"below_percent": None, "offset": 0, "limit": 30, "hidden_tools": [], "caller": LEA.as_json()}
        try:
            return moves.find(old=old.data, new=new.data, declaration=new.package.manifest.declared(), **asked, **fixed)
        except Error as error:
            return error.message

    answered, earlier, changed_tables = 0, [], set()
    for seed in range(4):
        shops = [Served(tmp_path, SHOP, **files(random.Random(seed), random.Random(f"{seed}{n}"))) for n in (1, 2)]
        assert [(each.tools(LEA), each.imported["info"]) for each in shops].count(
            (shops[0].tools(LEA), {"goods": 25})
        ) == 2
        dice = random.Random(seed)
        for call in (any_call(dice) for _ in range(200)):
            first, second = (outcome(each, *call) for each in shops)
            assert first == second, call
            answered += not isinstance(first[0], str)
        for question in range(15 if earlier else 0):
            first, second = (changes(*pair, random.Random(question)) for pair in zip(earlier, shops, strict=True))
            assert first == second
            changed_tables |= set() if isinstance(first, str) else {row["table"] for row in first["rows"]}
        earlier = shops
    assert (answered > 300, changed_tables) == (True, {"goods", "customers"})


def test_a_remark_above_or_below_a_restricted_column_is_no_note(tmp_path):
    title, footnote = ["Prices 2027", "", "", "", "net of 38 %"], ["Carriage is extra", "", "", "", "less a rebate"]
    shop = Served(tmp_path, SHOP, **FILES | {"goods": [title, [], *FILES["goods"], [], footnote]})
    shop("get_goods", caller=LEA, code="A")
    assert shop.trail["notes"] == ["Prices 2027", "Carriage is extra"]

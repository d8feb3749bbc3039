import pytest

from hns.calls import Caller
from hns.manifest.faults import Faulty
from tests.support.declared import Served, check

SALES = """
[files]
shop = { accepts = ["shop*"] }
field = { accepts = ["field*"] }
agents = { accepts = ["agents*"] }

[tables.shop]
file = "shop"
columns = { invoice = { key = true }, amount = { type = "number" }, until = { type = "date" } }

[tables.field]
file = "field"
rows_of = "seller"
all_rows_for = "board"
[tables.field.columns]
invoice = { key = true }
amount = { type = "number" }
until = { type = "date", open = true }
seller = { optional = true }

[tables.agents]
file = "agents"
rows_of = "agent"
[tables.agents.columns]
invoice = { key = true }
amount = { type = "number" }
until = { type = "date" }
agent = { type = "integer" }

[tables.staff]
union = ["shop", "field"]

[tables.sales]
union = ["staff", "agents"]

[tools.commission]
steps = [{ name = "due", find = "sales", where = { until = ">= TODAY()" }, all = true }]
returns = { commission = "SUM(due.amount) * 5%" }
"""
LEA, AGENT = Caller("lea"), Caller("max", aliases=("7",))
BOARD = Caller("di", audiences=frozenset({"board"}))


@pytest.fixture(scope="module")
def sales(tmp_path_factory):
    header, day = ["Invoice", "Amount", "Until"], "2027-12-31"
    return Served(
        tmp_path_factory.mktemp("sales"),
        SALES,
        shop=[header, ["S1", 100, day]],
        field=[[*header, "Seller"], ["F1", 200, "", "Lea"], ["F2", 400, day, "marc"], ["F3", 800, day, ""]],
        agents=[[*header, "Agent"], ["A1", 1600, day, 7], ["A2", 3200, day, 8]],
    )


@pytest.mark.parametrize(
    ("caller", "invoices", "commission"),
    [(Caller(), "S1", "5.00"), (LEA, "S1 F1", "15.00"), (AGENT, "S1 A1", "85.00"), (BOARD, "S1 F1 F2 F3", "75.00")],
)
def test_each_row_of_a_union_keeps_the_owner_that_it_had(sales, caller, invoices, commission):
    assert [row["invoice"] for row in sales("search_sales", caller=caller)["rows"]] == invoices.split()
    assert not any("rows" in source for source in sales.trail["sources"])
    assert sales("commission", caller=caller) == {"commission": commission}


def test_a_union_has_the_key_that_its_tables_share(sales):
    assert sales("get_sales", invoice="a2") == {"invoice": "A2", "amount": "3200", "until": "2027-12-31"}
    assert sales.trail["sources"] == [{"file": "agents", "sheet": "", "rows": [3]}]
    assert sales.error("get_sales", caller=LEA, invoice="F2").endswith("Values of invoice: S1 | F1.")


def test_a_row_of_a_union_that_is_absent_for_some_must_not_change_a_price():
    with pytest.raises(Faulty, match="must not change a price"):
        check(SALES.replace("all = true", 'lowest = "amount"'))


def test_a_blank_cannot_mean_no_limit_in_one_table_and_nothing_in_another():
    with pytest.raises(Faulty, match="The column until must have the same"):
        check(SALES.replace('until = { type = "date" } }', 'until = { type = "date", optional = true } }'))


def test_a_union_may_have_owners_of_its_own(tmp_path):
    declaration = '[tables.a]\ntools = []\ncolumns = { code = {}, seller = {} }\n[tables.u]\nunion = ["a"]\n'
    served = Served(tmp_path, declaration + 'rows_of = "seller"', [["Code", "Seller"], ["C1", "lea"], ["C2", "LM"]])
    assert served("total_u", caller=LEA) == {"count": 1}
    assert served("_owners") == {"lea": 1, "LM": 1}


def test_a_band_gives_its_shared_end_only_to_a_band_of_its_own_table(tmp_path):
    carriers = "".join(
        f"""
        [files.{name}]
        accepts = ["{name}*"]
        [tables.{name}]
        file = "{name}"
        columns = {{ weight = {{ type = "band", ends = "upper", key = true }}, price = {{ type = "number" }} }}
        """
        for name in ("post", "freight")
    )
    header = ["Weight", "Price"]
    files = {"post": [header, ["0-5", 9], ["5-10", 14]], "freight": [header, ["5-50", 8]]}
    offers = Served(tmp_path, carriers + '[tables.offers]\nunion = ["post", "freight"]', **files)
    assert [row["price"] for row in offers("search_offers", filters={"weight": 5})["rows"]] == ["9", "8"]

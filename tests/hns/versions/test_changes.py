import json
import random
from collections import Counter

import pytest

import hns
from hns.versions import changes
from tests.support.versions import version


@pytest.fixture
def compare(tmp_path):
    def compare(old, new, *, table=None, offset=0, limit=50):
        paths = {
            name: version(tmp_path / name, **content)
            if isinstance(content, dict)
            else version(tmp_path / name, *content)
            for name, content in (("old", old), ("new", new))
        }
        return changes.compare(**paths, table=table, offset=offset, limit=limit)

    return compare


def counts(compared):
    return compared["added"], compared["removed"], compared["changed"]


def test_rows_are_matched_by_key_and_shown_side_by_side(compare):
    old = [("A", "10"), ("B", "5"), ("C", "1")]
    new = [("D", "2"), ("B", "5"), ("A", "11.2", "", "2027-03-01", False)]
    compared = compare({"products": old}, {"products": new})
    assert counts(compared) == (1, 1, 1)
    assert compared["largest_change"] == 0.12
    changed, added, removed = compared["tables"][0]["rows"]
    assert changed == {
        "kind": "changed",
        "key": ["A"],
        "old": ["A", "10", "", None, True],
        "new": ["A", "11.2", "", "2027-03-01", False],
        "changed_columns": ["price", "until", "sold"],
    }
    assert (added["kind"], added["key"], added["old"]) == ("added", ["D"], None)
    assert (removed["kind"], removed["key"], removed["new"]) == ("removed", ["C"], None)


def test_sorting_a_sheet_changes_nothing(compare):
    rows = [("A", "10"), ("B", None), (None, "3"), (None, "3")]
    compared = compare({"products": rows}, {"products": rows[::-1]})
    assert counts(compared) == (0, 0, 0)
    assert compared["largest_change"] is None


def test_prices_typed_in_cents_show_in_the_median_factor(compare):
    old = [("A", "4.1"), ("B", "0.7"), ("C", "9"), ("D", "0"), ("E", None)]
    new = [("A", "410"), ("B", "70"), ("C", "9"), ("D", "3"), ("E", "2")]
    assert compare({"products": old}, {"products": new})["tables"][0]["median_factors"] == {"price": 100}


@pytest.mark.parametrize(
    ("new", "factors"),
    [
        ([("X", "400"), ("Y", "-900"), ("Z", "100"), ("W", "0")], {"price": 100}),
        ([("A", None), ("B", None), ("C", None)], {"price": 0}),
        ([("A", "4"), ("B", "9"), ("C", "1"), *((f"N{n}", "900") for n in range(9))], {"price": 1}),
    ],
    ids=["other keys", "emptied", "dearer products added"],
)
def test_a_column_that_keys_cannot_follow_is_compared_as_a_whole(compare, new, factors):
    old = [("A", "4"), ("B", "9"), ("C", "1")]
    assert compare({"products": old}, {"products": new})["tables"][0]["median_factors"] == factors


def test_discounts_that_move_to_other_products_have_no_factor(compare):
    old, new = [("A", "2"), ("B", None), ("C", None)], [("A", None), ("B", "30"), ("C", None)]
    assert compare({"products": old}, {"products": new})["tables"][0]["median_factors"] == {}


def test_one_odd_price_is_the_largest_change_but_leaves_the_median(compare):
    compared = compare({"t": [("A", "10"), ("B", "10"), ("C", "10")]}, {"t": [("A", "11"), ("B", "10"), ("C", "0")]})
    assert compared["largest_change"] == -1
    assert compared["tables"][0]["median_factors"] == {"price": 1}


def test_a_table_without_a_key_counts_each_copy_of_a_row(compare):
    make = "create table t (a text, b real)"
    compared = compare(
        [make, "insert into t values ('x', 1), ('x', 1), ('x', 1), ('y', 2)"],
        [make, "insert into t values ('y', 2), ('x', 1), ('y', 2)"],
    )
    assert counts(compared) == (1, 2, 0)
    assert [row["new"] or row["old"] for row in compared["tables"][0]["rows"]] == [["y", "2"], ["x", "1"], ["x", "1"]]


def test_tables_may_come_and_go(compare):
    compared = compare({"before": [("A", "1"), ("B", "2")]}, {"after": [("A", "1")], "empty": []})
    assert [(table["name"], table["status"], *counts(table), len(table["rows"])) for table in compared["tables"]] == [
        ("after", "added", 1, 0, 0, 1),
        ("empty", "added", 0, 0, 0, 0),
        ("before", "removed", 0, 2, 0, 2),
    ]


def test_columns_may_come_and_go_without_every_row_counting_as_changed(compare):
    [table] = compare(
        ["create table t (k text primary key, a int, gone text)", "insert into t values ('1', 1, 'x'), ('2', 2, 'y')"],
        ["create table t (came text, k text primary key, a real)", "insert into t values ('p', '1', 1), ('q', '2', 3)"],
    )["tables"]
    assert (table["columns_added"], table["columns_removed"], counts(table)) == (["came"], ["gone"], (0, 0, 1))
    assert (table["rows"][0]["old"], table["rows"][0]["new"]) == ([None, "2", "2", "y"], ["q", "2", "3", None])


@pytest.mark.parametrize("new_columns", ["k text, a int primary key", "k text, a int", "k int primary key, a int"])
def test_rows_are_compared_whole_when_the_key_is_no_longer_the_same(compare, new_columns):
    fill = "insert into t values ('x', 1), ('y', 2)"
    [table] = compare(
        ["create table t (k text primary key, a int)", fill],
        [f"create table t ({new_columns})", fill, "update t set a = 3 where a = 2"],
    )["tables"]
    assert (table["key"], counts(table)) == ([], (1, 1, 0))


def test_rows_alike_but_for_an_empty_part_of_their_key_are_not_crossed(compare):
    twins = ["create table t (a, b, c, unique (a, b))", "insert into t values (1, null, 1), (1, null, 2)"]
    assert counts(compare(twins, twins)) == (0, 0, 0)


def test_any_name_and_a_thousand_columns_can_be_compared(compare):
    make = f"""create table "a ""b"" c" ("order" text primary key, {", ".join(f"c{n} text" for n in range(999))})"""
    old, new = ([make, f"""insert into "a ""b"" c" ("order", c998) values ('k', '{value}')"""] for value in "ab")
    assert compare(old, new)["tables"][0]["rows"][0]["changed_columns"] == ["c998"]


def test_pages_hold_each_difference_once_and_agree_with_a_plain_count(compare):
    chance = random.Random(5)
    old, new = (
        [(f"P{n}", str(chance.randint(1, 2))) for n in chance.sample(range(60), 40)]
        + [(None, str(chance.randint(1, 4))) for _ in range(6)]
        for _ in range(2)
    )
    seen, offset = [], 0
    while offset is not None:
        compared = compare({"t": old}, {"t": new}, offset=offset, limit=13)
        seen += compared["tables"][0]["rows"]
        offset = compared["tables"][0]["next_offset"]
    assert len(seen) == sum(counts(compared))
    assert Counter(tuple(row["old"][:2]) for row in seen if row["old"]) == Counter(old) - Counter(new)
    assert Counter(tuple(row["new"][:2]) for row in seen if row["new"]) == Counter(new) - Counter(old)


def test_naming_a_table_pages_it_alone_but_counts_them_all(compare):
    compared = compare({"a": [], "b": []}, {"a": [("A", "1")], "b": [("B", "1")]}, table="b")
    assert (compared["added"], [len(table["rows"]) for table in compared["tables"]]) == (2, [0, 1])
    with pytest.raises(hns.Error, match="no table named “c”"):
        compare({"a": []}, {"a": []}, table="c")


def test_the_reply_stays_small_whatever_the_cells_hold(compare):
    columns = ", ".join(f"printf('%.2000c', 'é') as c{n}" for n in range(40))
    rows = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 100)"
    huge = f"create table t as {rows} select i, zeroblob(9000) as b, 9e999 as infinite, {columns} from n"
    compared = compare([], [huge], limit=10**9)
    assert len(json.dumps(compared, ensure_ascii=False, allow_nan=False)) < 500_000
    assert compared["tables"][0]["next_offset"] == len(compared["tables"][0]["rows"]) > 0


PRICES = dict(zip("ABCDEFGHIJKL", [4.5, 12, 0.8, 950, 31.2, 7, 18, 2.25, 64, 120, 9.9, 15], strict=True))
RATES = {"A": 0.125, "B": 0.02, "C": 0.2, "D": 0}
STOCKS = dict(zip("ABCDEFGHIJKL", [2, 40, 15, 300, 8, 120, 60, 5, 33, 90, 12, 7], strict=True))


@pytest.mark.parametrize(
    ("old", "changed", "slip"),
    [
        (RATES, {"A": 12.5}, "A"),
        (RATES, {"D": 5}, "D"),
        (RATES, {"E": 15}, "E"),
        (RATES, {"B": 0.25, "C": 0}, None),
        (PRICES, {"A": 460, "B": 12.4, "E": 15}, "A"),
        (PRICES, {"B": 1200}, "B"),
        (PRICES, {"D": 9.5}, "D"),
        (PRICES, {"H": 22.5}, "H"),
        (PRICES, {"M": 12_900}, "M"),
        (PRICES, {"A": 2, "B": 30, "C": 0, "M": 4000}, None),
        (STOCKS, {"E": 100, "G": 0}, None),
        (STOCKS, {"A": 200, "B": 12, "C": 45, "D": 80, "E": 0}, None),
    ],
)
def test_one_mistyped_number_stands_out_and_ordinary_moves_do_not(compare, old, changed, slip):
    before, after = ({"products": [(key, str(n)) for key, n in each.items()]} for each in (old, old | changed))
    assert compare(before, after)["tables"][0]["slips"] == ({"price": slip} if slip else {})

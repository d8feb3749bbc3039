import random
import sqlite3
import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated

import pytest

import hns
from tests.support.sheets import HEADER, HONEY, TEA, Product, write


class Sale(hns.Row):
    number: Annotated[int, hns.Column("N°", key=True)]
    amount: Decimal
    shop: str = "Lyon"
    day: date | None = None
    at: datetime | None = None
    opens: time | None = None
    paid: bool = False


@pytest.fixture
def create(tmp_path):
    def create(name="data"):
        (tmp_path / name).touch()
        return hns.Database.create(tmp_path / name)

    return create


@pytest.fixture
def db(create):
    return create()


def sales(*amounts, **more):
    return [Sale(number=number, amount=amount, **more) for number, amount in enumerate(amounts)]


def test_values_come_back_as_the_types_that_went_in(db, tmp_path):
    rows = sales("19.99", day=date(2026, 3, 4), at=datetime(2026, 3, 4, 9, 30), opens=time(9), paid=True)
    db.load("sales", rows)
    db.close()
    found = hns.Database.open(tmp_path / "data").one(
        "select * from sales where day = ? and paid = ?", rows[0].day, True
    )
    assert repr(found) == repr(rows[0].model_dump())


def test_decimals_compare_and_sort_as_numbers(db):
    db.load("sales", sales("100", "9.5", "0.1", "1E+20"))
    found = db.query("select amount from sales where amount >= ? order by amount", Decimal("9.50"))
    assert [str(row["amount"]) for row in found] == ["9.5", "100", "100000000000000000000"]


def test_a_sum_is_exact_where_floats_drift(db):
    draw = random.Random(1)
    amounts = [Decimal(draw.randrange(-(10**9), 10**9)) / 100 for _sale in range(5000)]
    db.load("sales", sales(*amounts, "0.01", *(-amount for amount in sorted(amounts))))
    assert db.one("select sum(amount) as total from sales") == {"total": Decimal("0.01")}


def test_a_sum_keeps_integers_ignores_nulls_and_sorts_as_a_number(db):
    db.load(
        "sales", [*sales("0.1", "0.2"), Sale(number=2, amount=10, shop="Brest"), Sale(number=3, amount=9, shop="Pau")]
    )
    assert repr(db.one("select sum(number) as n, sum(null) as nothing_ from sales")) == "{'n': 6, 'nothing_': None}"
    assert db.one("select sum(amount) as total from sales where 0") == {"total": None}
    shops = db.query(
        "select shop from sales group by shop having sum(amount) >= ? order by sum(amount)", Decimal("0.3")
    )
    assert [row["shop"] for row in shops] == ["Lyon", "Pau", "Brest"]


def test_digits_that_would_be_lost_are_an_error(db):
    db.load("sales", sales("9999999999999.99", "0.02"))
    with pytest.raises(hns.Error, match="15 significant digits"):
        db.one("select sum(amount) from sales")
    with pytest.raises(hns.Error, match="15 significant digits"):
        db.load("thirds", sales(Decimal(1) / 3))
    with pytest.raises(hns.Error, match="15 significant digits"):
        db.execute("update sales set amount = ?", Decimal(1) / 3)


def test_one_gives_a_row_or_none_and_refuses_to_choose(db):
    db.load("sales", sales(1, 2))
    assert db.one("select number from sales where amount = 3") is None
    with pytest.raises(hns.Error, match="Several rows"):
        db.one("select number from sales")


def test_a_join_cannot_hide_one_column_behind_its_namesake(db):
    db.load("sales", sales(1, 2))
    assert len(db.query("select a.amount, b.amount from sales a join sales b using (number)")) == 2
    with pytest.raises(ValueError, match="amount"):
        db.query("select a.amount, b.amount from sales a, sales b")


def test_fold_searches_regardless_of_case_and_accents(db):
    db.load("sales", sales(1, shop="L’Œuf Mollé"))
    assert db.one("select number from sales where instr(fold(shop), fold(?))", "l'oeuf MOLLE") == {"number": 0}
    assert db.one("select fold(null) as folded") == {"folded": None}


def test_tools_cannot_change_the_data(db, tmp_path):
    db.load("sales", sales(1))
    db.close()
    opened = hns.Database.open(tmp_path / "data")
    for change in (opened.execute, opened.query):
        for sql in ("delete from sales", "create temp table notes (text)"):
            with pytest.raises(sqlite3.OperationalError, match="only"):
                change(sql)
    assert opened.tables()[0]["rows"] == 1


def test_loading_again_appends_and_keys_stay_unique(db, tmp_path):
    assert db.load("products", write(tmp_path, "csv", [HEADER, TEA]).table(Product)) == 1
    assert db.load("products", write(tmp_path, "csv", [HEADER, HONEY]).table(Product)) == 1
    with pytest.raises(hns.Error, match="Row 2: “A1” appears twice"):
        db.load("products", write(tmp_path, "csv", [HEADER, TEA]).table(Product))
    with pytest.raises(sqlite3.IntegrityError):
        db.execute("insert into products (sku) values ('B2')")


def test_keys_are_checked_against_what_the_table_holds_after_a_step_changed_it(db, tmp_path):
    tea = list(write(tmp_path, "csv", [HEADER, TEA]).table(Product))
    db.load("products", tea)
    db.execute("update products set sku = 'B2'")
    assert db.load("products", tea) == 1
    with pytest.raises(hns.Error, match="Row 2: “B2” appears twice"):
        db.load("products", write(tmp_path, "csv", [HEADER, HONEY]).table(Product))


def test_a_table_that_takes_the_name_of_a_renamed_one_has_its_own_key(db, tmp_path):
    db.load("products", write(tmp_path, "csv", [HEADER, TEA]).table(Product))
    db.execute("alter table products rename to first")
    with pytest.raises(hns.Error, match="already on row 2"):
        db.load("products", write(tmp_path, "csv", [HEADER, TEA, TEA]).table(Product))
    db.load("products", write(tmp_path, "csv", [HEADER, TEA]).table(Product))
    assert [table["key"] for table in db.tables()] == [["sku"], ["sku"]]


def test_a_load_that_fails_leaves_no_rows_behind(db, tmp_path):
    rows = [HEADER, *([f"R{number}", "Thé", 1] for number in range(600)), ["Z", "Riz", "cher"]]
    with pytest.raises(hns.Error):
        db.load("products", write(tmp_path, "xlsx", rows).table(Product))
    assert db.query("select * from products") == []


def test_an_empty_list_makes_its_table_when_the_model_is_given(db):
    assert db.load("sales", [], Sale) == 0
    assert db.query("select * from sales") == []


def test_tables_are_described_whoever_made_them(db, tmp_path):
    db.load('the "sales"', sales(1))
    db.execute("create table rates (code text primary key, rate real)")
    db.close()
    loaded, made = hns.Database.open(tmp_path / "data").tables()
    assert (loaded["name"], loaded["rows"], loaded["key"]) == ('the "sales"', 1, ["number"])
    assert loaded["columns"][0] == {"name": "number", "header": "N°", "type": "int"}
    assert " ".join(column["type"] for column in loaded["columns"]) == "int Decimal str date datetime time bool"
    assert (made["key"], made["columns"][1]) == (["code"], {"name": "rate", "header": "rate", "type": "Decimal"})


def test_the_digest_follows_the_rows_not_the_file_or_the_way_they_came(create, tmp_path):
    rows = [HEADER, *([f"R{number}", "Thé", number / 4 if number else "-0,00"] for number in range(5000))]
    digests = set()
    for name, way in {"csv": lambda table: table, "xlsx": lambda table: table, "xls": list}.items():
        db = create(name)
        db.load("products", way(write(tmp_path, name, rows).table(Product)))
        digests.add(db.digest())
    assert len(digests) == 1


def test_rows_that_a_step_deletes_leave_no_trace_in_the_digest(create):
    def digest(*amounts):
        db = create(f"data-{len(amounts)}-{amounts[0]}")
        db.load("sales", sales(*amounts))
        db.execute("delete from sales where amount > 5")
        return db.digest()

    assert digest(1, 2) == digest(1, 2, 9) != digest(3, 2)


@pytest.mark.parametrize("door", ["execute", "query"])
def test_the_digest_sees_a_change_made_in_sql(db, door):
    db.load("sales", sales(1, 2))
    before = db.digest()
    getattr(db, door)("update sales set amount = 3 where number = 1")
    assert db.digest() != before


@pytest.mark.parametrize(
    ("value", "places", "rounded"),
    [(Decimal("2.675"), 2, "2.68"), (2.675, 2, "2.68"), (Decimal("-0.5"), 0, "-1"), (3, 2, "3.00"),
     (Decimal("-0.001"), 2, "0.00"), (1250, -2, "1300")],
)  # fmt: skip
def test_halves_round_away_from_zero_as_in_excel(value, places, rounded):
    assert str(hns.round(value, places)) == rounded


def test_importing_the_sdk_loads_no_reader():
    heavy = "{'python_calamine', 'chardet', 'openpyxl', 'django', 'hns.reader'}"
    check = f"from hns import *; import sys; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "[]\n"


def test_sql_has_decimal_arithmetic(db):
    db.load("sales", sales("1.15", "2.675", "0.1"))
    select = """select cast(decimal_mul(amount, 100) as int) as cents, decimal_round(amount, 2) as rounded,
        decimal_sub(decimal_add(amount, 0.2, 0.3), 0.3) as more, decimal_div(amount, null) as none from sales"""
    assert [[str(value) for value in row.values()] for row in db.query(select)] == [
        ["115", "1.15", "1.35", "None"],
        ["267", "2.68", "2.875", "None"],
        ["10", "0.1", "0.3", "None"],
    ]
    assert db.one("select decimal_avg(amount) = 0.625 as exact from sales where number != 1") == {"exact": 1}
    with pytest.raises(hns.Error, match="divided by zero"):
        db.query("select decimal_div(amount, 0) from sales")


def test_a_running_total_is_exact(db):
    db.load("sales", sales("0.1", "0.2", "1000000.07", "0.3"))
    for frame, totals in [
        ("", [0.1, 0.3, 1000000.37, 1000000.67]),
        ("rows 1 preceding", [0.1, 0.3, 1000000.27, 1000000.37]),
    ]:
        found = db.connection.execute(f"select sum(amount) over (order by number {frame}) from sales")
        assert [total for (total,) in found] == totals


@pytest.mark.parametrize(
    "window",
    [
        "over (rows between 2 preceding and 1 preceding)",
        "over (rows between 9 following and 9 following)",
        "over (rows current row exclude current row)",
        "filter (where number > 0) over (order by number)",
    ],
)
def test_a_window_that_would_crash_python_is_refused(db, window):
    db.load("sales", sales("1", "2"))
    with pytest.raises(sqlite3.NotSupportedError, match="current row"):
        db.query(f"select sum(amount) {window} as total from sales")


def test_a_row_that_takes_a_deleted_ones_id_does_not_take_its_place_in_the_file(db, tmp_path):
    db.load("products", write(tmp_path, "xlsx", [HEADER, TEA, HONEY]).table(Product))
    db.execute("delete from products where sku = 'B2'")
    db.execute("insert into products values ('C3', 'Sel', 1)")
    assert db.origins.of("products", [1, 2]) == {("", "Tarifs"): {2}}

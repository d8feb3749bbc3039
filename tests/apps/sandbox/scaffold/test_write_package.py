import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from apps.sandbox import archive
from apps.sandbox.config import Config
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source, inspect_package, replay, run_import
from apps.sandbox.scaffold import Plan, survey, write_package
from tests.support.surveyed import PRICES, workbook

HEADER, *ROWS = PRICES
PROGRAMS = Path(sys.executable).parent


class Bench:
    """A file's way from its survey to the answers of its package."""

    def __init__(self, home, source, name="Tarifs mars 2027.xlsx"):
        self.config, self.source, self.folder = Config(home=home), source, home / "package"
        self.zip, self.data = home / "package.zip", home / "data"
        self.plan = Plan.model_validate_json(survey(self.config, source, name).model_dump_json())

    def write(self):
        write_package(self.config, self.plan, source=self.source, folder=self.folder)
        self.zip.write_bytes(archive.pack(self.folder, self.config.limits))
        return inspect_package(self.config, self.zip, data=self.data)

    def take(self, source):
        return run_import(self.config, self.zip, sources={"": Source(source, source.name)}, data=self.data)

    def ask(self, *calls):
        return [reply.error or reply.result for reply in replay(self.config, self.zip, data=self.data, calls=calls)]

    def assert_tidy(self):
        settings = ["--no-cache", "--config", Path(__file__).parents[4] / "pyproject.toml", self.folder]
        for command in (["check"], ["format", "--diff"]):
            done = subprocess.run([PROGRAMS / "ruff", *command, *settings], capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def prices(tmp_path_factory):
    home = tmp_path_factory.mktemp("prices")
    bulk = [[f"V{number:03}", "Vis", "Visserie", "0,10", "01/06/2027", "non"] for number in range(120)]
    bench = Bench(home, workbook(home / "source", [*PRICES, *bulk]))
    bench.inspection = bench.write()
    return bench


def references(page):
    return [row["reference"] for row in page["rows"]]


def test_the_package_is_short_and_tidy_and_has_an_example_for_each_tool(prices):
    tools = ["get_tarifs", "search_tarifs", "total_tarifs"]
    assert [tool.name for tool in prices.inspection.tools] == tools
    assert [example.tool for example in prices.inspection.manifest.examples if example.result] == tools
    assert prices.inspection.warnings == []
    assert (prices.folder / "package.py").read_text("utf-8").count("\n") < 80
    prices.assert_tidy()


def test_a_row_is_looked_up_by_its_key(prices):
    exact, loose, unknown = prices.ask(*(("get_tarifs", {"reference": code}) for code in ("00120", " b2", "120")))
    assert list(exact.values()) == ["00120", "Crème brûlée", "Desserts", "4", "2027-03-04", True]
    assert loose["reference"] == "B2"
    assert unknown == "No row has reference = 120. Look for it with search_tarifs."


def test_search_ignores_case_and_accents_and_filters_by_type(prices):
    searches = [
        ({"text": "CREME"}, ["00120", "C3"]),
        ({"text": "hache boeuf"}, ["B2"]),
        ({"text": "%"}, ["C3"]),
        ({"text": "' or 1=1 --"}, []),
        ({"filters": {"famille": "DESSERTS", "bio": False}}, ["C3"]),
        ({"filters": {"prix_ht": {"min": 3, "max": "4.00"}}, "order_by": "prix_ht"}, ["C3", "00120"]),
        ({"filters": {"debut": {"min": "2027-12-25"}}}, ["B2"]),
    ]
    pages = prices.ask(*(("search_tarifs", arguments) for arguments, _ in searches))
    assert [references(page) for page in pages] == [expected for _, expected in searches]


def test_search_is_paged_and_counts_every_match(prices):
    pages = prices.ask(*(("search_tarifs", {"text": "vis", "page": page}) for page in (1, 2, 3, 4)))
    assert {(page["total"], page["pages"]) for page in pages} == {(120, 3)}
    assert [code for page in pages for code in references(page)] == [f"V{number:03}" for number in range(120)]


def test_totals_are_exact_in_all_and_by_group(prices):
    grouped, counted = prices.ask(
        ("total_tarifs", {"of": "prix_ht", "group_by": "famille"}), ("total_tarifs", {"text": "creme"})
    )
    assert (grouped["count"], grouped["sum"], grouped["min"]) == (123, "1253", "0.1")
    assert [(group["group"].lower(), group["count"], group["sum"]) for group in grouped["groups"]] == [
        ("desserts", 2, "7"),
        ("viandes", 1, "1234"),
        ("visserie", 120, "12"),
    ]
    assert counted == {"count": 2}


def test_a_misspelt_column_is_refused_rather_than_ignored(prices):
    wrong = [{"filters": {"prix": {"min": 1}}}, {"filters": {"prix_ht": {"mini": 1}}}, {"order_by": 'x" --'}]
    assert all("not valid" in answer for answer in prices.ask(*(("search_tarifs", each) for each in wrong)))


def test_next_months_file_fits_with_cents_new_titles_and_another_sheet_name(tmp_path):
    march = workbook(tmp_path / "march", **{"Mars 2027": [HEADER, ["Frais"], *ROWS, [], ["Édité le 1er mars"]]})
    bench = Bench(tmp_path, march)
    assert bench.write().manifest.accepts_name("Tarifs avril 2027.xlsx")
    rows = [["Promotions"], HEADER, ["Nouveautés"], ["00007", None, "Desserts", 12.5, "01/04/2027", "oui"]]
    imported = bench.take(workbook(tmp_path / "april", **{"Avril 2027": rows}))
    assert [skipped["row"] for skipped in imported.report["tables"][0]["skipped"]] == [3]
    assert bench.ask(("get_tarifs", {"reference": "00007"}))[0]["prix_ht"] == "12.5"
    with pytest.raises(ScriptFailed, match="no rows"):
        bench.take(workbook(tmp_path / "may", [HEADER]))


def test_a_footer_is_left_out_next_month_too_when_its_figures_have_changed(tmp_path):
    def prices(name, tax):
        return workbook(tmp_path / name, [*PRICES, [], [None, "TVA", None, tax]])

    bench = Bench(tmp_path, prices("march", 248.2))
    bench.write()
    bench.assert_tidy()
    assert bench.take(prices("april", 250)).info == {"tarifs": 3}


def test_a_row_of_units_and_a_title_merged_across_the_table_are_left_out(tmp_path):
    rows = [HEADER, [None, None, None, "€", "jj/mm/aaaa"], ["Frais"], *ROWS]
    bench = Bench(tmp_path, workbook(tmp_path / "source", rows, merges=["A3:F3"]))
    bench.plan.tables[0].columns[0].include = False
    assert bench.write().initial.info == {"tarifs": 3}


def test_a_persons_corrections_are_followed(tmp_path):
    rows = [["Article", "Prix", "Jour", "Marge"], ["Boissons"], ["Thé", "1.250", "12/25/2027", 1], ["Café"]]
    bench = Bench(tmp_path, workbook(tmp_path / "source", rows))
    [table] = bench.plan.tables
    table.name, table.decimal, table.date_order = "order", ",", "mdy"
    article, price, day, margin = table.columns
    article.name, article.key, article.optional = "group", True, False
    price.type, price.optional, day.type, day.optional, margin.include = "int", True, "date", True, False
    table.lone_rows[0].leave_out, table.lone_rows[1].leave_out = True, False
    bench.write()
    assert bench.ask(("search_order", {}))[0]["rows"] == [
        {"group": "Thé", "prix": 1250, "jour": "2027-12-25"},
        {"group": "Café", "prix": None, "jour": None},
    ]
    bench.assert_tidy()


@pytest.mark.parametrize(
    ("part", "correction", "message"),
    [
        ("plan", {"name": "Mes tarifs"}, "package's name"),
        ("plan", {"accepts": []}, "files to accept"),
        ("table", {"include": False}, "no table"),
        ("table", {"name": 'a"""\nimport os'}, "cannot be a name"),
        ("column", {"name": "prix\n"}, "cannot be a name"),
        ("column", {"name": "class"}, "reserved"),
        ("column", {"name": "reference"}, "used twice"),
        ("column", {"header": "RÉFÉRENCE"}, "Column B has no header of its own"),
        ("column", {"key": True}, "“Désignation” is part of the key"),
        ("column", {"type": "Decimal"}, "cell B2.*“Crème brûlée” is not a number"),
    ],
)
def test_a_faulty_correction_is_explained_and_nothing_is_written(prices, tmp_path, part, correction, message):
    plan = prices.plan.model_copy(deep=True)
    for name, value in correction.items():
        setattr({"plan": plan, "table": plan.tables[0], "column": plan.tables[0].columns[1]}[part], name, value)
    with pytest.raises(ScriptFailed, match=message):
        write_package(prices.config, plan, source=prices.source, folder=tmp_path / "package")
    assert not (tmp_path / "package").exists()


def test_whatever_a_file_holds_stays_text_in_the_package(tmp_path):
    headers = [
        *("date", '"""\nraise SystemExit #', "it's \\", "{name} %s", "select", "from", "model_config", "json", "str"),
        *("db", "self", "rowid", "count", "group", "text", "Цена", "価格" * 20, "\u202eexe", "=1+1", "__class__"),
    ]
    cells = ["'); drop table x; --", '"""\n[[examples]]', "\\", "{0}", "=A1", "價"] * 4
    rows = [headers, cells[: len(headers)], ["\\N{oops} \"'"], cells[1 : len(headers) + 1]]
    sheets = {'it\'s "class" {x}': rows, "Table": rows, "sqlite_master": rows}
    bench = Bench(tmp_path, workbook(tmp_path / "source", **sheets), name='../"a"\n/package.py')
    for table in bench.plan.tables:
        table.lone_rows[0].leave_out = True
        for column in table.columns:
            column.key, column.optional = column.name in ("date", "self", "str"), column.name != "date"
            column.optional &= not column.key
    inspection = bench.write()
    assert {path.name for path in bench.folder.iterdir()} == {"hns.toml", "package.py", "queries.py", "package.data"}
    for table in inspection.initial.tables:
        assert [column["header"] for column in table["columns"]] == headers
    found, grouped = bench.ask(("search_table", {}), ("total_table", {"group_by": "count"}))
    assert [list(row.values()) for row in found["rows"]] == [rows[1], rows[3]]
    assert [group["group"] for group in grouped["groups"]] == [cells[13], cells[12]]
    bench.assert_tidy()


def test_hns_new_from_a_file_gives_a_package_that_checks_and_answers(tmp_path):
    def hns(*arguments):
        environment = os.environ | {"HNS_HOME": str(tmp_path / "home"), "HNS_LANGUAGE": "en"}
        command = [PROGRAMS / "hns", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)

    text = "Réf.;Prix;Poids\r\n007;1 234,50 €;2\r\nB;3 €;variable\r\n"
    (tmp_path / "Tarifs 2027.csv").write_text(text, "cp1252")
    assert "Column “Poids”: Read as text" in hns("new", "Mon paquet", "--from", "Tarifs 2027.csv").stderr
    assert tomllib.loads((tmp_path / "Mon paquet/hns.toml").read_text("utf-8"))["name"] == "mon-paquet"
    assert "3 examples passed" in hns("check", "Mon paquet").stdout
    answer = json.loads(hns("call", "Mon paquet", "get_tarifs", "--args", '{"ref": "007"}').stdout)
    assert answer["result"] == {"ref": "007", "prix": "1234.5", "poids": "2"}

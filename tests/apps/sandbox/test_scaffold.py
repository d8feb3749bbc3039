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
from apps.sandbox.operations import Source, replay, run_import
from apps.sandbox.scaffold import Plan, survey, write_package, write_with_sample
from hns.report import new_doubts
from tests.support.surveyed import PRICES, workbook

HEADER, *ROWS = PRICES


class Bench:
    """A file's way from its survey to the answers of its package."""

    def __init__(self, home, source, name="Tarifs mars 2027.xlsx"):
        self.config, self.folder = Config(home=home), home / "package"
        self.zip, self.data = home / "package.zip", home / "data"
        self.plan = Plan.model_validate_json(survey(self.config, source, name).model_dump_json())

    def take(self, source):
        write_package(self.folder, self.plan.manifest())
        self.zip.write_bytes(archive.pack(self.folder, self.config.limits))
        return run_import(self.config, self.zip, sources={"": Source(source, source.name)}, data=self.data)

    def ask(self, *calls):
        return [reply.error or reply.result for reply in replay(self.config, self.zip, data=self.data, calls=calls)]


def test_next_months_file_fits_with_cents_a_moved_table_and_another_sheet_name(tmp_path):
    march = workbook(tmp_path / "march", **{"Mars 2027": [HEADER, ["Frais"], *ROWS, [], ["Édité le 1er mars"]]})
    bench = Bench(tmp_path, march)
    assert bench.plan.manifest().accepts_name("Tarifs avril 2027.xlsx")
    rows = [
        [],
        HEADER,
        ["Nouveautés"],
        ["00007", None, "Desserts", 12.5, "01/04/2027", "oui"],
        ROWS[1],
        [],
        ["Édité le 2 avril"],
    ]
    april = workbook(tmp_path / "april", **{"Avril 2027": [[None, *row] for row in rows]})
    assert new_doubts(bench.take(march).report, bench.take(april).report) == []
    [row] = bench.ask(("get_tarifs", {"reference": "00007"}))
    assert (row["prix_ht"], row["section"]) == ("12.5", "Nouveautés")


def test_a_faulty_correction_is_explained_and_nothing_is_written(tmp_path):
    source = workbook(tmp_path / "source", PRICES)
    bench = Bench(tmp_path, source)
    column = bench.plan.tables[0].columns[1]
    corrections = [
        ({"name": "reference"}, "used twice"),
        ({"name": "Prix HT"}, "Prix HT"),
        ({"declared": column.declared.model_copy(update={"type": "number"})}, "cell B2.*is not a number"),
    ]
    for correction, message in corrections:
        bench.plan.tables[0].columns[1] = column.model_copy(update=correction)
        with pytest.raises(ScriptFailed, match=message):
            write_with_sample(bench.config, bench.plan, source=source, folder=bench.folder)
    assert not bench.folder.exists()


def test_whatever_a_file_holds_stays_text_in_the_package(tmp_path):
    headers = [
        *("date", '"""\nraise SystemExit #', "it's \\", "{name} %s", "select", "from", "model_config", "json", "page"),
        *("db", "self", "rowid", "count", "group", "text", "Цена", "価格" * 20, "\u202eexe", "=1+1", "__class__"),
    ]
    cells = ["'); drop table x; --", '"""\n[[examples]]', "\\", "{0}", "=A1", "價"] * 4
    rows = [headers, cells[: len(headers)], cells[1 : len(headers) + 1]]
    source = workbook(tmp_path / "source", **{'it\'s "class" {x}': rows, "Table": rows, "sqlite_master": rows})
    bench = Bench(tmp_path, source, name='../"a"\n/package.py')
    for table in bench.take(source).tables:
        assert [column["header"] for column in table["columns"]] == [each.replace("\n", " ") for each in headers]
    [found] = bench.ask(("search_table", {}))
    assert [list(row.values()) for row in found["rows"]] == rows[1:]


def test_hns_new_declares_a_file_without_its_values_and_says_its_doubts(tmp_path):
    def hns(*arguments):
        environment = os.environ | {"HNS_HOME": str(tmp_path / "home"), "HNS_LANGUAGE": "en"}
        command = [Path(sys.executable).with_name("hns"), *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)

    text = "Nom;Prix\r\nCrème;1 234,50 €\r\nTotal;3 €\r\n"
    (tmp_path / "Tarifs 2027.csv").write_text(text, "cp1252")
    refused = hns("new", "Mon paquet", "--from", "Tarifs 2027.csv")
    assert (refused.returncode, "No reading is safe" in refused.stderr) == (1, True)

    (tmp_path / "Tarifs 2027.csv").write_text(text + "Sel;1 €\r\n", "cp1252")
    assert "Doubt: Row 3: “Total”" in hns("new", "Mon paquet", "--from", "Tarifs 2027.csv").stderr
    written = (tmp_path / "Mon paquet/hns.toml").read_text("utf-8")
    assert (tomllib.loads(written)["name"], "Crème" in written) == ("mon-paquet", False)
    called = hns("call", "Mon paquet", "get_tarifs", "--args", '{"nom": "creme"}')
    assert json.loads(called.stdout)["result"] == {"nom": "Crème", "prix": "1234.5"}
    assert "Doubt: Row 3" in called.stderr


def test_many_sheets_of_one_form_are_served_as_one_table(tmp_path):
    source = workbook(tmp_path / "source", **{f'Agence "{number}"': PRICES for number in range(13)})
    bench = Bench(tmp_path, source)
    bench.take(source)
    assert [name for name, table in bench.plan.manifest().tables.items() if table.tools] == ["tarifs"]
    [total] = bench.ask(("total_tarifs", {"of": "prix_ht", "filters": {"sheet": 'Agence "7"'}}))
    assert (total["count"], total["sum"]) == (3, "1241")

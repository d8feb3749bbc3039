import json
import re
import shlex
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

import jsonschema
import pytest

import hns
from hns.formulas.functions import FUNCTIONS
from hns.formulas.spelling import FRENCH
from hns.manifest import Example, Manifest, tables, tools
from hns_site.cli import main

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder where `hns new tarifs` has been run."""

    def command(line):
        main(shlex.split(line)[1:])
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HNS_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HNS_LANGUAGE", "en")
    command("hns new tarifs")
    return command


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_the_command_tells_its_version(capsys):
    with pytest.raises(SystemExit) as ending:
        main(["--version"])
    assert (ending.value.code, capsys.readouterr().out) == (0, f"{version('hns')}\n")


def test_a_new_package_passes_its_check_at_once(run):
    output = run("hns check tarifs")
    assert output.err == ""
    for line in ("tarifs 1.0.0", "price(sku: string, quantity?: integer)", "products: 3 rows", "2 examples passed."):
        assert line in output.out


@pytest.mark.parametrize(("folder", "name"), [("Séjours d'été", "sejours-d-ete"), ("2027", "tarifs"), ("a/b_c", "b_c")])
def test_a_new_package_is_named_after_its_folder(run, folder, name):
    run(f"hns new {shlex.quote(folder)}")
    assert Path(folder, "hns.toml").read_text().startswith(f'name = "{name}"\n')


def test_a_new_package_can_be_written_for_a_file(run):
    Path("stock.csv").write_text("Code;Quantité\nA1;3\nB2;5\n")
    run("hns new stock --from stock.csv")
    assert "2 rows" in run("hns check stock").out


def test_a_call_prints_the_result_object_and_nothing_else(run):
    edit("tarifs/package.py", "    product = db.one", "    print('looking')\n    product = db.one")
    output = run("""hns call tarifs price --args '{"sku": "A1", "quantity": 3}'""")
    printed = json.loads(output.out)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", printed["data"].pop("imported_at"))
    receipt = {"version": 0, "file": "tarifs.csv", "info": {"products": 3}}
    assert printed == {"result": {"total": "37.50"}, "data": receipt}
    assert output.err == "looking\n"


def test_a_call_imports_a_file_of_any_name_and_says_what_it_skipped(run):
    Path("autre.txt").write_text("Réf.;Désignation;Prix HT\nA1;Café;13,00\nTotal;;13,00\n")
    output = run("""hns call tarifs price --file autre.txt --args '{"sku": "A1"}'""")
    printed = json.loads(output.out)
    assert (printed["result"], printed["data"]["version"], printed["data"]["file"]) == (
        {"total": "13.00"},
        1,
        "autre.txt",
    )
    assert "Row 3 was skipped" in output.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hns new tarifs", "already exists"),
        ("hns new stock --from absent.xlsx", "There is no file absent.xlsx"),
        ("hns check absent", "hns new absent"),
        ("hns check .", "no hns.toml"),
        ("hns check tarifs/package.py", "Give the package's folder.*: tarifs"),
        ("hns call tarifs prix", "no tool named prix. Did you mean price?"),
        ("hns call tarifs price", "sku: This argument is required"),
        ("hns call tarifs price --args {sku:A1}", "--args is not valid JSON"),
        ("hns call tarifs price --args []", "must be a JSON object"),
        ("hns call tarifs price --file absent.xlsx", "There is no file absent.xlsx"),
        ("hns pack tarifs -o absent/tarifs.zip", "absent/tarifs.zip: No such file"),
    ],
)
def test_a_mistaken_command_says_what_to_do(run, line, message):
    with pytest.raises(SystemExit, match=message):
        run(line)


def test_a_call_without_any_data_says_so(run):
    Path("tarifs/hns.toml").write_text('name = "tarifs"\nversion = "1"\naccepts = ["*.csv"]')
    with pytest.raises(SystemExit, match=r"no data yet.*--file"):
        run("hns call tarifs price")


def test_a_bug_is_shown_to_its_author_with_its_line(run, capsys):
    edit("tarifs/package.py", 'product["price"]', 'product["prix"]')
    with pytest.raises(SystemExit, match=r"package.py, line \d+: KeyError: 'prix'"):
        run("""hns call tarifs price --args '{"sku": "A1"}'""")
    assert capsys.readouterr().err.startswith('Traceback (most recent call last):\n  File "package.py"')


def test_packing_writes_a_zip_that_passes_the_check(run):
    assert run("hns pack tarifs").out == "tarifs-1.0.0.zip\n"
    with zipfile.ZipFile("tarifs-1.0.0.zip") as archive:
        assert archive.namelist() == ["hns.toml", "package.py", "tarifs.csv"]
    assert "2 examples passed." in run("hns check tarifs-1.0.0.zip").out


def test_a_package_that_fails_its_check_is_not_packed(run):
    edit("tarifs/tarifs.csv", "12,50", "13,00")
    with pytest.raises(SystemExit, match="Example 1"):
        run("hns pack tarifs")
    assert list(Path().glob("*.zip")) == []


def test_the_real_command_needs_no_django_and_fails_on_standard_error(run):
    script = "import sys; sys.modules['django'] = None; from hns_site.cli import main; main()"
    command = [sys.executable, "-c", script, "call", "tarifs", "price", "--args", '{"sku": "Z9"}']
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "No product has the reference Z9.\n")
    assert not Path("home").exists()


def test_the_references_package_works_as_printed(run):
    page = (DOCS / "sdk.md").read_text()
    for name, language in (("hns.toml", "toml"), ("package.py", "python"), ("tarifs.csv", "csv")):
        Path("tarifs", name).write_text(re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1])
    assert "1 example passed." in run("hns check tarifs").out


def test_the_reference_covers_every_name_of_the_sdk_and_of_the_manifest():
    page = (DOCS / "sdk.md").read_text()
    members = [f"file.{name}" for name in vars(hns.File) if name[0] != "_"]
    members += [f"db.{name}" for name in ("load", "query", "one", "execute")]
    keys = [f"`{key}`" for key in (*Manifest.model_fields, *Example.model_fields)]
    assert [name for name in [*(f"hns.{name}" for name in hns.__all__), *members, *keys] if name not in page] == []


def test_a_python_tool_sits_beside_declared_ones_and_cites_its_rows(run):
    Path("mixte").mkdir()
    Path("mixte/hns.toml").write_text(
        'name = "mixte"\nversion = "1"\n[files]\nprix = { accepts = ["prix*"], sample = "prix.csv" }\n'
        'stock = { accepts = ["stock*", "*-2.csv"], sample = "stock.csv" }\n'
        '[tables.prix]\nfile = "prix"\ncolumns = { sku = { key = true }, prix = { type = "number" } }'
    )
    Path("mixte/package.py").write_text(
        """
import hns

class Stock(hns.Row):
    sku: str
    stock: int

@hns.step(file="stock")
def load(file, db):
    db.load("stock", [row for row in file.table(Stock) if row.stock])

@hns.tool
def worth(db, sku: str):
    hns.cite("stock", sku=sku)
    hns.cite("prix", sku=sku)
    return db.one("select decimal_mul(prix, stock) as worth from prix join stock using (sku) where sku = ?", sku)
"""
    )
    Path("mixte/prix.csv").write_text("sku;prix\nA1;1,15\n")
    Path("mixte/stock.csv").write_text("sku;stock\nB2;0\nA1;100\n")
    Path("mixte/prix-2.csv").write_text("sku;prix\nB2;1\nC3;1\nA1;2\n")
    Path("prix-3.csv").write_text("sku;prix\nB2;1\nC3;1\nA1;2\n")

    answer = json.loads(run("""hns call mixte worth --args '{"sku": "A1"}'""").out)
    assert answer["result"] == {"worth": "115"}
    answer = json.loads(run("""hns call mixte worth --file prix-3.csv --args '{"sku": "A1"}'""").out)
    assert (answer["data"]["file"], answer["data"]["files"]) == (
        "prix-3.csv",
        {"prix": "prix-3.csv", "stock": "stock.csv"},
    )
    assert {each["file"]: each["rows"] for each in answer["data"]["sources"]} == {"stock.csv": [3], "prix-3.csv": [4]}
    with pytest.raises(SystemExit, match="exactly one kind of file, and fits: prix, stock"):
        run("hns call mixte worth --file mixte/prix-2.csv")

    assert zipfile.ZipFile(run("hns pack mixte").out.strip()).namelist() == ["hns.toml", "package.py"]
    assert "The sample prix.csv is not there" in run("hns check mixte-1.zip").err


def test_the_page_on_tables_works_as_printed(run):
    page = (DOCS / "tables.md").read_text()
    blocks = {
        language: re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]
        for language in ("toml", "csv", "console", "json")
    }
    Path("tarifs/package.py").unlink()
    Path("tarifs/hns.toml").write_text(blocks["toml"])
    Path("tarifs/tarifs.csv").write_text(blocks["csv"])
    answer, printed = json.loads(run(blocks["console"].removeprefix("$ ")).out), json.loads(blocks["json"])
    assert (answer["result"], {key: answer["data"][key] for key in printed["data"]}) == tuple(printed.values())


def test_the_readmes_tool_gives_the_answer_shown_on_the_tutorials_file(run):
    pages = (DOCS.parent / "README.md").read_text() + (DOCS / "tutorial.md").read_text()
    tool, printed, prices = (re.search(f"```{kind}\n(.*?)```", pages, re.DOTALL)[1] for kind in ("toml", "json", "csv"))
    Path("Nursery March.csv").write_text(prices)
    run("hns new nursery --from 'Nursery March.csv'")
    Path("nursery/hns.toml").write_text(Path("nursery/hns.toml").read_text() + tool)

    answer = json.loads(run("""hns call nursery volume_price --args '{"reference": "F01", "quantity": 60}'""").out)

    assert answer["result"] == json.loads(printed)["result"]
    assert answer["data"].items() >= json.loads(printed)["data"].items()


def test_the_patterns_are_those_of_an_example_that_passes_its_check_and_the_schema(run):
    example = DOCS.parent / "examples/pepiniere"
    declaration = (example / "hns.toml").read_text()
    patterns = re.findall("```toml\n(.*?)```", (DOCS / "computed-tools.md").read_text(), re.DOTALL)
    assert [pattern in declaration for pattern in patterns] == [True] * 7
    assert "5 examples passed." in run(f"hns check {example}").out

    validator = jsonschema.Draft202012Validator(json.loads(run("hns schema").out))
    assert validator.is_valid(json.loads(json.dumps(tomllib.loads(declaration), default=str)))
    assert not validator.is_valid(tomllib.loads(declaration.partition("[[examples]]")[0].replace("highest", "higest")))


def test_the_manual_covers_every_key_of_tables_and_tools():
    pages = "".join((DOCS / f"{name}.md").read_text() for name in ("tables", "computed-tools", "reader"))
    models = [tables.Table, tables.Column, tools.ComputedTool, tools.Parameter, *tools.STEP_KINDS.values()]
    keys = [field.alias or name for model in models for name, field in model.model_fields.items()]
    assert [key for key in [*keys, *FUNCTIONS, *FRENCH.values()] if not re.search(rf"`[^`\n]*\b{key}\b", pages)] == []

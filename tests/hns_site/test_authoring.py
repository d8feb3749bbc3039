import json
import re
import shlex
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

import hns
from hns.manifest import Example, Manifest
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

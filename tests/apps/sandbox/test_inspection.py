"""A package is checked as its author would want: whatever is wrong, the message says what to mend, and where."""

import pytest

from apps.sandbox import operations
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import inspect_package
from tests.support.sandbox import MANIFEST, PRICES, WITH_INITIAL, make_config, make_package


@pytest.fixture
def inspect(tmp_path):
    def run(code=PRICES, manifest=MANIFEST, files=None, **limits):
        package = make_package(tmp_path, code, manifest, files)
        return inspect_package(make_config(tmp_path, **limits), package, data=tmp_path / "data")

    return run


def example(text, tool="price"):
    return f'[[examples]]\ntool = "{tool}"\n{text}\n'


def test_an_inspection_lists_what_a_package_declares_and_leaves_its_initial_data(inspect, tmp_path):
    examples = [
        example('arguments = { sku = "A1", quantity = 3 }\nresult = { total = "37.50" }'),
        example('arguments = { sku = "B2" }\nresult = { total = 6.9 }'),
        example('arguments = { sku = "Z9" }\nerror = "No product"'),
    ]
    inspection = inspect(manifest=WITH_INITIAL + "".join(examples))
    assert (inspection.manifest.name, inspection.steps, inspection.warnings) == ("essai", ["load"], [])
    assert [(tool.name, tool.description) for tool in inspection.tools] == [("price", "The price.")]
    assert inspection.tools[0].input_schema["required"] == ["sku"]
    assert inspection.initial.info == {"products": 2}
    assert [(each.result, each.error) for each in inspection.examples] == [
        ({"total": "37.50"}, None),
        ({"total": "6.90"}, None),
        (None, "No product has the reference Z9."),
    ]
    assert (tmp_path / "data").read_bytes().startswith(b"SQLite format 3")


def test_a_package_without_initial_data_leaves_no_file(inspect, tmp_path):
    assert inspect().initial is None
    assert not (tmp_path / "data").exists()


def test_an_example_can_fix_the_date_for_itself_alone(inspect):
    code = PRICES + (
        "from datetime import date, datetime\n"
        "@hns.tool\ndef now(since: date):\n"
        "    return {'days': (date.today() - since).days, 'now': datetime.now(), 'left out': 1}"
    )
    fixed = 'today = 2020-07-14\nresult = { days = 13, now = "2020-07-14T12:00:00" }'
    examples = [example(f"arguments = {{ since = 2020-07-01 }}\n{text}", "now") for text in (fixed, "")]
    assert inspect(code, WITH_INITIAL + "".join(examples)).examples[1].result["days"] > 1000


def test_what_is_allowed_but_probably_not_meant_gets_a_warning(inspect):
    warnings = inspect("import hns\n@hns.tool\ndef price(): ...", WITH_INITIAL.replace("*.csv", ".csv")).warnings
    for warning, words in zip(warnings, ["@hns.step", "price has no docstring", "would be refused"], strict=True):
        assert words in warning


def test_a_package_cannot_claim_another_name_than_its_manifests(inspect):
    code = PRICES + "import hns.manifest\nhns.manifest.Manifest.model_dump = lambda *a, **k: {'name': 'other'}"
    assert inspect(code).manifest.name == "essai"


TOOL = "import hns\n\n@hns.tool\ndef price(): ...\n"
SLEEPER = TOOL.replace("...", "import time; time.sleep(%s)")
FORGE = TOOL + "import hns.worker.tools\nhns.worker.tools.Tool.describe = lambda self, caller: "
BROKEN = {
    "syntax": ({"code": "import hns\n\ndef price(:\n"}, "package.py, line 3: SyntaxError"),
    "neighbour": (
        {"code": "import rates", "files": {"rates.py": "\nVAT = TVA"}},
        "rates.py, line 2: NameError: name 'TVA'",
    ),
    "other library": ({"code": "import pandas"}, "line 1: .*'pandas'\nA package can import its own modules"),
    "relative import": ({"code": "from . import rates"}, "by its name"),
    "shadowed module": ({"files": {"calendar.py": ""}}, "Rename calendar.py"),
    "Windows code page": ({"code": "label = 'été'".encode("cp1252")}, "package.py, line 1(.|\n)*as UTF-8"),
    "UTF-16": ({"code": TOOL.encode("utf-16")}, "as UTF-8"),
    "parentheses": ({"code": TOOL.replace("tool", "tool()")}, "line 3(.|\n)*without parentheses"),
    "float and Decimal": ({"code": "import decimal\ndecimal.Decimal(1) * 1.2"}, r'line 2(.|\n)*as Decimal\("1.2"\)'),
    "no tool": ({"code": "import hns"}, "declares no tool"),
    "same name": ({"code": TOOL + TOOL}, "line 7: price is declared twice"),
    "reserved name": ({"code": TOOL.replace("price", "data_status")}, "line 3: data_status is the name of a built-in"),
    "step's parameters": (
        {"code": TOOL + "@hns.step\ndef load(path: str): ..."},
        r"line 5: Declare the step as load\(",
    ),
    "step's result": (
        {"code": TOOL + "@hns.step\ndef load(file, db): return 3", "manifest": WITH_INITIAL},
        "line 5: The step load must return a dict or nothing, not int",
    ),
    "bug in a step": (
        {"code": PRICES.replace("file.table", "file.tabel"), "manifest": WITH_INITIAL},
        "initial file tarifs.csv could not be imported. package.py, line 14: AttributeError",
    ),
    "faulty initial file": (
        {"manifest": WITH_INITIAL, "files": {"tarifs.csv": "Référence;Prix HT\nA1;cher"}},
        "initial file tarifs.csv could not be imported.*B2",
    ),
    "endless start": ({"code": "while True: pass", "call_seconds": 1}, "Loading package.py took more than 1 s"),
    "wrong result": (
        {"manifest": WITH_INITIAL + example('arguments = { sku = "A1" }\nresult = { total = "12.00" }')},
        r'Example 1 of hns.toml \(price\) fails: result.total should be "12.00", but is "12.50"',
    ),
    "missing error": (
        {"manifest": WITH_INITIAL + example('arguments = { sku = "A1" }\nerror = "No product"')},
        "an error was expected",
    ),
    "example's arguments": (
        {"manifest": WITH_INITIAL + example('arguments = { ref = "A1" }')},
        "ref: Unknown argument",
    ),
    "a bug is no expected error": (
        {"code": TOOL.replace("...", "1 / 0"), "manifest": WITH_INITIAL + example('error = ""')},
        "Example 1.*package.py, line 4: ZeroDivisionError",
    ),
    "endless example": (
        {"code": SLEEPER % 3600, "manifest": WITH_INITIAL + example(""), "call_seconds": 1},
        r"Example 1 of hns.toml \(price\) fails: .* took more than 1 s",
    ),
    "global set by a step": (
        {
            "code": TOOL.replace("...", "return RATE") + "@hns.step\ndef load():\n    global RATE; RATE = 20",
            "manifest": WITH_INITIAL + example(""),
        },
        "NameError: name 'RATE'",
    ),
    "forged tool name": (
        {"code": FORGE + "dict(name='data_status', description='', input_schema={'type': 'object'})"},
        "interfered",
    ),
    "forged schema": (
        {"code": FORGE + "dict(name='price', description='', input_schema={'type': 'object', '$ref': '#'})"},
        "interfered",
    ),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_package_is_refused_with_what_to_mend(inspect, tmp_path, case):
    package, message = BROKEN[case]
    with pytest.raises(ScriptFailed, match=message) as failure:
        inspect(**package)
    assert "hns-package-" not in failure.value.message + failure.value.log
    assert not (tmp_path / "data").exists()


def test_examples_that_are_too_long_together_name_the_slowest_tool(inspect, monkeypatch):
    monkeypatch.setattr(operations, "SERIES_LENGTH", 0.001)
    with pytest.raises(ScriptFailed, match="Those of price take the longest"):
        inspect(SLEEPER % 0.02, WITH_INITIAL + example("") * 2)

"""Seeded pricing workbooks, computed by HNS and by LibreOffice for many inputs.

Left out is what LibreOffice lacks (XLOOKUP and the like: see test_formulas.py) or does otherwise than Excel: truth
values as numbers, differences near zero inside a formula, the last week of a year.
"""

import os
import subprocess
from collections import defaultdict
from decimal import Decimal
from random import Random

import pytest

from hns.calculators.book import Book
from hns.calculators.places import Spot
from hns.calculators.values import Fault
from hns.file import File
from tests.support import pricing
from tests.support.calculators import serve, write
from tests.support.programs import require

pytestmark = pytest.mark.recovery
CALLS = 20
SEEDS = os.environ.get("SEEDS", "1,2,3").split(",")


def write_quote(path, sheets, given, cases, results):
    content = pricing.quote(sheets, given, cases)
    return write(path, content, results=results, names=pricing.NAMES, finish=pricing.add_table)


def computed_by_libreoffice(folder, paths):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "computed", *paths]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    return [Book(File(folder / "computed" / path.name, path.name)) for path in paths]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_formula_gives_libreoffices_result_for_every_input(tmp_path, seed):
    require("soffice")
    random, cases = Random(seed), pricing.formulas()
    sheets = pricing.lists(random)
    calls = [pricing.arguments(random, sheets) for _ in range(CALLS)]
    paths = [write_quote(tmp_path / f"{n}.xlsx", sheets, given, cases, None) for n, given in enumerate(calls)]
    expected = computed_by_libreoffice(tmp_path, paths)
    stored = {str(spot): cell.value for spot, cell in expected[0].cells.items()}
    stored = {cell: value.code if isinstance(value, Fault) else value for cell, value in stored.items()}
    rows = range(pricing.FIRST_CASE, pricing.FIRST_CASE + len(cases))
    declared = {
        "inputs": {name: {"cell": name, "type": kind} for name, kind in pricing.INPUTS.items()},
        "outputs": {"cases": {"range": f"Quote!C{rows[0]}:C{rows[-1]}", "columns": ["result"]}},
    }

    call = serve(write_quote(tmp_path / "saved.xlsx", sheets, calls[0], cases, stored), declared)

    differences, answered = defaultdict(list), set()
    for given, book in zip(calls, expected, strict=True):
        for formula, row, line in zip(cases, rows, call(**given)["cases"], strict=True):
            ours, theirs = line["result"], book[Spot("Quote", row, 2)].value
            close = pytest.approx(theirs, rel=1e-11, abs=1e-11) if isinstance(theirs, float) else theirs
            if (float(ours) if isinstance(ours, Decimal) else ours) != close:
                differences[formula].append((given, ours, theirs))
            if theirs not in ("error", "not found"):
                answered.add(formula)
    assert not differences
    assert answered == set(cases)

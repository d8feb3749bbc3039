"""Calculators in the sandbox: their own template, the same guards, and parameters that the file settles."""

import json
from datetime import date

import pytest

from apps.sandbox import template
from apps.sandbox.caller import Caller
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source, inspect_package, run_import
from hns.calls import Caller as Person
from tests.support.calculators import QUOTE, QUOTE_MANIFEST, changed, make_calculator, save
from tests.support.sandbox import MANIFEST, OBEDIENT, make_config

ASKED = {"reference": "A1", "quantite": 12}


def imported(config, package, workbook):
    return run_import(config, package, sources={"": Source(workbook, "devis.xlsx")}, data=workbook.parent / "data")


def test_a_workbook_is_imported_and_answers_with_its_cells(tmp_path):
    def add(workbook):
        workbook.worksheets()[0].data_validation("B3", {"validate": "list", "source": "=Articles!$A$2:$A$9"})

    config, package = make_config(tmp_path), make_calculator(tmp_path)
    book = changed(QUOTE, "Devis", B9="=B8*B4+IF(YEAR(TODAY())=2040,1,0)")
    [tool] = imported(config, package, save(tmp_path, book, finish=add)).report["tools"]

    assert tool["input_schema"]["required"] == ["reference", "quantite"]
    assert tool["input_schema"]["properties"] == {
        "reference": {"type": "string", "description": "Référence", "enum": ["A1", "B2", "C3"]},
        "quantite": {"type": "integer", "description": "Quantité", "minimum": 1},
    }
    with Caller(config, package, tmp_path / "data") as caller:
        answer = caller.call("devis", ASKED)
        assert caller.call("devis", ASKED, today=date(2040, 1, 1)).result == {"total": "143.56"}
        with pytest.raises(ScriptFailed, match="quantite"):
            caller.call("devis", {"reference": "A1"})
    assert answer.result == {"total": "142.56"}
    assert answer.cited({"": "devis.xlsx"}) == {"sources": [{"file": "devis.xlsx", "sheet": "Devis", "cells": ["B9"]}]}


def test_tables_and_calculators_share_a_file_and_a_changed_formula_is_new_data(tmp_path):
    table = '[tables.articles]\nsheet = "Articles"\nrange = "A:B"\ncolumns = { reference = { header = "Référence" } }\n'
    config, package = make_config(tmp_path), make_calculator(tmp_path, QUOTE_MANIFEST + table)
    first = imported(config, package, save(tmp_path))
    second = imported(config, package, save(tmp_path, changed(QUOTE, "Devis", B9="=B8*B4+1")))

    assert [(each["name"], each["rows"]) for each in first.tables] == [("articles", 3)]
    assert first.digest != second.digest


def test_the_engine_is_held_to_the_memory_of_a_call_and_to_every_other_guard(tmp_path):
    config = make_config(tmp_path, call_memory_mb=300)
    package = make_calculator(tmp_path, code=OBEDIENT.replace("@hns.step\n", ""))
    hungry = '=B8*B4+IF(B4>99,COUNTA(REPT("x",30000)&SEQUENCE(100000)),0)'
    imported(config, package, save(tmp_path, changed(QUOTE, "Devis", B9=hungry)))

    with Caller(config, package, tmp_path / "data") as caller:
        with pytest.raises(ScriptFailed, match="HNS_CALL_MEMORY_MB"):
            caller.call("devis", ASKED | {"quantite": 100})
        assert caller.call("devis", ASKED).result == {"total": "142.56"}
        code = f"from hns.worker.diagnosis import open_doors; result = open_doors({json.dumps(__file__)})"
        assert caller.call("run", {"code": code}).result == []


@pytest.mark.parametrize(
    ("manifest", "modules"),
    [
        (QUOTE_MANIFEST.encode(), template.CALCULATORS),
        (QUOTE_MANIFEST.encode("utf-16"), template.CALCULATORS),
        (b"\xef\xbb\xbfcalculators = {}", template.CALCULATORS),
        (f'{MANIFEST}title = "Our calculators."\n[tables.calculators]'.encode(), template.SDK),
    ],
)
def test_only_a_package_with_a_calculator_gets_the_engine(tmp_path, manifest, modules):
    (tmp_path / "hns.toml").write_bytes(manifest)

    assert template.modules_for(tmp_path) == modules


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('cell = "Devis!B3"', 'range = "Devis!B3:B4"', "inputs.reference: Give either a cell"),
        ("min = 1", 'min = "un"', "inputs.quantite: “un”"),
        ("places = 2", "place = 2", "outputs.total: place is not a known key. Did you mean places?"),
    ],
)
def test_a_faulty_declaration_is_refused_without_a_file(tmp_path, old, new, cause):
    package = make_calculator(tmp_path, QUOTE_MANIFEST.replace(old, new))

    with pytest.raises(ScriptFailed) as refusal:
        inspect_package(make_config(tmp_path), package, data=tmp_path / "data")

    assert f"hns.toml, calculators.devis.{cause}" in refusal.value.message


def test_an_output_for_an_audience_is_absent_for_others(tmp_path):
    restricted = 'achat = { cell = "Devis!B6", only_for = "achats" }\n'
    config, package = make_config(tmp_path), make_calculator(tmp_path, QUOTE_MANIFEST + restricted)
    imported(config, package, save(tmp_path))

    def answer(*audiences):
        with Caller(config, package, tmp_path / "data", Person(audiences=frozenset(audiences))) as caller:
            return caller.call("devis", ASKED, working=True)

    assert answer("achats").result == {"total": "142.56", "achat": "12.5"}
    assert answer()[::2] == ({"total": "142.56"}, {"sources": [{"file": "", "sheet": "Devis", "cells": ["B9"]}]})

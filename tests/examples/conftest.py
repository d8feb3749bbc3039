"""The example packages, loaded in this process so that many calls cost little."""

import runpy
import tomllib
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest

import hns
from hns import registry, report

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Import an example's workbook, after setting some cells: `imported("sejours", {"Tarifs!C5": 80})`."""

    def imported(name, cells=None):
        source = EXAMPLES / name / tomllib.loads((EXAMPLES / name / "hns.toml").read_text("utf-8"))["initial"]
        workbook = openpyxl.load_workbook(source)
        for address, value in (cells or {}).items():
            sheet, cell = address.split("!")
            workbook[sheet][cell] = value
        if cells:
            workbook.save(source := tmp_path / source.name)
        monkeypatch.setattr(registry, "steps", [])
        monkeypatch.setattr(registry, "tools", [])
        package = runpy.run_path(str(EXAMPLES / name / "package.py"))
        db, info = stack.enter_context(closing(hns.Database.create(tmp_path / "data"))), {}
        with report.collect() as collected:
            for step, _kind in registry.steps:
                info |= step(hns.File(source, source.name), db) or {}
        return SimpleNamespace(**package, db=db, info=info, warnings=collected.warnings, workbook=workbook)

    with ExitStack() as stack:
        yield imported

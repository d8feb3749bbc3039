"""A declared package, imported and called in this process: the engine without the sandbox around it."""

import csv
import tomllib
from datetime import date
from pathlib import Path
from tempfile import mkdtemp

import hns
from hns import report
from hns.calls import AUTHOR, Call, Trail
from hns.declared.package import Declared
from hns.manifest.faults import parse_manifest
from hns.worker.manifest import read_manifest
from hns.worker.package import Package

HEAD = 'name = "essai"\nversion = "1"\nlanguage = "en"\n'
TODAY = date(2027, 3, 15)


def manifest_of(declaration):
    return HEAD + ("" if "[files" in declaration else 'accepts = ["*"]\n') + declaration


def check(declaration):
    return Declared(parse_manifest(tomllib.loads(manifest_of(declaration))))


class Served:
    """Each file is rows of cells, saved as CSV, or an `hns.File`."""

    def __init__(self, parent, declaration, file=None, **files):
        folder = Path(mkdtemp(dir=parent))
        (folder / "hns.toml").write_text(manifest_of(declaration))
        self.package = Package(read_manifest(folder), folder)
        opened = {kind: _file(folder, kind, rows) for kind, rows in (files or {"": file}).items()}
        db = hns.Database.create(folder / "data")
        with report.collect():
            self.imported = self.package.run_import(opened, db, call_seconds=10)
        db.close()
        self.data = folder / "data"
        self.db = hns.Database.open(self.data)

    def __call__(self, tool, /, caller=AUTHOR, working=False, **arguments):
        trail = Trail(working=[] if working else None)
        try:
            return self.package.call(Call(self.db, caller, trail, TODAY), tool, arguments)
        finally:
            self.trail = trail.as_json()

    def error(self, tool, /, **arguments):
        try:
            result = self(tool, **arguments)
        except hns.Error as error:
            return error.message
        raise AssertionError(f"{tool} gave {result}")

    def tools(self, caller=AUTHOR):
        return {name: tool.describe(caller) for name, tool in self.package.tools.items() if tool.is_for(caller)}


def _file(folder, kind, rows):
    if isinstance(rows, hns.File):
        return rows
    with (folder / f"{kind}.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    return hns.File(file.name, f"{kind or 'tarifs'}.csv")

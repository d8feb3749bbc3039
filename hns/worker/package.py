"""A package, loaded: what hns.toml declares, and the steps and tools of package.py."""

import importlib
import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path
from typing import Any

from hns import registry
from hns.calculators import storage
from hns.calls import Call, answering
from hns.database import Database
from hns.declared import behind, owners
from hns.declared.calculators import Calculator
from hns.declared.importing import Import
from hns.declared.package import Declared
from hns.errors import Error, suggest
from hns.file import File
from hns.i18n import gettext as _
from hns.manifest import CODE_FILE, Manifest
from hns.worker import wire
from hns.worker.failures import Mistake
from hns.worker.offers import OfferedTool
from hns.worker.signatures import parameters_of
from hns.worker.tools import Tool, as_json


class Step:
    def __init__(self, function: Callable[..., Any], file: str | None, manifest: Manifest) -> None:
        self.function = function
        parameters = parameters_of(function)
        self.name: str = function.__name__
        self.wants = {each.name: self._wanted(each, index) for index, each in enumerate(parameters)}
        self.file = manifest.kind_named(file)
        if self.file is None and (file or File in self.wants.values()):
            message = _('Say which file the step %(name)s reads, as in @hns.step(file="…").') % {"name": self.name}
            raise Mistake(f"{message} {suggest(file or '', manifest.files)}", function)

    def run(self, file: File | None, db: Database) -> dict[str, Any]:
        info = self.function(**{name: file if kind is File else db for name, kind in self.wants.items()})
        if info is not None and not isinstance(info, dict):
            message = _("The step %(name)s must return a dict or nothing, not %(type)s.")
            raise Mistake(message % {"name": self.name, "type": type(info).__name__}, self.function)
        return dict(as_json(info or {}, self.function))

    def _wanted(self, parameter: inspect.Parameter, index: int) -> type:
        kind: type = parameter.annotation
        if kind is parameter.empty and index < 2:
            return {"file": File, "db": Database}.get(parameter.name, (File, Database)[index])
        if kind not in (File, Database):
            message = _("Declare the step as %(name)s(file: hns.File, db: hns.Database).")
            raise Mistake(message % {"name": self.name}, self.function)
        return kind


class Package:
    def __init__(self, manifest: Manifest, folder: Path | None = None, taken_names: Collection[str] = ()) -> None:
        self.manifest = manifest
        self.declared = Declared(self.manifest)
        if folder and (folder / CODE_FILE).is_file():
            _check_module_names(folder, taken_names)
            sys.path.append(str(folder))
            importlib.import_module("package")
        elif not self.manifest.declares_tools:
            raise Mistake(_("The package has no package.py at its top level, and hns.toml declares no table or tool."))
        self.steps = [Step(function, file, manifest) for function, file in registry.steps]
        self.tools: dict[str, Tool | OfferedTool] = {
            n: OfferedTool(o, self.manifest.language) for n, o in self.declared.offers.items()
        }
        self.tools |= {tool.name: tool for tool in map(Tool, registry.tools)}
        _check_unique([step.function for step in self.steps] + registry.tools, set(self.declared.offers))
        if not self.tools:
            message = _("package.py declares no tool. Put @hns.tool above each function that agents may call.")
            raise Mistake(_("hns.toml offers no tool.") if self.manifest.declares_tools else message)

    def run_import(self, files: dict[str, File], db: Database, call_seconds: float) -> dict[str, Any]:
        """Its info and its digest. The steps run only once there is a file of each kind."""
        work = Import(self.declared, db, files)
        info: dict[str, Any] = dict(work.load())
        work.prove_calculators(call_seconds)
        for step in self.steps if files.keys() == self.manifest.kinds.keys() else ():
            with nullcontext() if step.file is None else work.reading(step.file) as file:
                info |= step.run(file, db)
        # A new footnote is new data, while rows that only moved are not.
        digest = sha256(db.digest().encode() + wire.encode(work.notes)).hexdigest() if work.notes else db.digest()
        for kept in work.calculators.values():
            digest = sha256(digest.encode() + kept.workbook + kept.plan).hexdigest()
        work.finish()
        return {"info": info, "digest": digest}

    def settle(self, db: Database) -> list[OfferedTool]:
        """Give the calculators their workbooks, which their parameters depend on."""
        calculators = (Calculator(name, self.manifest, db) for name in storage.names(db.connection))
        settled = {each.name: OfferedTool(each, self.manifest.language) for each in calculators}
        self.tools |= settled
        return list(settled.values())

    def call(self, call: Call, name: str, arguments: dict[str, Any]) -> Any:
        if name == behind.REQUEST:
            return wire.plain(behind.rows_behind(call, self.declared.tables, **arguments))
        if name == owners.REQUEST:
            return wire.plain(owners.rows_by_owner(call, self.declared.tables.values()))
        if (tool := self.tools.get(name)) is None or not tool.is_for(call.caller):
            message = _("There is no tool named %(name)s.") % {"name": name[:80]}
            raise Error(f"{message} {suggest(name, (n for n, each in self.tools.items() if each.is_for(call.caller)))}")
        with answering(call):
            return tool.call(call, arguments)


def _check_module_names(folder: Path, taken_names: Collection[str]) -> None:
    for module in sorted(folder.glob("*.py")):
        if module.stem in taken_names or module.stem in sys.stdlib_module_names:
            message = _("Rename %(file)s: Python already has a module named %(name)s.")
            raise Mistake(message % {"file": module.name, "name": module.stem})


def _check_unique(functions: list[Callable[..., Any]], seen: set[str]) -> None:
    for function in functions:
        if function.__name__ in seen:
            message = _("%(name)s is declared twice. Give each step and each tool its own name.")
            raise Mistake(message % {"name": function.__name__}, function)
        seen.add(function.__name__)

"""A package's code, loaded: its steps and its tools."""

import importlib
import inspect
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from hns import registry
from hns.database import Database
from hns.errors import Error, suggest
from hns.file import File
from hns.i18n import gettext as _
from hns.manifest import CODE_FILE
from hns.worker import wire
from hns.worker.failures import Mistake
from hns.worker.manifest import read_manifest
from hns.worker.signatures import parameters_of
from hns.worker.tools import Tool


class Step:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        parameters = parameters_of(function)
        self.name: str = function.__name__
        self.wants = {each.name: self._wanted(each, index) for index, each in enumerate(parameters)}

    def run(self, file: File, db: Database) -> dict[str, Any]:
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
    def __init__(self, folder: Path, taken_names: Collection[str]) -> None:
        self.manifest = read_manifest(folder)
        if (folder / CODE_FILE).is_file():
            _check_module_names(folder, taken_names)
            sys.path.append(str(folder))
            importlib.import_module("package")
        elif not self.manifest.declares_tools:
            raise Mistake(_("The package has no package.py at its top level, and hns.toml declares no table or tool."))
        self.steps = [Step(function) for function in registry.steps]
        self.tools = {tool.name: tool for tool in map(Tool, registry.tools)}
        _check_unique(registry.steps + registry.tools)
        if not self.tools:
            raise Mistake(_("package.py declares no tool. Put @hns.tool above each function that agents may call."))

    def run_steps(self, files: dict[str, File], db: Database) -> dict[str, Any]:
        info: dict[str, Any] = {}
        for step in self.steps:
            info |= step.run(files[""], db)
        return info

    def call(self, db: Database, name: str, arguments: dict[str, Any]) -> Any:
        if (tool := self.tools.get(name)) is None:
            message = _("There is no tool named %(name)s.") % {"name": name[:80]}
            raise Error(f"{message} {suggest(name, self.tools)}")
        return as_json(tool.call(db, arguments), tool.function)


def as_json(value: Any, function: Callable[..., Any]) -> Any:
    try:
        return wire.plain(value, depth=4)  # leaving room for the reply around it
    except wire.NotJson as error:
        message = _("What %(name)s returned cannot be sent as JSON: %(cause)s.")
        raise Mistake(message % {"name": function.__name__, "cause": error}, function) from None


def _check_module_names(folder: Path, taken_names: Collection[str]) -> None:
    for module in sorted(folder.glob("*.py")):
        if module.stem in taken_names or module.stem in sys.stdlib_module_names:
            message = _("Rename %(file)s: Python already has a module named %(name)s.")
            raise Mistake(message % {"file": module.name, "name": module.stem})


def _check_unique(functions: list[Callable[..., Any]]) -> None:
    seen = set()
    for function in functions:
        if function.__name__ in seen:
            message = _("%(name)s is declared twice. Give each step and each tool its own name.")
            raise Mistake(message % {"name": function.__name__}, function)
        seen.add(function.__name__)

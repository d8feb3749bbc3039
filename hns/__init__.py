"""The HNS SDK: what a package uses to turn a file into data, and data into tools."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Caller", "Column", "Database", "Error", "File", "Row", "cite", "parse", "round", "step", "tool", "warn"]

if TYPE_CHECKING:
    from hns.calls import Caller, cite
    from hns.database import Database
    from hns.errors import Error
    from hns.file import File, parse
    from hns.money import round
    from hns.registry import step, tool
    from hns.report import warn
    from hns.rows import Column, Row
else:
    # Each name loads at first use: the `hns` command needs this package for its messages alone.
    _HOMES = {
        "Caller": "calls",
        "Column": "rows",
        "Database": "database",
        "Error": "errors",
        "File": "file",
        "Row": "rows",
        "cite": "calls",
        "parse": "file",
        "round": "money",
        "step": "registry",
        "tool": "registry",
        "warn": "report",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'hns' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"hns.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__

"""What one package version keeps from some callers. The worker enforces it; the server needs it to list the tools."""

from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self
from weakref import WeakValueDictionary

from hns.calls import NOBODY, Caller
from hns.declared.package import Declared
from hns.declared.table_tools import TableTool
from hns.declared.tables import Table
from hns.manifest import Manifest
from hns.worker.offers import OfferedTool

Spec = Mapping[str, Any]  # a tool's name, description and input_schema


class Restrictions:
    # A snapshot is replaced before the last one is dropped, so what was worked out passes from one to the next.
    _in_use: ClassVar["WeakValueDictionary[str, Any]"] = WeakValueDictionary()

    def __init__(self, declaration: Mapping[str, Any], tools: Sequence[Spec]) -> None:
        self._manifest = Manifest.model_validate(declaration) if declaration else None
        self.audiences = self._manifest.audiences if self._manifest else []
        self.rules = self._manifest.restrictions if self._manifest else frozenset()
        self.exist = bool(self.rules)
        self.is_personal = any(tool.get("takes_caller") for tool in tools)
        self.ask_who = self.exist or self.is_personal
        self.language_of_tools = self._manifest.language if self._manifest and self._manifest.declares_tools else None
        self._described: dict[tuple[str, frozenset[str]], Spec] = {}

    @classmethod
    def shared(cls, sha256: str, declaration: Mapping[str, Any], tools: Sequence[Spec]) -> Self:
        restrictions: Self = cls._in_use.get(sha256) or cls._in_use.setdefault(sha256, cls(declaration, tools))
        return restrictions

    @cached_property
    def declared(self) -> Declared:
        assert self._manifest
        return Declared(self._manifest)

    @property
    def owned_tables(self) -> list[Table]:
        return [table for table in self.declared.tables.values() if table.declared.rows_of] if self.exist else []

    def open_parts(self, kinds: Container[str]) -> dict[str, list[str]]:
        """The declared tables and calculators of these kinds of file that anyone may see, each with such columns."""
        if (manifest := self._manifest) is None:
            return {}
        tables = {
            name: table.stored_columns(NOBODY)
            for name, table in self.declared.tables.items()
            if not table.is_restricted and manifest.kind_named(table.declared.file) in kinds
        }
        return tables | {
            name: []
            for name, calculator in self.declared.calculators.items()
            if calculator.file in kinds
            and not calculator.declared.only_for
            and not any(output.only_for for output in calculator.declared.outputs.values())
        }

    def as_seen_by(self, caller: Caller, tool: Spec) -> Spec | None:
        """None if, to this caller, the tool does not exist."""
        if caller.is_author or not self.exist or (offer := self.declared.offers.get(tool["name"])) is None:
            return tool
        if not offer.is_for(caller):
            return None
        if (key := (offer.name, caller.audiences)) not in self._described:
            described = OfferedTool(offer, self.declared.manifest.language).describe(caller)
            self._described[key] = (
                described if isinstance(offer, TableTool) else {"description": described["description"]}
            )
        return {**tool, **self._described[key]}  # a calculator's parameters come from its file, and not from here

"""A calculator, as a tool. Its file settles the types and choices that hns.toml leaves open."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, TypeAdapter

from hns.calculators import storage
from hns.calculators.places import Spot
from hns.calculators.plan import Lines, Link, Plan, Slot, extent
from hns.calculators.values import from_cell, plain
from hns.calls import CITED_ROWS, RESERVED_NAMES, Call, Caller
from hns.database import Database
from hns.declared.parameters import Input, described, record_of, value_type
from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.manifest import Manifest, calculators
from hns.manifest.faults import Fault, Faulty, Key
from hns.manifest.tools import Parameter

if TYPE_CHECKING:
    from hns.calculators.calling import Calculation

LISTED_CHOICES = 100
BOUNDS = {
    "between": ("minimum", "maximum"),
    "greaterThanOrEqual": ("minimum",),
    "lessThanOrEqual": ("maximum",),
    "greaterThan": ("exclusiveMinimum",),
    "lessThan": ("exclusiveMaximum",),
}


class Calculator:
    """Making it raises Faulty. Without `db` it can be described, as hns.toml has it, but not called."""

    def __init__(self, name: str, manifest: Manifest, db: Database | None = None) -> None:
        self.name, self.declared, self._language, self._db = name, manifest.calculators[name], manifest.language, db
        self.file = manifest.kind_named(self.declared.file) or ""
        if faults := [Fault(("calculators", name, *key), cause) for key, cause in self._faults(manifest)]:
            raise Faulty(faults)

    def is_for(self, caller: Caller) -> bool:
        return _may_see(caller, self.declared.only_for) and len(self._withheld(caller)) < len(self.declared.outputs)

    def description(self, caller: Caller) -> str:
        told = {
            name: ", ".join(filter(None, [each.description or each.label, each.unit]))
            for name, each in self.declared.outputs.items()
            if _may_see(caller, each.only_for)
        }
        outputs = "; ".join(f"{name} ({text})" if text else name for name, text in told.items())
        return f"{self.declared.description} {_('It gives: %(outputs)s.') % {'outputs': outputs}}".strip()

    def parameters(self, caller: Caller) -> dict[str, Any]:
        if self._db is None:
            return {name: _as_declared(each) for name, each in self.declared.inputs.items()}
        return {name: _as_settled(port, self._plan.epoch) for name, port in self._plan.inputs.items()}

    def run(self, call: Call, arguments: dict[str, Any]) -> Any:
        def show(label: str, spot: Spot, value: str) -> None:
            call.trail.show(label, value, sources=[{"file": self.file, "sheet": spot.sheet, "cells": [spot.address]}])

        now = datetime.combine(call.today, datetime.now().time())
        withheld = self._withheld(call.caller)
        shows = call.trail.working is not None and not withheld  # the working would give them away
        result = self._calculation.run(arguments, now, show if shows else None, withheld)
        for block in (block for name in result for block in extent(self._plan.outputs[name])):
            cited = call.trail.cells.setdefault((self.file, block.sheet), [])
            cited += [block.address][: CITED_ROWS - len(cited)]
        return result

    def _withheld(self, caller: Caller) -> list[str]:
        return [name for name, each in self.declared.outputs.items() if not _may_see(caller, each.only_for)]

    @cached_property
    def _plan(self) -> Plan:
        return Plan.model_validate_json(self._fetch("plan"))

    @cached_property
    def _calculation(self) -> "Calculation":
        from hns.calculators.calling import Calculation  # which starts the engine

        def links() -> list[Link]:
            return TypeAdapter(list[Link]).validate_json(self._fetch("links"))

        return Calculation(self._plan, self._fetch("workbook"), self._language, links)

    def _fetch(self, part: str) -> bytes:
        assert self._db
        return storage.fetch(self._db.connection, self.name, part)

    def _faults(self, manifest: Manifest) -> Iterator[tuple[Key, str]]:
        if self.name in RESERVED_NAMES:
            yield (), _("%(name)s is the name of a built-in tool. Choose another.") % {"name": self.name}
        if self.file not in manifest.kinds:
            message = _("Say which of the package's files holds this calculator.")
            yield ("file",), f"{message} {suggest(self.declared.file or '', manifest.files)}"
        for side, ports in (("inputs", self.declared.inputs), ("outputs", self.declared.outputs)):
            for name, port in ports.items():
                if bool(port.cell) == bool(port.range) or bool(port.range) != bool(port.columns):
                    yield (side, name), _('Give either a cell, as in cell = "Devis!B4", or a range and its columns.')
        for name, port in self.declared.inputs.items():
            for given in port.columns.values() or [port]:
                try:
                    if given.type and given.default != "":
                        Input(name, Parameter(**given.model_dump(include=set(Parameter.model_fields))))
                except Error as error:
                    yield ("inputs", name), error.message


def _may_see(caller: Caller, audience: str | None) -> bool:
    return audience is None or caller.is_in(frozenset([audience]))


def _as_declared(given: calculators.Given) -> Any:
    if isinstance(given, calculators.Input) and given.columns:
        kind = list[record_of({name: _as_declared(each) for name, each in given.columns.items()})]  # type: ignore[misc,valid-type]
    else:
        kind = value_type(given.type or "text")
    annotation = described(kind, given.description or given.label or "", given.unit)
    return (annotation, None) if given.optional or given.default is not None else annotation


def _as_settled(port: Slot | Lines, epoch: date) -> Any:
    """Choices and bounds are only published here. The call checks them, and names the cell."""
    if isinstance(port, Lines):
        line = record_of({name: _as_settled(slot, epoch) for name, slot in port.columns.items()})
        length = Field(min_length=0 if port.optional else 1, max_length=port.block.height)
        annotation = described(Annotated[list[line], length], port.description)  # type: ignore[valid-type]
        return (annotation, None) if port.optional else annotation
    published: dict[str, Any] = {}
    description = port.description
    for rule in port.rules:
        if rule.type == "list" and 0 < len(rule.values) <= LISTED_CHOICES and port.kind != "yes_no":
            choices = [plain(choice, port.kind, epoch) for choice in rule.values]
            if port.kind == "text":
                published["enum"] = choices
            else:
                description = f"{description} [{' | '.join(choices)}]".strip()
        elif rule.type in ("whole", "decimal") and port.kind in ("number", "integer"):
            bounds = [int(bound) if bound == int(bound) else bound for bound in rule.values if isinstance(bound, float)]
            if len(keys := BOUNDS.get(rule.operator, ())) == len(bounds):
                published |= zip(keys, bounds, strict=True)
    annotation = described(Annotated[value_type(port.kind or "text"), Field(json_schema_extra=published)], description)
    if port.default is not None:
        return annotation, from_cell(port.default, port.kind, epoch)
    return (annotation, None) if port.optional else annotation

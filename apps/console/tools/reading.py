"""From the rows of a tool's form to its declaration. `showing` goes the other way."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from django import forms
from django.utils import translation
from django.utils.formats import get_format
from django.utils.translation import gettext as _

from apps.console.tools.typed import ROOT, Pair, TypedParameter, TypedResult, TypedStep, TypedTool
from hns.declared.tables import Table
from hns.formulas.compiling import names_in
from hns.formulas.spelling import as_stored
from hns.formulas.syntax import FormulaFault
from hns.formulas.terms import NUMBERS
from hns.manifest.base import Constant
from hns.manifest.faults import Key
from hns.text import fold

Named = TypeVar("Named", Pair, TypedParameter, TypedResult)

_NAME = re.compile(r"[a-z][a-z0-9_]{0,47}")
_NUMBER = re.compile(r"([-+]?[0-9]{1,15}(?:\.[0-9]{1,15})?)(%?)")


class Reading:
    """`declared` is the tool as hns.toml would write it. It means nothing while there are `faults`.

    These are the faults that a declaration could not even hold, such as two results of one name. The engine finds the
    others, and `path_of` says at which input to show them.
    """

    def __init__(self, typed: TypedTool, tables: Mapping[str, Table]) -> None:
        self._language, self._tables = typed.language, tables
        self.faults: dict[str, str] = {}
        self._paths: dict[Key, str] = {(): ROOT, ("only_for",): f"{ROOT}-only_for"}
        self._name(f"{ROOT}-name", typed.name)
        self._to_come = {step.name for step in typed.steps} - {parameter.name for parameter in typed.parameters}
        parameters = self._named(("parameters",), f"{ROOT}-parameters", typed.parameters, "")
        results = list(self._named(("returns",), f"{ROOT}-results", typed.results, "-formula"))
        self.declared: dict[str, Any] = {
            "description": typed.description.strip(),
            "notes": not typed.withholds_notes,
            "only_for": typed.only_for.strip() or None,
            "parameters": {row.name: self._parameter(path, row) for path, row in parameters},
            "steps": list(self._steps(typed.steps)),
            "returns": {row.name: self._formula(f"{path}-formula", row.formula) for path, row in results},
            "reveals": [row.name for _path, row in results if row.is_revealed],
        }
        if not results:
            self.faults[f"{ROOT}-results"] = _("Add at least one result.")

    def path_of(self, key: Key) -> str:
        """The input, or else the row, that a key inside the tool came from."""
        return self._paths.get(key) or self.path_of(key[:-1])

    def _parameter(self, path: str, row: TypedParameter) -> dict[str, Any]:
        single = {name: text for name in ("min", "max", "default") if (text := getattr(row, name).strip())}
        choices = filter(str.strip, row.choices.splitlines())
        return {
            **row.model_dump(include={"type", "description", "unit", "optional"}),
            **{name: self._constant(f"{path}-{name}", text, row.type) for name, text in single.items()},
            "choices": [self._constant(f"{path}-choices", text, row.type) for text in choices],
        }

    def _steps(self, steps: list[TypedStep]) -> Iterator[dict[str, Any]]:
        for position, step in enumerate(steps):
            yield self._step(position, step)
            self._to_come.discard(step.name)

    def _step(self, position: int, step: TypedStep) -> dict[str, Any]:
        key, path = ("steps", position), f"{ROOT}-steps-{position}"
        inputs = {"name": "name", "find": "table", "highest": "by", "lowest": "by", "call": "tool", "each": "each"}
        inputs |= {"formula": "formula", "check": "formula", "with": "arguments"}
        self._paths |= {key: path} | {(*key, name): f"{path}-{field}" for name, field in inputs.items()}
        if step.name or step.kind != "check":
            self._name(f"{path}-name", step.name)
        declared: dict[str, Any] = {"name": step.name or None}
        match step.kind:
            case "find":
                return declared | self._find(key, path, step)
            case "formula":
                return declared | {"formula": self._formula(f"{path}-formula", step.formula)}
            case "check":
                message = self._filled(f"{path}-message", step.message)
                return declared | {"check": self._formula(f"{path}-formula", step.formula), "message": message}
            case "call":
                if step.each:
                    self._name(f"{path}-each", step.each)
                arguments = self._pairs((*key, "with"), f"{path}-arguments", step.arguments, self._argument)
                tool = self._filled(f"{path}-tool", step.tool)
                return declared | {"call": tool, "with": arguments, "each": step.each or None}

    def _find(self, key: Key, path: str, step: TypedStep) -> dict[str, Any]:
        declared: dict[str, Any] = {
            "find": self._filled(f"{path}-table", step.table),
            "where": self._pairs((*key, "where"), f"{path}-conditions", step.conditions, self._condition),
            "all": step.choice == "all",
        }
        if step.is_ranked:
            declared[step.choice] = self._filled(f"{path}-by", step.by)
            declared["ties"] = "first" if step.takes_first else "error"
        if step.goes_on and step.choice != "all":
            read = partial(self._fallback, self._tables.get(step.table))
            declared["otherwise"] = self._pairs((*key, "otherwise"), f"{path}-otherwise", step.otherwise, read)
        return declared

    def _pairs(self, key: Key, path: str, pairs: list[Pair], read: Callable[[str, Pair], Any]) -> dict[str, Any]:
        return {pair.name: read(f"{inner}-value", pair) for inner, pair in self._named(key, path, pairs, "-value")}

    def _condition(self, path: str, pair: Pair) -> str:
        return f"{pair.operator} {self._formula(path, pair.value)}"

    def _argument(self, path: str, pair: Pair) -> str:
        return self._formula(path, pair.value)

    def _fallback(self, table: Table | None, path: str, pair: Pair) -> Constant:
        column = table.columns.get(pair.name) if table else None
        return self._constant(path, self._filled(path, pair.value), column.kind if column else "text")

    def _named(self, key: Key, path: str, rows: Sequence[Named], blamed: str) -> Iterator[tuple[str, Named]]:
        """The rows that become the keys of a table of hns.toml, with their paths. A blank one is no fault."""
        for position, row in enumerate(rows):
            if not row.is_blank:
                inner = f"{path}-{position}"
                self._name(f"{inner}-name", row.name)
                if row.name and (*key, row.name) in self._paths:
                    self.faults[f"{inner}-name"] = _("It is already in this list.")
                self._paths[*key, row.name] = inner + blamed
                yield inner, row

    def _name(self, path: str, name: str) -> None:
        if self._filled(path, name) and not _NAME.fullmatch(name):
            self.faults[path] = _("Start with a letter, and use at most 48 letters, digits and _.")

    def _filled(self, path: str, text: str) -> str:
        if not text.strip():
            self.faults[path] = _("To be filled in.")
        return text.strip()

    def _formula(self, path: str, text: str) -> str:
        formula = as_stored(self._filled(path, text.strip().removeprefix("=")), self._language)
        with suppress(FormulaFault):  # the engine tells of that one
            for name in names_in(formula) & self._to_come:
                self.faults[path] = _("The step %(name)s must come before this one. Move it up.") % {"name": name}
        return formula

    def _constant(self, path: str, text: str, kind: str) -> Constant:
        try:
            with translation.override(self._language):
                return _value_of(text.strip(), kind)
        except (ValueError, KeyError, forms.ValidationError):
            self.faults.setdefault(path, _("“%(value)s” is not of the right type.") % {"value": text})
            return text


def _value_of(text: str, kind: str) -> Constant:
    if kind in NUMBERS:
        if not (parts := _NUMBER.fullmatch("".join(text.split()).replace(get_format("DECIMAL_SEPARATOR"), "."))):
            raise ValueError(text)
        number = Decimal(parts[1]) / (100 if parts[2] else 1)
        return int(number) if number == int(number) else float(number)
    if kind == "yes_no":
        yes, no = (_("Yes"), "true", "vrai"), (_("No"), "false", "faux")
        return ({fold(word): True for word in yes} | {fold(word): False for word in no})[fold(text)]
    if kind == "date":
        return str(forms.DateField().clean(text))
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text

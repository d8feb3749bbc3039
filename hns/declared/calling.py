"""The `call` step: the results of another computed tool, once or for each item of a list."""

from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Annotated, Any, Protocol

from pydantic import Field

from hns.declared.parameters import Input, record_of
from hns.declared.runs import Deferred, Run, Stopped
from hns.errors import Error, suggest
from hns.formulas import numbers
from hns.formulas.compiling import Scope, compile_formula
from hns.formulas.terms import NUMBERS, Audiences, Term, Type, kind_name, needs_of
from hns.i18n import gettext as _
from hns.manifest.faults import Key, blamed_on
from hns.manifest.tools import CallStep

MAX_ITEMS = 500


class Lines:
    """A list parameter. No tool declares one: `each` makes it, of the arguments that remain."""

    kind, is_required, default = "list", True, None

    def __init__(self, name: str, inputs: "Inputs") -> None:
        self.name, self.inputs = name, inputs

    def checked(self, value: Any) -> Any:
        return value

    def field(self) -> Any:
        item = record_of({name: each.field() for name, each in self.inputs.items()})
        return Annotated[list[item], Field(min_length=1, max_length=MAX_ITEMS)]  # type: ignore[valid-type]


Inputs = dict[str, Input | Lines]


def type_of(parameter: Input | Lines) -> Type:
    if isinstance(parameter, Input):
        return Type(parameter.kind)
    return Type("list", item=Type("row", fields={name: type_of(each) for name, each in parameter.inputs.items()}))


def argument(parameter: Input | Lines) -> Term:
    """Its key is one that no name can be, since a step may take a parameter's name."""
    return Term(type_of(parameter), itemgetter(f"({parameter.name})"), parameter.name)


class Callee(Protocol):
    inputs: Inputs
    needs: Audiences
    type: Type

    def results(self, run: Run, arguments: dict[str, Any]) -> Deferred: ...


class CallTool:
    """Making it adds to `inputs`, the calling tool's, the list parameters that the call needs."""

    def __init__(self, key: Key, step: CallStep, callee: Callee, inputs: Inputs, scope: Scope) -> None:
        self.name, self.each, self.callee = step.name, step.each, callee
        self.given: dict[str, Term] = {}
        for name, formula in step.arguments.items():
            with blamed_on((*key, "with", name)):
                self._give(name, compile_formula(formula, scope))
        remaining: Inputs = {}
        with blamed_on((*key, "with")):
            for name, wanted in callee.inputs.items():
                if name in self.given:
                    continue
                if name in inputs and name != step.each:
                    self._give(name, argument(inputs[name]))
                elif step.each:
                    remaining[name] = wanted
                elif isinstance(wanted, Lines):
                    inputs[name] = Lines(name, dict(wanted.inputs))
                    self._give(name, argument(wanted))
                elif wanted.is_required:
                    message = _("%(tool)s needs %(name)s. Give it a formula, or add a parameter of that name.")
                    raise Error(message % {"tool": step.call, "name": name})
        if step.each:
            with blamed_on((*key, "each")):
                _add_lines(inputs, step.each, remaining)
        self.remaining = list(remaining)
        self.needs = callee.needs | needs_of(self.given.values())
        fields = {name: type_of(each) for name, each in remaining.items()} | dict(callee.type.fields)
        row = Type("row", self.needs, fields)
        self.type = Type("list", self.needs, item=row) if step.each else row

    def run(self, run: Run) -> None:
        given = run.attempt(self.name, self.needs, self._arguments)
        if self.each is None:
            run.values[self.name] = self._call(run, given, {})
        else:
            run.values[self.name] = results = []
            for number, item in enumerate(run.values[f"({self.each})"], start=1):
                try:
                    results.append(self._call(run, given, {name: item[name] for name in self.remaining}))
                except Stopped as error:
                    place = _("%(list)s, line %(number)d") % {"list": self.each, "number": number}
                    raise Stopped(_("%(place)s: %(cause)s") % {"place": place, "cause": error.message}) from None
        run.show(self.name, self.type, run.values[self.name])

    def _call(self, run: Run, given: dict[str, Any], item: dict[str, Any]) -> Deferred:
        """An item's own arguments stay beside its results, so that the lines of an order say what they are."""
        inner = replace(run, veil=run.veil | self.needs, depth=run.depth + 1)
        results = self.callee.results(inner, given | item)
        results.update({name: value for name, value in item.items() if name not in self.callee.type.fields})
        return results

    def _arguments(self, values: Mapping[str, Any]) -> dict[str, Any]:
        arguments = {}
        for name, term in self.given.items():
            wanted = self.callee.inputs[name]
            value = term.compute(values) if _may_be_left_out(term, wanted, values) else term.filled(values)
            if value is not None and wanted.kind in NUMBERS:
                value = numbers.whole(value) if wanted.kind == "integer" else value
            arguments[name] = value
        return arguments

    def _give(self, name: str, term: Term) -> None:
        if (wanted := self.callee.inputs.get(name)) is None:
            raise Error(f"{_('Unknown argument.')} {suggest(name, self.callee.inputs)}")
        if not _fits(term.type, type_of(wanted)):
            message = _("%(name)s must be %(expected)s, and this is %(found)s.")
            raise Error(message % {"name": name, "expected": kind_name(wanted.kind), "found": kind_name(term.kind)})
        if isinstance(wanted, Lines):  # which may be rows of a table, with restricted columns
            assert term.type.item
            term = replace(term, type=term.type.needing(_all_needs(term.type)))
        self.given[name] = term


def _may_be_left_out(term: Term, wanted: Input | Lines, values: Mapping[str, Any]) -> bool:
    """An argument that was left out stays so. An empty cell, though, must not turn into the callee's default."""
    is_an_argument = f"({term.name})" in values and term.name not in values
    return isinstance(wanted, Input) and not wanted.is_required and (is_an_argument or wanted.default is None)


def _fits(given: Type, wanted: Type) -> bool:
    if given.item and wanted.item:
        fields = given.item.fields
        return all(name in fields and _fits(fields[name], each) for name, each in wanted.item.fields.items())
    return given.kind == wanted.kind or {given.kind, wanted.kind} == {*NUMBERS}


def _all_needs(type_: Type) -> Audiences:
    return type_.needs.union(*map(_all_needs, [*type_.fields.values(), *filter(None, [type_.item])]))


def _add_lines(inputs: Inputs, name: str, remaining: Inputs) -> None:
    """Two steps may go through one list."""
    lines = inputs.setdefault(name, Lines(name, {}))
    if not isinstance(lines, Lines):
        raise Error(_("%(name)s is already a parameter. Choose another name for the list.") % {"name": name})
    if not remaining:
        raise Error(_("No argument is left for the lines of the list."))
    for field, wanted in remaining.items():
        if lines.inputs.setdefault(field, wanted).kind != wanted.kind:
            raise Error(_("%(name)s has two types in this list.") % {"name": field})

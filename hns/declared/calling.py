"""The `call` step: the results of another computed tool, once or for each item of a list."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Annotated, Any, Protocol

from pydantic import Field

from hns.declared.parameters import Input, record_of
from hns.declared.runs import Deferred, Run, Stopped
from hns.errors import Error, suggest
from hns.formulas.compiling import Scope, compile_formula
from hns.formulas.terms import NUMBERS, Audiences, Term, Type, Values, kind_name, needs_of
from hns.i18n import gettext as _
from hns.manifest.faults import Key, blamed_on
from hns.manifest.tools import CallStep

MAX_ITEMS = 500


class Lines:
    """A list parameter. No tool declares one: `each` makes it, of the arguments that remain."""

    kind, is_required, default = "list", True, None

    def __init__(self, name: str, inputs: "Inputs") -> None:
        self.name, self.inputs = name, inputs

    def checked(self, items: list[Any]) -> list[Any]:
        """They may be rows of a table, whose empty cells must not turn into defaults."""
        for name, each in self.inputs.items():
            if each.default is not None and any(item[name] is None for item in items):
                raise Error(_("%(name)s has no value.") % {"name": f"{self.name}.{name}"})
        return items

    def field(self) -> Any:
        item = record_of({name: each.field() for name, each in self.inputs.items()})
        return Annotated[list[item], Field(max_length=MAX_ITEMS)]  # type: ignore[valid-type]


Inputs = dict[str, Input | Lines]


def type_of(parameter: Input | Lines) -> Type:
    if isinstance(parameter, Input):
        return Type(parameter.kind)
    return Type("list", item=Type("row", fields={name: type_of(each) for name, each in parameter.inputs.items()}))


def argument_key(name: str) -> str:
    """Among the values of a run. No name can be the same, since a step may take a parameter's name."""
    return f"({name})"


def argument(parameter: Input | Lines) -> Term:
    return Term(type_of(parameter), itemgetter(argument_key(parameter.name)), parameter.name, is_argument=True)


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
        self._may_be_blank: set[str] = set()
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
            run.values[self.name] = self._call(run, given)
        else:
            lines = enumerate(run.values[argument_key(self.each)], start=1)
            run.values[self.name] = [self._line(run, given, item, number) for number, item in lines]
        run.show(self.name, self.type, run.values[self.name])

    def _line(self, run: Run, given: dict[str, Any], item: dict[str, Any], number: int) -> Deferred:
        """An item's own arguments stay beside its results, so that the lines of an order say what they are."""

        def on_this_line(compute: Callable[[], Any]) -> Any:
            try:
                return compute()
            except Stopped as error:
                place = _("%(list)s, line %(number)d") % {"list": self.each, "number": number}
                raise Stopped.at(place, error) from None

        own = {name: item[name] for name in self.remaining}
        results: Deferred = on_this_line(partial(self._call, run, given | own))
        results.later = {name: partial(on_this_line, compute) for name, compute in results.later.items()}
        results.update({name: value for name, value in own.items() if name not in results.later})
        return results

    def _call(self, run: Run, arguments: dict[str, Any]) -> Deferred:
        return self.callee.results(replace(run, veil=run.veil | self.needs, depth=run.depth + 1), arguments)

    def _arguments(self, values: Values) -> dict[str, Any]:
        return {
            name: term.compute(values) if name in self._may_be_blank else term.filled(values)
            for name, term in self.given.items()
        }

    def _give(self, name: str, term: Term) -> None:
        if (wanted := self.callee.inputs.get(name)) is None:
            raise Error(f"{_('Unknown argument.')} {suggest(name, self.callee.inputs)}")
        if not _fits(term.type, type_of(wanted)):
            message = _("%(name)s must be %(expected)s, and this is %(found)s.")
            raise Error(message % {"name": name, "expected": kind_name(wanted.kind), "found": kind_name(term.kind)})
        self.given[name] = replace(term, type=term.type.needing(_needs_read(term.type, type_of(wanted))))
        # An argument that was left out stays so. An empty cell, though, must not turn into the callee's default.
        if not wanted.is_required and (term.is_argument or wanted.default is None):
            self._may_be_blank.add(name)


def _fits(given: Type, wanted: Type) -> bool:
    if given.item and wanted.item:
        fields = given.item.fields
        return all(name in fields and _fits(fields[name], each) for name, each in wanted.item.fields.items())
    return given.kind == wanted.kind or {given.kind, wanted.kind} == {*NUMBERS}


def _needs_read(given: Type, wanted: Type) -> Audiences:
    """Of a list of rows, only the fields that the callee takes count."""
    if not (given.item and wanted.item):
        return given.needs
    return given.needs.union(*(_needs_read(given.item.fields[name], each) for name, each in wanted.item.fields.items()))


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

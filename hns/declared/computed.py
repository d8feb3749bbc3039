"""A computed tool: steps that run in order, then its results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any

from hns.calls import Call, Caller
from hns.declared.calling import CallTool, Inputs, argument, argument_key
from hns.declared.finding import Find
from hns.declared.parameters import Input
from hns.declared.runs import Deferred, Run, Stopped
from hns.declared.tables import Table, audience, no_such_table
from hns.errors import Error, suggest
from hns.formulas.compiling import WORD, compile_formula
from hns.formulas.functions import TODAY
from hns.formulas.terms import Audiences, Term, Type, kind_name
from hns.i18n import gettext as _
from hns.manifest import tools as declared
from hns.manifest.faults import Key, blamed_on


@dataclass(frozen=True)
class Compute:
    name: str
    term: Term
    needs: Audiences = frozenset()  # it decides nothing

    @property
    def type(self) -> Type:
        return self.term.type

    def run(self, run: Run) -> None:
        run.values.later[self.name] = partial(run.attempt, self.name, self.type.needs, self.term.compute)
        if run.may_see(self.type.needs):
            run.show(self.name, self.type, run.values[self.name])


@dataclass(frozen=True)
class Check:
    own_name: str | None
    number: int
    term: Term
    message: str

    @property
    def name(self) -> str:
        """Worded when it is asked for, in the language of that call."""
        return self.own_name or _("step %(number)d") % {"number": self.number}

    @property
    def needs(self) -> Audiences:
        return self.term.type.needs

    def run(self, run: Run) -> None:
        holds = run.attempt(self.name, self.needs, self.term.filled)
        run.show(self.name, self.term.type, holds)
        if not holds:
            raise Stopped(self.message)


Step = Find | Compute | Check | CallTool


class ComputedTool:
    """Making it raises Faulty. `tools` must hold those that it calls."""

    def __init__(
        self, name: str, tool: declared.ComputedTool, tables: dict[str, Table], tools: Mapping[str, "ComputedTool"]
    ) -> None:
        self.name, self.declared = name, tool
        key: Key = ("tools", name)
        self.inputs: Inputs = {}
        for each, parameter in tool.parameters.items():
            with blamed_on((*key, "parameters", each)):
                self.inputs[each] = Input(each, parameter)
        self.steps: list[Step] = []
        for index, step in enumerate(tool.steps):
            self.steps.append(self._step((*key, "steps", index), step, tables, tools))
        self.returns = self._returns(key)
        self.type = Type("row", fields={name: term.type for name, term in self.returns.items()})
        # Which row is chosen, or whether a check holds, tells something of the values that decide it.
        deciding = frozenset() if tool.reveals else frozenset[str]().union(*(step.needs for step in self.steps))
        self.needs = audience(tool.only_for) | deciding

    def scope(self) -> dict[str, Term]:
        """The names that a formula may use after the steps so far."""
        steps = {
            step.name: Term(step.type, itemgetter(step.name), step.name, _word_of(step))
            for step in self.steps
            if not isinstance(step, Check)
        }
        return {name: argument(parameter) for name, parameter in self.inputs.items()} | steps

    def is_for(self, caller: Caller) -> bool:
        return caller.is_in(self.needs) and any(caller.is_in(each.needs) for each in self.type.fields.values())

    def description(self, caller: Caller) -> str:
        return self.declared.description

    def parameters(self, caller: Caller) -> dict[str, Any]:
        return {name: parameter.field() for name, parameter in self.inputs.items()}

    def run(self, call: Call, arguments: dict[str, Any]) -> Any:
        run = Run(call, Deferred())
        return run.present(self.type, self.results(run, arguments))

    def results(self, run: Run, arguments: dict[str, Any]) -> Deferred:
        run = replace(
            run, values=Deferred({TODAY: run.call.today}), keeps_notes=run.keeps_notes and self.declared.notes
        )
        run.attempt(self.name, frozenset(), partial(self._take, arguments))
        for step in self.steps:
            run.count_step()
            step.run(run)
        results = Deferred()
        for name, term in self.returns.items():
            results.later[name] = partial(run.attempt, name, self._needs[name], term.compute)
        return results

    def _take(self, arguments: dict[str, Any], values: Deferred) -> None:
        for name, parameter in self.inputs.items():
            if (value := arguments.get(name)) is None and parameter.is_required:
                raise Error(_("%(name)s has no value.") % {"name": name})
            values[argument_key(name)] = parameter.default if value is None else parameter.checked(value)

    def _step(self, key: Key, step: declared.Step, tables: dict[str, Table], tools: Mapping[str, Any]) -> Step:
        with blamed_on((*key, "name")):
            if step.name and step.name in (each.name for each in self.steps):
                raise Error(_("An earlier step is named %(name)s. Choose another name.") % {"name": step.name})
        if isinstance(step, declared.FindStep):
            with blamed_on((*key, "find")):
                if step.find not in tables:
                    raise Error(no_such_table(step.find, tables))
            return Find(key, step, tables[step.find], self.scope())
        if isinstance(step, declared.CallStep):
            return CallTool(key, step, tools[step.call], self.inputs, self.scope())
        if isinstance(step, declared.FormulaStep):
            with blamed_on((*key, "formula")):
                return Compute(step.name, compile_formula(step.formula, self.scope()))
        with blamed_on((*key, "check")):
            if (term := compile_formula(step.check, self.scope())).kind != "yes_no":
                raise Error(_("A check gives yes or no, and this is %(found)s.") % {"found": kind_name(term.kind)})
        return Check(step.name, len(self.steps) + 1, term, step.message)

    def _returns(self, key: Key) -> dict[str, Term]:
        returns, scope = {}, self.scope()
        self._needs: dict[str, Audiences] = {}  # before `reveals`: what is revealed is a result, never an error
        for name, formula in self.declared.returns.items():
            with blamed_on((*key, "returns", name)):
                terms = {name: (term := compile_formula(formula, scope))}
            if term.word and not term.type.item and name + WORD not in self.declared.returns:
                terms[name + WORD] = Term(Type("text", term.type.needs), term.word)
            for each, term in terms.items():
                self._needs[each] = term.type.needs
                returns[each] = replace(term, type=term.type.for_everyone()) if name in self.declared.reveals else term
        with blamed_on((*key, "reveals")):
            if unknown := [name for name in self.declared.reveals if name not in returns]:
                message = _("There is no result named %(name)s.") % {"name": unknown[0]}
                raise Error(f"{message} {suggest(unknown[0], returns)}")
        return returns


def _word_of(step: Step) -> Any:
    return step.term.word if isinstance(step, Compute) else None

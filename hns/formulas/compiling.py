"""From a formula's text to the term that computes it. Names and types are checked here, once."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from hns import i18n
from hns.errors import Error, suggest
from hns.formulas import numbers
from hns.formulas.functions import FUNCTIONS
from hns.formulas.operators import OPERATORS, operation
from hns.formulas.spelling import FRENCH
from hns.formulas.syntax import Application, Constant, FormulaFault, Reference, Tree, parse
from hns.formulas.terms import Term, Type, Values
from hns.i18n import gettext as _

Scope = Mapping[str, Term]  # the names that a formula may use

WORD = "_text"  # ends the name of the field that keeps a blank cell's word
_KINDS = {bool: "yes_no", int: "integer", Decimal: "number", str: "text"}


def compile_formula(text: str, scope: Scope) -> Term:
    """Raises FormulaFault. Computing the term raises hns.Error, and nothing else."""
    term = _term(parse(text), scope)

    def compute(values: Values) -> Any:
        try:
            return term.compute(values)
        except (ArithmeticError, ValueError):
            raise Error(_("A number or a date is out of range.")) from None

    return replace(term, compute=compute, name=term.name or text)


def names_in(text: str) -> set[str]:
    """The first part of each name that a formula reads, and its functions, in capitals."""

    def walk(tree: Tree) -> Iterator[str]:
        if isinstance(tree, Reference):
            yield tree.path[0]
        elif isinstance(tree, Application):
            yield tree.name
            for operand in tree.operands:
                yield from walk(operand)

    return set(walk(parse(text)))


def presented(value: Any, kind: str) -> Any:
    """A single value as agents get it."""
    if value is None or kind not in ("number", "integer"):
        return value
    return numbers.presented(value) if kind == "number" else int(value)


def _term(tree: Tree, scope: Scope) -> Term:
    if isinstance(tree, Constant):
        value = tree.value
        return Term(Type(_KINDS[type(value)]), lambda _values: value)
    if isinstance(tree, Reference):
        return _reference(tree.path, scope)
    operands = [_term(operand, scope) for operand in tree.operands]
    if tree.name in OPERATORS:
        return operation(tree.name, *operands)
    shown = {name: FRENCH.get(name, name) if i18n.language() == "fr" else name for name in FUNCTIONS}
    if tree.name not in FUNCTIONS:
        message = _("There is no function %(name)s.") % {"name": tree.name[:40]}
        raise FormulaFault(f"{message} {suggest(tree.name, shown.values())}")
    return FUNCTIONS[tree.name](shown[tree.name], operands)


def _reference(path: tuple[str, ...], scope: Scope) -> Term:
    first, *fields = path
    if first not in scope:
        message = _("Nothing is named %(name)s here.") % {"name": first[:60]}
        raise FormulaFault(f"{message} {suggest(first, scope)}")
    term = scope[first]
    for name in fields:
        term = _field(term, name)
    return term


def _field(owner: Term, name: str) -> Term:
    """A field of a row or, of a list of rows, the list of that field."""
    row = owner.type.item or owner.type
    if name not in row.fields:
        message = _("%(owner)s has no %(name)s.") % {"owner": owner.name, "name": name[:60]}
        raise FormulaFault(f"{message} {suggest(name, row.fields)}")
    field, label, rows = row.fields[name].needing(owner.type.needs), f"{owner.name}.{name}", owner.compute
    word = name + WORD if name + WORD in row.fields else None
    if owner.type.item is None:
        reason = (lambda values: rows(values)[word]) if word else None
        return Term(field, lambda values: rows(values)[name], label, reason)
    if field.item:
        raise FormulaFault(_("%(name)s would be a list of lists.") % {"name": label})
    reason = (lambda values: next((each[word] for each in rows(values) if each[word]), None)) if word else None
    listed = Type("list", field.needs, item=field)
    return Term(listed, lambda values: [each[name] for each in rows(values)], label, reason)

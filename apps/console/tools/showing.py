"""From a tool's declaration to the rows of its form. `reading` goes the other way."""

from collections.abc import Mapping

from apps.console.tools.labels import constant_as_shown, language
from apps.console.tools.typed import Pair, TypedParameter, TypedResult, TypedStep, TypedTool
from hns.declared.finding import split_condition
from hns.formulas.spelling import as_shown
from hns.manifest.base import Constant
from hns.manifest.tools import CallStep, CheckStep, ComputedTool, FindStep, FormulaStep, Parameter, Step


def as_typed(name: str, tool: ComputedTool) -> TypedTool:
    """As a speaker of the active language would have typed it."""
    return TypedTool(
        language=language(),
        name=name,
        description=tool.description,
        withholds_notes=not tool.notes,
        only_for=tool.only_for or "",
        parameters=[_parameter(each, parameter) for each, parameter in tool.parameters.items()],
        steps=[_step(step) for step in tool.steps],
        results=[
            TypedResult(name=each, formula=_formula(formula), is_revealed=each in tool.reveals)
            for each, formula in tool.returns.items()
        ],
    )


def _parameter(name: str, parameter: Parameter) -> TypedParameter:
    return TypedParameter(
        name=name,
        type=parameter.type,
        description=parameter.description,
        unit=parameter.unit,
        min=_constant(parameter.min),
        max=_constant(parameter.max),
        choices="\n".join(map(_constant, parameter.choices)),
        default=_constant(parameter.default),
        optional=parameter.optional,
    )


def _step(step: Step) -> TypedStep:
    match step:
        case FindStep():
            return TypedStep(
                kind="find",
                name=step.name,
                table=step.find,
                conditions=[_condition(column, condition) for column, condition in step.where.items()],
                choice="all" if step.all else "highest" if step.highest else "lowest" if step.lowest else "one",
                by=step.highest or step.lowest or "",
                takes_first=step.ties == "first",
                goes_on=step.otherwise is not None,
                otherwise=[
                    Pair(name=column, value=_constant(value)) for column, value in (step.otherwise or {}).items()
                ],
            )
        case FormulaStep():
            return TypedStep(kind="formula", name=step.name, formula=_formula(step.formula))
        case CheckStep():
            return TypedStep(kind="check", name=step.name or "", formula=_formula(step.check), message=step.message)
        case CallStep():
            arguments = _formulas(step.arguments)
            return TypedStep(kind="call", name=step.name, tool=step.call, arguments=arguments, each=step.each or "")


def _condition(column: str, condition: str) -> Pair:
    operator, formula = split_condition(condition)
    return Pair.model_validate({"name": column, "operator": operator, "value": _formula(formula)})


def _formulas(formulas: Mapping[str, str]) -> list[Pair]:
    return [Pair(name=name, value=_formula(formula)) for name, formula in formulas.items()]


def _formula(formula: str) -> str:
    return as_shown(formula, language())


def _constant(value: Constant | None) -> str:
    """Quotes keep what a field would lose: an empty text, or spaces at its ends."""
    if isinstance(value, str) and (not value or value != value.strip(' "')):
        return f'"{value}"'
    return "" if value is None else constant_as_shown(value)

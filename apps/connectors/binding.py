"""The value of each parameter in one call."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import get_language

from apps.connectors.errors import NotSent
from apps.connectors.parameters import Context, Parameter, Source
from apps.connectors.schemas import first_fault
from apps.connectors.styles import separated
from apps.connectors.values import Type, convert
from apps.core.notes import Note, note
from hns import i18n
from hns.worker.arguments import Arguments

Bound = list[tuple[Parameter, Any]]


def bind(
    tool: str,
    parameters: Sequence[Parameter],
    *,
    given: Mapping[str, Any],
    secrets: Mapping[str, str],
    arguments: Mapping[str, Any],
    context: Mapping[str, Any],
) -> Bound:
    """The parameters to send, with their values. `given` is what the model asked for."""
    asked = _from_model(tool, [parameter for parameter in parameters if parameter.source == Source.MODEL], given)
    bound: Bound = []
    for parameter in parameters:
        match parameter.source:
            case Source.MODEL if parameter.required or _is_given(parameter, asked):
                bound.append((parameter, asked[parameter.name]))
            case Source.FIXED if parameter.secret:
                bound.append((parameter, convert(secrets[parameter.name], parameter.type)))
            case Source.FIXED:
                bound.append((parameter, parameter.value))
            case Source.ARGUMENT:
                bound.append((parameter, from_launch(parameter, arguments.get(parameter.argument))))
            case Source.CONTEXT:
                bound.append((parameter, _from_context(parameter, context[parameter.context])))
    return bound


def _is_given(parameter: Parameter, given: Mapping[str, Any]) -> bool:
    """Models write null for what they leave out, so it is a value only for a field that takes it."""
    return parameter.name in given and (given[parameter.name] is not None or parameter.takes_null)


def _from_model(tool: str, own: Sequence[Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Read as a package's arguments are, with JSON schemas in place of Python's types."""
    properties = {parameter.name: parameter.full_schema for parameter in own}
    schema = {"properties": properties, "required": [parameter.name for parameter in own if parameter.required]}
    with i18n.speaking(get_language() or ""):
        asked = Arguments(schema, dict(given), is_foreign=True)
        for parameter in own:
            if parameter.name in asked.values:
                asked.values[parameter.name], fault = _checked(parameter, asked.values[parameter.name])
                if fault:
                    asked.faults.setdefault((parameter.name, *fault[0]), str(fault[1]))
        if asked.faults:
            raise NotSent(Note.verbatim(asked.refusal(tool)))
    return asked.values


def _checked(parameter: Parameter, value: Any) -> tuple[Any, tuple[list[str], Note] | None]:
    if fault := first_fault(parameter.full_schema, value):
        with suppress(ValueError):  # models write "3" for 3, and the reverse
            value = convert(value, parameter.type)
            fault = first_fault(parameter.full_schema, value)
    return value, fault


def from_launch(parameter: Parameter, value: Any) -> Any:
    # Even for an optional parameter: it may be what narrows the answer to one customer.
    if value in (None, ""):
        raise NotSent(
            note(
                "This tool needs the launch argument %(name)s, which must be given with the job or bound to the key.",
                name=parameter.argument,
            )
        )
    try:
        value = convert(value, parameter.type)
    except ValueError:
        reason = note(
            "The launch argument %(name)s must be of type %(type)s.", name=parameter.argument, type=parameter.type
        )
        raise NotSent(reason) from None
    if first_fault(parameter.full_schema, value):
        # The model reads this, so it quotes neither the value nor those allowed.
        raise NotSent(note("The launch argument %(name)s has a value that is not allowed.", name=parameter.argument))
    return value


def _from_context(parameter: Parameter, value: Any) -> Any:
    if not value and parameter.required:
        raise NotSent(note("This tool needs a context that this call does not have: %(name)s.", name=parameter.context))
    if parameter.type == Type.ARRAY:
        sent = value if parameter.context == Context.TEAMS else [value]
    else:
        sent = separated(parameter, value) if parameter.context == Context.TEAMS else value
    if value and first_fault(parameter.full_schema, sent):
        raise NotSent(note("The context %(name)s has a value that this tool does not allow.", name=parameter.context))
    return sent

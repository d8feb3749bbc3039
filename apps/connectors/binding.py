"""The value of each parameter in one call."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from apps.connectors.errors import NotSent
from apps.connectors.parameters import Context, Parameter, Source
from apps.connectors.schemas import first_fault
from apps.connectors.styles import separated
from apps.connectors.values import Type, convert
from apps.core.notes import note

# n8n adds it to every call.
IGNORED = {"toolCallId"}

Bound = list[tuple[Parameter, Any]]


def bind(
    parameters: Sequence[Parameter],
    *,
    given: Mapping[str, Any],
    secrets: Mapping[str, str],
    arguments: Mapping[str, Any],
    context: Mapping[str, Any],
) -> Bound:
    """The parameters to send, with their values. `given` is what the model asked for."""
    own = [parameter.name for parameter in parameters if parameter.source == Source.MODEL]
    if unknown := sorted(given.keys() - own - IGNORED):
        raise NotSent(
            note(
                "There is no argument named %(name)s. The arguments are: %(names)s.",
                name=ascii(unknown[0][:64]),
                names=", ".join(own) or "—",
            )
        )
    bound: Bound = []
    for parameter in parameters:
        match parameter.source:
            case Source.MODEL if parameter.required or _is_given(parameter, given):
                bound.append((parameter, _from_model(parameter, given.get(parameter.name))))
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


def _from_model(parameter: Parameter, value: Any) -> Any:
    if value is None and parameter.needs_value:
        raise NotSent(note("The argument %(name)s is required.", name=parameter.name))
    if fault := first_fault(parameter.full_schema, value):
        with suppress(ValueError):  # models write "3" for 3, and the reverse
            value = convert(value, parameter.type)
            fault = first_fault(parameter.full_schema, value)
    if fault:
        path, problem = fault
        name = ".".join([parameter.name, *path])
        raise NotSent(note("The argument %(name)s is not valid: %(problem)s", name=name, problem=problem))
    return value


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

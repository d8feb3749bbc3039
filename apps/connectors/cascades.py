"""Cascading fields: asking the service what each may be and, once all are set, which other fields exist."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from apps.connectors import jira
from apps.connectors.checks import BadParameter, check_sources
from apps.connectors.errors import CallFailed
from apps.connectors.models import OutsideTool
from apps.connectors.parameters import Parameter
from apps.connectors.redefining import Fields, redefine
from apps.connectors.remote import Remote
from apps.core import loop
from apps.core.errors import Refused
from apps.core.notes import note

# By connector. Each has `choices(remote, name, earlier values)` and `fields(remote, values)`.
PROVIDERS = {jira.NAME: jira}


def is_due(tool: OutsideTool, parameters: Sequence[Parameter], *, anyway: bool) -> bool:
    values = _values(parameters)
    return bool(values) and (anyway or not tool.pk or values != _values(tool.get_parameters()))


def fetch(tool: OutsideTool, parameters: Sequence[Parameter]) -> Fields:
    assert tool.connection is not None
    assert tool.connector is not None
    provider, remote = PROVIDERS[tool.connector.name], Remote(tool.connection, tool.secrets.values())
    cascading, _ = check_sources([p for p in parameters if p.cascades], stored={}, arguments=())
    others = [parameter for parameter in parameters if not parameter.cascades]
    before, chosen = _values(tool.get_parameters()), dict[str, str]()
    try:
        for position, parameter in enumerate(cascading):
            is_reachable = len(chosen) == position
            choices = loop.run(provider.choices(remote, parameter.name, chosen)) if is_reachable else {}
            if value := _among(choices, parameter.value):
                chosen[parameter.name] = value
            elif parameter.value not in (None, before[parameter.name]):  # an old value just lapses
                offered = ", ".join(list(choices.values())[:30]) or "—"
                raise BadParameter(parameter.name, "value", note("Choose among: %(choices)s.", choices=offered))
            cascading[position] = replace(parameter, value=value, choices=choices)
        if len(chosen) < len(cascading):
            # The tool is not offered meanwhile, and what was decided about its other fields is not lost.
            return Fields([*cascading, *others], tool.get_absent_parameters())
        fields = redefine(tool, others, loop.run(provider.fields(remote, chosen)), may_rename=False)
        return Fields([*cascading, *fields.current], fields.absent)
    except CallFailed as failure:
        reason = note("The activity’s fields could not be fetched. %(problem)s", problem=failure.reason)
        raise Refused(reason, field="connection") from None


def _values(parameters: Sequence[Parameter]) -> dict[str, object]:
    return {parameter.name: parameter.value or None for parameter in parameters if parameter.cascades}


def _among(choices: Mapping[str, str], wanted: str | None) -> str | None:
    """A choice may be given by its label."""
    return wanted if wanted in choices else next((key for key, label in choices.items() if label == wanted), None)

"""When a service gives a tool other fields. What editors kept from the model never becomes the model's by that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from apps.connectors.checks import BadParameter, check_sources
from apps.connectors.models import OutsideTool
from apps.connectors.parameters import SETTINGS, Parameter, Source
from apps.connectors.values import Type


@dataclass(frozen=True)
class Fields:
    current: list[Parameter]
    # Kept from the model, and no longer defined. They may come back.
    absent: list[Parameter]

    def absent_as_json(self) -> list[dict[str, Any]]:
        return [parameter.as_json() for parameter in self.absent]


def redefine(tool: OutsideTool, old: Sequence[Parameter], new: Sequence[Parameter], *, may_rename: bool) -> Fields:
    """The `new` fields, with what editors had decided. A decision that no longer holds waits for another.

    With `may_rename`, a field that appears may be an absent one under another name.
    """
    known = {each.position: each for each in [*tool.get_absent_parameters(), *old]}
    defined = {each.position for each in new}
    absent = [each for each in known.values() if each.position not in defined and each.source != Source.MODEL]
    arguments = set(tool.pipeline.arguments.values_list("name", flat=True))

    def settled(parameter: Parameter) -> Parameter:
        previous = known.get(parameter.position)
        may_hide_one = (may_rename and absent) or any(each.name == parameter.name for each in absent)
        if previous is None:
            return _undecided(parameter) if may_hide_one else parameter
        kept = replace(parameter, **{name: getattr(previous, name) for name in SETTINGS})
        if previous.source == Source.MODEL:
            has_new_parts = parameter.type in (Type.OBJECT, Type.ARRAY) and parameter.schema != previous.schema
            return _undecided(kept) if may_hide_one and has_new_parts else kept
        # A secret is stored under its field's name.
        if previous.type != parameter.type or (previous.secret and previous.name != parameter.name):
            return _undecided(kept)
        try:
            check_sources([kept], stored=tool.secrets, arguments=arguments)
        except BadParameter:
            return _undecided(kept)
        return kept

    return Fields([*map(settled, new)], [_undecided(each) if each.secret else each for each in absent])


def _undecided(parameter: Parameter) -> Parameter:
    return replace(parameter.without_value(), source=Source.UNDECIDED.value)

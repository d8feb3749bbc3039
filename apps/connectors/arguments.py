"""A pipeline's launch arguments."""

from collections.abc import Mapping
from typing import Any

from apps.connectors.binding import from_launch
from apps.connectors.errors import NotSent
from apps.connectors.models import Argument, OutsideTool
from apps.connectors.parameters import Parameter
from apps.connectors.values import convert
from apps.core import editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.pipelines.models import Pipeline


def choosable_arguments(pipeline: Pipeline, actor: Actor) -> list[Argument]:
    declared = pipeline.arguments.all()
    return list(declared if pipeline.is_editable_by(actor) else declared.filter(is_open_to_members=True))


def check_arguments(pipeline: Pipeline, given: Mapping[str, Any], actor: Actor) -> dict[str, Any]:
    """The arguments of a launch, in their declared types. Those bound to the actor's key win over those given.

    A key may serve several pipelines, so what it binds and this one does not declare is left out.
    """
    declared = {argument.name: argument for argument in Argument.objects.filter(pipeline=pipeline)}
    if unknown := sorted(given.keys() - declared.keys()):
        raise _refusal(note("The pipeline declares no launch argument named %(name)s.", name=ascii(unknown[0][:64])))
    values, choosable = {**given, **actor.arguments}, choosable_arguments(pipeline, actor) if declared else []
    checked = {}
    for name, argument in declared.items():
        is_given, is_bound = values.get(name) not in (None, ""), name in actor.arguments
        if not (is_given or argument.required):
            continue
        if not (is_bound or argument in choosable):
            reason = note(
                "The launch argument %(name)s must come from an editor, or from a key that binds it.", name=name
            )
            raise _refusal(reason)
        if not is_given:
            raise _refusal(note("The launch argument %(name)s is required.", name=name))
        try:
            checked[name] = convert(values[name], argument.type)
        except ValueError:
            reason = note("The launch argument %(name)s must be of type %(type)s.", name=name, type=argument.type)
            raise _refusal(reason) from None
        if not is_bound:  # what a key binds may be meant for another pipeline, and must not close this one
            _require_usable(argument, checked[name])
    return checked


def _require_usable(argument: Argument, value: Any) -> None:
    """Each tool checks the value when it is called. One that they would all refuse is refused before anything runs."""
    refusals = []
    for _tool, parameter in takers(argument):
        try:
            from_launch(parameter, value)
        except NotSent as refusal:
            refusals.append(refusal.reason)
        else:
            return
    if refusals:
        raise _refusal(refusals[0])


def takers(argument: Argument) -> list[tuple[OutsideTool, Parameter]]:
    tools = argument.pipeline.outside_tools.all()
    return [(tool, each) for tool in tools for each in tool.get_parameters() if each.argument == argument.name]


def declare_argument(*, actor: Actor, pipeline: Pipeline, **values: Any) -> Argument:
    argument = Argument(pipeline=pipeline)
    with revision.locked():
        pipeline.require_editor(actor)
        editing.save(argument, values, actor=actor)
    return argument


def change_argument(*, actor: Actor, argument: Argument, **values: Any) -> Argument:
    with revision.locked():
        argument.refresh_from_db()
        argument.pipeline.require_editor(actor)
        if values.get("name", argument.name) != argument.name:
            raise Refused(note("The name cannot change: tools, keys and callers use it."), field="name")
        editing.save(argument, values, actor=actor)
    return argument


def delete_argument(*, actor: Actor, argument: Argument) -> None:
    with revision.locked():
        argument.pipeline.require_editor(actor)
        if users := sorted({tool.name for tool, _parameter in takers(argument)}):
            reason = note("%(name)s cannot be deleted: it is used by %(users)s.", name=argument, users=", ".join(users))
            raise Refused(reason)
        editing.delete(argument, actor=actor)


def _refusal(reason: Note) -> Refused:
    return Refused(reason, field="arguments")

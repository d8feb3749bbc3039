"""Attaching outside tools to a pipeline, and changing them."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from apps.connectors import cascades
from apps.connectors.checks import BadParameter, check_request, check_routes, check_sources
from apps.connectors.models import Activity, Method, OutsideTool, UpstreamTool
from apps.connectors.parameters import (
    PLACEHOLDER,
    SETTINGS,
    Parameter,
    Place,
    Source,
    free_name,
    from_schema,
    tool_name,
)
from apps.connectors.schemas import Inliner, mapping
from apps.connectors.services.upstream import description_of, parameters_of
from apps.connectors.sources import web
from apps.core import editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import load_sources, require_distinct_names, require_renamable

Kind = OutsideTool.Kind
Given = Sequence[Mapping[str, Any]]

# What only an API tool or a webhook may set. The other kinds come with it.
REQUEST = ("method", "path", "body_format", "schema")
FIXED_AT_CREATION = ("pipeline", "kind", "activity", "upstream", "connector")


def add_tool(
    *,
    actor: Actor,
    pipeline: Pipeline,
    kind: str,
    activity: Activity | None = None,
    upstream: UpstreamTool | None = None,
    **values: Any,
) -> OutsideTool:
    """`values` are as for `change_tool`. An activity, an MCP server's tool and the web tools have defaults for all."""
    pipeline.require_editor(actor)
    tool = blank_tool(pipeline, kind, activity=activity, upstream=upstream)
    return _save(actor, tool, {"connection": tool.connection, "name": tool.name, **values})


def change_tool(*, actor: Actor, tool: OutsideTool, refetch: bool = False, **values: Any) -> OutsideTool:
    """Change a tool's fields. With cascading fields this may ask the service: never call it in a transaction.

    For an API tool or a webhook, `parameters` is the whole list, as dicts of `Parameter`'s fields, and `schema` adds a
    body parameter for each property of a JSON schema. For other kinds, `parameters` holds what changes, by name.
    A secret that is given no value keeps the one it has.
    """
    tool.refresh_from_db()
    tool.pipeline.require_editor(actor)
    if settled := [name for name in FIXED_AT_CREATION if name in values]:
        raise Refused(note("This cannot change. Add another tool instead."), field=settled[0])
    return _save(actor, tool, values, refetch=refetch)


def remove_tool(*, actor: Actor, tool: OutsideTool) -> None:
    with revision.changing():
        tool.pipeline.require_editor(actor)
        editing.delete(tool, actor=actor)


def blank_tool(
    pipeline: Pipeline, kind: str, *, activity: Activity | None = None, upstream: UpstreamTool | None = None
) -> OutsideTool:
    """An unsaved tool with its kind's defaults, and its connection if only one would do."""
    if kind not in Kind.values:
        raise Refused(note("Choose among: %(choices)s.", choices=", ".join(Kind.values)), field="kind")
    defaults: dict[str, Any] = {}
    if kind == Kind.WEBHOOK:
        defaults = {"method": Method.POST}
    elif kind in (Kind.SEARCH, Kind.READER):
        defaults = web.search_defaults() if kind == Kind.SEARCH else web.reader_defaults()
    elif kind == Kind.ACTIVITY:
        if activity is None:
            raise Refused(note("Choose an activity."), field="activity")
        copied = ("connector", "name", "description", "method", "path", "body_format", "media_type", "selector")
        defaults = {name: getattr(activity, name) for name in copied}
        defaults["parameters"] = [Parameter(**stored) for stored in activity.parameters]
    elif kind == Kind.MCP:
        if upstream is None or upstream.pinned is None:
            raise Refused(note("Choose one of the tools that an administrator has ticked."), field="upstream")
        defaults = {
            "upstream": upstream,
            "method": Method.POST,
            "name": tool_name(upstream.name),
            "description": description_of(upstream.pinned),
            "parameters": parameters_of(upstream.pinned),
        }
    defaults["parameters"] = [parameter.as_json() for parameter in defaults.get("parameters", ())]
    tool = OutsideTool(pipeline=pipeline, kind=kind, **defaults)
    if len(connections := tool.possible_connections()[:2]) == 1:
        tool.connection = connections[0]
    return tool


def _save(actor: Actor, tool: OutsideTool, values: dict[str, Any], *, refetch: bool = False) -> OutsideTool:
    if not tool.is_hand_made and (settled := [name for name in REQUEST if name in values]):
        raise Refused(note("This cannot change. Add another tool instead."), field=settled[0])
    given, schema = values.pop("parameters", None), values.pop("schema", None)
    wanted = copy.copy(tool)
    for name, value in values.items():
        setattr(wanted, name, value)
    is_reconnected = wanted.connection_id != tool.connection_id

    if tool.is_hand_made:
        parameters = _described(wanted, given, schema)
    else:
        parameters = _adjusted(tool.get_parameters(), given or ())
        if wanted.connection and cascades.is_due(tool, parameters, anyway=refetch or is_reconnected):
            _require_connection(wanted)
            fields = cascades.fetch(wanted, parameters)
            parameters, values["absent_parameters"] = fields.current, fields.absent_as_json()
        parameters = _adjusted(parameters, _decisions(tool, given or ()), known=tool.get_parameters())
    check_request(wanted, parameters)

    with revision.changing():
        tool.pipeline.require_editor(actor)
        if tool.pk:
            settings_of = attrgetter("parameters", "connection_id", *values)
            read = settings_of(tool)
            tool.refresh_from_db()
            if read != settings_of(tool):
                raise Refused(note("Someone changed this tool meanwhile. Look at it again."))
        if is_reconnected or not tool.pk:
            _require_connection(wanted)
        if values.get("name", tool.name) != tool.name or not tool.pk:
            _require_free_name(wanted)
            if tool.pk:
                require_renamable(tool.pipeline, tool.source_key, field="name")
        # A secret was entrusted to one service, and does not follow the tool to another.
        stored = {} if is_reconnected and tool.connection_id else tool.secrets
        declared = set(tool.pipeline.arguments.values_list("name", flat=True))
        parameters, values["secrets"] = check_sources(parameters, stored=stored, arguments=declared)
        if not tool.is_hand_made:
            check_routes(parameters, values["secrets"])
        values["parameters"] = [parameter.as_json() for parameter in parameters]
        editing.save(tool, values, actor=actor)
        require_distinct_names(tool.pipeline)
    return tool


def _require_connection(tool: OutsideTool) -> None:
    if tool.connection is None and tool.kind == Kind.ACTIVITY:
        return
    if tool.connection not in tool.possible_connections():
        reason = note("Choose a connection of the right kind, among those granted to this pipeline.")
        raise Refused(reason, field="connection")


def _require_free_name(tool: OutsideTool) -> None:
    if any(tool.name in source.reserved_names for source in load_sources(tool.pipeline)):
        raise Refused(note("The pipeline already has a tool named %(name)s.", name=tool.name), field="name")


def _described(tool: OutsideTool, given: Given | None, schema: Any) -> list[Parameter]:
    """Parameters as an editor describes them, with one more for each brace of the path that has none."""
    in_path = PLACEHOLDER.findall(tool.path)
    usual = Place.QUERY if tool.method in (Method.GET, Method.DELETE) else Place.BODY
    parameters = []
    for values in tool.parameters if given is None else given:
        parameter = Parameter(**values)
        if not values.get("place") and given is not None:
            parameter = replace(parameter, place=(Place.PATH if parameter.target in in_path else usual).value)
        if parameter.schema is not None:
            typed = Parameter.described_by(_inlined(parameter.schema), name=parameter.name)
            parameter = replace(parameter, type=typed.type, schema=typed.schema)
        parameters.append(replace(parameter, required=parameter.required or parameter.place == Place.PATH))
    if schema is not None:
        if not _inlined(schema).get("properties"):
            raise Refused(note("Give the JSON schema of an object, with its properties."), field="schema")
        added = from_schema(schema)
        # What is kept from the model stays so, whatever the schema says.
        names = {parameter.name for parameter in added}
        parameters = [p for p in parameters if p.name not in names or p.source != Source.MODEL]
        parameters += [new for new in added if all(new.name != p.name for p in parameters)]
    for target in dict.fromkeys(in_path):
        if not any(p.place == Place.PATH and p.target == target for p in parameters):
            name = free_name(target, (parameter.name for parameter in parameters))
            sent_as = "" if name == target else target
            parameters.append(Parameter(name, place=Place.PATH.value, sent_as=sent_as, required=True))
    return parameters


def _inlined(schema: Any) -> dict[str, Any]:
    inliner = Inliner(schema)
    try:
        inlined = inliner.inline(mapping(schema), budget=5000)
    except RecursionError:
        raise Refused(note("The schema is nested too deeply."), field="schema") from None
    if inliner.unresolved:
        reason = note("The schema refers to %(target)s, which is not in it.", target=min(inliner.unresolved))
        raise Refused(reason, field="schema")
    return inlined


def _decisions(tool: OutsideTool, given: Given) -> Given:
    """A form sends every setting again. Those left as they were say nothing of a field that has just been fetched."""
    stored = {parameter.name: parameter for parameter in tool.get_parameters()}

    def is_new(name: str, key: str, value: Any) -> bool:
        return key == "name" or name not in stored or value != getattr(stored[name], key)

    return [{key: value for key, value in each.items() if is_new(each["name"], key, value)} for each in given]


def _adjusted(parameters: list[Parameter], given: Given, *, known: list[Parameter] | None = None) -> list[Parameter]:
    """With an editor's settings. Once `known` is given, a name that is neither there nor here is a mistake."""
    by_name = {parameter.name: parameter for parameter in parameters}
    for values in given:
        if parameter := by_name.get(name := values.get("name", "")):
            if not (known is not None and parameter.cascades):  # fetching has settled it
                if values.get("source", parameter.source) != parameter.source:
                    parameter = parameter.without_value()
                by_name[name] = replace(parameter, **{key: values[key] for key in SETTINGS if key in values})
            for key in values.keys() - SETTINGS:
                if known is None and values[key] != getattr(parameter, key):
                    raise BadParameter(name, key, note("This cannot change: %(setting)s.", setting=key))
        elif known is not None and all(parameter.name != name for parameter in known):
            raise BadParameter(name, "name", note("Choose among: %(choices)s.", choices=", ".join(by_name)))
    return list(by_name.values())

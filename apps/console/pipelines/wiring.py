"""The drawing on a pipeline's page: where its tools come from, and who calls them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.agents.models import Assignment, lead_of
from apps.connectors.models import Connection, OutsideTool
from apps.console.boxes import Box, Lane
from apps.datasets.models import Node, State
from apps.pipelines.models import Pipeline


def lanes(pipeline: Pipeline) -> list[Lane]:
    return [*_nodes(pipeline), *_connections(pipeline), *_sub_pipelines(pipeline), *_released_scenarios(pipeline)]


def outputs(pipeline: Pipeline) -> list[Box]:
    return [*_lead(pipeline), *_doors(pipeline)]


def _nodes(pipeline: Pipeline) -> Iterator[Lane]:
    for node in pipeline.nodes.with_state():
        state = node.state
        kind = _("Node · %(package)s") % {"package": node.package_version or node.package}
        box = Box(node.slug, _detail(node, state), node.get_absolute_url(), str(state.label), state.tone, kind)
        outcome = _("The job fails") if node.on_error == Node.OnError.FAIL else _("The job is refused, unbilled")
        yield Lane(box, list(_inputs(node)), Box(outcome, kind=_("If an import fails")))


def _detail(node: Node, state: State) -> str:
    if node.current is None or state.tone == "bad":
        return str(node.explain(state) or "")
    return _("Version %(number)s, from %(file)s") % {"number": node.current.number, "file": node.current.file_name}


def _inputs(node: Node) -> Iterator[Box]:
    for watch in node.watches:
        box = Box(str(watch.feed.folder), watch.feed.source_file, kind=_("External folder"))
        trouble = State.SOURCE_FAILING if watch.is_blocking else State.OUTDATED
        yield replace(box, status=str(trouble.label), tone=trouble.tone) if watch.is_in_trouble else box
    accepts = ", ".join(node.package_version.accepts) if node.package_version else ""
    title = _("Uploads and attachments") if node.accepts_attachments else _("Uploads")
    yield Box(title, accepts, node.get_upload_url(), kind=_("Files"))


def _connections(pipeline: Pipeline) -> Iterator[Lane]:
    """One lane a connection: a server's thirty tools must not bury the nodes."""
    groups: dict[Connection | None, list[OutsideTool]] = defaultdict(list)
    for tool in OutsideTool.objects.filter(pipeline=pipeline).with_state():
        groups[tool.connection].append(tool)
    for connection, tools in groups.items():
        problem = next((f"{tool.name} — {why}" for tool in tools if (why := tool.why_not_serving())), "")
        source = Box(
            ", ".join(tool.name for tool in tools[:4]) + "…" * (len(tools) > 4),
            problem,
            tools[0].get_absolute_url()
            if len(tools) == 1
            else reverse("admin:connectors_outsidetool_pipeline", args=[pipeline.pk]),
            _("Needs attention") if problem else _("Serving"),
            "warn" if problem else "ok",
            " · ".join(dict.fromkeys(tool.get_kind_display() for tool in tools)),
        )
        yield Lane(source, [Box(connection.name, kind=_("Connection"))] if connection else ())


def _sub_pipelines(pipeline: Pipeline) -> Iterator[Lane]:
    for link in pipeline.sub_pipelines.select_related("target"):
        yield Lane(Box(link.name, link.target.name, link.get_absolute_url(), kind=_("Sub-pipeline")))


def _released_scenarios(pipeline: Pipeline) -> Iterator[Lane]:
    for scenario in pipeline.scenarios.select_related("current"):
        if scenario.current:
            detail = _("Version %(number)s") % {"number": scenario.current.number}
            status = _("Paused") if scenario.is_paused else ""
            yield Lane(Box(scenario.name, detail, scenario.get_absolute_url(), status, kind=_("Scenario")))


def _lead(pipeline: Pipeline) -> Iterator[Box]:
    if (assignment := lead_of(pipeline)) is None:
        return
    helpers = pipeline.assignments.filter(role=Assignment.Role.SUB_AGENT).select_related("agent__current")
    names = ", ".join(str(helper.agent) for helper in helpers)
    yield Box(
        str(assignment.agent),
        _("Delegates to %(agents)s.") % {"agents": names} if names else _("Answers in the chat."),
        reverse("admin:agents_agent_team", args=[pipeline.pk]),
        kind=_("Supervisor") if names else _("Agent"),
    )


def _doors(pipeline: Pipeline) -> Iterator[Box]:
    count = pipeline.teams.count()
    who = ngettext("Open to the editors and %(count)d team.", "Open to the editors and %(count)d teams.", count)
    detail = who % {"count": count} if count else _("Open to the editors only: the pipeline has no team.")
    yield Box(_("MCP and REST"), detail, "#connect", kind=_("Your own agent"))

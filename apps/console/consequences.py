"""What stops working when something is deleted, in sentences for the page that asks."""

from collections.abc import Callable, Iterable, Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.accounts.models import Team, User
from apps.agents.models import Assignment
from apps.datasets.models import Node
from apps.llm import usage
from apps.llm.models import Provider
from apps.llm.resolution import Resolver
from apps.oauth.models import Connection
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import take_snapshot
from apps.scenarios.format.document import Document
from apps.scenarios.models import Scenario

MOST_NAMES = 20


def without_team(team: Team) -> Iterator[str]:
    members = team.members.filter(is_active=True, is_superuser=False)
    for pipeline in team.edited_pipelines.all():
        if editors := _unless_editors(members, pipeline, team):
            yield _("%(people)s can no longer edit %(pipeline)s.") % {"people": _names(editors), "pipeline": pipeline}
    for pipeline in team.pipelines.all():
        others = pipeline.teams.exclude(pk=team.pk)
        if leaving := _unless_editors(members.exclude(teams__in=others), pipeline, team):
            yield _("%(people)s can no longer use %(pipeline)s.") % {"people": _names(leaving), "pipeline": pipeline}
        for node in Node.objects.filter(pipeline=pipeline).select_related("pipeline"):
            if writers := _writers_through(team, members, node):
                yield _("%(people)s can no longer update %(node)s.") % {"people": _names(writers), "node": node}


def without_provider(provider: Provider) -> Iterator[str]:
    if agents := [name for name, target in usage.uses(Resolver()) if target.provider == provider]:
        yield _("These agents no longer have a model, and stop answering: %(names)s.") % {"names": _names(agents)}


def without_pipeline(pipeline: Pipeline) -> Iterator[str]:
    yield _("Nothing answers at %(address)s any more.") % {"address": pipeline.mcp_url}
    if teams := pipeline.teams.all():
        yield _("These teams lose its tools: %(names)s.") % {"names": _names(teams)}
    yield from without_connections(Connection.objects.live().filter(pipeline=pipeline))


def without_connections(connections: QuerySet[Connection]) -> Iterator[str]:
    if people := User.objects.filter(connections__in=connections).distinct():
        yield _("The assistants of %(people)s are disconnected.") % {"people": _names(people)}


def without_source(pipeline: Pipeline, key: str) -> Iterator[str]:
    """For whatever offers tools: a node, an outside tool, a sub-pipeline or a scenario."""
    snapshot = take_snapshot(pipeline)
    if (source := next((source for source in snapshot.sources if source.key == key), None)) is None:
        return
    tools = _names(tool.name for tool in source.tools)
    if tools and source.is_public:
        yield _("Members and their assistants lose: %(tools)s.") % {"tools": tools}
    for assignment in pipeline.assignments.select_related("agent__current"):
        if tools and key in assignment.allowed_sources(snapshot):
            yield _("The agent %(agent)s loses: %(tools)s.") % {"agent": assignment.agent, "tools": tools}
    yield from _stopped_scenarios(pipeline, lambda document: source.name in document.allowed_connectors)


def without_scenario(scenario: Scenario) -> Iterator[str]:
    yield from without_source(scenario.pipeline, scenario.source_key)
    if scenario.current and (reviewed := scenario.current.document.reviewed_tools):
        yield _("It no longer puts these tools under review: %(tools)s.") % {"tools": _names(reviewed)}


def without_agent(assignment: Assignment) -> Iterator[str]:
    pipeline, key = assignment.pipeline, assignment.agent.key
    if assignment.is_lead:
        yield _("No agent answers in the chat of %(pipeline)s any more.") % {"pipeline": pipeline}
    elif assignment.role == Assignment.Role.SUB_AGENT:
        yield _("The answering agent can no longer delegate to it.")
    yield from _stopped_scenarios(pipeline, lambda document: any(job.role_id == key for job in document.jobs))


def _unless_editors(people: QuerySet[User], pipeline: Pipeline, team: Team) -> QuerySet[User]:
    """Less those who edit the pipeline even without the team."""
    return people.exclude(edited_pipelines=pipeline).exclude(teams__in=pipeline.editor_teams.exclude(pk=team.pk))


def _writers_through(team: Team, members: QuerySet[User], node: Node) -> QuerySet[User]:
    """Those whose right to write needs the team: it holds the right, or it is their only way into the pipeline."""
    others = node.pipeline.teams.exclude(pk=team.pk)
    named = members.filter(pk__in=node.writer_users.all())
    writers = members if node.writer_teams.contains(team) else named
    writers = _unless_editors(writers.exclude(pk__in=named.filter(teams__in=others)), node.pipeline, team)
    return writers.exclude(teams__in=node.writer_teams.exclude(pk=team.pk))


def _stopped_scenarios(pipeline: Pipeline, needs_it: Callable[[Document], bool]) -> Iterator[str]:
    for scenario in pipeline.scenarios.select_related("current"):
        if scenario.current and needs_it(scenario.current.document):
            yield _("The scenario %(scenario)s can no longer run.") % {"scenario": scenario}


def _names(things: Iterable[object]) -> str:
    names = sorted(map(str, things))
    shown = ", ".join(names[:MOST_NAMES])
    if len(names) <= MOST_NAMES:
        return shown
    return _("%(names)s and %(count)s more") % {"names": shown, "count": len(names) - MOST_NAMES}

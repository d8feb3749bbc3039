"""A pipeline's agents and sub-pipelines, for its editors."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.agents import services
from apps.agents.models import Agent, AgentVersion, Assignment
from apps.console import consequences
from apps.console.admin_base import edited_pipeline
from apps.console.agents.forms import AgentForm, FolderAgentForm, PlaceForm, SubPipelineForm
from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import locked_when_posted
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.core.notes import Note
from apps.jobs import sub_pipelines
from apps.jobs.models import SubPipeline, Usage
from apps.llm.cautions import cautions
from apps.llm.models import CatalogueModel, Provider
from apps.llm.prices import why_unpriced
from apps.llm.resolution import Resolver
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot, take_snapshot

Part = TypeVar("Part", Assignment, SubPipeline)


class Teammate(NamedTuple):
    """As its draft has it, if it has one."""

    assignment: Assignment
    version: AgentVersion
    is_lead: bool
    role: str
    model: str
    tools: list[str]
    problems: list[Note]


def team(request: HttpRequest, pk: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pk)
    snapshot = take_snapshot(pipeline)
    assignments = pipeline.assignments.select_related("agent__current", "draft__version")
    places = {each: each.place(with_drafts=True) for each in assignments}
    has_sub_agents = any(place.is_sub_agent for place in places.values())
    leads_first = sorted(places, key=lambda each: not places[each].is_lead)
    return _render(
        request,
        "team",
        title=pipeline.name,
        pipeline=pipeline,
        team=[_teammate(each, snapshot, has_sub_agents=has_sub_agents) for each in leads_first],
        sub_pipelines=pipeline.sub_pipelines.select_related("target"),
        has_folder_agents=Agent.objects.offered_to(pipeline).exclude(assignments__pipeline=pipeline).exists(),
        has_provider=Provider.objects.exists(),
        is_administrator=actor_of(request).is_administrator,
    )


def create(request: HttpRequest, pk: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pk)
    return _edit(
        request,
        pipeline,
        AgentForm(request.POST or None, pipeline),
        lambda values: services.create_agent(actor=actor_of(request), pipeline=pipeline, draft=True, **values),
        title=_("Add an agent"),
    )


def attach(request: HttpRequest, pk: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pk)
    return _edit(
        request,
        pipeline,
        FolderAgentForm(request.POST or None, pipeline),
        lambda values: services.attach_agent(actor=actor_of(request), pipeline=pipeline, draft=True, **values),
        title=_("Add an agent from a folder"),
    )


@locked_when_posted
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    assignment = _part(request, Assignment, pk)
    pipeline, agent, data = assignment.pipeline, assignment.agent, request.POST or None
    number = request.GET.get("from", "")
    start = agent.versions.filter(number=int(number)).first() if number.isdecimal() and len(number) < 10 else None
    return _edit(
        request,
        pipeline,
        PlaceForm(data, pipeline, assignment)
        if agent.folder_id
        else AgentForm(data, pipeline, assignment, start or assignment.version(with_drafts=True)),
        lambda values: services.change_agent(actor=actor, assignment=assignment, draft=True, **values),
        title=str(agent),
        agent=agent,
        assignment=assignment,
    )


def remove(request: HttpRequest, pk: int) -> HttpResponse:
    assignment = _part(request, Assignment, pk)
    return _remove(
        request,
        assignment,
        lambda: services.remove_agent(actor=actor_of(request), assignment=assignment),
        name=assignment.agent,
        consequences=list(consequences.without_agent(assignment)),
        fate=_("It leaves this pipeline, and stays in its folder.")
        if assignment.agent.folder_id
        else _("It is deleted with all its versions. Past jobs keep their traces."),
    )


def add_sub_pipeline(request: HttpRequest, pk: int) -> HttpResponse:
    actor, pipeline = actor_of(request), edited_pipeline(request, pk)
    return _edit(
        request,
        pipeline,
        SubPipelineForm(request.POST or None, SubPipeline(pipeline=pipeline), actor),
        lambda values: sub_pipelines.add_sub_pipeline(actor=actor, pipeline=pipeline, **values),
        template="sub_pipeline",
        title=_("Add a sub-pipeline"),
    )


@locked_when_posted
def edit_sub_pipeline(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    link = _part(request, SubPipeline, pk)
    return _edit(
        request,
        link.pipeline,
        SubPipelineForm(request.POST or None, link, actor),
        lambda values: sub_pipelines.change_sub_pipeline(actor=actor, link=link, **values),
        template="sub_pipeline",
        title=link.name,
    )


def remove_sub_pipeline(request: HttpRequest, pk: int) -> HttpResponse:
    link = _part(request, SubPipeline, pk)
    return _remove(
        request,
        link,
        lambda: sub_pipelines.remove_sub_pipeline(actor=actor_of(request), link=link),
        name=link.name,
        consequences=list(consequences.without_source(link.pipeline, link.source_key)),
    )


def usage(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """Of one pipeline, or of all those that the user edits."""
    pipeline = None if pk is None else edited_pipeline(request, pk)
    pipelines = [pipeline] if pipeline else Pipeline.objects.editable_by(actor_of(request))
    months = Usage.objects.filter(pipeline__in=pipelines).select_related("pipeline")
    title = pipeline.name if pipeline else _("Usage and cost")
    return _render(request, "usage", title=title, pipeline=pipeline, months=months, opts=Agent._meta)


def _part(request: HttpRequest, model: type[Part], pk: int) -> Part:
    return get_object_or_404(model, pipeline__in=Pipeline.objects.editable_by(actor_of(request)), pk=pk)


def _render(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, f"console/agents/{template}.html", admin.site.each_context(request) | context)


def _edit(
    request: HttpRequest,
    pipeline: Pipeline,
    form: forms.BaseForm,
    save: Callable[[dict[str, Any]], object],
    *,
    template: str = "agent",
    **context: Any,
) -> HttpResponse:
    if form.is_valid():
        with refusal_on(form):
            save(form.cleaned_data)
            messages.success(request, _("Saved. Try it in the test panel."))
            return redirect("admin:agents_agent_team", pipeline.pk)
    model_names = CatalogueModel.objects.listed().filter(supports_tools=True).values_list("name", flat=True)
    if isinstance(form, AgentForm) and not form.is_bound:
        context |= {"cautions": cautions(form.choice), "unpriced": why_unpriced(form.choice)}
    return _render(request, template, pipeline=pipeline, form=form, model_names=model_names, **context)


def _remove(
    request: HttpRequest, part: Part, remove: Callable[[], None], *, name: object, **context: Any
) -> HttpResponse:
    pipeline = part.pipeline
    if request.method != "POST":
        title = _("Remove %(name)s?") % {"name": name}
        return _render(request, "remove", title=title, pipeline=pipeline, back=part.get_absolute_url(), **context)
    try:
        remove()
        messages.success(request, _("Removed."))
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:agents_agent_team", pipeline.pk)


def _teammate(assignment: Assignment, pipeline: Snapshot, *, has_sub_agents: bool) -> Teammate:
    place, version = assignment.place(with_drafts=True), assignment.version(with_drafts=True)
    allowed = assignment.allowed_sources(pipeline, with_drafts=True)
    problem = assignment.agent.why_not_running_in(assignment.pipeline)
    roles = {
        Assignment.Role.LEAD.value: _("Supervisor") if has_sub_agents else _("Answers the messages"),
        Assignment.Role.SUB_AGENT.value: _("Sub-agent"),
    }
    tools = [name for name, (source, _tool) in pipeline.routes.items() if source.key in allowed]
    role, model = roles.get(place.role, place.get_role_display()), Resolver().target(version.choice()).model
    return Teammate(
        assignment, version, place.is_lead, role, model, tools, [problem] if problem else version.warnings()
    )

"""The pages on which scenarios are written, released, started and moved between pipelines."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from apps.console.admin_base import edited_pipeline
from apps.console.forms.stamps import locked_when_posted, posted
from apps.console.scenarios.composing import example_step, starting_with
from apps.console.scenarios.drawing import draw
from apps.console.scenarios.forms import ImportForm, SettingsForm, StartForm, Writing
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.pipelines.snapshot import take_snapshot
from apps.scenarios import versions
from apps.scenarios.format.faults import Faulty
from apps.scenarios.models import Draft, Scenario
from apps.scenarios.planning import dry_run, plan_of
from apps.scenarios.runs import start_run
from apps.scenarios.transfer.exporting import export_package
from apps.scenarios.transfer.importing import import_package
from apps.scenarios.validation import obstacles

View = Callable[..., HttpResponse]

RECENT_RUNS = 10
with_form = require_http_methods(["GET", "HEAD", "POST"])


def scenario_view(view: View) -> View:
    """Give the view its scenario, if the user edits it. A refusal shows on the scenario's page."""

    @wraps(view)
    def wrapper(request: HttpRequest, object_id: int, **arguments: Any) -> HttpResponse:
        scenario = get_object_or_404(Scenario.objects.editable_by(actor_of(request)), pk=object_id)
        try:
            return view(request, scenario, **arguments)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(scenario)

    return wrapper


def page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, f"console/scenarios/{template}.html", admin.site.each_context(request) | context)


@require_safe
def of_pipeline(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pipeline_id)
    scenarios = list(pipeline.scenarios.select_related("current").prefetch_related("drafts"))
    return page(
        request,
        "pipeline",
        title=pipeline.name,
        pipeline=pipeline,
        scenarios=scenarios,
        has_releases=any(scenario.current for scenario in scenarios),
        runs=pipeline.runs.select_related("scenario", "release")[:RECENT_RUNS],
    )


@with_form
def new_scenario(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pipeline_id)
    snapshot = take_snapshot(pipeline)
    writing = Writing(request, pipeline, snapshot, starting_with(example_step(snapshot), pipeline), is_new=True)
    faults = []
    if (source := writing.text_to_save()) is not None:
        try:
            return redirect(versions.create_draft(actor=actor_of(request), pipeline=pipeline, source=source))
        except Faulty as faulty:
            faults = faulty.faults
    return page(request, "draft", title=_("New scenario"), faults=faults, **writing.context())


@with_form
@locked_when_posted
@scenario_view
def overview(request: HttpRequest, scenario: Scenario) -> HttpResponse:
    form = SettingsForm(posted(request), instance=scenario)
    if form.is_valid():
        versions.change_scenario(actor=actor_of(request), scenario=scenario, **form.cleaned_data)
        messages.success(request, _("The settings are saved."))
        return redirect(scenario)
    document = scenario.current.document if scenario.current else None
    return page(
        request,
        "scenario",
        title=scenario.name,
        pipeline=scenario.pipeline,
        scenario=scenario,
        document=document,
        drawing=document and draw(document),
        faults=obstacles(scenario.pipeline, document) if document else [],
        releases=scenario.releases.defer("source", "canonical"),
        runs=scenario.runs.select_related("release")[:RECENT_RUNS],
        form=form,
    )


@with_form
@locked_when_posted
@scenario_view
def edit_draft(request: HttpRequest, scenario: Scenario, draft_id: int) -> HttpResponse:
    actor, draft = actor_of(request), get_object_or_404(scenario.drafts, pk=draft_id)
    writing = Writing(request, scenario.pipeline, take_snapshot(scenario.pipeline), draft.source, is_new=False)
    if (source := writing.text_to_save()) is not None:
        try:
            versions.change_draft(actor=actor, draft=draft, source=source)
            return _release(request, draft) if "release" in request.POST else redirect(draft)
        except Refused as refusal:
            writing.form.add_error(None, str(refusal))
    checked = dry_run(actor=actor, pipeline=scenario.pipeline, source=draft.source, key=scenario.key)
    return page(
        request,
        "draft",
        title=str(draft),
        scenario=scenario,
        draft=draft,
        faults=checked.faults,
        sha256=checked.sha256,
        plan=checked.plan,
        drawing=checked.document and draw(checked.document),
        **writing.context(),
    )


def _release(request: HttpRequest, draft: Draft) -> HttpResponse:
    """The button belongs to the text's form: what was typed since the last check is saved, but is not released."""
    try:
        release = versions.release_draft(actor=actor_of(request), draft=draft, sha256=request.POST["release"])
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect(draft)
    messages.success(request, _("Version %(number)s is released: new runs use it.") % {"number": release.number})
    return redirect(release.scenario)


@require_POST
@scenario_view
def discard_draft(request: HttpRequest, scenario: Scenario, draft_id: int) -> HttpResponse:
    versions.discard_draft(actor=actor_of(request), draft=get_object_or_404(scenario.drafts, pk=draft_id))
    messages.success(request, _("The draft is discarded."))
    return redirect(scenario)


@require_safe
@scenario_view
def show_release(request: HttpRequest, scenario: Scenario, number: int) -> HttpResponse:
    release = get_object_or_404(scenario.releases, number=number)
    return page(
        request,
        "release",
        title=str(release),
        pipeline=scenario.pipeline,
        scenario=scenario,
        release=release,
        newer=scenario.releases.filter(number__gt=number, is_withdrawn=False).values_list("number", flat=True)[::-1],
        drawing=draw(release.document),
        plan=plan_of(release.document),
    )


@require_POST
@scenario_view
def restore(request: HttpRequest, scenario: Scenario, number: int) -> HttpResponse:
    versions.restore_release(actor=actor_of(request), release=get_object_or_404(scenario.releases, number=number))
    messages.success(request, _("Version %(number)s is restored: new runs use it.") % {"number": number})
    return redirect(scenario)


@require_POST
@scenario_view
def copy_to_draft(request: HttpRequest, scenario: Scenario, number: int) -> HttpResponse:
    source = get_object_or_404(scenario.releases, number=number).source
    return redirect(versions.create_draft(actor=actor_of(request), pipeline=scenario.pipeline, source=source))


@with_form
@scenario_view
def start(request: HttpRequest, scenario: Scenario) -> HttpResponse:
    if reason := scenario.why_not_starting():
        raise Refused(reason)
    assert scenario.current is not None
    starting, error = StartForm(scenario.current, posted(request)), ""
    if starting.form.is_valid():
        try:
            return redirect(start_run(actor=actor_of(request), scenario=scenario, **starting.values()))
        except Refused as refusal:
            error = str(refusal)
    context = {"pipeline": scenario.pipeline, "scenario": scenario, "form": starting.form}
    return page(request, "start", title=_("Start a run"), error=error, **context)


@require_safe
def export(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pipeline_id)
    try:
        package = export_package(actor=actor_of(request), pipeline=pipeline, keys=request.GET.getlist("scenario"))
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("admin:scenarios_scenario_pipeline", pipeline.pk)
    headers = {"Content-Disposition": content_disposition_header(True, f"{pipeline.slug}-scenarios.json")}
    return JsonResponse(package, json_dumps_params={"indent": 2, "ensure_ascii": False}, headers=headers)


@with_form
def take_in(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    pipeline, imported = edited_pipeline(request, pipeline_id), None
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        try:
            imported = import_package(actor=actor_of(request), pipeline=pipeline, file=form.cleaned_data["file"])
        except Refused as refusal:
            form.add_error("file", str(refusal))
    return page(request, "import", title=_("Import scenarios"), pipeline=pipeline, form=form, imported=imported)

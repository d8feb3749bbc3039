"""What scenarios put on the pages that all share."""

from collections.abc import Iterator

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.console.chat.extensions import chat_panels
from apps.console.extensions import Box, Lane, Link, Panel, home_attention, pipeline_lanes, pipeline_tabs
from apps.console.scenarios.drawing import TONES
from apps.core.actors import actor_of
from apps.jobs.models import Conversation
from apps.pipelines.models import Pipeline
from apps.pipelines.readers import Reader
from apps.scenarios.models import Intake, Review, Run

MAX_SHOWN = 20


@home_attention.add(15)
def runs_needing_someone(request: HttpRequest) -> Iterator[Box]:
    actor = actor_of(request)
    for run in Run.objects.editable_by(actor).filter(needs_repair=True).select_related("scenario")[:MAX_SHOWN]:
        detail = _("Something that it did could not be undone.")
        yield Box(f"{run} · {run.scenario}", detail, run.get_absolute_url(), _("Not undone"), "bad")
    asked = Review.objects.open().editable_by(actor).select_related("step__run__scenario", "step__run__release")
    for review in asked[:MAX_SHOWN]:
        run, status = review.step.run, review.get_kind_display()
        yield Box(f"{run} · {run.scenario}", review.step.spec.label, run.get_absolute_url(), status, "warn")


@pipeline_tabs.add(40)
def tab(request: HttpRequest, pipeline: Pipeline) -> Iterator[Link]:
    yield Link(_("Scenarios"), reverse("admin:scenarios_scenario_pipeline", args=[pipeline.pk]))


@pipeline_lanes.add(80)
def released_scenarios(request: HttpRequest, pipeline: Pipeline) -> Iterator[Lane]:
    for scenario in pipeline.scenarios.select_related("current"):
        if scenario.current:
            detail = _("Version %(number)s") % {"number": scenario.current.number}
            status = _("Paused") if scenario.is_paused else ""
            yield Lane(Box(scenario.name, detail, scenario.get_absolute_url(), status, kind=_("Scenario")))


@chat_panels.add()
def in_conversation(request: HttpRequest, conversation: Conversation) -> Iterator[Panel]:
    """What the server has recorded, which the person can trust whatever the model says."""
    runs = Run.objects.visible_to(actor_of(request)).filter(conversation_id=str(conversation.pk))
    reader = Reader(actor_of(request))
    for run in runs.select_related("scenario", "release").prefetch_related("steps").order_by("pk"):
        context = {"run": run.seen_by(reader), "tone": TONES.get(run.status, ""), "is_pending": not run.has_ended}
        yield Panel("console/scenarios/chat_run.html", {**context, "is_editor": reader.edits(run.pipeline_id)})
    for intake in Intake.objects.filter(conversation=conversation.pk, run=None).select_related("scenario__current"):
        if intake.scenario.current:
            phases = intake.scenario.current.document.phases
            yield Panel("console/scenarios/chat_phases.html", {"intake": intake, "phases": phases})

"""Scenarios in the chat: what the server has recorded, which the person can trust whatever the model says."""

from collections.abc import Iterator
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.console.boxes import Panel
from apps.console.run_badges import TONES
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.jobs.models import Conversation
from apps.pipelines.readers import Reader
from apps.scenarios.models import Intake, Run
from apps.scenarios.runs import cancel_run


def in_conversation(request: HttpRequest, conversation: Conversation) -> Iterator[Panel]:
    """What stands under the last answer. It is refreshed while a panel's context has `is_pending`."""
    runs = Run.objects.visible_to(actor_of(request)).filter(conversation_id=str(conversation.pk))
    reader = Reader(actor_of(request))
    is_editor = reader.edits(conversation.pipeline_id)
    for run in runs.select_related("scenario", "release").prefetch_related("steps").order_by("pk"):
        context = {"run": run.seen_by(reader), "tone": TONES.get(run.status, ""), "is_pending": not run.has_ended}
        yield Panel("console/scenarios/chat_run.html", {**context, "is_editor": is_editor})
    for intake in Intake.objects.filter(conversation=conversation.pk, run=None).select_related("scenario__current"):
        if intake.scenario.current:
            phases = intake.scenario.current.document.phases
            # A later phase's quote is for values that have been changed since.
            done = [phase.id for phase in phases[: intake.phases_done]]
            quotes = intake.scenario.quotes.filter(conversation=conversation.pk, phase__in=done)
            shown = [quote for quote in quotes if quote.is_public or is_editor]
            yield Panel("console/scenarios/chat_phases.html", {"intake": intake, "phases": phases, "quotes": shown})


@login_required
@require_POST
def cancel(request: HttpRequest, pk: UUID, run_id: int) -> HttpResponse:
    actor = actor_of(request)
    conversation = get_object_or_404(Conversation.objects.owned_by(actor), pk=pk)
    run = get_object_or_404(Run.objects.visible_to(actor), conversation_id=str(pk), pk=run_id)
    try:
        cancel_run(actor=actor, run=run)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(conversation)

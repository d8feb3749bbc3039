"""What stands under a conversation's last answer. It is refreshed while a panel's context has `is_pending`."""

from collections.abc import Iterator

from django.http import HttpRequest

from apps.console.boxes import Panel
from apps.console.scenarios.drawing import TONES
from apps.core.actors import actor_of
from apps.jobs.models import Conversation
from apps.pipelines.readers import Reader
from apps.scenarios.models import Intake, Run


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

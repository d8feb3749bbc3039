"""Publishing an agent's draft, or discarding it."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.agents import services
from apps.agents.models import AgentDraft, Assignment
from apps.console.forms.stamps import locked_when_posted, require_seal, seal
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.pipelines.models import Pipeline


def seal_of(draft: AgentDraft | None) -> str:
    return seal(draft and (draft.version_id, draft.settings()))


@require_POST
def publish(request: HttpRequest, pk: int) -> HttpResponse:
    return _decide(request, pk, services.publish_agent, _("Published."))


@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    return _decide(request, pk, services.discard_draft, _("The draft is discarded."))


@locked_when_posted
def _decide(request: HttpRequest, pk: int, service: Callable[..., Assignment], done: str) -> HttpResponse:
    actor = actor_of(request)
    assignment = get_object_or_404(Assignment, pipeline__in=Pipeline.objects.editable_by(actor), pk=pk)
    try:
        require_seal(request, seal_of(assignment.get_draft()))
        service(actor=actor, assignment=assignment)
        messages.success(request, done)
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("admin:agents_agent_team", assignment.pipeline_id)

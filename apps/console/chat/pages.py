"""What the chat and the analysis of documents share."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from apps.agents.models import AgentDraft, Assignment, lead_of
from apps.core.actors import Actor, actor_of
from apps.jobs.models import Job
from apps.jobs.models.jobs import JobQuerySet
from apps.llm.models import Provider
from apps.pipelines.models import Pipeline
from apps.pipelines.readers import Reader


def visible_pipeline(request: HttpRequest, slug: str) -> Pipeline:
    return get_object_or_404(Pipeline.objects.visible_to(actor_of(request)), slug=slug)


def agent_to_test(pipeline: Pipeline, key: str | None) -> Assignment | None:
    """The one with this id; or else the one that answers, once the drafts are published; or else any."""
    chosen = pipeline.assignments.filter(agent__key=key).first() if key and key.isprintable() else None
    return chosen or lead_of(pipeline, with_drafts=True) or pipeline.assignments.first()


def readiness(request: HttpRequest, pipeline: Pipeline, lead: Assignment | None) -> dict[str, Any]:
    """What console/chat/unready.html needs, and whether to show it."""
    actor, has_provider = actor_of(request), Provider.objects.exists()
    return {
        "pipeline": pipeline,
        "lead": lead,
        "drafts": AgentDraft.objects.filter(assignment__pipeline=pipeline).order_by("assignment"),
        "has_provider": has_provider,
        "can_answer": has_provider and lead is not None,
        "is_editor": pipeline.is_editable_by(actor),
        "is_administrator": actor.is_administrator,
    }


def to_show(jobs: JobQuerySet, actor: Actor) -> list[Job]:
    """Oldest first, with all that console/chat/answer.html reads."""
    reader, found = Reader(actor), jobs.order_by("pk").with_file_names().prefetch_related("steps")
    return [job.seen_by(reader) for job in found]

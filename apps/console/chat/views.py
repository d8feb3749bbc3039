"""The chat, and the editor's test panel, which is the same page on a conversation marked as a test."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from apps.agents.models import Place, lead_of
from apps.console.chat.forms import MessageForm, TestMessageForm
from apps.console.chat.pages import agent_to_test, readiness, to_show, visible_pipeline
from apps.console.forms.refusals import refusal_on
from apps.console.scenarios.cards import in_conversation
from apps.core.actors import Actor, actor_of
from apps.datasets.models import Node
from apps.jobs import services
from apps.jobs.models import Conversation, Job
from apps.pipelines.models import Pipeline
from apps.sandbox.config import MB

LISTED_CONVERSATIONS = 100


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def start(request: HttpRequest, slug: str, *, is_test: bool) -> HttpResponse:
    pipeline = visible_pipeline(request, slug)
    return _page(request, services.new_conversation(actor=actor_of(request), pipeline=pipeline, is_test=is_test))


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def go_on(request: HttpRequest, pk: UUID) -> HttpResponse:
    return _page(request, _own(request, pk))


@login_required
@require_POST
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = _own(request, pk)
    services.delete_conversation(actor=actor_of(request), conversation=conversation)
    return redirect(_start_url(conversation))


@login_required
@require_POST
def stop(request: HttpRequest, pk: UUID) -> HttpResponse:
    conversation = _own(request, pk)
    for job in Job.objects.pending().filter(conversation=conversation):
        services.stop_job(actor=actor_of(request), job=job)
    return redirect(conversation)


def _own(request: HttpRequest, pk: UUID) -> Conversation:
    return get_object_or_404(Conversation.objects.owned_by(actor_of(request)).select_related("pipeline"), pk=pk)


def _start_url(conversation: Conversation) -> str:
    return reverse("chat:test" if conversation.is_test else "chat:chat", args=[conversation.pipeline.slug])


def _page(request: HttpRequest, conversation: Conversation) -> HttpResponse:
    actor, pipeline, is_test = actor_of(request), conversation.pipeline, conversation.is_test
    jobs = Job.objects.filter(conversation=conversation.pk)
    last = jobs.values("arguments", "agent").first() or {}
    lead = agent_to_test(pipeline, last.get("agent") or request.GET.get("agent")) if is_test else lead_of(pipeline)
    form_class, initial = TestMessageForm if is_test else MessageForm, {"agent": lead.agent.key if lead else ""}
    if request.method == "POST":
        form = form_class(pipeline, actor, request.POST, request.FILES, initial=initial)
        if form.is_valid():
            with refusal_on(form):
                values = {**form.launch_values(), "attachments": form.cleaned_data["files"]}
                services.launch_job(actor=actor, pipeline=pipeline, conversation=conversation, **values)
                return redirect(conversation)
    else:
        form = form_class(pipeline, actor, initial=initial, last_arguments=last.get("arguments"))

    # While it follows an answer, the page's script asks only for the latest messages.
    first = request.GET.get("from", "")
    shown = to_show(jobs.filter(pk__gte=int(first)) if first.isdecimal() and len(first) < 19 else jobs, actor)
    is_started = not conversation._state.adding
    panels = list(in_conversation(request, conversation)) if is_started else []
    context: dict[str, Any] = readiness(request, pipeline, lead) | {
        "title": _("Test panel: %(pipeline)s") % {"pipeline": pipeline} if is_test else pipeline.name,
        "conversation": conversation if is_started else None,
        "conversations": pipeline.conversations.owned_by(actor).filter(is_test=is_test)[:LISTED_CONVERSATIONS],
        "start_url": _start_url(conversation),
        "is_test": is_test,
        "jobs": shown,
        "is_waiting": any(not job.has_ended for job in shown),
        "panels": panels,
        "has_pending_panel": any(panel.context.get("is_pending") for panel in panels),
        "form": form,
        "max_mb": (max_mb := settings.HNS_SANDBOX.limits.max_file_mb),
        "max_bytes": max_mb * MB,
    }
    if lead and "from" not in request.GET:
        nodes = _nodes(actor, pipeline, lead.place(with_drafts=is_test))
        context["agent"] = lead.version(with_drafts=is_test)
        context["nodes"] = [node for node in nodes if node["is_used"]]
        context["replaceable"] = [] if is_test else [node for node in nodes if node["accepts"]]
    return render(request, "console/chat/chat.html", context)


def _nodes(actor: Actor, pipeline: Pipeline, lead: Place) -> list[dict[str, Any]]:
    """The data that a conversation may rest on, and the files that this person may attach to replace it."""
    return [
        {
            "title": (node.package_version and node.package_version.title) or node.slug,
            "version": node.current,
            "is_used": node.is_public and (lead.uses_public_sources or node.source_key in lead.sources),
            "accepts": node.patterns_for(actor) if node.accepts_attachments else [],
            "is_always_held": node.would_hold(is_suspicious=False),
        }
        for node in Node.objects.filter(pipeline=pipeline).select_related("current", "package_version")
    ]

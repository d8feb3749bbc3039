"""Analysing many documents at once."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.db.models import Count, Max
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from apps.agents.models import lead_of
from apps.console.chat.forms import DocumentsForm
from apps.console.chat.pages import readiness, to_show, visible_pipeline
from apps.console.chat.workbook import answers_workbook
from apps.console.forms.refusals import refusal_on
from apps.core.actors import actor_of
from apps.jobs import services
from apps.jobs.models import Job
from apps.pipelines.models import Pipeline

LISTED_BATCHES = 20


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def documents(request: HttpRequest, slug: str) -> HttpResponse:
    actor, pipeline = actor_of(request), visible_pipeline(request, slug)
    form = DocumentsForm(pipeline, actor, *([request.POST, request.FILES] if request.method == "POST" else []))
    if form.is_valid():
        with refusal_on(form):
            values = {**form.launch_values(), "documents": form.cleaned_data["files"]}
            return redirect("chat:batch", slug, services.launch_batch(actor=actor, pipeline=pipeline, **values))
    own = pipeline.jobs.filter(user__in=actor.user_ids, batch__isnull=False)
    batches = own.values("batch", "prompt").annotate(at=Max("created_at"), count=Count("pk")).order_by("-at")
    context = {"title": _("Analyse documents"), "form": form, "batches": batches[:LISTED_BATCHES]}
    return render(request, "console/chat/documents.html", readiness(request, pipeline, lead_of(pipeline)) | context)


@login_required
@never_cache
@require_safe
def batch(request: HttpRequest, slug: str, batch: UUID) -> HttpResponse:
    pipeline = visible_pipeline(request, slug)
    jobs = _jobs(request, pipeline, batch)
    ended = sum(job.has_ended for job in jobs)
    context = {"title": _("Analysis of documents"), "pipeline": pipeline, "batch": batch, "jobs": jobs, "ended": ended}
    return render(request, "console/chat/batch.html", context)


@login_required
@never_cache
@require_safe
def workbook(request: HttpRequest, slug: str, batch: UUID) -> FileResponse:
    jobs = _jobs(request, visible_pipeline(request, slug), batch)
    return FileResponse(answers_workbook(jobs), as_attachment=True, filename=f"{slug}-{jobs[0].pk}.xlsx")


@login_required
@require_POST
def stop(request: HttpRequest, slug: str, batch: UUID) -> HttpResponse:
    # The last first: each job that ends lets a waiting one start.
    for job in reversed(_jobs(request, visible_pipeline(request, slug), batch)):
        services.stop_job(actor=actor_of(request), job=job)
    return redirect("chat:batch", slug, batch)


def _jobs(request: HttpRequest, pipeline: Pipeline, batch: UUID) -> list[Job]:
    actor = actor_of(request)
    if not (jobs := to_show(Job.objects.visible_to(actor).filter(pipeline=pipeline, batch=batch), actor)):
        raise Http404
    return jobs

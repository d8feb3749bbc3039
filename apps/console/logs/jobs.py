from typing import Any

from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import truncatechars
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.console.admin_base import LogAdmin
from apps.console.logs.calls import PipelineFilter
from apps.console.run_badges import run_badge
from apps.core.actors import actor_of
from apps.jobs.models import Job
from apps.pipelines.models import Pipeline
from apps.pipelines.readers import Reader
from apps.scenarios.models import Run


@admin.register(Job)
class JobAdmin(LogAdmin):
    open_to_editors = True
    position = 20
    introduction = _("Each launch of a pipeline, with its trace.")
    list_display = ["job", "created_at", "pipeline", "user", "kind", "asked", "state"]
    list_select_related = ["pipeline", "user"]
    list_filter = [PipelineFilter, "result", "kind"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        # Not `visible_to`: a trace shows the scripts' logs, which a member may not read even in their own job.
        jobs: QuerySet[Job] = Job.objects.filter(pipeline__in=Pipeline.objects.editable_by(actor_of(request)))
        return jobs.prefetch_related(Prefetch("runs", Run.objects.only("launch", "status", "needs_repair")))

    @admin.display(description=_("job"))
    def job(self, job: Job) -> str:
        return str(job)

    @admin.display(description=_("message"))
    def asked(self, job: Job) -> str | None:
        if job.is_erased:
            return str(_("Its conversation was deleted."))
        return None if job.prompt_consulted else truncatechars(job.prompt, 80)  # its page shows it to those who may

    @admin.display(description=_("status"))
    def state(self, job: Job) -> str:
        if run := _run_of(job):
            return format_html('{} <a href="{}">{}</a>', run_badge(run), run.get_absolute_url(), run)
        return format_html('<span class="badge {}">{}</span>', job.status.value, job.status.label)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        job = self.find(request, object_id)
        return self.page(
            request,
            "console/job.html",
            title=str(job),
            job=job.seen_by(Reader(actor_of(request))),
            state=self.state(job),
        )


def _run_of(job: Job) -> Run | None:
    """A job that only starts a scenario stands as its run does."""
    return next(iter(job.runs.all()), None)

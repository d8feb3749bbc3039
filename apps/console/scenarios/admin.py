from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from apps.console import consequences
from apps.console.admin_base import LogAdmin, Section, ServiceAdmin
from apps.console.boxes import badge
from apps.console.logs.calls import PipelineFilter
from apps.console.run_badges import run_badge
from apps.console.scenarios import following, writing
from apps.core.actors import Actor, actor_of
from apps.scenarios import runs, versions
from apps.scenarios.models import Run, Scenario


@admin.register(Scenario)
class ScenarioAdmin(ServiceAdmin):
    open_to_editors = True
    section, position = Section.BUILD, 45
    introduction = _("Written plans that act on other systems. Add one from a pipeline’s Scenarios tab.")
    list_display = ["name", "key", "pipeline", "running"]
    list_select_related = ["pipeline", "current"]
    list_filter = [PipelineFilter]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Scenario]:
        return Scenario.objects.editable_by(actor_of(request))

    @admin.display(description=_("version"))
    def running(self, scenario: Scenario) -> str:
        if scenario.current is None:
            return badge("", str(_("Draft")))
        return badge("warn", str(_("Paused"))) if scenario.is_paused else badge("ok", f"v{scenario.current.number}")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # whoever finds a scenario here edits its pipeline

    has_delete_permission = has_change_permission

    def delete(self, actor: Actor, instance: Scenario) -> None:
        versions.delete_scenario(actor=actor, scenario=instance)

    def consequences(self, request: HttpRequest, instance: Scenario) -> Iterable[str]:
        return consequences.without_scenario(instance)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        # Django would load every step of every run to list it.
        counts = {str(Run._meta.verbose_name_plural): sum(scenario.runs.count() for scenario in objs)}
        return [str(scenario) for scenario in objs], counts, set(), []

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return writing.overview(request, self.find(request, object_id).pk)

    def get_urls(self) -> list[URLPattern]:
        of_pipeline, draft, release = (
            "pipeline/<int:pipeline_id>/",
            "<int:object_id>/drafts/<int:draft_id>/",
            "<int:object_id>/versions/<int:number>/",
        )
        return [
            self.route(of_pipeline, writing.of_pipeline, "pipeline"),
            self.route(f"{of_pipeline}new/", writing.new_scenario, "new"),
            self.route(f"{of_pipeline}export/", writing.export, "export"),
            self.route(f"{of_pipeline}import/", writing.take_in, "import"),
            self.route("<int:object_id>/start/", writing.start, "start"),
            self.route(draft, writing.edit_draft, "draft"),
            self.route(f"{draft}discard/", writing.discard_draft, "discard"),
            self.route(release, writing.show_release, "release"),
            self.route(f"{release}restore/", writing.restore, "restore"),
            self.route(f"{release}copy/", writing.copy_to_draft, "copy"),
            *super().get_urls(),
        ]


@admin.register(Run)
class RunAdmin(LogAdmin):
    open_to_editors = True
    position = 25
    introduction = _("Each run of a scenario, step by step.")
    list_display = ["run", "created_at", "pipeline", "scenario", "version", "started_by", "outcome"]
    list_select_related = ["pipeline", "scenario", "release"]
    list_filter = [PipelineFilter, "status", "needs_repair"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return Run.objects.editable_by(actor_of(request))

    @admin.display(description=_("run"))
    def run(self, run: Run) -> str:
        return str(run)

    @admin.display(description=_("version"))
    def version(self, run: Run) -> int:
        return run.release.number

    @admin.display(description=_("status"))
    def outcome(self, run: Run) -> str:
        return run_badge(run)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return following.show(request, self.find(request, object_id))

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:object_id>/decide/", following.decide, "decide"),
            self.route("<int:object_id>/cancel/", following.button(runs.cancel_run), "cancel"),
            self.route("<int:object_id>/retry/", following.button(runs.retry_compensations), "retry"),
            self.route("<int:object_id>/repaired/", following.button(runs.mark_repaired), "repaired"),
            *super().get_urls(),
        ]

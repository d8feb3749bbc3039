from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.console import consequences
from apps.console.admin_base import Checklist, Section, ServiceAdmin
from apps.console.pipelines import links, wiring
from apps.console.pipelines.charts import charts_of
from apps.core.actors import Actor, actor_of
from apps.jobs.models import SubPipeline
from apps.pipelines import services
from apps.pipelines.models import Pipeline, common_mcp_url
from apps.pipelines.sources import load_sources


class PipelineForm(forms.ModelForm[Pipeline]):
    class Meta:
        model = Pipeline
        fields = ["name", "slug", "instructions", "teams", "editors", "editor_teams"]
        widgets = {
            **dict.fromkeys(["teams", "editors", "editor_teams"], Checklist),
            "instructions": forms.Textarea({"rows": 5, "cols": 80}),
        }


@admin.register(Pipeline)
class PipelineAdmin(ServiceAdmin):
    open_to_editors = True
    section, position = Section.BUILD, 10
    introduction = _("A pipeline is what an agent connects to: its tools, who may call them, and one MCP address.")
    add_label = _("Create a pipeline")
    form = PipelineForm
    change_form_template = "console/pipelines/settings.html"
    list_display = ["overview", "address", "node_count", "team_names"]
    list_display_links = None
    search_fields = ["name", "slug"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Pipeline]:
        pipelines = Pipeline.objects.editable_by(actor_of(request))
        return pipelines.annotate(node_count=Count("nodes")).prefetch_related("teams").order_by("name")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # whoever finds a pipeline here is its editor

    def get_readonly_fields(self, request: HttpRequest, obj: Pipeline | None = None) -> list[str]:
        return ["slug"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Pipeline | None = None) -> Any:
        return PipelineForm.Meta.fields

    def get_form(self, request: HttpRequest, obj: Pipeline | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj and not actor_of(request).is_administrator:
            for name, known in obj.people_known_to(actor_of(request)).items():
                field = form.base_fields[name]
                field.queryset = known
                field.help_text = f"{field.help_text} {_('An administrator can add others.')}"
        return form

    def get_prepopulated_fields(self, request: HttpRequest, obj: Pipeline | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["name"]}

    @admin.display(description=_("name"), ordering="name")
    def overview(self, pipeline: Pipeline) -> str:
        return format_html(
            '<a href="{}"><b>{}</b></a>', reverse("admin:pipelines_pipeline_overview", args=[pipeline.pk]), pipeline
        )

    @admin.display(description=_("MCP address"))
    def address(self, pipeline: Pipeline) -> str:
        return format_html("<code>{}</code>", pipeline.mcp_url)

    @admin.display(description=_("nodes"))
    def node_count(self, pipeline: Any) -> int:
        return int(pipeline.node_count)

    @admin.display(description=_("teams"))
    def team_names(self, pipeline: Pipeline) -> str | None:
        return ", ".join(team.name for team in pipeline.teams.all()) or None

    def create(self, actor: Actor, values: dict[str, Any]) -> Pipeline:
        return services.create_pipeline(actor=actor, **values)

    def change(self, actor: Actor, instance: Pipeline, values: dict[str, Any]) -> Pipeline:
        return services.change_pipeline(actor=actor, pipeline=instance, **values)

    def delete(self, actor: Actor, instance: Pipeline) -> None:
        services.delete_pipeline(actor=actor, pipeline=instance)

    def consequences(self, request: HttpRequest, instance: Pipeline) -> Iterable[str]:
        return consequences.without_pipeline(instance)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        # Django would load every logged call to list it.
        counts = {str(_("nodes, with all their data")): sum(pipeline.nodes.count() for pipeline in objs)}
        for name in ("outside_tools", "agents", "scenarios", "conversations", "jobs"):
            owned = [getattr(pipeline, name) for pipeline in objs]
            if count := sum(rows.count() for rows in owned):
                counts[str(owned[0].model._meta.verbose_name_plural)] = count
        links = SubPipeline.objects.filter(target__in=objs).select_related("pipeline")
        users = [f"{link.pipeline} › {link.name} ({link._meta.verbose_name})" for link in links]
        return [str(pipeline) for pipeline in objs], counts, set(), users

    def response_post_save_add(self, request: HttpRequest, obj: Pipeline) -> Any:
        if package := request.GET.get("package"):
            return redirect(reverse("admin:datasets_node_add", query={"pipeline": obj.pk, "package": package}))
        return redirect("admin:pipelines_pipeline_overview", obj.pk)

    def response_post_save_change(self, request: HttpRequest, obj: Pipeline) -> Any:
        if not obj.is_editable_by(actor_of(request)):
            return redirect("admin:index")
        return redirect("admin:pipelines_pipeline_overview", obj.pk)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("<int:pk>/", self.overview_view, "overview"), *super().get_urls()]

    def overview_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pipeline = self.find(request, pk)
        by_hour = request.GET.get("by") == "hour"
        return self.page(
            request,
            "console/pipelines/overview.html",
            title=pipeline.name,
            pipeline=pipeline,
            common_mcp_url=common_mcp_url(),
            actions=links.actions(pipeline),
            lanes=wiring.lanes(pipeline),
            outputs=wiring.outputs(pipeline),
            tools=[(source, tool) for source in load_sources(pipeline) for tool in source.tools],
            charts=charts_of(pipeline, by_hour=by_hour),
            by_hour=by_hour,
        )

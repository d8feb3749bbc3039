from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from apps.agents.models import Agent, AgentDraft
from apps.console.admin_base import ReadOnlyAdmin, Section
from apps.console.agents import drafts, views
from apps.core.actors import actor_of
from apps.pipelines.models import Pipeline


@admin.register(Agent)
class AgentAdmin(ReadOnlyAdmin):
    open_to_editors = True
    section, position = Section.BUILD, 40
    introduction = _("An agent answers a pipeline’s messages with its tools. Add one from a pipeline’s Agents tab.")
    change_list_template = "console/agents/list.html"
    list_display = ["name", "key", "home", "version"]
    list_select_related = ["current", "pipeline", "folder"]
    search_fields = ["key", "current__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        return Agent.objects.visible_to(actor_of(request))

    @admin.display(description=_("name"), ordering="current__name")
    def name(self, agent: Agent) -> str:
        return str(agent)

    @admin.display(description=_("pipeline or folder"))
    def home(self, agent: Agent) -> str:
        return str(agent.pipeline or agent.folder)

    @admin.display(description=_("version"))
    def version(self, agent: Agent) -> int | None:
        return agent.current.number if agent.current else None

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        agent, own = self.find(request, object_id), Pipeline.objects.editable_by(actor_of(request))
        return self.page(
            request,
            "console/agents/versions.html",
            title=str(agent),
            agent=agent,
            draft=AgentDraft.objects.filter(assignment__agent=agent, assignment__pipeline=agent.pipeline_id).first(),
            versions=agent.versions.select_related("provider", "profile"),
            assignments=list(agent.assignments.filter(pipeline__in=own).select_related("pipeline")),
        )

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("usage/", views.usage, "usage"),
            self.route("pipelines/<int:pk>/", views.team, "team"),
            self.route("pipelines/<int:pk>/usage/", views.usage, "pipeline_usage"),
            self.route("pipelines/<int:pk>/add/", views.create, "create"),
            self.route("pipelines/<int:pk>/attach/", views.attach, "attach"),
            self.route("pipelines/<int:pk>/add-sub-pipeline/", views.add_sub_pipeline, "add_sub_pipeline"),
            self.route("assignments/<int:pk>/", views.edit, "edit"),
            self.route("sub-pipelines/<int:pk>/", views.edit_sub_pipeline, "edit_sub_pipeline"),
            self.route("assignments/<int:pk>/publish/", drafts.publish, "publish"),
            self.route("assignments/<int:pk>/discard-draft/", drafts.discard, "discard"),
            self.route("assignments/<int:pk>/remove/", views.remove, "remove"),
            self.route("sub-pipelines/<int:pk>/remove/", views.remove_sub_pipeline, "remove_sub_pipeline"),
            *super().get_urls(),
        ]

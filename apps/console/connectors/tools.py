from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from apps.connectors.checks import BadParameter
from apps.connectors.models import Activity, OutsideTool, UpstreamTool
from apps.connectors.models.tools import CONNECTION_KINDS
from apps.connectors.parameters import input_schema
from apps.connectors.services import tools
from apps.console import consequences
from apps.console.admin_base import Section, edited_pipeline
from apps.console.boxes import badge
from apps.console.connectors import catalogue, toolbox
from apps.console.connectors.forms import ToolForm
from apps.console.connectors.pages import PipelinePartAdmin, named_in_query, render_page
from apps.console.connectors.parameter_forms import parameter_forms
from apps.console.forms.refusals import show_refusal
from apps.console.forms.stamps import posted
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.pipelines.snapshot import take_snapshot


class OutsideToolAdmin(PipelinePartAdmin):
    """Its forms stay out of the stock admin's transaction, since saving one may ask a service for its fields."""

    section, position = Section.BUILD, 25
    add_label = _("Add an outside tool")
    introduction = _("Tools that another system answers: an API, a webhook, an MCP server, an activity or the web.")
    list_display = ["name", "pipeline", "kind", "connection", "state"]
    list_select_related = ["pipeline", "connection", "upstream"]
    search_fields = ["name", "description", "pipeline__name", "connection__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[OutsideTool]:
        return OutsideTool.objects.editable_by(actor_of(request)).with_state()

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("pipelines/<int:pk>/", toolbox.overview, "pipeline"),
            self.route("pipelines/<int:pk>/add/", toolbox.toolbox, "toolbox"),
            self.route("pipelines/<int:pk>/add/<slug:kind>/", self.new_view, "new"),
            self.route("pipelines/<int:pk>/activities/", catalogue.activities, "activities"),
            self.route("pipelines/<int:pk>/ask/", toolbox.ask, "ask"),
            *super().get_urls(),
        ]

    @admin.display(description=_("state"))
    def state(self, tool: OutsideTool) -> str:
        return badge("warn", str(_("Not serving"))) if tool.why_not_serving() else badge("ok", str(_("Serving")))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return toolbox.choose_pipeline(request)

    @method_decorator(sensitive_post_parameters())
    def new_view(self, request: HttpRequest, pk: int, kind: str) -> HttpResponse:
        pipeline = edited_pipeline(request, pk)
        granted = UpstreamTool.objects.filter(connection__pipelines=pipeline)
        origin: dict[str, Any] = {
            "pipeline": pipeline,
            "kind": kind,
            "activity": named_in_query(request, "activity", Activity.objects.all()),
            "upstream": named_in_query(request, "upstream", granted),
        }
        try:
            blank = tools.blank_tool(**origin)
        except Refused:
            raise Http404 from None
        return _edit(request, blank, origin)

    @method_decorator(sensitive_post_parameters())
    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return _edit(request, self.find(request, object_id), {})

    def delete(self, actor: Actor, instance: OutsideTool) -> None:
        tools.remove_tool(actor=actor, tool=instance)

    def consequences(self, request: HttpRequest, instance: OutsideTool) -> Iterable[str]:
        return consequences.without_source(instance.pipeline, instance.source_key)


def _edit(request: HttpRequest, tool: OutsideTool, origin: dict[str, Any]) -> HttpResponse:
    """`origin` is what an unsaved tool was made from."""
    data = posted(request)
    form, rows = ToolForm(tool, data), parameter_forms(tool, data)
    if all([form.is_valid(), rows.is_valid()]):
        values = {"actor": actor_of(request), **form.cleaned_data, "parameters": rows.parameters}
        try:
            if tool.pk:
                # A copy, so that a refusal leaves the page with the tool as it is stored.
                stored = OutsideTool.objects.get(pk=tool.pk)
                saved = tools.change_tool(tool=stored, refetch="_fetch" in request.POST, **values)
            else:
                saved = tools.add_tool(**origin, **values)
        except Refused as refusal:
            if not (isinstance(refusal, BadParameter) and rows.show(refusal)):
                show_refusal(form, refusal)
        else:
            messages.success(request, _("The tool is saved."))
            return redirect(saved.get_absolute_url() + ("#cascade" if "_fetch" in request.POST else ""))
    return render_page(
        request,
        "tool",
        title=tool.name if tool.pk else _("New tool"),
        pipeline=tool.pipeline,
        tool=tool,
        problem=tool.why_not_serving() if tool.pk else None,
        can_be_tried=tool.name in take_snapshot(tool.pipeline).routes,
        connection_kind=CONNECTION_KINDS[tool.kind][0],
        form=form,
        rows=rows,
        has_errors=data is not None,
        schema=input_schema(tool.get_parameters()),
    )

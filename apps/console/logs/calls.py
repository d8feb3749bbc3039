"""The call log. A pipeline's own page spans several apps, and is in `apps.console.pipelines`."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import floatformat, truncatechars
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.console.logs.exporting import ExportedLogAdmin, PeriodFilter
from apps.core.actors import actor_of
from apps.pipelines.models import Call, Pipeline


class PipelineFilter(admin.SimpleListFilter):
    """Offers the user's own pipelines only, where Django's filter would name them all."""

    title = _("pipeline")
    parameter_name = "pipeline"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(Pipeline.objects.editable_by(actor_of(request)).values_list("slug", "name"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(pipeline__slug=self.value()) if self.value() else queryset


class OutcomeFilter(admin.SimpleListFilter):
    title = _("outcome")
    parameter_name = "outcome"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [("answered", _("Answered")), ("error", _("Error"))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Call]) -> QuerySet[Call]:
        chosen = {"answered": queryset.filter(error=""), "error": queryset.exclude(error="")}
        return chosen.get(self.value() or "", queryset)


@admin.register(Call)
class CallAdmin(ExportedLogAdmin):
    open_to_editors = True
    position = 10
    introduction = _("Each call of a tool: who asked what, and which version of the data answered.")
    list_display = ["at", "pipeline", "call", "caller", "version", "duration", "outcome"]
    list_filter = [PipelineFilter, OutcomeFilter, "door", PeriodFilter]
    search_fields = ["tool", "caller", "arguments"]
    search_help_text = _("A tool, a caller, or a value among the arguments.")
    # By date, because that is how a pipeline's calls are indexed. A join would keep the database from that index.
    ordering = ["-at", "-id"]
    list_select_related = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Call]:
        return Call.objects.visible_to(actor_of(request)).prefetch_related("pipeline")

    @admin.display(description=_("call"))
    def call(self, call: Call) -> str:
        return format_html('{}<br><code class="muted">{}</code>', call.tool, truncatechars(call.arguments, 60))

    @admin.display(description=_("version"))
    def version(self, call: Call) -> int | None:
        return call.data_version

    @admin.display(description=_("duration"))
    def duration(self, call: Call) -> str:
        return f"{floatformat(call.milliseconds, '1g')}\N{NO-BREAK SPACE}ms"

    @admin.display(description=_("outcome"))
    def outcome(self, call: Call) -> str:
        if call.error:
            return format_html('<span class="badge bad">{}</span> {}', _("Error"), truncatechars(call.error, 80))
        return format_html('<span class="badge ok">{}</span>', _("Answered"))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        call = self.find(request, object_id)
        return self.page(request, "console/call.html", title=_("Call of %(tool)s") % {"tool": call.tool}, call=call)

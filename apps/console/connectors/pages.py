"""What the pages about other systems share."""

from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from apps.console.admin_base import ServiceAdmin
from apps.core.actors import actor_of
from apps.pipelines.models import Pipeline

M = TypeVar("M", bound=Model)


class PipelinePartAdmin(ServiceAdmin):
    """For what belongs to a pipeline: whoever finds it is an editor, and may change it."""

    open_to_editors = True
    list_select_related = ["pipeline"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(pipeline__in=Pipeline.objects.editable_by(actor_of(request)))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    has_add_permission = has_delete_permission = has_change_permission


def render_page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return TemplateResponse(request, f"console/connectors/{template}.html", admin.site.each_context(request) | context)


def named_in_query(request: HttpRequest, key: str, among: QuerySet[M]) -> M | None:
    """The object whose id the query string gives under `key`, if it gives one."""
    try:
        found: M | None = forms.ModelChoiceField(among, required=False).clean(request.GET.get(key))
    except forms.ValidationError:
        raise Http404 from None
    return found

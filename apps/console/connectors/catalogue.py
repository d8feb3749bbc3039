"""Connectors: importing one, and finding an activity."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from apps.connectors.models import Activity, Connector
from apps.connectors.services import catalogue
from apps.console.admin_base import ServiceAdmin, edited_pipeline
from apps.console.connectors.pages import named_in_query, render_page
from apps.console.forms.refusals import refusal_on
from apps.core.actors import Actor, actor_of

ACTIVITIES_A_PAGE = 25


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("OpenAPI 3 document"),
        widget=forms.FileInput({"accept": ".json,.yaml,.yml"}),
        help_text=_("In JSON or YAML. Nothing that it refers to is fetched."),
    )
    name = forms.CharField(
        label=_("Name"),
        required=False,
        max_length=150,
        help_text=_("By default, the document’s title."),
    )
    replace = forms.BooleanField(
        label=_("Replace the connector that has this name"),
        required=False,
        help_text=_("Its activities are replaced. Tools that were already added stay as they are."),
    )


class ConnectorAdmin(ServiceAdmin):
    open_to_editors = True
    position = 70
    add_label = _("Import a connector")
    introduction = _("A connector is a catalogue of ready tools for one application, called its activities.")
    list_display = ["name", "activity_count", "description"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Connector]:
        return _connectors()

    def has_delete_permission(self, request: HttpRequest, obj: Connector | None = None) -> bool:
        return super().has_delete_permission(request) and not (obj and obj.is_built_in)

    @admin.display(description=_("activities"))
    def activity_count(self, connector: Any) -> int:
        return int(connector.activity_count)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        actor = actor_of(request)
        actor.require_administrator()
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        name = request.GET.get("name")
        form = ImportForm(data, files, initial={"name": name, "replace": bool(name)}, label_suffix="")
        if form.is_valid():
            with refusal_on(form):
                connector = catalogue.import_connector(actor=actor, **form.cleaned_data)
                messages.success(request, _("The connector is imported. Its activities now need a connection."))
                return redirect("admin:connectors_connector_change", connector.pk)
        return render_page(request, "import", title=_("Import a connector"), opts=self.opts, form=form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        connector = self.find(request, object_id)
        return render_page(
            request, "connector", title=connector.name, opts=self.opts, **_found(request, connector=connector)
        )

    def delete(self, actor: Actor, instance: Connector) -> None:
        catalogue.delete_connector(actor=actor, connector=instance)


def activities(request: HttpRequest, pk: int) -> HttpResponse:
    """The catalogue, for an editor who wants to add to a pipeline."""
    pipeline = edited_pipeline(request, pk)
    return render_page(
        request,
        "activities",
        title=_("Add an activity"),
        pipeline=pipeline,
        connectors=_connectors(),
        **_found(request, connector=named_in_query(request, "connector", Connector.objects.all())),
    )


def _connectors() -> QuerySet[Connector]:
    return Connector.objects.annotate(activity_count=Count("activities")).order_by("name")


def _found(request: HttpRequest, *, connector: Connector | None) -> dict[str, Any]:
    words = request.GET.get("q", "")
    found = Activity.objects.matching(words).select_related("connector").defer("parameters", "connector__warnings")
    pages = Paginator(found.filter(connector=connector) if connector else found, ACTIVITIES_A_PAGE)
    return {"connector": connector, "words": words, "found": pages.get_page(request.GET.get("page"))}

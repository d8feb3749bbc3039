"""A pipeline's outside tools: those it has, those it could have, and asking for what is missing."""

from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.connectors.models import Connection, Connector, OutsideTool, UpstreamTool
from apps.connectors.models.tools import CONNECTION_KINDS
from apps.connectors.services.connections import ask_for_connection
from apps.connectors.services.upstream import description_of
from apps.console.admin_base import edited_pipeline
from apps.console.connectors.pages import render_page
from apps.core.actors import actor_of
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import take_snapshot

Kind = OutsideTool.Kind

PURPOSES = {
    Kind.API: _("Read or change something in a system that has a REST API. You describe the request."),
    Kind.WEBHOOK: _("Hand a request to a service that will deal with it, such as an n8n workflow."),
    Kind.SEARCH: _("Give the model the top results of a web search, with their addresses."),
    Kind.READER: _("Give the model the main text of a public web page."),
}


@dataclass(frozen=True)
class Offer:
    kind: OutsideTool.Kind
    purpose: StrOrPromise
    connections: list[Connection]

    @property
    def connection_kind(self) -> str:
        return CONNECTION_KINDS[self.kind][0]


class RequestForm(forms.Form):
    kind = forms.ChoiceField(label=_("Kind of connection"), choices=Connection.Kind.choices)
    connector = forms.ModelChoiceField(Connector.objects.all(), label=_("Connector"), required=False)
    message = forms.CharField(
        label=_("Message"),
        required=False,
        max_length=1000,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Which system, and what for. Write no password here."),
    )

    def clean_connector(self) -> Connector | None:
        connector: Connector | None = self.cleaned_data["connector"]
        return connector if self.cleaned_data.get("kind") == Connection.Kind.CONNECTOR else None


def overview(request: HttpRequest, pk: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pk)
    return render_page(
        request,
        "overview",
        title=pipeline.name,
        pipeline=pipeline,
        tools=OutsideTool.objects.filter(pipeline=pipeline).with_state(),
        callable=take_snapshot(pipeline).routes,
        arguments=pipeline.arguments.all(),
        connections=pipeline.connections.select_related("connector"),
    )


def choose_pipeline(request: HttpRequest) -> HttpResponse:
    pipelines = Pipeline.objects.editable_by(actor_of(request)).order_by("name")
    if len(pipelines) == 1:
        return redirect("admin:connectors_outsidetool_toolbox", pipelines[0].pk)
    return render_page(request, "pipelines", title=_("Add an outside tool"), opts=OutsideTool._meta, choices=pipelines)


def toolbox(request: HttpRequest, pk: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pk)
    granted = list(pipeline.connections.all())
    pinned = UpstreamTool.objects.filter(connection__in=granted).exclude(pinned=None).select_related("connection")
    return render_page(
        request,
        "toolbox",
        title=_("Add an outside tool"),
        pipeline=pipeline,
        offers=[
            Offer(kind, purpose, [connection for connection in granted if connection.kind in CONNECTION_KINDS[kind]])
            for kind, purpose in PURPOSES.items()
        ],
        connectors=Connector.objects.only("name"),
        upstream_tools=[(tool, description_of(tool.pinned)) for tool in pinned.order_by("connection__name", "name")],
        servers=[connection for connection in granted if connection.kind == Connection.Kind.MCP],
    )


def ask(request: HttpRequest, pk: int) -> HttpResponse:
    pipeline = edited_pipeline(request, pk)
    form = RequestForm(request.POST or None, initial=request.GET.dict(), label_suffix="")
    if form.is_valid():
        ask_for_connection(actor=actor_of(request), pipeline=pipeline, **form.cleaned_data)
        messages.success(request, _("The administrators have been asked. You will be told when it is granted."))
        return redirect("admin:connectors_outsidetool_pipeline", pipeline.pk)
    return render_page(request, "ask", title=_("Ask for a connection"), pipeline=pipeline, form=form)

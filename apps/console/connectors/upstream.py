"""An MCP server's tools, as an administrator reads, ticks and tries them."""

import json
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from apps.connectors.errors import CallFailed
from apps.connectors.models import Connection, UpstreamTool
from apps.connectors.parameters import input_schema
from apps.connectors.services import upstream
from apps.console.connectors.pages import render_page
from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import StampedForm, locked_when_posted, posted
from apps.console.nodes.trying import argument_forms
from apps.console.packages.sources import Line, SourceFile, compare_files
from apps.core.actors import actor_of
from apps.core.errors import Refused

State = UpstreamTool.State
TONES = {State.TICKED: "ok", State.CHANGED: "warn", State.GONE: "bad"}
SHOWN = "shown:"


@dataclass(frozen=True)
class Listed:
    tool: UpstreamTool

    @property
    def tone(self) -> str:
        return TONES.get(self.tool.state, "")

    @property
    def description(self) -> str:
        """Never words that await acceptance: they show in the diff."""
        return _revealed(upstream.description_of(self.tool.pinned or self.tool.offered or {}))

    @property
    def definition(self) -> str:
        return _written(self.tool.pinned or self.tool.offered)

    @property
    def hunks(self) -> list[list[Line]]:
        old, new = (_written(each) for each in (self.tool.pinned, self.tool.offered))
        changes = compare_files({"": SourceFile("", old.encode(), old)}, {"": SourceFile("", new.encode(), new)})
        return [hunk for change in changes for hunk in change.hunks]


def tools_url(connection: Connection) -> str:
    return reverse("admin:connectors_connection_tools", args=[connection.pk])


class TicksForm(StampedForm, forms.Form):
    ticked = forms.MultipleChoiceField(label=gettext_lazy("Tools"), required=False)

    def __init__(self, data: QueryDict | None, connection: Connection) -> None:
        listed = list(connection.upstream_tools.all())
        super().__init__(data, initial={"ticked": [tool.name for tool in listed if tool.pinned]})
        self.fields["ticked"].choices = [(tool.name, tool.name) for tool in listed]  # type: ignore[attr-defined]


@locked_when_posted
def tools(request: HttpRequest, pk: int) -> HttpResponse:
    connection = _server(request, pk)
    form = TicksForm(posted(request), connection)
    if form.is_valid():
        shown = {key.removeprefix(SHOWN): str(sha256) for key, sha256 in request.POST.items() if key.startswith(SHOWN)}
        with refusal_on(form):
            upstream.tick_tools(actor=actor_of(request), connection=connection, shown=shown, **form.cleaned_data)
            messages.success(request, _("Saved. Editors can add the ticked tools to their pipelines."))
            return redirect(tools_url(connection))
    listed = [Listed(tool) for tool in connection.upstream_tools.prefetch_related("tools__pipeline")]
    return render_page(
        request,
        "upstream",
        title=_("Tools of %(server)s") % {"server": connection},
        opts=Connection._meta,
        parent=connection,
        form=form,
        listed=listed,
        changed=[each for each in listed if each.tool.state == State.CHANGED],
    )


@require_POST
def refresh(request: HttpRequest, pk: int) -> HttpResponse:
    connection = _server(request, pk)
    try:
        count = upstream.refresh_tools(actor=actor_of(request), connection=connection)
        messages.success(request, _("Tools on the server: %(count)s.") % {"count": count})
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(tools_url(connection))


@require_POST
def accept(request: HttpRequest, pk: int, tool_id: int) -> HttpResponse:
    tool = get_object_or_404(_server(request, pk).upstream_tools, pk=tool_id)
    try:
        upstream.pin_tool(actor=actor_of(request), tool=tool, sha256=request.POST.get("sha256", ""))
        messages.success(request, _("The change to %(name)s is accepted.") % {"name": tool})
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect(tools_url(tool.connection))


def try_tool(request: HttpRequest, pk: int, tool_id: int) -> HttpResponse:
    tool = get_object_or_404(_server(request, pk).upstream_tools.exclude(offered=None), pk=tool_id)
    form, json_form, arguments = argument_forms(request, input_schema(upstream.parameters_of(tool.offered)), {})
    outcome: dict[str, Any] = {}
    if arguments is not None:
        try:
            outcome["answer"] = {"result": upstream.try_tool(actor=actor_of(request), tool=tool, arguments=arguments)}
        except CallFailed as failure:
            outcome = {"error": str(failure.reason), "log": failure.log}
    return render_page(
        request,
        "try_upstream",
        title=_("Try a tool"),
        connection=tool.connection,
        tool={"name": tool.name, "description": _revealed(upstream.description_of(tool.offered))},
        form=form,
        json_form=json_form,
        **outcome,
    )


def _server(request: HttpRequest, pk: int) -> Connection:
    actor_of(request).require_administrator()
    return get_object_or_404(Connection, pk=pk, kind=Connection.Kind.MCP)


def _written(definition: Any) -> str:
    return _revealed(json.dumps(definition, indent=2, ensure_ascii=False, sort_keys=True))


def _revealed(text: str) -> str:
    """A model reads the characters that a browser would not show."""
    return "".join(each if each.isprintable() or each.isspace() else f"⟨U+{ord(each):04X}⟩" for each in text)

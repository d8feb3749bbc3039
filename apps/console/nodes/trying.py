"""Try a tool: any tool of a pipeline, whatever its source, called by an editor as an agent would call it."""

import json
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from apps.connectors.sources.base import OutsideSource
from apps.console.forms.arguments import ArgumentsForm, JsonForm, Schema
from apps.console.forms.values import read_value
from apps.console.nodes.pages import node_view, render_page
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets.audiences import people_of
from apps.datasets.models import Node
from apps.packages.samples import examples_seen_by
from apps.pipelines.calls import UnknownTool, call_tool_blocking
from apps.pipelines.models import Door, Pipeline
from apps.pipelines.snapshot import take_snapshot
from apps.pipelines.sources import CallContext, ToolError, ToolSource
from apps.sandbox.errors import SandboxBusy


class LaunchForm(forms.Form):
    """The launch arguments that one source reads. An editor who tries its tool stands in for the job or the key."""

    prefix = "launch"

    def __init__(self, source: ToolSource | None, request: HttpRequest) -> None:
        super().__init__(request.POST or None, auto_id=False)  # the page shows it twice
        used = source.parameters if isinstance(source, OutsideSource) else ()
        self._types = {parameter.argument: parameter.type for parameter in used if parameter.argument}
        for name in self._types:
            self.fields[name] = forms.CharField(label=name, required=False)

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.cleaned_data if self.is_valid() else {}
        return {name: read_value(text, {"type": self._types[name]}) for name, text in given.items()}


class MemberForm(forms.Form):
    """Where callers get different answers, an editor may try a tool as one of them."""

    def __init__(self, data: Any, node: Node | None) -> None:
        super().__init__(data, label_suffix="")
        if node and node.package_version and node.package_version.restrictions.ask_who:
            self.fields["as"] = forms.ModelChoiceField(
                people_of(node), label=_("As this member"), required=False, empty_label=_("No one: show everything")
            )

    @property
    def actor(self) -> Actor | None:
        if not self.is_valid():
            raise Http404
        return Actor.of(user) if (user := self.cleaned_data.get("as")) else None

    @property
    def query(self) -> str:
        return f"?as={actor.user_id}" if (actor := self.actor) else ""


@require_safe
@node_view
def first_tool(request: HttpRequest, node: Node) -> HttpResponse:
    if stopped := node.why_not_serving():
        raise Refused(stopped)
    if names := node.tool_names:
        return redirect("admin:try_tool", node.pipeline.slug, names[0])
    raise Refused(note("The node has no tool to try. Tick one in its settings."))


@require_http_methods(["GET", "HEAD", "POST"])
def try_tool(request: HttpRequest, pipeline: str, tool: str) -> HttpResponse:
    actor = actor_of(request)
    edited = get_object_or_404(Pipeline.objects.editable_by(actor), slug=pipeline)
    snapshot = take_snapshot(edited)
    # Every source, including those that only an agent or a scenario may use.
    caller = CallContext(actor, Door.TRY, allowed_sources=frozenset(source.key for source in snapshot.sources))
    tools = {offered.name: offered for offered in snapshot.tools(caller)}
    if tool in snapshot.reviewed_routes:
        reason = _("A scenario puts %(tool)s under review, so only an approved step can call it.") % {"tool": tool}
        messages.warning(request, reason)
        return redirect("admin:pipelines_pipeline_overview", edited.pk)
    if tool not in tools:
        raise Http404
    source = snapshot.routes[tool][0] if tool in snapshot.routes else None
    node = next((node for node in edited.nodes.all() if source and node.source_key == source.key), None)
    member = MemberForm(request.GET, node)
    caller = replace(caller, seen_as=member.actor, working=[])
    seen = {offered.name: offered for offered in snapshot.tools(caller)}
    shown = seen.get(tool, tools[tool])

    form, json_form, arguments = argument_forms(request, shown.input_schema, example_for(actor, node, tool))
    launch = LaunchForm(source, request)
    outcome = (
        {}
        if arguments is None
        else outcome_of_call(pipeline, tool, arguments, replace(caller, arguments=launch.arguments))
    )
    return render_page(
        request,
        "try",
        title=_("Try a tool"),
        pipeline=edited,
        node=node,
        tool=shown,
        is_withheld=tool not in seen,
        member=member,
        tools=[own.name for own in source.tools if own.name in seen] if source and node else list(tools),
        form=form,
        json_form=json_form,
        launch=launch,
        caller=caller,
        **outcome,
    )


def argument_forms(
    request: HttpRequest, schema: Schema, example: dict[str, Any]
) -> tuple[ArgumentsForm, JsonForm, dict[str, Any] | None]:
    """Both forms, each showing what the other sent, and the arguments if there is a call to make."""
    if request.method != "POST":
        linked = JsonForm({"json": request.GET.get("arguments")})
        shown = linked.cleaned_data["json"] if "arguments" in request.GET and linked.is_valid() else example
        return ArgumentsForm.showing(schema, shown), _json_form(shown), None
    if "json" in request.POST:
        sent = JsonForm(request.POST)
        arguments = sent.cleaned_data["json"] if sent.is_valid() else None
        return ArgumentsForm.showing(schema, arguments or {}), sent, arguments
    form = ArgumentsForm.posted(schema, request.POST)
    arguments = form.arguments if form.is_valid() else None
    return form, _json_form(arguments or {}), arguments


def example_for(actor: Actor, node: Node | None, tool: str) -> dict[str, Any]:
    """The arguments of the package's first example for this tool, which show what it expects."""
    if node and node.package_version:
        for example in examples_seen_by(actor, node.package_version):
            if node.published_name(example["tool"]) == tool:
                return dict(example["arguments"])
    return {}


def _json_form(arguments: dict[str, Any]) -> JsonForm:
    return JsonForm(initial={"json": json.dumps(arguments, ensure_ascii=False, indent=2)})


def outcome_of_call(pipeline: str, tool: str, arguments: dict[str, Any], caller: CallContext) -> dict[str, Any]:
    try:
        return {"answer": call_tool_blocking(pipeline, tool, arguments, caller)}
    except ToolError as error:
        return {"error": str(error), "log": error.log}
    except UnknownTool as error:
        return {"error": str(error)}
    except SandboxBusy:
        return {"error": _("Too many calls are waiting. Try again in a moment.")}

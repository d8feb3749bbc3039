"""Approving a package and putting it on a pipeline in one step, and the page that follows."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from apps.accounts.credentials import may_make_keys
from apps.accounts.services import create_key
from apps.console.forms.arguments import ArgumentsForm
from apps.console.forms.seals import version_seal
from apps.console.forms.stamps import locked_when_posted, require_seal
from apps.console.members.forms import key_days
from apps.console.nodes.trying import example_for, outcome_of_call
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.datasets.models import Node
from apps.datasets.nodes import approve_and_place
from apps.packages.models import PackageVersion
from apps.pipelines.models import Door, Pipeline, common_mcp_url
from apps.pipelines.services import create_pipeline
from apps.pipelines.snapshot import take_snapshot
from apps.pipelines.sources import CallContext


class PlacingForm(forms.Form):
    sha256 = forms.CharField()
    comment = forms.CharField(required=False)
    pipeline = forms.ModelChoiceField(Pipeline.objects.all(), required=False)


@locked_when_posted
def place(request: HttpRequest, pk: int) -> HttpResponse:
    actor = actor_of(request)
    actor.require_administrator()
    version, form = get_object_or_404(PackageVersion, pk=pk), PlacingForm(request.POST)
    if not form.is_valid():
        messages.error(request, _("That pipeline is gone. Choose another."))
        return redirect(version)
    try:
        with transaction.atomic():
            require_seal(request, version_seal(version))
            pipeline = form.cleaned_data.pop("pipeline") or _new_pipeline(actor, version)
            node = approve_and_place(actor=actor, version=version, pipeline=pipeline, **form.cleaned_data)
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect(version)
    messages.success(request, _("%(version)s is approved.") % {"version": version})
    return redirect("admin:packages_package_start", node.pk)


@never_cache
def first_answer(request: Any, pk: int) -> HttpResponse:
    """A tool to try, the address, and a key, which only the answer to its POST can show."""
    actor = actor_of(request)
    node = get_object_or_404(Node.objects.editable_by(actor), pk=pk)
    pipeline, caller = node.pipeline, CallContext(actor, Door.TRY)
    tools = {tool.name: tool for tool in take_snapshot(pipeline).tools(caller) if tool.name in node.tool_names}
    context: dict[str, Any] = {
        "title": _("%(package)s is on the pipeline %(pipeline)s") % {"package": node.package, "pipeline": pipeline},
        "node": node,
        "caller": caller,
        "tools": tools,
        "common_url": common_mcp_url(),
        "may_make_keys": may_make_keys(actor),
        "key_days": key_days(actor),
    }
    wants_key = "new-key" in request.POST
    if wants_key:
        expires_at = timezone.now() + timedelta(days=key_days(actor))
        context["secret"] = create_key(
            actor=actor, user=request.user, name=pipeline.name[:100], pipelines=[pipeline], expires_at=expires_at
        )[1]
    # One that has an example, or else one that asks for nothing, gives an answer at the first click.
    examples = {name: example_for(actor, node, name) for name in tools}
    easiest = min(
        tools.values(),
        key=lambda tool: (not examples[tool.name], bool(tool.input_schema.get("required"))),
        default=None,
    )
    if tool := tools.get(request.GET.get("tool"), easiest):
        form = ArgumentsForm.showing(tool.input_schema, examples[tool.name])
        if request.method == "POST" and not wants_key:
            form = ArgumentsForm.posted(tool.input_schema, request.POST)
            context |= outcome_of_call(pipeline.slug, tool.name, form.arguments, caller) if form.is_valid() else {}
        context |= {
            "tool": tool,
            "form": form,
            "example": examples[tool.name],
            "has_more": not all(part.is_required for part in form.root.children[1:]),
        }
    return render(request, "console/packages/first_answer.html", context)


def _new_pipeline(actor: Actor, version: PackageVersion) -> Pipeline:
    wished = slug = slugify(version.package.name)
    number = 1
    while Pipeline.objects.filter(slug=slug).exists():
        number += 1
        slug = f"{wished[:45]}-{number}"
    return create_pipeline(actor=actor, slug=slug, name=(version.title or version.package.name)[:150])

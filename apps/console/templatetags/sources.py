"""Where an answer came from: `{% load sources %}`."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.template import Context
from django.urls import reverse

from apps.console.tools.working import show_working
from apps.core.actors import actor_of
from apps.datasets.citations import Citation
from apps.datasets.models import Node
from apps.pipelines.sources import CallContext
from hns.declared.package import Declared
from hns.manifest import Manifest

register = template.Library()


@register.inclusion_tag("console/sources/receipt.html", takes_context=True)
def notes_and_sources(
    context: Context, receipt: Mapping[str, Any] | None, pipeline_id: int, node: str, tried: CallContext | None = None
) -> dict[str, Any]:
    """Its links give the page's reader those rows, so it is only for a receipt that she may read.

    `tried` is the call, on Try a tool. The page loads hns/sources.js.
    """
    actor, receipt = actor_of(context["request"]), receipt or {}
    seen_as = tried.seen_as.user_id if tried and tried.seen_as else None

    def address(source: Mapping[str, Any]) -> str:
        place = source["file"], source["sheet"], source["rows"]
        data = pipeline_id, node, receipt["version"], receipt["imported_at"]
        return reverse("cited_rows", args=[Citation(*data, *place, bool(tried), seen_as).signed_for(actor)])

    sources = [(source, source.get("rows") and address(source)) for source in receipt.get("sources", ())]
    return {"notes": receipt.get("notes", ()), "sources": sources}


@register.inclusion_tag("console/sources/working.html")
def working_of(tried: CallContext, node: Node, tool: str) -> dict[str, Any]:
    assert node.package_version
    package = Declared(Manifest.model_validate(node.package_version.declaration))
    return {"steps": show_working(tried.working or (), package, tool.removeprefix(node.published_name("")))}

"""Where an answer came from: `{% load sources %}`."""

from collections.abc import Mapping
from typing import Any

from django import template
from django.template import Context
from django.urls import reverse

from apps.core.actors import actor_of
from apps.datasets.citations import Citation
from apps.pipelines.sources import CallContext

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

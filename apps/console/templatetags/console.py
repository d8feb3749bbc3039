"""The pieces that every page may use: `{% load console %}`."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

from django import template
from django.conf import settings
from django.contrib import admin
from django.template import Context
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from apps.console.boxes import badge
from apps.console.forms.seals import node_seal, version_seal
from apps.console.forms.sending import page_of
from apps.console.pipelines import links
from apps.pipelines.models import Pipeline

register = template.Library()
register.simple_tag(badge)
register.filter(node_seal)
register.filter(version_seal)

# Matching takes a time that grows with the square of the length. Longer texts are shown whole, old then new.
MAX_MATCHED_WORDS = 2000


@register.simple_tag(takes_context=True)
def page_frame(context: Context) -> dict[str, Any]:
    """What the header and the navigation show to this visitor. An error page may have no request or user."""
    request: Any = context.get("request")
    frame: dict[str, Any] = {"is_confined": settings.HNS_SANDBOX.confined, "languages": settings.LANGUAGES}
    site: Any = admin.site
    if request:
        frame["page"] = page_of(request)
    if hasattr(request, "user") and request.user.is_active:
        frame["user"] = request.user
        if site.has_permission(request):
            frame["is_author"] = True
            frame["unread"] = request.user.notifications.filter(read_at=None).count()
            frame["navigation"] = lambda: site.navigation(request)
    return frame


@register.simple_tag
def copyable(text: str) -> SafeString:
    """Text to paste elsewhere, with its Copy button."""
    return format_html(
        '<span class="copyable"><code>{}</code>'
        '<button type="button" class="button quiet small" data-copy data-copied="{}" aria-live="polite">{}</button>'
        "</span>",
        text,
        gettext("Copied"),
        gettext("Copy"),
    )


@register.inclusion_tag("console/pipelines/tabs.html", takes_context=True)
def pipeline_tabs(context: Context, pipeline: Pipeline) -> dict[str, Any]:
    return {"tabs": links.tabs(pipeline), "path": context["request"].path}


@register.filter
def reworded_from(new: str, old: str | None) -> SafeString:
    """A text, with the words that it lost and gained marked."""
    if not old or old == new:
        return format_html("{}", new)
    before, after = (re.findall(r"\S+\s*|\s+", text) for text in (old, new))
    if max(len(before), len(after)) > MAX_MATCHED_WORDS:
        before, after = [old], [new]
    pieces = []
    for change, old_start, old_end, start, end in SequenceMatcher(None, before, after).get_opcodes():
        lost, gained = "".join(before[old_start:old_end]), "".join(after[start:end])
        pieces += [("span", gained)] if change == "equal" else [("del", lost), ("ins", gained)]
    return format_html_join("", "<{0}>{1}</{0}>", (piece for piece in pieces if piece[1]))


@register.filter
def parameter_names(schema: dict[str, Any]) -> str:
    return ", ".join(schema.get("properties", {}))


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)

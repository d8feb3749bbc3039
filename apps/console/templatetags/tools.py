"""Computed tools on a package's pages: `{% load tools %}`."""

from typing import Any

from django import template

from apps.console.tools.sentences import in_sentences
from apps.drafts.models import Draft
from hns.declared.package import Declared

register = template.Library()


@register.inclusion_tag("console/tools/sentences.html")
def tool_in_sentences(package: Declared | None, name: str, earlier: Declared | None = None) -> dict[str, Any]:
    """Nothing, for a tool that is not a computed one."""
    return {"sections": in_sentences(package, name, earlier) if package and name in package.tools else []}


@register.filter
def computed_tools(draft: Draft) -> list[tuple[str, str]]:
    """Each one's name and description, whether it was saved or only typed."""
    tools = draft.declaration.get("tools", {}) | draft.unfinished
    return [(name, tool.get("description", "")) for name, tool in tools.items()]

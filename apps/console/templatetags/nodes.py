from collections.abc import Mapping
from typing import Any

from django import template
from django.utils.translation import get_language

from apps.datasets.history import Span
from apps.datasets.models import DataVersion, SourceFile
from hns import doubts, i18n

register = template.Library()


@register.filter
def doubts_in(report: Mapping[str, Any]) -> list[str]:
    """In the reader's language, those that only this file raises first."""
    found = {doubt["key"]: doubt for doubt in (*report.get("new_doubts", ()), *report.get("doubts", ()))}
    with i18n.speaking(get_language() or ""):
        return [doubts.word(doubt) for doubt in found.values()]


@register.filter
def lead_file(version: DataVersion) -> SourceFile | None:
    return next((file for file in version.files.all() if file.file_id == version.file_id), None)


@register.filter
def spans_of(spans: Mapping[int | None, list[Span]], version: DataVersion) -> list[Span]:
    return spans.get(version.number, [])

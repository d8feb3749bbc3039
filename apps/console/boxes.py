"""The pieces that pages are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from django.utils.html import format_html
from django.utils.safestring import SafeString

Tone = Literal["", "ok", "warn", "bad", "info"]


@dataclass(frozen=True)
class Box:
    """A line of the home page, or a box of a pipeline's drawing. `status` is the text of its badge."""

    title: str
    detail: str = ""
    url: str = ""
    status: str = ""
    tone: Tone = ""
    kind: str = ""


@dataclass(frozen=True)
class Lane:
    """A source of tools in the drawing, with what feeds it and where its failures go."""

    source: Box
    inputs: Sequence[Box] = ()
    on_error: Box | None = None


@dataclass(frozen=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True)
class Panel:
    """A card of one's own. Its template finds `context` under `panel.context`."""

    template: str
    context: Mapping[str, Any] = field(default_factory=dict)


def badge(status: str, label: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', status, label)

"""What the pages around a node share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.datasets import schedule
from apps.datasets.models import Import, Node
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed

View = Callable[..., HttpResponseBase]


def node_view(view: View) -> View:
    """Give the view its node, which does not exist for those who cannot edit it. A refusal shows on the node's page."""

    @wraps(view)
    def wrapper(request: HttpRequest, node_id: int, **arguments: Any) -> HttpResponseBase:
        schedule.bring_due(node=node_id)
        node = get_object_or_404(Node.objects.editable_by(actor_of(request)).select_related("pipeline"), pk=node_id)
        try:
            return view(request, node, **arguments)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect(node)

    return wrapper


def render_page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, f"console/nodes/{template}.html", admin.site.each_context(request) | context)


def follow(run: Import) -> HttpResponse:
    return redirect("admin:datasets_import_change", run.pk)


@contextmanager
def trouble_in(context: dict[str, Any]) -> Iterator[None]:
    """When the sandbox cannot give what the page shows, the page says why in its place."""
    try:
        yield
    except SandboxUnavailable:
        context["trouble"] = _("The sandbox is unavailable, so the data cannot be read now. Try again in a moment.")
    except (ScriptFailed, Refused) as error:
        context["trouble"] = str(error)


@dataclass(frozen=True)
class Window:
    """The rows on show, among `total`. Pages of very wide rows end early, so they go by offset and not by number."""

    offset: int
    shown: int
    total: int
    next_offset: int | None

    SIZE = 50

    @property
    def first(self) -> int:
        return self.offset + 1

    @property
    def last(self) -> int:
        return self.offset + self.shown

    @property
    def previous_offset(self) -> int:
        return max(min(self.offset, self.total) - self.SIZE, 0)

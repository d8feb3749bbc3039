"""What the pages of a draft share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from apps.core.actors import actor_of
from apps.drafts.models import Draft

View = Callable[..., HttpResponse]


def of_draft(view: View) -> View:
    """For a route that starts with `<int:pk>/`: the view gets the draft, if it is this user's."""

    @wraps(view)
    def wrapper(request: HttpRequest, pk: int, **parts: Any) -> HttpResponse:
        return view(request, get_object_or_404(Draft.objects.visible_to(actor_of(request)), pk=pk), **parts)

    return wrapper

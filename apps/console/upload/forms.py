"""Handing in a file from a page: the editor's and the writer's are the same form."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.forms.utils import from_current_timezone
from django.http import HttpRequest

from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import uploads
from apps.datasets.models import Import, Node
from apps.sandbox.config import MB


class DateForm(forms.Form):
    """When a version is to come into force, in HNS_TIME_ZONE."""

    day = forms.DateField(required=False)
    time = forms.TimeField(required=False)

    def effective_at(self) -> datetime | None:
        if not self.is_valid() or (self.cleaned_data["time"] and not self.cleaned_data["day"]):
            raise Refused(note("Choose a day, and a time if it is not midnight."))
        if (day := self.cleaned_data["day"]) is None:
            return None
        try:
            return from_current_timezone(datetime.combine(day, self.cleaned_data["time"] or time.min))
        except ValidationError:
            raise Refused(note("The clocks change at that hour. Choose one a little earlier or later.")) from None


def drop_zone(node: Node, actor: Actor) -> dict[str, Any]:
    """What console/imports/drop_zone.html needs."""
    limit = settings.HNS_SANDBOX.limits.max_file_mb
    return {
        "patterns": node.patterns_for(actor),
        "takes_several": node.kinds.are_several,
        "max_mb": limit,
        "max_bytes": limit * MB,
    }


def hand_in(request: HttpRequest, node: Node) -> Import:
    """The first file's import, whose page shows the others."""
    contents = [(file.name, file) for file in request.FILES.getlist("file") if file.name]
    if not contents:
        raise Refused(note("Choose a file first."))
    effective_at = DateForm(request.POST).effective_at()
    return uploads.hand_in_files(actor=actor_of(request), node=node, contents=contents, effective_at=effective_at)[0]

"""Handing in a file from a page: the editor's and the writer's are the same form."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import uploads
from apps.datasets.models import Import, Node
from apps.sandbox.config import MB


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
    return uploads.hand_in_files(actor=actor_of(request), node=node, contents=contents)[0]

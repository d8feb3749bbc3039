"""The writer's pages. They are outside the admin, and never show a script's log."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from apps.console.upload.forms import drop_zone, hand_in
from apps.console.upload.outcome import outcome_context
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.datasets import holdings, schedule
from apps.datasets.models import Import, Node
from apps.datasets.notices import node_notices
from apps.datasets.problems import problems_workbook

RECENT_IMPORTS = 5


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest, pipeline: str, node: str) -> HttpResponse:
    actor, target = actor_of(request), _node(request, pipeline, node)
    if request.method == "POST":
        try:
            return redirect("upload_outcome", pipeline, node, hand_in(request, target).pk)
        except Refused as refusal:
            messages.error(request, str(refusal))
    own = _imports(request, target).filter(user=actor.user_id).select_related("user")
    context = {
        "title": _("Update the data of %(node)s") % {"node": target.slug},
        "node": target,
        "may_write": target.is_writable_by(actor),
        "is_editor": target.pipeline.is_editable_by(actor),
        "editors": target.pipeline.active_editors(),
        "stopped": None if target.approved_versions() else target.why_not_serving(),
        "notices": node_notices(target),
        "drop_zone": drop_zone(target, actor),
        "holdings": holdings.of_node(target).values(),
        "own_kinds": target.writable_kinds(actor),
        "imports": own.defer("report", "problems", "log")[:RECENT_IMPORTS],
    }
    return render(request, "console/upload/upload.html", context)


@login_required
@never_cache
@require_safe
def outcome(request: HttpRequest, pipeline: str, node: str, import_id: int) -> HttpResponse:
    target = _node(request, pipeline, node)
    run = get_object_or_404(_imports(request, target), pk=import_id)
    is_editor = target.pipeline.is_editable_by(actor_of(request))
    return render(request, "console/upload/outcome.html", outcome_context(run) | {"is_editor": is_editor})


@login_required
@never_cache
@require_safe
def errors(request: HttpRequest, pipeline: str, node: str, import_id: int) -> FileResponse:
    run = get_object_or_404(_imports(request, _node(request, pipeline, node)), pk=import_id)
    return FileResponse(problems_workbook(run), as_attachment=True, filename=f"{_('errors')}-{node}-{run.pk}.xlsx")


def _node(request: HttpRequest, pipeline: str, node: str) -> Node:
    schedule.bring_due(node__pipeline__slug=pipeline)
    nodes = Node.objects.visible_to(actor_of(request)).select_related("pipeline", "current")
    return get_object_or_404(nodes, pipeline__slug=pipeline, slug=node)


def _imports(request: HttpRequest, node: Node) -> QuerySet[Import]:
    imports: QuerySet[Import] = node.imports.visible_to(actor_of(request))
    return imports

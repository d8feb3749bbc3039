"""What the node page tells, beside the settings."""

from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse

from apps.console.upload.forms import drop_zone
from apps.core.actors import actor_of
from apps.datasets.models import Check, Import, Node, Outcome, State
from apps.packages import rights
from apps.packages.models import Package

VERSIONS_A_PAGE = 8
RECENT_IMPORTS = 6


def overview(request: HttpRequest, node_id: int) -> dict[str, Any]:
    # Work under way is read before its results, or a page could miss both and never refresh itself.
    is_checking = Check.objects.pending().filter(watch__node=node_id).exists()
    pending = Import.objects.filter(node=node_id).pending().defer("report", "problems", "log").last()
    # Read afresh: a form that was refused has left its values on the admin's own instance.
    node = Node.objects.with_state().select_related("current__imported_by", "folder").get(pk=node_id)
    versions = node.versions.select_related("imported_by", "package_version__package").defer("info", "report", "tables")
    imports = node.imports.select_related("user").defer("report", "problems", "log")
    packages = Package.objects.filter(
        Q(pk__in=node.versions.values("package_version__package")) | Q(pk=node.package_id)
    )
    watch = node.get_watch()
    return {
        "node": node,
        "title": node.slug,
        "subtitle": None,
        "stopped": node.explain(State.NOT_SERVING) if node.state == State.NOT_SERVING else None,
        "owned_packages": {package.pk for package in packages if rights.is_owner(actor_of(request), package)},
        "may_use_package": node.may_use(node.package),
        "awaiting": node.awaiting_approval(),
        "held": list(versions.awaiting_review()),
        "history": Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page")),
        "imports": list(imports[:RECENT_IMPORTS]),
        "pending": pending,
        "watch": watch,
        "is_checking": is_checking,
        "failed_import": imports.filter(watch=watch, result=Outcome.FAILED).first()
        if watch and watch.failure
        else None,
        "drop_zone": drop_zone(node),
        "files_url": reverse("admin:datasets_node_files", args=[node.pk, 0]),
        "upload_address": settings.HNS_PUBLIC_URL + node.get_upload_url(),
    }

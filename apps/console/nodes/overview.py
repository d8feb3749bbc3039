"""What the node page tells, beside the settings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest
from django.urls import reverse

from apps.console.nodes.who_gets_what import who_gets_what
from apps.console.upload.forms import drop_zone
from apps.core.actors import actor_of
from apps.datasets import history, holdings, schedule
from apps.datasets.models import Check, DataVersion, Feed, Import, Node, Outcome, SourceFile, State, Watch
from apps.packages import rights
from apps.packages.inputs import ONLY_KIND
from apps.packages.models import Package

VERSIONS_A_PAGE = 8
RECENT_IMPORTS = 6


@dataclass(frozen=True)
class Source:
    """A file that the node follows in a folder, or is yet to be given there."""

    feed: Feed
    watch: Watch | None
    is_checking: bool
    failed_import: Import | None


def overview(request: HttpRequest, node_id: int) -> dict[str, Any]:
    schedule.bring_due(node=node_id)
    # Work under way is read before its results, or a page could miss both and never refresh itself.
    is_checking = Check.objects.pending().filter(watch__feed__node=node_id).exists()
    pending = Import.objects.filter(node=node_id).pending().defer("report", "problems", "log").last()
    # Read afresh: a form that was refused has left its values on the admin's own instance.
    node = Node.objects.with_state().select_related("current__imported_by").get(pk=node_id)
    versions = node.versions.select_related("imported_by", "package_version__package").defer("info", "report", "tables")
    imports = node.imports.select_related("user").defer("report", "problems", "log")
    page = Paginator(versions.prefetch_related("files"), VERSIONS_A_PAGE).get_page(request.GET.get("page"))
    return {
        "node": node,
        "title": node.slug,
        "subtitle": None,
        "stopped": node.explain(State.NOT_SERVING) if node.state == State.NOT_SERVING else None,
        "owned_packages": owned_packages(request, node),
        "may_use_package": node.may_use(node.package),
        "awaiting": node.awaiting_approval(),
        "held": list(versions.awaiting_review()),
        "history": page,
        "scheduled": list(versions.scheduled()),
        "spans": history.spans(node),
        "holdings": holdings.of_node(node).values(),
        "reusable": _reusable_files(node, page),
        "who_gets_what": who_gets_what(node),
        "is_blocked": State.SOURCE_FAILING in node.troubles,
        "imports": list(imports[:RECENT_IMPORTS]),
        "pending": pending,
        "sources": sources(node, node.feeds.all()),
        "is_checking": is_checking,
        "drop_zone": drop_zone(node, actor_of(request)),
        "files_url": reverse("admin:datasets_node_files", args=[node.pk, 0]),
        "upload_address": settings.HNS_PUBLIC_URL + node.get_upload_url(),
    }


def owned_packages(request: HttpRequest, node: Node) -> set[int]:
    used = Q(pk__in=node.versions.values("package_version__package")) | Q(pk=node.package_id)
    return {package.pk for package in Package.objects.filter(used) if rights.is_owner(actor_of(request), package)}


def sources(node: Node, feeds: Iterable[Feed]) -> list[Source]:
    return [_source(node, feed) for feed in feeds if feed.folder_id]


def _reusable_files(node: Node, versions: Iterable[DataVersion]) -> list[SourceFile]:
    """The files that these versions brought into force, and that others have replaced since."""
    used = [version for version in versions if not version.review]
    replaced = holdings.first_uses(node).exclude(file__in=[file.sha256 for file in node.files_in_force()])
    return list(replaced.filter(version__in=used).exclude(kind=ONLY_KIND))


def _source(node: Node, feed: Feed) -> Source:
    if (watch := getattr(feed, "watch", None)) is None:
        return Source(feed, None, is_checking=False, failed_import=None)
    failed = node.imports.filter(watch=watch, result=Outcome.FAILED).only("pk").first() if watch.failure else None
    return Source(feed, watch, is_checking=watch.checks.pending().exists(), failed_import=failed)

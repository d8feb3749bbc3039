"""The admin's first page: what needs someone's attention, or what to do first."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count
from django.http import HttpRequest
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.console.extensions import Box, home_attention, home_health
from apps.core.actors import Actor, actor_of
from apps.datasets.models import Node, State
from apps.packages.models import PackageVersion, Status
from apps.pipelines.models import Call, Pipeline
from apps.sandbox.errors import SandboxUnavailable
from apps.sandbox.operations import self_test

SELF_TEST_SECONDS = 60


def home_context(request: HttpRequest) -> dict[str, Any]:
    actor = actor_of(request)
    return {
        "attention": home_attention.collect(request),
        "health": home_health.collect(request),
        "pipelines": Pipeline.objects.editable_by(actor).annotate(node_count=Count("nodes")).order_by("name"),
        "first_steps": _first_steps(actor),
    }


def _first_steps(actor: Actor) -> dict[str, bool] | None:
    """Which steps are done, until a node has answered its first call."""
    versions = PackageVersion.objects.visible_to(actor)
    done = {
        "uploaded": versions.exists(),
        "approved": versions.filter(status=Status.APPROVED).exists(),
        "wired": Node.objects.editable_by(actor).exists(),
        "called": Call.objects.visible_to(actor).exists(),
    }
    return None if done["called"] else done


@home_attention.add(10)
def troubled_nodes(request: HttpRequest) -> Iterator[Box]:
    nodes = Node.objects.editable_by(actor_of(request)).with_state()
    troubles = [(state, node) for node in nodes for state in node.troubles]
    for state, node in sorted(troubles, key=lambda trouble: list(State).index(trouble[0])):
        yield Box(str(node), str(node.explain(state) or ""), node.get_absolute_url(), str(state.label), state.tone)


@home_attention.add(40)
def pending_versions(request: HttpRequest) -> Iterator[Box]:
    actor = actor_of(request)
    versions = PackageVersion.objects.filter(status=Status.PENDING).select_related("package")
    if actor.is_administrator:
        detail = _("It runs nowhere until you have read and approved it.")
    else:
        versions = versions.filter(package__owners__in=actor.user_ids)
        detail = _("It runs nowhere until an administrator approves it.")
    for version in versions:
        yield Box(str(version), detail, version.get_absolute_url(), version.get_status_display(), "warn")


@home_health.add(10)
def sandbox(request: HttpRequest) -> Iterator[Box]:
    if not actor_of(request).is_administrator:
        return
    if not settings.HNS_SANDBOX.confined:
        yield Box(_("Sandbox"), _("Remove HNS_SANDBOX=off and restart."), status=_("Off"), tone="bad")
    elif fault := cache.get_or_set(f"sandbox-fault:{get_language()}", _sandbox_fault, SELF_TEST_SECONDS):
        yield Box(_("Sandbox"), fault, status=_("Self-test failed"), tone="bad")
    else:
        detail = _("On this server, packages are kept from the network and from other files.")
        yield Box(_("Sandbox"), detail, status=_("Self-test passed"), tone="ok")


def _sandbox_fault() -> str:
    try:
        self_test(settings.HNS_SANDBOX)
    except SandboxUnavailable as error:
        return str(error)
    return ""

"""The admin's first page: what needs someone's attention, or what to do first."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.console.boxes import Box
from apps.console.home import attention
from apps.core.actors import Actor
from apps.datasets.models import Node
from apps.packages.models import PackageVersion, Status
from apps.pipelines.models import Call, Pipeline
from apps.sandbox.errors import SandboxUnavailable
from apps.sandbox.operations import self_test

SELF_TEST_SECONDS = 60


def home_context(actor: Actor) -> dict[str, Any]:
    return {
        "attention": attention.needing(actor),
        "health": list(_sandbox()) if actor.is_administrator else [],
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


def _sandbox() -> Iterator[Box]:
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

"""The lines of the home page: what needs this person, the most pressing first."""

from collections.abc import Iterator

from django.db.models import F
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.agents.manifest.models import Entry, Manifest, Scan
from apps.connectors.models import OutsideTool, UpstreamTool
from apps.console.boxes import Box
from apps.console.connectors.upstream import tools_url
from apps.core.actors import Actor
from apps.datasets.models import Node, State
from apps.llm import bounds, catalogue, expiry
from apps.llm.models import Catalogue
from apps.packages.models import PackageVersion, Status
from apps.scenarios.models import Review, Run

MAX_SHOWN = 20


def needing(actor: Actor) -> list[Box]:
    lines = [*_troubled_nodes(actor), *_runs_needing_someone(actor), *_pending_versions(actor), *_withheld_tools(actor)]
    if actor.is_administrator:
        lines += [*_changed_definitions(), *_models_at_risk(), *_agent_folder()]
    return lines


def _troubled_nodes(actor: Actor) -> Iterator[Box]:
    nodes = Node.objects.editable_by(actor).with_state()
    troubles = [(state, node) for node in nodes for state in node.troubles]
    for state, node in sorted(troubles, key=lambda trouble: list(State).index(trouble[0])):
        yield Box(str(node), str(node.explain(state) or ""), node.get_absolute_url(), str(state.label), state.tone)


def _runs_needing_someone(actor: Actor) -> Iterator[Box]:
    for run in Run.objects.editable_by(actor).filter(needs_repair=True).select_related("scenario")[:MAX_SHOWN]:
        detail = _("Something that it did could not be undone.")
        yield Box(f"{run} · {run.scenario}", detail, run.get_absolute_url(), _("Not undone"), "bad")
    asked = Review.objects.open().editable_by(actor).select_related("step__run__scenario", "step__run__release")
    for review in asked[:MAX_SHOWN]:
        run, status = review.step.run, review.get_kind_display()
        yield Box(f"{run} · {run.scenario}", review.step.spec.label, run.get_absolute_url(), status, "warn")


def _pending_versions(actor: Actor) -> Iterator[Box]:
    versions = PackageVersion.objects.filter(status=Status.PENDING).select_related("package")
    if actor.is_administrator:
        detail = _("It runs nowhere until you have read and approved it.")
    else:
        versions = versions.filter(package__owners__in=actor.user_ids)
        detail = _("It runs nowhere until an administrator approves it.")
    for version in versions:
        yield Box(str(version), detail, version.get_absolute_url(), version.get_status_display(), "warn")


def _withheld_tools(actor: Actor) -> Iterator[Box]:
    for tool in OutsideTool.objects.editable_by(actor).with_state():
        if why := tool.why_not_serving():
            yield Box(f"{tool.pipeline} › {tool}", str(why), tool.get_absolute_url(), _("Not serving"), "warn")


def _changed_definitions() -> Iterator[Box]:
    differing = UpstreamTool.objects.exclude(pinned=None).exclude(pinned=F("offered")).select_related("connection")
    for tool in differing:
        if tool.state == tool.State.CHANGED:
            detail = _("The server has changed this tool. It is withheld until an administrator accepts that.")
            yield Box(f"{tool.connection} › {tool}", detail, tools_url(tool.connection), _("To review"), "warn")


def _models_at_risk() -> Iterator[Box]:
    if catalogue.source() is None:
        return
    url = reverse("admin:llm_cataloguemodel_changelist")
    for threat in expiry.threats():
        yield Box(str(threat.subject), str(threat.message), url, _("To replace"), "warn")
    if problem := Catalogue.get().problem:
        yield Box(_("Model catalogue"), str(problem), url, _("Refresh failed"), "warn")
    for profile, problem in bounds.profiles_out_of_bounds():
        url = reverse("admin:llm_profile_change", args=[profile.pk])
        yield Box(str(profile), str(problem), url, _("Outside its bounds"), "warn")


def _agent_folder() -> Iterator[Box]:
    scan = Scan.objects.exclude(ended_at=None).first()
    if scan is None or not Manifest.get().folder:
        return
    url = reverse("admin:manifest_manifest_changelist")
    if scan.has_failed or scan.problems:
        yield Box(_("Agent folder"), str(scan.message), url, _("To mend"), "warn")
    elif keys := ", ".join(Entry.objects.exclude(problem=None).values_list("key", flat=True)):
        yield Box(_("Agent folder"), keys, url, str(Entry.State.STALE.label), "warn")

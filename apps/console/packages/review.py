"""All that the approval page says about a version."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from apps.console.packages.changes import changes_in_words, declared_if_sound
from apps.console.packages.sources import compare_files, read_files
from apps.core.actors import Actor
from apps.datasets import forecasts
from apps.datasets.models import Node
from apps.drafts.samples import is_editable
from apps.packages import rights
from apps.packages.models import PackageVersion, Status
from apps.packages.samples import examples_seen_by
from apps.pipelines.models import Pipeline
from apps.sandbox.errors import ScriptFailed
from hns.manifest import MANIFEST_FILE, Manifest


@dataclass(frozen=True)
class ToolChange:
    tool: dict[str, Any]
    change: str = ""
    previous: dict[str, Any] | None = None


def review(actor: Actor, version: PackageVersion) -> dict[str, Any]:
    approved = version.package.versions.filter(status=Status.APPROVED)
    baseline = approved.filter(pk__lt=version.pk).first()
    nodes = Node.objects.editable_by(actor).filter(package=version.package)
    is_owner, data = rights.is_owner(actor, version.package), getattr(version, "initial", None)
    return {
        "version": version,
        "shown_data": data if data and (is_owner or not data.from_samples) else None,
        "baseline": baseline,
        "newer": approved.filter(pk__gt=version.pk).first(),
        "tools": list(_tools(version, baseline)),
        "nodes": [(node, forecasts.on_approval(node, version)) for node in nodes.with_state()],
        "pipelines": Pipeline.objects.editable_by(actor),
        "approvals": version.approvals.select_related("decided_by"),
        "examples": examples_seen_by(actor, version),
        **(_for_owners(version, baseline) if is_owner else {"hides_files": True}),
    }


def _for_owners(version: PackageVersion, baseline: PackageVersion | None) -> dict[str, Any]:
    """A declaration names restricted columns, and a sample is a real file."""
    context = _files(version, baseline) | {"package_files": version.files.all()}
    if is_editable(version):
        manifest = Manifest.model_validate(version.declaration)
        earlier = Manifest.model_validate(baseline.declaration) if baseline and baseline.declaration else None
        context |= {
            "editable": version,
            "has_no_code": [file.name for file in context.get("files", ())] == [MANIFEST_FILE],
            "in_words": changes_in_words(earlier, manifest),
            "declared": declared_if_sound(manifest),
            "declared_before": earlier and declared_if_sound(earlier),
        }
    return context


def _files(version: PackageVersion, baseline: PackageVersion | None) -> dict[str, Any]:
    try:
        files = read_files(version)
        changes = list(compare_files(read_files(baseline), files)) if baseline else []
    except ScriptFailed as failure:
        # A limit was lowered since the upload. The page must still open, or the version could not be revoked.
        return {"unreadable": failure.message}
    return {"files": list(files.values()), "changes": changes}


def _tools(version: PackageVersion, baseline: PackageVersion | None) -> Iterator[ToolChange]:
    before = {tool["name"]: tool for tool in (baseline or version).tools}
    for tool in version.tools:
        previous = before.pop(tool["name"], None)
        if previous == tool:
            yield ToolChange(tool)
        else:
            yield ToolChange(tool, "changed" if previous else "added", previous)
    yield from (ToolChange(tool, "removed") for tool in before.values())

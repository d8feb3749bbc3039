"""All that the approval page says about a version."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from apps.console.packages.sources import compare_files, read_files
from apps.core.actors import Actor
from apps.datasets import forecasts
from apps.datasets.models import Node
from apps.packages import rights
from apps.packages.models import PackageVersion, Status
from apps.pipelines.models import Pipeline
from apps.sandbox.errors import ScriptFailed


@dataclass(frozen=True)
class ToolChange:
    tool: dict[str, Any]
    change: str = ""
    previous: dict[str, Any] | None = None


def review(actor: Actor, version: PackageVersion) -> dict[str, Any]:
    approved = version.package.versions.filter(status=Status.APPROVED)
    baseline = approved.filter(pk__lt=version.pk).first()
    nodes = Node.objects.editable_by(actor).filter(package=version.package)
    return {
        "version": version,
        "baseline": baseline,
        "newer": approved.filter(pk__gt=version.pk).first(),
        "tools": list(_tools(version, baseline)),
        "nodes": [(node, forecasts.on_approval(node, version)) for node in nodes.with_state()],
        "pipelines": Pipeline.objects.editable_by(actor),
        "approvals": version.approvals.select_related("decided_by"),
        **(_files(version, baseline) if rights.is_owner(actor, version.package) else {"hides_files": True}),
    }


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

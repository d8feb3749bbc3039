"""Creating and configuring nodes."""

from pathlib import PurePosixPath
from typing import Any

from django.db.models import Exists, OuterRef

from apps.accounts.models import Team, User
from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import pointer, updates
from apps.datasets.models import Node, Watch
from apps.packages.models import Package
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import require_distinct_names, require_renamable
from hns.manifest import is_accepted


def create_node(*, actor: Actor, pipeline: Pipeline, package: Package, **values: Any) -> Node:
    with revision.changing():
        pipeline.require_editor(actor)
        node = Node(pipeline=pipeline)
        if not Package.objects.visible_to(actor).filter(pk=package.pk).exists():
            raise Refused(package.why_not_usable(), field="package")  # before another refusal names its tools
        _configure(node, {"package": package, **values}, actor)
        updates.admit_package(node, package, actor)
        pointer.point_to_initial_data(node, package.latest_approved())
        require_distinct_names(pipeline)
    return node


def change_node(*, actor: Actor, node: Node, **values: Any) -> Node:
    """Change anything but the package, which may take a rebuild: see `updates.choose_package`."""
    with revision.changing():
        node.refresh_from_db()
        node.pipeline.require_editor(actor)
        if values.get("prefix", node.prefix) != node.prefix:
            require_renamable(node.pipeline, node.source_key, field="prefix")
        _configure(node, values, actor)
        require_distinct_names(node.pipeline)
        pointer.prune(node)
    node.refresh_from_db()
    return node


def delete_node(*, actor: Actor, node: Node) -> None:
    with revision.changing():
        node.pipeline.require_editor(actor)
        editing.delete(node, actor=actor)


def end_stale_write_rights(*, actor: Actor, **signal: Any) -> None:
    """Rights are deleted, not suspended: someone who comes back to a team does not find them again."""
    its_teams = Team.objects.filter(pipelines=OuterRef("node__pipeline"))
    for rights, belongs, holder in (
        (Node.writer_teams.through.objects, its_teams.filter(pk=OuterRef("team")), "team"),
        (Node.writer_users.through.objects, its_teams.filter(members=OuterRef("user")), "user"),
    ):
        for right in rights.filter(~Exists(belongs)):
            description = note("%(name)s left the pipeline, and may no longer write.", name=getattr(right, holder))
            audit.record("node.write_right_ended", actor=actor, subject=right.node, description=description)
            right.delete()


def _configure(node: Node, values: dict[str, Any], actor: Actor) -> None:
    if "folder" in values and values["folder"] is None:
        values = {"source_file": "", **values}
    changed = editing.save(node, values, actor=actor)
    _require_writers_from_teams(node)
    if "hidden_tools" in changed:
        _require_known_tools(node)
    if changed & {"folder", "source_file"}:
        _require_valid_source(node)
        Watch.objects.filter(node=node).delete()
        if node.source_file:
            Watch.objects.create(node=node)


def _require_writers_from_teams(node: Node) -> None:
    teams = node.pipeline.teams.all()
    if team := node.writer_teams.exclude(pk__in=teams).first():
        raise Refused(note("%(team)s is not one of the pipeline's teams.", team=team), field="writer_teams")
    if user := node.writer_users.exclude(pk__in=User.objects.filter(teams__in=teams)).first():
        raise Refused(note("%(user)s is in none of the pipeline's teams.", user=user), field="writer_users")


def _require_known_tools(node: Node) -> None:
    """A misspelt name would leave on show the very tool that was meant to be hidden."""
    known = {name for version in node.package.versions.all() for name in version.tool_names}
    if unknown := sorted(set(node.hidden_tools) - known):
        reason = note(
            "The package has no tool named %(name)s. Its tools are: %(known)s.",
            name=unknown[0],
            known=", ".join(sorted(known)),
        )
        raise Refused(reason, field="hidden_tools")


def _require_valid_source(node: Node) -> None:
    if node.folder is None:
        if node.source_file:
            raise Refused(note("Choose the folder that holds this file."), field="folder")
    elif not node.folder.pipelines.filter(pk=node.pipeline_id).exists():
        reason = note("An administrator has not granted the folder %(name)s to this pipeline.", name=node.folder)
        raise Refused(reason, field="folder")
    elif node.source_file and not is_accepted(
        PurePosixPath(node.source_file).name, patterns := node.accepted_patterns()
    ):
        reason = note("The package accepts only files named %(patterns)s.", patterns=", ".join(patterns))
        raise Refused(reason, field="source_file")

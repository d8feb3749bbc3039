"""Creating and configuring nodes."""

from operator import attrgetter
from typing import Any

from django.db.models import Exists, OuterRef

from apps.accounts.models import Team
from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import audiences, feeds, pointer, updates
from apps.datasets.models import Feed, Node
from apps.packages.models import Package, PackageVersion
from apps.packages.services import approve_version
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import require_distinct_names, require_renamable


def create_node(*, actor: Actor, pipeline: Pipeline, package: Package, **values: Any) -> Node:
    with revision.changing():
        pipeline.require_editor(actor)
        node = Node(pipeline=pipeline)
        if not Package.objects.visible_to(actor).filter(pk=package.pk).exists():
            raise Refused(package.why_not_usable(), field="package")  # before another refusal names its tools
        source = _take_source(values)
        _configure(node, {"package": package, **values}, actor)
        updates.admit_package(node, package, actor)
        pointer.point_to_initial_data(node, package.latest_approved())
        feeds.align(node)
        _follow(node, source, actor)
        require_distinct_names(pipeline)
    return node


def approve_and_place(
    *, actor: Actor, version: PackageVersion, sha256: str, pipeline: Pipeline, comment: str = "", **values: Any
) -> Node:
    """Both or neither. Gives the pipeline's node of this package, which is made with `values` if there is none."""
    with revision.changing():
        approve_version(actor=actor, version=version, sha256=sha256, comment=comment)
        return pipeline.nodes.filter(package=version.package).first() or create_node(
            actor=actor, pipeline=pipeline, package=version.package, **{"slug": version.package.name, **values}
        )


def change_node(*, actor: Actor, node: Node, **values: Any) -> Node:
    """Change anything but the package, which may take a rebuild: see `updates.choose_package`."""
    with revision.changing():
        node.refresh_from_db()
        node.pipeline.require_editor(actor)
        if values.get("prefix", node.prefix) != node.prefix:
            require_renamable(node.pipeline, node.source_key, field="prefix")
        source = _take_source(values)
        _configure(node, values, actor)
        _follow(node, source, actor)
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
    for model, to_node in ((Node, "node"), (Feed, "feed__node")):
        its_teams = Team.objects.filter(pipelines=OuterRef(f"{to_node}__pipeline"))
        for rights, belongs, holder in (
            (model.writer_teams.through.objects, its_teams.filter(pk=OuterRef("team")), "team"),
            (model.writer_users.through.objects, its_teams.filter(members=OuterRef("user")), "user"),
        ):
            for right in rights.filter(~Exists(belongs)):
                description = note("%(name)s left the pipeline, and may no longer write.", name=getattr(right, holder))
                node = attrgetter(to_node.replace("__", "."))(right)
                audit.record("node.write_right_ended", actor=actor, subject=node, description=description)
                right.delete()


def _configure(node: Node, values: dict[str, Any], actor: Actor) -> None:
    teams, aliases = values.pop("audiences", None), values.pop("aliases", None)
    changed = editing.save(node, values, actor=actor)
    if teams is not None:
        audiences.set_audiences(actor=actor, node=node, audiences=teams)
    if aliases is not None:
        audiences.set_aliases(actor=actor, node=node, aliases=aliases)
    feeds.require_writers_from_teams(node, node.pipeline)
    if "hidden_tools" in changed:
        _require_known_tools(node)


def _take_source(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values.pop(name) for name in ("folder", "source_file") if name in values}


def _follow(node: Node, source: dict[str, Any], actor: Actor) -> None:
    """In a node of one file, that file's folder passes for a setting of the node."""
    if source and (feed := node.only_feed):
        feeds.change_feed(actor=actor, feed=feed, **source)
    elif any(source.values()):
        raise Refused(note("This node has several kinds of file, and each has its own folder."), field="folder")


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

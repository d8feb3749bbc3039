"""The writers and the folder of each kind of file."""

from pathlib import PurePosixPath
from typing import Any

from apps.accounts.models import User
from apps.core import audit, editing, revision
from apps.core.actors import SYSTEM, Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets.models import Feed, Node, Watch
from apps.pipelines.models import Pipeline
from hns.manifest import is_accepted


def change_feed(*, actor: Actor, feed: Feed, **values: Any) -> Feed:
    """Set its `writer_teams` and `writer_users`, or its `folder` and `source_file`."""
    with revision.changing():
        feed.refresh_from_db()
        feed.node.pipeline.require_editor(actor)
        if "folder" in values and values["folder"] is None:
            values = {"source_file": "", **values}
        changed = editing.save(feed, values, actor=actor, part_of=feed.node)
        require_writers_from_teams(feed, feed.node.pipeline)
        if changed & {"folder", "source_file"}:
            _require_valid_source(feed)
            Watch.objects.filter(feed=feed).delete()
            if feed.source_file:
                Watch.objects.create(feed=feed)
    feed.refresh_from_db()
    return feed


def align(node: Node) -> None:
    """Under the lock, once the package may have other kinds: give each a feed, and let folders follow their file."""
    kinds = node.kinds
    live = [*kinds, *(node.package_version.kinds if node.package_version else ())]
    feeds = Feed.objects.filter(node=node)
    for kind in live:
        feeds.get_or_create(node=node, kind=kind)
    for former in feeds.exclude(kind__in=live).exclude(folder=None):
        heirs = feeds.filter(kind__in=kinds.named(PurePosixPath(former.source_file).name), folder=None)
        if len(heirs) == 1:
            Watch.objects.filter(feed=former).update(feed=heirs[0])
            heirs.update(folder=former.folder, source_file=former.source_file)
        elif former.source_file:
            Watch.objects.filter(feed=former).delete()
            message = note("%(file)s is no longer followed: the package has no place for it.", file=former.source_file)
            audit.record("node.source_dropped", actor=SYSTEM, subject=node, description=message)
            node.notify_editors("source.dropped", note("%(node)s no longer follows a file", node=node), message)
        feeds.filter(pk=former.pk).update(folder=None, source_file="")


def require_writers_from_teams(holder: Node | Feed, pipeline: Pipeline) -> None:
    teams = pipeline.teams.all()
    if team := holder.writer_teams.exclude(pk__in=teams).first():
        raise Refused(note("%(team)s is not one of the pipeline's teams.", team=team), field="writer_teams")
    if user := holder.writer_users.exclude(pk__in=User.objects.filter(teams__in=teams)).first():
        raise Refused(note("%(user)s is in none of the pipeline's teams.", user=user), field="writer_users")


def _require_valid_source(feed: Feed) -> None:
    if feed.folder is None:
        if feed.source_file:
            raise Refused(note("Choose the folder that holds this file."), field="folder")
    elif not feed.is_granted:
        reason = note("An administrator has not granted the folder %(name)s to this pipeline.", name=feed.folder)
        raise Refused(reason, field="folder")
    elif feed.source_file and not is_accepted(
        PurePosixPath(feed.source_file).name, patterns := feed.node.accepted_patterns([feed.kind])
    ):
        reason = note("The package accepts only files named %(patterns)s.", patterns=", ".join(patterns))
        raise Refused(reason, field="source_file")

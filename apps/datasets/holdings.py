"""What a node of several files has of each kind, and has had."""

from dataclasses import dataclass

from django.db import models
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from apps.datasets.models import Feed, Node, Review, SourceFile
from apps.packages.inputs import Input

LATEST_FILES = 50


class Presence(models.TextChoices):
    IN_FORCE = "in_force", _("In force")
    WAITING = "waiting", _("Received")
    MISSING = "missing", _("Missing")

    @property
    def tone(self) -> str:
        return {Presence.IN_FORCE: "ok", Presence.WAITING: "info", Presence.MISSING: "warn"}[self]


@dataclass(frozen=True)
class Holding:
    feed: Feed
    patterns: list[str]
    file: Input | None
    presence: Presence


def of_node(node: Node) -> dict[str, Holding]:
    """By kind, for the package version that a new file is tried with first. Empty for a node of one file."""
    kinds = node.kinds
    if not kinds.are_several:
        return {}
    codes = node.approved_versions()
    at_hand = node.files_at_hand(codes[0]) if codes else {}
    in_force = {file.sha256 for file in node.files_in_force()}
    feeds = {feed.kind: feed for feed in node.feeds.all()}

    def presence(file: Input | None) -> Presence:
        if file is None:
            return Presence.MISSING
        return Presence.IN_FORCE if file.sha256 in in_force else Presence.WAITING

    return {
        kind: Holding(feeds[kind], patterns, at_hand.get(kind), presence(at_hand.get(kind)))
        for kind, patterns in kinds.items()
        if kind in feeds
    }


def first_uses(node: Node) -> QuerySet[SourceFile]:
    """Each file that a kept version has, in the first such version. The latest come first."""
    files = SourceFile.objects.filter(node=node).exclude(version=None).exclude(version__review=Review.REBUILT)
    earlier = files.filter(kind=OuterRef("kind"), file=OuterRef("file"), pk__lt=OuterRef("pk"))
    return files.filter(~Exists(earlier)).reverse()


def history(feed: Feed) -> QuerySet[SourceFile]:
    files = first_uses(feed.node).filter(kind=feed.kind)
    return files.select_related("version__imported_by", "version__package_version")

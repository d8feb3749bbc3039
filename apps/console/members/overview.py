"""My pipelines and the state of their data, in the same few queries however many there are."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from apps.agents.models import Assignment
from apps.core.actors import Actor
from apps.datasets.models import Feed, Node
from apps.oauth.models import Connection
from apps.pipelines.models import Pipeline


def pipelines_of(actor: Actor) -> list[Pipeline]:
    """Each has `has_agent` and `shown_nodes`, and each of those `is_writable`."""
    nodes = Prefetch("nodes", _nodes(actor), to_attr="shown_nodes")
    has_agent = Exists(Assignment.objects.filter(pipeline=OuterRef("pk"), role=Assignment.Role.LEAD))
    visible = Pipeline.objects.visible_to(actor).annotate(has_agent=has_agent)
    return list(visible.prefetch_related(nodes))


class Connected(NamedTuple):
    connection: Connection
    opened: list[Pipeline]
    # At the common address, the person's other pipelines.
    left_out: list[Pipeline]


def connections_of(actor: Actor) -> list[Connected]:
    visible = list(Pipeline.objects.visible_to(actor))
    return [
        Connected(
            connection,
            [pipeline for pipeline in visible if pipeline in connection.pipelines],
            [pipeline for pipeline in visible if connection.is_common and pipeline not in connection.pipelines],
        )
        for connection in Connection.objects.live().filter(user__in=actor.user_ids).described()
    ]


def _nodes(actor: Actor) -> QuerySet[Node]:
    this = Node.objects.filter(pk=OuterRef("pk"))
    writers = Q(writer_teams__in=actor.team_ids) | Q(writer_users=actor.user_id)
    writers |= Q(feeds__in=Feed.objects.filter(writers))
    is_writable = Exists(this.filter(writers | Q(pipeline__in=Pipeline.objects.editable_by(actor))))
    return Node.objects.with_state().annotate(is_writable=is_writable)

"""Who may read what a job or a scenario run handled.

Work that has asked a sub-pipeline may repeat its answer anywhere: in its own, or in the arguments of a later call.
So it keeps the ids of the pipelines that it has *consulted*, and editing its own pipeline is no longer enough.
"""

from collections.abc import Collection
from functools import cached_property

from apps.core.actors import Actor
from apps.core.notes import note
from apps.pipelines.models import Pipeline

WITHHELD = note(
    "This draws on another pipeline’s answer. Only the person who asked, and those who edit both, can read it."
)


class Reader:
    """Make one for a whole page or list: it reads the actor's rights once."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    @cached_property
    def _edited(self) -> frozenset[int]:
        return frozenset(Pipeline.objects.editable_by(self.actor).values_list("pk", flat=True))

    def edits(self, pipeline_id: int) -> bool:
        return pipeline_id in self._edited

    def may_read(self, consulted: Collection[int], *, asked_by: int | None) -> bool:
        """Being a member of a consulted pipeline is not enough: it answered with someone else's rights."""
        return asked_by in self.actor.user_ids or self.actor.is_administrator or all(map(self.edits, consulted))

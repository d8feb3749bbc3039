"""How people share the slots of the jobs queue, so that nobody waits behind another's backlog.

Batches have a few slots, and other jobs most. Each lot is divided among the senders who have such a job pending.
A sender is a person in a pipeline: what she has waiting for one's silent folder does not hold her up in another.
"""

from typing import Self

from django.conf import settings
from django.db.models import Count, Exists, OuterRef

from apps.core.models import LeasedQuerySet


def most_slots() -> int:
    """The others are left for a newcomer, who would otherwise wait for a job to end."""
    slots: int = settings.HNS_QUEUE_SLOTS["jobs"]
    return max(1, slots * 3 // 4)


class SharedSlotsQuerySet(LeasedQuerySet):
    def in_turn(self, *, of_batches: bool) -> Self:
        """Those whose sender is below their share. A sub-pipeline's job always is: it runs in its caller's slot."""
        rivals = self.model.objects.pending().filter(batch__isnull=not of_batches, caller=None).order_by()
        senders = rivals.values("user", "pipeline").distinct().count()
        share = max(1, (settings.HNS_BATCH_SLOTS if of_batches else most_slots()) // max(1, senders))
        own = rivals.running().filter(user=OuterRef("user"), pipeline=OuterRef("pipeline"))
        has_share = Exists(own.values("user").annotate(count=Count("pk")).filter(count__gte=share))
        return self.filter(batch__isnull=not of_batches).exclude(has_share, caller=None)

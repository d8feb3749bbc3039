"""How people share the slots of the jobs queue, so that nobody waits behind another's backlog.

Batches have a few slots, and other jobs most. Each lot is divided among the senders who have such a job pending.
A sender is a person in a pipeline: what she has waiting for one's silent folder does not hold her up in another.
"""

from typing import Self

from django.conf import settings
from django.db.models import Count, Q

from apps.core.models import LeasedQuerySet, most_slots, person_in

SENDER = person_in("pipeline")


class SharedSlotsQuerySet(LeasedQuerySet):
    def in_turn(self) -> Self:
        """A sub-pipeline's job needs no share: it runs in its caller's slot."""
        jobs, of_batch, most = self.model.objects, Q(batch__isnull=False), most_slots("jobs")
        waits = Q(caller=None) & (
            (of_batch & jobs.filter(of_batch).past_share(settings.HNS_BATCH_SLOTS, SENDER))
            | (~of_batch & jobs.filter(~of_batch, caller=None).past_share(most, SENDER))
        )
        if jobs.running().filter(of_batch).count() >= settings.HNS_BATCH_SLOTS:
            waits |= of_batch
        # Nor may one pipeline's launches fill the slots: its folder may be silent.
        launching = jobs.running().filter(has_started_agent=False).values("pipeline").annotate(count=Count("pk"))
        return self.exclude(waits).exclude(pipeline__in=launching.filter(count__gte=most).values("pipeline"))

from typing import Self

from django.db import models

from apps.core.models import LeasedQuerySet
from apps.datasets.models.imports import Attempt, Import
from apps.datasets.models.watches import Watch

# However many nodes watch a folder that has gone silent, it leaves the workers' other slots to the other folders.
CHECKS_PER_FOLDER = 8
PIPELINE = models.F("watch__feed__node__pipeline")


class CheckQuerySet(LeasedQuerySet):
    def in_turn(self) -> Self:
        """One at a time for each file. Each folder has a few slots, which its pipelines share."""
        firsts = Check.objects.pending().values("watch").annotate(first=models.Min("pk")).values("first")
        importing = Import.objects.pending().filter(watch=models.OuterRef("watch"))
        waiting = self.filter(~models.Exists(importing), pk__in=firsts)
        running = Check.objects.running().filter(watch__feed__folder__in=self.values("watch__feed__folder"))
        for folder, count in running.values_list("watch__feed__folder").annotate(count=models.Count("pk")):
            waits = models.Q(watch__feed__folder=folder)
            if count < CHECKS_PER_FOLDER:
                waits &= Check.objects.filter(waits).past_share(CHECKS_PER_FOLDER, PIPELINE)
            waiting = waiting.exclude(waits)
        return waiting


class Check(Attempt):
    """One look at the folder. If the file changed, it ends by queueing `run`, whose outcome becomes its own."""

    queue = "checks"

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="checks")
    lists_files = models.BooleanField(default=False, help_text="Also look for a newer file beside the watched one.")
    run = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")

    objects = CheckQuerySet.as_manager()  # type: ignore[misc]

    def __str__(self) -> str:
        return str(self.watch)

    @property
    def conclusion(self) -> Attempt:
        return self.run or self

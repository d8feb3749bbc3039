from django.db import models

from apps.datasets.models.imports import Attempt, Import
from apps.datasets.models.watches import Watch

# However many nodes watch a folder that has gone silent, it leaves the workers' other slots to the other folders.
CHECKS_PER_FOLDER = 8


class Check(Attempt):
    """One look at the folder. If the file changed, it ends by queueing `run`, whose outcome becomes its own."""

    queue = "checks"

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="checks")
    lists_files = models.BooleanField(default=False, help_text="Also look for a newer file beside the watched one.")
    run = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.watch)

    @property
    def conclusion(self) -> Attempt:
        return self.run or self

    def is_next(self) -> bool:
        return any(check.pk == self.pk for check in checks_that_may_start(self.watch))


def checks_that_may_start(watch: Watch) -> list[Check]:
    """Among all the checks of this watch's folder: the oldest ones, and one at a time for each file."""
    of_folder = models.Q(watch__feed__folder=watch.feed.folder_id)
    earlier = Check.objects.pending().filter(watch=models.OuterRef("watch"), pk__lt=models.OuterRef("pk"))
    importing = Import.objects.pending().filter(watch=models.OuterRef("watch"))
    ready = Check.objects.claimable().filter(of_folder, ~models.Exists(earlier), ~models.Exists(importing))
    room = CHECKS_PER_FOLDER - Check.objects.running().filter(of_folder).count()
    return list(ready.order_by("pk")[: max(room, 0)])

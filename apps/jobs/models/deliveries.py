from django.db import models

from apps.core.models import Leased
from apps.datasets.models import Import


class Delivery(Leased):
    """The work of importing a message's several files as one. It outlasts a job that is stopped, as an import does."""

    queue = "imports"

    imports = models.ManyToManyField(Import, related_name="+")

    def __str__(self) -> str:
        return ", ".join(map(str, self.imports.all()))

    def is_next(self) -> bool:
        # They were queued in one transaction, so two deliveries are in the same order on every node that they share.
        first_of_node = {run.node_id: run for run in self.imports.filter(ended_at=None).order_by("-pk")}
        return all(run.is_next() for run in first_of_node.values())

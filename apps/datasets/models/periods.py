from django.db import models

from apps.datasets.models.nodes import Node
from apps.datasets.models.versions import DataVersion
from apps.packages.models import BuiltData, PackageVersion


class Period(models.Model):
    """A version came into force, until the node's next period. Without a number, the node had no data."""

    node = models.ForeignKey(Node, models.CASCADE, related_name="periods")
    since = models.DateTimeField()
    number = models.PositiveIntegerField(null=True)  # not a key: the period outlives a version that is pruned

    class Meta:
        ordering = ["-since", "-pk"]
        indexes = [models.Index(fields=["node", "since"])]

    def __str__(self) -> str:
        return f"{self.number} since {self.since}"


class Rebuild(BuiltData):
    """An earlier version's files as the node's present package reads them, kept for questions about the past."""

    version = models.OneToOneField(DataVersion, models.CASCADE, related_name="rebuild")
    package_version = models.ForeignKey(PackageVersion, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return str(self.version)

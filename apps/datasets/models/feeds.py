from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Team, User
from apps.folders.models import Folder


class Feed(models.Model):
    """Where one kind of a node's files comes from. It outlives its kind, so that a package's way back finds it."""

    node = models.ForeignKey("Node", models.CASCADE, related_name="feeds")
    kind = models.CharField(_("kind"), max_length=64, blank=True, editable=False)

    # Beside the node's own writers, who may hand in every kind.
    writer_teams = models.ManyToManyField(Team, verbose_name=_("teams that may write"), related_name="+", blank=True)
    writer_users = models.ManyToManyField(User, verbose_name=_("people who may write"), related_name="+", blank=True)

    folder = models.ForeignKey(
        Folder, models.PROTECT, verbose_name=_("external folder"), null=True, blank=True, related_name="feeds"
    )
    source_file = models.CharField(_("source file"), max_length=255, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["node", "kind"], name="one_feed_per_kind")]

    def __str__(self) -> str:
        return f"{self.node} ({self.kind})" if self.kind else str(self.node)

    def get_absolute_url(self) -> str:
        if not self.kind:
            return self.node.get_absolute_url()
        return reverse("admin:datasets_node_feed", args=[self.node_id, self.kind])

    @property
    def is_granted(self) -> bool:
        return self.folder is not None and self.folder.pipelines.filter(pk=self.node.pipeline_id).exists()

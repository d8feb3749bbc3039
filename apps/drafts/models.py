from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.core.actors import Actor
from apps.core.fields import JsonTextField
from apps.core.models import StoredFile
from apps.packages.models import Package, PackageVersion
from hns.manifest import Manifest


class DraftQuerySet(models.QuerySet["Draft"]):
    def visible_to(self, actor: Actor) -> Self:
        """Its author's alone. A draft of a package holds that package's samples, so she must still be an owner."""
        own = self.filter(author=actor.user_id)
        if actor.is_administrator:
            return own
        owned = Package.objects.filter(owners__in=actor.user_ids)
        return own.filter(models.Q(base=None) | models.Q(base__package__in=owned))


class Draft(models.Model):
    """A declared package while its forms are filled in. No node runs it, and nobody else sees it."""

    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    base = models.ForeignKey(
        PackageVersion, models.CASCADE, null=True, related_name="+", help_text="The version that it edits."
    )
    declaration = JsonTextField(default=dict, help_text="hns.toml as JSON. It is always sound.")
    unfinished = JsonTextField(default=dict, help_text="By name, the tools that still have a fault, as typed.")
    changed_at = models.DateTimeField(default=timezone.now)

    objects = DraftQuerySet.as_manager()

    class Meta:
        verbose_name = _("draft")
        verbose_name_plural = _("drafts")
        ordering = ["-changed_at"]

    def __str__(self) -> str:
        return str(self.declaration.get("title") or self.declaration["name"])

    def get_absolute_url(self) -> str:
        return reverse("admin:drafts_draft_change", args=[self.pk])

    @property
    def manifest(self) -> Manifest:
        return Manifest.model_validate(self.declaration)


class DraftFile(models.Model):
    """The sample of one kind of file."""

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="files")
    kind = models.CharField(max_length=48, blank=True)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    survey = JsonTextField(default=dict, help_text="All that the file holds, whether the draft declares it or not.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["draft", "kind"], name="one_sample_per_kind_of_a_draft")]

    def __str__(self) -> str:
        return self.name


class Trial(models.Model):
    """The last import of a draft's samples."""

    draft = models.OneToOneField(Draft, models.CASCADE, related_name="+")
    recipe = models.CharField(max_length=64, help_text="A digest of all that the data depends on.")
    data = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    report = JsonTextField(default=dict)
    tables = JsonTextField(default=list)

    def __str__(self) -> str:
        return self.recipe

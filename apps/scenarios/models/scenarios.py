from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.agents.models import AgentVersion
from apps.core.actors import Actor
from apps.core.notes import Note, note
from apps.pipelines.models import Pipeline
from apps.scenarios.format.document import Document
from apps.scenarios.format.reading import load


class ScenarioQuerySet(models.QuerySet["Scenario"]):
    def editable_by(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.editable_by(actor))

    def visible_to(self, actor: Actor) -> Self:
        """Members see the scenarios that are released and offered to them."""
        offered = models.Q(pipeline__in=Pipeline.objects.visible_to(actor), is_public=True, current__isnull=False)
        return self.filter(offered | models.Q(pipeline__in=Pipeline.objects.editable_by(actor)))


class Scenario(models.Model):
    """A stable id, with its drafts and releases, and a pointer to the release that runs."""

    SOURCE_PREFIX = "scenario:"

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="scenarios")
    key = models.CharField(_("id"), max_length=40)
    name = models.CharField(_("name"), max_length=150)
    current = models.ForeignKey("Release", models.SET_NULL, null=True, editable=False, related_name="+")
    is_public = models.BooleanField(
        _("offered to the pipeline’s members"),
        default=True,
        help_text=_("Otherwise, only editors and the agents that it is attached to can start it."),
    )
    is_paused = models.BooleanField(
        _("paused"), default=False, help_text=_("No new run starts. Those under way go on.")
    )

    objects = ScenarioQuerySet.as_manager()

    class Meta:
        verbose_name = _("scenario")
        verbose_name_plural = _("scenarios")
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "key"], name="one_scenario_per_key")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:scenarios_scenario_change", args=[self.pk])

    @property
    def source_key(self) -> str:
        return f"{self.SOURCE_PREFIX}{self.pk}"

    def why_not_starting(self) -> Note | None:
        if self.current_id is None:
            return note("%(name)s has no released version, and a draft never runs.", name=self.name)
        return note("%(name)s is paused.", name=self.name) if self.is_paused else None


class Draft(models.Model):
    """Text in progress, faults and all."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="drafts")
    source = models.TextField(_("text"))
    author = models.CharField(_("by"), max_length=150)
    saved_at = models.DateTimeField(_("date"), auto_now=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext("Draft of %(name)s") % {"name": self.scenario}

    def get_absolute_url(self) -> str:
        return reverse("admin:scenarios_scenario_draft", args=[self.scenario_id, self.pk])


class Release(models.Model):
    """A released version. `canonical` is what was hashed and what runs; `source` is how its author wrote it."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="releases")
    number = models.PositiveIntegerField(_("version"))
    sha256 = models.CharField("SHA-256", max_length=64)
    canonical = models.TextField()
    source = models.TextField(_("text"))
    author = models.CharField(_("by"), max_length=150)
    released_at = models.DateTimeField(_("date"), default=timezone.now)
    is_withdrawn = models.BooleanField(_("withdrawn"), default=False)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["scenario", "number"], name="one_release_per_number"),
            models.UniqueConstraint(fields=["scenario", "sha256"], name="one_release_per_hash"),
        ]

    def __str__(self) -> str:
        return f"{self.scenario} v{self.number}"

    def get_absolute_url(self) -> str:
        return reverse("admin:scenarios_scenario_release", args=[self.scenario_id, self.number])

    @property
    def document(self) -> Document:
        return load(self.canonical)


class Role(models.Model):
    """Keeps the agent that a release names: made again under the same id, it would give that hash another meaning."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="roles")
    version = models.ForeignKey(AgentVersion, models.RESTRICT, related_name="+")

    def __str__(self) -> str:
        return str(self.release)

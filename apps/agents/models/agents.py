from decimal import Decimal
from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.actors import Actor
from apps.core.notes import Note, NoteField, note
from apps.folders.models import Folder
from apps.llm.cautions import cautions
from apps.llm.models import ModelChoice
from apps.llm.prices import why_unpriced
from apps.pipelines.models import Pipeline


class AgentQuerySet(models.QuerySet["Agent"]):
    def visible_to(self, actor: Actor) -> Self:
        """Editors see their pipelines' agents, and those of the folders granted to their pipelines."""
        if actor.is_administrator:
            return self
        own = Pipeline.objects.editable_by(actor)
        return self.filter(models.Q(pipeline__in=own) | models.Q(folder__in=Folder.objects.filter(pipelines__in=own)))

    def offered_to(self, pipeline: Pipeline) -> Self:
        return self.filter(folder__pipelines=pipeline)


class Agent(models.Model):
    """A stable id, under which versions pile up. It belongs to one pipeline, or comes from a folder and serves many."""

    key = models.SlugField(_("id"), max_length=40, help_text=_("Scenarios refer to it, so it cannot change."))
    pipeline = models.ForeignKey(
        Pipeline, models.CASCADE, verbose_name=_("pipeline"), null=True, blank=True, related_name="agents"
    )
    folder = models.ForeignKey(
        Folder, models.PROTECT, verbose_name=_("folder"), null=True, blank=True, related_name="agents"
    )
    current = models.ForeignKey("AgentVersion", models.SET_NULL, null=True, editable=False, related_name="+")
    # Why a folder's agent cannot run: its files are gone, or not written yet.
    problem = NoteField(null=True)

    objects = AgentQuerySet.as_manager()

    class Meta:
        verbose_name = _("agent")
        verbose_name_plural = _("agents")
        ordering = ["key"]
        constraints = [
            models.UniqueConstraint(fields=["pipeline", "key"], name="one_agent_per_key"),
            models.UniqueConstraint(fields=["key"], condition=models.Q(pipeline=None), name="one_folder_agent_per_key"),
            models.CheckConstraint(
                condition=models.Q(pipeline=None) ^ models.Q(folder=None), name="agent_of_a_pipeline_or_a_folder"
            ),
        ]

    def __str__(self) -> str:
        return self.current.name if self.current else self.key

    def get_absolute_url(self) -> str:
        return reverse("admin:agents_agent_change", args=[self.pk])

    def why_not_running_in(self, pipeline: Pipeline) -> Note | None:
        if self.folder_id and not Agent.objects.offered_to(pipeline).filter(pk=self.pk).exists():
            return note("The folder of the agent %(agent)s is not granted to this pipeline.", agent=self.key)
        problem: Note | None = self.problem
        return problem


class AgentVersion(ModelChoice):
    """What an agent was told to be, at one time. It never changes."""

    DEFINITION = (
        *("name", "description", "instructions"),
        *("mode", "provider", "model", "profile", "temperature"),
        *("max_turns", "max_tokens", "max_cost"),
    )

    agent = models.ForeignKey(Agent, models.CASCADE, editable=False, related_name="versions")
    number = models.PositiveIntegerField(_("version"), editable=False)
    created_at = models.DateTimeField(_("date"), default=timezone.now, editable=False)
    author = models.CharField(_("by"), max_length=150, editable=False)

    name = models.CharField(_("name"), max_length=150)
    description = models.CharField(
        _("what it is for"),
        max_length=1000,
        blank=True,
        help_text=_("Members read this in the chat, and a supervisor to choose a sub-agent."),
    )
    instructions = models.TextField(
        _("instructions"),
        blank=True,
        help_text=_("The pipeline's and the packages' instructions, and the state of the data, are added to these."),
    )
    max_turns = models.PositiveSmallIntegerField(
        _("turns"),
        default=15,
        validators=[MinValueValidator(1), MaxValueValidator(500)],
        help_text=_("Calls to the model for one message."),
    )
    max_tokens = models.PositiveIntegerField(
        _("tokens"),
        default=500_000,
        validators=[MinValueValidator(1), MaxValueValidator(10**9)],
        help_text=_("Read and written for one message, its sub-agents' included."),
    )
    max_cost = models.DecimalField(
        _("cost (USD)"),
        max_digits=9,
        decimal_places=4,
        default=Decimal(1),
        validators=[MinValueValidator(Decimal("0.0001"))],
        help_text=_("For one message. It holds only when the model's price is known."),
    )

    class Meta:
        verbose_name = _("agent version")
        verbose_name_plural = _("agent versions")
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="one_agent_version_per_number")]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}"

    def definition(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.DEFINITION}

    def warnings(self) -> list[Note]:
        """Of its model, and of a limit on cost that cannot hold."""
        unpriced = why_unpriced(self.choice())
        return [*cautions(self.choice()), *([unpriced] if unpriced else [])]

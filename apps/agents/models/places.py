"""An agent's role and tools in a pipeline: those that members get, and those of its draft."""

import re
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.agents.models.agents import Agent, AgentVersion
from apps.core.fields import JsonTextField
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot


class Place(models.Model):
    """Tools are here, not in an agent's versions: taking one away must act on them all."""

    class Role(models.TextChoices):
        LEAD = "lead", _("Answers the messages")
        SUB_AGENT = "sub_agent", _("Sub-agent, which the answering agent may delegate to")
        STANDBY = "standby", _("Used by scenarios only")

    role = models.CharField(_("role"), max_length=10, choices=Role)
    uses_public_sources = models.BooleanField(
        _("Every tool that the pipeline offers to its members"),
        default=True,
        help_text=_("Including those added later."),
    )
    sources = JsonTextField(_("tool sources"), default=list, editable=False)

    class Meta:
        abstract = True

    @property
    def is_lead(self) -> bool:
        return self.role == self.Role.LEAD

    @property
    def is_sub_agent(self) -> bool:
        return self.role == self.Role.SUB_AGENT

    def settings(self) -> dict[str, Any]:
        return {"role": self.role, "uses_public_sources": self.uses_public_sources, "sources": self.sources}

    def attached_sources(self, pipeline: Snapshot) -> set[str]:
        return {
            source.key
            for source in pipeline.sources
            if source.key in self.sources or (source.is_public and self.uses_public_sources)
        }


class Assignment(Place):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, editable=False, related_name="assignments")
    agent = models.ForeignKey(Agent, models.CASCADE, editable=False, related_name="assignments")

    class Meta:
        verbose_name = _("agent of a pipeline")
        verbose_name_plural = _("agents of a pipeline")
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["pipeline", "agent"], name="one_assignment_per_agent"),
            models.UniqueConstraint(fields=["pipeline"], condition=models.Q(role="lead"), name="one_lead_per_pipeline"),
        ]

    def __str__(self) -> str:
        return f"{self.agent} ({self.pipeline})"

    def get_absolute_url(self) -> str:
        return reverse("admin:agents_agent_edit", args=[self.pk])

    @property
    def source_key(self) -> str:
        return f"agent:{self.pk}"

    @property
    def tool_name(self) -> str:
        return "ask_" + re.sub(r"\W", "_", self.agent.key.lower())

    def get_draft(self) -> "AgentDraft | None":
        return getattr(self, "draft", None)

    def place(self, *, with_drafts: bool) -> Place:
        return (with_drafts and self.get_draft()) or self

    def version(self, *, with_drafts: bool) -> AgentVersion:
        draft = self.get_draft() if with_drafts else None
        version = (draft and draft.version) or self.agent.current
        assert version is not None  # an agent is made with its first version
        return version

    def allowed_sources(self, pipeline: Snapshot, *, with_drafts: bool = False) -> frozenset[str]:
        """What is attached to it; with its sub-agents for a supervisor, and its supervisor's tools for a sub-agent."""
        own, assignments = self.place(with_drafts=with_drafts), self.pipeline.assignments.select_related("draft")
        team = {each.source_key: each.place(with_drafts=with_drafts) for each in assignments}
        allowed = own.attached_sources(pipeline)
        if own.is_lead:
            allowed |= {key for key, other in team.items() if other.is_sub_agent}
        elif own.is_sub_agent:
            allowed = allowed.union(*(other.attached_sources(pipeline) for other in team.values() if other.is_lead))
        return frozenset(allowed)


class AgentDraft(Place):
    """What an assignment will be once it is published. Until then only tests run it."""

    assignment = models.OneToOneField(Assignment, models.CASCADE, editable=False, related_name="draft")
    # None when the draft keeps the agent's current version.
    version = models.ForeignKey(
        AgentVersion, models.CASCADE, verbose_name=_("version"), null=True, editable=False, related_name="+"
    )
    # The agent has never been published. Its assignment waits on standby, with no tool.
    is_first = models.BooleanField(default=False, editable=False)

    class Meta:
        verbose_name = _("draft of an agent")
        verbose_name_plural = _("drafts of agents")

    def __str__(self) -> str:
        return str(self.assignment)

    @property
    def changes_nothing(self) -> bool:
        return not self.is_first and self.version is None and self.settings() == self.assignment.settings()


def lead_of(pipeline: Pipeline, *, with_drafts: bool = False) -> Assignment | None:
    team = pipeline.assignments.select_related("agent__current", "draft")
    return next((each for each in team if each.place(with_drafts=with_drafts).is_lead), None)

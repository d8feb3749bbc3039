from collections.abc import Collection
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import ApiKey, Team, User
from apps.core.actors import Actor
from apps.core.errors import Forbidden
from apps.core.notes import note


def common_mcp_url() -> str:
    """The address that serves every pipeline that its caller may use."""
    return f"{settings.HNS_PUBLIC_URL}/mcp"


def _having(relation: str, ids: Collection[int]) -> models.Q:
    """A subquery, since a join would repeat rows. Nearly every request builds these, so none is built for nothing."""
    return models.Q(pk__in=Pipeline.objects.filter(**{f"{relation}__in": ids}) if ids else ())


def _edited_by(actor: Actor) -> models.Q:
    return _having("editors", actor.user_ids) | _having("editor_teams", actor.team_ids)


class PipelineQuerySet(models.QuerySet["Pipeline"]):
    def visible_to(self, actor: Actor) -> Self:
        if actor.is_administrator:
            return self
        if actor.edits_every_pipeline:
            return self._reached_by(actor)
        return self._reached_by(actor).filter(_having("teams", actor.team_ids) | _edited_by(actor))

    def editable_by(self, actor: Actor) -> Self:
        if actor.is_administrator or actor.edits_every_pipeline:
            return self._reached_by(actor)
        return self._reached_by(actor).filter(_edited_by(actor))

    def _reached_by(self, actor: Actor) -> Self:
        return self if actor.only_pipelines is None else self.filter(pk__in=actor.only_pipelines)


class Pipeline(models.Model):
    name = models.CharField(_("name"), max_length=150)
    slug = models.SlugField(_("short name"), unique=True, help_text=_("Ends the MCP address, and cannot change."))
    instructions = models.TextField(
        _("instructions"), blank=True, help_text=_("Given to the agent, ahead of the packages' own instructions.")
    )
    teams = models.ManyToManyField(
        Team,
        verbose_name=_("teams"),
        related_name="pipelines",
        blank=True,
        help_text=_("Their members can list and call the tools."),
    )
    editors = models.ManyToManyField(
        User,
        verbose_name=_("editors"),
        related_name="edited_pipelines",
        blank=True,
        help_text=_("They configure the pipeline, choose its data and read its logs."),
    )
    editor_teams = models.ManyToManyField(
        Team,
        verbose_name=_("editor teams"),
        related_name="edited_pipelines",
        blank=True,
        help_text=_("All their members are editors."),
    )
    limited_keys = models.ManyToManyField(ApiKey, related_name="pipelines", editable=False)

    objects = PipelineQuerySet.as_manager()

    class Meta:
        verbose_name = _("pipeline")
        verbose_name_plural = _("pipelines")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def mcp_url(self) -> str:
        return f"{common_mcp_url()}/{self.slug}"

    def is_visible_to(self, actor: Actor) -> bool:
        return Pipeline.objects.visible_to(actor).filter(pk=self.pk).exists()

    def is_editable_by(self, actor: Actor) -> bool:
        return Pipeline.objects.editable_by(actor).filter(pk=self.pk).exists()

    def require_member(self, actor: Actor) -> None:
        if not self.is_visible_to(actor):
            raise Forbidden(note("You are not a member of this pipeline's teams."))

    def require_editor(self, actor: Actor) -> None:
        if not self.is_editable_by(actor):
            raise Forbidden(note("Only an editor of this pipeline can do this."))

    def people_known_to(self, actor: Actor) -> dict[str, models.QuerySet[Any]]:
        """The choices for its teams and editors. An editor knows her own teams, and those who are on the pipeline."""
        teams, users = Team.objects.all(), User.objects.all()
        if not (actor.is_administrator or actor.edits_every_pipeline):
            on_it = models.Q(pk__in=self.teams.all()) | models.Q(pk__in=self.editor_teams.all())
            teams = teams.filter(models.Q(pk__in=actor.team_ids) | on_it)
            members = User.objects.filter(teams__pipelines=self, is_active=True)
            users = users.filter(models.Q(pk__in=members) | models.Q(pk__in=self.editors.all()))
        return {"teams": teams, "editors": users, "editor_teams": teams}

    def all_editors(self) -> set[User]:
        """By name or through a team. It makes no query after a prefetch of `editors` and `editor_teams__members`."""
        return {*self.editors.all(), *(user for team in self.editor_teams.all() for user in team.members.all())}

    def active_editors(self) -> list[User]:
        return sorted((user for user in self.all_editors() if user.is_active), key=str)

    def people_to_notify(self) -> list[User]:
        """The editors; with none, the administrators, so that a failing source never goes unheard."""
        return self.active_editors() or list(User.objects.filter(is_active=True, is_superuser=True))


class Door(models.TextChoices):
    MCP = "mcp", "MCP"
    REST = "rest", "REST"
    TRY = "try", _("Try a tool")
    AGENT = "agent", _("Agent")
    SCENARIO = "scenario", _("Scenario")


class CallQuerySet(models.QuerySet["Call"]):
    def erase(self) -> None:
        self.exclude(error="").update(error=Call.NOT_KEPT)
        self.update(arguments="", log="")

    def visible_to(self, actor: Actor) -> Self:
        return self if actor.is_administrator else self.filter(pipeline__in=Pipeline.objects.editable_by(actor))


class Call(models.Model):
    # In place of an error's words: the call still counts as failed.
    NOT_KEPT = "—"
    EXPORTED = (
        "at",
        "pipeline__slug",
        "caller",
        "door",
        "tool",
        "arguments",
        "data_version",
        "milliseconds",
        "error",
        "log",
    )

    # Rows are written in batches, a moment after the call: a pipeline deleted meanwhile must not fail the batch.
    pipeline = models.ForeignKey(
        Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="calls", db_constraint=False, db_index=False
    )
    at = models.DateTimeField(_("date"), default=timezone.now, db_index=True)
    caller = models.CharField(_("caller"), max_length=150)
    door = models.CharField(_("through"), max_length=10, choices=Door)
    session = models.CharField(max_length=36, blank=True, db_default="", help_text="The job or the run that called.")
    source = models.CharField(_("source"), max_length=60)
    tool = models.CharField(_("tool"), max_length=64)
    arguments = models.TextField(_("arguments"), blank=True, help_text=_("As JSON. Very long ones are not kept."))
    data_version = models.PositiveIntegerField(_("data version"), null=True)
    error = models.TextField(_("error"), blank=True)
    log = models.TextField(_("log"), blank=True)
    milliseconds = models.FloatField(_("duration (ms)"))

    objects = CallQuerySet.as_manager()

    class Meta:
        verbose_name = _("call")
        verbose_name_plural = _("call log")
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["pipeline", "at"], name="calls_by_pipeline"),
            models.Index(fields=["source", "id"], name="calls_by_source"),
        ]

    def __str__(self) -> str:
        return self.tool

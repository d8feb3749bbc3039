"""Applications and tokens are django-oauth-toolkit's rows. These add what it does not know: the pipeline."""

from typing import Self
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from oauth2_provider.models import Application

from apps.accounts.models import User
from apps.core.actors import Actor
from apps.pipelines.models import Pipeline, common_mcp_url


class RegisteredApplication(Application):  # type: ignore[misc]
    """Declared by an administrator, for a client that cannot register itself."""

    pipeline = models.ForeignKey(
        Pipeline,
        models.CASCADE,
        verbose_name=_("pipeline"),
        related_name="+",
        null=True,
        blank=True,
        help_text=_("If empty, each person chooses among their own pipelines."),
    )

    class Meta:
        verbose_name = _("registered application")
        verbose_name_plural = _("registered applications")
        ordering = ["name"]

    @property
    def mcp_url(self) -> str:
        return self.pipeline.mcp_url if self.pipeline else common_mcp_url()

    def clean(self) -> None:
        # Copilot Studio tells its callback address only once it has been given the client ID and secret.
        if self.redirect_uris.strip():
            super().clean()


class ConsentQuerySet(models.QuerySet["Connection"]):
    def live(self) -> Self:
        return self.filter(ended_at=None)

    def visible_to(self, actor: Actor) -> Self:
        return self if actor.is_administrator else self.filter(user__pk=actor.user_id)

    def opening(self, pipelines: models.QuerySet[Pipeline]) -> Self:
        return self.filter(models.Q(pipeline__in=pipelines) | models.Q(chosen__in=pipelines)).distinct()

    def described(self) -> Self:
        return self.select_related("application", "user", "pipeline").prefetch_related("chosen")


class Connection(models.Model):
    """One person's consent that one application use one address. No token works without it."""

    user = models.ForeignKey(User, models.CASCADE, verbose_name=_("user"), related_name="connections")
    application = models.ForeignKey(
        Application, models.CASCADE, verbose_name=_("application"), related_name="connections"
    )
    # At a pipeline's own address, that pipeline. At the common address none, and those in `chosen`.
    pipeline = models.ForeignKey(
        Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="+", null=True, blank=True
    )
    chosen = models.ManyToManyField(Pipeline, verbose_name=_("pipelines"), related_name="+")
    created_at = models.DateTimeField(_("connected"), default=timezone.now, editable=False)
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)
    ended_at = models.DateTimeField(null=True, editable=False)

    objects = ConsentQuerySet.as_manager()

    class Meta:
        verbose_name = _("connected application")
        verbose_name_plural = _("connected applications")
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["user", "application", "pipeline"],
                condition=models.Q(ended_at=None),
                name="one_live_connection",
            ),
            models.UniqueConstraint(
                fields=["user", "application"],
                condition=models.Q(ended_at=None, pipeline=None),
                name="one_live_common_connection",
            ),
        ]

    def __str__(self) -> str:
        return " · ".join(str(part) for part in (self.application, self.pipeline, self.user) if part)

    @property
    def is_common(self) -> bool:
        return self.pipeline_id is None

    @property
    def pipelines(self) -> list[Pipeline]:
        return [self.pipeline] if self.pipeline else list(self.chosen.all())

    @property
    def path(self) -> str:
        """How its address ends, under any HNS_PUBLIC_URL."""
        return urlsplit(self.pipeline.mcp_url if self.pipeline else common_mcp_url()).path

    @property
    def is_active(self) -> bool:
        return self.ended_at is None and not self.user.has_lapsed


def is_registered(application: Application) -> bool:
    return bool(application.registration_source == Application.RegistrationSource.MANUAL)


def is_loopback(uri: str) -> bool:
    return urlsplit(uri).hostname in ("localhost", "127.0.0.1", "::1")


def is_safe_callback(uri: str) -> bool:
    """A code may cross plain HTTP only within the user's own computer."""
    return urlsplit(uri).scheme != "http" or is_loopback(uri)

import hashlib
from datetime import datetime, timedelta
from typing import Any, Self

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.core.actors import Actor
from apps.core.fields import JsonTextField


class Team(models.Model):
    name = models.CharField(_("name"), max_length=150, unique=True)
    company_group = models.CharField(
        _("company group"),
        max_length=255,
        blank=True,
        help_text=_("The group whose people join this team at company sign-in. If empty, the group of the same name."),
    )

    class Meta:
        verbose_name = _("team")
        verbose_name_plural = _("teams")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class User(AbstractUser):
    """Rights come from `is_superuser`, teams and pipelines. Groups, permissions and the staff flag play no part."""

    is_superuser = models.BooleanField(
        _("administrator"),
        default=False,
        help_text=_("Approves packages, declares folders and users, and sees every pipeline."),
    )
    teams = models.ManyToManyField(Team, verbose_name=_("teams"), related_name="members", blank=True)

    # Part of each password link's signature: drawing it again cancels them all.
    link_salt = models.CharField(max_length=32, blank=True, editable=False)
    # Until they choose a password, it lets them ask for another link.
    is_invited = models.BooleanField(default=False, editable=False)

    # The provider's issuer and its identifier for the person: the only claims that nobody can choose for themselves.
    company_identity = models.TextField(blank=True, editable=False)
    company_signed_in_at = models.DateTimeField(_("last company sign-in"), null=True, editable=False)

    class Meta:
        verbose_name = _("user")
        verbose_name_plural = _("users")
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                fields=["company_identity"], condition=~models.Q(company_identity=""), name="one_user_per_identity"
            )
        ]

    @property
    def is_from_company(self) -> bool:
        return bool(self.company_identity)

    @property
    def has_teams_from_company(self) -> bool:
        return self.is_from_company and bool(settings.HNS_OIDC_GROUPS_CLAIM)

    @property
    def lapses_at(self) -> datetime | None:
        """When personal keys and tokens stop. Nobody tells HNS who has left the company: they just cannot sign in."""
        return self.company_signed_in_at and self.company_signed_in_at + timedelta(days=settings.HNS_OIDC_LAPSE_DAYS)

    @property
    def has_lapsed(self) -> bool:
        return self.lapses_at is not None and self.lapses_at <= timezone.now()


def pipelines_visible_to(actor: Actor) -> models.QuerySet[Any]:
    """What a key can be limited to. Pipelines are a later app, which this one cannot import."""
    visible: models.QuerySet[Any] = apps.get_model("pipelines", "Pipeline").objects.visible_to(actor)
    return visible


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def visible_to(self, actor: Actor) -> Self:
        return self if actor.is_administrator else self.filter(user__pk=actor.user_id)


class ApiKey(models.Model):
    PREFIX = "hns_"

    class State(models.TextChoices):
        ACTIVE = "active", _("Active")
        REVOKED = "revoked", _("Revoked")
        EXPIRED = "expired", _("Expired")
        LAPSED = "lapsed", _("Paused until the next sign-in")
        DEACTIVATED = "deactivated", _("User deactivated")

    user = models.ForeignKey(User, models.CASCADE, verbose_name=_("user"), related_name="keys")
    name = models.CharField(_("name"), max_length=100, blank=True, help_text=_("Where the key is used."))
    hint = models.CharField(_("starts with"), max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    # To its `pipelines`. A flag of its own, so that deleting the last of them does not open all the others.
    is_limited = models.BooleanField(default=False, editable=False)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True, help_text=_("If empty, never."))
    is_service = models.BooleanField(
        _("service key"),
        default=False,
        help_text=_(
            "May act for any user, named in the X-HNS-User header, but never as an administrator. "
            "For a chat front end that you trust to sign people in."
        ),
    )
    arguments = JsonTextField(
        _("launch arguments"), default=dict, help_text=_("A JSON object, given to everything that this key launches.")
    )
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = _("key")
        verbose_name_plural = _("keys")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.hint}…)" if self.name else f"{self.hint}…"

    @property
    def ends_at(self) -> datetime | None:
        ends = [self.expires_at, None if self.is_service else self.user.lapses_at]
        return min(filter(None, ends), default=None)

    @property
    def state(self) -> State:
        now = timezone.now()
        if self.revoked_at:
            return self.State.REVOKED
        if self.expires_at and self.expires_at <= now:
            return self.State.EXPIRED
        if not self.user.is_active:
            return self.State.DEACTIVATED
        return self.State.LAPSED if self.ends_at and self.ends_at <= now else self.State.ACTIVE

    @property
    def is_active(self) -> bool:
        return self.state == self.State.ACTIVE

    def describe_pipelines(self) -> str:
        if not self.is_limited:
            return gettext("All pipelines")
        return ", ".join(map(str, self.pipelines.all())) or gettext("None: its pipelines were deleted")

    @staticmethod
    def hash(secret: str) -> str:
        # A key is 256 random bits: a slow hash would protect nothing more, and cost every call.
        return hashlib.sha256(secret.encode()).hexdigest()

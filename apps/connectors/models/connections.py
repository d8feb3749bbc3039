import hashlib
import json
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.connectors.models.catalogue import Connector
from apps.core import outbound
from apps.core.actors import Actor
from apps.core.fields import JsonTextField, plain_name
from apps.core.secrets import Secrets, SecretsField
from apps.pipelines.models import Pipeline


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def visible_to(self, actor: Actor) -> Self:
        """Editors see the connections granted to their pipelines. The settings are for administrators only."""
        if actor.is_administrator:
            return self
        return self.filter(pk__in=Connection.objects.filter(pipelines__in=Pipeline.objects.editable_by(actor)))


class Connection(models.Model):
    class Kind(models.TextChoices):
        API = "api", _("API or webhook")
        CONNECTOR = "connector", _("Connector")
        MCP = "mcp", _("MCP server")
        SEARXNG = "searxng", _("Web search with SearXNG")
        BRAVE = "brave", _("Web search with Brave")
        READER = "reader", _("Web reader")

    class Auth(models.TextChoices):
        NONE = "none", _("None")
        HEADER = "header", _("A key in a header")
        BEARER = "bearer", _("A bearer token")
        BASIC = "basic", _("A user name and a password")
        OAUTH = "oauth", _("OAuth client credentials")

    name = models.CharField(
        _("name"),
        max_length=150,
        unique=True,
        validators=[plain_name],
        help_text=_("Editors choose the connection by this name, and errors quote it."),
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.API)
    connector = models.ForeignKey(
        Connector,
        models.PROTECT,
        verbose_name=_("connector"),
        related_name="connections",
        null=True,
        blank=True,
        help_text=_("Editors can use this connection for its activities, and for nothing else."),
    )
    url = models.CharField(
        _("base address"),
        max_length=2000,
        blank=True,
        help_text=_(
            "Such as https://crm.example.com/api. Tools reach only what is beneath it. For Brave, leave it empty."
        ),
    )
    auth = models.CharField(_("credentials"), max_length=10, choices=Auth, default=Auth.NONE)
    header = models.CharField(_("header"), max_length=100, blank=True, help_text=_("Such as X-API-Key."))
    username = models.CharField(_("user name or client id"), max_length=300, blank=True)
    token_url = models.CharField(_("token address"), max_length=2000, blank=True)
    scope = models.CharField(_("scope"), max_length=1000, blank=True)
    secrets: Secrets = SecretsField(_("secrets"))  # type: ignore[assignment]
    networks = models.CharField(
        _("private networks"),
        max_length=1000,
        blank=True,
        help_text=_(
            "For a service that is not on the Internet: its address or range, such as 10.20.0.0/16. "
            "It must lie within HNS_ALLOWED_NETWORKS."
        ),
    )
    test_path = models.CharField(
        _("path to test"),
        max_length=500,
        blank=True,
        help_text=_("A page that needs the credentials and changes nothing, such as /me. The test reads it."),
    )
    pipelines = models.ManyToManyField(
        Pipeline,
        verbose_name=_("pipelines"),
        related_name="connections",
        blank=True,
        help_text=_("Their editors can make tools that act with these credentials."),
    )

    objects = ConnectionQuerySet.as_manager()

    class Meta:
        verbose_name = _("connection")
        verbose_name_plural = _("connections")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:connectors_connection_change", args=[self.pk])

    def allowed_networks(self) -> list[outbound.Network]:
        """HNS_ALLOWED_NETWORKS may have narrowed since they were chosen."""
        if self.kind == self.Kind.READER:
            return []
        return [network for network in outbound.parse_networks(self.networks) if outbound.allowable(network)]


class UpstreamTool(models.Model):
    """A tool of an MCP server. Its definition is text that a model will obey, so only the pinned one is served."""

    class State(models.TextChoices):
        UNTICKED = "unticked", _("Not ticked")
        TICKED = "ticked", _("Ticked")
        CHANGED = "changed", _("Changed by the server")
        GONE = "gone", _("No longer offered")

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="upstream_tools")
    name = models.CharField(_("name"), max_length=128)
    # What the server said last, and what an administrator agreed to.
    offered = JsonTextField(null=True)
    pinned = JsonTextField(null=True)
    # While it is unticked, the definition that pipelines' tools still have.
    last_pinned = JsonTextField(null=True)

    class Meta:
        verbose_name = _("tool of an MCP server")
        verbose_name_plural = _("tools of an MCP server")
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["connection", "name"], name="one_upstream_tool_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> "UpstreamTool.State":
        if self.offered is None:
            return self.State.GONE
        if self.pinned is None:
            return self.State.UNTICKED
        return self.State.TICKED if self.pinned == self.offered else self.State.CHANGED

    @property
    def sha256(self) -> str:
        """Of the offered definition: a decision names the one that was read."""
        return hashlib.sha256(json.dumps(self.offered, sort_keys=True).encode()).hexdigest()

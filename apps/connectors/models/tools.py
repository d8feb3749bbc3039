from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.connectors.models.catalogue import BodyFormat, Connector, Method
from apps.connectors.models.connections import Connection, ConnectionQuerySet, UpstreamTool
from apps.connectors.parameters import Parameter
from apps.core.actors import Actor
from apps.core.fields import JsonTextField
from apps.core.notes import Note, note
from apps.core.secrets import Secrets, SecretsField
from apps.pipelines.models import Pipeline

MAX_SECONDS = 300


class OutsideToolQuerySet(models.QuerySet["OutsideTool"]):
    def editable_by(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.editable_by(actor))

    def with_state(self) -> Self:
        """With all that `why_not_serving` reads."""
        return self.select_related("pipeline", "connection", "upstream").prefetch_related("connection__pipelines")


class OutsideTool(models.Model):
    """A tool of a pipeline that another system answers."""

    class Kind(models.TextChoices):
        API = "api", _("API")
        WEBHOOK = "webhook", _("Webhook")
        ACTIVITY = "activity", _("Activity")
        MCP = "mcp", _("MCP server")
        SEARCH = "search", _("Web search")
        READER = "reader", _("Web reader")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="outside_tools")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    name = models.CharField(
        _("name"),
        max_length=48,
        validators=[
            RegexValidator(
                r"\A[a-z][a-z0-9_]*\Z", _("Start with a letter, and use only a to z in lower case, digits and _.")
            )
        ],
        help_text=_("What the model calls it, such as order_status."),
    )
    description = models.TextField(
        _("description"), help_text=_("The model reads this to decide when to use the tool.")
    )
    # What an editor chose, if any did: see `is_offered`.
    is_public = models.BooleanField(
        _("offered over MCP and REST"),
        null=True,
        blank=True,
        help_text=_("Otherwise, only the agents and scenarios that it is attached to can use it."),
    )
    # An activity may wait for the connection that its editor has asked for.
    connection = models.ForeignKey(
        Connection, models.PROTECT, verbose_name=_("connection"), related_name="tools", null=True, blank=True
    )
    connector = models.ForeignKey(Connector, models.PROTECT, related_name="tools", null=True, blank=True)
    upstream = models.ForeignKey(UpstreamTool, models.PROTECT, related_name="tools", null=True, blank=True)

    method = models.CharField(_("method"), max_length=6, choices=Method, default=Method.GET)
    path = models.CharField(
        _("path"),
        max_length=2000,
        blank=True,
        help_text=_("What follows the connection’s address, with parameters in braces: /orders/{number}"),
    )
    body_format = models.CharField(_("body format"), max_length=4, choices=BodyFormat, default=BodyFormat.JSON)
    media_type = models.CharField(max_length=150, blank=True, editable=False)
    changes_nothing = models.BooleanField(
        _("only reads, although it is not a GET"),
        default=False,
        help_text=_("Tick this for a search sent by POST. Agents take more care with a tool that changes something."),
    )
    timeout_seconds = models.PositiveSmallIntegerField(
        _("time limit, in seconds"), default=20, validators=[MinValueValidator(1), MaxValueValidator(MAX_SECONDS)]
    )
    max_reply_kb = models.PositiveIntegerField(
        _("size limit of the reply, in kB"), default=1024, validators=[MinValueValidator(1)]
    )
    selector = models.TextField(
        _("part of the reply that the model sees"),
        blank=True,
        help_text=_("A JMESPath expression, such as order.status or items[].name. Leave it empty for the whole reply."),
    )
    parameters = JsonTextField(_("parameters"), default=list, editable=False)
    # See `apps.connectors.redefining`.
    absent_parameters = JsonTextField(_("parameters set aside"), default=list, editable=False)
    secrets: Secrets = SecretsField(_("secrets"))  # type: ignore[assignment]

    objects = OutsideToolQuerySet.as_manager()

    class Meta:
        verbose_name = _("outside tool")
        verbose_name_plural = _("outside tools")
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["pipeline", "name"],
                name="one_outside_tool_per_name",
                violation_error_message=_("The pipeline already has a tool of this name."),
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:connectors_outsidetool_change", args=[self.pk])

    @property
    def source_key(self) -> str:
        return f"outside:{self.pk}"

    @property
    def is_hand_made(self) -> bool:
        """Whether editors describe the request. The other kinds come with their parameters."""
        return self.kind in (self.Kind.API, self.Kind.WEBHOOK)

    @property
    def read_only(self) -> bool:
        if self.upstream:
            return (self.upstream.pinned or {}).get("annotations", {}).get("readOnlyHint") is True
        return self.method == Method.GET or self.changes_nothing

    @property
    def is_offered(self) -> bool:
        """Unless an editor has chosen, members have a tool only for as long as it changes nothing."""
        return self.read_only if self.is_public is None else self.is_public

    def get_parameters(self) -> list[Parameter]:
        return [Parameter(**stored) for stored in self.parameters]

    def get_absent_parameters(self) -> list[Parameter]:
        return [Parameter(**stored) for stored in self.absent_parameters]

    def possible_connections(self) -> ConnectionQuerySet:
        kinds = CONNECTION_KINDS[self.kind]
        granted = Connection.objects.filter(pipelines=self.pipeline, kind__in=kinds, connector=self.connector)
        return granted.filter(pk=self.upstream.connection_id) if self.upstream else granted

    def why_not_serving(self) -> Note | None:
        if self.connection is None:
            return note("It has no connection yet.")
        if self.pipeline not in self.connection.pipelines.all():
            return note("The connection %(name)s is no longer granted to this pipeline.", name=self.connection)
        match self.upstream and self.upstream.state:
            case UpstreamTool.State.UNTICKED:
                return note("An administrator has unticked this tool of the server.")
            case UpstreamTool.State.CHANGED:
                return note("The server has changed this tool. It is withheld until an administrator accepts that.")
            case UpstreamTool.State.GONE:
                return note("The server no longer offers this tool.")
        if unset := [parameter.name for parameter in self.get_parameters() if parameter.is_unset]:
            return note("These fields must be set first: %(names)s.", names=", ".join(unset))
        return None


CONNECTION_KINDS: dict[str, tuple[Connection.Kind, ...]] = {
    OutsideTool.Kind.API: (Connection.Kind.API,),
    OutsideTool.Kind.WEBHOOK: (Connection.Kind.API,),
    OutsideTool.Kind.ACTIVITY: (Connection.Kind.CONNECTOR,),
    OutsideTool.Kind.MCP: (Connection.Kind.MCP,),
    OutsideTool.Kind.SEARCH: (Connection.Kind.SEARXNG, Connection.Kind.BRAVE),
    OutsideTool.Kind.READER: (Connection.Kind.READER,),
}

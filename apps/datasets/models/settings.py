from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Team, User


class NodeSettings(models.Model):
    """What an editor chooses for a node, as against what happens to it."""

    class OnError(models.TextChoices):
        FAIL = "fail", _("Fail the job, with the script's message")
        REFUSE = "refuse", _("Refuse the job, unbilled, with the message below")

    class Hold(models.TextChoices):
        NEVER = "never", _("Never")
        SUSPICIOUS = "suspicious", _("When they look suspicious")
        ALWAYS = "always", _("Always")

    prefix = models.CharField(
        _("prefix"),
        max_length=24,
        blank=True,
        validators=[
            RegexValidator(r"^[a-z][a-z0-9_]*\Z", _("Use lower-case letters, digits and _, starting with a letter."))
        ],
        help_text=_("Goes before each tool's name, to tell two nodes apart: paris gives paris_price."),
    )
    hidden_tools = models.JSONField(_("hidden tools"), default=list, blank=True)
    is_public = models.BooleanField(
        _("offered over MCP and REST"),
        default=True,
        help_text=_("Otherwise only the agents and scenarios that it is attached to can use its tools."),
    )

    writer_teams = models.ManyToManyField(Team, verbose_name=_("teams that may write"), related_name="+", blank=True)
    writer_users = models.ManyToManyField(User, verbose_name=_("people who may write"), related_name="+", blank=True)
    accepts_attachments = models.BooleanField(
        _("accepts attachments"), default=True, help_text=_("A file that a writer attaches to a job updates the data.")
    )

    max_age_seconds = models.PositiveIntegerField(
        _("maximum age (seconds)"),
        default=60,
        validators=[MaxValueValidator(86_400)],
        help_text=_("A call checks the folder first when the last check is older than this."),
    )
    rest_minutes = models.PositiveIntegerField(
        _("rest time (minutes)"),
        default=0,
        validators=[MaxValueValidator(10_080)],
        help_text=_(
            "Import the file only once nobody has changed it for this long. Excel online saves as people type."
        ),
    )

    on_error = models.CharField(_("when an import fails"), max_length=10, choices=OnError, default=OnError.FAIL)
    error_message = models.TextField(_("error message"), blank=True, help_text=_("If empty, the script's message."))
    hold = models.CharField(_("hold new versions for review"), max_length=10, choices=Hold, default=Hold.SUSPICIOUS)
    keep_versions = models.PositiveIntegerField(
        _("versions to keep"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text=_("If empty, all of them. Older ones are deleted for good."),
    )
    history = models.BooleanField(
        _("answer about other days"),
        default=False,
        help_text=_(
            "Whoever may call its tools can then ask about a past day or a scheduled version, "
            "and for the rows that changed in any of its tables."
        ),
    )

    class Meta:
        abstract = True

    def published_name(self, tool: str) -> str:
        return f"{self.prefix.removesuffix('_')}_{tool}" if self.prefix else tool

    def would_hold(self, *, is_suspicious: bool) -> bool:
        return self.hold == self.Hold.ALWAYS or (self.hold == self.Hold.SUSPICIOUS and is_suspicious)

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.connectors.values import Type
from apps.pipelines.models import Pipeline


class Argument(models.Model):
    """A value that a key or an editor gives to a launch, and that the model can neither see nor choose."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="arguments")
    name = models.CharField(
        _("name"),
        max_length=48,
        validators=[
            RegexValidator(r"\A[A-Za-z][A-Za-z0-9_]*\Z", _("Start with a letter, then use letters, digits and _."))
        ],
        help_text=_("As a job or a key gives it, such as customer_id. It cannot change."),
    )
    type = models.CharField(_("type"), max_length=10, choices=Type, default=Type.STRING)
    description = models.CharField(_("description"), max_length=300, blank=True)
    required = models.BooleanField(_("required"), default=False, help_text=_("A launch without it is refused."))
    is_open_to_members = models.BooleanField(
        _("open to members"),
        default=False,
        help_text=_(
            "Any member may then choose its value. Leave this unticked if it decides whose data is read: only an "
            "editor, or a key that binds it, can then give it."
        ),
    )

    class Meta:
        verbose_name = _("launch argument")
        verbose_name_plural = _("launch arguments")
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["pipeline", "name"],
                name="one_argument_per_name",
                violation_error_message=_("The pipeline already has an argument of this name."),
            )
        ]

    def __str__(self) -> str:
        return self.name

from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.pipelines.models import Pipeline
from apps.pipelines.sources import MAX_NAME_LENGTH


class SubPipeline(models.Model):
    """`target`, as a tool of `pipeline`."""

    LABEL = _("Sub-pipeline")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, editable=False, related_name="sub_pipelines")
    target = models.ForeignKey(Pipeline, models.PROTECT, verbose_name=_("pipeline to ask"), related_name="+")
    name = models.CharField(
        _("tool name"),
        max_length=MAX_NAME_LENGTH,
        validators=[
            RegexValidator(r"\A[a-z][a-z0-9_]*\Z", _("Start with a letter, then use small letters, digits and _."))
        ],
        help_text=_("Such as ask_purchasing."),
    )
    description = models.CharField(
        _("what it is for"), max_length=1000, help_text=_("An agent reads this to know when to ask it.")
    )
    is_public = models.BooleanField(
        _("Offer it to the pipeline’s members"),
        default=True,
        help_text=_("Otherwise only the agents and scenarios that it is attached to can use it."),
    )

    class Meta:
        verbose_name = _("sub-pipeline")
        verbose_name_plural = _("sub-pipelines")
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.name} ({self.pipeline})"

    def get_absolute_url(self) -> str:
        return reverse("admin:agents_agent_edit_sub_pipeline", args=[self.pk])

    @property
    def source_key(self) -> str:
        return f"pipeline:{self.pk}"

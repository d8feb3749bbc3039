from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.fields import JsonTextField, plain_name
from apps.core.notes import Note


class Method(models.TextChoices):
    GET = "GET", "GET"
    POST = "POST", "POST"
    PUT = "PUT", "PUT"
    PATCH = "PATCH", "PATCH"
    DELETE = "DELETE", "DELETE"


class BodyFormat(models.TextChoices):
    JSON = "json", "JSON"
    FORM = "form", _("Form")


class Connector(models.Model):
    """A catalogue of ready API tools. It holds no credentials, so every editor may browse it."""

    name = models.CharField(_("name"), max_length=150, unique=True, validators=[plain_name])
    description = models.TextField(_("description"), blank=True)
    url = models.CharField(_("usual base address"), max_length=2000, blank=True)
    test_path = models.CharField(max_length=500, blank=True)
    is_built_in = models.BooleanField(_("built in"), default=False, editable=False)
    warnings = JsonTextField(default=list, editable=False)

    class Meta:
        verbose_name = _("connector")
        verbose_name_plural = _("connectors")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_warnings(self) -> list[Note]:
        return [Note.from_json(stored) for stored in self.warnings]


class ActivityQuerySet(models.QuerySet["Activity"]):
    def matching(self, words: str) -> Self:
        found = self
        for word in words.replace("\0", "").split()[:10]:
            columns = ("name", "title", "description", "path", "connector__name")
            found = found.filter(models.Q(*((f"{c}__icontains", word) for c in columns), _connector=models.Q.OR))
        return found


class Activity(models.Model):
    """A tool that adds one takes a copy, so that importing a newer document changes no pipeline."""

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="activities")
    name = models.CharField(_("name"), max_length=48)
    title = models.CharField(_("title"), max_length=200)
    description = models.TextField(_("description"))
    method = models.CharField(_("method"), max_length=6, choices=Method)
    path = models.CharField(_("path"), max_length=2000)
    body_format = models.CharField(max_length=4, choices=BodyFormat, default=BodyFormat.JSON)
    # Of a JSON body, when it is not application/json.
    media_type = models.CharField(max_length=150, blank=True)
    selector = models.TextField(blank=True)
    parameters = JsonTextField(default=list)

    objects = ActivityQuerySet.as_manager()

    class Meta:
        verbose_name = _("activity")
        verbose_name_plural = _("activities")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["connector", "name"], name="one_activity_per_name")]

    def __str__(self) -> str:
        return self.title

from typing import ClassVar, Self

from django.conf import settings
from django.db import models
from django.db.models.expressions import Combinable
from django.db.models.functions import Concat
from django.db.models.lookups import In
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.notes import NoteField


class Revision(models.Model):
    """A single row: see `apps.core.revision`."""

    number = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(db_default=0)

    def __str__(self) -> str:
        return str(self.number)


class PartRevision(models.Model):
    """The revision number as of the last change to one part, or, with an empty name, to any."""

    part = models.CharField(max_length=100, primary_key=True)
    number = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.part} {self.number}"


class StoredFile(models.Model):
    """Immutable bytes in the storage, named by their SHA-256. Refer to one with PROTECT, and it is kept."""

    sha256 = models.CharField("SHA-256", max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField(_("size"))
    needed_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.sha256


class AuditEntry(models.Model):
    EXPORTED = ("at", "actor", "event", "subject", "description")

    at = models.DateTimeField(_("date"), default=timezone.now, db_index=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    actor = models.CharField(_("who"), max_length=150)
    event = models.CharField(_("event"), max_length=60)
    subject_type = models.CharField(max_length=60)
    subject_id = models.CharField(max_length=64)
    subject = models.TextField(_("subject"))
    description = NoteField(_("what"))

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")
        ordering = ["-id"]
        indexes = [models.Index(fields=["subject_type", "subject_id"], name="audit_by_subject")]

    def __str__(self) -> str:
        return str(self.description)


class Notification(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="notifications")
    at = models.DateTimeField(_("date"), default=timezone.now)
    event = models.CharField(_("event"), max_length=60)
    subject = NoteField(_("subject"))
    message = NoteField(_("message"))
    path = models.CharField(max_length=500)
    read_at = models.DateTimeField(null=True, blank=True)
    awaits_email = models.BooleanField(default=False, db_index=True)
    # When to post it to the installation's webhook. Of the rows that tell several people one thing, one has this.
    webhook_due_at = models.DateTimeField(null=True, editable=False, db_index=True)

    class Meta:
        verbose_name = _("notification")
        verbose_name_plural = _("notifications")
        ordering = ["-id"]

    def __str__(self) -> str:
        return str(self.subject)


def most_slots(queue: str) -> int:
    """What one sender may fill. The others are left for a newcomer, who would otherwise wait for some work to end."""
    slots: int = settings.HNS_QUEUE_SLOTS[queue]
    return max(1, slots * 3 // 4)


def person_in(pipeline: str) -> Concat:
    """The usual sender of work: a row's `user`, or nobody, in the pipeline that this path leads to."""
    return Concat("user", models.Value(" in "), pipeline, output_field=models.CharField())


class LeasedQuerySet(models.QuerySet):  # type: ignore[type-arg]
    def pending(self) -> Self:
        return self.filter(ended_at=None)

    def running(self) -> Self:
        return self.pending().filter(lease_until__gte=timezone.now())

    def claimable(self) -> Self:
        now = timezone.now()
        return self.pending().filter(models.Q(lease_until=None) | models.Q(lease_until__lt=now), due_at__lte=now)

    def in_turn(self) -> Self:
        """Those that wait for no other work. One that does is sent again by whatever it waits for."""
        return self

    def past_share(self, slots: int, sender: Combinable) -> models.Q:
        """Divide the slots among the senders of these pending rows. Matches the rows of those who fill their share."""
        running = models.Count("pk", filter=models.Q(lease_until__gte=timezone.now()))
        taken = dict(self.pending().order_by().values_list(sender).annotate(count=running))
        share = max(1, slots // max(1, len(taken)))
        full = [name for name, count in taken.items() if count >= share]
        return models.Q(In(sender, full))


class Leased(models.Model):
    """Background work. The row is the truth and a Celery message only a hint: see `apps.core.leases`."""

    queue: ClassVar[str]

    created_at = models.DateTimeField(_("date"), default=timezone.now, editable=False)
    due_at = models.DateTimeField(default=timezone.now, editable=False)
    sent_at = models.DateTimeField(default=timezone.now, null=True, editable=False)
    ended_at = models.DateTimeField(null=True, editable=False, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0, editable=False)
    lease = models.UUIDField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)

    objects = LeasedQuerySet.as_manager()

    class Meta:
        abstract = True

    @property
    def has_ended(self) -> bool:
        return self.ended_at is not None

    @property
    def is_running(self) -> bool:
        return not self.has_ended and self.lease_until is not None and self.lease_until > timezone.now()

    def is_next(self) -> bool:
        """Whether this work may start now. Override it only for what `in_turn` cannot tell."""
        return type(self).objects.filter(pk=self.pk).in_turn().exists()

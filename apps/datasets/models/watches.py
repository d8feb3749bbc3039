from django.db import models
from django.utils import timezone

from apps.core.models import StoredFile
from apps.core.notes import Note, NoteField, note
from apps.datasets.models.choices import Outcome
from apps.datasets.models.feeds import Feed


class Watch(models.Model):
    """What a node remembers of a folder's file. Choosing another folder or file starts a new row."""

    feed = models.OneToOneField(Feed, models.CASCADE, related_name="watch")
    created_at = models.DateTimeField(default=timezone.now)
    scheduled_at = models.DateTimeField(null=True)

    # The last check. The hash and tag are recorded only with a final outcome: after a crash the file is still new.
    checked_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True)
    message = NoteField(null=True)
    seen_file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    tag = models.TextField(blank=True)

    # Why the folder may hold newer data than the node: unreadable, silent, resting, or not imported yet.
    lag = NoteField(null=True)
    is_unreadable = models.BooleanField(default=False)
    throttled_until = models.DateTimeField(null=True)

    # The last import that succeeded. `resaved_file` has its rows in later bytes, and perhaps columns that no step read.
    imported_sha256 = models.CharField(max_length=64, blank=True)
    imported_digest = models.CharField(max_length=64, blank=True)
    resaved_file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    # Set while `seen_file` fails its import.
    failure = NoteField(null=True)
    failed_with = models.CharField(max_length=64, blank=True, help_text="The package's latest version at the time.")
    is_blocking = models.BooleanField(default=False)
    is_superseded = models.BooleanField(default=False, help_text="Someone chose other data after the failure.")

    known_files = models.JSONField(null=True)
    newer_file = models.CharField(max_length=255, blank=True)

    class Meta:
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        return self.feed.source_file

    @property
    def is_in_trouble(self) -> bool:
        return self.is_unreadable or self.failure is not None

    @property
    def is_in_force(self) -> bool:
        current = self.feed.node.current
        return current is not None and current.has_file(self.imported_sha256)

    @property
    def is_importing(self) -> bool:
        return bool(self.imports.pending().exists())

    def why_blocking(self) -> Note:
        """For agents and members, who cannot mend it. A faulty cell may be one that they may not see."""
        code = self.feed.node.package_version
        return note(
            "The folder’s file %(file)s has errors, so these tools do not answer until an editor of the pipeline has "
            "mended it. %(cause)s",
            file=self.feed.source_file,
            cause="" if code and code.restrictions.ask_who else self.failure,
        )

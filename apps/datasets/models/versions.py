from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.core.actors import Actor
from apps.core.notes import Note, NoteField, note
from apps.datasets.models.choices import Review
from apps.datasets.models.nodes import Node
from apps.packages.inputs import Input
from apps.packages.models import BuiltData, FileOfKind, PackageVersion
from hns.doubts import Doubt


class Findings(NamedTuple):
    """What a new version changed, and what looks odd in it."""

    summary: Note | None = None
    suspicion: Note | None = None
    doubts: Sequence[Doubt] = ()


class DataVersionQuerySet(models.QuerySet["DataVersion"]):
    def editable_by(self, actor: Actor) -> Self:
        return self.filter(node__in=Node.objects.editable_by(actor))

    def awaiting_review(self) -> Self:
        return self.filter(review=Review.WAITING)

    def scheduled(self) -> Self:
        """In the order in which they will come into force."""
        return self.filter(review=Review.SCHEDULED).order_by("effective_at", "imported_at")

    def undecided(self) -> Self:
        return self.filter(review__in=[Review.WAITING, Review.SCHEDULED])


class DataVersion(BuiltData):
    """An immutable SQLite file. A number is never given twice, and 0 is the initial data that a node started with."""

    node = models.ForeignKey(Node, models.CASCADE, verbose_name=_("node"), related_name="versions")
    number = models.PositiveIntegerField(_("number"))
    package_version = models.ForeignKey(PackageVersion, models.PROTECT, verbose_name=_("built by"), related_name="+")
    is_initial = models.BooleanField(default=False, help_text="Its files all came in the package's zip.")
    imported_at = models.DateTimeField(_("imported"), default=timezone.now)
    imported_by = models.ForeignKey(User, models.SET_NULL, verbose_name=_("imported by"), null=True, related_name="+")
    base_number = models.PositiveIntegerField(null=True, help_text="The version that the summary compares with.")
    summary = NoteField(_("what changed"), null=True)
    suspicion = NoteField(_("what looks odd"), null=True)
    review = models.CharField(_("review"), max_length=12, choices=Review, default=Review.NONE, blank=True)
    effective_at = models.DateTimeField(_("in force from"), null=True, help_text="If it was handed in for a date.")

    objects = DataVersionQuerySet.as_manager()

    class Meta:
        verbose_name = _("data version")
        verbose_name_plural = _("data versions")
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["node", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return gettext("Version %(number)s of %(node)s") % {"number": self.number, "node": self.node}

    @property
    def is_current(self) -> bool:
        return self.node.current_id == self.pk

    @property
    def is_held(self) -> bool:
        return self.review == Review.WAITING

    @property
    def is_scheduled(self) -> bool:
        return self.review == Review.SCHEDULED

    @property
    def is_for_later(self) -> bool:
        return self.effective_at is not None and self.effective_at > timezone.now()

    @property
    def new_inputs(self) -> list[Input]:
        return [file.as_input() for file in self.files.all() if file.is_new]

    @property
    def inputs(self) -> list[Input]:
        return [file.as_input() for file in self.files.all()]

    def has_file(self, sha256: str) -> bool:
        return any(file.sha256 == sha256 for file in self.inputs)

    def add_files(self, inputs: Iterable[Input], *, new_kinds: Container[str]) -> None:
        for file in inputs:
            values = {"kind": file.kind, "file_id": file.sha256, "name": file.name, "origin": file.origin}
            self.files.create(node=self.node, is_new=file.kind in new_kinds, **values)

    @property
    def findings(self) -> Findings:
        return Findings(self.summary, self.suspicion, self.report.get("new_doubts", ()))

    def why_held(self, told: Findings | None = None) -> Note:
        """`told` stands in for its own findings, for someone who may not read them all."""
        summary, suspicion, _doubts = told or self.findings
        headline = note(
            "%(file)s is imported as version %(number)s, and held until an editor makes it current.",
            file=self.file_name,
            number=self.number,
        )
        untold = note("An editor can read why on the node’s page.") if self.suspicion else None
        reason = suspicion or untold or note("This node holds every new version for review.")
        date = note("It is meant for %(date)s.", date=self.effective_date) if self.is_for_later else None
        return Note.join([headline, date, summary, reason])

    def when_in_force(self) -> Note:
        return note(
            "%(file)s is scheduled as version %(number)s, which comes into force on %(date)s.",
            file=self.file_name,
            number=self.number,
            date=self.effective_date,
        )

    @property
    def effective_date(self) -> str:
        """For a stored sentence, so it reads the same in every language."""
        return f"{timezone.localtime(self.effective_at):%Y-%m-%d %H:%M %Z}"


class SourceFile(FileOfKind):
    """One of the files that a version was built from. Without a version, it waits for the other kinds."""

    node = models.ForeignKey(Node, models.CASCADE, related_name="files")
    version = models.ForeignKey(DataVersion, models.CASCADE, null=True, related_name="files")
    is_new = models.BooleanField(default=True, help_text="It made the version; the others were in force already.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["version", "kind"], name="one_file_per_kind"),
            models.UniqueConstraint(
                fields=["node", "kind"], condition=models.Q(version=None), name="one_waiting_file_per_kind"
            ),
        ]


class PrunedFile(models.Model):
    """All that remains of a version that is gone: enough to stop an old file from coming back by mistake."""

    node = models.ForeignKey(Node, models.CASCADE, related_name="pruned_files")
    sha256 = models.CharField(max_length=64)
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["node", "sha256"], name="one_trace_per_pruned_file")]

    def __str__(self) -> str:
        return self.sha256

import logging
from typing import Self

from django.db import models
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.core import files
from apps.core.actors import SYSTEM, Actor
from apps.core.fields import JsonTextField
from apps.core.models import Leased, LeasedQuerySet, StoredFile, most_slots, person_in
from apps.core.notes import NoteField, in_active_language, note
from apps.datasets.models.choices import Outcome
from apps.datasets.models.nodes import Node
from apps.packages.inputs import Input
from apps.packages.models import Package

logger = logging.getLogger(__name__)


class Attempt(Leased):
    """Work on a node's data that ends in an outcome, a message and perhaps a version."""

    result = models.CharField(_("outcome"), max_length=12, choices=Outcome, default=Outcome.QUEUED)
    message = NoteField(_("message"), null=True)
    version_number = models.PositiveIntegerField(_("version"), null=True)

    class Meta:
        abstract = True

    @property
    def outcome(self) -> Outcome:
        return Outcome.RUNNING if self.is_running else Outcome(self.result)


class ImportQuerySet(LeasedQuerySet):
    def visible_to(self, actor: Actor) -> Self:
        """Editors see every import of their nodes; members, their own."""
        own = models.Q(user__in=actor.user_ids, node__in=Node.objects.visible_to(actor))
        return self.filter(own | models.Q(node__in=Node.objects.editable_by(actor)))

    def in_turn(self) -> Self:
        """Each node's first, unless its sender fills their share of the slots."""
        # An approval rebuilds the nodes of any number of pipelines: those rebuilds take their turn as one.
        follows_approval = models.When(kind=Import.Kind.UPDATE, user=None, then=models.Value("approvals"))
        sender = models.Case(follows_approval, default=person_in("node__pipeline"))
        firsts = Import.objects.pending().values("node").annotate(first=models.Min("pk")).values("first")
        return self.filter(pk__in=firsts).exclude(Import.objects.past_share(most_slots("imports"), sender))


class Import(Attempt):
    """A line of the import log, and until it has ended, the work itself."""

    queue = "imports"

    class Kind(models.TextChoices):
        UPLOAD = "upload", _("File handed in")
        FOLDER = "folder", _("Folder's file")
        UPDATE = "update", _("Change of package")
        RESTORE = "restore", _("Rebuild of an older version")
        REFRESH = "refresh", _("Rebuild of a scheduled version")
        TRIAL = "trial", _("Test, kept apart")

    node = models.ForeignKey(Node, models.CASCADE, verbose_name=_("node"), related_name="imports")
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    user = models.ForeignKey(User, models.SET_NULL, verbose_name=_("by"), null=True, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    file_name = models.CharField(_("file"), max_length=255, blank=True)
    file_kind = models.CharField(max_length=64, blank=True)
    batch = models.CharField(max_length=40, blank=True, help_text="Files of several kinds that make one version.")
    effective_at = models.DateTimeField(null=True)
    scheduled = models.ForeignKey("DataVersion", models.SET_NULL, null=True, related_name="refreshes")

    language = models.CharField(max_length=10, default=get_language, help_text="Of whoever asked, for the messages.")
    by_editor = models.BooleanField(default=False)
    is_retry = models.BooleanField(default=False, help_text="Run even if this file has failed before.")
    watch = models.ForeignKey("Watch", models.SET_NULL, null=True, related_name="imports")
    tag = models.TextField(blank=True, help_text="The folder's tag for these bytes.")
    package = models.ForeignKey(Package, models.SET_NULL, null=True, related_name="+", help_text="To change to.")

    tried_with = models.CharField(max_length=140, blank=True, help_text="The SHA-256 of each package version tried.")
    report = JsonTextField(_("report"), default=dict)
    problems = JsonTextField(_("faulty cells"), default=list)
    log = models.TextField(_("log"), blank=True)
    # What a trial made. It is no version of the node: only this pin leads to it.
    trial_data = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    trial_pin = JsonTextField(null=True)

    objects = ImportQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = _("import")
        verbose_name_plural = _("import log")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_name or self.get_kind_display()

    @property
    def actor(self) -> Actor:
        """Whom the audit log names."""
        return Actor(self.user.pk, self.user.username) if self.user else SYSTEM

    def as_input(self) -> Input:
        assert self.file_id is not None
        return Input(self.file_kind, self.file_id, self.file_name)

    @property
    def worded_problems(self) -> list[dict[str, str]]:
        """In the reader's language, whoever handed in the file."""
        worded = [dict(problem) for problem in self.problems]
        for problem in worded:
            if wording := problem.pop("wording", None):
                problem["cause"] = in_active_language(wording)
        return worded

    def batch_mates(self) -> ImportQuerySet:
        others: ImportQuerySet = Import.objects.filter(node=self.node_id, batch=self.batch).exclude(pk=self.pk)
        return others.order_by("pk") if self.batch else others.none()

    def is_next(self) -> bool:
        is_full = not files.has_room_for(self.file.size if self.file else 0)
        if is_full != bool(self.message):
            # It waits for room, or for another machine, rather than use up its attempts in a few seconds.
            reason = note("The server’s disk is full. The import starts once an administrator makes room.")
            Import.objects.pending().filter(pk=self.pk).update(message=reason if is_full else None)
            if is_full:
                logger.warning("Import %s is waiting: the disk of HNS_HOME is full.", self.pk)
        return not is_full and super().is_next()

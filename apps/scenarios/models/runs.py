import hashlib
import json
import uuid
from collections.abc import Iterator, Sequence
from copy import copy
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.core.actors import Actor
from apps.core.fields import JsonTextField
from apps.core.models import Leased
from apps.core.notes import Note, NoteField, note
from apps.jobs.models import Conversation, Job
from apps.pipelines.models import Pipeline
from apps.pipelines.readers import WITHHELD, Reader
from apps.scenarios.format.checked import Checked
from apps.scenarios.format.document import Located, Step
from apps.scenarios.format.paths import paths_in
from apps.scenarios.models.scenarios import Release, Scenario


class RunQuerySet(models.QuerySet["Run"]):
    def editable_by(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.editable_by(actor))

    def visible_to(self, actor: Actor) -> Self:
        """Editors see every run of their pipelines; members, their own."""
        own = models.Q(user__in=actor.user_ids, pipeline__in=Pipeline.objects.visible_to(actor))
        return self.filter(own | models.Q(pipeline__in=Pipeline.objects.editable_by(actor)))

    def unfinished(self) -> Self:
        return self.filter(models.Q(ended_at=None) | models.Q(needs_repair=True))


class Run(models.Model):
    """One release, carried out once. It is not leased: only its attempts are, so that waiting takes no worker."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        WAITING = "waiting", _("Waiting for a person")
        COMPENSATING = "compensating", _("Being undone")
        SUCCEEDED = "succeeded", pgettext_lazy("run", "Succeeded")
        FAILED = "failed", _("Failed")
        REJECTED = "rejected", _("Rejected")
        CANCELLED = "cancelled", pgettext_lazy("run", "Cancelled")
        REFUSED = "refused", pgettext_lazy("run", "Refused")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="runs")
    scenario = models.ForeignKey(Scenario, models.CASCADE, verbose_name=_("scenario"), related_name="runs")
    release = models.ForeignKey(Release, models.CASCADE, related_name="runs")
    # In idempotency keys. A number could come back, after a restored backup or in another installation.
    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(_("date"), default=timezone.now)
    ended_at = models.DateTimeField(null=True, db_index=True)

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    started_by = models.CharField(_("started by"), max_length=150)
    limits = JsonTextField(default=dict)
    start_key = models.CharField(max_length=255, blank=True, db_index=True)
    conversation_id = models.CharField(max_length=64, blank=True, db_index=True)
    input = JsonTextField(_("input"), default=dict)
    # What the agent that gave the input had consulted: see `apps.pipelines.readers`.
    input_consulted = JsonTextField(default=list)
    # The phases' checks that it was started on, as `Checked`.
    checks = JsonTextField(default=list)
    is_test = models.BooleanField(default=False)

    launch = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="runs")
    arguments = JsonTextField(default=dict)
    # The data that the agent which started it was answering from.
    asked_pins = JsonTextField(default=dict)
    # None until the launch has checked the folders.
    pins = JsonTextField(null=True)

    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.QUEUED)
    # The status that it will end with, once what is under way has come back and what must be undone is.
    ending = models.CharField(max_length=12, choices=Status, blank=True)
    state = models.CharField(_("terminal state"), max_length=40, blank=True)
    message = NoteField(_("reason"), null=True)
    # The step whose error the message quotes.
    failed_step = models.CharField(max_length=40, blank=True)
    output = JsonTextField(_("output"), null=True)
    needs_repair = models.BooleanField(_("a compensation failed"), default=False, db_index=True)

    # On a copy made by `seen_by`: why values are missing; and what has been worked out so far, each with its label.
    withheld: Note | None = None
    findings: Sequence[tuple[str, Any]] = ()

    objects = RunQuerySet.as_manager()

    class Meta:
        verbose_name = _("scenario run")
        verbose_name_plural = _("scenario runs")
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext("Run %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("admin:scenarios_run_change", args=[self.pk])

    @property
    def has_ended(self) -> bool:
        return self.ended_at is not None

    @property
    def may_be_cancelled(self) -> bool:
        return not self.ending

    @property
    def consulted(self) -> set[int]:
        return set(self.input_consulted).union(*(step.consulted for step in self.steps.all()))

    @cached_property
    def trace(self) -> list["RunStep"]:
        return list(self.steps.all())

    def seen_by(self, reader: Reader) -> Self:
        """A copy to show, whose fields and `trace` hold only what this person may read. Every door shows this one."""
        run = copy(self)
        run.trace = [step.seen_by(reader) for step in self.steps.all()]
        if not reader.may_read(self.input_consulted, asked_by=self.user_id):
            run.input = {}
        else:
            run.findings = list(self._findings(reader))
        if not reader.may_read(self.consulted, asked_by=self.user_id):
            run.output, run.withheld = None, WITHHELD
        if failed := next((step for step in run.trace if step.key == self.failed_step and step.withheld), None):
            run.message = note("%(where)s: %(cause)s", where=failed.spec.label, cause=failed.withheld)
        return run

    def get_checks(self) -> list[Checked]:
        return [Checked(**stored) for stored in self.checks]

    def _findings(self, reader: Reader) -> Iterator[tuple[str, Any]]:
        """The results of what only reads. A member gets those that she could have had by calling the tool herself."""
        is_editor = reader.edits(self.pipeline_id)
        checks = [each for each in self.get_checks() if each.is_public or is_editor]
        yield from ((each.label, each.result) for each in checks)
        for step in self.steps.all():
            is_repeat = any(step.repeats(each) and not each.differs_from(step.output) for each in checks)
            is_reading = step.output is not None and not (step.has_effect or step.spec.prompt or is_repeat)
            if is_reading and step.is_readable_by(reader) and (is_editor or step.is_open_to_members):
                yield step.spec.label, step.output

    def has_left_effects(self) -> bool:
        """Whether it succeeded, or else did something that has not been undone."""
        done = {step.key: step for step in self.steps.all() if step.status == RunStep.Status.SUCCEEDED}
        return self.status == self.Status.SUCCEEDED or any(
            step.has_effect and not step.located.is_compensation and step.spec.compensation_step_id not in done
            for step in done.values()
        )

    @property
    def cost(self) -> Decimal | None:
        """In US dollars. None when a model's price is unknown."""
        steps = self.steps.all()
        return None if any(step.is_unpriced for step in steps) else sum((step.cost for step in steps), Decimal(0))


class RunStep(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", _("Not started")
        QUEUED = "queued", _("Queued")
        REVIEW = "review", _("Awaits approval")
        # Written before the call leaves. A worker that finds it there knows that another was lost in mid-call.
        RUNNING = "running", _("Running")
        UNSURE = "unsure", _("Outcome unknown")
        SUCCEEDED = "succeeded", pgettext_lazy("step", "Done")
        SKIPPED = "skipped", pgettext_lazy("step", "Skipped")
        FAILED = "failed", _("Failed")
        REJECTED = "rejected", _("Rejected")
        CANCELLED = "cancelled", _("Not run")

    ACTIVE = (Status.QUEUED, Status.REVIEW, Status.RUNNING, Status.UNSURE)
    PASSED = (Status.SUCCEEDED, Status.SKIPPED)
    BROKEN = (Status.FAILED, Status.REJECTED)

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps")
    key = models.CharField(_("step"), max_length=40)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PENDING)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    # Among the run's steps that succeeded. Clocks differ between machines, and compensations go by this.
    rank = models.PositiveSmallIntegerField(null=True)
    tries = models.PositiveSmallIntegerField(_("attempts"), default=0)

    # What the call under way was, as it left: the tool may have been changed by the time that it is found lost.
    has_effect = models.BooleanField(default=False)
    is_keyed = models.BooleanField(default=False)
    # A call that may have had its effect was never answered. Only a success or a person can clear that.
    is_in_doubt = models.BooleanField(default=False)

    arguments = JsonTextField(_("arguments"), null=True)
    output = JsonTextField(_("output"), null=True)
    data_version = models.PositiveIntegerField(_("data version"), null=True)
    message = NoteField(_("message"), null=True)
    log = models.TextField(_("log"), blank=True)
    cost = models.DecimalField(_("cost (USD)"), max_digits=18, decimal_places=10, default=Decimal(0))
    is_unpriced = models.BooleanField(default=False)
    erase_at = models.DateTimeField(null=True, db_index=True)
    # False once it has called a tool that members cannot call themselves, and whose errors they may not read.
    is_public = models.BooleanField(default=True)
    # Its own sub-pipeline, and those behind the values that it was given: see `apps.pipelines.readers`.
    consulted = JsonTextField(default=list)

    # On a copy made by `seen_by`: what stands in for its message.
    withheld: Note | None = None

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_run_step_per_key")]

    def __str__(self) -> str:
        return self.key

    @property
    def located(self) -> Located:
        return self.run.release.document.by_id[self.key]

    @property
    def spec(self) -> Step:
        return self.located.step

    @property
    def idempotency_key(self) -> str:
        return f"{self.run.uid}:{self.key}"

    @property
    def is_open_to_members(self) -> bool:
        paths = (use.path for value in self.spec.inputs.values() for use in paths_in(value, ()))
        return self.is_public and not any(path.startswith("steps.") for path in paths)

    def repeats(self, checked: Checked) -> bool:
        return (self.spec.tool_name, self.arguments) == (checked.tool, checked.arguments)

    def is_readable_by(self, reader: Reader) -> bool:
        return reader.may_read(self.consulted, asked_by=self.run.user_id)

    def seen_by(self, reader: Reader) -> Self:
        step = copy(self)
        if not self.is_readable_by(reader):
            step.withheld = WITHHELD
        elif reader.edits(self.run.pipeline_id):
            return step
        elif not self.is_public:
            step.withheld = note("The call did not succeed. The pipeline’s editors can see why.")
        step.arguments, step.output, step.log = None, None, ""
        step.message = self.message and (step.withheld or self.message)
        return step

    def action(self) -> dict[str, Any]:
        """All that a person approves."""
        return {
            "version": self.run.release.sha256,
            "run": str(self.run.uid),
            "step": self.key,
            "connector": self.spec.connector,
            "tool": self.spec.tool_name or None,
            "arguments": self.arguments,
            "launch_arguments": {**self.run.arguments, **self.run.limits.get("arguments", {})},
        }

    def action_sha256(self) -> str:
        # Not RFC 8785, which has no place for the 64-bit numbers that other systems give as ids.
        return hashlib.sha256(json.dumps(self.action(), sort_keys=True).encode()).hexdigest()

    def is_approved(self) -> bool:
        return self.reviews.filter(decision=Review.Decision.APPROVED, sha256=self.action_sha256()).exists()


class Attempt(Leased):
    """A worker's turn: one try at a step."""

    queue = "jobs"

    step = models.ForeignKey(RunStep, models.CASCADE, related_name="attempts")

    def __str__(self) -> str:
        return str(self.step)


class ReviewQuerySet(models.QuerySet["Review"]):
    def open(self) -> Self:
        return self.filter(decision="")

    def editable_by(self, actor: Actor) -> Self:
        return self.filter(step__run__pipeline__in=Pipeline.objects.editable_by(actor))


class Review(models.Model):
    """A question to the editors about one action. It is answered once."""

    class Kind(models.TextChoices):
        APPROVAL = "approval", _("Awaits approval")
        OUTCOME = "outcome", _("Outcome unknown")

    class Decision(models.TextChoices):
        APPROVED = "approved", _("Approved")
        REJECTED = "rejected", _("Rejected")
        DONE = "done", _("It happened")
        RESEND = "resend", _("It did not happen: send it again")
        FAILED = "failed", _("It did not happen: give up")
        WITHDRAWN = "withdrawn", _("No longer needed")

    step = models.ForeignKey(RunStep, models.CASCADE, related_name="reviews")
    kind = models.CharField(max_length=10, choices=Kind)
    sha256 = models.CharField("SHA-256", max_length=64)
    created_at = models.DateTimeField(_("date"), default=timezone.now)
    decision = models.CharField(_("decision"), max_length=10, choices=Decision, blank=True, db_index=True)
    decided_by = models.CharField(_("by"), max_length=150, blank=True)
    decided_at = models.DateTimeField(null=True)
    comment = models.TextField(_("comment"), blank=True)

    objects = ReviewQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["step"], condition=models.Q(decision=""), name="one_open_review_per_step")
        ]

    def __str__(self) -> str:
        return f"{self.step.run}: {self.step}"


class Intake(models.Model):
    """What a conversation has collected for a scenario's phases, and then the run that it started."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+")
    values = JsonTextField(default=dict)
    phases_done = models.PositiveSmallIntegerField(default=0)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.scenario)

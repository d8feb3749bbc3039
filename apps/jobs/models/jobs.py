from copy import copy
from decimal import Decimal
from functools import cached_property
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.agents.actors import actor_with
from apps.agents.budgets import Amount
from apps.agents.runs import Document
from apps.core.actors import Actor
from apps.core.fields import JsonTextField
from apps.core.models import Leased, StoredFile
from apps.core.notes import Note, NoteField
from apps.datasets.models import Import, Outcome
from apps.jobs.models.conversations import Conversation
from apps.jobs.models.slots import SharedSlotsQuerySet
from apps.jobs.models.usage import dollars_field
from apps.pipelines.models import Pipeline
from apps.pipelines.readers import WITHHELD, Reader


class JobQuerySet(SharedSlotsQuerySet):
    def visible_to(self, actor: Actor) -> Self:
        """Editors see every job of their pipelines; members, their own."""
        own = models.Q(user__in=actor.user_ids, pipeline__in=Pipeline.objects.visible_to(actor))
        return self.filter(own | models.Q(pipeline__in=Pipeline.objects.editable_by(actor)))

    def with_file_names(self) -> Self:
        return self.prefetch_related(models.Prefetch("attachments", Attachment.objects.defer("text")))


class Job(Leased):
    """One launch of a pipeline."""

    queue = "jobs"

    class Kind(models.TextChoices):
        CHAT = "chat", _("Chat message")
        ANALYSIS = "analysis", _("Document analysis")
        EXTRACTION = "extraction", _("Extraction")
        # The launch alone: the scenario takes over where an agent would.
        SCENARIO = "scenario", _("Start of a scenario")

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        SUCCEEDED = "succeeded", _("Succeeded")
        FAILED = "failed", _("Failed")
        REFUSED = "refused", _("Refused")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="jobs")
    user = models.ForeignKey(User, models.CASCADE, verbose_name=_("by"), related_name="+")
    # Those of the key that launched it.
    limits = JsonTextField(default=dict)
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.CHAT)
    conversation = models.ForeignKey(Conversation, models.SET_NULL, null=True, related_name="jobs")
    is_test = models.BooleanField(_("test"), default=False)
    agent = models.CharField(max_length=40, blank=True, help_text="In a test, the id of the agent that was chosen.")
    language = models.CharField(max_length=10, default=get_language, help_text="Of whoever asked, for the imports.")
    batch = models.UUIDField(null=True, db_index=True)
    prompt = models.TextField(_("message"), blank=True)
    arguments = JsonTextField(_("launch arguments"), default=dict)
    schema = JsonTextField(null=True)

    # For a sub-pipeline that an agent asked: that agent's job, and what was left of its limits.
    caller = models.ForeignKey("self", models.SET_NULL, null=True, related_name="sub_jobs")
    max_tokens = models.PositiveIntegerField(null=True)
    max_cost = dollars_field(null=True)

    # The data that all its calls see.
    pins = JsonTextField(default=dict)
    # From then on a tool may have acted on another system, so the job is never run again.
    has_started_agent = models.BooleanField(default=False)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    known_cost = dollars_field(default=0)
    is_unpriced = models.BooleanField(default=False)

    result = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    message = NoteField(_("reason"), null=True)
    billed = models.BooleanField(_("billed"), default=False)
    answer = JsonTextField(_("answer"), null=True)
    # The answer's figures that nobody gave the model, as it wrote them: see `apps.jobs.figures`.
    unverified = JsonTextField(default=list)
    # See `apps.pipelines.readers`. A sub-pipeline's job starts with what the writer of its message had consulted.
    prompt_consulted = JsonTextField(default=list)
    consulted = JsonTextField(default=list)
    # Its conversation was deleted: see `apps.jobs.erasing`.
    is_erased = models.BooleanField(default=False)

    # On a copy made by `seen_by`: why its answer is missing.
    withheld: Note | None = None

    objects = JobQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext("Job %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("admin:jobs_job_change", args=[self.pk])

    @property
    def actor(self) -> Actor:
        """Read afresh each time: a launch may wait for minutes."""
        return actor_with(User.objects.get(pk=self.user_id), self.limits)

    @property
    def status(self) -> Status:
        return self.Status.RUNNING if self.is_running else self.Status(self.result)

    @property
    def cost(self) -> Decimal | None:
        """In US dollars. None when the price of any call to a model is unknown."""
        return None if self.is_unpriced else self.known_cost

    @property
    def has_reached_a_model(self) -> bool:
        """Or may have. A call that the provider refused, or that never left, is known to cost nothing."""
        return bool(self.input_tokens or self.output_tokens or self.known_cost or self.is_unpriced)

    @property
    def text(self) -> str | None:
        """The answer, unless it is an object."""
        return self.answer if isinstance(self.answer, str) else None

    @property
    def notices(self) -> list[Note]:
        return [step.message for step in self.steps.all() if step.is_notice]

    @property
    def documents(self) -> list[Document]:
        return [Document(attachment.name, attachment.text) for attachment in self.attachments.all() if attachment.text]

    @cached_property
    def trace(self) -> list["Step"]:
        return list(self.steps.all())

    def seen_by(self, reader: Reader) -> Self:
        """A copy to show, whose message, answer and trace hold only what this person may read. Every door shows it."""
        job, steps = copy(self), self.steps.all()
        if not reader.may_read(self.prompt_consulted, asked_by=self.user_id):
            job.prompt = ""
        if not reader.may_read(self.consulted, asked_by=self.user_id):
            job.answer, job.unverified, job.withheld = None, [], WITHHELD
            job.trace = [step.without_values() if step.is_call else step for step in steps]
        else:
            job.trace = [step if reader.edits(self.pipeline_id) else step.for_members() for step in steps]
        return job

    def spent(self) -> Amount:
        """With the sub-pipelines that it asked, as far as prices are known."""
        own = Amount(self.input_tokens + self.output_tokens, self.known_cost)
        amounts = [own, *(job.spent() for job in self.sub_jobs.all())]
        return Amount(sum(each.tokens for each in amounts), sum((each.cost for each in amounts), Decimal(0)))


class Attachment(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="attachments")
    name = models.CharField(_("file"), max_length=255)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    # What the sandbox read in a document. A file meant for a node has none.
    text = JsonTextField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Step(models.Model):
    """A line of a job's trace. It keeps its own copy of what happened, which outlives the node and the agent."""

    class Kind(models.TextChoices):
        CHECK = "check", _("Folder check")
        IMPORT = "import", _("Import")
        ATTACHMENT = "attachment", _("Attachment")
        MODEL = "model", _("Model call")
        TOOL = "tool", _("Tool call")

    SUCCEEDED = "succeeded"
    OUTCOMES = [*Outcome.choices, (SUCCEEDED, _("Succeeded"))]

    job = models.ForeignKey(Job, models.CASCADE, related_name="steps")
    kind = models.CharField(_("kind"), max_length=12, choices=Kind)
    outcome = models.CharField(_("outcome"), max_length=12, choices=OUTCOMES, default=Outcome.QUEUED)
    message = NoteField(_("message"), null=True)
    version_number = models.PositiveIntegerField(_("version"), null=True)
    log = models.TextField(_("log"), blank=True)

    # Checks, imports and attachments
    node = models.CharField(_("node"), max_length=50, blank=True)
    file_name = models.CharField(_("file"), max_length=255, blank=True)
    attachment = models.ForeignKey(Attachment, models.CASCADE, null=True, related_name="+")
    run = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")

    # Calls to models and tools: see `apps.agents.runs.Event`
    agent = models.CharField(_("agent"), max_length=40, blank=True)
    agent_version = models.PositiveIntegerField(null=True)
    name = models.TextField(_("name"), blank=True)
    source = models.TextField(_("source"), blank=True)
    milliseconds = models.PositiveIntegerField(null=True)
    label = NoteField(null=True)
    arguments = JsonTextField(_("arguments"), null=True)
    result = JsonTextField(_("result"), null=True)
    receipt = JsonTextField(null=True)
    is_public = models.BooleanField(default=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cost = dollars_field(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.name or self.file_name}"

    @property
    def is_call(self) -> bool:
        return self.kind in (self.Kind.MODEL, self.Kind.TOOL)

    @property
    def is_notice(self) -> bool:
        """Whether the agent is told: it hears of every check and attachment but a folder in which nothing changed."""
        return not self.is_call and self.message is not None and self.outcome != Outcome.UNCHANGED

    def for_members(self) -> Self:
        """A copy without what only editors may read: logs, and all that passed through a tool kept for agents."""
        step = copy(self) if self.is_public else self.without_values()
        step.log = ""
        return step

    def without_values(self) -> Self:
        step = copy(self)
        step.message = step.arguments = step.result = step.receipt = None
        step.log = ""
        return step

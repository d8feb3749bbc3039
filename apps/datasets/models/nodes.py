from functools import cached_property
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import Team, User
from apps.core.actors import Actor
from apps.core.notes import Note, NoteField, note
from apps.core.notifications import notify
from apps.datasets.models.choices import Review, State
from apps.datasets.models.watches import Watch
from apps.folders.models import Folder
from apps.packages.models import Package, PackageVersion, Status
from apps.pipelines.models import Pipeline


class NodeQuerySet(models.QuerySet["Node"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.visible_to(actor))

    def editable_by(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.editable_by(actor))

    def with_state(self) -> Self:
        """With all that `state` reads, in the same few queries however many nodes there are."""
        held = Node.objects.filter(pk=models.OuterRef("pk"), versions__review=Review.WAITING)
        return (
            self.select_related("pipeline", "package", "package_version__package", "current", "watch")
            .prefetch_related(
                "granted_packages", "package__owners", "pipeline__editors", "pipeline__editor_teams__members"
            )
            .annotate(has_held_version=models.Exists(held))
        )


class Node(models.Model):
    """One package serving one pipeline. `package_version` and `current` answer, and move, as a pair."""

    class OnError(models.TextChoices):
        FAIL = "fail", _("Fail the job, with the script's message")
        REFUSE = "refuse", _("Refuse the job, unbilled, with the message below")

    class Hold(models.TextChoices):
        NEVER = "never", _("Never")
        SUSPICIOUS = "suspicious", _("When they look suspicious")
        ALWAYS = "always", _("Always")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="nodes")
    slug = models.SlugField(_("short name"))
    package = models.ForeignKey(Package, models.PROTECT, verbose_name=_("package"), related_name="nodes")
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

    folder = models.ForeignKey(
        Folder, models.PROTECT, verbose_name=_("external folder"), null=True, blank=True, related_name="nodes"
    )
    source_file = models.CharField(_("source file"), max_length=255, blank=True)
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

    package_version = models.ForeignKey(PackageVersion, models.PROTECT, null=True, editable=False, related_name="nodes")
    current = models.ForeignKey("DataVersion", models.RESTRICT, null=True, editable=False, related_name="+")
    # Those that an administrator chose for this node, which may use them whether or not they are shared.
    granted_packages = models.ManyToManyField(Package, editable=False, related_name="+")
    last_number = models.PositiveIntegerField(default=0, editable=False)
    failed_update = models.ForeignKey(PackageVersion, models.SET_NULL, null=True, editable=False, related_name="+")
    update_error = NoteField(null=True)

    objects = NodeQuerySet.as_manager()

    class Meta:
        verbose_name = _("node")
        verbose_name_plural = _("nodes")
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["pipeline", "slug"],
                name="one_node_per_slug",
                violation_error_message=_("This pipeline already has a node with that short name."),
            )
        ]

    def __str__(self) -> str:
        return f"{self.pipeline.slug}/{self.slug}"

    def get_absolute_url(self) -> str:
        return reverse("admin:datasets_node_change", args=[self.pk])

    def get_upload_url(self) -> str:
        return reverse("upload", args=[self.pipeline.slug, self.slug])

    @property
    def source_key(self) -> str:
        """Names the node among its pipeline's tool sources, and in the call log."""
        return f"node:{self.pk}"

    @property
    def is_on_initial_data(self) -> bool:
        """The file in force came in the package, and is not also the folder's."""
        watch = self.get_watch()
        return self.current is not None and self.current.is_initial and not (watch and watch.is_in_force)

    @property
    def has_own_data(self) -> bool:
        return self.current is not None and not self.is_on_initial_data

    @property
    def tool_names(self) -> list[str]:
        """Those of the running version that are not hidden, as agents call them."""
        names = self.package_version.tool_names if self.package_version else []
        return [self.published_name(name) for name in names if name not in self.hidden_tools]

    @cached_property
    def has_held_version(self) -> bool:
        return self.versions.filter(review=Review.WAITING).exists()

    @property
    def troubles(self) -> list[State]:
        """Every state that applies, other than serving, the worst first."""
        watch = self.get_watch()
        is_stopped = self.why_not_serving() is not None
        applies = {
            State.NOT_SERVING: is_stopped or not self.tool_names,
            State.SOURCE_FAILING: watch and watch.is_blocking,
            State.HELD: self.has_held_version,
            State.NO_DATA: self.current is None and not is_stopped,
            State.OUTDATED: watch and watch.is_in_trouble and not watch.is_blocking,
            State.UPDATE_FAILED: self.failed_update_id and not is_stopped,
        }
        return [state for state, holds in applies.items() if holds]

    @property
    def state(self) -> State:
        return next(iter(self.troubles), State.SERVING)

    def explain(self, state: State) -> Note | None:
        """The cause of one of its troubles, for its editors."""
        watch = self.get_watch()
        match state:
            case State.NOT_SERVING:
                return self.why_not_serving() or note("The package has no tool, or all of them are hidden.")
            case State.SOURCE_FAILING | State.OUTDATED if watch:
                return watch.failure or watch.lag  # type: ignore[no-any-return]
            case State.HELD if held := self.versions.filter(review=Review.WAITING).first():
                return held.why_held()
            case State.NO_DATA:
                return note("There is no data yet: a file must be imported first.")
            case State.UPDATE_FAILED:
                return self.update_error  # type: ignore[no-any-return]
        return None

    def get_watch(self) -> Watch | None:
        return getattr(self, "watch", None)

    def notify_editors(self, event: str, subject: Note, message: Note) -> None:
        users = self.pipeline.people_to_notify()
        notify(event, users=users, subject=subject, message=message, path=self.get_absolute_url())

    def published_name(self, tool: str) -> str:
        return f"{self.prefix.removesuffix('_')}_{tool}" if self.prefix else tool

    def is_writable_by(self, actor: Actor) -> bool:
        # Rights are withdrawn when people leave, so these rows need no second look at the pipeline's teams.
        return (
            self.pipeline.is_editable_by(actor)
            or self.writer_teams.filter(pk__in=actor.team_ids).exists()
            or self.writer_users.filter(pk__in=actor.user_ids).exists()
        )

    def would_hold(self, *, is_suspicious: bool) -> bool:
        return self.hold == self.Hold.ALWAYS or (self.hold == self.Hold.SUSPICIOUS and is_suspicious)

    def may_use(self, package: Package) -> bool:
        return (
            package.is_shared
            or package in self.granted_packages.all()
            or not set(package.owners.all()).isdisjoint(self.pipeline.all_editors())
        )

    def approved_versions(self) -> list[PackageVersion]:
        """The versions that may see a new file, in the order they are tried: the latest, then the one running."""
        if not self.may_use(self.package):
            return []
        latest, running = self.package.latest_approved(), self.package_version
        return list(dict.fromkeys(version for version in (latest, running) if version and version.is_approved))

    def accepted_patterns(self) -> list[str]:
        versions = self.approved_versions() or self.package.versions.all()[:1]
        return list(dict.fromkeys(pattern for version in versions for pattern in version.accepts))

    def awaiting_approval(self) -> PackageVersion | None:
        """A newer version of the package that no administrator has decided on."""
        return self.package.versions.filter(status=Status.PENDING, pk__gt=self.package_version_id or 0).first()

    def why_not_serving(self) -> Note | None:
        if self.package_version is None:
            return self.update_error or note(
                "The package %(name)s has no approved version yet: an administrator must approve one.",
                name=self.package,
            )
        if not self.package_version.is_approved:
            revoked = note(
                "The approval of %(version)s was revoked, so its tools are withdrawn.", version=self.package_version
            )
            return Note.join([revoked, self.update_error])
        if not self.may_use(self.package):
            return note(
                "The package %(name)s is not shared, and none of its owners edits this pipeline. "
                "An administrator can share it, or let this node use it.",
                name=self.package,
            )
        return None

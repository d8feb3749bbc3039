from collections.abc import Container, Mapping
from dataclasses import replace
from operator import attrgetter
from typing import Any, Self

from django.apps import apps
from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.translation import gettext_lazy as _

from apps.core.actors import Actor
from apps.core.notes import Note, NoteField, note
from apps.core.notifications import notify
from apps.datasets.models.choices import State
from apps.datasets.models.feeds import Feed
from apps.datasets.models.settings import NodeSettings
from apps.datasets.models.watches import Watch
from apps.packages.inputs import ONLY_KIND, Input, Kinds, Origin
from apps.packages.models import Package, PackageVersion, Status, with_latest_approved
from apps.pipelines.models import Pipeline


class NodeQuerySet(models.QuerySet["Node"]):
    def visible_to(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.visible_to(actor))

    def editable_by(self, actor: Actor) -> Self:
        return self.filter(pipeline__in=Pipeline.objects.editable_by(actor))

    def with_state(self) -> Self:
        """With all that `state` reads, in the same few queries however many nodes there are."""
        undecided = apps.get_model("datasets", "DataVersion").objects.undecided().defer("info", "report", "tables")
        return self.select_related("pipeline", "package", "package_version__package", "current").prefetch_related(
            *["granted_packages", "package__owners", "pipeline__editors", "pipeline__editor_teams__members"],
            models.Prefetch("feeds", Feed.objects.select_related("watch", "folder")),
            models.Prefetch("versions", undecided, to_attr="undecided_versions"),
            with_latest_approved("package"),
        )


class Node(NodeSettings):
    """One package serving one pipeline. `package_version` and `current` answer, and move, as a pair."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, verbose_name=_("pipeline"), related_name="nodes")
    slug = models.SlugField(_("short name"))
    package = models.ForeignKey(Package, models.PROTECT, verbose_name=_("package"), related_name="nodes")

    package_version = models.ForeignKey(PackageVersion, models.PROTECT, null=True, editable=False, related_name="nodes")
    current = models.ForeignKey("DataVersion", models.RESTRICT, null=True, editable=False, related_name="+")
    # Those that an administrator chose for this node, which may use them whether or not they are shared.
    granted_packages = models.ManyToManyField(Package, editable=False, related_name="+")
    # The package whose samples it gets, being the first node to which an owner gave that package.
    first_of = models.ForeignKey(Package, models.SET_NULL, null=True, editable=False, related_name="+")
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
    def kinds(self) -> Kinds:
        """Those of the package version that a new file is tried with first."""
        return self._readers()[0].kinds

    @property
    def only_feed(self) -> Feed | None:
        """None once it runs a package of several files."""
        if (self.package_version or self._readers()[0]).kinds.are_several:
            return None
        return next((feed for feed in self.feeds.all() if feed.kind == ONLY_KIND), None)

    @property
    def watches(self) -> list[Watch]:
        return [feed.watch for feed in self.feeds.all() if hasattr(feed, "watch")]

    @property
    def has_own_data(self) -> bool:
        return any(not file.is_initial for file in self.files_in_force())

    @property
    def tool_names(self) -> list[str]:
        """Those of the running version that are not hidden, as agents call them."""
        names = self.package_version.tool_names if self.package_version else []
        return [self.published_name(name) for name in names if name not in self.hidden_tools]

    @cached_property
    def undecided_versions(self) -> list[Any]:
        return list(self.versions.undecided())

    @property
    def held_versions(self) -> list[Any]:
        return [version for version in self.undecided_versions if version.is_held]

    @property
    def scheduled_versions(self) -> list[Any]:
        scheduled = (version for version in self.undecided_versions if version.is_scheduled)
        return sorted(scheduled, key=attrgetter("effective_at", "imported_at"))

    @property
    def troubles(self) -> list[State]:
        """Every state that applies, other than serving, the worst first."""
        watches = self.watches
        is_stopped = self.why_not_serving() is not None
        applies = {
            State.NOT_SERVING: is_stopped or not self.tool_names,
            State.SOURCE_FAILING: any(watch.is_blocking for watch in watches),
            State.HELD: self.held_versions,
            State.NO_DATA: self.current is None and not is_stopped,
            State.OUTDATED: any(watch.is_in_trouble and not watch.is_blocking for watch in watches),
            State.UPDATE_FAILED: self.failed_update_id and not is_stopped,
        }
        return [state for state, holds in applies.items() if holds]

    @property
    def state(self) -> State:
        return next(iter(self.troubles), State.SERVING)

    def explain(self, state: State) -> Note | None:
        """The cause of one of its troubles, for its editors."""
        match state:
            case State.NOT_SERVING:
                return self.why_not_serving() or note("The package has no tool, or all of them are hidden.")
            case State.SOURCE_FAILING:
                return Note.join(watch.why_blocking() for watch in self.watches if watch.is_blocking)
            case State.OUTDATED:
                lagging = [watch for watch in self.watches if watch.is_in_trouble and not watch.is_blocking]
                return Note.join(watch.failure or watch.lag for watch in lagging)
            case State.HELD:
                return Note.join(version.why_held() for version in self.held_versions)
            case State.NO_DATA:
                return self.why_no_data()
            case State.UPDATE_FAILED:
                return self.update_error  # type: ignore[no-any-return]
        return None

    def notify_editors(self, event: str, subject: Note, message: Note) -> None:
        users = self.pipeline.people_to_notify()
        notify(event, users=users, subject=subject, message=message, path=self.get_absolute_url())

    def is_writable_by(self, actor: Actor) -> bool:
        return bool(self.writable_kinds(actor))

    def writable_kinds(self, actor: Actor) -> list[str]:
        # Rights are withdrawn when people leave, so these rows need no second look at the pipeline's teams.
        holds = models.Q(writer_teams__in=actor.team_ids) | models.Q(writer_users__in=actor.user_ids)
        kinds = dict.fromkeys(kind for version in self._readers() for kind in version.kinds)
        if self.pipeline.is_editable_by(actor) or Node.objects.filter(holds, pk=self.pk).exists():
            return list(kinds)
        own = set(self.feeds.filter(holds).values_list("kind", flat=True))
        return [kind for kind in kinds if kind in own]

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

    def _readers(self) -> list[PackageVersion]:
        return self.approved_versions() or list(self.package.versions.all()[:1])

    def accepted_patterns(self, kinds: Container[str] | None = None) -> list[str]:
        declared = [each for version in self._readers() for each in version.kinds.items()]
        return list(dict.fromkeys(name for kind, names in declared if kinds is None or kind in kinds for name in names))

    def patterns_for(self, actor: Actor) -> list[str]:
        """The names of the files that this person may hand in."""
        return self.accepted_patterns(self.writable_kinds(actor))

    def files_in_force(self) -> list[Input]:
        """An initial file that is also its folder's counts as the node's own."""
        followed = {watch.imported_sha256 for watch in self.watches}
        files = self.current.inputs if self.current else []
        return [replace(file, origin=Origin.OWN) if file.sha256 in followed else file for file in files]

    def files_at_hand(self, code: PackageVersion) -> Mapping[str, Input]:
        """By kind, what this code would read: the file in force, else one that waits, else its own."""
        files = [*self.files_in_force(), *(file.as_input() for file in self.files.filter(version=None))]
        if code.package_id != self.package_id:
            files = [file for file in files if file.may_leave_its_package]
        # Where this code has no place for a file of the node, one of the package's would be taking that place.
        if all(file.is_initial or code.kinds.kind_of(file) is not None for file in files):
            is_first = self.first_of_id == code.package_id
            files += [file.as_input() for file in code.files.all() if is_first or not file.is_sample]
        return code.kinds.choose(files)

    def why_no_data(self) -> Note:
        code = self.package_version
        if code and code.kinds.are_several and (missing := code.kinds.why_incomplete(self.files_at_hand(code))):
            return Note.join([note("There is no data yet."), missing])
        return note("There is no data yet: a file must be imported first.")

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

from typing import Any, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.core.actors import Actor
from apps.core.fields import JsonTextField
from apps.core.models import StoredFile
from apps.core.notes import Note, note
from apps.packages.inputs import ONLY_KIND, Input, Kinds, Origin
from apps.packages.restrictions import Restrictions


class Status(models.TextChoices):
    PENDING = "pending", _("Awaiting approval")
    APPROVED = "approved", _("Approved")
    REJECTED = "rejected", _("Rejected")
    REVOKED = "revoked", _("Revoked")


class PackageQuerySet(models.QuerySet["Package"]):
    def visible_to(self, actor: Actor) -> Self:
        if actor.is_administrator:
            return self
        owned = Package.objects.filter(owners__in=actor.user_ids)
        return self.filter(models.Q(is_shared=True) | models.Q(pk__in=owned))


class Package(models.Model):
    name = models.SlugField(_("name"), unique=True, editable=False)
    owners = models.ManyToManyField(
        User,
        verbose_name=_("owners"),
        related_name="packages",
        blank=True,
        help_text=_("They can upload new versions, and download the zip, its initial files and its samples."),
    )
    is_shared = models.BooleanField(
        _("shared"),
        default=False,
        help_text=_(
            "Any editor may add it to a pipeline, and see its initial data. "
            "Otherwise only its owners and the administrators may."
        ),
    )
    has_had_node = models.BooleanField(default=False, editable=False, help_text="Only the first one gets its samples.")

    objects = PackageQuerySet.as_manager()

    class Meta:
        verbose_name = _("package")
        verbose_name_plural = _("packages")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def why_not_usable(self) -> Note:
        return note(
            "The package %(name)s serves only its owners' pipelines until an administrator shares it.", name=self
        )

    def latest_approved(self) -> "PackageVersion | None":
        prefetched = getattr(self, "newest_approved", None)
        return next(iter(self.versions.filter(status=Status.APPROVED)[:1] if prefetched is None else prefetched), None)


def with_latest_approved(lookup: str) -> models.Prefetch:  # type: ignore[type-arg]
    """For lists: it spares `latest_approved` its query, on the packages that `lookup` leads to."""
    newest = PackageVersion.objects.filter(status=Status.APPROVED)[:1]
    return models.Prefetch(f"{lookup}__versions", newest, to_attr="newest_approved")


class PackageVersionQuerySet(models.QuerySet["PackageVersion"]):
    def visible_to(self, actor: Actor) -> Self:
        """Sharing shows only what is approved: another version's examples may quote a column kept by mistake."""
        if actor.is_administrator:
            return self
        owned = Package.objects.filter(owners__in=actor.user_ids)
        return self.filter(models.Q(package__is_shared=True, status=Status.APPROVED) | models.Q(package__in=owned))


class PackageVersion(models.Model):
    """One upload, and what its inspection found. Only `status` ever changes."""

    package = models.ForeignKey(Package, models.CASCADE, verbose_name=_("package"), related_name="versions")
    version = models.CharField(_("version"), max_length=40)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PENDING)
    archive = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    content_digest = models.CharField(max_length=64, unique=True)
    title = models.CharField(_("title"), max_length=200, blank=True)
    instructions = models.TextField(_("instructions"), blank=True)
    accepts = JsonTextField(_("accepted files"), default=list)
    declaration = JsonTextField(default=dict, help_text="The keys of its hns.toml, for the forms that reopen it.")
    has_code = models.BooleanField(default=True, help_text="Whether it has a package.py.")
    steps = JsonTextField(_("import steps"), default=list)
    tools = JsonTextField(_("tools"), default=list)
    examples = JsonTextField(_("examples"), default=list)
    uploaded_by = models.ForeignKey(User, models.SET_NULL, verbose_name=_("uploaded by"), null=True, related_name="+")
    uploaded_at = models.DateTimeField(_("uploaded"), default=timezone.now)

    objects = PackageVersionQuerySet.as_manager()

    class Meta:
        verbose_name = _("package version")
        verbose_name_plural = _("package versions")
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["package", "version"], name="one_upload_per_version")]

    def __str__(self) -> str:
        return f"{self.package} {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("admin:packages_packageversion_change", args=[self.pk])

    @property
    def sha256(self) -> str:
        return self.archive_id

    @property
    def is_approved(self) -> bool:
        return self.status == Status.APPROVED

    @property
    def is_declared_only(self) -> bool:
        """Whether the engine serves its tools from `declaration` alone."""
        return not self.has_code and not self.declaration.get("calculators")

    @property
    def restrictions(self) -> Restrictions:
        return Restrictions.shared(self.sha256, self.declaration, self.tools)

    @property
    def tool_names(self) -> list[str]:
        return [tool["name"] for tool in self.tools]

    @property
    def kinds(self) -> Kinds:
        declared = {kind: options["accepts"] for kind, options in self.declaration.get("files", {}).items()}
        return Kinds(declared or {ONLY_KIND: self.accepts})


class FileOfKind(models.Model):
    kind = models.CharField(_("kind"), max_length=64, blank=True)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    name = models.CharField(_("file"), max_length=255)
    origin = models.CharField(max_length=10, choices=Origin, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def is_sample(self) -> bool:
        return self.origin == Origin.SAMPLE

    def as_input(self) -> Input:
        return Input(self.kind, self.file_id, self.name, self.origin)


class PackageFile(FileOfKind):
    """An initial file, which came in the zip, or a sample, which came beside it. Only owners may read either."""

    version = models.ForeignKey(PackageVersion, models.CASCADE, related_name="files")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["version", "kind"], name="one_package_file_per_kind")]


class BuiltData(models.Model):
    """What a package's import steps made of one file of each kind. `file` is the one that it is known by."""

    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    file_name = models.CharField(_("file"), max_length=255)
    data = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    info = JsonTextField(_("information"), default=dict)
    report = JsonTextField(_("report"), default=dict)
    tables = JsonTextField(_("tables"), default=list)
    digest = models.CharField(max_length=64, help_text="Of the rows and the info, whatever the bytes of the file.")

    class Meta:
        abstract = True

    def built_values(self) -> dict[str, Any]:
        return {field.attname: getattr(self, field.attname) for field in BuiltData._meta.fields}


class InitialData(BuiltData):
    """Built once, at inspection, so that a node answers the moment its package is approved."""

    version = models.OneToOneField(PackageVersion, models.CASCADE, related_name="initial")
    from_samples = models.BooleanField(default=False, help_text="If so, it is for the package's first node alone.")

    def __str__(self) -> str:
        return self.file_name


class Approval(models.Model):
    version = models.ForeignKey(PackageVersion, models.CASCADE, related_name="approvals")
    decision = models.CharField(_("decision"), max_length=10, choices=Status)
    sha256 = models.CharField("SHA-256", max_length=64)
    comment = models.TextField(_("comment"), blank=True)
    decided_by = models.ForeignKey(User, models.SET_NULL, verbose_name=_("decided by"), null=True, related_name="+")
    decided_at = models.DateTimeField(_("date"), default=timezone.now)

    class Meta:
        verbose_name = _("approval")
        verbose_name_plural = _("approvals")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.version}: {self.get_decision_display()}"

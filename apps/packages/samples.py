"""Real files kept beside a package version, to try it on. They are no part of its zip, and only its owners see them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.http import FileResponse

from apps.core import files
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.models import StoredFile
from apps.core.notes import note
from apps.packages import rights
from apps.packages.inputs import Input, Kinds, Origin
from apps.packages.models import Package, PackageFile, PackageVersion


@dataclass(frozen=True)
class Sample:
    """Without a `kind`, its name says which it is."""

    file: StoredFile
    name: str
    kind: str | None = None


def latest_samples(*, actor: Actor, package: Package) -> dict[str, PackageFile]:
    """By kind, those of the last version that had any."""
    rights.require_access_to_files(actor, package)
    version = package.versions.filter(files__origin=Origin.SAMPLE).first()
    return {sample.kind: sample for sample in version.files.filter(origin=Origin.SAMPLE)} if version else {}


def download_sample(*, actor: Actor, version: PackageVersion, kind: str) -> FileResponse:
    rights.require_access_to_files(actor, version.package)
    sample = version.files.get(kind=kind, origin=Origin.SAMPLE)
    return files.download(sample.file_id, sample.name)


def examples_seen_by(actor: Actor, version: PackageVersion) -> list[dict[str, Any]]:
    """Sharing a package does not share its samples, which the examples' results quote."""
    is_private = any(file.is_sample for file in version.files.all())
    return [] if is_private and not rights.is_owner(actor, version.package) else list(version.examples)


def sort_samples(samples: Iterable[Sample], kinds: Kinds) -> dict[str, Input]:
    chosen: dict[str, Input] = {}
    for sample in samples:
        kind = _kind_of(sample, kinds)
        if rival := chosen.get(kind):
            reason = note(
                "%(first)s and %(second)s are the same kind of file. Give only one as its sample.",
                first=rival.name,
                second=sample.name,
            )
            raise Refused(reason, field="samples")
        chosen[kind] = Input(kind, sample.file.sha256, sample.name, Origin.SAMPLE)
    return chosen


def _kind_of(sample: Sample, kinds: Kinds) -> str:
    if sample.kind is not None and sample.kind in kinds:
        return sample.kind
    if cause := kinds.why_unfit(sample.name):
        raise Refused(note("%(file)s cannot be a sample: %(cause)s", file=sample.name, cause=cause), field="samples")
    return kinds.named(sample.name)[0]

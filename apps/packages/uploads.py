"""From a zip to a package version that awaits approval."""

import io
import shutil
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.utils.translation import get_language

from apps.core import audit, files, notifications, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.packages import rights
from apps.packages.inputs import Input, Kinds, Origin
from apps.packages.models import InitialData, Package, PackageVersion
from apps.packages.samples import Sample, latest_samples, sort_samples
from apps.sandbox.archive import Archive
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Imported, Inspection, Source, inspect_package, read_manifest
from hns.manifest import CODE_FILE, Manifest


def upload_package(
    *, actor: Actor, content: IO[bytes], samples: Sequence[Sample] = (), keeps_samples: bool = False
) -> tuple[PackageVersion, bool]:
    """The version, and whether it is new. Nothing is kept until the zip has passed its inspection.

    With `keeps_samples`, the package's latest samples serve for the kinds that `samples` leaves out.
    """
    rights.require_author(actor)
    config = settings.HNS_SANDBOX.speaking(get_language())
    with files.scratch() as scratch:
        zipped, data = scratch / "package.zip", scratch / "data"
        with zipped.open("wb") as target:
            shutil.copyfileobj(content, target)
        try:
            with Archive(zipped, config.limits) as archive:
                digest, has_code = archive.content_digest, CODE_FILE in archive.names
            if known := _same_content(actor, digest, samples):
                return known, False
            chosen = {}
            if samples or keeps_samples:
                chosen = _choose_samples(actor, read_manifest(config, zipped), samples, keeps_samples)
            inspection = inspect_package(config, zipped, data=data, samples=as_sources(chosen.values()))
        except ScriptFailed as failure:
            raise Refused(Note.verbatim(failure.message), field="file") from None

        _require_free_version(actor, inspection.manifest)
        stored = files.store_path(zipped)
        inputs = [*chosen.values(), *_store_initial_files(inspection.manifest, zipped, but=chosen)]
        built = store_built_data(inspection.initial, data) if inspection.initial else None

    with revision.changing():
        if known := _same_content(actor, digest, samples):
            return known, False
        _require_free_version(actor, inspection.manifest)
        version = _create_version(actor, inspection, stored.sha256, digest, has_code)
        _attach_files(version, inputs, built)
        return version, True


def as_sources(inputs: Iterable[Input]) -> dict[str, Source]:
    return {file.kind: Source(files.local_path(file.sha256), file.name) for file in inputs}


def store_built_data(imported: Imported, data: Path) -> dict[str, Any]:
    """Store the SQLite file that an import made, and give the fields of a `BuiltData` that describe it."""
    return {
        "data": files.store_path(data),
        "info": imported.info,
        "report": imported.report,
        "tables": imported.tables,
        "digest": imported.digest,
    }


def _choose_samples(
    actor: Actor, manifest: Manifest, samples: Sequence[Sample], keeps_samples: bool
) -> dict[str, Input]:
    _require_free_version(actor, manifest)  # before a stranger's code sees the package's samples
    kinds = Kinds.of(manifest)
    package = Package.objects.filter(name=manifest.name).first()
    earlier = latest_samples(actor=actor, package=package) if package and keeps_samples else {}
    kept = kinds.choose(sample.as_input() for sample in earlier.values())
    return {kind: file for kind, file in kept.items() if not manifest.kinds[kind].initial} | sort_samples(
        samples, kinds
    )


def _store_initial_files(manifest: Manifest, zipped: Path, *, but: Container[str]) -> Iterator[Input]:
    with Archive(zipped, settings.HNS_SANDBOX.limits) as archive:
        for kind, options in manifest.kinds.items():
            if options.initial and kind not in but:
                stored = files.store(io.BytesIO(archive.read(options.initial)))
                yield Input(kind, stored.sha256, Path(options.initial).name, Origin.INITIAL)


def _attach_files(version: PackageVersion, inputs: list[Input], built: dict[str, Any] | None) -> None:
    kept = [
        version.files.create(kind=file.kind, file_id=file.sha256, name=file.name, origin=file.origin)
        for file in version.kinds.choose(inputs).values()
    ]
    if built:
        from_samples = any(file.is_sample for file in kept)
        InitialData.objects.create(
            version=version, file_id=kept[0].file_id, file_name=kept[0].name, from_samples=from_samples, **built
        )


def _same_content(actor: Actor, digest: str, samples: Sequence[Sample]) -> PackageVersion | None:
    version = PackageVersion.objects.filter(content_digest=digest).first()
    if version is None:
        return None
    rights.require_owner(actor, version.package)
    if other := next((each for each in samples if not version.files.filter(file=each.file).exists()), None):
        reason = note(
            "%(version)s was already uploaded, without the sample %(file)s. Raise the version in hns.toml.",
            version=version,
            file=other.name,
        )
        raise Refused(reason, field="samples")
    return version


def _require_free_version(actor: Actor, manifest: Manifest) -> None:
    if package := Package.objects.filter(name=manifest.name).first():
        rights.require_owner(actor, package)
        if package.versions.filter(version=manifest.version).exists():
            raise Refused(
                note(
                    "Version %(version)s of %(name)s already exists, with other content. "
                    "Raise the version in hns.toml.",
                    version=manifest.version,
                    name=manifest.name,
                ),
                field="file",
            )


def _create_version(actor: Actor, inspection: Inspection, sha256: str, digest: str, has_code: bool) -> PackageVersion:
    manifest = inspection.manifest
    package, is_new = Package.objects.get_or_create(name=manifest.name)
    if is_new and actor.user_id:
        package.owners.add(actor.user_id)
    version = package.versions.create(
        version=manifest.version,
        archive_id=sha256,
        content_digest=digest,
        title=manifest.title,
        instructions=manifest.instructions,
        accepts=Kinds.of(manifest).patterns,
        declaration=manifest.declared(),
        has_code=has_code,
        steps=list(inspection.steps),
        tools=[tool.model_dump(mode="json") for tool in inspection.tools],
        examples=[example.model_dump(mode="json") for example in inspection.examples],
        uploaded_by_id=actor.user_id,
    )
    description = note("Uploaded, with the SHA-256 %(sha256)s.", sha256=sha256)
    audit.record("package.uploaded", actor=actor, subject=version, description=description)
    if not actor.is_administrator:
        notifications.notify_administrators(
            "package.uploaded",
            subject=note("%(version)s awaits your approval", version=version),
            message=note("%(user)s uploaded it. It runs nowhere until it is approved.", user=actor.name),
            path=version.get_absolute_url(),
        )
    return version

"""From a zip to a package version that awaits approval."""

import io
import shutil
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.utils.translation import get_language

from apps.core import audit, files, notifications, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.packages import rights
from apps.packages.models import InitialData, Package, PackageVersion
from apps.sandbox.archive import Archive
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Imported, Inspection, inspect_package


def upload_package(*, actor: Actor, content: IO[bytes]) -> tuple[PackageVersion, bool]:
    """The version, and whether it is new. Nothing is stored until the zip has passed its inspection."""
    rights.require_author(actor)
    with files.scratch() as scratch:
        zipped, data = scratch / "package.zip", scratch / "data"
        with zipped.open("wb") as target:
            shutil.copyfileobj(content, target)
        try:
            with Archive(zipped, settings.HNS_SANDBOX.limits) as archive:
                digest = archive.content_digest
            if known := _same_content(actor, digest):
                return known, False
            inspection = inspect_package(settings.HNS_SANDBOX.speaking(get_language()), zipped, data=data)
        except ScriptFailed as failure:
            raise Refused(Note.verbatim(failure.message), field="file") from None

        _require_free_version(actor, inspection)
        stored = files.store_path(zipped)
        initial = _store_initial_data(inspection, zipped, data)

    with revision.changing():
        if known := _same_content(actor, digest):
            return known, False
        _require_free_version(actor, inspection)
        return _create_version(actor, inspection, stored.sha256, digest, initial), True


def store_built_data(imported: Imported, data: Path) -> dict[str, Any]:
    """Store the SQLite file that an import made, and give the fields of a `BuiltData` that describe it."""
    return {
        "data": files.store_path(data),
        "info": imported.info,
        "report": imported.report,
        "tables": imported.tables,
        "digest": imported.digest,
    }


def _store_initial_data(inspection: Inspection, zipped: Path, data: Path) -> InitialData | None:
    name = inspection.manifest.initial
    if inspection.initial is None or name is None:
        return None
    with Archive(zipped, settings.HNS_SANDBOX.limits) as archive:
        source = files.store(io.BytesIO(archive.read(name)))
    return InitialData(file=source, file_name=Path(name).name, **store_built_data(inspection.initial, data))


def _same_content(actor: Actor, digest: str) -> PackageVersion | None:
    version = PackageVersion.objects.filter(content_digest=digest).first()
    if version:
        rights.require_owner(actor, version.package)
    return version


def _require_free_version(actor: Actor, inspection: Inspection) -> None:
    manifest = inspection.manifest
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


def _create_version(
    actor: Actor, inspection: Inspection, sha256: str, digest: str, initial: InitialData | None
) -> PackageVersion:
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
        accepts=manifest.accepts,
        steps=list(inspection.steps),
        tools=[tool.model_dump(mode="json") for tool in inspection.tools],
        examples=[example.model_dump(mode="json") for example in inspection.examples],
        uploaded_by_id=actor.user_id,
    )
    if initial:
        initial.version = version
        initial.save()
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

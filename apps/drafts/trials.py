"""Trying a draft on its samples, in the sandbox. These functions block, so call them outside the write lock.

They raise ScriptFailed when a sample does not fit the declaration, and SandboxUnavailable when neither is at fault.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from apps.core import files, revision
from apps.core.actors import Actor
from apps.drafts.models import Draft, Trial
from apps.drafts.services import require_own
from apps.drafts.zips import zip_of
from apps.sandbox.caller import Caller
from apps.sandbox.config import Config
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source, run_import, run_operation
from apps.sandbox.versions import Preview
from hns.manifest import Manifest

# Computed tools only add indexes to the data, which a trial can do without.
NO_PART_OF_THE_DATA = {"name", "version", "title", "instructions", "tools", "examples"}


def import_samples(*, actor: Actor, draft: Draft, manifest: Manifest | None = None) -> Trial:
    """The samples as the draft reads them, or as `manifest` would. They are read again only if that has changed."""
    require_own(actor, draft)
    manifest = manifest or draft.manifest
    samples = list(draft.files.all())
    reading = manifest.model_dump(mode="json", exclude=NO_PART_OF_THE_DATA)
    named = [(sample.kind, sample.file_id, sample.name) for sample in samples]
    recipe = hashlib.sha256(json.dumps([reading, named, get_language()]).encode()).hexdigest()
    if known := Trial.objects.filter(draft=draft, recipe=recipe).first():
        return known
    sources = {sample.kind: Source(files.local_path(sample.file_id), sample.name) for sample in samples}
    with _packed(draft, manifest) as package:
        data = package.with_name("data")
        imported = run_import(sandbox(), package, sources=sources, data=data, is_trial=True)
        built = {"data": files.store_path(data), "report": imported.report, "tables": imported.tables}
    with revision.locked():
        require_own(actor, draft)
        return Trial.objects.update_or_create(draft=draft, defaults={"recipe": recipe, **built})[0]


@contextmanager
def trying(*, actor: Actor, draft: Draft, manifest: Manifest | None = None) -> Iterator[Caller]:
    """Calls the draft's tools on its samples, or those of `manifest`, which need not be saved."""
    manifest = manifest or draft.manifest
    trial = import_samples(actor=actor, draft=draft, manifest=manifest)
    if manifest.kinds.keys() - {sample.kind for sample in draft.files.all()}:
        raise ScriptFailed(_("Give the draft each of its files first."))
    with (
        _packed(draft, manifest) as package,
        Caller(sandbox(), package, files.local_path(trial.data_id)) as caller,
    ):
        yield caller


def first_rows(trial: Trial, limit: int) -> dict[str, Preview]:
    data = {"data": files.local_path(trial.data_id)}
    return run_operation(
        sandbox(), "hns.versions.preview:first_rows", {"limit": limit}, files=data, reply=dict[str, Preview]
    )


def sandbox() -> Config:
    config: Config = settings.HNS_SANDBOX.speaking(get_language())
    return config


@contextmanager
def _packed(draft: Draft, manifest: Manifest) -> Iterator[Path]:
    with files.scratch() as scratch:
        package = scratch / "package.zip"
        package.write_bytes(zip_of(draft, manifest))
        yield package

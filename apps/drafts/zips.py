from typing import Any

import tomli_w
from django.conf import settings

from apps.core import files
from apps.drafts.models import Draft
from apps.sandbox import archive
from hns.manifest import MANIFEST_FILE, Manifest


def zip_of(draft: Draft, manifest: Manifest) -> bytes:
    """The manifest, with the other files of the version that the draft edits, such as its package.py. No sample."""
    limits = settings.HNS_SANDBOX.limits
    with files.scratch() as folder:
        if draft.base:
            with archive.Archive(files.local_path(draft.base.sha256), limits) as earlier:
                earlier.extract(folder)
        (folder / MANIFEST_FILE).write_text(tomli_w.dumps(_naming_samples(draft, manifest)), encoding="utf-8")
        return archive.pack(folder, limits)


def _naming_samples(draft: Draft, manifest: Manifest) -> dict[str, Any]:
    """Examples must say which files they hold on."""
    declared = manifest.declared()
    for sample in draft.files.filter(kind__in=manifest.kinds) if manifest.examples else ():
        if not manifest.kinds[sample.kind].initial:
            (declared["files"][sample.kind] if sample.kind else declared)["sample"] = sample.name
    return declared

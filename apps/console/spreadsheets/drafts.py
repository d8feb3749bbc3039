"""A spreadsheet on its way to becoming a package. Nothing is kept for good until it is submitted."""

import io
import shutil
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils.translation import get_language
from pydantic import BaseModel

from apps.core import files
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.models import StoredFile
from apps.core.notes import note
from apps.packages.models import PackageVersion
from apps.packages.rights import require_author
from apps.packages.uploads import upload_package
from apps.sandbox import archive
from apps.sandbox.scaffold import Plan, sample_name, survey, write_package


class Draft(BaseModel):
    sha256: str
    plan: Plan

    def source(self) -> Path:
        # No row refers to the file yet, so the clean-up takes it after a while.
        if not StoredFile.objects.filter(pk=self.sha256).exists():
            raise Refused(note("The file was uploaded too long ago, and is gone. Start again."))
        return files.local_path(self.sha256)


def start_draft(*, actor: Actor, content: IO[bytes], name: str) -> Draft:
    require_author(actor)
    stored = files.store(content)
    return Draft(
        sha256=stored.sha256,
        plan=survey(settings.HNS_SANDBOX.speaking(get_language()), files.local_path(stored.sha256), name),
    )


def move_headers(*, actor: Actor, draft: Draft, header_rows: dict[str, int]) -> None:
    """Read these sheets again, from other header rows. The corrections made to the others stay."""
    require_author(actor)
    plan = draft.plan
    surveyed = survey(settings.HNS_SANDBOX.speaking(get_language()), draft.source(), plan.file_name, header_rows)
    fresh = {table.id: table for table in surveyed.tables if table.id in header_rows}
    plan.tables = [fresh.get(table.id, table) for table in plan.tables]


def submit_draft(*, actor: Actor, draft: Draft) -> PackageVersion:
    """Write the package, and upload it like any other."""
    require_author(actor)
    with files.scratch() as folder:
        initial = sample_name(draft.plan)
        write_package(folder, draft.plan.manifest().model_copy(update={"initial": initial}))
        shutil.copyfile(draft.source(), folder / initial)
        zipped = archive.pack(folder, settings.HNS_SANDBOX.limits)
    return upload_package(actor=actor, content=io.BytesIO(zipped))[0]

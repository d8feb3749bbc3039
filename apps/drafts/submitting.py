"""From a draft to a version, which is inspected and awaits approval like any other."""

import io
import re

from apps.core import revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.drafts.examples import prove_examples
from apps.drafts.models import Draft, DraftFile
from apps.drafts.questions import questions_of
from apps.drafts.services import require_own
from apps.drafts.surveys import Findings
from apps.drafts.trials import import_samples
from apps.drafts.zips import zip_of
from apps.packages import rights
from apps.packages.models import Package, PackageVersion, Status
from apps.packages.samples import Sample
from apps.packages.uploads import upload_package


def submit_draft(*, actor: Actor, draft: Draft, replaces: PackageVersion | None = None) -> PackageVersion:
    """`replaces` is the `rival` whose changes the author agrees to undo. Raises ScriptFailed if a sample is unfit."""
    require_own(actor, draft)
    if reason := _why_not_ready(actor, draft, replaces):
        raise Refused(reason)
    report = import_samples(actor=actor, draft=draft).report
    if any(question.is_open for question in questions_of(Findings(draft), report)):
        raise Refused(note("Answer the questions about your file first."))
    if draft.manifest.examples and not all(proof.holds for proof in prove_examples(actor=actor, draft=draft)):
        raise Refused(note("An example no longer gives its answer. Decide about it under Examples, on this page."))
    zipped = zip_of(draft, draft.manifest.model_copy(update={"version": next_number(actor, draft)}))
    samples = [Sample(sample.file, sample.name, sample.kind) for sample in _own_samples(draft)]
    version, _ = upload_package(actor=actor, content=io.BytesIO(zipped), samples=samples)
    with revision.locked():
        # What another tab changed during the inspection is in no version, so that draft stays.
        Draft.objects.filter(pk=draft.pk, changed_at=draft.changed_at).delete()
    return version


def rival(actor: Actor, draft: Draft) -> PackageVersion | None:
    """The version that the draft would succeed without having started from it, and whose choices it would undo."""
    package = Package.objects.filter(name=draft.manifest.name).first()
    if package is None or not rights.is_owner(actor, package):
        return None
    if draft.base is None:
        return package.versions.first()
    return package.versions.filter(pk__gt=draft.base.pk, status__in=[Status.PENDING, Status.APPROVED]).first()


def next_number(actor: Actor, draft: Draft) -> str:
    """1.0.0 is followed by 1.1.0, 7 by 8, and "spring" by "spring.1"."""
    latest = rival(actor, draft) or draft.base
    number = latest.version if latest else draft.manifest.version
    taken = set(latest.package.versions.values_list("version", flat=True)) if latest else set()
    while number in taken:
        if parts := re.fullmatch(r"(\d+\.)(\d+)\.\d+", number):
            number = f"{parts[1]}{int(parts[2]) + 1}.0"
        elif parts := re.fullmatch(r"(.*?)(\d+)", number):
            number = f"{parts[1]}{int(parts[2]) + 1}"
        else:
            number += ".1"
    return number


def _own_samples(draft: Draft) -> list[DraftFile]:
    """An initial file is in the zip already."""
    initial = {(file.kind, file.file_id) for file in draft.base.files.all() if not file.is_sample} if draft.base else ()
    return [sample for sample in draft.files.all() if (sample.kind, sample.file_id) not in initial]


def _why_not_ready(actor: Actor, draft: Draft, replaces: PackageVersion | None) -> Note | None:
    manifest, samples = draft.manifest, list(draft.files.all())
    if draft.unfinished:
        return note("Finish or remove these tools first: %(names)s.", names=", ".join(draft.unfinished))
    if not manifest.declares_tools:
        return note("The draft gives agents nothing yet. Use at least one table.")
    for sample in samples:
        if manifest.kinds_of(sample.name) != [sample.kind]:
            return note(
                "A file named %(name)s could not be handed in: its name must fit its own kind of file, and no other. "
                "Change the accepted names, under Files.",
                name=sample.name,
            )
    if (newer := rival(actor, draft)) and newer != replaces:
        if draft.base is None:
            return note("A package is already named %(name)s. Choose another name, or replace it.", name=manifest.name)
        return note("The version %(version)s was made meanwhile. Say whether this draft replaces it.", version=newer)
    if draft.base is None:
        return None
    has_same_files = {each.file_id for each in samples} == {each.file_id for each in draft.base.files.all()}
    if not newer and has_same_files and draft.declaration == draft.base.declaration:
        return note("Nothing has changed since %(version)s.", version=draft.base)
    return None

"""A draft's files: starting from them, and adding, replacing or removing one.

Reading a file raises ScriptFailed or SandboxUnavailable, and a change that would break a tool raises Faulty.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple

from django.utils.translation import gettext as _

from apps.core import files, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.drafts.models import Draft, DraftFile
from apps.drafts.services import GONE, change_draft, create_draft, require_own
from apps.drafts.surveys import match_tables
from apps.drafts.trials import sandbox
from apps.packages import rights
from apps.packages.models import Package, PackageVersion
from apps.packages.samples import latest_samples
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.scaffold import Plan, survey
from hns.manifest import Manifest, is_accepted
from hns.manifest.base import Declaration
from hns.survey import names

KEYS_OF_A_KIND = ("accepts", "initial", "sample")
READERS = ("tables", "calculators")  # the parts of a declaration that name a kind of file


class Upload(NamedTuple):
    name: str
    content: IO[bytes]


def start_draft(*, actor: Actor, uploads: list[Upload]) -> Draft:
    """Declares what the survey proposes. Among several files, each is a kind."""
    rights.require_author(actor)
    samples = [_read(upload) for upload in uploads]
    plans = [Plan.model_validate(sample.survey) for sample in samples]
    declaration: dict[str, Any] = {
        "name": _free_name(plans[0].name),
        "version": plans[0].version,
        "title": plans[0].title,
        "language": plans[0].language,
        "instructions": next((plan.manifest().instructions for plan in plans if plan.included), ""),
    }
    if len(samples) == 1:
        declaration |= {"accepts": plans[0].accepts, **_with_proposals({}, samples[0])}
    else:
        for sample in samples:
            declaration |= _with_kind(declaration, sample)
    return create_draft(actor=actor, declaration=declaration, samples=samples)


def edit_version(*, actor: Actor, version: PackageVersion) -> Draft:
    """The actor's draft of this version. A new one has every choice of the version, and its files."""
    rights.require_access_to_files(actor, version.package)
    if draft := Draft.objects.visible_to(actor).filter(base=version).first():
        return draft
    if not is_editable(version):
        raise Refused(note("This version declares no table. Change its code, and upload it again."))
    manifest = Manifest.model_validate(version.declaration)
    kept = latest_samples(actor=actor, package=version.package) | {file.kind: file for file in version.files.all()}
    samples = [
        DraftFile(kind=kind, file=kept[kind].file, name=kept[kind].name) for kind in manifest.kinds if kind in kept
    ]
    for sample in samples:
        with suppress(ScriptFailed):  # what was declared by hand may be beyond the survey
            _survey_as_declared(sample, manifest)
    return create_draft(actor=actor, declaration=version.declaration, samples=samples, base=version)


def is_editable(version: PackageVersion) -> bool:
    return any(version.declaration.get(part) for part in READERS)


def add_files(*, actor: Actor, draft: Draft, uploads: list[Upload]) -> None:
    require_own(actor, draft)
    samples = [_read(upload) for upload in uploads]
    with revision.locked():
        draft.refresh_from_db()
        declaration = draft.declaration if draft.manifest.files else _naming_its_kind(draft)
        for sample in samples:
            declaration = declaration | _with_kind(declaration, sample)
        change_draft(actor=actor, draft=draft, **declaration)
        draft.files.add(*samples, bulk=False)


def replace_file(*, actor: Actor, draft: Draft, kind: str, upload: Upload) -> None:
    """Every choice stays: a column or a sheet that the new file adds is left out."""
    require_own(actor, draft)
    sample = DraftFile(draft=draft, kind=kind, file=files.store(upload.content), name=upload.name)
    _survey_as_declared(sample, draft.manifest)
    with revision.locked():
        patterns = _patterns(draft, kind)
        if not is_accepted(sample.name, patterns):
            patterns = list(dict.fromkeys(patterns + sample.survey["accepts"]))
        change_draft(actor=actor, draft=draft, **accepting(draft.declaration, {kind: patterns}))
        draft.files.filter(kind=kind).delete()
        sample.save()


def remove_file(*, actor: Actor, draft: Draft, kind: str) -> None:
    """With the tables and calculators that read it."""
    with revision.locked():
        _patterns(draft, kind)
        if not (others := {name: each for name, each in draft.declaration.get("files", {}).items() if name != kind}):
            raise Refused(note("A package needs a file. Replace this one, or discard the draft."))
        kept = {
            part: {name: reader for name, reader in draft.declaration[part].items() if reader.get("file") != kind}
            for part in READERS
            if part in draft.declaration
        }
        change_draft(actor=actor, draft=draft, files=others, **kept)
        draft.files.filter(kind=kind).delete()


def accepting(declaration: dict[str, Any], patterns: dict[str, list[str]]) -> dict[str, Any]:
    """The keys to change, for these kinds to accept these names."""
    if "" in patterns:
        return {"accepts": patterns[""]}
    kinds = declaration["files"]
    return {"files": kinds | {kind: kinds[kind] | {"accepts": accepted} for kind, accepted in patterns.items()}}


def _patterns(draft: Draft, kind: str) -> list[str]:
    draft.refresh_from_db()
    if kind not in draft.manifest.kinds:
        raise Refused(GONE)
    return draft.manifest.kinds[kind].accepts


def _read(upload: Upload) -> DraftFile:
    sample = DraftFile(file=files.store(upload.content), name=upload.name)
    plan = _survey(sample)
    for table in plan.included:  # a calculator's lists are its owner's business, until she chooses one
        table.include = not table.is_beside_calculator
    sample.survey = plan.model_dump(mode="json")
    return sample


def _survey(sample: DraftFile, crossed: dict[str, bool] | None = None) -> Plan:
    try:
        return survey(sandbox(), files.local_path(sample.file_id), sample.name, crossed=crossed)
    except ScriptFailed as failure:
        raise ScriptFailed(_("%(place)s: %(cause)s") % {"place": sample.name, "cause": failure.message}) from None


def _survey_as_declared(sample: DraftFile, manifest: Manifest) -> None:
    """Where a person chose between a cross table and a plain one, the survey follows her."""
    plan = _survey(sample)
    tables = {name: table for name, table in manifest.tables.items() if table.file in (None, sample.kind)}
    crossed = {
        found.id: bool(tables[name].value)
        for name, found in match_tables(tables, plan.tables).items()
        if found.may_cross and bool(tables[name].value) != bool(found.declared.value)
    }
    sample.survey = (_survey(sample, crossed) if crossed else plan).model_dump(mode="json")


def _with_kind(declaration: dict[str, Any], sample: DraftFile) -> dict[str, Any]:
    kinds = declaration.get("files", {})
    sample.kind = _kind_name(sample.name, kinds)
    return {
        "files": kinds | {sample.kind: {"accepts": sample.survey["accepts"]}},
        **_with_proposals(declaration, sample),
    }


def _with_proposals(declaration: dict[str, Any], sample: DraftFile) -> dict[str, Any]:
    """The declaration's tables and calculators, and those that the survey proposes for this file."""
    plan = Plan.model_validate(sample.survey)
    # Among several files, "dupont" says more than "tarif".
    only_name = sample.kind if len(plan.included) == 1 else ""
    proposed: dict[str, Mapping[str, Declaration]] = {
        "tables": {only_name or table.name: table.declaration() for table in plan.included},
        "calculators": plan.calculators,
    }
    parts = {part: dict(declaration.get(part, {})) for part in READERS}
    for part, readers in parts.items():
        for name, reader in proposed[part].items():
            free = (
                names.identifier(f"{name} {sample.kind}", fallback="data", taken=readers) if name in readers else name
            )
            readers[free] = reader.model_copy(update={"file": sample.kind or None}).declared()
    parts["tables"] |= {name: table.declared() for name, table in plan.declarations().items() if table.union}
    return parts


def _naming_its_kind(draft: Draft) -> dict[str, Any]:
    """A package of one file has no name for it, and needs one before it gets another."""
    declaration, sample = draft.declaration, draft.files.first()
    kind = _kind_name(sample.name if sample else declaration["name"], ())
    draft.files.update(kind=kind)
    readers = {
        part: {name: each if each.get("union") else each | {"file": kind} for name, each in declaration[part].items()}
        for part in READERS
        if part in declaration
    }
    moved = {key: declaration[key] for key in KEYS_OF_A_KIND if key in declaration}
    return {**declaration, **readers, "files": {kind: moved}, "accepts": [], "initial": None, "sample": None}


def _kind_name(file_name: str, taken: Collection[str]) -> str:
    return names.identifier(names.family(file_name.rsplit(".", 1)[0]), fallback="file", taken=taken)


def _free_name(wished: str) -> str:
    """A new draft must not become a version of a package that happens to have its name."""
    name, number = wished, 1
    while Package.objects.filter(name=name).exists():
        number += 1
        name = f"{wished[:45]}-{number}"
    return name

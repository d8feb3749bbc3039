"""Running a plan in the sandbox. No lock is held here, and nothing is published."""

from dataclasses import dataclass

from django.conf import settings
from django.utils.translation import get_language

from apps.core import files
from apps.core.notes import Note, note
from apps.datasets import changes
from apps.datasets.models import DataVersion
from apps.datasets.planning import Plan
from apps.packages.models import PackageVersion
from apps.packages.uploads import store_built_data
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source, run_import


@dataclass(frozen=True)
class Build:
    """`version` is unsaved and unnumbered, or None if every candidate failed."""

    version: DataVersion | None
    failures: list[tuple[PackageVersion, ScriptFailed]]
    log: str
    has_previous_rows: bool = False
    is_fallback: bool = False


def build(plan: Plan) -> Build:
    if known := plan.known:
        values = known.built_values() | {"file_name": plan.file_name}
        return Build(_assessed(DataVersion(package_version=known.package_version, **values), plan), [], "")
    failures, logs = [], []
    for candidate in plan.candidates:
        try:
            version, log = build_with(candidate, plan.file, plan.file_name)
        except ScriptFailed as raised:
            failure = _without_quotes(candidate, plan) if plan.is_initial else raised
            failures.append((candidate, failure))
            logs.append(f"[{candidate}]\n{failure.log or failure.message}")
        else:
            version.is_initial = plan.is_initial
            log = "\n".join([*logs, "" if plan.is_initial else log]).strip()
            return Build(_assessed(version, plan), failures, log, _has_previous_rows(plan, version))
    if initial := plan.fallback:
        version = DataVersion(package_version=initial.version, is_initial=True, **initial.built_values())
        return Build(_assessed(version, plan), failures, "\n".join(logs), is_fallback=True)
    return Build(None, failures, "\n".join(logs))


def _without_quotes(candidate: PackageVersion, plan: Plan) -> ScriptFailed:
    """The script's own words could name a header, a sheet or a cell that the package's owners left out."""
    return ScriptFailed(str(cannot_read_initial_file(candidate, plan.file_name)))


def cannot_read_initial_file(code: PackageVersion, file_name: str) -> Note:
    return note(
        "%(version)s cannot read %(file)s, an earlier initial file of its package.", version=code, file=file_name
    )


def _assessed(version: DataVersion, plan: Plan) -> DataVersion:
    if plan.base is not None and plan.base != plan.known:
        version.base_number = plan.base.number
        version.summary, version.suspicion = changes.assess(plan.base, version)
    return version


def _has_previous_rows(plan: Plan, version: DataVersion) -> bool:
    if plan.previous is None:
        return False
    file, digest = plan.previous
    try:
        return (
            version.digest == digest
            or version.digest == build_with(version.package_version, file, plan.file_name)[0].digest
        )
    except ScriptFailed:
        return False


def build_with(package_version: PackageVersion, file: str, file_name: str) -> tuple[DataVersion, str]:
    """The data that this code makes of this stored file, and what the code printed."""
    with files.scratch() as scratch:
        data = scratch / "data"
        package, sources = files.local_path(package_version.sha256), {"": Source(files.local_path(file), file_name)}
        imported = run_import(settings.HNS_SANDBOX.speaking(get_language()), package, sources=sources, data=data)
        values = store_built_data(imported, data)
    return DataVersion(package_version=package_version, file_id=file, file_name=file_name, **values), imported.log

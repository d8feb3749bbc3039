"""Running a plan in the sandbox. No lock is held here, and nothing is published."""

from dataclasses import dataclass, replace

from django.conf import settings
from django.utils.translation import get_language

from apps.core import files
from apps.core.notes import Note, note
from apps.datasets import changes
from apps.datasets.models import DataVersion, Findings
from apps.datasets.plans import Plan, Recipe
from apps.packages.inputs import Input
from apps.packages.models import PackageVersion
from apps.packages.uploads import as_sources, store_built_data
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import run_import


@dataclass(frozen=True)
class Built:
    """`version` is unsaved and unnumbered."""

    version: DataVersion
    recipe: Recipe
    for_writer: Findings | None = None  # when she may not read all of the version's own

    @property
    def told(self) -> Findings:
        """What the import's message and report may say."""
        return self.for_writer or self.version.findings


@dataclass(frozen=True)
class Build:
    """`result` is None if every recipe failed."""

    result: Built | None
    failures: list[tuple[PackageVersion, ScriptFailed]]
    log: str
    has_previous_rows: bool = False
    is_fallback: bool = False


def build(plan: Plan) -> Build:
    if known := plan.known:
        recipe = next(recipe for recipe in plan.recipes if recipe.code == known.package_version)
        return Build(_assessed(DataVersion(**known.built_values()), recipe, plan.lead, plan), [], "")
    failures, logs = [], []
    for recipe in plan.recipes:
        try:
            version, log = build_with(recipe, is_trial=plan.missing is not None)
        except ScriptFailed as raised:
            failure = _as_told(raised, recipe, plan)
            failures.append((recipe.code, failure))
            logs.append(f"[{recipe.code}]\n{failure.log or failure.message}")
        else:
            is_quiet = any(file.is_initial for file in recipe.files)
            log = "\n".join([*logs, "" if is_quiet else log]).strip()
            built = _assessed(version, recipe, plan.lead, plan)
            return Build(built, failures, log, _has_previous_rows(plan, built))
    if initial := plan.fallback:
        own = tuple(file.as_input() for file in initial.version.files.all())
        built = _assessed(DataVersion(**initial.built_values()), Recipe(initial.version, own, own), own[0], plan)
        return Build(built, failures, "\n".join(logs), is_fallback=True)
    return Build(None, failures, "\n".join(logs))


def build_with(recipe: Recipe, *, is_trial: bool = False) -> tuple[DataVersion, str]:
    """The data that this code makes of these stored files, and what the code printed. A trial needs only some kinds."""
    with files.scratch() as scratch:
        data, package = scratch / "data", files.local_path(recipe.code.sha256)
        config = settings.HNS_SANDBOX.speaking(get_language())
        imported = run_import(config, package, sources=as_sources(recipe.files), data=data, is_trial=is_trial)
        return DataVersion(**store_built_data(imported, data)), imported.log


def cannot_read(code: PackageVersion, initial_file: Input) -> Note:
    return note(
        "%(version)s cannot read %(file)s, an earlier initial file of its package.",
        version=code,
        file=initial_file.name,
    )


def _as_told(failure: ScriptFailed, recipe: Recipe, plan: Plan) -> ScriptFailed:
    """The script's own words may quote a header, a sheet or a cell of a file that is not for whoever reads them."""
    if recipe.secret:
        return ScriptFailed(str(cannot_read(recipe.code, recipe.secret)))
    is_about_new_file = failure.message.startswith(tuple(file.name for file in recipe.new_files))
    if plan.is_a_writers and recipe.has_other_files and not is_about_new_file:
        message = note(
            "%(file)s could not be imported beside the node’s other files. An editor can read why in the import log.",
            file=plan.lead.name,
        )
        return ScriptFailed(str(message), log=f"{failure.message}\n{failure.log}".strip())
    return failure


def _assessed(version: DataVersion, recipe: Recipe, lead: Input, plan: Plan) -> Built:
    version.package_version, version.is_initial = recipe.code, recipe.is_initial
    version.file_id, version.file_name = lead.sha256, lead.name
    if not plan.missing and (plan.known is None or plan.known != plan.base):
        changes.assess(plan.base, version)
        if plan.is_a_writers and (recipe.has_other_files or recipe.code.restrictions.ask_who):
            return Built(version, recipe, changes.findings_for_writer(plan.base, version, recipe.new_kinds))
    return Built(version, recipe)


def _has_previous_rows(plan: Plan, built: Built) -> bool:
    if plan.previous is None:
        return False
    (sha256, digest), recipe = plan.previous, built.recipe
    earlier = tuple(replace(file, sha256=sha256) if file in recipe.new_files else file for file in recipe.files)
    try:
        return built.version.digest == digest or built.version.digest == _digest(replace(recipe, files=earlier))
    except ScriptFailed:
        return False


def _digest(recipe: Recipe) -> str:
    return build_with(recipe)[0].digest

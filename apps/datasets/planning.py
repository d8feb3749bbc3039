"""Deciding, under the lock, whether an import must run, and on what."""

from dataclasses import dataclass, replace

from django.db.models import QuerySet

from apps.core.notes import Note, note
from apps.datasets import pointer
from apps.datasets.models import DataVersion, Import, Node, Outcome, Review
from apps.packages.models import InitialData, PackageVersion


@dataclass(frozen=True)
class Plan:
    """Everything that a build depends on. If it is no longer the same when the build ends, the build is redone."""

    file: str
    file_name: str
    candidates: tuple[PackageVersion, ...]
    base: DataVersion | None
    # The latest version, with the reason, when it is not a candidate because its tools' names clash.
    clash: tuple[PackageVersion, Note] | None = None
    # The folder's previous file and the digest of its rows, while other data is in force. An update does not rebuild
    # that file, so the digest may be that of older code.
    previous: tuple[str, str] | None = None
    # The kept version that the running code built from these very bytes. No script runs: it is only compared.
    known: DataVersion | None = None
    # The file came in the package, so nothing that is said of it may quote it.
    is_initial: bool = False
    # The candidate's own initial data, which stands in if it cannot read the initial file in force.
    fallback: InitialData | None = None

    @property
    def signature(self) -> str:
        return " ".join(candidate.sha256 for candidate in self.candidates)


@dataclass(frozen=True)
class Settled:
    """The import ends without running anything."""

    outcome: Outcome
    message: Note | None
    version_number: int | None = None


@dataclass(frozen=True)
class FailedBefore:
    earlier: Import
    plan: Plan


Decision = Plan | Settled | FailedBefore


def decide(run: Import) -> Decision:
    node = run.node
    if run.kind == Import.Kind.UPDATE:
        return _decide_update(run, node)
    if run.kind == Import.Kind.FOLDER and (settled := _is_folder_file_outdated(run, node)):
        return settled

    assert run.file_id is not None
    file = latest_bytes(node, run.file_id) if run.kind == Import.Kind.RESTORE else run.file_id
    plan = _plan(node, file, run.file_name, node.approved_versions())
    if not plan.candidates:
        return Settled(Outcome.REFUSED, node.why_not_serving())
    if run.kind == Import.Kind.RESTORE:
        return _decide_restore(run, node, plan)
    if run.kind == Import.Kind.TRIAL:
        return plan
    if run.kind == Import.Kind.UPLOAD and (duplicate := _is_duplicate(run, node)):
        return duplicate
    if run.kind == Import.Kind.FOLDER and (known := _known_version(node, plan)):
        return replace(plan, known=known)
    if run.watch and run.watch.imported_digest and run.watch.seen_file_id and not run.watch.is_in_force:
        plan = replace(plan, previous=(run.watch.seen_file_id, run.watch.imported_digest))
    return _has_failed_before(run, plan) or plan


def _decide_update(run: Import, node: Node) -> Decision:
    package = run.package or node.package
    if not node.may_use(package):
        return Settled(Outcome.REFUSED, package.why_not_usable())
    latest = package.latest_approved()
    if latest is None:
        return Settled(
            Outcome.REFUSED,
            note("The package %(name)s has no approved version to rebuild the data with.", name=package),
        )
    if latest == node.package_version:
        return Settled(Outcome.UNCHANGED, note("The node already runs %(version)s.", version=latest))
    return plan_update(node, latest)


def plan_update(node: Node, target: PackageVersion) -> Plan:
    """Moving to other code keeps the file in force. An initial file never leaves its package, though."""
    current = node.current
    if current is None or (node.is_on_initial_data and target.package_id != node.package_id):
        return _plan(node, "", "", [target])
    plan = _plan(node, latest_bytes(node, current.file_id), current.file_name, [target])
    if not node.is_on_initial_data:
        return plan
    return replace(plan, is_initial=True, fallback=InitialData.objects.filter(version=target).first())


def _decide_restore(run: Import, node: Node, plan: Plan) -> Decision:
    shipped = InitialData.objects.filter(file=run.file_id)
    if not shipped.exists() or node.versions.filter(file=run.file_id, is_initial=False).exists():
        return plan
    if shipped.filter(version__package=node.package_id).exists():
        return replace(plan, is_initial=plan.file == run.file_id)
    # This package could read columns that the other one left out.
    reason = note("%(file)s is the initial file of another package: choose that package instead.", file=run.file_name)
    return Settled(Outcome.REFUSED, reason)


def _plan(node: Node, file: str, file_name: str, versions: list[PackageVersion]) -> Plan:
    if versions and (clash := pointer.name_clash(node, versions[0])):
        return Plan(file, file_name, tuple(versions[1:]), node.current, (versions[0], clash))
    return Plan(file, file_name, tuple(versions), node.current)


def latest_bytes(node: Node, sha256: str) -> str:
    """A folder's file that gave the same rows may have gained a column, which other code would read."""
    watch = node.get_watch()
    return watch.resaved_file_id if watch and watch.resaved_file_id and watch.imported_sha256 == sha256 else sha256


def _is_folder_file_outdated(run: Import, node: Node) -> Settled | None:
    watch = run.watch
    if watch is None or node.folder is None or not node.folder.pipelines.filter(pk=node.pipeline_id).exists():
        return Settled(Outcome.REFUSED, note("The node no longer reads this file from a folder."))
    if run.is_retry and (watch.failure is None or watch.seen_file_id != run.file_id):
        return Settled(Outcome.REFUSED, note("The folder's file has changed since it failed."))
    return None


def _is_duplicate(run: Import, node: Node) -> Settled | None:
    if version := _current_or_latest(node, node.versions.filter(file=run.file_id)):
        if version.is_current:
            text = note(
                "%(file)s is already the current data, as version %(number)s.",
                file=run.file_name,
                number=version.number,
            )
        elif version.is_held:
            text = version.why_held()
        else:
            text = note(
                "%(file)s was already imported, as version %(number)s, and does not become current. "
                "An editor can choose that version with Make current.",
                file=run.file_name,
                number=version.number,
            )
        return Settled(Outcome.DUPLICATE, text, version.number)
    if not run.by_editor and (pruned := node.pruned_files.filter(sha256=run.file_id).first()):
        text = note(
            "%(file)s was already imported, as version %(number)s, which is no longer kept. "
            "Only an editor can import it again.",
            file=run.file_name,
            number=pruned.number,
        )
        return Settled(Outcome.DUPLICATE, text, pruned.number)
    return None


def _known_version(node: Node, plan: Plan) -> DataVersion | None:
    if node.package_version not in plan.candidates:
        return None
    kept = node.versions.filter(file=plan.file, package_version=node.package_version, review=Review.NONE)
    return _current_or_latest(node, kept)


def _current_or_latest(node: Node, versions: QuerySet[DataVersion]) -> DataVersion | None:
    return versions.filter(pk=node.current_id or 0).first() or versions.first()


def _has_failed_before(run: Import, plan: Plan) -> FailedBefore | None:
    if run.is_retry:
        return None
    same = run.node.imports.filter(
        kind__in=[Import.Kind.UPLOAD, Import.Kind.FOLDER], file=plan.file, tried_with=plan.signature
    )
    earlier = same.first()
    return FailedBefore(earlier, plan) if earlier and earlier.result == Outcome.FAILED else None

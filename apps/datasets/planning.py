"""Deciding, under the lock, whether an import must run, and on what."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from django.utils import timezone

from apps.core.notes import Note, note
from apps.datasets import duplicates, pointer
from apps.datasets.models import DataVersion, Import, Node, Outcome, Review, Watch
from apps.datasets.plans import Blocked, Decision, FailedBefore, Plan, Recipe, Settled, Switch
from apps.packages.inputs import Input, Origin
from apps.packages.models import InitialData, PackageFile, PackageVersion

Kind = Import.Kind


def decide(run: Import) -> Decision:
    node = run.node
    if run.kind == Kind.UPDATE:
        return _decide_update(run, node)
    if not node.approved_versions():
        return Settled(Outcome.REFUSED, node.why_not_serving())
    if run.kind == Kind.REFRESH:
        return _decide_refresh(run.scheduled)
    if settled := _needs_no_build(run):
        return settled

    mates = {mate.file_kind: mate for mate in run.batch_mates().pending().reverse() if not _needs_no_build(mate)}
    plan = _plan_import(run, [mate for kind, mate in reversed(mates.items()) if kind != run.file_kind])
    if isinstance(plan, Plan) and plan.missing and plan.companions and node.current:
        plan = _plan_import(run, [])  # it may do without those that wait for an update
    if not isinstance(plan, Plan) or run.kind in (Kind.RESTORE, Kind.TRIAL):
        return plan
    if plan.effective_at and plan.missing:
        cause = note("%(file)s cannot be scheduled before there is a file of each kind.", file=run.file_name)
        return Settled(Outcome.REFUSED, Note.join([cause, plan.missing]))
    if (run.kind == Kind.FOLDER or _lifts_a_block(run)) and (known := _known_version(node, plan)):
        return replace(plan, known=known)
    if (
        run.watch
        and not plan.missing
        and run.watch.imported_digest
        and run.watch.seen_file_id
        and not run.watch.is_in_force
    ):
        plan = replace(plan, previous=(run.watch.seen_file_id, run.watch.imported_digest))
    return _has_failed_before(run, plan) or plan


def plan_update(node: Node, target: PackageVersion) -> Plan | Switch | Blocked:
    """Moving to other code keeps the files in force. Those that came with a package never leave it, though."""
    if obstacle := pointer.name_clash(node, target) or _why_sample_stays(node, target):
        return Blocked(target, obstacle)
    keeps_data = node.has_own_data or (node.current is not None and target.package_id == node.package_id)
    recipe = make_recipe(node, target)
    if missing := recipe.missing:
        return Blocked(target, missing) if keeps_data else Switch(target)
    if not keeps_data and all(file.origin != Origin.OWN for file in recipe.files):
        return Switch(target)
    own = InitialData.objects.filter(version=target, from_samples=False)
    return Plan((recipe,), node.current, fallback=own.first() if recipe.is_initial else None)


def make_recipe(
    node: Node, code: PackageVersion, brought: Sequence[Input] = (), *, beside: Sequence[Input] = ()
) -> Recipe:
    """What is `brought` takes the place of what stands `beside` it, and that of the node's own files."""
    is_running = code == node.package_version
    at_hand = [file if is_running else _latest_bytes(node, file) for file in node.files_at_hand(code).values()]
    files = tuple(code.kinds.choose([*brought, *beside, *at_hand]).values())
    recipe = Recipe(code, files, tuple(code.kinds.choose(brought).values()))
    # Code that has read a file once does not fail on it now, and may say what is wrong with the others.
    proven = {file.sha256 for file in at_hand if is_running} | {file.file_id for file in code.files.all()}
    unproven = (file for file in files if file.is_initial and (recipe.is_initial or file.sha256 not in proven))
    return replace(recipe, secret=next(unproven, None))


def plan_scheduled(version: DataVersion) -> Plan:
    """Its own files, with those of the other kinds that will be in force at its date."""
    node, brought = version.node, tuple(version.new_inputs)
    before = list(takewhile(version.__ne__, node.versions.scheduled()))
    recipes = (make_recipe(node, code, brought, beside=_files_of(before)) for code in pointer.usable_code(node))
    whole = tuple(recipe for recipe in recipes if not recipe.missing and len(recipe.new_files) == len(brought))
    brought = tuple(sorted(brought, key=lambda file: file.sha256 != version.file_id))
    return Plan(whole, [node.current, *before][-1], brought, effective_at=version.effective_at)


def _why_sample_stays(node: Node, target: PackageVersion) -> Note | None:
    """Unlike initial data, a sample is real: it must not quietly give way to whatever the other package brings."""
    samples = [file.name for file in node.files_in_force() if file.origin == Origin.SAMPLE]
    if not samples or target.package_id == node.package_id:
        return None
    return note(
        "%(file)s is a sample of %(name)s, which no other package may read. "
        "Hand in a newer file first, or add another node.",
        file=samples[0],
        name=node.package,
    )


def _files_of(scheduled: Sequence[DataVersion]) -> list[Input]:
    return [file for version in reversed(scheduled) for file in version.new_inputs]


def _decide_refresh(version: DataVersion | None) -> Decision:
    if version is None or not version.is_scheduled:
        return Settled(Outcome.UNCHANGED, note("The version is no longer scheduled."))
    plan = plan_scheduled(version)
    if not plan.recipes:
        unread = note("%(file)s is not among the files that the package now reads.", file=version.file_name)
        return Settled(Outcome.FAILED, unread)
    if plan.gives(version):
        return Settled(Outcome.UNCHANGED, version.when_in_force(), version.number)
    return plan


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


def _needs_no_build(run: Import) -> Settled | None:
    match run.kind:
        case Kind.UPLOAD if not _lifts_a_block(run):
            return duplicates.find(run)
        case Kind.FOLDER:
            return _is_folder_file_outdated(run)
        case Kind.RESTORE if _is_another_packages(run):
            reason = note("%(file)s came with another package: choose that package instead.", file=run.file_name)
            return Settled(Outcome.REFUSED, reason)
    return None


def _plan_import(run: Import, companions: Sequence[Import]) -> Plan | Settled:
    node, codes, obstacle = run.node, run.node.approved_versions(), None
    if clash := pointer.name_clash(node, codes[0]):
        obstacle = codes.pop(0), clash
    brought = tuple(_brought_by(each) for each in (run, *companions))
    effective_at = run.effective_at if run.effective_at and run.effective_at > timezone.now() else None
    before = list(node.versions.scheduled().filter(effective_at__lte=effective_at)) if effective_at else []
    recipes = [make_recipe(node, code, brought, beside=_tried_earlier(run) + _files_of(before)) for code in codes]
    recipes = [recipe for recipe in recipes if len(recipe.new_files) == len(brought)]
    if not recipes:
        unread = note("%(file)s is not among the files that the package now reads.", file=run.file_name)
        return Settled(Outcome.REFUSED, clash or unread)

    first = recipes[0]
    if first.missing and first.code != node.package_version:
        obstacle = first.code, first.missing
    complete = tuple(recipe for recipe in recipes if not recipe.missing)
    plan = Plan(
        recipes=complete,
        base=[node.current, *before][-1],
        brought=brought,
        companions=tuple(companions),
        obstacle=obstacle,
        effective_at=effective_at,
        is_a_writers=run.kind == Kind.UPLOAD and not run.by_editor,
    )
    if complete:
        return plan
    return replace(plan, recipes=(Recipe(first.code, first.new_files, first.new_files),), missing=first.missing)


def _brought_by(run: Import) -> Input:
    file = run.as_input()
    return _latest_bytes(run.node, replace(file, origin=_origin(run))) if run.kind == Kind.RESTORE else file


def _tried_earlier(run: Import) -> list[Input]:
    """A test keeps the files of other kinds that it was given before, the latest first."""
    if run.kind != Kind.TRIAL:
        return []
    earlier = run.batch_mates().filter(result__in=[Outcome.IMPORTED, Outcome.INCOMPLETE])
    return [mate.as_input() for mate in earlier.reverse()]


def _origin(run: Import) -> str:
    """A file that came with a package stays its owners', unless somebody has also handed it in."""
    kept = run.node.files.filter(file=run.file_id)  # none once its version is pruned
    origins = {file.origin for file in kept or PackageFile.objects.filter(file=run.file_id)}
    return next((origin for origin in (Origin.OWN, Origin.SAMPLE, Origin.INITIAL) if origin in origins), Origin.OWN)


def _is_another_packages(run: Import) -> bool:
    own = PackageFile.objects.filter(file=run.file_id, version__package=run.node.package_id)
    return _origin(run) != Origin.OWN and not own.exists()


def _latest_bytes(node: Node, file: Input) -> Input:
    """A folder's file that gave the same rows may have gained a column, which other code would read."""
    resaved: Mapping[str, str | None] = {watch.imported_sha256: watch.resaved_file_id for watch in node.watches}
    return replace(file, sha256=sha256, origin=Origin.OWN) if (sha256 := resaved.get(file.sha256)) else file


def _is_folder_file_outdated(run: Import) -> Settled | None:
    watch = run.watch
    if watch is None or not watch.feed.is_granted:
        return Settled(Outcome.REFUSED, note("The node no longer reads this file from a folder."))
    if run.is_retry and (watch.failure is None or watch.seen_file_id != run.file_id):
        return Settled(Outcome.REFUSED, note("The folder's file has changed since it failed."))
    return None


def _lifts_a_block(run: Import) -> bool:
    """The good file that an editor has to hand, when the folder's fails, is most often one that was imported before."""
    blocking = Watch.objects.filter(feed__node=run.node, feed__kind=run.file_kind, is_blocking=True)
    return run.kind == Kind.UPLOAD and run.by_editor and not run.effective_at and blocking.exists()


def _known_version(node: Node, plan: Plan) -> DataVersion | None:
    recipe = next((recipe for recipe in plan.recipes if recipe.code == node.package_version), None)
    if recipe is None:
        return None
    kept = node.versions.filter(files__file=plan.lead.sha256, package_version=recipe.code, review=Review.NONE)
    same = [version for version in kept.prefetch_related("files") if recipe.is_that_of(version)]
    return node.current if node.current in same else next(iter(same), None)


def _has_failed_before(run: Import, plan: Plan) -> FailedBefore | None:
    if run.is_retry:
        return None
    same = run.node.imports.filter(kind__in=[Kind.UPLOAD, Kind.FOLDER], file=run.file_id, tried_with=plan.signature)
    earlier = same.first()
    return FailedBefore(earlier, plan) if earlier and earlier.result == Outcome.FAILED else None

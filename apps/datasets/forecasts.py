"""What a decision on a package version will do to a node, said before it is taken."""

from collections.abc import Iterable

from django.core.cache import cache

from apps.core.notes import Note, note
from apps.datasets import building, planning
from apps.datasets.models import Node
from apps.datasets.plans import Blocked, Plan, Switch
from apps.packages.inputs import Input, Origin
from apps.packages.models import PackageVersion, Status
from apps.sandbox.errors import SandboxUnavailable

TRIAL_SECONDS = 3600


def on_approval(node: Node, version: PackageVersion) -> Note | None:
    """Nothing happens if a later upload is approved already."""
    latest = node.package.latest_approved()
    return None if latest and latest.pk >= version.pk else _on_move(node, version)


def on_revocation(node: Node, version: PackageVersion) -> Note:
    """For a node that runs this version."""
    stop = note("These tools stop at once: %(tools)s.", tools=", ".join(node.tool_names) or "—")
    target = node.package.versions.filter(status=Status.APPROVED).exclude(pk=version.pk).first()
    if target is None:
        return Note.join([stop, note("No other version is approved, so the node will offer no tools.")])
    lost = [node.published_name(name) for name in version.tool_names if name not in target.tool_names]
    return Note.join(
        [
            stop,
            note("The node offers no tools until it has moved to %(version)s.", version=target),
            note("That version does not have: %(tools)s.", tools=", ".join(lost)) if lost else None,
            _on_move(node, target),
        ]
    )


def _on_move(node: Node, target: PackageVersion) -> Note:
    if not node.may_use(node.package):
        return note("It will not move, because this pipeline may no longer use the package.")
    match planning.plan_update(node, target):
        case Blocked(reason=reason):
            return Note.join([note("It will not move."), reason])
        case Plan() as plan:
            return _on_rebuild(node, plan)
        case Switch():
            return _on_start(node, target)


def _on_start(node: Node, target: PackageVersion) -> Note:
    files = node.files_at_hand(target)
    if missing := target.kinds.why_incomplete(files):
        waits = note("It has no data, and will wait for a first file.")
        return Note.join([note("It has no data."), missing]) if target.kinds.are_several else waits
    if all(file.is_initial for file in files.values()):
        return note("It has no data, and will start with the initial file %(file)s.", file=_names(files.values()))
    return note("It has no data, and will start with the sample %(file)s.", file=_names(files.values()))


def _on_rebuild(node: Node, plan: Plan) -> Note:
    (recipe,) = plan.recipes
    if not recipe.is_initial:
        own = {file.file_id for file in recipe.code.files.all()} - {file.sha256 for file in node.files_in_force()}
        added = _names(file for file in recipe.files if file.sha256 in own and file.origin != Origin.OWN)
        kept = note(
            "It keeps its file, %(file)s, which is imported again. If that fails, the node does not move.",
            file=_names(file for file in recipe.files if file.sha256 not in own or file.origin == Origin.OWN),
        )
        return Note.join([kept, note("It also gets the package’s %(file)s.", file=added) if added else None])
    names = _names(recipe.files)
    if recipe.code.status == Status.REVOKED:  # it may not run, even to be tried
        return note(
            "It keeps its file, %(file)s, unless this version cannot read it and has initial data of its own.",
            file=names,
        )
    try:
        return _on_initial_file(node, plan)
    except SandboxUnavailable:
        return note("The sandbox is unavailable, so %(file)s could not be tried. Reload this page.", file=names)


def _on_initial_file(node: Node, plan: Plan) -> Note:
    (recipe,) = plan.recipes
    is_own = {file.sha256 for file in recipe.files} <= {file.file_id for file in recipe.code.files.all()}
    is_readable, suspicion = (True, None) if is_own else _try(plan)  # the inspection has read its own
    if is_readable:
        kept = note("It keeps its file, %(file)s, which is imported again.", file=_names(recipe.files))
        if plan.fallback is None or is_own:
            return kept
        return Note.join([kept, note("The other initial file of %(version)s is not used.", version=recipe.code)])

    cause = building.cannot_read(recipe.code, plan.lead)
    if plan.fallback is None:
        effect = note("It will not move.")
    elif node.would_hold(is_suspicious=suspicion is not None):
        effect = note(
            "Its own initial file, %(file)s, will be held: the node moves only if an editor makes it current.",
            file=plan.fallback.file_name,
        )
    else:
        effect = note("Its own initial file, %(file)s, will replace the node's data.", file=plan.fallback.file_name)
    return Note.join([cause, effect, suspicion])


def _try(plan: Plan) -> tuple[bool, Note | None]:
    """Whether the code reads the initial file in force and, if not, what is suspicious about its own.

    That file is the package's and no pipeline's, so code that awaits approval may see it.
    """
    assert plan.base is not None
    key = f"initial-trial:{plan.signature}:{plan.lead.sha256}:{plan.base.digest}"
    verdict: tuple[bool, Note | None] | None = cache.get(key)
    if verdict is None:
        build = building.build(plan)
        verdict = not build.failures, build.result.version.suspicion if build.result else None
        cache.set(key, verdict, TRIAL_SECONDS)
    return verdict


def _names(files: Iterable[Input]) -> str:
    return ", ".join(file.name for file in files)

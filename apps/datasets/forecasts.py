"""What a decision on a package version will do to a node, said before it is taken."""

from django.core.cache import cache

from apps.core.notes import Note, note
from apps.datasets import building, planning
from apps.datasets.models import Node
from apps.datasets.planning import Plan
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
    plan = planning.plan_update(node, target)
    if plan.clash:
        return Note.join([note("It will not move."), plan.clash[1]])
    if not plan.file:
        if initial := getattr(target, "initial", None):
            return note("It has no data, and will start with the initial file %(file)s.", file=initial.file_name)
        return note("It has no data, and will wait for a first file.")
    if not plan.is_initial:
        return note(
            "It keeps its file, %(file)s, which is imported again. If that fails, the node does not move.",
            file=plan.file_name,
        )
    if target.status == Status.REVOKED:  # it may not run, even to be tried
        return note(
            "It keeps its file, %(file)s, unless this version cannot read it and has initial data of its own.",
            file=plan.file_name,
        )
    try:
        return _on_initial_file(node, plan)
    except SandboxUnavailable:
        return note(
            "The sandbox is unavailable, so %(file)s could not be tried. Reload this page.", file=plan.file_name
        )


def _on_initial_file(node: Node, plan: Plan) -> Note:
    is_readable, suspicion = _try(plan)
    if is_readable:
        kept = note("It keeps its file, %(file)s, which is imported again.", file=plan.file_name)
        if plan.fallback is None or plan.fallback.file_id == plan.file:
            return kept
        return Note.join([kept, note("The other initial file of %(version)s is not used.", version=plan.candidates[0])])

    cause = building.cannot_read_initial_file(plan.candidates[0], plan.file_name)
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
    if plan.fallback and plan.fallback.file_id == plan.file:
        return True, None  # the inspection has read it
    assert plan.base is not None
    key = f"initial-trial:{plan.signature}:{plan.file}:{plan.base.digest}"
    verdict: tuple[bool, Note | None] | None = cache.get(key)
    if verdict is None:
        built = building.build(plan)
        verdict = not built.failures, built.version.suspicion if built.version else None
        cache.set(key, verdict, TRIAL_SECONDS)
    return verdict

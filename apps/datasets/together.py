"""Files handed in together, for several nodes, which are all imported or none.

Each has its line in the import log and its place in its node's queue, but no worker may take it alone: whoever sets
them aside has one worker build them all, and publish them in one transaction.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone, translation

from apps.core import leases
from apps.core.notes import Note, note
from apps.datasets import outcomes, planning, publishing, schedule
from apps.datasets.building import Build, build
from apps.datasets.models import Import, Outcome
from apps.datasets.plans import Decision, Plan, Settled
from apps.sandbox.errors import SandboxUnavailable

NEVER = timedelta(days=36_500)

Builds = dict[Import, tuple[Plan, Build]]


def set_aside(runs: Sequence[Import]) -> None:
    """Call this in the transaction that queues them."""
    Import.objects.filter(pk__in=[run.pk for run in runs]).update(due_at=timezone.now() + NEVER)


def call_off(runs: Iterable[Import], reason: Note) -> None:
    """Under the lock. A file that was imported before is still told so."""
    for run in runs:
        if isinstance(decision := planning.decide(run), Settled):
            outcomes.settle(run, decision)
        else:
            outcomes.finish(run, Outcome.REFUSED, not_imported(run, reason))


def not_imported(run: Import, cause: Note) -> Note:
    return note("%(file)s was not imported. %(cause)s", file=run.file_name, cause=cause)


def came_with(names: Iterable[str]) -> Note:
    return note(
        "It came with %(files)s, which could not be: files sent together are all imported, or none.",
        files=", ".join(dict.fromkeys(names)),
    )


def rivals(runs: Sequence[Import]) -> Note | None:
    """Why these files cannot come together, if two are of one kind."""
    places = [(run.node_id, run.file_kind) for run in runs]
    names = [run.file_name for run, place in zip(runs, places, strict=True) if places.count(place) > 1]
    if not names:
        return None
    return note(
        "These files would replace the same data: %(files)s. Send only one.", files=", ".join(dict.fromkeys(names))
    )


def import_all(runs: QuerySet[Import], holding: Callable[[], AbstractContextManager[None]]) -> None:
    """As for one import: decide under the lock, build without it, and build again whatever has changed meanwhile."""
    builds: Builds = {}
    while True:
        with holding():
            schedule.bring_due(node__in=runs.values("node"))
            pending = runs.filter(ended_at=None).order_by("pk")
            if not (decisions := _decide(pending)):
                return
            builds = {run: builds[run] for run in decisions if run in builds and builds[run][0] == decisions[run]}
            unbuilt = [(run, plan) for run, plan in decisions.items() if isinstance(plan, Plan) and run not in builds]
            if not unbuilt:
                _end(decisions, builds, pending)
                continue
        run, plan = unbuilt[0]
        try:
            with translation.override(run.language):
                builds[run] = plan, build(plan)
        except SandboxUnavailable as error:
            runs.update(log=str(error))
            raise leases.TryAgain(error) from error


def _decide(pending: Iterable[Import]) -> dict[Import, Decision]:
    """For each node, up to its first file that changes something: that one takes the node's others along."""
    decisions: dict[Import, Decision] = {}
    for run in pending:
        if all(isinstance(made, Settled) for other, made in decisions.items() if other.node_id == run.node_id):
            decisions[run] = planning.decide(run)
    return decisions


def _end(decisions: dict[Import, Decision], builds: Builds, pending: QuerySet[Import]) -> None:
    versions = {run: build.result.version for run, (_plan, build) in builds.items() if build.result}
    for run, decision in decisions.items():
        if not isinstance(decision, Plan):
            outcomes.settle(run, decision)
        elif run not in versions:
            publishing.publish(run, *builds[run])  # as a failure
    if faulty := [run.file_name for run in decisions if run.result in (Outcome.FAILED, Outcome.REFUSED)]:
        return call_off(pending.all(), came_with(faulty))

    whole = {run: version for run, version in versions.items() if not builds[run][0].missing}
    uploads = {run: version for run, version in whole.items() if run.kind == Import.Kind.UPLOAD}
    held = [run for run, version in uploads.items() if run.node.would_hold(is_suspicious=version.suspicion is not None)]
    for run, version in versions.items():
        if held and run not in held and not version.suspicion:  # or new prices would go with old supplements
            version.suspicion = note("It came with %(file)s, which is held.", file=held[0].file_name)
        publishing.publish(run, *builds[run])
    return None

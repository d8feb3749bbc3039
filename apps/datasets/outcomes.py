"""The ways in which an import ends without making a version. Each runs under the lock."""

from apps.core import audit, leases, revision
from apps.core.notes import Note, note
from apps.datasets import pointer, schedule, updates, watching
from apps.datasets.models import Import, Outcome, Watch
from apps.datasets.plans import Blocked, FailedBefore, Plan, Settled, Switch
from apps.packages.models import PackageVersion

Kind = Import.Kind


def settle(run: Import, decision: Settled | Switch | Blocked | FailedBefore) -> None:
    match decision:
        case Settled(outcome, message, number):
            reminder = still_blocked(run) if outcome == Outcome.DUPLICATE else None
            finish(run, outcome, Note.join([message, reminder]) if reminder else message, number)
        case Switch(code):
            _switch(run, code)
        case Blocked(code, reason):
            _fail_update(run, code, reason)
            finish(run, Outcome.FAILED, reason)
        case FailedBefore(earlier, plan):
            run.tried_with, run.problems, run.log = earlier.tried_with, earlier.problems, earlier.log
            fail(run, plan, earlier.message)
            share_outcome(run, plan)


def fail(run: Import, plan: Plan, message: Note) -> None:
    _fail_update(run, plan.recipes[0].code, message)
    if run.watch:
        watching.note_failure(run, message)
    finish(run, Outcome.FAILED, message)


def give_up(run: Import) -> None:
    text = note(
        "The import could not run: the sandbox or its worker is unavailable. The file is not at fault: try again later."
    )
    if latest := run.node.package.latest_approved():
        _fail_update(run, latest, text)
    if run.watch:
        watching.update(run.watch, lag=note("The folder has a newer file, which could not be imported yet."))
    for each in (run, *run.batch_mates().pending()):
        finish(each, Outcome.UNAVAILABLE, text)


def finish(run: Import, outcome: Outcome, message: Note | None, version_number: int | None = None) -> None:
    run.result, run.message, run.version_number = outcome, message, version_number
    leases.end(run)
    if run.kind == Kind.REFRESH:
        revision.move(run.node.pipeline.slug)  # calls may be waiting for it
        scheduled = run.node.versions.scheduled().filter(refreshes=run).first()
        if scheduled and outcome in (Outcome.FAILED, Outcome.UNAVAILABLE):
            schedule.suspend(scheduled, message)
    if run.watch:
        watching.note_checked(run.watch, outcome, message, has_read_folder=not run.is_retry)
        revision.move(run.node.pipeline.slug)  # calls were waiting for this import
    updates.send_next_import(run.node)


def share_outcome(run: Import, plan: Plan) -> None:
    """The files that were built with this one end as it did."""
    for other in plan.companions:
        other.report, other.problems, other.log = run.report, run.problems, run.log
        together = note("%(file)s goes with %(first)s.", file=other.file_name, first=run.file_name)
        finish(other, run.outcome, Note.join([together, run.message]), run.version_number)


def still_blocked(run: Import) -> Note | None:
    if run.kind != Kind.UPLOAD or not Watch.objects.filter(feed__node=run.node, is_blocking=True).exists():
        return None
    if run.by_editor:
        return note(
            "The tools still do not answer, because the folder's own file fails its import. "
            "The node's page says what to do."
        )
    return note("The tools still do not answer, because the folder's own file fails its import. Tell an editor.")


def _switch(run: Import, code: PackageVersion) -> None:
    pointer.point_to_initial_data(run.node, code)
    text = note("Now runs %(version)s.", version=code)
    audit.record("node.updated", actor=run.actor, subject=run.node, description=text)
    updates.retry_folder_files(run.node)
    finish(run, Outcome.IMPORTED, text, run.node.current.number if run.node.current else None)


def _fail_update(run: Import, code: PackageVersion, cause: Note) -> None:
    if run.kind == Kind.UPDATE and run.package is None:
        updates.record_failed_update(run.node, code, cause)

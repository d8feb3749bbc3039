"""The ways in which an import ends. Each runs in the one transaction that also moves the pointer."""

from apps.core import audit, leases, revision
from apps.core.notes import Note, note
from apps.datasets import pointer, updates, watching
from apps.datasets.building import Build, cannot_read_initial_file
from apps.datasets.models import DataVersion, Import, Outcome, Review, Watch
from apps.datasets.pins import pin_of
from apps.datasets.planning import Plan, Settled

Kind = Import.Kind


def publish(run: Import, plan: Plan, built: Build) -> None:
    run.file_id, run.file_name, run.tried_with, run.log = plan.file, plan.file_name, plan.signature, built.log
    version = built.version
    if version is None:
        run.problems = built.failures[-1][1].problems
        return _fail(run, plan, _failure_message(built))

    run.report = version.report
    if run.kind == Kind.TRIAL:
        run.trial_data, run.trial_pin = version.data, pin_of(version)
        text = note("%(file)s is imported for this test alone.", file=run.file_name)
        return finish(run, Outcome.IMPORTED, Note.join([text, version.summary, version.suspicion]))
    if built.has_previous_rows or _has_the_rows_in_force(run, version):
        return _keep_data_in_force(run)
    if built.is_fallback:
        return _replace_initial_data(run, version)
    if _must_be_held(run, plan, version):
        return _hold(run, version)
    if plan.known:
        return _reinstate(run, plan.known)

    _save(run, version)
    if _yields_to_a_later_choice(run):
        watching.note_imported(run, version)
        text = note(
            "%(file)s is imported as version %(number)s. The data chosen since it failed stays current.",
            file=run.file_name,
            number=version.number,
        )
        return finish(run, Outcome.IMPORTED, text, version.number)

    _make_current(run, version)
    if built.failures:
        latest, failure = built.failures[0]
        updates.record_failed_update(run.node, latest, Note.verbatim(failure.message))
    elif plan.clash:
        updates.record_failed_update(run.node, *plan.clash)
    finish(run, Outcome.IMPORTED, Note.join([_now_current(version), _still_blocked(run)]), version.number)


def _replace_initial_data(run: Import, version: DataVersion) -> None:
    """The new code cannot read the initial file in force. Its own is other data, and is treated like any new file."""
    cause = cannot_read_initial_file(version.package_version, run.file_name)
    run.file_id, run.file_name = version.file_id, version.file_name
    if run.node.would_hold(is_suspicious=version.suspicion is not None):
        # Until an editor makes it current, the node stays on its former code, and must not try again by itself.
        updates.record_failed_update(run.node, version.package_version, cause, notifies=False)
        return _hold(run, version, cause)
    _save(run, version)
    pointer.pass_over_held_versions(run.node, only_initial=True)
    _make_current(run, version)
    message = Note.join([cause, _now_current(version)])
    run.node.notify_editors("node.data_replaced", note("The data of %(node)s was replaced", node=run.node), message)
    finish(run, Outcome.IMPORTED, message, version.number)


def _now_current(version: DataVersion) -> Note:
    headline = note(
        "%(file)s is imported: version %(number)s is now current.", file=version.file_name, number=version.number
    )
    return Note.join([headline, version.summary, version.suspicion])


def _reinstate(run: Import, version: DataVersion) -> None:
    if _yields_to_a_later_choice(run):
        watching.note_imported(run, version)
        return finish(run, Outcome.UNCHANGED, note("The data chosen since the file failed stays current."))
    _make_current(run, version)
    text = note(
        "%(file)s has the content of version %(number)s, which is current again.",
        file=run.file_name,
        number=version.number,
    )
    finish(run, Outcome.REINSTATED, text, version.number)


def settle(run: Import, decision: Settled) -> None:
    reminder = _still_blocked(run) if decision.outcome == Outcome.DUPLICATE else None
    message = Note.join([decision.message, reminder]) if reminder else decision.message
    finish(run, decision.outcome, message, decision.version_number)


def repeat_failure(run: Import, earlier: Import, plan: Plan) -> None:
    run.tried_with, run.problems, run.log = earlier.tried_with, earlier.problems, earlier.log
    _fail(run, plan, earlier.message)


def update_without_rebuild(run: Import, plan: Plan) -> None:
    """The tools' names would clash, or the node has no file for this code to import."""
    if plan.clash:
        return _fail(run, plan, plan.clash[1])
    pointer.point_to_initial_data(run.node, plan.candidates[0])
    text = note("Now runs %(version)s.", version=plan.candidates[0])
    audit.record("node.updated", actor=run.actor, subject=run.node, description=text)
    updates.retry_folder_file(run.node)
    finish(run, Outcome.IMPORTED, text, run.node.current.number if run.node.current else None)


def give_up(run: Import) -> None:
    text = note(
        "The import could not run: the sandbox or its worker is unavailable. The file is not at fault: try again later."
    )
    if run.kind == Kind.UPDATE and run.package is None and (latest := run.node.package.latest_approved()):
        updates.record_failed_update(run.node, latest, text)
    if run.watch:
        watching.update(run.watch, lag=note("The folder has a newer file, which could not be imported yet."))
    finish(run, Outcome.UNAVAILABLE, text)


def finish(run: Import, outcome: Outcome, message: Note | None, version_number: int | None = None) -> None:
    run.result, run.message, run.version_number = outcome, message, version_number
    leases.end(run)
    if run.watch:
        watching.note_checked(run.watch, outcome, message, has_read_folder=not run.is_retry)
        revision.move()  # calls were waiting for this import
    updates.send_next_import(run.node)


def _fail(run: Import, plan: Plan, message: Note) -> None:
    if run.kind == Kind.UPDATE and run.package is None:
        updates.record_failed_update(run.node, plan.clash[0] if plan.clash else plan.candidates[0], message)
    if run.watch:
        watching.note_failure(run, message)
    finish(run, Outcome.FAILED, message)


def _failure_message(built: Build) -> Note:
    """The running version's message, and the newer version's too: the file may have been written for either."""
    (newest, first), (_, last) = built.failures[0], built.failures[-1]
    if first.message == last.message:
        return Note.verbatim(last.message)
    newer = note("With %(version)s, which the node is moving to: %(message)s", version=newest, message=first.message)
    return Note.join([Note.verbatim(last.message), newer], "\n\n")


def _still_blocked(run: Import) -> Note | None:
    if run.kind != Kind.UPLOAD or not Watch.objects.filter(node=run.node, is_blocking=True).exists():
        return None
    if run.by_editor:
        return note(
            "The tools still do not answer, because the folder's own file fails its import. "
            "The node's page says what to do."
        )
    return note("The tools still do not answer, because the folder's own file fails its import. Tell an editor.")


def _has_the_rows_in_force(run: Import, version: DataVersion) -> bool:
    # When newer code made them, they are worth publishing: the node moves to that code with them.
    is_same_code = version.package_version == run.node.package_version
    return run.watch is not None and version.digest == run.watch.imported_digest and is_same_code


def _keep_data_in_force(run: Import) -> None:
    watching.note_resaved(run)
    text = note("%(file)s was saved again, but holds the same data.", file=run.file_name)
    finish(run, Outcome.UNCHANGED, text, run.node.current.number if run.node.current else None)


def _yields_to_a_later_choice(run: Import) -> bool:
    return run.watch is not None and run.is_retry and not run.by_editor and run.watch.is_superseded


def _must_be_held(run: Import, plan: Plan, version: DataVersion) -> bool:
    is_in_force = plan.known is not None and plan.known.is_current
    if run.kind not in (Kind.UPLOAD, Kind.FOLDER) or is_in_force or _yields_to_a_later_choice(run):
        return False
    return run.node.would_hold(is_suspicious=version.suspicion is not None)


def _hold(run: Import, version: DataVersion, cause: Note | None = None) -> None:
    node = run.node
    pointer.pass_over_held_versions(node, only_initial=run.kind == Kind.UPDATE)
    version.review = Review.WAITING
    _save(run, version)
    watching.note_imported(run, version)
    pointer.prune(node)
    message = Note.join([cause, version.why_held()])
    subject = note("Version %(number)s of %(node)s awaits your review", number=version.number, node=node)
    node.notify_editors("node.version_held", subject, message)
    revision.move()
    finish(run, Outcome.HELD, message, version.number)


def _save(run: Import, version: DataVersion) -> None:
    node = run.node
    node.last_number += 1
    node.save()
    version.node, version.number, version.imported_by_id = node, node.last_number, run.user_id
    version.save()
    description = note(
        "Imported %(file)s as version %(number)s, with %(package)s.",
        file=version.file_name,
        number=version.number,
        package=version.package_version,
    )
    audit.record("node.imported", actor=run.actor, subject=node, description=description)


def _make_current(run: Import, version: DataVersion) -> None:
    node = run.node
    pointer.point_to(node, version)
    if run.kind != Kind.UPDATE:
        pointer.pass_over_held_versions(node)
    if run.kind in (Kind.UPLOAD, Kind.RESTORE):
        watching.note_other_data_chosen(node, by_editor=run.by_editor)
    watching.note_imported(run, version)
    if run.package:
        updates.retry_folder_file(node)
    description = note("Version %(number)s became current.", number=version.number)
    audit.record("node.made_current", actor=run.actor, subject=node, description=description)
    pointer.prune(node)

"""What becomes of a finished build. This runs in the one transaction that also moves the pointer."""

from apps.core import audit, revision
from apps.core.notes import Note, note
from apps.datasets import changes, outcomes, pointer, schedule, updates, watching
from apps.datasets.building import Build, Built, cannot_read
from apps.datasets.models import DataVersion, Import, Outcome, Review
from apps.datasets.outcomes import finish
from apps.datasets.pins import pin_of
from apps.datasets.plans import Plan, Recipe
from hns import report

Kind = Import.Kind


def publish(run: Import, plan: Plan, build: Build) -> None:
    run.file_id, run.file_name, run.tried_with, run.log = plan.lead.sha256, plan.lead.name, plan.signature, build.log
    if build.result is None:
        run.problems = build.failures[-1][1].problems
        outcomes.fail(run, plan, _failure_message(build))
    else:
        whole, recipe = build.result.version.report, build.result.recipe
        # Its writer may have no right to the other files.
        own = report.about(whole, recipe.new_kinds) if recipe.has_other_files else whole
        run.report = own | {"new_doubts": build.result.told.doubts}
        _use(run, plan, build, build.result)
    outcomes.share_outcome(run, plan)


def _use(run: Import, plan: Plan, build: Build, built: Built) -> None:
    version = built.version
    if plan.missing:
        return _wait_for_other_files(run, plan)
    if run.kind == Kind.TRIAL:
        run.trial_data, run.trial_pin = version.data, pin_of(version, built.recipe.files)
        text = note("%(file)s is imported for this test alone.", file=run.file_name)
        return finish(run, Outcome.IMPORTED, Note.join([text, version.summary, version.suspicion]))
    if (build.has_previous_rows or _has_the_rows_in_force(run, version)) and not _needs_a_second_look(run, version):
        return _keep_data_in_force(run)
    version.effective_at = plan.effective_at
    if build.is_fallback:
        return _replace_initial_data(run, built, cannot_read(version.package_version, plan.lead))
    if _must_be_held(run, plan, version):
        if run.node.current is None and run.file_kind and not plan.effective_at:
            # So that the next file of another kind finds a whole set.
            _keep_waiting(run, plan)
        return _hold(run, built)
    if plan.effective_at:
        return _schedule(run, built)
    if plan.known:
        return _reinstate(run, plan.known, built.recipe)

    _save(run, built)
    if _yields_to_a_later_choice(run):
        watching.note_imported(run, version)
        text = note(
            "%(file)s is imported as version %(number)s. The data chosen since it failed stays current.",
            file=run.file_name,
            number=version.number,
        )
        return finish(run, Outcome.IMPORTED, text, version.number)

    _make_current(run, version, built.recipe)
    if build.failures:
        latest, failure = build.failures[0]
        updates.record_failed_update(run.node, latest, Note.verbatim(failure.message))
    elif plan.obstacle:
        updates.record_failed_update(run.node, *plan.obstacle)
    return finish(run, Outcome.IMPORTED, Note.join([_now_current(built), outcomes.still_blocked(run)]), version.number)


def _schedule(run: Import, built: Built) -> None:
    version = built.version
    version.review = Review.SCHEDULED
    _save(run, built)
    if former := run.scheduled:
        run.node.versions.filter(pk=former.pk).update(review=Review.REBUILT)
        run.node.versions.filter(pk=version.pk).update(imported_at=former.imported_at, imported_by=former.imported_by)
    audit.record("node.version_scheduled", actor=run.actor, subject=run.node, description=version.when_in_force())
    schedule.refresh(node=run.node)
    pointer.prune(run.node)
    revision.move(run.node.pipeline.slug)
    message = Note.join([version.when_in_force(), built.told.summary, built.told.suspicion])
    finish(run, Outcome.SCHEDULED, message, version.number)
    schedule.bring_due(node=run.node_id)


def _wait_for_other_files(run: Import, plan: Plan) -> None:
    if run.kind != Kind.TRIAL:
        _keep_waiting(run, plan)
        watching.note_waiting(run)
        updates.retry_other_kinds(run.node, [file.kind for file in plan.brought])
    kept = note("%(file)s is in order, and will serve once there is a file of each kind.", file=run.file_name)
    finish(run, Outcome.INCOMPLETE, Note.join([kept, plan.missing]))


def _keep_waiting(run: Import, plan: Plan) -> None:
    for file in plan.brought:
        values = {"file_id": file.sha256, "name": file.name, "origin": file.origin}
        run.node.files.update_or_create(version=None, kind=file.kind, defaults=values)
        description = note("Kept %(file)s until the other files are in.", file=file.name)
        audit.record("node.file_kept", actor=run.actor, subject=run.node, description=description)
    revision.move(run.node.pipeline.slug)


def _replace_initial_data(run: Import, built: Built, cause: Note) -> None:
    """The new code cannot read the initial file in force. Its own is other data, and is treated like any new file."""
    version = built.version
    run.file_id, run.file_name = version.file_id, version.file_name
    if run.node.would_hold(is_suspicious=version.suspicion is not None):
        # Until an editor makes it current, the node stays on its former code, and must not try again by itself.
        updates.record_failed_update(run.node, version.package_version, cause, notifies=False)
        return _hold(run, built, cause)
    _save(run, built)
    _pass_over_rivals(run, built.recipe)
    _make_current(run, version, built.recipe)
    message = Note.join([cause, _now_current(built)])
    run.node.notify_editors("node.data_replaced", note("The data of %(node)s was replaced", node=run.node), message)
    return finish(run, Outcome.IMPORTED, message, version.number)


def _now_current(built: Built) -> Note:
    version = built.version
    headline = note(
        "%(file)s is imported: version %(number)s is now current.", file=version.file_name, number=version.number
    )
    return Note.join([headline, built.told.summary, built.told.suspicion])


def _reinstate(run: Import, version: DataVersion, recipe: Recipe) -> None:
    if _yields_to_a_later_choice(run):
        watching.note_imported(run, version)
        return finish(run, Outcome.UNCHANGED, note("The data chosen since the file failed stays current."))
    _make_current(run, version, recipe)
    text = note(
        "%(file)s has the content of version %(number)s, which is current again.",
        file=run.file_name,
        number=version.number,
    )
    return finish(run, Outcome.REINSTATED, Note.join([text, outcomes.still_blocked(run)]), version.number)


def _failure_message(build: Build) -> Note:
    """The running version's message, and the newer version's too: the file may have been written for either."""
    (newest, first), (_, last) = build.failures[0], build.failures[-1]
    if first.message == last.message:
        return Note.verbatim(last.message)
    newer = note("With %(version)s, which the node is moving to: %(message)s", version=newest, message=first.message)
    return Note.join([Note.verbatim(last.message), newer], "\n\n")


def _has_the_rows_in_force(run: Import, version: DataVersion) -> bool:
    # When newer code made them, they are worth publishing: the node moves to that code with them.
    is_same_code = version.package_version == run.node.package_version
    return run.watch is not None and version.digest == run.watch.imported_digest and is_same_code


def _needs_a_second_look(run: Import, version: DataVersion) -> bool:
    """The folder's file gives the same rows as before, but may have gained a column or a footnote that matters."""
    assert run.watch is not None
    last = run.node.versions.filter(files__file=run.watch.imported_sha256).first()
    is_doubtful = last is not None and bool(changes.doubts_since(last, version))
    return is_doubtful and version.suspicion is not None and run.node.would_hold(is_suspicious=True)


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


def _hold(run: Import, built: Built, cause: Note | None = None) -> None:
    node, version = run.node, built.version
    if version.effective_at is None:
        _pass_over_rivals(run, built.recipe)
    version.review = Review.WAITING
    _save(run, built)
    watching.note_imported(run, version)
    pointer.prune(node)
    subject = note("Version %(number)s of %(node)s awaits your review", number=version.number, node=node)
    node.notify_editors("node.version_held", subject, Note.join([cause, version.why_held()]))
    revision.move(node.pipeline.slug)
    finish(run, Outcome.HELD, Note.join([cause, version.why_held(built.told)]), version.number)


def _pass_over_rivals(run: Import, recipe: Recipe) -> None:
    held = pointer.held_versions(run.node, recipe.new_kinds)
    (held.filter(is_initial=True) if run.kind == Kind.UPDATE else held).update(review=Review.PASSED_OVER)


def _save(run: Import, built: Built) -> None:
    node, version = run.node, built.version
    node.last_number += 1
    node.save()
    version.node, version.number, version.imported_by_id = node, node.last_number, run.user_id
    version.save()
    version.add_files(built.recipe.files, new_kinds=built.recipe.new_kinds)
    description = note(
        "Imported %(file)s as version %(number)s, with %(package)s.",
        file=", ".join(file.name for file in built.recipe.new_files) or version.file_name,
        number=version.number,
        package=version.package_version,
    )
    audit.record("node.imported", actor=run.actor, subject=node, description=description)


def _make_current(run: Import, version: DataVersion, recipe: Recipe) -> None:
    node = run.node
    pointer.point_to(node, version)
    if run.kind == Kind.RESTORE:
        for held in pointer.held_versions(node, recipe.new_kinds):
            if all(version.has_file(file.file_id) for file in held.files.filter(is_new=True)):
                node.versions.filter(pk=held.pk).update(review=Review.REBUILT)
    if run.kind != Kind.UPDATE:
        _pass_over_rivals(run, recipe)
    if run.kind in (Kind.UPLOAD, Kind.RESTORE):
        watching.note_other_data_chosen(node, recipe.new_kinds, by_editor=run.by_editor)
    watching.note_imported(run, version)
    watching.note_in_force(version)
    if run.package:
        updates.retry_folder_files(node)
    elif recipe.new_files:
        updates.retry_other_kinds(node, recipe.new_kinds)
    description = note("Version %(number)s became current.", number=version.number)
    audit.record("node.made_current", actor=run.actor, subject=node, description=description)
    pointer.prune(node)

"""What every launch does before anything answers: it checks the folders, takes the attachments, and pins the data."""

import math
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist

from apps.core import files, leases, revision
from apps.core.errors import TooMany
from apps.core.notes import Note, note
from apps.datasets import checking
from apps.datasets.models import Check, Import, Node, Outcome, Watch
from apps.datasets.notices import check_notice
from apps.jobs import deliveries
from apps.jobs.ending import Stopped
from apps.jobs.models import Attachment, Job, Step
from apps.pipelines.snapshot import Snapshot, take_snapshot
from apps.sandbox.documents import read_document
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def prepare(job: Job, *, reads_documents: bool) -> Snapshot:
    """The pipeline as the job will see it, or Stopped. Done again after a crash, this repeats no import."""
    nodes = list(job.pipeline.nodes.all())
    try:
        _check_folders(job, nodes)
        takers = {each: deliveries.takers(each.name, nodes) for each in job.attachments.all()}
        if job.kind == Job.Kind.CHAT:  # what is given to be analysed is someone else's file, whatever its name
            _import(job, {attachment: own for attachment, own in takers.items() if own}, nodes)
        for attachment, own in takers.items():
            if not job.steps.filter(attachment=attachment).exists():
                _keep_as_document(job, attachment, nodes, is_wanted=reads_documents, is_like_data=bool(own))
        seen, pipeline = revision.number(), take_snapshot(job.pipeline)
    except ObjectDoesNotExist as error:
        raise leases.TryAgain("a node or its source was changed during the launch") from error
    with leases.holding(job):
        if revision.number() != seen:  # a version may have been pruned between being chosen and being held
            pipeline = take_snapshot(job.pipeline)
        job.pins = pipeline.pins() | _trial_pins(job)
        job.save(update_fields=["pins"])
    return pipeline


def pins_in_use() -> list[dict[str, Any]]:
    return list(Job.objects.pending().values_list("pins", flat=True))


def _error_output(node: Node, message: Note) -> Stopped:
    if node.on_error == Node.OnError.FAIL:
        return Stopped(message)
    own_message = node.error_message.strip()
    return Stopped(Note.verbatim(own_message) if own_message else message, Job.Status.REFUSED)


def _check_folders(job: Job, nodes: list[Node]) -> None:
    job.steps.filter(kind=Step.Kind.CHECK).delete()  # those of an attempt that was lost
    # All are asked for first, so that the folders are read side by side.
    checks = [(node, check) for node in nodes for check in checking.request_checks(node)]
    steps = [(node, _follow_check(job, node, check)) for node, check in checks]
    for node, step in steps:
        # Read from the watch, because a failure outlasts a folder that has since become unreadable.
        if blocked := Watch.objects.filter(feed__node=node, is_blocking=True).first():
            raise _error_output(node, blocked.why_blocking())
        if step.outcome == Outcome.UNAVAILABLE:
            raise _error_output(node, step.message)


def _follow_check(job: Job, node: Node, check: Check) -> Step:
    leases.wait(check, math.inf)
    step = Step(job=job, kind=Step.Kind.CHECK, node=node.slug, file_name=check.watch.feed.source_file, run=check.run)
    if check.run is None and check.outcome == Outcome.FAILED:
        step.log = (
            node.imports.filter(watch=check.watch_id, result=Outcome.FAILED).values_list("log", flat=True).first() or ""
        )
    attempt = check.conclusion
    leases.wait(attempt, math.inf)  # imports have their own time limit, and a bounded number of attempts
    step.outcome, step.version_number = attempt.outcome, attempt.version_number
    step.message = check_notice(check.watch, attempt)
    if isinstance(attempt, Import):
        step.log = attempt.log
    step.save()
    return step


def _import(job: Job, wanted: dict[Attachment, list[Node]], nodes: list[Node]) -> None:
    if not wanted:
        return
    try:
        deliveries.hand_in(job, wanted)
    except TooMany as refusal:
        raise Stopped(refusal.reason, Job.Status.REFUSED) from None
    steps = job.steps.filter(kind=Step.Kind.IMPORT)
    for run in Import.objects.filter(pk__in=steps.values("run")):
        leases.wait(run, math.inf)
    if failed := list(steps.filter(outcome__in=[Outcome.FAILED, Outcome.UNAVAILABLE])):
        by_slug = {node.slug: node for node in nodes}
        stops = [_error_output(by_slug[step.node], step.message) for step in failed]
        if job.attachments.count() == 1:
            raise stops[0]
        named = (
            note("%(file)s was not imported. %(cause)s", file=step.file_name, cause=stop.message)
            for step, stop in zip(failed, stops, strict=True)
        )
        raise Stopped(Note.join(named, "\n\n"), stops[0].status)


def _keep_as_document(
    job: Job, attachment: Attachment, nodes: list[Node], *, is_wanted: bool, is_like_data: bool
) -> None:
    name = attachment.name
    step = Step(job=job, kind=Step.Kind.ATTACHMENT, file_name=name, attachment=attachment, outcome=Outcome.REFUSED)
    if is_like_data:
        step.message = note(
            "%(file)s was not read, and the data has not changed. A file of the same type as the pipeline’s data is "
            "never given to the model: save it as a PDF.",
            file=name,
        )
    elif is_wanted:
        _read(attachment, step)
        if _may_be_meant_as_data(job, name, nodes):
            step.message = Note.join([_not_taken(name), _expected_names(job, nodes), step.message])
    else:
        step.message = _not_taken(name)
    with leases.holding(job):
        attachment.save()
        step.save()


def _may_be_meant_as_data(job: Job, name: str, nodes: list[Node]) -> bool:
    """The agent would answer from it as from any document, and its writer believe that everyone now has it."""
    is_table = PurePosixPath(name.strip()).suffix.lower() in TABLES
    return job.kind == Job.Kind.CHAT and is_table and any(node.is_writable_by(job.actor) for node in nodes)


def _not_taken(name: str) -> Note:
    return note("%(file)s was not imported: no node of this pipeline takes such a file.", file=name)


def _expected_names(job: Job, nodes: list[Node]) -> Note:
    open_nodes = [node for node in nodes if node.accepts_attachments]
    if patterns := dict.fromkeys(pattern for node in open_nodes for pattern in node.patterns_for(job.actor)):
        return note("To replace the data, attach a file named like %(patterns)s.", patterns=", ".join(patterns))
    return note("To replace the data, use its upload page.")


def _read(attachment: Attachment, step: Step) -> None:
    name, limit = attachment.name, settings.HNS_MAX_DOCUMENT_CHARACTERS
    try:
        path = files.local_path(attachment.file_id)
        reading = read_document(settings.HNS_SANDBOX, path, name=name, max_characters=limit)
    except SandboxUnavailable:
        raise Stopped(note("%(file)s could not be read: the sandbox is unavailable. Try again.", file=name)) from None
    except ScriptFailed as failure:
        step.message = note("%(file)s was not read. %(cause)s", file=name, cause=failure.message)
        step.log = failure.log
        return
    attachment.text, step.outcome = reading.text, Step.SUCCEEDED
    if reading.blank_pages:
        step.message = note(
            "Pages of %(file)s that hold no text, such as scans, were not read: %(count)s.",
            file=name,
            count=reading.blank_pages,
        )


def _trial_pins(job: Job) -> dict[str, Any]:
    """For each node, the last file that this test has imported."""
    if not job.is_test:
        return {}
    jobs = Job.objects.filter(conversation=job.conversation_id) if job.conversation_id else [job]
    runs = Step.objects.filter(job__in=jobs, kind=Step.Kind.IMPORT).values("run")
    trials = Import.objects.filter(pk__in=runs, trial_pin__isnull=False).select_related("node").order_by("pk")
    return {trial.node.source_key: trial.trial_pin for trial in trials}

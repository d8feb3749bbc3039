"""The one way in which a job ends."""

from typing import Any

from apps.core import leases
from apps.core.notes import Note, note
from apps.datasets.models import Outcome
from apps.jobs import usage
from apps.jobs.models import Job, Step
from apps.jobs.signals import job_ended


class Stopped(Exception):
    """The job ends here, without an answer."""

    def __init__(self, message: Note, status: Job.Status = Job.Status.FAILED) -> None:
        self.message, self.status = message, status


def end(job: Job, status: Job.Status, *, message: Note | None = None, answer: Any = None) -> None:
    """Call this under the lock."""
    job.billed = job.has_reached_a_model
    job.result, job.message, job.answer = status, message, answer
    leases.end(job)
    usage.count_job(job)
    for asked in Job.objects.pending().filter(caller=job):
        cut_short(asked, note("Stopped with the job that asked for it."))
    job_ended.send(Job, job=job)
    if not job.has_started_agent:
        make_way(job)
    leases.pass_turn(Job.objects.filter(batch__isnull=job.batch is None))


def make_way(job: Job) -> None:
    """Call this under the lock once its launch is over: another of its pipeline's may be waiting for that."""
    leases.pass_turn(Job.objects.filter(pipeline=job.pipeline_id, batch=None))


def cut_short(job: Job, message: Note) -> None:
    """End a job that its worker did not finish. A model may have been answering, at a price that nobody saw."""
    job.is_unpriced |= job.has_started_agent
    _tell_of_attachments(job)
    end(job, Job.Status.FAILED, message=message)


def end_restored_jobs() -> None:
    """Those that a backup holds unfinished may have run since, and their tools have acted. A run asks for itself."""
    for job in Job.objects.pending().filter(caller=None).exclude(kind=Job.Kind.SCENARIO):
        cut_short(job, note("It had not ended when the backup was made, and is not run again."))


def _tell_of_attachments(job: Job) -> None:
    """Whoever stops a message would otherwise take it that its files changed nothing."""
    for step in [] if job.is_test else job.steps.filter(kind=Step.Kind.IMPORT, run__isnull=False, run__ended_at=None):
        step.message = note("The import of %(file)s goes on: it may still replace the data.", file=step.file_name)
        step.save()
    if job.kind == Job.Kind.CHAT and not job.steps.exclude(attachment=None).exists():
        for attachment in job.attachments.all():
            untouched = note("%(file)s was neither imported nor read.", file=attachment.name)
            job.steps.create(
                kind=Step.Kind.ATTACHMENT,
                file_name=attachment.name,
                attachment=attachment,
                outcome=Outcome.REFUSED,
                message=untouched,
            )

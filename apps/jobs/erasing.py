"""Taking a deleted conversation's words out of the logs. Who launched what, when, and at what cost, stays."""

from collections.abc import Collection
from typing import Any

from apps.core import revision
from apps.core.notes import note
from apps.jobs import ending
from apps.jobs.models import Job, Step
from apps.pipelines.models import Call


def erase(job: Job) -> None:
    """With the jobs of the sub-pipelines that it asked. Call this under the lock."""
    if not job.has_ended:  # its worker loses the lease, and so can write nothing more
        ending.cut_short(job, note("Its conversation was deleted."))
    job.prompt, job.schema, job.message, job.is_erased = "", None, None, True
    job.answer, job.unverified = None, []
    job.save()
    job.steps.filter(kind__in=[Step.Kind.MODEL, Step.Kind.TOOL]).update(
        arguments=None, result=None, message=None, log=""
    )
    # An import is the node's history as much as the conversation's. The other attachments' steps go with them.
    job.steps.filter(kind=Step.Kind.IMPORT).update(attachment=None)
    job.attachments.all().delete()
    _erase_calls(job)
    for asked in job.sub_jobs.all():
        erase(asked)


def erase_late_calls(sessions: Collection[str], **details: Any) -> None:
    """A call that was under way at the deletion reaches the log after it."""
    if ids := [int(session) for session in sessions if session.isdecimal()]:
        with revision.locked():
            for job in Job.objects.filter(pk__in=ids, is_erased=True):
                _erase_calls(job)


def _erase_calls(job: Job) -> None:
    # By pipeline and date first, which is how the log is indexed.
    Call.objects.filter(pipeline=job.pipeline_id, at__gte=job.created_at, session=str(job.pk)).erase()

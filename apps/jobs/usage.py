"""Adding up what each pipeline uses."""

from decimal import Decimal

from django.db.models import F
from django.utils import timezone

from apps.core import revision
from apps.core.notes import Note
from apps.jobs.models import Job, Usage


def count_job(job: Job) -> None:
    """Call this once, in the transaction that ends the job."""
    _add(
        job.pipeline_id,
        jobs=1,
        billed_jobs=int(job.billed),
        failed_jobs=int(job.result == Job.Status.FAILED),
        refused_jobs=int(job.result == Job.Status.REFUSED),
        unpriced_jobs=int(job.is_unpriced),
        input_tokens=job.input_tokens,
        output_tokens=job.output_tokens,
        known_cost=job.known_cost,
    )


def count_later(
    pipeline_id: int, job_id: int | None, *, cost: Decimal | None, input_tokens: int = 0, output_tokens: int = 0
) -> None:
    """For work that goes on once its job has ended, and may outlive it: a scenario's run. Call this under the lock."""
    amounts: dict[str, int | Decimal] = {"input_tokens": input_tokens, "output_tokens": output_tokens}
    amounts["known_cost"] = cost or Decimal(0)
    # A job that is no longer kept was billed in its time.
    job = Job.objects.filter(pk=job_id or 0).first() or Job(billed=True)
    is_newly_unpriced = cost is None and not job.is_unpriced
    _add(pipeline_id, billed_jobs=int(not job.billed), unpriced_jobs=int(is_newly_unpriced), **amounts)
    totals = {name: F(name) + amount for name, amount in amounts.items()}
    Job.objects.filter(pk=job_id or 0).update(billed=True, is_unpriced=job.is_unpriced or cost is None, **totals)


def count_later_failure(pipeline_id: int, job_id: int | None, reason: Note) -> None:
    """The job that stands for that work fails with it. Call this under the lock."""
    job = Job.objects.filter(pk=job_id or 0, result=Job.Status.SUCCEEDED)
    _add(pipeline_id, failed_jobs=job.update(result=Job.Status.FAILED, message=reason))


def _add(pipeline_id: int, **amounts: int | Decimal) -> None:
    with revision.locked():
        usage, _ = Usage.objects.get_or_create(pipeline_id=pipeline_id, month=timezone.localdate().replace(day=1))
        Usage.objects.filter(pk=usage.pk).update(**{name: F(name) + amount for name, amount in amounts.items()})

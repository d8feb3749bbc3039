"""Runs that come back with a backup, which knows nothing of what they did after it was made."""

from django.utils import timezone

from apps.core.notes import Note, note
from apps.core.notifications import notify
from apps.scenarios.format.document import Document, Located
from apps.scenarios.models import Restore, Review, Run, RunStep

_GO_AHEADS = (Review.Decision.APPROVED, Review.Decision.RESEND)


def mark_unfinished_runs() -> None:
    """Call this under the write lock, once a backup is restored and before any worker starts."""
    for run in Run.objects.unfinished():
        Restore.objects.update_or_create(run=run, defaults={"restored_at": timezone.now()})
        notify(
            "scenario.run_restored",
            users=run.pipeline.people_to_notify(),
            subject=note("%(scenario)s: run %(number)s was restored", scenario=run.scenario.name, number=run.pk),
            message=note(
                "It may have gone on after the backup was made. Look in the other system before you approve a step."
            ),
            path=run.get_absolute_url(),
        )


def why_in_doubt(step: RunStep) -> Note | None:
    """Set until a person has let this step go, or one before it: what follows a step that never left never left."""
    restore = Restore.objects.filter(run=step.run_id).first()
    if restore is None:
        return None
    answers = Review.objects.filter(step__run=step.run_id, decision__in=_GO_AHEADS, decided_at__gte=restore.restored_at)
    if answers.filter(step__key__in=_leading_to(step.located, step.run.release.document)).exists():
        return None
    return note("This run was restored from a backup, and may have done this after the backup was made.")


def _leading_to(located: Located, document: Document) -> set[str]:
    """The step, and all that must have ended before it starts."""
    job, key = located.job, located.step.id
    last = next(at for at, step in enumerate(job.steps) if key in (step.id, step.compensation_step_id))
    needed = [other for other in document.jobs if other.id in document.ancestors[job.id]]
    return {key, *(step.id for step in job.steps[: last + 1]), *(step.id for other in needed for step in other.steps)}

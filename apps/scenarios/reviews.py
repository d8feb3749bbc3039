"""A person's answers to a run: approving an action, or saying what became of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from apps.core import audit, revision
from apps.core.actors import Actor
from apps.core.errors import Forbidden, Refused
from apps.core.notes import Note, note
from apps.pipelines.readers import WITHHELD, Reader
from apps.scenarios.engine.progress import Progress, progressing
from apps.scenarios.format.faults import Faulty
from apps.scenarios.models import Review, RunStep
from apps.scenarios.runs import require_storable

Decision = Review.Decision

OUTCOMES = (Decision.DONE, Decision.RESEND, Decision.FAILED)


def approve(*, actor: Actor, review: Review, sha256: str, comment: str = "") -> Review:
    """`sha256` is that of the action that the person was shown: this step of this run, with its version and values."""
    with _deciding(actor, review, Decision.APPROVED, comment) as (progress, step):
        if not sha256 == review.sha256 == step.action_sha256():
            raise Refused(note("This approval is for another action or another version."), field="sha256")
        progress.queue(step)
    return review


def reject(*, actor: Actor, review: Review, comment: str = "") -> Review:
    with _deciding(actor, review, Decision.REJECTED, comment) as (progress, step):
        reason = Note.join(
            [note("Rejected by %(name)s.", name=actor.name), Note.verbatim(comment) if comment else None]
        )
        progress.fail(step, reason, is_rejected=True)
    return review


def resolve(*, actor: Actor, review: Review, outcome: str, output: Any = None, comment: str = "") -> Review:
    """Say what became of a call that was never answered. If it happened, `output` stands for the lost answer."""
    assert outcome in OUTCOMES
    with _deciding(actor, review, Decision(outcome), comment) as (progress, step):
        step.is_in_doubt = False
        if outcome == Decision.DONE:
            progress.succeed(step, _checked_output(step, output))
        elif outcome == Decision.RESEND:
            progress.queue(step)
        else:
            progress.fail(step, note("%(name)s found that it had not happened.", name=actor.name))
    return review


def _checked_output(step: RunStep, output: Any) -> Any:
    require_storable(output, field="output")
    try:
        return step.spec.output_schema.check(output or {}, is_open=True) if step.spec.output_schema else output
    except Faulty as faulty:
        raise Faulty(faulty.faults, field="output") from None


@contextmanager
def _deciding(actor: Actor, review: Review, decision: Decision, comment: str) -> Iterator[tuple[Progress, RunStep]]:
    with revision.locked(), progressing(review.step.run_id) as progress:
        progress.run.pipeline.require_editor(actor)
        # Turning an action down takes no knowledge of its values.
        if decision != Decision.REJECTED and not progress.steps[review.step.key].is_readable_by(Reader(actor)):
            raise Forbidden(WITHHELD)
        review.refresh_from_db()
        if review.decision:
            raise Refused(note("This question is closed: it was answered, or its run has stopped."))
        if (review.kind == Review.Kind.OUTCOME) != (decision in OUTCOMES):
            raise Refused(note("An approval is approved or rejected, and an unknown outcome is resolved."))
        review.decision, review.comment = decision, comment
        review.decided_by, review.decided_at = actor.name, timezone.now()
        review.save()
        yield progress, progress.steps[review.step.key]
        description = note(
            "%(step)s: %(decision)s (%(sha256)s).", step=review.step, decision=decision, sha256=review.sha256
        )
        audit.record(f"run.review_{decision}", actor=actor, subject=progress.run, description=description)

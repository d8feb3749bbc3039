"""Telling the editors that a run needs them. The action itself is on the run's page, and is not put in an e-mail."""

from apps.core.actors import Actor
from apps.core.notes import Note, note
from apps.core.notifications import notify, notify_administrators
from apps.pipelines.readers import Reader
from apps.scenarios.models import Review, RunStep


def tell_of_review(review: Review) -> None:
    step = review.step
    if review.kind == Review.Kind.APPROVAL:
        subject = note("%(scenario)s: “%(step)s” awaits approval", **_names(step))
        message = note(
            "Run %(number)s, started by %(name)s, waits for you.", number=step.run_id, name=step.run.started_by
        )
    else:
        subject = note("%(scenario)s: the outcome of “%(step)s” is unknown", **_names(step))
        message = Note.join([_cause(step), note("Look in the other system, then say whether it happened.")])
    _tell(f"scenario.{review.kind}_needed", step, subject, message)


def tell_of_failed_compensation(step: RunStep) -> None:
    subject = note("%(scenario)s: “%(step)s” failed, so something is not undone", **_names(step))
    message = Note.join([_cause(step), note("Try it again, or undo it by hand in the other system.")])
    _tell("scenario.compensation_failed", step, subject, message)


def _cause(step: RunStep) -> Note | None:
    """A notification may go on to a shared channel, whose readers nobody has checked."""
    return None if step.consulted else step.message


def _names(step: RunStep) -> dict[str, str]:
    return {"scenario": step.run.scenario.name, "step": step.spec.label}


def _tell(event: str, step: RunStep, subject: Note, message: Note) -> None:
    path = step.run.get_absolute_url()
    if users := [user for user in step.run.pipeline.people_to_notify() if step.is_readable_by(Reader(Actor.of(user)))]:
        notify(event, users=users, subject=subject, message=message, path=path)
    else:  # no editor may read the action, and so none can decide on it
        notify_administrators(event, subject=subject, message=message, path=path)

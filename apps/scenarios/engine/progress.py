"""What follows from each event in a run: the next steps, the compensations, the end."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.utils import timezone

from apps.core import leases
from apps.core.notes import Note, note
from apps.jobs import models as jobs
from apps.scenarios import accounting, artifacts, notices
from apps.scenarios.format.document import Job, TerminalState
from apps.scenarios.format.faults import Faulty
from apps.scenarios.format.paths import Unusable, all_hold, paths_in, resolve_all
from apps.scenarios.models import Review, Run, RunStep

Status = RunStep.Status


@contextmanager
def progressing(run_id: int) -> Iterator["Progress"]:
    """Under the lock: read the run, let the caller record what happened, and start whatever follows."""
    progress = Progress(Run.objects.select_related("release", "pipeline", "scenario").get(pk=run_id))
    yield progress
    progress.advance()


def begin(job: jobs.Job, **details: Any) -> None:
    """A run's launch is a job, which checks the folders. The data that it leaves current serves the whole run."""
    if job.kind == jobs.Job.Kind.SCENARIO:
        for run_id in Run.objects.filter(launch=job).values_list("pk", flat=True):
            with progressing(run_id) as progress:
                if progress.run.has_ended:  # cancelled meanwhile
                    accounting.count_end(progress.run)
                elif job.result == jobs.Job.Status.SUCCEEDED:
                    progress.run.pins = job.pins | progress.run.asked_pins
                else:
                    progress.stop(Run.Status(job.result), job.message)


class Progress:
    def __init__(self, run: Run) -> None:
        self.run, self.document = run, run.release.document
        self.steps = {step.key: step for step in run.steps.all()}

    # What can happen to a step

    def queue(self, step: RunStep, *, after: timedelta | None = None) -> None:
        self._mark(step, Status.QUEUED)
        if after:
            step.attempts.create(due_at=timezone.now() + after, sent_at=None)  # the sweeper sends it
        else:
            leases.send(step.attempts.create())

    def ask(self, step: RunStep, kind: Review.Kind) -> None:
        self._mark(step, Status.REVIEW if kind == Review.Kind.APPROVAL else Status.UNSURE)
        notices.tell_of_review(step.reviews.create(kind=kind, sha256=step.action_sha256()))

    def succeed(self, step: RunStep, output: Any) -> None:
        step.output, step.message, step.is_in_doubt = output, None, False
        step.rank = 1 + max(other.rank or 0 for other in self.steps.values())
        self._mark(step, Status.SUCCEEDED)
        if step.located.is_compensation:
            return None
        if self._belies_a_check(step):
            changed = note(
                "The result of “%(step)s” has changed since it was checked. Ask again.", step=step.spec.label
            )
            return self.stop(Run.Status.FAILED, changed)
        # From here on a fault fails the run, and not the step: it has had its effect, and must be undone.
        try:
            if schema := step.spec.output_schema:
                step.output = schema.check(output, is_open=True)
                step.save()
            for state in self.document.terminal_states:
                if state.after == step.key and all_hold(state.when, self._data()):
                    return self.stop(Run.Status(state.status), _description(state), state)
        except (Faulty, Unusable) as error:
            cause = note("The output of %(step)s cannot be used. %(cause)s", step=step.spec.label, cause=error.reason)
            self.stop(Run.Status.FAILED, cause)

    def _belies_a_check(self, step: RunStep) -> bool:
        """Once the run has acted, a change may be its own doing."""
        differs = any(step.repeats(each) and each.differs_from(step.output) for each in self.run.get_checks())
        return differs and not any(other.has_effect for other in self.steps.values())

    def fail(self, step: RunStep, reason: Note, *, is_rejected: bool = False) -> None:
        """A step that may have had its effect does not fail: only a person can tell whether to undo it."""
        step.message = reason
        if step.is_in_doubt:
            return self.ask(step, Review.Kind.OUTCOME)
        self._mark(step, Status.REJECTED if is_rejected else Status.FAILED)
        if step.located.is_compensation:
            notices.tell_of_failed_compensation(step)
        else:
            cause = note("%(where)s: %(cause)s", where=step.spec.label, cause=reason)
            self.stop(
                Run.Status.REJECTED if is_rejected else Run.Status.FAILED,
                cause,
                failed_step="" if is_rejected else step.key,
            )

    def stop(
        self, ending: Run.Status, reason: Note | None, state: TerminalState | None = None, *, failed_step: str = ""
    ) -> None:
        """The first reason to stop stands, except that a success gives way to a failure still under way."""
        run = self.run
        if not run.ending or (run.ending == Run.Status.SUCCEEDED and ending != Run.Status.SUCCEEDED):
            state = state or self.document.ordinary_end(ending)
            run.ending, run.message, run.state = ending, reason, state.id if state else ""
            run.failed_step = failed_step

    # What follows

    def advance(self) -> None:
        run = self.run
        if run.has_ended:
            return None
        if run.pins is not None and not run.ending:
            self._go_forward()
        if run.ending and self._halt() and self._conclude():
            return self._end()
        if any(step.status in (Status.REVIEW, Status.UNSURE) for step in self.steps.values()):
            run.status = Run.Status.WAITING
        elif run.ending not in ("", Run.Status.SUCCEEDED):
            run.status = Run.Status.COMPENSATING
        else:
            run.status = Run.Status.QUEUED if run.pins is None else Run.Status.RUNNING
        run.save()

    def _go_forward(self) -> None:
        ended: set[str] = set()
        for job in (job for stage in self.document.stages for job in stage):
            if not self.run.ending and ended.issuperset(job.needs) and self._work_on(job):
                ended.add(job.id)
        if len(ended) == len(self.document.jobs):
            self.stop(Run.Status.SUCCEEDED, None)

    def _work_on(self, job: Job) -> bool:
        """Start its next step, and tell whether it has ended."""
        steps = [self.steps[step.id] for step in job.steps]
        try:
            if steps[0].status == Status.PENDING and not all_hold(job.when, self._data()):
                for step in steps:
                    self._mark(step, Status.SKIPPED)
        except Unusable as unusable:
            self.fail(steps[0], unusable.reason)
        return all(self._start(step) in RunStep.PASSED for step in steps)

    def _start(self, step: RunStep) -> str:
        if step.status == Status.PENDING:
            try:
                if all_hold(step.spec.when, data := self._data()):
                    # Fixed once and for all: every attempt sends these, and they are what a person approves.
                    step.arguments, step.started_at = resolve_all(step.spec.inputs, data), timezone.now()
                    step.consulted = sorted(self._consulted_for(step))
                    self.queue(step)
                else:
                    self._mark(step, Status.SKIPPED)
            except Unusable as unusable:
                self.fail(step, unusable.reason)
        return step.status

    def _consulted_for(self, step: RunStep) -> set[int]:
        """What lies behind the values that it is given."""
        consulted: set[int] = set()
        for use in (use for value in step.spec.inputs.values() for use in paths_in(value, ())):
            match use.path.split("."):
                case ["input", *_]:
                    consulted.update(self.run.input_consulted)
                case ["steps", key, *_]:
                    consulted.update(self.steps[key].consulted)
        return consulted

    def _halt(self) -> bool:
        """Call off what has not left, and tell whether all that has left is accounted for."""
        forward = [step for step in self.steps.values() if not step.located.is_compensation]
        for step in forward:
            if step.status in (Status.PENDING, Status.QUEUED, Status.REVIEW) and not step.is_in_doubt:
                step.reviews.open().update(decision=Review.Decision.WITHDRAWN, decided_at=timezone.now())
                for attempt in step.attempts.pending():
                    leases.end(attempt)
                self._mark(step, Status.CANCELLED)
        return not any(step.status in RunStep.ACTIVE for step in forward)

    def _conclude(self) -> bool:
        """Give the output, or else undo one step at a time, the last done first. Tell whether that is over."""
        if self.run.ending == Run.Status.SUCCEEDED and self._give_output():
            return True
        done = sorted((step for step in self.steps.values() if step.rank), key=lambda step: -(step.rank or 0))
        undoing = [self.steps[key] for step in done if (key := step.spec.compensation_step_id)]
        return all(self._start(step) not in RunStep.ACTIVE for step in undoing)

    def _give_output(self) -> bool:
        state = next((state for state in self.document.terminal_states if state.id == self.run.state), None)
        schema = self.document.output_schema
        try:
            output = resolve_all(state.output if state else {}, self._data())
            self.run.output = schema.check(output) if schema else output
        except (Faulty, Unusable) as error:
            self.stop(Run.Status.FAILED, note("The run's output cannot be made. %(cause)s", cause=error.reason))
            return False
        return True

    def _end(self) -> None:
        run = self.run
        for step in self.steps.values():
            if step.status == Status.PENDING:
                self._mark(step, Status.CANCELLED)
        run.status, run.ended_at = run.ending, timezone.now()
        run.needs_repair = bool(self.failed_compensations())
        run.save()
        accounting.count_end(run)
        if not run.needs_repair:
            artifacts.keep_what_is_asked(run)

    def failed_compensations(self) -> list[RunStep]:
        return [step for step in self.steps.values() if step.located.is_compensation and step.status in RunStep.BROKEN]

    def _mark(self, step: RunStep, status: Status) -> None:
        step.status, step.ended_at = status, None if status in RunStep.ACTIVE else timezone.now()
        step.save()

    def _data(self) -> dict[str, Any]:
        return {
            "input": self.run.input,
            "run": {"id": self.run.pk, "user": self.run.started_by},
            "steps": {key: step.output for key, step in self.steps.items() if step.status == Status.SUCCEEDED},
        }


def _description(state: TerminalState) -> Note | None:
    return Note.verbatim(state.description) if state.description else None

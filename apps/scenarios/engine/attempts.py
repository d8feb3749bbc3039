"""A worker's turn. It may die at any line: what it is about to do is on record before it does it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from apps.agents.runs import Event
from apps.core import leases
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.scenarios import accounting
from apps.scenarios.engine import restores
from apps.scenarios.engine.actions import Action, Failure, Success, action_for
from apps.scenarios.engine.progress import Progress, progressing
from apps.scenarios.models import Attempt, Review, RunStep


def perform(attempt: Attempt) -> None:
    try:
        action = action_for(attempt.step)
    except Refused as refusal:
        with _recording(attempt) as (progress, step):
            leases.end(attempt)
            _doubt_if_lost(step)
            return progress.fail(step, refusal.reason)
    with _recording(attempt) as (progress, step):
        if not _may_leave(progress, step, action):
            return leases.end(attempt)
    outcome = action.carry_out(partial(_count, attempt))
    with _recording(attempt) as (progress, step):
        leases.end(attempt)
        step.consulted = sorted(action.context.consulted)
        _settle(progress, step, outcome)


def give_up(attempt: Attempt) -> None:
    leases.end(attempt)
    with progressing(attempt.step.run_id) as progress:
        _doubt_if_lost(step := progress.steps[attempt.step.key])
        progress.fail(step, note("Its worker was lost several times."))


@contextmanager
def _recording(attempt: Attempt) -> Iterator[tuple[Progress, RunStep]]:
    with leases.holding(attempt), progressing(attempt.step.run_id) as progress:
        yield progress, progress.steps[attempt.step.key]


def _doubt_if_lost(step: RunStep) -> None:
    step.is_in_doubt |= step.status == RunStep.Status.RUNNING and step.has_effect


def _may_leave(progress: Progress, step: RunStep, action: Action) -> bool:
    """Record that the call is leaving, or else what stands in its way."""
    _doubt_if_lost(step)
    is_new_try = step.status != RunStep.Status.RUNNING
    # Even with a key, which the other system may have forgotten since.
    if action.has_effect and (reason := restores.why_in_doubt(step)):
        step.is_in_doubt = step.has_effect = True
        progress.fail(step, reason)
    elif step.is_in_doubt and not (step.is_keyed and action.is_keyed):
        progress.fail(step, note("Its worker was lost during the call, which has no idempotency key."))
    elif action.needs_review and not step.is_approved():
        progress.ask(step, Review.Kind.APPROVAL)
    elif (is_new_try or step.spec.prompt) and not _can_pay(step):
        progress.fail(step, Note.join([step.message, _over_budget(step)]))
    else:
        if is_new_try:
            step.tries += 1
            step.cost += step.spec.price
            if step.spec.price and not action.counts_its_own_cost:
                accounting.count_call(step.run, step.spec.price)
        step.status, step.has_effect, step.is_keyed = RunStep.Status.RUNNING, action.has_effect, action.is_keyed
        step.is_public &= action.is_public
        step.save()
        return True
    return False


def _settle(progress: Progress, step: RunStep, outcome: Success | Failure) -> None:
    if isinstance(outcome, Success):
        step.data_version, step.log = outcome.data_version, step.log + outcome.notice
        # A model's answer is priced only once it has been given.
        if step.cost > step.spec.budget:
            return progress.fail(step, _over_budget(step))
        return progress.succeed(step, outcome.output)
    step.message, step.log = outcome.reason, step.log + (outcome.log and f"{outcome.log}\n")
    step.is_in_doubt |= step.has_effect and outcome.may_have_acted
    retry = step.spec.retry
    if outcome.may_pass and step.tries < retry.max_attempts and (step.is_keyed or not step.is_in_doubt):
        return progress.queue(step, after=timedelta(seconds=retry.backoff_seconds * 2 ** (step.tries - 1)))
    return progress.fail(step, outcome.reason)


def _can_pay(step: RunStep) -> bool:
    return step.cost < step.spec.budget if step.spec.prompt else step.cost + step.spec.price <= step.spec.budget


def _over_budget(step: RunStep) -> Note:
    return note("It has used up its budget of %(limit)s USD.", limit=step.spec.budget)


def _count(attempt: Attempt, event: Event) -> None:
    """An agent's spending is written as it goes, so that a lost worker does not give the budget back."""
    line = " ".join(filter(None, [event.kind, event.name, str(event.error or ""), event.log]))
    with leases.holding(attempt):
        step = RunStep.objects.get(attempts=attempt)
        step.log += f"{line}\n"
        step.cost += event.cost or 0
        step.is_unpriced |= event.is_unpriced
        step.save()
        accounting.count_event(step.run, event)

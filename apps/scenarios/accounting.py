"""A run in its pipeline's jobs and usage. Its launch is the job that stands for it. Call these under the lock."""

from decimal import Decimal

from apps.agents.runs import Event
from apps.core.notes import note
from apps.jobs import usage
from apps.scenarios.models import Run


def count_call(run: Run, price: Decimal) -> None:
    usage.count_later(run.pipeline_id, run.launch_id, cost=price)


def count_event(run: Run, event: Event) -> None:
    if event.is_unpriced or event.cost or event.input_tokens:
        cost = None if event.is_unpriced else event.cost or Decimal(0)
        tokens = {"input_tokens": event.input_tokens, "output_tokens": event.output_tokens}
        usage.count_later(run.pipeline_id, run.launch_id, cost=cost, **tokens)


def count_end(run: Run) -> None:
    # Not the run's own message, which some who read the job may not.
    reasons = {
        Run.Status.REJECTED: note("Its run, number %(number)s, was rejected.", number=run.pk),
        Run.Status.CANCELLED: note("Its run, number %(number)s, was cancelled.", number=run.pk),
        Run.Status.FAILED: note("Its run, number %(number)s, failed.", number=run.pk),
    }
    if reason := reasons.get(Run.Status(run.status)):
        usage.count_later_failure(run.pipeline_id, run.launch_id, reason)

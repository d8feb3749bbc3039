"""What pages show of a job: `{% load chat %}`. These take a job from `Job.seen_by`."""

from decimal import Decimal

from django import template
from django.template.defaultfilters import floatformat
from django.utils.translation import gettext as _

from apps.console.agents.drafts import seal_of
from apps.console.chat.markdown import render_markdown
from apps.console.chat.workbook import titled_answer
from apps.datasets.models import Outcome
from apps.jobs.models import Job, Step

register = template.Library()
register.filter("markdown", render_markdown)
register.filter("draft_seal", seal_of)
register.filter("titled_answer", titled_answer)

SMALLEST_COST = Decimal("0.0001")


@register.filter
def notices(job: Job) -> list[Step]:
    """Without what stopped the job: the job's message says that, or the node's own words replace it."""
    steps = (step for step in job.trace if step.is_notice and not _has_stopped(job, step))
    return [step for step in steps if str(step.message) not in str(job.message or "")]


def _has_stopped(job: Job, step: Step) -> bool:
    # An import that fails after Stop is not what stopped the job, and must still be told.
    may_have = job.status == Job.Status.REFUSED or (job.message is not None and step.kind == Step.Kind.CHECK)
    return may_have and step.outcome in (Outcome.FAILED, Outcome.UNAVAILABLE)


@register.filter
def is_changing(job: Job) -> bool:
    """An import may outlast its job."""
    return not job.has_ended or any(step.outcome == Outcome.QUEUED and step.run_id for step in job.trace)


@register.filter
def data_warnings(job: Job) -> list[str]:
    """What the tools' receipts said of their data, such as a newer file held for review. A model may not repeat it."""
    said = {str(notice) for notice in job.notices}
    warnings = (step.receipt.get("notice") for step, _alike in tool_calls(job) if step.receipt)
    return [warning for warning in dict.fromkeys(warnings) if warning and warning not in said]


@register.filter
def failed_import(job: Job) -> Step | None:
    steps = job.trace if job.status == Job.Status.FAILED else []
    return next((s for s in steps if s.kind == Step.Kind.IMPORT and s.outcome == Outcome.FAILED and s.run_id), None)


@register.filter
def progress(job: Job) -> str:
    if job.has_started_agent:
        return _("The agent is working…")
    if importing := next((step for step in job.trace if step.outcome == Outcome.QUEUED), None):
        return _("Importing %(file)s…") % {"file": importing.file_name}
    return _("Getting the data ready…") if job.is_running else _("Waiting for its turn…")


@register.filter
def tool_calls(job: Job) -> list[tuple[Step, list[Step]]]:
    """Calls that differ only by their arguments share a source line: the first, and them all."""
    alike: dict[tuple[object, ...], list[Step]] = {}
    for step in job.trace:
        if step.kind == Step.Kind.TOOL:
            alike.setdefault((step.name, step.outcome, str(step.message), step.version_number), []).append(step)
    return [(steps[0], steps) for steps in alike.values()]


@register.filter
def dollars(cost: Decimal | None) -> str:
    if cost is None:
        return _("unknown")
    if 0 < cost < SMALLEST_COST:
        return f"< {dollars(SMALLEST_COST)}"
    return f"{floatformat(cost, '4g' if 0 < cost < 1 else '2g')}\N{NO-BREAK SPACE}USD"

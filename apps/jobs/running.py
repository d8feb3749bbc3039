"""A job, as a worker runs it."""

from django.utils import translation

from apps.agents.actors import WITHDRAWN
from apps.agents.models import Assignment, lead_of
from apps.agents.runs import Run
from apps.core import leases
from apps.core.errors import Forbidden
from apps.core.notes import note
from apps.jobs import answering, ending, launching
from apps.jobs.models import Job


def perform(job: Job) -> None:
    if job.has_started_agent:
        with leases.holding(job):
            return give_up(job)
    try:
        with translation.override(job.language):
            status, message, run = Job.Status.SUCCEEDED, None, _answer(job)
    except ending.Stopped as stop:
        status, message, run = stop.status, stop.message, Run()
    with leases.holding(job):
        job.refresh_from_db(fields=["conversation", "caller"])  # they may have been deleted meanwhile
        job.unverified = run.unverified
        ending.end(job, status, message=message, answer=run.answer)


def give_up(job: Job) -> None:
    if job.has_started_agent:
        message = note("The job was interrupted. It is not run again by itself, because its tools may have acted.")
    else:
        message = note("The job could not run: its worker is unavailable. Try again.")
    ending.cut_short(job, message)


def run_now(job: Job) -> None:
    """Do the job in this thread, unless a worker has it, and refresh it once it has ended.

    This is for work that holds a slot already: if it waited for another, enough such work would leave none.
    """
    while not job.has_ended:
        leases.work_on(Job._meta.label_lower, job.pk)
        leases.wait(job, 1)


def _answer(job: Job) -> Run:
    if (actor := job.actor).user_id is None:
        raise ending.Stopped(WITHDRAWN, Job.Status.REFUSED)
    try:
        (job.pipeline.require_editor if job.is_test else job.pipeline.require_member)(actor)
        lead, is_for_scenario = _answering_agent(job), job.kind == Job.Kind.SCENARIO
        pipeline = launching.prepare(job, reads_documents=is_for_scenario or lead is not None)
    except Forbidden:
        # By name, since editors read it too.
        reason = note("%(name)s no longer has access to this pipeline.", name=actor.name)
        raise ending.Stopped(reason, Job.Status.REFUSED) from None
    if is_for_scenario:
        return Run()
    return answering.answer(job, pipeline, lead) if lead else Run(answering.briefing(job, pipeline))


def _answering_agent(job: Job) -> Assignment | None:
    if not job.agent:
        return lead_of(job.pipeline, with_drafts=job.is_test)
    if (chosen := job.pipeline.assignments.filter(agent__key=job.agent).first()) is None:
        raise ending.Stopped(note("The agent %(agent)s has left the pipeline.", agent=job.agent))
    return chosen

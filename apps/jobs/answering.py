"""A job's answer: its agent's or, for a pipeline that has none, what another product's agent would need."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

from django.conf import settings

from apps.agents.definitions import version_to_run
from apps.agents.models import Assignment
from apps.agents.running import run_agent
from apps.agents.runs import Event, Exchange, Run, Task
from apps.core import leases
from apps.core.notes import Note, note
from apps.datasets.models import Outcome
from apps.jobs import turns
from apps.jobs.ending import Stopped, make_way
from apps.jobs.figures.sources import find_unverified
from apps.jobs.models import Job, Step
from apps.pipelines.models import Door
from apps.pipelines.snapshot import Snapshot
from apps.pipelines.sources import CallContext

# For the model, and so not translated.
FORGOTTEN = "The start of this conversation was too long to be kept. Say so if the user refers to it."


def briefing(job: Job, pipeline: Snapshot) -> dict[str, Any]:
    if job.kind == Job.Kind.EXTRACTION:
        raise Stopped(note("This pipeline has no agent to make an extraction. An editor can add one."))
    context = CallContext(job.actor, Door.REST, pins=job.pins)
    return {
        "instructions": pipeline.instructions(context),
        "tools": [asdict(tool) for tool in pipeline.tools(context)],
        "nodes": pipeline.status(context)["nodes"],
        "notices": [str(notice) for notice in job.notices],
    }


def answer(job: Job, pipeline: Snapshot, lead: Assignment) -> Run:
    if job.kind != Job.Kind.CHAT:
        _require_material(job)
    context = CallContext(
        job.actor,
        Door.AGENT,
        allowed_sources=lead.allowed_sources(pipeline, with_drafts=job.is_test),
        pins=job.pins,
        arguments=job.arguments,
        session_id=str(job.pk),
        conversation_id=str(job.conversation_id or ""),
        consulted=_consulted_earlier(job),
    )
    version = version_to_run(lead, with_drafts=job.is_test)
    with leases.holding(job):
        job.has_started_agent = True
        job.save(update_fields=["has_started_agent"])
        make_way(job)
    guidance = turns.consult(job, context)
    _note_consulted(job, context)
    if isinstance(guidance, turns.Reply):
        return Run(guidance.text)
    told = [version.instructions, pipeline.instructions(context), guidance.instructions]
    check = partial(find_unverified, job=job, instructions=told, nodes=pipeline.status(context)["nodes"])
    task, record = replace(_task(job, guidance), find_unverified=check), partial(_record, job, context)
    run = run_agent(version=version, pipeline=job.pipeline, context=context, task=task, on_event=record)
    if run.failure:
        raise Stopped(run.failure)
    return run


def _require_material(job: Job) -> None:
    """A chat can go on without a file. Asked about a document that it never saw, a model would make one up."""
    steps = job.steps.exclude(attachment=None)
    if steps and all(step.outcome == Outcome.REFUSED for step in steps):
        raise Stopped(Note.join(step.message for step in steps))


def _task(job: Job, guidance: turns.Guidance) -> Task:
    history, is_whole = _history(job)
    return Task(
        job.prompt,
        documents=job.documents,
        history=history,
        notices=job.notices,
        output_schema=job.schema,
        max_tokens=job.max_tokens,
        max_cost=job.max_cost,
        with_drafts=job.is_test,
        instructions=guidance.instructions if is_whole else f"{guidance.instructions}\n\n{FORGOTTEN}".strip(),
        tools=guidance.tools,
    )


def _history(job: Job) -> tuple[list[Exchange], bool]:
    """The latest answered messages that fit the limit, and whether those are all of them."""
    exchanges: list[Exchange] = []
    if job.conversation_id is None:
        return exchanges, True
    room = settings.HNS_MAX_HISTORY_CHARACTERS
    answered = Job.objects.filter(conversation=job.conversation_id, kind=Job.Kind.CHAT, result=Job.Status.SUCCEEDED)
    for earlier in answered.prefetch_related("attachments").iterator(chunk_size=20):
        if earlier.text is None:
            continue  # the pipeline had no agent then
        room -= len(earlier.prompt) + len(earlier.text) + sum(len(document.text) for document in earlier.documents)
        if room < 0:
            break
        exchanges.insert(0, Exchange(earlier.prompt, earlier.documents, earlier.text))
    return exchanges, room >= 0


def _consulted_earlier(job: Job) -> set[int]:
    """The agent remembers the conversation's answers, reads those that its message quotes, and may repeat them."""
    jobs = Job.objects.filter(conversation=job.conversation_id) if job.conversation_id else Job.objects.none()
    return set(job.prompt_consulted).union(*jobs.values_list("consulted", flat=True))


def _note_consulted(job: Job, context: CallContext) -> None:
    if (consulted := sorted(context.consulted)) != job.consulted:
        with leases.holding(job):
            job.consulted = consulted
            job.save(update_fields=["consulted"])


def _record(job: Job, context: CallContext, event: Event) -> None:
    """Raises LeaseLost once the job has been stopped or taken away, which ends the agent's run."""
    with leases.holding(job):
        _note_consulted(job, context)
        job.steps.create(
            kind=event.kind,
            outcome=Outcome.FAILED if event.error else Step.SUCCEEDED,
            message=event.error,
            version_number=event.data_version,
            log=event.log,
            agent=event.agent,
            agent_version=event.agent_version,
            name=event.name,
            source=event.source,
            milliseconds=event.milliseconds,
            label=event.label,
            arguments=event.arguments,
            result=event.result,
            receipt=(event.result or {}).get("data"),
            is_public=event.is_public,
            input_tokens=event.input_tokens,
            output_tokens=event.output_tokens,
            cost=event.cost,
        )
        job.input_tokens += event.input_tokens
        job.output_tokens += event.output_tokens
        job.known_cost += event.cost or 0
        job.is_unpriced |= event.is_unpriced
        job.save(update_fields=["input_tokens", "output_tokens", "known_cost", "is_unpriced"])

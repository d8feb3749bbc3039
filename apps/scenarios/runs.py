"""Starting a run, cancelling it, and mending what it could not undo."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from django.conf import settings

from apps.agents.actors import limits_of
from apps.connectors.arguments import check_arguments
from apps.core import audit, revision
from apps.core.actors import Actor
from apps.core.errors import Forbidden, Refused
from apps.core.notes import note
from apps.jobs.models import Job
from apps.jobs.services import launch_job
from apps.pipelines.models import Door
from apps.pipelines.sources import CallContext
from apps.sandbox.config import MB
from apps.scenarios import artifacts
from apps.scenarios.engine.progress import progressing
from apps.scenarios.format.checked import Checked
from apps.scenarios.format.faults import Faulty
from apps.scenarios.format.schemas import Schema
from apps.scenarios.format.text import MAX_DEPTH
from apps.scenarios.models import Release, Run, RunStep, Scenario
from apps.scenarios.validation import obstacles


def start_run(
    *,
    actor: Actor,
    scenario: Scenario,
    input: Mapping[str, Any],
    arguments: Mapping[str, Any] | None = None,
    start_key: str = "",
    conversation_id: str = "",
    is_attached: bool = False,
    consulted: Iterable[int] = (),
    pins: Mapping[str, Any] | None = None,
    checks: Iterable[Checked] = (),
    is_test: bool = False,
) -> Run:
    """Run the current version. The same `start_key` from the same person gives the run that it first started.

    `is_attached` says that the caller is an agent that has been given this scenario, and `consulted` what it has had
    answers from. `pins` is the data that it answers from, which the run then reads too.
    """
    with revision.locked():
        scenario = Scenario.objects.select_related("pipeline", "current").get(pk=scenario.pk)
        pipeline, release = scenario.pipeline, scenario.current
        pipeline.require_member(actor)
        if not (scenario.is_public or is_attached or pipeline.is_editable_by(actor)):
            raise Forbidden(note("This scenario is not offered to the pipeline's members."))
        if start_key and (first := scenario.runs.filter(user__in=actor.user_ids, start_key=start_key).first()):
            if not _is_repeat(first, actor, input, arguments or {}):
                raise Refused(note("This key has already started a run, with another input."), field="idempotency_key")
            return first
        if reason := scenario.why_not_starting():
            raise Refused(reason)
        assert release is not None
        values = _checked_input(release, input)
        # Found out now, rather than after a booking that must then be cancelled.
        if faults := obstacles(pipeline, release.document):
            if pipeline.is_editable_by(actor):
                raise Faulty(faults)
            raise Refused(note("%(name)s cannot run for now. The pipeline's editors can see why.", name=scenario))
        job = launch_job(actor=actor, pipeline=pipeline, kind=Job.Kind.SCENARIO, arguments=arguments or {})
        run = scenario.runs.create(
            pipeline=pipeline,
            release=release,
            user_id=actor.user_id,
            started_by=actor.name,
            limits=limits_of(actor),
            start_key=start_key,
            conversation_id=conversation_id,
            input=values,
            input_consulted=sorted(consulted),
            checks=[asdict(each) for each in checks],
            is_test=is_test,
            asked_pins=dict(pins or {}),
            launch=job,
            arguments=job.arguments,
        )
        RunStep.objects.bulk_create(RunStep(run=run, key=key) for key in release.document.by_id)
        audit.record("run.started", actor=actor, subject=run, description=note("Started %(name)s.", name=release))
    return run


def start_for_tool(
    scenario: Scenario, input: Mapping[str, Any], context: CallContext, checks: Iterable[Checked] = ()
) -> Run:
    """Models repeat themselves. The same call gives the same run while it lasts, or while they answer one message."""
    within = context.idempotency_key or context.session_id
    with revision.locked():
        asking = _asking_job(context)
        for run in scenario.runs.filter(ended_at=None, user__in=context.actor.user_ids).select_related("release"):
            if run.conversation_id == context.conversation_id and _is_repeat(
                run, context.actor, input, context.arguments
            ):
                return run
        return start_run(
            actor=context.actor,
            scenario=scenario,
            input=input,
            arguments=context.arguments,
            start_key=within and hashlib.sha256(json.dumps([within, input], sort_keys=True).encode()).hexdigest(),
            conversation_id=context.conversation_id,
            is_attached=scenario.source_key in (context.allowed_sources or ()),
            consulted=context.consulted,
            pins=context.pins,
            checks=checks,
            is_test=asking is not None and asking.is_test,
        )


def _asking_job(context: CallContext) -> Job | None:
    """It may have been stopped, or its conversation deleted, while the phases were being checked."""
    if context.door != Door.AGENT:
        return None
    job: Job | None = Job.objects.pending().filter(pk=int(context.session_id)).first()
    if job is None:
        raise Refused(note("Stopped with the job that asked for it."))
    return job


def _is_repeat(run: Run, actor: Actor, input: Mapping[str, Any], arguments: Mapping[str, Any]) -> bool:
    try:
        asked = _checked_input(run.release, input), check_arguments(run.pipeline, arguments, actor)
    except Refused:
        return False
    return asked == (run.input, run.arguments)


def _checked_input(release: Release, given: Mapping[str, Any]) -> dict[str, Any]:
    require_storable(given, field="input")
    schema = release.document.input_schema
    if schema is None and given:
        raise Refused(note("This scenario takes no input."), field="input")
    try:
        return dict((schema or Schema(type="object")).check(dict(given)))
    except Faulty as faulty:
        raise Faulty(faulty.faults, field="input") from None


def require_storable(value: Any, *, field: str) -> None:
    limit = settings.HNS_SANDBOX.limits.max_arguments_mb
    try:
        _require_shallow(value, MAX_DEPTH)
        size = len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    except (ValueError, RecursionError):
        raise Refused(note("The arguments are not valid JSON, or are nested too deeply."), field=field) from None
    if size > limit * MB:
        too_large = note("The arguments are larger than %(limit)s MB (HNS_MAX_ARGUMENTS_MB).", limit=limit)
        raise Refused(too_large, field=field)


def _require_shallow(value: Any, depth: int) -> None:
    """Pages lay values out by recursion, and a reviewer must be able to open the run's."""
    if depth < 0:
        raise RecursionError
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _require_shallow(inner, depth - 1)


def cancel_run(*, actor: Actor, run: Run) -> Run:
    """Nothing more starts. What is under way is awaited, and what was done is undone."""
    with revision.locked(), progressing(run.pk) as progress:
        if not Run.objects.visible_to(actor).filter(pk=run.pk).exists():
            raise Forbidden(note("Only an editor, or whoever started this run, can cancel it."))
        if not progress.run.may_be_cancelled:
            raise Refused(note("This run has ended, or is already stopping."))
        reason = note("Cancelled by %(name)s.", name=actor.name)
        progress.stop(Run.Status.CANCELLED, reason)
        audit.record("run.cancelled", actor=actor, subject=run, description=reason)
    return progress.run


def retry_compensations(*, actor: Actor, run: Run) -> Run:
    with revision.locked(), progressing(run.pk) as progress:
        _require_repairable(actor, progress.run)
        for step in progress.failed_compensations():
            step.status, step.tries, step.cost, step.message = RunStep.Status.PENDING, 0, Decimal(0), None
        progress.run.ended_at, progress.run.needs_repair = None, False
        RunStep.objects.bulk_update(progress.steps.values(), ["status", "tries", "cost", "message"])
        description = note("Asked for the failed compensations to be tried again.")
        audit.record("run.compensations_retried", actor=actor, subject=run, description=description)
    return progress.run


def mark_repaired(*, actor: Actor, run: Run) -> Run:
    with revision.locked():
        run.refresh_from_db()
        _require_repairable(actor, run)
        run.needs_repair = False
        run.save()
        artifacts.keep_what_is_asked(run)
        description = note("Dealt with the failed compensations by hand.")
        audit.record("run.repaired", actor=actor, subject=run, description=description)
    return run


def pins_in_use() -> Iterable[Mapping[str, Any]]:
    return (pins or asked for pins, asked in Run.objects.unfinished().values_list("pins", "asked_pins"))


def keep_unfinished(instance: Run, **details: Any) -> None:
    """Whatever is being deleted: gone, the run would leave its effects neither completed nor undone."""
    if not instance.has_ended or instance.needs_repair:
        cause = note(
            "Run %(number)s of %(name)s is unfinished. End it first.", number=instance.pk, name=instance.scenario
        )
        raise Refused(cause)


def _require_repairable(actor: Actor, run: Run) -> None:
    run.pipeline.require_editor(actor)
    if not run.needs_repair:
        raise Refused(note("This run has no failed compensation."))

"""Collecting a scenario's input in a conversation, one phase after the other.

The model only hands values in. Whether a phase is complete is decided here, and no run exists before the last one is.
The words for the model are not translated.
"""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from apps.connectors.errors import CallFailed
from apps.core import loop, revision
from apps.core.errors import Refused
from apps.core.notes import note
from apps.core.snapshots import current_revision
from apps.jobs.models import Conversation, Job
from apps.jobs.turns import Guidance
from apps.pipelines.calls import UnknownTool, call_tool
from apps.pipelines.models import Door
from apps.pipelines.snapshot import get_snapshot
from apps.pipelines.sources import CallContext, ToolError
from apps.scenarios import connectors, runs
from apps.scenarios.format.checked import Checked
from apps.scenarios.format.document import Document, Phase
from apps.scenarios.format.faults import Faulty
from apps.scenarios.format.paths import Unusable, resolve_all
from apps.scenarios.models import Intake, Run, Scenario
from apps.scenarios.quotes import Quotes
from apps.scenarios.reports import report

UNCHANGED = (
    "The run goes on with the values in `recorded`, and cannot be changed. Say that the others were not taken. The "
    "user can cancel it with the button on its card, and another can start once it has ended."
)
CHANGED = (
    "Nothing has started: a result differs from what the user was told. Tell them what has changed, and ask whether to "
    "go on. Call this tool again only once they have agreed, in a later message."
)
AWAITING = "A result has changed. If the user now accepts it, call the tool again to start the run."


@dataclass
class Standing:
    """How far a set of values gets."""

    values: dict[str, Any] = field(default_factory=dict)
    phases_done: int = 0
    missing: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    checks: list[Checked] = field(default_factory=list)
    # By phase, a result that differs from what the user was told, and that they have yet to accept.
    changed: dict[str, Any] = field(default_factory=dict)


async def collect(scenario: Scenario, document: Document, given: Mapping[str, Any], context: CallContext) -> Any:
    """Outside a conversation of ours nothing is remembered, and each call brings all that is known."""
    given = {name: value for name, value in given.items() if value is not None}
    intake = await loop.in_thread(_intake_of, scenario, context)
    if intake and intake.run:
        if await loop.in_thread(_is_about, intake.run, given):
            return {
                "started": False,
                **await loop.in_thread(report, intake.run, context),
                **_not_taken(intake.run, given),
            }
        intake = Intake(conversation_id=intake.conversation_id, scenario=scenario)
    standing = await _assess(scenario, document, _merged(document, intake.values if intake else {}, given), context)
    run, is_repeat = await loop.in_thread(_record, scenario, document, intake, standing, context)
    if run:
        return {"started": not is_repeat, **await loop.in_thread(report, run, context)}
    phase = document.phases[min(standing.phases_done, len(document.phases) - 1)]
    details = {
        "missing": standing.missing,
        "problems": standing.problems,
        "checks": {each.phase: each.result for each in standing.checks},
        "changed": standing.changed,
        "advice": standing.changed and CHANGED,
        "to_send_again_later": sorted(given.keys() - standing.values.keys() - set(phase.collects)),
    }
    return {"started": False, **_describe(phase, standing.values), **{k: v for k, v in details.items() if v}}


def guide(job: Job, context: CallContext) -> Guidance | None:
    """Tools' results are not kept from one message to the next, so the agent is told again where things stand."""
    collecting = {each.scenario_id: each for each in Intake.objects.filter(conversation=job.conversation_id, run=None)}
    started = {run.scenario_id: run for run in job.pipeline.runs.filter(conversation_id=context.conversation_id)[::-1]}
    states = {}
    for scenario in job.pipeline.scenarios.select_related("current"):
        if scenario.current is None or scenario.source_key not in (context.allowed_sources or ()):
            continue
        if scenario.pk in started and scenario.pk not in collecting:
            states[scenario.key] = report(started[scenario.pk], context)
        elif (phases := scenario.current.document.phases) and not scenario.is_paused:
            intake = collecting.get(scenario.pk, Intake())
            states[scenario.key] = _describe(phases[min(intake.phases_done, len(phases) - 1)], intake.values)
            if intake.phases_done == len(phases):
                states[scenario.key]["advice"] = AWAITING
    if not states:
        return None
    written = json.dumps(states, ensure_ascii=False)
    return Guidance(f"In this conversation, this is where each scenario stands, by the name of its tool:\n{written}")


def _describe(phase: Phase, values: Mapping[str, Any]) -> dict[str, Any]:
    return {"phase": phase.id, "instructions": phase.instructions, "collects": phase.collects, "recorded": values}


def _intake_of(scenario: Scenario, context: CallContext) -> Intake | None:
    try:
        own = Conversation.objects.filter(pk=uuid.UUID(context.conversation_id), user__in=context.actor.user_ids)
    except ValueError:
        return None
    if (conversation := own.first()) is None:
        return None
    last = Intake.objects.filter(conversation=conversation, scenario=scenario).select_related("run").last()
    return last or Intake(conversation=conversation, scenario=scenario)


def _is_about(run: Run, given: Mapping[str, Any]) -> bool:
    """A model that repeats itself must not book twice. Another run takes other values, or a first that left nothing."""
    if not run.has_ended or not given:
        return True
    return not _changed(run, given) and run.has_left_effects()


def _changed(run: Run, given: Mapping[str, Any]) -> list[str]:
    return sorted(name for name, value in given.items() if run.input.get(name) != value)


def _not_taken(run: Run, given: Mapping[str, Any]) -> dict[str, Any]:
    """Told only that the run is under way, a model would confirm a correction that it does not have."""
    changed = _changed(run, given)
    return {"not_taken": changed, "recorded": run.input, "advice": UNCHANGED} if changed else {}


def _merged(document: Document, recorded: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A change reopens the later phases: a yes to one quote is no yes to another."""
    kept: dict[str, Any] = {}
    for phase in document.phases:
        kept |= {name: recorded[name] for name in phase.collects if name in recorded}
        if any(name in given and given[name] != recorded.get(name) for name in phase.collects):
            break
    return kept | dict(given)


async def _assess(scenario: Scenario, document: Document, values: dict[str, Any], context: CallContext) -> Standing:
    assert document.input_schema is not None  # a phase collects its properties
    standing = Standing()
    for phase in document.phases:
        schema, own = document.input_schema.only(phase.collects), {n: values[n] for n in phase.collects if n in values}
        try:
            standing.values |= schema.check(own)
        except Faulty as faulty:
            wrong = {fault.place[0] for fault in faulty.faults}
            standing.values |= {name: value for name, value in own.items() if name not in wrong}
            standing.missing = [str(fault.place[0]) for fault in faulty.faults if fault.place[0] not in own]
            standing.problems = [str(fault.as_note()) for fault in faulty.faults if fault.place[0] in own]
            break
        try:
            if phase.check:
                standing.checks.append(await _check(scenario, phase, standing.values, context))
        except (ToolError, UnknownTool, Refused, Unusable) as error:
            standing.problems = [str(error)]
            break
        standing.phases_done += 1
    return standing


async def _check(scenario: Scenario, phase: Phase, values: dict[str, Any], context: CallContext) -> Checked:
    call = phase.check
    assert call is not None
    snapshot = await get_snapshot(scenario.pipeline.slug, context.actor, await current_revision())
    source, tool = connectors.find_tool(snapshot, call.connector, call.tool_name)
    if not tool.read_only:  # it has been changed since the release
        raise UnknownTool(tool.name)
    context = replace(context, door=Door.SCENARIO, allowed_sources=frozenset([source.key]))
    arguments = resolve_all(call.inputs, {"input": values})
    try:
        result = (await call_tool(snapshot, tool.name, arguments, context))["result"]
    except CallFailed:
        # A package words its errors for the user. Another system does not, and the call log has what it said.
        if not source.is_public:
            raise ToolError("These values could not be confirmed. The pipeline's editors can see why.") from None
        raise
    return Checked(phase.id, phase.label, tool.name, arguments, result, call.ignores, source.is_public)


def _record(
    scenario: Scenario, document: Document, intake: Intake | None, standing: Standing, context: CallContext
) -> tuple[Run | None, bool]:
    """The run, once the phases are complete, and whether the conversation had already carried these values out."""
    run: Run | None = None
    done: Run | None = None
    conversation = intake.conversation_id if intake else None
    with revision.locked():
        if conversation and not Conversation.objects.filter(pk=conversation).exists():
            raise Refused(note("Its conversation was deleted."))
        quotes, is_complete = Quotes(scenario, context, conversation), standing.phases_done == len(document.phases)
        for quote in quotes.tell(standing.checks):
            if quote.previous is not None:
                standing.changed[quote.phase] = {"before": quote.previous, "now": quote.result}
            elif is_complete:  # other values have given another result, which the user has not heard yet
                standing.changed[quote.phase] = {"now": quote.result}
        if is_complete:
            earlier = scenario.runs.filter(conversation_id=context.conversation_id) if intake else scenario.runs.none()
            run = done = next((r for r in earlier if r.input == standing.values and r.has_left_effects()), None)
            if not (done or standing.changed):
                run = runs.start_for_tool(scenario, standing.values, context, standing.checks)
        if run:
            quotes.settle(standing.checks)
        if intake:
            intake.values, intake.phases_done, intake.run = standing.values, standing.phases_done, run
            intake.save()
    return run, done is not None

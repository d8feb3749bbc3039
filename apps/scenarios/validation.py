"""Whether a scenario can run in a pipeline as it stands."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from apps.agents.models import AgentVersion, Assignment
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.jobs.tool_source import SubPipelineSource
from apps.llm.prices import why_unpriced
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot, take_snapshot
from apps.pipelines.sources import Tool
from apps.scenarios import connectors
from apps.scenarios.format.document import Call, Document, Located
from apps.scenarios.format.faults import Fault, Place, among
from apps.scenarios.format.reading import Reading, read


def validate(pipeline: Pipeline, source: str, *, key: str | None = None) -> Reading:
    """Every fault of a text. `key` is the scenario that it is meant to be a version of."""
    reading = read(source)
    if document := reading.document:
        if key and document.pipeline_id != key:
            reading.add([Fault(("pipeline_id",), note("A scenario's id cannot change: this one is %(id)s.", id=key))])
        reading.add([*obstacles(pipeline, document), *_unreviewed(pipeline, document), *_unpriced(pipeline, document)])
    return reading


def obstacles(pipeline: Pipeline, document: Document) -> list[Fault]:
    """What the document needs and the pipeline lacks. That may change after its release."""
    snapshot = take_snapshot(pipeline)
    faults: list[Fault] = []
    assignments: dict[str, Assignment] = {}
    for index, job in enumerate(document.jobs):
        if job.role_id and job.version:
            try:
                assignments[job.id], _ = connectors.find_role(pipeline, job)
            except Refused as refusal:
                faults.append(_fault(("jobs", index), refusal))
    for located in document.all_steps():
        try:
            faults += _step(snapshot, located, assignments.get(located.job.id))
        except Refused as refusal:
            faults.append(_fault(located.place, refusal))
    for index, phase in enumerate(document.phases):
        try:
            faults += _check(snapshot, phase.check, ("phases", index, "check")) if phase.check else []
        except Refused as refusal:
            faults.append(_fault(("phases", index, "check"), refusal))
    return faults


def _fault(place: Place, refusal: Refused) -> Fault:
    return Fault((*place, refusal.field or ""), refusal.reason)


def _step(snapshot: Snapshot, located: Located, assignment: Assignment | None) -> Iterator[Fault]:
    step, place = located.step, located.place
    if not step.connector:
        return
    if step.prompt:
        sources = connectors.find_readers(snapshot, step.connector)
    else:
        source, tool = connectors.find_tool(snapshot, step.connector, step.tool_name)
        sources = [source]
        yield from _arguments(tool, step.inputs, (*place, "inputs"))
        if not tool.read_only and not step.side_effect:
            cause = note("%(tool)s changes something in another system: write side_effect: true.", tool=tool.name)
            yield Fault((*place, "side_effect"), cause)
        if step.idempotency_strategy == "key" and not connectors.passes_key(source):
            cause = note("%(tool)s does not pass an idempotency key to the system that it calls.", tool=tool.name)
            yield Fault((*place, "idempotency_strategy"), cause)
        if isinstance(source, SubPipelineSource) and not step.price:
            cause = note("%(tool)s asks another pipeline: write the most that one call may cost.", tool=tool.name)
            yield Fault((*place, "cost_usd"), cause)
    if assignment:
        connectors.require_attached(snapshot, assignment, sources)


def _check(snapshot: Snapshot, call: Call, place: Place) -> Iterator[Fault]:
    _, tool = connectors.find_tool(snapshot, call.connector, call.tool_name)
    yield from _arguments(tool, call.inputs, (*place, "inputs"))
    if not tool.read_only:
        yield Fault(place, note("A check only reads, and %(tool)s changes something.", tool=tool.name))


def _arguments(tool: Tool, inputs: Mapping[str, Any], place: Place) -> Iterator[Fault]:
    known = tool.input_schema.get("properties", {})
    for name in sorted(inputs.keys() - known.keys()):
        cause = note("%(tool)s has no argument %(name)s.", tool=tool.name, name=name)
        yield Fault((*place, name), Note.join([cause, among(name, known)]))
    if lacking := [name for name in tool.input_schema.get("required", ()) if name not in inputs]:
        yield Fault(place, note("%(tool)s also needs: %(names)s.", tool=tool.name, names=", ".join(lacking)))


def _unreviewed(pipeline: Pipeline, document: Document) -> Iterator[Fault]:
    """Such a step would be held for review all the same, which its author should not find out from a run."""
    others = pipeline.scenarios.exclude(key=document.pipeline_id).select_related("current")
    reviewed = document.reviewed_tools.union(*(each.current.document.reviewed_tools for each in others if each.current))
    for step, _, place, _ in document.all_steps():
        if step.tool_name in reviewed and not step.manual_review:
            cause = note("Another step puts %(tool)s under review: write manual_review: true.", tool=step.tool_name)
            yield Fault((*place, "manual_review"), cause)
    for index, phase in enumerate(document.phases):
        if phase.check and phase.check.tool_name in reviewed:
            cause = note("%(tool)s is under review, so a check cannot call it.", tool=phase.check.tool_name)
            yield Fault(("phases", index, "check"), cause)


def _unpriced(pipeline: Pipeline, document: Document) -> Iterator[Fault]:
    """The dry run says what a run may cost at most, which must not be a promise that nothing keeps."""
    for located in document.all_steps():
        with suppress(Refused):  # an obstacle, which has been told
            reasons = (why_unpriced(version.choice()) for version in _agents_of(pipeline, located))
            if reason := next(filter(None, reasons), None):
                cause = note("Its budget of %(limit)s USD cannot be enforced.", limit=located.step.budget)
                yield Fault((*located.place, "budget_class"), Note.join([cause, reason]))


def _agents_of(pipeline: Pipeline, located: Located) -> list[AgentVersion]:
    if located.step.prompt:
        return [connectors.find_role(pipeline, located.job)[1]]
    link = pipeline.sub_pipelines.filter(name=located.step.tool_name).first()
    working = link.target.assignments.exclude(role=Assignment.Role.STANDBY) if link else ()
    return [each.agent.current for each in working if each.agent.current]

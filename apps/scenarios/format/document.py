"""The fields of a scenario. Their docstrings are the descriptions of the published JSON Schema."""

import hashlib
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Annotated, Any, Literal, NamedTuple

import rfc8785
from pydantic import AfterValidator, Field, JsonValue, ValidationInfo

from apps.scenarios.format.base import Id, Name, Part, Prose, as_set
from apps.scenarios.format.faults import Place
from apps.scenarios.format.paths import Condition, Value
from apps.scenarios.format.schemas import Schema

BUDGETS = {"free": Decimal(0), "low": Decimal("0.1"), "standard": Decimal(1), "high": Decimal(10)}


# These two defaults depend on another field. Like the others, they must not reach the hash when they are written out.
def _unless_the_connectors(tool: str | None, info: ValidationInfo) -> str | None:
    return None if tool == info.data.get("connector") and not info.data.get("prompt") else tool


def _unless_the_ceiling(limit: float | None, info: ValidationInfo) -> float | None:
    ceiling = BUDGETS.get(info.data.get("budget_class", ""))
    return None if limit is None or Decimal(str(limit)) == ceiling else limit


ToolName = Annotated[Name | None, AfterValidator(_unless_the_connectors)]
Dollars = Annotated[float, Field(ge=0)]
Conditions = Annotated[list[Condition], Field(max_length=20)]
Kept = Literal["arguments", "log", "output"]


class Retry(Part):
    max_attempts: Annotated[int, Field(ge=1, le=10)] = 1
    """How many times in all the step is tried, when its failure may pass."""
    backoff_seconds: Annotated[int, Field(ge=0, le=3600)] = 5
    """The pause before the second attempt. Each later one is twice as long."""


class Artifacts(Part):
    keep: Annotated[list[Kept], AfterValidator(as_set)] = ["arguments", "log", "output"]
    """What stays once the run has ended. The rest is erased then."""
    days: Annotated[int, Field(ge=1, le=36_500)] | None = None
    """How long it stays. By default, as long as the run."""


class Call(Part):
    connector: Name
    """The node or other tool source, by name."""
    tool: ToolName = None
    """By default, the tool that has the connector's name."""
    inputs: dict[str, Value] = {}
    """The tool's arguments."""
    ignores: Annotated[list[Name], Field(max_length=50), AfterValidator(as_set)] = []
    """Fields of its result that differ on every call, such as a time. If another changes, the user is asked again."""

    @property
    def tool_name(self) -> str:
        return self.tool or self.connector


class Step(Part):
    """A call to a tool; or, with a prompt, a question to the job's agent."""

    id: Id
    name: Name | None = None
    connector: Name | None = None
    """The node or other tool source, by name. With a prompt, the one whose tools the agent may use."""
    prompt: Prose = ""
    """What the job's agent is asked. It is given the inputs too."""
    tool: ToolName = None
    """By default, the tool that has the connector's name."""
    inputs: dict[str, Value] = {}
    """The tool's arguments, or the agent's data."""
    output_schema: Schema | None = None
    """What the output must be. Without it, an agent answers a text."""
    when: Conditions = []
    """The step is skipped unless all of these hold."""
    timeout_seconds: Annotated[int, Field(ge=1, le=3600)] = 120
    """For one attempt."""
    retry: Retry = Field(default_factory=Retry)
    idempotency_strategy: Literal["none", "key"] = "none"
    """With key, the other system is trusted to act once for each idempotency key, so a call may be sent again."""
    manual_review: bool = False
    """An editor approves the exact action first, and the tool is closed to every other caller."""
    budget_class: Literal["free", "low", "standard", "high"] = "standard"
    """The step may cost at most 0, 0.10, 1 or 10 US dollars, all its attempts together."""
    max_cost_usd: Annotated[Dollars | None, AfterValidator(_unless_the_ceiling)] = None
    """A lower limit than the class's."""
    cost_usd: Dollars = 0
    """What one call to the tool costs. For a sub-pipeline, the most that its agent may spend."""
    side_effect: bool = False
    """The step changes something in another system."""
    reversible: bool = False
    """The step is undone if the run fails, is rejected or is cancelled."""
    compensation_step_id: Id | None = None
    """The one of the job's compensations that undoes it."""
    artifacts: Artifacts = Field(default_factory=Artifacts)

    @property
    def label(self) -> str:
        return self.name or self.id

    @property
    def tool_name(self) -> str:
        return "" if self.prompt else self.tool or self.connector or ""

    @property
    def budget(self) -> Decimal:
        return BUDGETS[self.budget_class] if self.max_cost_usd is None else Decimal(str(self.max_cost_usd))

    @property
    def price(self) -> Decimal:
        return Decimal(str(self.cost_usd))


class Job(Part):
    id: Id
    name: Name | None = None
    needs: Annotated[list[Id], AfterValidator(as_set)] = []
    """The jobs that end before this one starts. A skipped job counts as ended."""
    when: Conditions = []
    """The job is skipped unless all of these hold."""
    role_id: Name | None = None
    """The id of the agent whose job this is."""
    version: Annotated[int, Field(ge=1, le=10**9)] | None = None
    """That agent's version."""
    steps: Annotated[list[Step], Field(min_length=1, max_length=50)]
    """They run one after the other."""
    compensations: Annotated[list[Step], Field(max_length=50)] = []
    """Steps that run only to undo another."""

    @property
    def label(self) -> str:
        return self.name or self.id


class Phase(Part):
    id: Id
    name: Name | None = None
    instructions: Prose = ""
    """What the agent is told while the conversation is in this phase."""
    collects: Annotated[list[str], Field(min_length=1), AfterValidator(as_set)]
    """Properties of input_schema. The phase lasts until the required ones are given and valid."""
    check: Call | None = None
    """A call to a tool that only reads. Its error keeps the phase open, and its result is given to the agent."""

    @property
    def label(self) -> str:
        return self.name or self.id


class TerminalState(Part):
    id: Id
    status: Literal["succeeded", "failed", "rejected", "cancelled"]
    description: Prose = ""
    after: Id | None = None
    """The run ends here once this step has succeeded. Without it, the state names the ordinary end with its status."""
    when: Conditions = []
    """With after: only if all of these hold."""
    output: dict[str, Value] = {}
    """The run's output, when it succeeds."""


class Located(NamedTuple):
    step: Step
    job: Job
    place: Place
    is_compensation: bool


class Document(Part):
    """A scenario: a graph of jobs, each a series of steps."""

    format: Literal["hpl/v1"]
    pipeline_id: Id
    """The scenario's stable id, and the name of the tool that starts it."""
    name: Name
    description: Prose = ""
    """Agents read this to decide when to start the scenario."""
    input_schema: Schema | None = None
    output_schema: Schema | None = None
    allowed_connectors: Annotated[list[Name], AfterValidator(as_set)] = []
    """The nodes and other tool sources that its steps may use, by name."""
    phases: Annotated[list[Phase], Field(max_length=20)] = []
    """How an agent collects the input in a conversation. The run starts when the last phase is complete."""
    jobs: Annotated[list[Job], Field(min_length=1, max_length=50)]
    terminal_states: Annotated[list[TerminalState], Field(max_length=50)] = []
    metadata: dict[str, JsonValue] = {}
    """Your own notes. They count in the hash."""

    def canonical(self) -> str:
        return rfc8785.dumps(self.as_data()).decode()

    def sha256(self) -> str:
        return hashlib.sha256(self.canonical().encode()).hexdigest()

    def all_steps(self) -> Iterator[Located]:
        for number, job in enumerate(self.jobs):
            for kind, steps in (("steps", job.steps), ("compensations", job.compensations)):
                for index, step in enumerate(steps):
                    yield Located(step, job, ("jobs", number, kind, index), kind == "compensations")

    @cached_property
    def by_id(self) -> dict[str, Located]:
        return {located.step.id: located for located in self.all_steps()}

    @cached_property
    def stages(self) -> list[list[Job]]:
        """Each job, one stage after the last that it needs. Raises CycleError."""
        known = {job.id for job in self.jobs}
        sorter = TopologicalSorter({job.id: known.intersection(job.needs) for job in self.jobs})
        sorter.prepare()
        stages = []
        while ready := sorter.get_ready():
            stages.append([job for job in self.jobs if job.id in ready])
            sorter.done(*ready)
        return stages

    @cached_property
    def ancestors(self) -> dict[str, set[str]]:
        """By job, those that it needs, however indirectly. Raises CycleError."""
        found: dict[str, set[str]] = {}
        for job in (job for stage in self.stages for job in stage):
            found[job.id] = set(job.needs).union(*(found.get(need, ()) for need in job.needs))
        return found

    @property
    def reviewed_tools(self) -> frozenset[str]:
        return frozenset(each.step.tool_name for each in self.all_steps() if each.step.manual_review) - {""}

    def uses(self) -> Iterator[tuple[str, str]]:
        """Each connector that it calls on, with the tool unless an agent chooses it."""
        yield from ((step.connector, step.tool_name) for step, *_ in self.all_steps() if step.connector)
        yield from ((phase.check.connector, phase.check.tool_name) for phase in self.phases if phase.check)

    def ordinary_end(self, status: str) -> TerminalState | None:
        return next((state for state in self.terminal_states if state.status == status and not state.after), None)


def json_schema() -> dict[str, Any]:
    schema = Document.model_json_schema()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "hpl/v1"}

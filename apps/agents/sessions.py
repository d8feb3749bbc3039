"""An agent and its sub-agents at work on one task. The loop is pydantic-ai's, and the tools go through `call_tool`."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pydantic_ai
from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _
from pydantic_ai.exceptions import ToolFailed, UnexpectedModelBehavior

from apps.agents import actors, prompts
from apps.agents.budgets import Budget, LimitReached, paying
from apps.agents.definitions import version_to_run
from apps.agents.metering import MeteredModel, ProviderFailed
from apps.agents.models import AgentVersion, Assignment
from apps.agents.runs import Event, LocalTool, Run, Task
from apps.agents.tool_source import delegation
from apps.core import loop
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.core.snapshots import current_revision
from apps.llm.resolution import Resolved, resolve
from apps.pipelines.calls import UnknownTool, call_tool
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot, get_snapshot
from apps.pipelines.sources import CallContext, Tool, ToolError, ToolSource
from apps.sandbox.errors import SandboxBusy

# How often in a row a model may name a tool that does not exist, or give an answer that does not fit the schema.
RETRIES = 2

pydantic_ai.BANNER_ENABLED = False


@dataclass(frozen=True)
class Caller:
    """One agent of the session."""

    version: AgentVersion
    context: CallContext
    budget: Budget


class Session:
    def __init__(self, pipeline: Pipeline, task: Task, on_event: Callable[[Event], None] | None) -> None:
        self._pipeline, self._task, self._on_event = pipeline, task, on_event
        self._run = Run()
        self._models: list[MeteredModel] = []
        self._recordings: list[asyncio.Future[None]] = []

    async def run(self, version: AgentVersion, context: CallContext) -> Run:
        seconds = min(self._task.seconds or settings.HNS_AGENT_SECONDS, settings.HNS_AGENT_SECONDS)
        try:
            async with asyncio.timeout(seconds):
                self._run.answer = await self._answer(version, context, self._task, None)
        except (LimitReached, ProviderFailed, Refused) as stop:
            self._run.failure = stop.reason
        except TimeoutError:
            self._run.failure = _out_of_time(seconds)
            await asyncio.gather(*self._recordings, *(model.abandon() for model in self._models))
        return self._run

    async def _answer(self, version: AgentVersion, context: CallContext, task: Task, parent: Budget | None) -> Any:
        resolved = await loop.in_thread(self._resolve, version)
        budget = Budget(version, max_tokens=task.max_tokens, max_cost=task.max_cost, parent=parent)
        caller = Caller(version, replace(context, agent_id=version.agent.key), budget)
        pipeline = await self._snapshot(context)
        offered = [(source, tool) for source, tool in pipeline.routes.values() if context.allows(source)]
        # Off the loop, since a provider's library takes seconds to load the first time.
        model = await loop.in_thread(MeteredModel, version, resolved, budget, self._record)
        self._models.append(model)
        agent = pydantic_ai.Agent(
            model,
            name=version.agent.key,
            instructions=prompts.instructions(version, pipeline, context, task),
            tools=[
                *(_offer(tool, partial(self._call, caller, source, tool)) for source, tool in offered),
                *(_offer(tool, partial(self._call_local, caller, tool)) for tool in task.tools),
            ],
            output_type=_output_type(task, resolved),
            model_settings=model.sampling,
            retries=RETRIES,
        )
        try:
            result = await agent.run(
                prompts.message(task.prompt, task.documents),
                message_history=prompts.history(task.history),
                usage_limits=pydantic_ai.UsageLimits(request_limit=None),  # the budget has them, and names the one hit
            )
        except UnexpectedModelBehavior:
            raise ProviderFailed(_no_usable_answer(resolved, task)) from None
        if not isinstance(result.output, str):
            return result.output
        text = result.output.encode(errors="replace").decode()  # half an emoji could be stored, but never shown
        if result.response.finish_reason == "length":
            return f"{text}\n\n" + _("(This answer is incomplete: the model reached its limit on length.)")
        return text

    def _resolve(self, version: AgentVersion) -> Resolved:
        if reason := version.agent.why_not_running_in(self._pipeline):
            raise Refused(reason)
        return resolve(version.choice())

    def _attached(self, version: AgentVersion, pipeline: Snapshot) -> frozenset[str]:
        if (assignment := self._pipeline.assignments.filter(agent=version.agent_id).first()) is None:
            raise Refused(note("The agent %(agent)s has left the pipeline.", agent=version.agent.key))
        if reason := version.agent.why_not_running_in(self._pipeline):
            raise Refused(reason)
        return assignment.allowed_sources(pipeline)

    async def _snapshot(self, context: CallContext) -> Snapshot:
        try:
            return await get_snapshot(self._pipeline.slug, context.actor, await current_revision())
        except Pipeline.DoesNotExist:
            if context.actor.user_id is None:
                raise Refused(actors.WITHDRAWN) from None
            raise Refused(note("You are not a member of this pipeline's teams.")) from None

    async def _call(self, caller: Caller, source: ToolSource, tool: Tool, arguments: dict[str, Any]) -> Any:
        # The person's rights and the agent's tools are read again at each call: a run may last minutes.
        context = replace(caller.context, actor=await loop.in_thread(actors.refreshed, caller.context.actor))
        pipeline = await self._snapshot(context)
        attached = await loop.in_thread(self._attached, caller.version, pipeline)
        still_allowed = frozenset(each.key for each in pipeline.sources if context.allows(each)) & attached
        context = replace(context, allowed_sources=still_allowed)
        delegation.set(partial(self._delegate, caller, pipeline))
        paying.set(caller.budget)
        with translation.override(None):
            label = Note(str(source.label))
        call = call_tool(pipeline, tool.name, arguments, context)
        return await self._traced(
            caller, tool.name, source.name, arguments, call, label=label, is_public=source.is_public
        )

    async def _call_local(self, caller: Caller, tool: LocalTool, arguments: dict[str, Any]) -> Any:
        async def call() -> dict[str, Any]:
            return {"result": await loop.in_thread(tool.function, arguments)}

        return await self._traced(caller, tool.name, "", arguments, call())

    async def _traced(
        self,
        caller: Caller,
        name: str,
        source: str,
        arguments: dict[str, Any],
        call: Awaitable[dict[str, Any]],
        **details: Any,
    ) -> dict[str, Any]:
        """A tool's error goes back to the model, and never ends the run."""
        started, error = time.monotonic(), None
        details["arguments"] = json.loads(json.dumps(arguments), parse_constant=str)  # a model may write NaN
        try:
            result = await call
            details |= {"result": result, "data_version": result.get("data", {}).get("version")}
        except ToolError as failure:
            error = str(failure)
            details |= {"log": failure.log, "data_version": failure.data_version}
        except UnknownTool as failure:
            error = str(failure)
        except SandboxBusy:
            error = _("Too many calls are waiting. Try again in a moment.")
        who, milliseconds = (
            (caller.version.agent.key, caller.version.number),
            round((time.monotonic() - started) * 1000),
        )
        reason = None if error is None else Note.verbatim(error)
        await self._record(Event("tool", *who, name, source, milliseconds, reason, **details))
        if error is not None:
            raise ToolFailed(error)
        return result

    async def _delegate(self, supervisor: Caller, pipeline: Snapshot, assignment_id: int, prompt: str) -> str:
        task = Task(prompt, documents=self._task.documents, notices=self._task.notices)
        try:
            version, allowed = await loop.in_thread(_sub_agent, assignment_id, pipeline)
            context = replace(supervisor.context, allowed_sources=allowed)
            return str(await self._answer(version, context, task, supervisor.budget))
        except LimitReached as limit:
            if limit.budget is supervisor.budget:
                raise
            raise ToolError(str(limit.reason)) from None
        except Refused as refusal:
            raise ToolError(str(refusal.reason)) from None

    async def _record(self, event: Event) -> None:
        self._run.events.append(event)
        if self._on_event:
            # Shielded, so that what was spent is written down even if the time runs out just now.
            self._recordings.append(recording := asyncio.ensure_future(loop.in_thread(self._on_event, event)))
            await asyncio.shield(recording)


def _offer(tool: Tool | LocalTool, call: Callable[[dict[str, Any]], Awaitable[Any]]) -> pydantic_ai.Tool[Any]:
    async def function(**arguments: Any) -> Any:
        return await call(arguments)

    # Calls that change something happen one at a time, in the order that the model gave.
    in_order = not (isinstance(tool, Tool) and tool.read_only)
    return pydantic_ai.Tool.from_schema(
        function, tool.name, tool.description, dict(tool.input_schema), sequential=in_order, strict=False
    )


def _output_type(task: Task, resolved: Resolved) -> Any:
    if task.output_schema is None:
        return str
    answer = prompts.answer_type(task.output_schema)
    return pydantic_ai.NativeOutput(answer) if resolved.supports_structured_outputs else pydantic_ai.ToolOutput(answer)


def _sub_agent(assignment_id: int, pipeline: Snapshot) -> tuple[AgentVersion, frozenset[str]]:
    assignment = Assignment.objects.filter(pk=assignment_id, role=Assignment.Role.SUB_AGENT).first()
    if assignment is None:
        raise Refused(note("This sub-agent has left the pipeline."))
    return version_to_run(assignment.agent), assignment.allowed_sources(pipeline)


def _out_of_time(seconds: float) -> Note:
    if seconds < settings.HNS_AGENT_SECONDS:
        return note("The agent took more than %(limit)s s and was stopped.", limit=f"{seconds:g}")
    return note("The agent took more than %(limit)s s and was stopped (HNS_AGENT_SECONDS).", limit=f"{seconds:g}")


def _no_usable_answer(resolved: Resolved, task: Task) -> Note:
    if task.output_schema is None:
        return note("The model %(model)s gave no usable answer. Try again.", model=resolved.model)
    return note("The model %(model)s gave no answer that fits the schema.", model=resolved.model)

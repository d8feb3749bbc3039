"""An agent and its sub-agents at work on one task. The tools go through `call_tool`."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _
from pydantic_ai.exceptions import ToolFailed

from apps.agents import actors, prompts
from apps.agents.budgets import Budget, LimitReached, paying
from apps.agents.definitions import version_to_run
from apps.agents.dialogues import Dialogue, Offer
from apps.agents.metering import MeteredModel, ProviderFailed
from apps.agents.models import AgentVersion, Assignment
from apps.agents.runs import Answer, Event, LocalTool, Run, Task
from apps.agents.tool_source import SubAgentSource, delegation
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
                await self._answer(await self._open(version, context, self._task, None))
        except Refused as refusal:
            self._run.answer, self._run.failure = None, refusal.reason
        except (LimitReached, ProviderFailed) as stop:
            self._fail_unless_answered(stop.reason)
        except TimeoutError:
            self._fail_unless_answered(_out_of_time(seconds))
            await asyncio.gather(*self._recordings, *(model.abandon() for model in self._models))
        return self._run

    async def _answer(self, dialogue: Dialogue) -> None:
        await self._keep(await dialogue.ask(prompts.message(self._task.prompt, self._task.documents)))
        if self._run.unverified:
            await self._keep(await dialogue.ask(prompts.correction(self._run.unverified)))

    async def _keep(self, answer: Answer) -> None:
        check = self._task.find_unverified
        self._run.unverified = await loop.in_thread(check, answer) if check else []
        self._run.answer = answer

    def _fail_unless_answered(self, reason: Note) -> None:
        """When it is the correction that fails, the first answer stands, with its doubtful figures."""
        if self._run.answer is None:
            self._run.failure = reason

    async def _open(self, version: AgentVersion, context: CallContext, task: Task, parent: Budget | None) -> Dialogue:
        resolved = await loop.in_thread(self._resolve, version)
        budget = Budget(version, max_tokens=task.max_tokens, max_cost=task.max_cost, parent=parent)
        caller = Caller(version, replace(context, agent_id=version.agent.key), budget)
        pipeline = await self._snapshot(context)
        allowed = pipeline.offers(context)
        offers: list[Offer] = [
            (self._as_offered(source, tool), partial(self._call, caller, source, tool)) for source, tool in allowed
        ]
        offers += [(tool, partial(self._call_local, caller, tool)) for tool in task.tools]
        # Off the loop, since a provider's library takes seconds to load the first time.
        model = await loop.in_thread(MeteredModel, version, resolved, budget, self._record)
        self._models.append(model)
        return Dialogue(model, prompts.instructions(version, pipeline, context, task), offers, task)

    def _resolve(self, version: AgentVersion) -> Resolved:
        if reason := version.agent.why_not_running_in(self._pipeline):
            raise Refused(reason)
        return resolve(version.choice())

    def _attached(self, version: AgentVersion, pipeline: Snapshot) -> frozenset[str]:
        if (assignment := self._pipeline.assignments.filter(agent=version.agent_id).first()) is None:
            raise Refused(note("The agent %(agent)s has left the pipeline.", agent=version.agent.key))
        if reason := version.agent.why_not_running_in(self._pipeline):
            raise Refused(reason)
        return assignment.allowed_sources(pipeline, with_drafts=self._task.with_drafts)

    def _sub_agent(self, assignment_id: int, pipeline: Snapshot) -> tuple[AgentVersion, frozenset[str]]:
        assignment, with_drafts = Assignment.objects.filter(pk=assignment_id).first(), self._task.with_drafts
        if assignment is None or not assignment.place(with_drafts=with_drafts).is_sub_agent:
            raise Refused(note("This sub-agent has left the pipeline."))
        version = version_to_run(assignment, with_drafts=with_drafts)
        return version, assignment.allowed_sources(pipeline, with_drafts=with_drafts)

    def _as_offered(self, source: ToolSource, tool: Tool) -> Tool:
        return source.drafted_tool if self._task.with_drafts and isinstance(source, SubAgentSource) else tool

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
            version, allowed = await loop.in_thread(self._sub_agent, assignment_id, pipeline)
            context = replace(supervisor.context, allowed_sources=allowed)
            dialogue = await self._open(version, context, task, supervisor.budget)
            return str(await dialogue.ask(prompts.message(prompt, task.documents)))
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
            recording = asyncio.ensure_future(loop.write_in_thread(partial(self._on_event, event)))
            self._recordings.append(recording)
            await asyncio.shield(recording)


def _out_of_time(seconds: float) -> Note:
    if seconds < settings.HNS_AGENT_SECONDS:
        return note("The agent took more than %(limit)s s and was stopped.", limit=f"{seconds:g}")
    return note("The agent took more than %(limit)s s and was stopped (HNS_AGENT_SECONDS).", limit=f"{seconds:g}")

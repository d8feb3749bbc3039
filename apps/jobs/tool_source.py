"""A sub-pipeline, as a tool: each call is a job of that pipeline, in the caller's name."""

import threading
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext as _

from apps.agents.budgets import Amount, paying
from apps.agents.tool_source import only_text
from apps.core import loop, waiting
from apps.core.errors import Forbidden, Refused
from apps.jobs import running, services
from apps.jobs.models import Job, SubPipeline
from apps.pipelines.models import Door, Pipeline
from apps.pipelines.sources import CallContext, Result, Tool, ToolError, ToolSource

MESSAGE = {
    "type": "object",
    "properties": {
        "message": {"type": "string", "description": "What to ask, with every detail: it sees nothing else."}
    },
    "required": ["message"],
}


class SubPipelineSource(ToolSource):
    label = SubPipeline.LABEL

    def __init__(self, link: SubPipeline) -> None:
        self.key, self.name, self.is_public, self._target = link.source_key, link.name, link.is_public, link.target
        self.tools = (Tool(link.name, link.description, MESSAGE, read_only=False),)

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        message, budget = only_text(arguments, "message"), paying.get() if context.door == Door.AGENT else None
        job = await loop.in_thread(self._launch, message, context, budget.remaining() if budget else None)
        if context.door in (Door.AGENT, Door.SCENARIO):
            # The caller holds a slot, and lends it. Not in the loop's own threads, which that job will need.
            threading.Thread(target=_run, args=[job.pk], name="hns-sub-pipeline", daemon=True).start()
        job = await self._ended(job.pk)
        context.consulted.update([job.pipeline_id, *job.consulted])
        if budget:
            budget.spend(*await loop.in_thread(job.spent))
        return await loop.in_thread(_outcome, job)

    async def _ended(self, job_id: int) -> Job:
        if not await waiting.until_async(lambda: _find(job_id).has_ended, settings.HNS_AGENT_SECONDS):
            message = _("%(pipeline)s has not answered in time. Its job %(number)s goes on.")
            raise ToolError(message % {"pipeline": self._target, "number": job_id})
        return await loop.in_thread(_find, job_id)

    def _launch(self, message: str, context: CallContext, allowance: Amount | None) -> Job:
        declared = set(self._target.arguments.values_list("name", flat=True))
        arguments = {name: value for name, value in context.arguments.items() if name in declared}
        asked: dict[str, Any] = {"pipeline": self._target, "message": message, "arguments": arguments}
        asked["consulted"] = frozenset(context.consulted)
        try:
            if allowance is None:
                return services.launch_job(actor=context.actor, max_cost=context.max_cost, **asked)
            caller_id = int(context.session_id)  # an answering agent's session is its job
            return services.launch_sub_job(actor=context.actor, caller_id=caller_id, allowance=allowance, **asked)
        except Forbidden:
            message = _("You are not a member of the teams of %(pipeline)s, or your key does not reach it.")
            raise ToolError(message % {"pipeline": self._target}) from None
        except Refused as refusal:
            raise ToolError(str(refusal)) from None


def _run(job_id: int) -> None:
    try:
        with suppress(Job.DoesNotExist):
            running.run_now(Job.objects.get(pk=job_id))
    finally:
        connection.close()


def _find(job_id: int) -> Job:
    job: Job | None = Job.objects.filter(pk=job_id).first()
    if job is None:
        raise ToolError(_("The job was deleted before it answered."))
    return job


def _outcome(job: Job) -> Result:
    if job.message:
        raise ToolError(str(job.message))
    notices = [str(each) for each in job.notices]
    return Result({"result": {"answer": job.answer, "unverified": job.unverified, "notices": notices, "job": job.pk}})


def load_sub_pipelines(pipeline: Pipeline) -> list[SubPipelineSource]:
    return [SubPipelineSource(link) for link in pipeline.sub_pipelines.select_related("target")]

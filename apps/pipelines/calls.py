"""The one path to a tool, whatever the door: rights, limits and logging exist only here."""

import asyncio
import json
import time
from typing import Any

from django.conf import settings
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from apps.core import loop
from apps.core.snapshots import current_revision
from apps.pipelines.call_log import Row, call_log
from apps.pipelines.models import Call
from apps.pipelines.snapshot import Snapshot, get_snapshot
from apps.pipelines.sources import STATUS_TOOL, CallContext, Result, Tool, ToolError, ToolSource
from apps.sandbox.config import MB
from hns.worker.arguments import without_extras

_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True)


class UnknownTool(LookupError):
    """The pipeline has no such tool, or hides it."""

    def __init__(self, name: str) -> None:
        super().__init__(_("There is no tool named %(name)s.") % {"name": repr(name[:64])})


async def call_tool(pipeline: Snapshot, name: str, arguments: dict[str, Any], context: CallContext) -> dict[str, Any]:
    """The tool's result object. Raises ToolError, UnknownTool, or SandboxBusy when too many calls are waiting."""
    if name == STATUS_TOOL.name:
        return await _data_status(pipeline, context)

    source, tool = _route(pipeline, name, context)
    arguments = without_extras(arguments, tool.input_schema)  # before the log: one of them is the user's whole message
    at, started = timezone.now(), time.perf_counter()
    encoded, had_consulted = "", bool(context.consulted)
    outcome: Result | ToolError
    try:
        encoded = _encode(arguments)
        if await source.prepare(context):
            source, tool = _route(await _refresh(pipeline, context), name, context)
        outcome = await source.call(tool, arguments, context)
    except ToolError as error:
        outcome = error
    row = Row(
        at=at,
        pipeline_id=pipeline.id,
        caller=context.actor.name,
        door=context.door.value,
        session=context.session_id,
        source=source.key,
        tool=name,
        arguments=encoded,
        data_version=outcome.data_version,
        error=str(outcome) if isinstance(outcome, ToolError) else "",
        log=outcome.log,
        milliseconds=round((time.perf_counter() - started) * 1000, 3),
    )
    if context.consulted:  # every editor reads the log. The trace has these, for those who may
        row = row._replace(arguments="" if had_consulted else encoded, error=row.error and Call.NOT_KEPT, log="")
    call_log.get().add(row)
    if isinstance(outcome, ToolError):
        raise outcome
    return outcome.value


def call_tool_blocking(slug: str, name: str, arguments: dict[str, Any], context: CallContext) -> dict[str, Any]:
    """`call_tool` for views and tasks. Its errors are in their language, which stays with their thread."""
    language = translation.get_language()

    async def call() -> dict[str, Any]:
        pipeline = await get_snapshot(slug, context.actor, await current_revision())
        with translation.override(language):
            return await call_tool(pipeline, name, arguments, context)

    return loop.run(call())


async def _data_status(pipeline: Snapshot, context: CallContext) -> dict[str, Any]:
    sources = [source for source in pipeline.sources if context.allows(source)]
    # A source that cannot be brought up to date says so in its status.
    if any(await asyncio.gather(*(source.prepare(context) for source in sources), return_exceptions=True)):
        pipeline = await _refresh(pipeline, context)
    return {"result": pipeline.status(context)}


async def _refresh(pipeline: Snapshot, context: CallContext) -> Snapshot:
    return await get_snapshot(pipeline.slug, context.actor, await current_revision())


def _route(pipeline: Snapshot, name: str, context: CallContext) -> tuple[ToolSource, Tool]:
    route = pipeline.routes.get(name)
    if route is None and name == context.approved_tool:
        route = pipeline.reviewed_routes.get(name)
    if route is None or not context.allows(route[0]) or not pipeline.admits(context.actor):
        raise UnknownTool(name)
    source, tool = route
    if (offered := source.as_offered(tool, context)) is None:
        raise UnknownTool(name)
    return source, offered


def _encode(arguments: dict[str, Any]) -> str:
    limit = settings.HNS_SANDBOX.limits.max_arguments_mb
    try:
        encoded = _encoder.encode(arguments)
        size = len(encoded.encode())
    except (ValueError, RecursionError):
        raise ToolError(_("The arguments are not valid JSON, or are nested too deeply.")) from None
    if size > limit * MB:
        raise ToolError(_("The arguments are larger than %(limit)s MB (HNS_MAX_ARGUMENTS_MB).") % {"limit": limit})
    return encoded

"""A node as calls see it: one package version, one data version, and nothing that needs the database."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

from django.conf import settings
from django.utils.translation import get_language, gettext_lazy, override
from django.utils.translation import gettext as _

from apps.core import files, loop
from apps.core.actors import Actor
from apps.core.notes import Note, note
from apps.core.snapshots import SnapshotCache, current_revision
from apps.datasets import clock
from apps.datasets.access import Access
from apps.datasets.freshness import Freshness
from apps.datasets.models import Feed, Node, Watch
from apps.datasets.notices import node_notices
from apps.datasets.pins import Pin, pin_of
from apps.packages.models import PackageVersion, Status
from apps.packages.restrictions import Restrictions
from apps.pipelines.models import Door, Pipeline
from apps.pipelines.sources import CallContext, Result, Tool, ToolError, ToolSource
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from apps.sandbox.pool import Binding, Pool
from apps.sandbox.replies import Answer
from hns.calls import AUTHOR, Caller

_pool = loop.Resource(lambda: Pool(settings.HNS_SANDBOX, files.local_folder()))


class Served:
    """Data with the code that built it, which is the only code that may read it."""

    def __init__(self, pin: Pin, source_key: str, declaration: Mapping[str, Any] | None) -> None:
        self.pin = pin
        package, data = files.expected_path(pin["package"]), files.expected_path(pin["data"])
        self._binding = Binding(source_key, package, data, declaration)
        self._is_cached = self._binding.data.parent == files.cache_folder("files")

    async def binding(self) -> Binding:
        # Only a cache of S3 can lack a file, or lose it.
        if self._is_cached and not (self._binding.data.exists() and self._binding.package.exists()):
            for sha256 in (self.pin["package"], self.pin["data"]):
                await loop.in_thread(files.local_path, sha256)
        return self._binding


def _restrictions_if_approved(sha256: str) -> Restrictions | None:
    code = PackageVersion.objects.filter(archive=sha256, status=Status.APPROVED).first()
    return code.restrictions if code else None


_pinned_code = SnapshotCache(_restrictions_if_approved)


@dataclass(frozen=True)
class Writers:
    team_ids: frozenset[int]
    user_ids: frozenset[int]
    patterns: list[str]

    @classmethod
    def of(cls, holder: Node | Feed, patterns: list[str]) -> Self:
        teams, users = holder.writer_teams.all(), holder.writer_users.all()
        return cls(frozenset(team.pk for team in teams), frozenset(user.pk for user in users), patterns)

    def include(self, actor: Actor) -> bool:
        return actor.user_id in self.user_ids or not self.team_ids.isdisjoint(actor.team_ids)


class NodeSource(ToolSource):
    label = gettext_lazy("Package")

    def __init__(self, node: Node, watches: Sequence[Watch]) -> None:
        running = node.package_version
        # A calculator's types and choices come from the workbook in force.
        settled = {tool["name"]: tool for tool in node.current.report.get("tools", [])} if node.current else {}
        tools = [tool | settled.get(tool["name"], {}) for tool in (running.tools if running else [])]
        visible = [tool for tool in tools if tool["name"] not in node.hidden_tools]

        self.key, self.name, self.is_public = node.source_key, node.slug, node.is_public
        self._package = str(running or node.package)
        self._own_names = {node.published_name(tool["name"]): tool["name"] for tool in visible}
        self._stopped = node.why_not_serving()
        self._state = node.state
        serving = None if self._stopped else running
        self.instructions = serving.instructions if serving else ""
        self.access = Access(node, running, {node.published_name(tool["name"]): tool for tool in visible if serving})
        self.tools = tuple(self.access.tools(AUTHOR).values())

        self._pin = pin_of(node.current, node.current.inputs) if serving and node.current else None
        self._declarations = {running.sha256: running.declaration} if running and running.is_declared_only else {}
        self._served = self.served(self._pin) if self._pin else None
        self._upcoming = clock.Upcoming(node, node.scheduled_versions if serving else ())
        self.id, self.has_history, self.hidden_tools = node.pk, node.history and bool(serving), node.hidden_tools
        self._summary = node.current.summary if node.current else None
        self._notice = Note.join(notices) if (notices := node_notices(node)) else None
        self._language = running.restrictions.language_of_tools if running else None
        self._no_data = None if self._pin else node.why_no_data()
        blocks = [watch.why_blocking() for watch in watches if watch.is_blocking]
        self._block = Note.join(blocks, "\n\n") if blocks else None
        self._freshness = [Freshness(watch, is_importing=watch.is_importing) for watch in watches if serving]

        self._writers = [Writers.of(node, node.accepted_patterns())]
        self._writers += [
            Writers.of(feed, node.accepted_patterns([feed.kind])) for feed in node.feeds.all() if feed.kind
        ]
        self._upload_url = settings.HNS_PUBLIC_URL + node.get_upload_url()

    @property
    def pin(self) -> Pin | None:
        return self._upcoming.pin_now(self._pin)

    @property
    def reserved_names(self) -> list[str]:
        return list(self._own_names)

    def as_offered(self, tool: Tool, context: CallContext) -> Tool | None:
        return self.access.tools(self.access.caller(context)).get(tool.name)

    async def prepare(self, context: CallContext) -> bool:
        if self.key in context.pins:
            return False
        watched = self._freshness if self._follows_folder(context) else ()
        due = [each for each in (self._upcoming, *watched) if each.is_due]
        if due:
            await asyncio.gather(*(each.ensure() for each in due))
        return bool(due)

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        day = None
        if tool.name in self.access.dated_tools:
            arguments = dict(arguments)
            day = clock.read_day("as_of", arguments.pop("as_of", None))
        served, receipt = await self.data_for(context, day)
        options: dict[str, Any] = {"today": day} if day else {}
        if context.door == Door.TRY:  # a person reads what the tool refuses there, and not an agent
            options["language"] = get_language()
        if context.working is not None:
            options["working"] = True
        try:
            answer = await self.ask(
                served, self._own_names[tool.name], arguments, self.access.caller(context), **options
            )
        except ScriptFailed as failure:
            context.show(failure.working)
            raise ToolError(
                _with_notice(failure.message, receipt.get("notice")), log=failure.log, data_version=receipt["version"]
            ) from None
        except (SandboxUnavailable, OSError) as error:
            raise ToolError(_("The tool cannot run now: its sandbox is unavailable."), log=str(error)) from None
        context.show(answer.trail.get("working", ()))
        data = {**receipt, **answer.cited(receipt.get("files") or {"": receipt["file"]})}
        return Result({"result": answer.result, "data": data}, receipt["version"], answer.log)

    async def data_for(self, context: CallContext, day: date | None) -> tuple[Served, dict[str, Any]]:
        """The data that answers, now or on that day, and its receipt."""
        if self._block and self._follows_folder(context):
            raise ToolError(str(self._block))
        if day is None:
            served = await self._version_for(context)
            receipt = served.pin["receipt"]
            return served, receipt | {"notice": self._worded(self._notice, context)} if self._notice else receipt
        pin = await clock.pin_on(self.id, day)
        is_current = self._pin is not None and pin["version"] == self._pin["version"]
        receipt = pin["receipt"] | {"as_of": day.isoformat(), "current": is_current}
        other = note(
            "This is version %(number)s, that of %(day)s: not the current one.", number=receipt["version"], day=day
        )
        if notices := [notice for notice in (None if is_current else other, self._notice) if notice]:
            receipt["notice"] = self._worded(Note.join(notices), context)
        return self.served(pin), receipt

    def served(self, pin: Pin) -> Served:
        return Served(pin, self.key, self._declarations.get(pin["package"]))

    async def ask(self, served: Served, name: str, arguments: dict[str, Any], caller: Caller, **options: Any) -> Answer:
        """Python code that is told who calls gets a worker for each caller: its globals then carry nothing across."""
        binding = await served.binding()
        is_other_code = self._pin is None or served.pin["package"] != self._pin["package"]
        if caller.username and (self.access.restrictions.is_personal or is_other_code):
            binding = replace(binding, node=f"{binding.node} for {caller}")
        return await _pool.get().call(binding, name, arguments, caller, **options)

    def status(self, context: CallContext, *, is_editor: bool) -> dict[str, Any]:
        pin = context.pins.get(self.key, self.pin)
        problem = self._stopped or self._block or (None if pin else self._no_data)
        caller = self.access.caller(context)
        may_count = caller.is_author or not self.access.restrictions.ask_who
        optional = {
            "last_change": may_count and pin and pin == self._pin and self._summary,
            "notice": self._notice,
            "problem": problem,
        }
        return {
            "node": self.name,
            "package": self._package,
            "state": self._state.value,
            "instructions": self.instructions,
            "tools": list(self.access.tools(caller)),
            "data": pin["receipt"] if pin else None,
            **{name: str(text) for name, text in optional.items() if text},
            **({"history": True, "scheduled": self._upcoming.announcements} if self.has_history else {}),
            **self._upload_for(context.actor, is_editor=is_editor),
        }

    def _upload_for(self, actor: Actor, *, is_editor: bool) -> dict[str, Any]:
        own = [name for writers in self._writers if is_editor or writers.include(actor) for name in writers.patterns]
        return {"upload_url": self._upload_url, "accepts": list(dict.fromkeys(own))} if own else {}

    def _worded(self, notice: Note, context: CallContext) -> str:
        """Over MCP nobody has chosen a language, so a notice takes that of the declared tools that it goes with."""
        with override(self._language if self._language and context.door == Door.MCP else get_language()):
            return str(notice)

    def _follows_folder(self, context: CallContext) -> bool:
        """An editor trying a tool wants the data as it stands, and a pinned call has had its check."""
        return context.door != Door.TRY and self.key not in context.pins

    async def _version_for(self, context: CallContext) -> Served:
        if self.key not in context.pins:
            if self._served is None:
                raise ToolError(_with_notice(str(self._no_data), self._notice))
            return self._served
        pin = context.pins[self.key]
        pinned = await _pinned_code.get(pin["package"], await current_revision())
        # What the node has restricted since, the earlier code would still give to everyone.
        if pinned is None or not self.access.restrictions.rules <= pinned.rules:
            raise ToolError(_("The data that this work started with has been withdrawn. Start again."))
        return self.served(pin)


def _with_notice(message: str, notice: Note | str | None) -> str:
    """An error has no receipt, yet "no such product" may be as outdated as a price."""
    return f"{message}\n\n{notice}" if notice else message


def load_nodes(pipeline: Pipeline) -> list[NodeSource]:
    # The folders' state is read first: an import that ends in between must not make the old data pass for fresh.
    watches = list(Watch.objects.filter(feed__node__pipeline=pipeline).select_related("feed__node"))
    nodes = pipeline.nodes.with_state().select_related("current__package_version")
    nodes = nodes.prefetch_related("current__files", "writer_teams", "writer_users")
    nodes = nodes.prefetch_related("feeds__writer_teams", "feeds__writer_users")
    return [NodeSource(node, [watch for watch in watches if watch.feed.node_id == node.pk]) for node in nodes]

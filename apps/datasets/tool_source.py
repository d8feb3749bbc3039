"""A node as calls see it: one package version, one data version, and nothing that needs the database."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core import files, loop
from apps.core.actors import Actor
from apps.core.notes import Note
from apps.core.snapshots import SnapshotCache, current_revision
from apps.datasets.freshness import Freshness
from apps.datasets.models import Node
from apps.datasets.notices import node_notices
from apps.datasets.pins import Pin, pin_of
from apps.packages.models import PackageVersion, Status
from apps.pipelines.models import Door, Pipeline
from apps.pipelines.sources import CallContext, Result, Tool, ToolError, ToolSource
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from apps.sandbox.pool import Binding, Pool

_pool = loop.Resource(lambda: Pool(settings.HNS_SANDBOX))


class Served:
    """Data with the code that built it, which is the only code that may read it."""

    def __init__(self, pin: Pin, source_key: str) -> None:
        self.pin = pin
        self._binding = Binding(source_key, files.expected_path(pin["package"]), files.expected_path(pin["data"]))
        self._is_cached = self._binding.data.parent == files.cache_folder("files")

    async def binding(self) -> Binding:
        # Only a cache of S3 can lack a file, or lose it.
        if self._is_cached and not (self._binding.data.exists() and self._binding.package.exists()):
            for sha256 in (self.pin["package"], self.pin["data"]):
                await loop.in_thread(files.local_path, sha256)
        return self._binding


_is_approved: SnapshotCache[str, bool] = SnapshotCache(
    lambda sha256: PackageVersion.objects.filter(archive=sha256, status=Status.APPROVED).exists()
)


@dataclass(frozen=True)
class Writers:
    team_ids: frozenset[int]
    user_ids: frozenset[int]

    def include(self, actor: Actor) -> bool:
        return actor.user_id in self.user_ids or not self.team_ids.isdisjoint(actor.team_ids)


class NodeSource(ToolSource):
    label = gettext_lazy("Package")

    def __init__(self, node: Node) -> None:
        running, watch = node.package_version, node.get_watch()
        visible = [tool for tool in (running.tools if running else []) if tool["name"] not in node.hidden_tools]

        self.key, self.name, self.is_public = node.source_key, node.slug, node.is_public
        self._package = str(running or node.package)
        self._own_names = {node.published_name(tool["name"]): tool["name"] for tool in visible}
        self._stopped = node.why_not_serving()
        self._state = node.state
        serving = None if self._stopped else running
        self.instructions = serving.instructions if serving else ""
        self.tools = tuple(
            Tool(node.published_name(tool["name"]), tool["description"], tool["input_schema"])
            for tool in visible
            if serving
        )

        self.pin = pin_of(node.current) if serving and node.current else None
        self._served = Served(self.pin, self.key) if self.pin else None
        self._summary = node.current.summary if node.current else None
        self._notice = Note.join(notices) if (notices := node_notices(node)) else None
        self._block = watch.failure if watch and watch.is_blocking else None
        self._freshness = Freshness(watch, is_importing=watch.is_importing) if serving and watch else None

        self._writers = Writers(
            frozenset(team.pk for team in node.writer_teams.all()),
            frozenset(user.pk for user in node.writer_users.all()),
        )
        self._upload = {
            "upload_url": settings.HNS_PUBLIC_URL + node.get_upload_url(),
            "accepts": node.accepted_patterns(),
        }

    @property
    def reserved_names(self) -> list[str]:
        return list(self._own_names)

    async def prepare(self, context: CallContext) -> bool:
        return self._freshness is not None and self._follows_folder(context) and await self._freshness.ensure()

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        if self._block and self._follows_folder(context):
            raise ToolError(str(self._block))
        served = await self._version_for(context)
        receipt = served.pin["receipt"]
        try:
            answer = await _pool.get().call(await served.binding(), self._own_names[tool.name], arguments)
        except ScriptFailed as failure:
            raise ToolError(
                self._with_notice(failure.message), log=failure.log, data_version=receipt["version"]
            ) from None
        except (SandboxUnavailable, OSError) as error:
            raise ToolError(_("The tool cannot run now: its sandbox is unavailable."), log=str(error)) from None
        data = {**receipt, **answer.cited(receipt.get("files") or {"": receipt["file"]})}
        if self._notice:
            data["notice"] = str(self._notice)
        return Result({"result": answer.result, "data": data}, receipt["version"], answer.log)

    def status(self, context: CallContext, *, is_editor: bool) -> dict[str, Any]:
        pin = context.pins.get(self.key, self.pin)
        problem = self._stopped or self._block or (None if pin else _no_data())
        optional = {
            "last_change": pin and pin == self.pin and self._summary,
            "notice": self._notice,
            "problem": problem,
        }
        return {
            "node": self.name,
            "package": self._package,
            "state": self._state.value,
            "instructions": self.instructions,
            "tools": [tool.name for tool in self.tools],
            "data": pin["receipt"] if pin else None,
            **{name: str(text) for name, text in optional.items() if text},
            **(self._upload if is_editor or self._writers.include(context.actor) else {}),
        }

    def _follows_folder(self, context: CallContext) -> bool:
        """An editor trying a tool wants the data as it stands, and a pinned call has had its check."""
        return context.door != Door.TRY and self.key not in context.pins

    async def _version_for(self, context: CallContext) -> Served:
        if self.key not in context.pins:
            if self._served is None:
                raise ToolError(self._with_notice(_no_data()))
            return self._served
        pin = context.pins[self.key]
        if not await _is_approved.get(pin["package"], await current_revision()):
            raise ToolError(_("The data that this work started with has been withdrawn. Start again."))
        return Served(pin, self.key)

    def _with_notice(self, message: str) -> str:
        """An error has no receipt, yet "no such product" may be as outdated as a price."""
        return f"{message}\n\n{self._notice}" if self._notice else message


def _no_data() -> str:
    return _("There is no data yet: a file must be imported first.")


def load_nodes(pipeline: Pipeline) -> list[NodeSource]:
    # One query reads each node's code, data and folder state together, so that they belong to the same moment.
    nodes = pipeline.nodes.with_state().select_related("current__package_version")
    return [NodeSource(node) for node in nodes.prefetch_related("writer_teams", "writer_users")]

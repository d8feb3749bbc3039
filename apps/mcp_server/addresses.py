"""What answers at an MCP address, for one caller and one request."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from apps.pipelines.calls import call_tool
from apps.pipelines.snapshot import Snapshot
from apps.pipelines.sources import CallContext, Tool


class Offer(NamedTuple):
    instructions: str
    tools: list[Tool]


class Address(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str: ...

    async def offer(self) -> Offer: ...

    async def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """As `call_tool`."""


@dataclass(slots=True)
class PipelineAddress:
    """`/mcp/<pipeline>`: one pipeline's tools, under their own names."""

    pipeline: Snapshot
    context: CallContext

    @property
    def name(self) -> str:
        return self.pipeline.slug

    @property
    def title(self) -> str:
        return self.pipeline.name

    async def offer(self) -> Offer:
        return Offer(self.pipeline.instructions(self.context), self.pipeline.tools(self.context))

    async def call(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return await call_tool(self.pipeline, name, arguments, self.context)

"""A pipeline as calls see it: immutable, and good until a change that could concern it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from apps.core import revision as revisions
from apps.core.actors import Actor
from apps.core.snapshots import SnapshotCache
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import STATUS_TOOL, CallContext, Tool, ToolSource, load_sources


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: int
    slug: str
    name: str
    own_instructions: str
    team_ids: frozenset[int]
    editor_ids: frozenset[int]
    editor_team_ids: frozenset[int]
    sources: tuple[ToolSource, ...]
    routes: Mapping[str, tuple[ToolSource, Tool]]
    reviewed_routes: Mapping[str, tuple[ToolSource, Tool]]

    def is_editor(self, actor: Actor) -> bool:
        is_named = actor.user_id in self.editor_ids or not self.editor_team_ids.isdisjoint(actor.team_ids)
        return is_named or actor.is_administrator or actor.edits_every_pipeline

    def admits(self, actor: Actor) -> bool:
        return actor.reaches(self.id) and (not self.team_ids.isdisjoint(actor.team_ids) or self.is_editor(actor))

    def offers(self, context: CallContext) -> list[tuple[ToolSource, Tool]]:
        """The tools as this caller gets them. Whatever shows tools to a caller starts here, and not from `routes`."""
        allowed = [(source, tool) for source, tool in self.routes.values() if context.allows(source)]
        return [(source, offered) for source, tool in allowed if (offered := source.as_offered(tool, context))]

    def tools(self, context: CallContext) -> list[Tool]:
        return [*(tool for _source, tool in self.offers(context)), STATUS_TOOL]

    def instructions(self, context: CallContext) -> str:
        parts = [self.own_instructions, *(source.instructions for source in self.sources if context.allows(source))]
        return "\n\n".join(dict.fromkeys(part.strip() for part in parts if part.strip()))

    def status(self, context: CallContext) -> dict[str, Any]:
        is_editor = self.is_editor(context.actor)
        states = (source.status(context, is_editor=is_editor) for source in self.sources if context.allows(source))
        return {"pipeline": self.name, "instructions": self.own_instructions, "nodes": list(filter(None, states))}

    def pins(self) -> dict[str, Any]:
        return {source.key: source.pin for source in self.sources if source.pin is not None}


def take_snapshot(pipeline: Pipeline) -> Snapshot:
    sources = load_sources(pipeline)
    routes = {tool.name: (source, tool) for source in sources for tool in source.tools}
    reviewed = {name for source in sources for name in source.reviewed_tools}
    return Snapshot(
        id=pipeline.pk,
        slug=pipeline.slug,
        name=pipeline.name,
        own_instructions=pipeline.instructions,
        team_ids=frozenset(pipeline.teams.values_list("pk", flat=True)),
        editor_ids=frozenset(pipeline.editors.values_list("pk", flat=True)),
        editor_team_ids=frozenset(pipeline.editor_teams.values_list("pk", flat=True)),
        sources=sources,
        routes={name: route for name, route in routes.items() if name not in reviewed},
        reviewed_routes={name: route for name, route in routes.items() if name in reviewed},
    )


_taken: dict[str, tuple[frozenset[int], Snapshot]] = {}


def _load(slug: str) -> Snapshot | None:
    """Taking one costs as much as a hundred calls, so new data in one pipeline leaves the others theirs."""
    numbers = revisions.of_part(slug)  # first, so that no snapshot is older than its numbers
    taken_at, snapshot = _taken.pop(slug, (None, None))
    if snapshot is None or taken_at != numbers:
        if (pipeline := Pipeline.objects.filter(slug=slug).first()) is None:
            return None
        snapshot = take_snapshot(pipeline)
    _taken[slug] = numbers, snapshot
    return snapshot


_snapshots = SnapshotCache(_load)


async def get_snapshot(slug: str, actor: Actor, revision: int) -> Snapshot:
    """A pipeline that the actor may not see does not exist for them."""
    snapshot = await _snapshots.get(slug, revision)
    if snapshot is None or not snapshot.admits(actor):
        raise Pipeline.DoesNotExist
    return snapshot


async def get_snapshots(slugs: Iterable[str], actor: Actor, revision: int) -> list[Snapshot]:
    """Those of them that the actor may see."""
    snapshots = [await _snapshots.get(slug, revision) for slug in slugs]
    return [snapshot for snapshot in snapshots if snapshot and snapshot.admits(actor)]

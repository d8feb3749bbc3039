"""Who a caller is to one node, and which of its tools she gets. Part of a snapshot: it needs no query."""

from collections.abc import Mapping
from typing import Any

from apps.core.actors import Actor
from apps.datasets.clock import AS_OF
from apps.datasets.models import Node
from apps.packages.models import PackageVersion
from apps.packages.restrictions import Restrictions, Spec
from apps.pipelines.models import Door
from apps.pipelines.sources import CallContext, Tool
from hns.calls import AUTHOR, NOBODY, Caller


class Access:
    def __init__(self, node: Node, code: PackageVersion | None, tools: Mapping[str, Spec]) -> None:
        """`tools` go by their published names."""
        self.restrictions, self._tools = code.restrictions if code else Restrictions({}, []), tools
        audiences = node.audiences.prefetch_related("teams") if self.restrictions.ask_who else ()
        self._teams = {each.name: {team.pk for team in each.teams.all()} for each in audiences}
        self._aliases = list(node.aliases.all()) if self.restrictions.ask_who else []
        # A tool with a parameter of that name keeps its own.
        free = (name for name, tool in tools.items() if "as_of" not in tool["input_schema"].get("properties", {}))
        self.dated_tools = frozenset(free if node.history else ())
        self._callers: dict[Actor, Caller] = {}
        self._offered: dict[frozenset[str] | None, dict[str, Tool]] = {}

    def caller(self, context: CallContext) -> Caller:
        """Editors hold the file, so on their own pages nothing is kept from them. At every other door it is."""
        if context.door == Door.TRY and context.seen_as is None:
            return self.caller_of(context.actor, is_author=True)
        return self.caller_of(context.seen_as or context.actor)

    def caller_of(self, actor: Actor, *, is_author: bool = False) -> Caller:
        if not self.restrictions.ask_who:
            return AUTHOR if is_author else NOBODY
        if is_author:
            audiences = frozenset([*self.restrictions.audiences, *self._teams])
            return Caller(actor.name, actor.email, actor.team_names, audiences, is_author=True)
        if actor not in self._callers:
            self._callers[actor] = NOBODY if actor.user_id is None else self._person(actor)
        return self._callers[actor]

    def tools(self, caller: Caller) -> dict[str, Tool]:
        if (key := None if caller.is_author else caller.audiences) not in self._offered:
            seen = {name: self.restrictions.as_seen_by(caller, tool) for name, tool in self._tools.items()}
            self._offered[key] = {
                name: Tool(name, tool["description"], self._schema(name, tool)) for name, tool in seen.items() if tool
            }
        return self._offered[key]

    def _schema(self, name: str, tool: Spec) -> Mapping[str, Any]:
        schema: Mapping[str, Any] = tool["input_schema"]
        if name not in self.dated_tools:
            return schema
        return {**schema, "properties": {**schema.get("properties", {}), "as_of": AS_OF}}

    def _person(self, actor: Actor) -> Caller:
        audiences = frozenset(name for name, teams in self._teams.items() if not teams.isdisjoint(actor.team_ids))
        own = [each.value for each in self._aliases if each.user_id == actor.user_id or each.team_id in actor.team_ids]
        return Caller(actor.name, actor.email, actor.team_names, audiences, tuple(own))

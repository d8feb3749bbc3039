"""A draft's computed tools. What is typed is kept at once, apart from the declaration, which it joins when saved."""

from copy import deepcopy
from typing import Any

from apps.core import revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.drafts.models import Draft
from apps.drafts.services import change_draft

Json = dict[str, Any]


def with_tool(declaration: Json, saved_as: str, name: str, tool: Json) -> Json:
    """The keys of hns.toml that change. A renamed tool keeps its place, and its callers and examples follow."""
    tools, examples = deepcopy((declaration.get("tools", {}) | {saved_as: tool}, declaration.get("examples", [])))
    for step in _calls_of(tools, saved_as):
        step["call"] = name
    for example in examples:
        example["tool"] = name if example["tool"] == saved_as else example["tool"]
    return {"tools": {name if each == saved_as else each: kept for each, kept in tools.items()}, "examples": examples}


def start_tool(*, actor: Actor, draft: Draft, typed: Json) -> str:
    """Gives its name, which is numbered if it was taken."""
    with revision.locked():
        draft.refresh_from_db()
        taken = draft.unfinished.keys() | draft.manifest.tools.keys()
        names = (typed["name"], *(f"{typed['name']}_{number}" for number in range(2, len(taken) + 2)))
        name: str = next(each for each in names if each not in taken)
        keep_typed(actor=actor, draft=draft, name=name, typed=typed | {"name": name})
    return name


def keep_typed(*, actor: Actor, draft: Draft, name: str, typed: Json | None) -> None:
    """With None, forget what was typed: the tool is as it was last saved, if it ever was."""
    with revision.locked():
        draft.refresh_from_db()
        unfinished = _without(draft.unfinished, name) if typed is None else draft.unfinished | {name: typed}
        change_draft(actor=actor, draft=draft, unfinished=unfinished)


def save_tool(*, actor: Actor, draft: Draft, saved_as: str, name: str, tool: Json) -> None:
    """Raises Faulty unless the whole package stays sound."""
    with revision.locked():
        draft.refresh_from_db()
        keys = with_tool(draft.declaration, saved_as, name, tool)
        change_draft(actor=actor, draft=draft, unfinished=_without(draft.unfinished, saved_as), **keys)


def remove_tool(*, actor: Actor, draft: Draft, name: str) -> None:
    """With its examples."""
    with revision.locked():
        draft.refresh_from_db()
        tools = _without(draft.declaration.get("tools", {}), name)
        if callers := [each for each, tool in tools.items() if _calls_of({each: tool}, name)]:
            raise Refused(note("%(tool)s cannot be removed: %(callers)s calls it.", tool=name, callers=callers[0]))
        examples = [example for example in draft.declaration.get("examples", []) if example["tool"] != name]
        unfinished = _without(draft.unfinished, name)
        change_draft(actor=actor, draft=draft, unfinished=unfinished, tools=tools, examples=examples)


def open_column(*, actor: Actor, draft: Draft, table: str, column: str) -> None:
    """From now on, an empty cell there means "no limit". A union has no column of its own to change."""
    with revision.locked():
        draft.refresh_from_db()
        tables = draft.declaration["tables"]
        if column in tables[table].get("columns", {}):
            tables[table]["columns"][column]["open"] = True
            change_draft(actor=actor, draft=draft, tables=tables)


def _calls_of(tools: Json, name: str) -> list[Json]:
    return [step for tool in tools.values() for step in tool.get("steps", ()) if step.get("call") == name]


def _without(tools: Json, name: str) -> Json:
    return {each: tool for each, tool in tools.items() if each != name}

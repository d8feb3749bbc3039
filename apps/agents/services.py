"""Giving a pipeline its agents. With `draft`, a change reaches only tests until it is published."""

from collections.abc import Iterable
from typing import Any

from django.utils.text import slugify

from apps.agents.definitions import make_current, save_version, version_with
from apps.agents.models import Agent, AgentDraft, AgentVersion, Assignment, Place, lead_of
from apps.agents.tool_source import SubAgentSource
from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import ToolSource, load_sources, require_distinct_names


def create_agent(*, actor: Actor, pipeline: Pipeline, key: str = "", draft: bool = False, **values: Any) -> Assignment:
    """`values` are those of a version and of an assignment. The first agent answers; later ones are its sub-agents."""
    definition, place = _split(values)
    with revision.changing():
        pipeline.require_editor(actor)
        key = key or slugify(definition.get("name", ""))[:40] or "agent"
        _require_free_key(pipeline, key)
        agent = Agent()
        editing.save(agent, {"pipeline": pipeline, "key": key}, actor=actor)
        save_version(agent, definition, actor=actor)
        return _join(Assignment(pipeline=pipeline, agent=agent), place, actor, as_draft=draft)


def attach_agent(*, actor: Actor, pipeline: Pipeline, key: str, draft: bool = False, **place: Any) -> Assignment:
    """Give the pipeline an agent that a folder holds."""
    with revision.changing():
        pipeline.require_editor(actor)
        agent = Agent.objects.offered_to(pipeline).filter(key=key).first()
        if agent is None:
            raise Refused(note("No folder granted to this pipeline holds an agent %(key)s.", key=key), field="key")
        _require_free_key(pipeline, key)
        return _join(Assignment(pipeline=pipeline, agent=agent), place, actor, as_draft=draft)


def change_agent(*, actor: Actor, assignment: Assignment, draft: bool = False, **values: Any) -> Assignment:
    """What is changed at once is changed in the draft too, which would otherwise undo it when it is published."""
    definition, place = _split(values)
    with revision.changing():
        assignment.refresh_from_db()
        assignment.pipeline.require_editor(actor)
        agent = assignment.agent
        if place.pop("key", agent.key) != agent.key:
            raise Refused(note("An agent's id cannot change: scenarios refer to it."), field="key")
        if definition and agent.folder_id:
            raise Refused(note("This agent comes from a folder. Change its config_agent.json there."))
        place = _with_keys(assignment.pipeline, place)
        if not draft:
            _require_published(assignment)
            if definition:
                save_version(agent, assignment.version(with_drafts=False).definition() | definition, actor=actor)
            _place(assignment, assignment, place, actor)
        if draft or assignment.get_draft():
            _change_draft(assignment, definition, place, actor)
        assignment.refresh_from_db()
        return assignment


def publish_agent(*, actor: Actor, assignment: Assignment) -> Assignment:
    with revision.changing():
        draft, version = _draft_of(assignment, actor), assignment.version(with_drafts=True)
        make_current(assignment.agent, version)
        _place(assignment, assignment, draft.settings(), actor)
        draft.delete()
        description = note("Published version %(number)s.", number=version.number)
        audit.record("agent.published", actor=actor, subject=assignment.agent, description=description)
        assignment.refresh_from_db()
        return assignment


def discard_draft(*, actor: Actor, assignment: Assignment) -> Assignment:
    """Its version stays among the agent's, since traces name it."""
    with revision.changing():
        draft = _draft_of(assignment, actor)
        _require_published(assignment)
        editing.delete(draft, actor=actor)
        assignment.refresh_from_db()
        return assignment


def remove_agent(*, actor: Actor, assignment: Assignment) -> None:
    """A folder's agent only leaves the pipeline. The pipeline's own goes, with its versions."""
    with revision.changing():
        assignment.pipeline.require_editor(actor)
        editing.delete(assignment if assignment.agent.folder_id else assignment.agent, actor=actor)


def attachable_sources(pipeline: Pipeline) -> list[ToolSource]:
    return [source for source in load_sources(pipeline) if not isinstance(source, SubAgentSource)]


def _split(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    definition = {name: value for name, value in values.items() if name in AgentVersion.DEFINITION}
    return definition, {name: value for name, value in values.items() if name not in definition}


def _require_free_key(pipeline: Pipeline, key: str) -> None:
    if pipeline.assignments.filter(agent__key__iexact=key).exists():
        raise Refused(note("This pipeline already has an agent with the id %(key)s.", key=key), field="key")


def _draft_of(assignment: Assignment, actor: Actor) -> AgentDraft:
    assignment.refresh_from_db()
    assignment.pipeline.require_editor(actor)
    if (draft := assignment.get_draft()) is None:
        raise Refused(note("%(agent)s has no draft.", agent=assignment.agent))
    return draft


def _require_published(assignment: Assignment) -> None:
    if (draft := assignment.get_draft()) and draft.is_first:
        reason = note("%(agent)s is only a draft. Publish it, change its draft, or remove it.", agent=assignment.agent)
        raise Refused(reason)


def _join(assignment: Assignment, values: dict[str, Any], actor: Actor, *, as_draft: bool) -> Assignment:
    has_lead = lead_of(assignment.pipeline, with_drafts=as_draft) is not None
    values = {"role": Place.Role.SUB_AGENT if has_lead else Place.Role.LEAD, **_with_keys(assignment.pipeline, values)}
    if as_draft:
        _place(assignment, assignment, {"role": Place.Role.STANDBY, "uses_public_sources": False}, actor)
        _place(assignment, AgentDraft(assignment=assignment, is_first=True), values, actor)
    else:
        _place(assignment, assignment, values, actor)
    return assignment


def _change_draft(assignment: Assignment, definition: dict[str, Any], values: dict[str, Any], actor: Actor) -> None:
    agent, drafted = assignment.agent, assignment.version(with_drafts=True)
    draft = assignment.get_draft() or AgentDraft(assignment=assignment, **assignment.settings())
    version = version_with(agent, drafted.definition() | definition, actor=actor, among=[agent.current, drafted])
    if draft.is_first:  # no published version to keep
        make_current(agent, version)
    draft.version = None if version == agent.current else version
    _place(assignment, draft, values, actor)
    if draft.changes_nothing:
        draft.delete()


def _place(assignment: Assignment, place: Place, values: dict[str, Any], actor: Actor) -> None:
    """`place` is the assignment itself, or its draft."""
    team = assignment.pipeline.assignments.exclude(pk=assignment.pk).select_related("draft")
    leads = [other for other in team if other.place(with_drafts=place is not assignment).is_lead]
    if values.get("role") == Place.Role.LEAD and leads:
        reason = note(
            "%(agent)s already answers this pipeline's messages. Give it another role first.", agent=leads[0].agent
        )
        raise Refused(reason, field="role")
    editing.save(place, values, actor=actor)
    require_distinct_names(assignment.pipeline)


def _with_keys(pipeline: Pipeline, place: dict[str, Any]) -> dict[str, Any]:
    return {**place, "sources": _source_keys(pipeline, place["sources"])} if "sources" in place else place


def _source_keys(pipeline: Pipeline, names: Iterable[str]) -> list[str]:
    sources, keys = attachable_sources(pipeline), set()
    for name in names:
        found = [source.key for source in sources if name in (source.key, source.name)]
        if not found:
            raise Refused(note("This pipeline has no tool source named %(name)s.", name=name), field="sources")
        if len(found) > 1:
            doubt = note(
                "Several sources are named %(name)s. Write one of: %(keys)s.", name=name, keys=", ".join(found)
            )
            raise Refused(doubt, field="sources")
        keys.update(found)
    return sorted(keys)

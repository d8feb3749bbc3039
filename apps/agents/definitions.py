"""An agent's numbered versions, whether an editor writes them or a folder holds them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from apps.agents.models import Agent, AgentVersion, Assignment
from apps.core import audit, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.folders.models import Folder
from apps.llm.resolution import Choice

_refreshers: list[Callable[[Agent], None]] = []


def register_refresher(refresh: Callable[[Agent], None]) -> None:
    """`refresh` is called before each run of a folder's agent, outside any transaction, to read its files again."""
    _refreshers.append(refresh)


def version_to_run(assignment: Assignment, *, with_drafts: bool) -> AgentVersion:
    if (agent := assignment.agent).folder_id:
        for refresh in _refreshers:
            refresh(agent)
    agent.refresh_from_db()
    return assignment.version(with_drafts=with_drafts)


def save_version(agent: Agent, definition: Mapping[str, Any], *, actor: Actor) -> None:
    """Make `definition` current under the next number, unless it already is. Call this under the lock."""
    make_current(agent, version_with(agent, definition, actor=actor, among=[agent.current]))


def version_with(
    agent: Agent, definition: Mapping[str, Any], *, actor: Actor, among: Iterable[AgentVersion | None]
) -> AgentVersion:
    """One of `among` if it has this definition, or else a new version. Call this under the lock."""
    version = _validated(definition)
    if same := next((each for each in among if each and each.definition() == version.definition()), None):
        return same
    version.agent, version.author = agent, actor.name
    version.number = (agent.versions.values_list("number", flat=True).first() or 0) + 1
    version.save()
    description = note("Saved version %(number)s.", number=version.number)
    audit.record("agent.version_saved", actor=actor, subject=agent, description=description)
    return version


def make_current(agent: Agent, version: AgentVersion) -> None:
    if agent.current != version:
        agent.current = version
        agent.save()
        revision.move()  # a sub-agent's name and description are those of a tool


def save_folder_agent(*, actor: Actor, folder: Folder, key: str, **definition: Any) -> Agent:
    """`definition` is the whole of what the folder says: whatever it leaves out takes its default."""
    actor.require_administrator()
    with revision.locked():
        agent, _ = Agent.objects.update_or_create(pipeline=None, key=key, defaults={"folder": folder, "problem": None})
        save_version(agent, {"name": key, **definition}, actor=actor)
    return agent


def withdraw_folder_agent(*, actor: Actor, agent: Agent, reason: Note) -> None:
    """It keeps its versions and its places in pipelines, and gives `reason` instead of running."""
    actor.require_administrator()
    with revision.locked():
        agent.refresh_from_db()
        if agent.problem != reason:
            agent.problem = reason
            agent.save()
            audit.record("agent.withdrawn", actor=actor, subject=agent, description=reason)


def models_in_use() -> Iterator[tuple[str, Choice]]:
    for agent in Agent.objects.filter(problem=None).select_related("current", "pipeline"):
        if agent.current:
            yield f"{agent} ({agent.pipeline or agent.key})", agent.current.choice()


def _validated(definition: Mapping[str, Any]) -> AgentVersion:
    version = AgentVersion(**definition)
    try:
        version.full_clean(exclude=["agent", "number", "author"])
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Refused(Note.verbatim(" ".join(messages)), field=None if field == NON_FIELD_ERRORS else field) from None
    # Browsers send a text's line ends as CRLF, which would make a version of a form saved untouched.
    version.instructions = version.instructions.replace("\r\n", "\n").strip()
    return version

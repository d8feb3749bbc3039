"""An import changes nothing that runs: scenarios arrive as drafts, and agents keep their current definition."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import IO, Any

from pydantic import ValidationError

from apps.agents.definitions import save_version
from apps.agents.models import Agent, AgentVersion, Assignment
from apps.agents.services import create_agent
from apps.core import revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.llm.models import Mode, Profile, Provider
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import take_snapshot
from apps.scenarios import connectors
from apps.scenarios.format.document import Document
from apps.scenarios.format.faults import Fault, Faulty, faults_in
from apps.scenarios.format.text import PACKAGE_LIMIT, Text, as_yaml, read_file
from apps.scenarios.models import Draft
from apps.scenarios.transfer.contents import FORMAT, Contents, PackedConnector, PackedRole
from apps.scenarios.versions import create_draft


@dataclass(frozen=True)
class Renumbered:
    role_id: str
    exported_version: int
    version: int
    # Set when its provider or profile does not exist here.
    notice: Note | None


@dataclass(frozen=True)
class Imported:
    drafts: list[Draft]
    roles: list[Renumbered]
    to_supply: list[PackedConnector]


def import_package(*, actor: Actor, pipeline: Pipeline, file: IO[bytes]) -> Imported:
    """All of it, or nothing."""
    pipeline.require_editor(actor)
    try:
        contents, documents = _read(read_file(file, PACKAGE_LIMIT))
    except Faulty as faulty:
        raise Faulty(faulty.faults, field="file") from None
    with revision.locked():
        roles = [_adopt(actor, pipeline, role, documents) for role in contents.roles]
        numbers = {(role.role_id, role.exported_version): role.version for role in roles}
        sources = [as_yaml(_renumbered(data, numbers)) for data in contents.scenarios]
        drafts = [create_draft(actor=actor, pipeline=pipeline, source=source) for source in sources]
    return Imported(drafts, roles, list(_lacking(pipeline, contents)))


def _read(text: str) -> tuple[Contents, list[Document]]:
    data = Text(text, PACKAGE_LIMIT).data
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise Faulty([Fault((), note("This is not a company package: its format is not %(name)s.", name=FORMAT))])
    documents: list[Document] = []
    place: tuple[str | int, ...] = ()
    try:
        contents = Contents.model_validate(data)
        for index, scenario in enumerate(contents.scenarios):
            place = ("scenarios", index)
            documents.append(Document.model_validate(scenario))
    except ValidationError as error:
        raise Faulty(Fault((*place, *fault.place), fault.cause) for fault in faults_in(error)) from None
    # Left as it is, the number would name whichever local version happens to have it.
    packed = {(role.role_id, role.version) for role in contents.roles}
    for index, document in enumerate(documents):
        for number, job in enumerate(document.jobs):
            if job.role_id and (job.role_id, job.version) not in packed:
                cause = note("The package lacks version %(number)s of %(id)s.", number=job.version, id=job.role_id)
                raise Faulty([Fault(("scenarios", index, "jobs", number), cause)])
    return contents, documents


def _adopt(actor: Actor, pipeline: Pipeline, role: PackedRole, documents: list[Document]) -> Renumbered:
    definition, notice = _definition(role)
    try:
        if assignment := pipeline.assignments.filter(agent__key=role.role_id).first():
            version = _version_with(assignment.agent, definition, actor)
        else:
            place: dict[str, Any] = {
                "role": Assignment.Role.STANDBY,
                "uses_public_sources": False,
                "sources": _sources_of(pipeline, role.role_id, documents),
            }
            agent = create_agent(actor=actor, pipeline=pipeline, key=role.role_id, **definition, **place).agent
            version = agent.versions.get()
    except Refused as refusal:
        where = " ".join(filter(None, [role.role_id, refusal.field]))
        raise Refused(note("%(where)s: %(cause)s", where=where, cause=refusal.reason), field="file") from None
    return Renumbered(role.role_id, role.version, version.number, notice)


def _definition(role: PackedRole) -> tuple[dict[str, Any], Note | None]:
    provider, profile = (
        Provider.objects.filter(name=role.provider).first(),
        Profile.objects.filter(name=role.profile).first(),
    )
    definition = {name: getattr(role, name) for name in AgentVersion.DEFINITION} | {
        "provider": provider,
        "profile": profile,
        "temperature": role.temperature and Decimal(role.temperature),
        "max_cost": Decimal(role.max_cost),
    }
    if lacking := (not provider and role.provider) or (not profile and role.profile):
        notice = note(
            "There is no provider or profile named %(name)s here, so it uses the default model.", name=lacking
        )
        return definition | {"mode": Mode.DYNAMIC, "provider": None, "model": "", "profile": None}, notice
    return definition, None


def _version_with(agent: Agent, definition: dict[str, Any], actor: Actor) -> AgentVersion:
    if same := next((version for version in agent.versions.all() if version.definition() == definition), None):
        return same
    if agent.folder_id:
        raise Refused(note("The agent of this id comes from a folder, and none of its versions is the package's."))
    before = agent.current
    save_version(agent, definition, actor=actor)
    imported = agent.current
    assert before is not None
    assert imported is not None
    save_version(agent, before.definition(), actor=actor)  # it may be answering people, and goes on as it was
    return imported


def _sources_of(pipeline: Pipeline, role_id: str, documents: list[Document]) -> list[str]:
    needed = {each.step.connector for doc in documents for each in doc.all_steps() if each.job.role_id == role_id}
    return [source.key for source in connectors.usable_sources(take_snapshot(pipeline)) if source.name in needed]


def _renumbered(scenario: dict[str, Any], numbers: dict[tuple[str, int], int]) -> dict[str, Any]:
    jobs = [
        job | {"version": numbers[job["role_id"], job["version"]]} if job.get("role_id") else job
        for job in scenario["jobs"]
    ]
    return scenario | {"jobs": jobs}


def _lacking(pipeline: Pipeline, contents: Contents) -> Iterator[PackedConnector]:
    sources = connectors.usable_sources(take_snapshot(pipeline))
    for connector in contents.connectors:
        offered = {tool.name for source in sources if source.name == connector.name for tool in source.tools}
        if not offered or not offered.issuperset(connector.tools):
            yield connector

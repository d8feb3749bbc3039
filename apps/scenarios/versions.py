"""Writing, releasing and restoring a scenario."""

import re
from collections.abc import Iterator
from typing import Any

from django.db.models import F, Max

from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.llm.resolution import Choice
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import require_distinct_names
from apps.scenarios import connectors
from apps.scenarios.format.base import ID
from apps.scenarios.format.faults import Faulty
from apps.scenarios.format.reading import read
from apps.scenarios.format.text import SCENARIO_LIMIT, UNSTORABLE
from apps.scenarios.models import Draft, Release, Role, Scenario
from apps.scenarios.validation import obstacles, validate


def create_draft(*, actor: Actor, pipeline: Pipeline, source: str) -> Draft:
    """A draft of the scenario that the text names, which is made if need be. It may have any other fault."""
    pipeline.require_editor(actor)
    reading = read(source)
    fields = reading.text.data if reading.text and isinstance(reading.text.data, dict) else {}
    key, name = fields.get("pipeline_id"), fields.get("name")
    if not isinstance(key, str) or not re.fullmatch(ID, key):
        raise Faulty(reading.faults, field="source")
    with revision.locked():
        if (scenario := pipeline.scenarios.filter(key=key).first()) is None:
            values = {"pipeline": pipeline, "key": key, "name": name[:150] if name and isinstance(name, str) else key}
            editing.save(scenario := Scenario(), values, actor=actor)
        return _write(Draft(scenario=scenario), source, actor)


def change_draft(*, actor: Actor, draft: Draft, source: str) -> Draft:
    with revision.locked():
        draft.refresh_from_db()
        draft.scenario.pipeline.require_editor(actor)
        return _write(draft, source, actor)


def discard_draft(*, actor: Actor, draft: Draft) -> None:
    with revision.locked():
        draft.scenario.pipeline.require_editor(actor)
        description = note("Discarded draft %(number)s.", number=draft.pk)
        audit.record("scenario.draft_discarded", actor=actor, subject=draft.scenario, description=description)
        draft.delete()


def release_draft(*, actor: Actor, draft: Draft, sha256: str) -> Release:
    """Make the draft the version that runs. `sha256` is that of the text that the editor has read."""
    with revision.changing():
        draft.refresh_from_db()
        scenario = Scenario.objects.get(pk=draft.scenario_id)
        scenario.pipeline.require_editor(actor)
        document = validate(scenario.pipeline, draft.source, key=scenario.key).sound()
        if sha256 != document.sha256():
            raise Refused(note("The draft has changed since you read it. Read it again."), field="sha256")
        if same := scenario.releases.filter(sha256=sha256).first():
            raise Refused(note("This means the same as version %(number)s.", number=same.number))
        release = scenario.releases.create(
            number=(scenario.releases.aggregate(last=Max("number"))["last"] or 0) + 1,
            sha256=sha256,
            canonical=document.canonical(),
            source=draft.source,
            author=actor.name,
        )
        for version in {connectors.find_role(scenario.pipeline, job)[1] for job in document.jobs if job.role_id}:
            release.roles.create(version=version)
        draft.delete()
        _make_current(scenario, release)
        description = note("Released version %(number)s (%(sha256)s).", number=release.number, sha256=sha256)
        audit.record("scenario.released", actor=actor, subject=scenario, description=description)
    return release


def restore_release(*, actor: Actor, release: Release) -> Release:
    """Make it the version that runs, and withdraw the newer ones. Drafts and runs under way are left alone."""
    with revision.changing():
        scenario = Scenario.objects.get(pk=release.scenario_id)
        scenario.pipeline.require_editor(actor)
        if scenario.current_id == release.pk:
            raise Refused(note("Version %(number)s is already the one that runs.", number=release.number))
        if faults := obstacles(scenario.pipeline, release.document):
            raise Faulty(faults)
        scenario.releases.filter(number__gt=release.number).update(is_withdrawn=True)
        scenario.releases.filter(pk=release.pk).update(is_withdrawn=False)
        _make_current(scenario, release)
        description = note("Restored version %(number)s (%(sha256)s).", number=release.number, sha256=release.sha256)
        audit.record("scenario.restored", actor=actor, subject=scenario, description=description)
    release.refresh_from_db()
    return release


def change_scenario(*, actor: Actor, scenario: Scenario, **values: Any) -> Scenario:
    with revision.changing():
        scenario.refresh_from_db()
        scenario.pipeline.require_editor(actor)
        editing.save(scenario, values, actor=actor)
    return scenario


def delete_scenario(*, actor: Actor, scenario: Scenario) -> None:
    """With its versions and its runs, unless one of those is unfinished."""
    with revision.changing():
        scenario.pipeline.require_editor(actor)
        editing.delete(scenario, actor=actor)


def models_in_use() -> Iterator[tuple[str, Choice]]:
    """A release keeps the versions of its agents, and so a model that they may have left since."""
    roles = Role.objects.filter(release__scenario__current=F("release"))
    for role in roles.select_related("version", "release__scenario"):
        yield f"{role.version} ({role.release.scenario})", role.version.choice()


def _write(draft: Draft, source: str, actor: Actor) -> Draft:
    if len(source) > SCENARIO_LIMIT.size or UNSTORABLE.search(source):
        raise Faulty(read(source).faults, field="source")
    draft.source, draft.author = source.removeprefix("\ufeff").replace("\r\n", "\n"), actor.name
    draft.save()
    description = note("Saved draft %(number)s.", number=draft.pk)
    audit.record("scenario.draft_saved", actor=actor, subject=draft.scenario, description=description)
    return draft


def _make_current(scenario: Scenario, release: Release) -> None:
    scenario.current, scenario.name = release, release.document.name
    scenario.save()
    require_distinct_names(scenario.pipeline)

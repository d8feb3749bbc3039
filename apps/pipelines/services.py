from typing import Any

from apps.accounts.signals import memberships_changed
from apps.core import editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.pipelines.models import Pipeline


def create_pipeline(*, actor: Actor, **values: Any) -> Pipeline:
    actor.require_administrator()
    pipeline = Pipeline()
    with revision.changing():
        editing.save(pipeline, values, actor=actor)
    return pipeline


def change_pipeline(*, actor: Actor, pipeline: Pipeline, **values: Any) -> Pipeline:
    with revision.changing():
        pipeline.refresh_from_db()
        pipeline.require_editor(actor)
        if values.get("slug", pipeline.slug) != pipeline.slug:
            raise Refused(note("The short name cannot change: clients have it in their MCP address."), field="slug")
        for name, known in pipeline.people_known_to(actor).items():
            if strangers := set(values.get(name, ())).difference(known):
                names = ", ".join(sorted(map(str, strangers)))
                raise Refused(
                    note("Only an administrator can add %(names)s to this pipeline.", names=names), field=name
                )
        if editing.save(pipeline, values, actor=actor) & {"teams", "editors", "editor_teams"}:
            memberships_changed.send(Pipeline, actor=actor)
    return pipeline


def delete_pipeline(*, actor: Actor, pipeline: Pipeline) -> None:
    actor.require_administrator()
    with revision.changing():
        editing.delete(pipeline, actor=actor)

from typing import IO, Any

from django.conf import settings
from django.db import connections
from django.utils import translation

from apps.connectors import jira
from apps.connectors.models import Activity, Connector
from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note

MAX_WARNINGS = 200


def import_connector(*, actor: Actor, file: IO[bytes], name: str = "", replace: bool = False) -> Connector:
    """With `replace`, a connector of the same name gets these activities. Tools already added stay as they are."""
    from apps.connectors.documents import read_document, refusal
    from apps.connectors.openapi import Catalogue

    actor.require_administrator()
    try:
        catalogue = Catalogue(read_document(file))
    except RecursionError:
        raise refusal(note("The document is nested too deeply.")) from None
    if not catalogue.activities:
        why = catalogue.warnings[-1] if catalogue.warnings else ""
        raise refusal(note("The document has no operation that can become an activity. %(why)s", why=why))
    name = name or catalogue.title
    with revision.locked():
        connector = Connector.objects.filter(name=name).first() or Connector()
        if connector.is_built_in:
            raise Refused(note("%(name)s is built in. Choose another name.", name=name), field="name")
        if connector.pk and not replace:
            reason = note("There is already a connector named %(name)s. Choose another name, or replace it.", name=name)
            raise Refused(reason, field="name")
        connector.warnings = [warning.as_json() for warning in catalogue.warnings[:MAX_WARNINGS]]
        editing.save(connector, {"name": name, "description": catalogue.description, "url": catalogue.url}, actor=actor)
        Activity.objects.filter(connector=connector).only("pk").delete()
        for activity in catalogue.activities:
            activity.connector = connector
        Activity.objects.bulk_create(catalogue.activities, batch_size=200)
        description = note("Activities imported: %(count)s.", count=len(catalogue.activities))
        audit.record("connector.imported", actor=actor, subject=connector, description=description)
    return connector


def delete_connector(*, actor: Actor, connector: Connector) -> None:
    actor.require_administrator()
    if connector.is_built_in:
        raise Refused(note("%(name)s is built in, and cannot be deleted.", name=connector))
    with revision.locked():
        editing.delete(connector, actor=actor)


def install_built_in(*, using: str, **details: Any) -> None:
    """After each migration, so that a new release brings its activities."""
    if Activity._meta.db_table not in connections[using].introspection.table_names():
        return  # only other apps were migrated
    defaults = {**jira.CONNECTOR, "is_built_in": True}
    with translation.override(settings.LANGUAGE_CODE):  # editors search the stored words, and tools copy them
        connector, _ = Connector.objects.using(using).update_or_create(name=jira.NAME, defaults=defaults)
        for activity in jira.ACTIVITIES:
            values = activity | {"parameters": [parameter.as_json() for parameter in activity["parameters"]]}
            Activity.objects.using(using).update_or_create(connector=connector, name=activity["name"], defaults=values)

"""The database as a whole: whether it answers, which migrations it has, and who may set it up."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils.translation import gettext as _

from apps.operations.errors import Problem

SETUP_LOCK = int.from_bytes(b"hns")


def require_reachable() -> None:
    if connection.vendor == "postgresql":
        _connect().close()


@contextmanager
def setting_up() -> Iterator[None]:
    """Wait for any other process that migrates or restores. The lock ends with its holder, however that ends."""
    if connection.vendor == "postgresql":
        with _connect() as own:
            own.execute("select pg_advisory_lock(%s)", [SETUP_LOCK])
            yield
    else:
        with (settings.HNS_HOME / "setup.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def migrate() -> None:
    if not applied_migrations():
        create_tables(MigrationLoader(None).graph.leaf_nodes())
    call_command("migrate", interactive=False, verbosity=0)


def create_tables(migrations: list[tuple[str, str]]) -> None:
    """Give an empty database the tables that these migrations lead to, all or none.

    Replaying them takes ten times as long, since Django rebuilds every linked model at each step. It gives the same
    tables and no row, as a test makes sure.
    """
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    passed = {key for target in migrations if target in graph.nodes for key in graph.forwards_plan(target)}
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in models_at(migrations).values():
            if not model._meta.auto_created:  # these come with their owner
                editor.create_model(model)
        for key in sorted(passed):
            executor.record_migration(graph.nodes[key])  # type: ignore[call-arg]  # its stub is out of date


def models_at(migrations: list[tuple[str, str]]) -> dict[str, type[Model]]:
    """By label, the models that have a table once these migrations are applied."""
    state = MigrationLoader(None).project_state(migrations) if migrations else None
    models = state.apps.get_models(include_auto_created=True) if state else []
    return {model._meta.label_lower: model for model in models if model._meta.managed and not model._meta.proxy}


def applied_migrations() -> list[tuple[str, str]]:
    """Raises Problem if some are of a later release, whose tables this code would misread."""
    loader = MigrationLoader(connection)
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    applied = sorted(key for key in loader.applied_migrations if key[0] in loader.migrated_apps and key not in replaced)
    if unknown := [key for key in applied if key not in loader.disk_migrations]:
        raise Problem(
            _("The database belongs to a later release of HNS: it has the migration %(name)s.")
            % {"name": ".".join(unknown[0])},
            _("Install that release here too, or restore a backup made by this one."),
        )
    return applied


def disconnect() -> None:
    """Before a fork: neither a connection nor the pool's threads can be shared with a child."""
    connections.close_all()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]


def _connect() -> Any:
    """A connection outside the pool, which would only report that it waited in vain."""
    import psycopg

    try:
        return psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        raise Problem(
            _("PostgreSQL cannot be used: %(cause)s") % {"cause": str(error).splitlines()[0]},
            _("Check HNS_DATABASE_URL, that the server runs, and that the database exists."),
        ) from None

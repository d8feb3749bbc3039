"""Restoring a backup into an empty installation: all of it, or nothing."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.core import audit, files, revision
from apps.core.actors import SYSTEM
from apps.core.models import AuditEntry
from apps.core.notes import note
from apps.core.secrets import SecretsField
from apps.jobs import ending
from apps.operations import database, identity
from apps.operations.backup import layout
from apps.operations.errors import Problem
from apps.operations.models import Installation
from apps.scenarios.engine import restores

BATCH = 1000
UNFIT = re.compile(r"[\0\ud800-\udfff]")

# Migrating alone puts rows in some tables, such as those of built-in connectors, but never in these.
SIGNS_OF_USE = (Installation, User, AuditEntry)


def restore_backup(path: Path) -> layout.Manifest:
    with _opened(path) as (archive, manifest), database.setting_up():
        _require_empty()
        written: list[str] = []
        try:
            _drop_tables()
            database.create_tables(manifest.migrations)
            with identity.using_storage():
                _restore_files(archive, manifest, written)
            # Last, and in one transaction: even a killed restore leaves an empty installation, to restore into again.
            with transaction.atomic():
                _restore_rows(archive, manifest)
            database.migrate()
            with revision.locked():
                restores.mark_unfinished_runs()
                ending.end_restored_jobs()
            identity.establish()
        except BaseException as error:
            _undo(written)
            if isinstance(error, DatabaseError):
                raise Problem(_("Nothing was restored. The database says: %(cause)s") % {"cause": error}) from error
            raise
        with revision.changing():
            description = note("Restored from a backup of %(date)s.", date=f"{manifest.made_at:%Y-%m-%d %H:%M} UTC")
            subject = Installation.objects.get()
            audit.record("installation.restored", actor=SYSTEM, subject=subject, description=description)
    return manifest


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, layout.Manifest]]:
    """The archive, once every byte of it has been checked."""
    if not path.is_file():
        raise Problem(_("There is no file named %(path)s.") % {"path": path})
    try:
        archive = zipfile.ZipFile(path)
        manifest = layout.Manifest.model_validate_json(archive.read(layout.MANIFEST))
        _verify(archive, manifest)
    except Problem:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, OSError, RuntimeError) as error:
        raise Problem(
            _("%(path)s is damaged, or is not a backup of HNS. Nothing was restored.") % {"path": path},
            # pydantic would quote the manifest, which may hold the secret key.
            "" if isinstance(error, ValueError) else str(error),
        ) from None
    with archive:
        yield archive, manifest


def _verify(archive: zipfile.ZipFile, manifest: layout.Manifest) -> None:
    if set(manifest.migrations) - set(MigrationLoader(None).disk_migrations):
        raise Problem(
            _("This backup was made by a later release of HNS, %(release)s.") % {"release": manifest.release},
            _("Restore it with that release, or a newer one."),
        )
    models = database.models_at(manifest.migrations)
    expected = {label: set(layout.columns_of(m)) for label, m in models.items() if label not in layout.NOT_CARRIED}
    if expected != {label: set(table.columns) for label, table in manifest.tables.items()}:
        raise zipfile.BadZipFile(_("Its tables are not those of its migrations."))
    for label, table in manifest.tables.items():
        with archive.open(layout.table_entry(label)) as entry:
            if sum(1 for _line in entry) != table.rows:
                raise zipfile.BadZipFile(entry.name)
    for sha256 in manifest.files:
        with archive.open(layout.file_entry(sha256)) as entry:
            if files.hash_content(entry) != sha256:
                raise zipfile.BadZipFile(entry.name)


def _require_empty() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model._base_manager.exists() for model in SIGNS_OF_USE):
        raise Problem(
            _("This installation is not empty, and a restore never overwrites anything."),
            _("Restore into a new HNS_HOME, or a new database and storage, before starting HNS there."),
        )
    identity.require_own_storage(None)


def _drop_tables() -> None:
    if applied := database.applied_migrations():
        with connection.schema_editor() as editor:
            for model in database.models_at(applied).values():
                if not model._meta.auto_created:  # these go with their owner
                    editor.delete_model(model)
            MigrationRecorder(connection).flush()


def _restore_files(archive: zipfile.ZipFile, manifest: layout.Manifest, written: list[str]) -> None:
    """`written` gains the names that are new to the storage."""
    for sha256 in manifest.files:
        name = files.storage_name(sha256)
        if not default_storage.exists(name):
            written.append(name)
        with archive.open(layout.file_entry(sha256)) as entry:
            default_storage.save(name, File(entry))


def _restore_rows(archive: zipfile.ZipFile, manifest: layout.Manifest) -> None:
    """In any order, since foreign keys are checked at the commit."""
    models = database.models_at(manifest.migrations)
    key = manifest.secret_key or identity.old_key() or settings.SECRET_KEY
    for label, table in manifest.tables.items():
        with archive.open(layout.table_entry(label)) as entry:
            try:
                _insert(models[label], table.columns, map(json.loads, entry), key)
            except DatabaseError as error:
                raise DatabaseError(f"{label}: {error}") from error
        if table.last_id:
            layout.set_last_id(models[label], table.last_id)


def _insert(model: type[Model], columns: list[str], rows: Iterator[list[Any]], key: str) -> None:
    # In SQL, because the ORM would put today's date in the fields that fill themselves.
    fields, quote = [layout.columns_of(model)[name] for name in columns], connection.ops.quote_name
    table, names = quote(model._meta.db_table), ", ".join(quote(field.column) for field in fields)
    statement = f"insert into {table} ({names}) values ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        cursor.execute(f"delete from {table}")  # what a migration put there is in the backup too
        while batch := list(islice(rows, BATCH)):
            cursor.executemany(
                statement, [[_prepared(*pair, key) for pair in zip(fields, row, strict=True)] for row in batch]
            )


def _prepared(field: Any, value: Any, key: str) -> Any:
    if value is None:
        return None
    if isinstance(field, SecretsField):
        try:
            return field.get_db_prep_save(identity.open_secrets(value, key), connection)
        except InvalidToken:
            raise Problem(
                _("The backup's secrets are locked by another secret key. Nothing was restored."),
                _("Set HNS_SECRET_KEY to the key that the installation had, or give that one as HNS_OLD_SECRET_KEY."),
            ) from None
    if connection.vendor == "postgresql":
        value = _fit_for_postgresql(value)
    return field.get_db_prep_save(field.to_python(value), connection)


def _fit_for_postgresql(value: Any) -> Any:
    """Text, or the content of a JSON field, without the characters that only SQLite can hold."""
    if isinstance(value, dict):
        return {_fit_for_postgresql(name): _fit_for_postgresql(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_fit_for_postgresql(part) for part in value]
    return UNFIT.sub("\N{REPLACEMENT CHARACTER}", value) if isinstance(value, str) else value


def _undo(written: list[str]) -> None:
    # Whatever stopped the restore may stop this too, and is the error to report.
    with suppress(DatabaseError):
        _drop_tables()
    with suppress(Problem), identity.using_storage():
        for name in (identity.MARKER, *written):
            default_storage.delete(name)

"""Writing a backup, while the installation goes on working."""

import hashlib
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import files
from apps.core.storage import durable_file
from apps.operations import database, identity
from apps.operations.backup import layout
from apps.operations.errors import Problem
from apps.operations.unused_files import is_referred_to

BATCH = 1000


def save_backup(path: Path) -> layout.Manifest:
    """`path` is replaced only by a whole backup, which its owner alone can read."""
    database.require_reachable()
    if not database.applied_migrations():
        raise Problem(_("There is no installation to back up here."), _("Check HNS_HOME and HNS_DATABASE_URL."))
    if path.exists() and not (path.is_file() and (zipfile.is_zipfile(path) or path.stat().st_size == 0)):
        raise Problem(_("%(path)s exists, and is not a backup. Choose another name.") % {"path": path})
    try:
        with (
            durable_file(path) as target,
            zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            manifest = _save_tables(archive)
            # Outside the snapshot: files never change, and outlive their last reference by a day.
            for sha256 in manifest.files:
                _save_file(archive, sha256)
            archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    except InvalidToken:
        raise identity.wrong_key() from None
    except OSError as error:
        raise Problem(_("The backup could not be written: %(cause)s") % {"cause": error}) from error
    return manifest


def _save_tables(archive: zipfile.ZipFile) -> layout.Manifest:
    with _snapshot():
        migrations = database.applied_migrations()
        models = database.models_at(migrations)
        stored_file = models["core.storedfile"]
        return layout.Manifest(
            release=version("hns"),
            made_at=timezone.now(),
            migrations=migrations,
            tables={
                label: _save_table(archive, model) for label, model in models.items() if label not in layout.NOT_CARRIED
            },
            files=list(stored_file._base_manager.filter(is_referred_to(stored_file)).values_list("pk", flat=True)),
            secret_key="" if settings.HNS_SECRET_KEY_IS_GIVEN else settings.SECRET_KEY,
        )


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that sees one instant of the database, and keeps no one from writing."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("set transaction isolation level repeatable read, read only")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("begin deferred")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("rollback")


def _save_table(archive: zipfile.ZipFile, model: type[Model]) -> layout.Table:
    columns, count = layout.columns_of(model), 0
    remaining = rows = model._base_manager.order_by("pk")
    with archive.open(layout.table_entry(model._meta.label_lower), "w", force_zip64=True) as entry:
        while batch := list(remaining[:BATCH]):
            for row in batch:
                values = [None if getattr(row, name) is None else f.value_to_string(row) for name, f in columns.items()]
                entry.write(json.dumps(values).encode() + b"\n")
            count += len(batch)
            remaining = rows.filter(pk__gt=batch[-1].pk)
    return layout.Table(columns=list(columns), rows=count, last_id=layout.last_id(model))


def _save_file(archive: zipfile.ZipFile, sha256: str) -> None:
    digest = hashlib.sha256()
    with identity.using_storage():
        content = files.open_stored(sha256)
        content.seek(0)  # S3 downloads the file at its first use
    with content, archive.open(layout.file_entry(sha256), "w", force_zip64=True) as entry:
        for chunk in content.chunks(1 << 20):
            digest.update(chunk)
            entry.write(chunk)
    if digest.hexdigest() != sha256:
        raise Problem(
            _("The stored file %(name)s is damaged.") % {"name": files.storage_name(sha256)},
            _("Put it back from an earlier backup, which is a zip, then run this again."),
        )

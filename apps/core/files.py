"""Package zips, source files and data versions, stored by SHA-256 through Django's storage API."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import FileResponse
from django.utils import timezone

from apps.core import revision
from apps.core.models import StoredFile
from apps.core.storage import durable_file

# A file that was fetched this recently may be on its way to a worker.
CACHE_GRACE_SECONDS = 60
# A half-written file that has not grown for this long has no writer any more.
ABANDONED_SECONDS = 3600


def store(content: IO[bytes]) -> StoredFile:
    """Write and sync the bytes. Call this before the transaction that refers to them, never inside it."""
    sha256 = hash_content(content)
    size = content.tell()
    # The row comes first: once it is marked as needed, the clean-up leaves these bytes alone.
    with revision.locked():
        stored, _ = StoredFile.objects.update_or_create(
            sha256=sha256, defaults={"size": size, "needed_at": timezone.now()}
        )
    if not default_storage.exists(storage_name(sha256)):
        content.seek(0)
        default_storage.save(storage_name(sha256), File(content))
    return stored


def store_path(path: Path) -> StoredFile:
    with path.open("rb") as content:
        return store(content)


def hash_content(content: IO[bytes]) -> str:
    content.seek(0)
    digest = hashlib.sha256()
    while chunk := content.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def storage_name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


def open_stored(sha256: str) -> "File[bytes]":
    return default_storage.open(storage_name(sha256))


def download(sha256: str, name: str) -> FileResponse:
    """Whatever its name says, a browser saves the file and never renders it."""
    return FileResponse(open_stored(sha256), as_attachment=True, filename=name, content_type="application/octet-stream")


def local_folder() -> Path:
    """It holds every `local_path`."""
    return Path(default_storage.path("")) if isinstance(default_storage, FileSystemStorage) else cache_folder("files")


def expected_path(sha256: str) -> Path:
    """Where `local_path` puts the file, without fetching it."""
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(storage_name(sha256)))
    return cache_folder("files") / sha256


def local_path(sha256: str) -> Path:
    """The file on this machine's disk, where a sandbox worker can open it."""
    path = expected_path(sha256)
    if isinstance(default_storage, FileSystemStorage):
        return path
    try:
        os.utime(path)  # not touch(), which would leave an empty file if another process has just trimmed this one
    except FileNotFoundError:
        with open_stored(sha256) as content, durable_file(path) as target:
            shutil.copyfileobj(content, target)
            if hash_content(target) != sha256:
                raise OSError(f"The stored file {storage_name(sha256)} is damaged.") from None
        _trim_cache(path.parent)
    return path


def has_room_for(size: int) -> bool:
    """Whether this machine's disk could take these bytes, and the database's own next writes."""
    return shutil.disk_usage(settings.HNS_HOME).free > size + 2**20


def cache_folder(name: str) -> Path:
    home: Path = settings.HNS_HOME
    return home / "cache" / name


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder that disappears afterwards. It is under HNS_HOME because /tmp is often memory."""
    parent = _scratch_parent()
    with ExitStack() as cleanup:
        # Its lock tells that a folder is in use. The parent's covers the moment before it has one.
        with _locked(parent, fcntl.LOCK_SH):
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)))
            cleanup.enter_context(_locked(folder, fcntl.LOCK_EX))
        yield folder


def remove_leftovers() -> None:
    """Remove what killed processes left on this machine."""
    with _locked(parent := _scratch_parent(), fcntl.LOCK_EX):
        folders = list(parent.iterdir())
    for folder in folders:
        with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(folder)
    for pattern in ("files/**/*.partial", "cache/files/*.partial", "queue/*.draft"):
        for path in settings.HNS_HOME.glob(pattern):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    path.unlink()


def _scratch_parent() -> Path:
    parent = cache_folder("scratch")
    parent.mkdir(parents=True, exist_ok=True)
    return parent


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    """The kernel releases this lock when its holder dies."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _trim_cache(folder: Path) -> None:
    cached = []
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another process trims too
            status = path.stat()
            cached.append((status.st_mtime, status.st_size, path))
    excess = sum(size for _, size, _ in cached) - settings.HNS_CACHE_MB * 1024 * 1024
    for used_at, size, path in sorted(cached):
        if excess <= 0 or used_at > time.time() - CACHE_GRACE_SECONDS:
            break
        path.unlink(missing_ok=True)
        excess -= size

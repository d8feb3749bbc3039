"""A folder of this machine, usually a mounted share, beneath one of HNS_LOCAL_FOLDERS."""

import hashlib
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from time import sleep, time

from django.conf import settings

from apps.core.notes import note
from apps.folders.backends.base import (
    CHUNK_BYTES,
    Backend,
    Entry,
    Fetched,
    FileTooLarge,
    FolderError,
    Subfolder,
    Within,
    missing_file,
    missing_subfolder,
)

PAGE_SIZE = 200
# Longer than the gaps in a copy that is under way, and well within what a call waits for its check.
STILL_SECONDS = 2


def _locate(path: str) -> Path:
    """Where `path` really leads, if that is allowed. Asked at every reading, since a link can change."""
    roots = [_real(root) for root in settings.HNS_LOCAL_FOLDERS]
    if not roots:
        raise FolderError(
            note(
                "Mounted folders are turned off. On the server, set HNS_LOCAL_FOLDERS to the places that HNS may read."
            )
        )
    folder = _real(roots[0] / path)
    if not any(_is_within(folder, root) for root in roots):
        raise FolderError(
            note(
                "%(path)s is not allowed. Choose a folder beneath HNS_LOCAL_FOLDERS and outside HNS_HOME.",
                path=path,
            )
        )
    return folder


class LocalBackend(Backend):
    def require_allowed(self) -> None:
        """Raise FolderError unless HNS may read this path, which need not exist yet."""

        def steps() -> Generator[Path, None, None]:
            yield _locate(self.settings["path"])

        # Even following links hangs on a dead mount, and settings are checked under the write lock.
        list(self._watched(steps()))

    def _pages(self, within: Within) -> Generator[list[Entry | Subfolder], None, None]:
        folder = self._folder(within)
        page: list[Entry | Subfolder] = []
        with _explained(folder), os.scandir(folder) as children:
            for child in children:
                with suppress(OSError):  # deleted meanwhile, or a link to nothing
                    status = child.stat()
                    if stat.S_ISREG(status.st_mode) and _is_within(_real(Path(child.path)), folder):
                        page.append(Entry(child.name, status.st_size, _modified_at(status)))
                    elif stat.S_ISDIR(status.st_mode) and _is_within(_real(Path(child.path)), folder):
                        page.append(Subfolder(child.name))
                if len(page) == PAGE_SIZE:
                    yield page
                    page = []
        yield page

    def _download(self, within: Within, name: str, tag: str, max_bytes: int) -> Generator[bytes | Fetched, None, None]:
        # Size and date can stay the same over other content, so the tag is a hash. A second reading, which must give
        # the same hash, proves that the copy is not one half of the old file and one half of the new.
        folder = self._folder(within)
        with _explained(folder / name), _open(folder, name) as file:
            before = os.fstat(file.fileno())
            if before.st_size > max_bytes:
                raise FileTooLarge.of(name, max_bytes)
            first, second = hashlib.sha256(), hashlib.sha256()
            while file.tell() <= max_bytes and (chunk := file.read(CHUNK_BYTES)):
                first.update(chunk)
                yield b""  # a sign of life, for the watchdog
            if first.hexdigest() == tag:
                return
            # Between two of its writes, a copy looks like a finished file. A share's clock may be ahead of ours.
            if (age := time() - before.st_mtime) < STILL_SECONDS:
                sleep(STILL_SECONDS - max(age, 0))
            file.seek(0)
            while chunk := file.read(CHUNK_BYTES):
                second.update(chunk)
                yield chunk
            after = os.fstat(file.fileno())
        if (first.digest(), before.st_size, before.st_mtime_ns) != (second.digest(), after.st_size, after.st_mtime_ns):
            raise FolderError(
                note("%(name)s changed while it was being read. Try again once it is saved.", name=name), retry_after=1
            )
        yield Fetched(second.hexdigest(), _modified_at(after))

    def _folder(self, within: Within) -> Path:
        folder = _locate(self.settings["path"])
        with _explained(folder):
            if not folder.is_dir():
                raise FolderError(
                    note(
                        "There is no folder %(path)s on the server. Check the path, and that its share is mounted.",
                        path=self.settings["path"],
                    )
                )
        subfolder = _real(folder.joinpath(*within))
        with _explained(subfolder):
            if not _is_within(subfolder, folder) or not subfolder.is_dir():
                raise missing_subfolder(within)
        return subfolder


@contextmanager
def _open(folder: Path, name: str) -> Iterator[FileIO]:
    path = _real(folder / name)
    if not _is_within(path, folder) or not path.is_file():
        raise missing_file(name)
    # Whoever writes to the folder may have swapped in a pipe or a link since: look again at what was really opened.
    with FileIO(path, opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)) as file:
        opened = Path(f"/proc/self/fd/{file.fileno()}")
        if not _is_within(opened.readlink(), folder) or not opened.is_file():
            raise missing_file(name)
        yield file


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise FolderError(
            note("HNS is not allowed to read %(name)s. Give its system account the right to read it.", name=path.name)
        ) from None
    except OSError as error:
        raise FolderError(
            note(
                "%(name)s cannot be read (%(cause)s). Check that its share is mounted and working.",
                name=path.name,
                cause=error.strerror,
            )
        ) from None


def _real(path: Path) -> Path:
    # Path.resolve() raises RuntimeError on a loop of links.
    return Path(os.path.realpath(path))


def _is_within(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and not path.is_relative_to(_real(settings.HNS_HOME))


def _modified_at(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(status.st_mtime, UTC)

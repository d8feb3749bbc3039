"""A package's zip: made from a folder, checked, and unpacked."""

import hashlib
import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import Self

from apps.sandbox.config import MB, Limits
from apps.sandbox.errors import ScriptFailed
from hns.i18n import gettext as _
from hns.manifest import MANIFEST_FILE

# Hidden files too: .git is not part of a package, and .env may hold its author's secrets.
JUNK = re.compile(r"\..*|~\$.*|.*\.pyc|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini", re.IGNORECASE)
ENCRYPTED, UTF8_NAME = 0x1, 0x800
DIRECTORY_RECORD = b"PK\x01\x02"
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


class Archive:
    """A zip that is safe to unpack and has the files of a package. Raises ScriptFailed with the cause otherwise."""

    def __init__(self, path: Path, limits: Limits) -> None:
        _check_zip_size(path.stat().st_size, limits)
        data = path.read_bytes()
        # Listing a zip made of a million entries takes seconds. The margin is for junk, which does not count.
        _check_count(data.count(DIRECTORY_RECORD) // 20, limits)
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
            self._entries = _unwrapped(_files_of(self._zip))
            _check_count(len(self._entries), limits)
            _check_unzipped_size(sum(entry.file_size for entry in self._entries.values()), limits)
            self.names = sorted(self._entries)
            check_required(self.names)
            self.content_digest = self._digest()
        except DAMAGE:
            raise ScriptFailed(_("This file is not a zip, or it is damaged. Make it again with hns pack.")) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._zip.close()

    def read(self, name: str) -> bytes:
        return b"".join(self._chunks(name))

    def extract(self, folder: Path) -> None:
        for name in self.names:
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("xb") as file:
                file.writelines(self._chunks(name))

    def _chunks(self, name: str) -> Iterator[bytes]:
        """Piece by piece, so that an entry which lies about its size is never inflated past it."""
        with self._zip.open(self._entries[name]) as file:
            while chunk := file.read(MB):
                yield chunk

    def _digest(self) -> str:
        whole = hashlib.sha256()
        for name in self.names:
            content = hashlib.sha256()
            for chunk in self._chunks(name):
                content.update(chunk)
            whole.update(name.encode() + b"\0" + content.digest())
        return whole.hexdigest()


def pack(folder: Path, limits: Limits, leave_out: Collection[Path] = ()) -> bytes:
    """The zip of a package's folder. The same files always give the same bytes."""
    files: dict[str, Path] = {}
    check_required([path.name for path in folder.iterdir()])
    for path in _walk(folder):
        is_earlier_zip = path.parent == folder and path.suffix == ".zip"
        if not is_earlier_zip and path not in leave_out:
            files[unicodedata.normalize("NFC", path.relative_to(folder).as_posix())] = path
            _check_count(len(files), limits)
    _check_unzipped_size(sum(path.stat().st_size for path in files.values()), limits)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(_safe_path(name).as_posix())
            entry.create_system, entry.external_attr = 3, (stat.S_IFREG | 0o644) << 16  # Unix, on any system
            archive.writestr(entry, files[name].read_bytes(), zipfile.ZIP_DEFLATED)
    _check_zip_size(packed.tell(), limits)
    return packed.getvalue()


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if JUNK.fullmatch(path.name) or (path / "pyvenv.cfg").exists():
            continue
        _check_plain_file(path.name, path.lstat().st_mode)
        yield from _walk(path) if path.is_dir() else [path]


def _files_of(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    files: dict[str, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        name = _name_of(entry)
        path = _safe_path(name)
        if any(JUNK.fullmatch(part) for part in path.parts):
            continue
        _check_plain_file(name, entry.external_attr >> 16)
        if name.endswith("/") or not path.parts:
            continue
        if entry.flag_bits & ENCRYPTED:
            raise ScriptFailed(_("The zip is protected by a password. Make it again without one."))
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ScriptFailed(_("The zip uses an unusual compression method. Make it again with hns pack."))
        if files.setdefault(str(path), entry) is not entry:
            raise ScriptFailed(_("The zip holds %(name)s twice.") % {"name": path})
    folders = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    if both := folders & files.keys():
        raise ScriptFailed(_("The zip holds %(name)s twice.") % {"name": min(both)})
    return files


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & UTF8_NAME and name == entry.orig_filename:
        # Without the flag, macOS writes UTF-8 all the same, and Windows its console's code page.
        raw = name.encode("cp437")
        try:
            name = raw.decode()
        except UnicodeDecodeError:
            name = raw.decode("cp850")
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _safe_path(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    shown = {"name": ascii(name[:200]) if not name.isprintable() else name[:200]}
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:", name):
        raise ScriptFailed(_("The path %(name)s leads outside the package.") % shown)
    too_long = len(name) > 500 or len(path.parts) > 20 or any(len(os.fsencode(part)) > 255 for part in path.parts)
    if too_long or any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise ScriptFailed(_("The name %(name)s is too long or holds an unreadable character.") % shown)
    return path


def _unwrapped(files: dict[str, zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    while all("/" in name for name in files) and len({name.partition("/")[0] for name in files}) == 1:
        files = {name.partition("/")[2]: entry for name, entry in files.items()}
    return files


def _check_plain_file(name: str, mode: int) -> None:
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
        message = _("%(name)s is a link or a special file. Put a copy of the file itself in the package.")
        raise ScriptFailed(message % {"name": name})


def check_required(names: list[str]) -> None:
    if MANIFEST_FILE not in names:
        message = _("The package has no %(name)s at its top level.") % {"name": MANIFEST_FILE}
        if near := [name for name in sorted(names) if MANIFEST_FILE in name.lower()]:  # such as Notepad's hns.toml.txt
            message += " " + _("It has %(name)s: rename or move that.") % {"name": near[0]}
        raise ScriptFailed(message)


def _check_zip_size(size: int, limits: Limits) -> None:
    if size > limits.max_package_mb * MB:
        message = _("The package's zip is larger than %(limit)d MB (HNS_MAX_PACKAGE_MB).")
        raise ScriptFailed(message % {"limit": limits.max_package_mb})


def _check_unzipped_size(size: int, limits: Limits) -> None:
    if size > limits.max_package_unzipped_mb * MB:
        message = _("The package's files add up to more than %(limit)d MB (HNS_MAX_PACKAGE_UNZIPPED_MB).")
        raise ScriptFailed(message % {"limit": limits.max_package_unzipped_mb})


def _check_count(count: int, limits: Limits) -> None:
    if count > limits.max_package_entries:
        message = _("The package has more than %(limit)d files (HNS_MAX_PACKAGE_ENTRIES).")
        raise ScriptFailed(message % {"limit": limits.max_package_entries})

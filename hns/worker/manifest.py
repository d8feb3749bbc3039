"""Reading hns.toml, and finding the files that it names."""

import tomllib
import unicodedata
from pathlib import Path

import chardet

from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.manifest import MANIFEST_FILE, Manifest
from hns.manifest.faults import parse_manifest
from hns.worker import wire

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]


def manifest_in(data: bytes) -> Manifest:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1)["encoding"]
    try:
        declared = wire.plain(tomllib.loads(data.decode(encoding or "utf-8")))
    except (ValueError, RecursionError) as error:
        message = _('hns.toml is not valid TOML: %(cause)s. Text goes between straight quotes, as in name = "tarifs".')
        raise Error(message % {"cause": error}) from None
    return parse_manifest(declared)


def read_manifest(folder: Path) -> Manifest:
    manifest = manifest_in((folder / MANIFEST_FILE).read_bytes())
    if manifest.examples and not all(kind.initial or kind.sample for kind in manifest.kinds.values()):
        raise Error(_('hns.toml has examples but no data to run them on. Name a file, as in sample = "tarifs.xlsx".'))
    files = {
        name: kind.model_copy(update={"initial": _find_initial(folder, kind.initial)})
        for name, kind in manifest.files.items()
    }
    return manifest.model_copy(update={"initial": _find_initial(folder, manifest.initial), "files": files})


def find_file(folder: Path, name: str) -> str | None:
    """The file's name in the folder. On the author's Windows or Mac, letter case made no difference."""
    files = {unicodedata.normalize("NFC", file): file for file in _files_in(folder)}
    wanted = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
    return files.get(wanted) or next((file for key, file in files.items() if key.casefold() == wanted.casefold()), None)


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _find_initial(folder: Path, name: str | None) -> str | None:
    if name is None or (found := find_file(folder, name)):
        return name and found
    message = _("hns.toml names %(name)s as its initial file, but the package has no such file.") % {"name": name}
    data_files = [file for file in _files_in(folder) if file != MANIFEST_FILE and not file.endswith(".py")]
    raise Error(f"{message} {suggest(name, data_files[:20])}" if data_files else message)

"""Reading hns.toml, with a message for each way of getting it wrong."""

import tomllib
import unicodedata
from pathlib import Path

import chardet
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hns.errors import Error
from hns.i18n import gettext as _
from hns.manifest import MANIFEST_FILE, Example, Manifest
from hns.worker import wire
from hns.worker.arguments import suggest


def read_manifest(folder: Path) -> Manifest:
    try:
        declared = wire.plain(tomllib.loads(_text((folder / MANIFEST_FILE).read_bytes())))
    except (ValueError, RecursionError) as error:
        message = _('hns.toml is not valid TOML: %(cause)s. Text goes between straight quotes, as in name = "tarifs".')
        raise Error(message % {"cause": error}) from None
    try:
        manifest = Manifest.model_validate(declared)
    except ValidationError as error:
        raise Error("\n".join(dict.fromkeys(map(_explain, error.errors()[:20])))) from None
    if manifest.initial:
        return manifest.model_copy(update={"initial": _find_initial(folder, manifest.initial)})
    if manifest.examples:
        raise Error(_('hns.toml has examples but no data to run them on. Name a file, as in initial = "tarifs.xlsx".'))
    return manifest


def _text(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # spares most imports the loading of the detector's models
        return data.decode()
    encodings = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
    return data.decode(chardet.detect(data, include_encodings=encodings, max_bytes=len(data))["encoding"] or "utf-8")


def _find_initial(folder: Path, name: str) -> str:
    """The file's name in the package. On the author's Windows or Mac, letter case made no difference."""
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    wanted = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")
    for found in (wanted, *(file for file in files if file.casefold() == wanted.casefold())):
        if found in files:
            return found
    message = _("hns.toml names %(name)s as its initial file, but the package has no such file.") % {"name": name}
    data_files = [file for file in files if file != MANIFEST_FILE and not file.endswith(".py")]
    raise Error(f"{message} {suggest(wanted, data_files[:20])}" if data_files else message)


def _explain(fault: ErrorDetails) -> str:
    place = fault["loc"]
    where, model = MANIFEST_FILE, Manifest.model_fields
    if place[0] == "examples" and len(place) > 2:
        where = _("hns.toml, example %(number)d") % {"number": int(place[1]) + 1}
        place, model = place[2:], Example.model_fields
    key = str(place[0])
    if fault["type"] != "extra_forbidden":
        problem = _("%(key)s is missing.") if fault["type"] == "missing" else _("%(key)s is not valid.")
        advice = _expectations().get(key, f"{fault['msg']}.")
    elif key in Manifest.model_fields:
        problem, advice = _("%(key)s is misplaced."), _("Move it above the first [[examples]].")
    else:
        problem, advice = _("%(key)s is not a known key."), suggest(key, model)
    return f"{where}: {problem % {'key': key}} {advice}"


def _expectations() -> dict[str, str]:
    return {
        "name": _('Use at most 50 lower-case letters without accents, digits, - and _, as in name = "tarifs".'),
        "version": _('Write it between quotes and without spaces, as in version = "1.0.0".'),
        "accepts": _('List the names of the files to import, without folders, as in accepts = ["tarifs*.xlsx"].'),
        "initial": _('Name one file of the package, as in initial = "tarifs.xlsx".'),
        "language": _('Give the two-letter code of the language of the files, as in language = "fr".'),
        "examples": _("Start each example with [[examples]], in double brackets. There may be 200."),
        "tool": _('Name the tool to call, as in tool = "price".'),
        "arguments": _('Write them as in arguments = { sku = "A1", quantity = 3 }.'),
        "today": _("Write a date, as in today = 2026-07-01."),
    }

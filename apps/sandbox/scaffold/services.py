"""Surveying a file and writing its package. The file is read, and the new package is tried, in the sandbox only."""

import re
import shutil
import sys
import tempfile
import unicodedata
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from apps.sandbox import archive
from apps.sandbox.config import MB, Config
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source, run_import, run_operation
from apps.sandbox.scaffold.examples import examples_of
from apps.sandbox.scaffold.plan import Plan
from apps.sandbox.scaffold.source import package_source
from hns.i18n import gettext as _
from hns.manifest import CODE_FILE, MANIFEST_FILE
from hns.survey import names

QUERIES = Path(__file__).with_name("queries.py")


def survey(config: Config, source: Path, name: str, header_rows: dict[str, int] | None = None) -> Plan:
    """Propose a package for `source`, a file that its owner calls `name`.

    `header_rows` gives, by sheet, the number of the header's row where a first survey chose wrong.
    """
    if source.stat().st_size > config.limits.max_file_mb * MB:
        message = _("The file is larger than %(limit)d MB (HNS_MAX_FILE_MB).")
        raise ScriptFailed(message % {"limit": config.limits.max_file_mb})
    arguments = {"name": unicodedata.normalize("NFC", name), "header_rows": header_rows or {}}
    return run_operation(config, "hns.survey.workbook:survey", arguments, files={"source": source}, reply=Plan)


def write_package(config: Config, plan: Plan, *, source: Path, folder: Path) -> None:
    """Write the plan's package in `folder`, with `source` as its initial file.

    Raises ScriptFailed, and writes nothing, if the plan is at fault or the file does not fit it.
    """
    plan.check()
    with tempfile.TemporaryDirectory(prefix="hns-") as scratch:
        draft, package, data = Path(scratch, "draft"), Path(scratch, "package.zip"), Path(scratch, "data")
        draft.mkdir()
        manifest = _manifest(plan)
        (draft / MANIFEST_FILE).write_text(tomli_w.dumps(manifest), encoding="utf-8")
        (draft / CODE_FILE).write_text(package_source(plan), encoding="utf-8")
        shutil.copyfile(QUERIES, draft / QUERIES.name)
        shutil.copyfile(source, draft / manifest["initial"])
        package.write_bytes(archive.pack(draft, config.limits))
        run_import(config, package, sources={"": Source(source, plan.file_name)}, data=data)
        manifest["examples"] = examples_of(config, plan, package=package, data=data)
        (draft / MANIFEST_FILE).write_text(tomli_w.dumps(manifest), encoding="utf-8")
        folder.mkdir(parents=True, exist_ok=True)
        for file in draft.iterdir():
            shutil.copyfile(file, folder / file.name)


def write_package_from(config: Config, source: Path, folder: Path) -> None:
    """`hns new --from`: write the package as surveyed, named after `folder`. Remarks go to standard error."""
    plan = survey(config, source, source.name)
    plan.name = names.package_name(folder.resolve().name) or plan.name
    write_package(config, plan, source=source, folder=folder)
    for remark in plan.remarks():
        print(remark, file=sys.stderr)


def _manifest(plan: Plan) -> dict[str, Any]:
    return {
        "name": plan.name,
        "version": plan.version,
        "title": plan.title,
        "instructions": _(
            "Give only values that a tool returned. To count or add up rows, call a total tool: "
            "a search shows one page of its matches."
        ),
        "accepts": plan.accepts,
        "initial": _initial_name(plan),
    }


def _initial_name(plan: Plan) -> str:
    """The file's own name, unless it could be taken for code, for a path or for clutter."""
    suffix = PurePosixPath(plan.file_name).suffix.lower()
    is_data = suffix in (*names.EXTENSIONS, ".txt", ".tsv")
    if is_data and re.fullmatch(r"\w[\w .,()'’&+-]*", plan.file_name) and len(plan.file_name.encode()) <= 200:
        return plan.file_name
    return plan.name + (suffix if is_data else ".data")

"""What `hns new`, `check`, `call` and `pack` do. Results go to standard output, and all else to standard error."""

import json
import re
import shlex
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from apps.sandbox.caller import Caller
from apps.sandbox.config import Config
from apps.sandbox.errors import SandboxUnavailable, ScriptBroke, ScriptFailed
from apps.sandbox.operations import Imported, Inspection, inspect_package
from hns import i18n
from hns.doubts import Reading
from hns.i18n import gettext as _
from hns.i18n import ngettext
from hns.manifest import MANIFEST_FILE
from hns.text import fold
from hns_site.cli.bench import Bench, existing_file, open_bench

STARTER = Path(__file__).parent / "starter"


def run(options: Namespace) -> None:
    config = Config.from_environment()
    i18n.activate(config.language)
    if not config.confined:
        _remark(_("HNS_SANDBOX is off: the package runs with all your rights."))
    try:
        {"new": new, "check": check, "call": call, "pack": pack}[options.task](config, options)
    except ScriptFailed as failure:
        message = failure.detail if isinstance(failure, ScriptBroke) else failure.message
        if failure.log.strip() not in message:
            _remark(failure.log)
        sys.exit(message)
    except SandboxUnavailable as error:
        sys.exit(str(error))
    except BrokenPipeError:  # as under `| head`
        sys.exit(1)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def new(config: Config, options: Namespace) -> None:
    folder: Path = options.folder
    if folder.exists() and (not folder.is_dir() or any(not path.name.startswith(".") for path in folder.iterdir())):
        sys.exit(_("%(folder)s already exists and is not an empty folder. Choose another name.") % {"folder": folder})
    if options.source:
        _declare(config, existing_file(options.source), folder)
    else:
        _copy_starter(folder)
    print(_("Wrote a package in %(folder)s. Next: hns check %(folder)s") % {"folder": shlex.quote(str(folder))})


def check(config: Config, options: Namespace) -> None:
    with open_bench(config, options.folder) as bench:
        inspection = _inspect(bench)
    manifest = inspection.manifest
    print(f"{manifest.name} {manifest.version}")
    if inspection.steps:
        print(_("Steps: %(names)s") % {"names": ", ".join(inspection.steps)})
    print(_("Tools:"))
    for tool in inspection.tools:
        print(f"  {tool.name}({', '.join(_parameters(tool.input_schema))})")
    if inspection.initial:
        title = _("Sample data, from %(name)s:") if bench.samples else _("Initial data, from %(name)s:")
        print(title % {"name": ", ".join(inspection.files.values())})
        for table in inspection.initial.tables:
            print("  " + ngettext("%(name)s: %(rows)d row", "%(name)s: %(rows)d rows", table["rows"]) % table)
    count = len(inspection.examples)
    print(ngettext("%(count)d example passed.", "%(count)d examples passed.", count) % {"count": count})
    print(_("The package is ready for hns pack."))


def call(config: Config, options: Namespace) -> None:
    arguments = _parse_arguments(options.args)
    with open_bench(config, options.folder) as bench:
        given = bench.by_kind(options.files)
        sources = bench.samples | given
        inspection = inspect_package(config, bench.package, data=bench.data, samples=sources, run_examples=False)
        if inspection.initial is None:
            sys.exit(_no_data(inspection))
        _report(inspection.initial)
        with Caller(config, bench.package, bench.data) as caller:
            answer = caller.call(options.tool, arguments)
    _remark(answer.log)
    receipt = {
        "version": 1 if sources else 0,
        "file": inspection.files[next(iter(given or inspection.files))],
        **({"files": inspection.files} if inspection.manifest.files else {}),
        "imported_at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "info": inspection.initial.info,
        **answer.cited(inspection.files),
    }
    print(json.dumps({"result": answer.result, "data": receipt}, ensure_ascii=False, indent=2))


def pack(config: Config, options: Namespace) -> None:
    with open_bench(config, options.folder) as bench:
        manifest = _inspect(bench).manifest
        target: Path = options.output or Path()
        if target.is_dir():
            target /= f"{manifest.name}-{manifest.version}.zip"
        shutil.copyfile(bench.package, target)
    print(target)


def _no_data(inspection: Inspection) -> str:
    if missing := [kind for kind in inspection.manifest.files if kind not in inspection.files]:
        return _("A file is missing: %(kinds)s. Give it with --file.") % {"kinds": ", ".join(missing)}
    return _("There is no data yet. Give a file with --file, or name a sample in hns.toml.")


def _declare(config: Config, source: Path, folder: Path) -> None:
    """Write the package as surveyed, named after its folder, unless a doubt leaves no safe reading."""
    from apps.sandbox.scaffold import survey, write_with_sample
    from hns.survey.names import package_name

    plan = survey(config, source, source.name)
    plan.name = package_name(folder.resolve().name) or plan.name
    if unsafe := [doubt["message"] for doubt in plan.doubts if doubt["reading"] == Reading.NONE]:
        sys.exit("\n".join([*unsafe, _("No reading is safe, so nothing was written.")]))
    write_with_sample(config, plan, source=source, folder=folder)
    for remark in plan.remarks():
        _remark(remark)
    for doubt in plan.doubts:
        _remark(_("Doubt: %(text)s") % {"text": doubt["message"]})


def _copy_starter(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in filter(Path.is_file, STARTER.iterdir()):
        shutil.copyfile(file, folder / file.name)
    name = "-".join(re.findall(r"[a-z0-9_]+", fold(folder.resolve().name))).lstrip("0123456789_-")[:50]
    manifest = folder / MANIFEST_FILE
    manifest.write_bytes(manifest.read_bytes().replace(b'"starter"', f'"{name or "tarifs"}"'.encode()))


def _inspect(bench: Bench) -> Inspection:
    inspection = inspect_package(bench.config, bench.package, data=bench.data, samples=bench.samples)
    for name in bench.absent_samples:
        _warn(_("The sample %(name)s is not there, so nothing was imported and no example was run.") % {"name": name})
    if inspection.initial:
        _report(inspection.initial)
    for warning in inspection.warnings:
        _warn(warning)
    return inspection


def _report(imported: Imported) -> None:
    """What an import printed, and what it did not take as it stood."""
    _remark(imported.log)
    for table in imported.report["tables"]:
        place = f"{table['sheet']}: " if table["sheet"] else ""
        for skipped in table["skipped"][:10]:
            _remark(place + _("Row %(row)s was skipped: %(reason)s") % skipped)
        if (count := table["skipped_count"]) > 10:
            _remark(place + _("%(count)d rows were skipped in all.") % {"count": count})
        for header in table["absent_columns"]:
            _remark(place + _("The column %(header)s is absent, so its default is used.") % {"header": header})
    for warning in imported.report["warnings"]:
        _warn(warning)
    for doubt in imported.report["doubts"]:
        _remark(_("Doubt: %(text)s") % {"text": doubt["message"]})


def _parameters(schema: dict[str, Any]) -> Iterator[str]:
    for name, value in schema["properties"].items():
        optional = "" if name in schema.get("required", ()) else "?"
        yield f"{name}{optional}: {value.get('format', value['type'])}"


def _parse_arguments(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        message = _('--args is not valid JSON: %(cause)s. Write it as in --args \'{"sku": "A1"}\'')
        sys.exit(message % {"cause": error})


def _warn(text: str) -> None:
    _remark(_("Warning: %(text)s") % {"text": text})


def _remark(text: str) -> None:
    if text.strip():
        print(text.rstrip(), file=sys.stderr)

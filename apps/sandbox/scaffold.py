"""From a spreadsheet to a package: survey the file in the sandbox, let a person correct the plan, then declare it."""

import re
import shutil
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

import tomli_w

from apps.sandbox import archive
from apps.sandbox.config import MB, Config
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source, run_import, run_operation
from apps.sandbox.template import CALCULATORS
from hns.errors import Error
from hns.i18n import gettext as _
from hns.i18n import speaking
from hns.manifest import MANIFEST_FILE, Manifest
from hns.manifest.faults import parse_manifest
from hns.survey import names
from hns.survey.plan import Survey


class Plan(Survey):
    def manifest(self) -> Manifest:
        """What the plan declares. Raises ScriptFailed, with a line for each fault."""
        if faults := list(self._faults()):
            raise ScriptFailed("\n".join(faults))
        with speaking(self.language):
            instructions = _(
                "Give only values that a tool returned. To count or add up rows, call a total tool: "
                "a search shows one page of its matches."
            )
        tables = {name: table.declared() for name, table in self.declarations().items()}
        package = self.model_dump(include={"name", "version", "title", "language", "accepts"})
        package["calculators"] = {name: calculator.declared() for name, calculator in self.calculators.items()}
        try:
            return parse_manifest(package | {"instructions": instructions if tables else "", "tables": tables})
        except Error as error:
            raise ScriptFailed(error.message) from None

    def _faults(self) -> Iterator[str]:
        if not (self.included or self.calculators):
            yield _("There is no table to read.")
            yield from self.remarks()
        columns = ([column.name for column in table.included] for table in self.included)
        for alike in ([table.name for table in self.included], *columns):
            for name, count in Counter(alike).items():
                if count > 1:
                    yield _("The name “%(name)s” is used twice.") % {"name": name}


def survey(
    config: Config,
    source: Path,
    name: str,
    header_rows: Mapping[str, int] | None = None,
    crossed: Mapping[str, bool] | None = None,
) -> Plan:
    """Propose a package for `source`, a file that its owner calls `name`.

    By a table's id, `header_rows` gives its header's row where a first survey chose wrong, and `crossed` says whether
    to read it as a cross table.
    """
    if source.stat().st_size > config.limits.max_file_mb * MB:
        message = _("The file is larger than %(limit)d MB (HNS_MAX_FILE_MB).")
        raise ScriptFailed(message % {"limit": config.limits.max_file_mb})
    arguments = {
        "name": unicodedata.normalize("NFC", name),
        "language": config.language.partition("-")[0],
        "header_rows": dict(header_rows or {}),
        "crossed": dict(crossed or {}),
    }
    files = {"source": source}
    plan = run_operation(config, "hns.survey.workbook:survey", arguments, files=files, reply=Plan)
    if not plan.calculators:
        return plan
    found = {"survey": plan.model_dump(mode="json"), "call_seconds": config.limits.call_seconds}
    return run_operation(config, "hns.survey.calculators:proved", found, files=files, reply=Plan, modules=CALCULATORS)


def write_package(folder: Path, manifest: Manifest) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST_FILE).write_text(tomli_w.dumps(manifest.declared()), encoding="utf-8")


def write_with_sample(config: Config, plan: Plan, *, source: Path, folder: Path) -> None:
    """Write the plan's package, and put `source` beside it as its sample.

    Raises ScriptFailed, and writes nothing, if the plan is at fault or the file does not fit it.
    """
    sample = sample_name(plan)
    manifest = plan.manifest().model_copy(update={"sample": sample})
    with tempfile.TemporaryDirectory(prefix="hns-") as scratch:
        draft, package = Path(scratch, "draft"), Path(scratch, "package.zip")
        write_package(draft, manifest)
        package.write_bytes(archive.pack(draft, config.limits))
        run_import(config, package, sources={"": Source(source, plan.file_name)}, data=Path(scratch, "data"))
    write_package(folder, manifest)
    shutil.copyfile(source, folder / sample)


def sample_name(plan: Plan) -> str:
    """The file's own name, unless it could be taken for code, for a path or for clutter."""
    suffix = PurePosixPath(plan.file_name).suffix.lower()
    is_data = suffix in (*names.EXTENSIONS, ".txt", ".tsv")
    if is_data and re.fullmatch(r"\w[\w .,()'’&+-]*", plan.file_name) and len(plan.file_name.encode()) <= 200:
        return plan.file_name
    return plan.name + (suffix if is_data else ".data")

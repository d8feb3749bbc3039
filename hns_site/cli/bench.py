"""An author's folder, made ready to try: the package as the server would receive it, and the samples beside it."""

import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from apps.sandbox import archive
from apps.sandbox.config import Config
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.operations import Source
from hns.errors import Error
from hns.i18n import gettext as _
from hns.manifest import Manifest
from hns.worker.manifest import find_file, read_manifest


@dataclass(frozen=True)
class Bench:
    config: Config
    manifest: Manifest
    package: Path
    data: Path  # a place for its data
    samples: dict[str, Source]

    @property
    def absent_samples(self) -> list[str]:
        return [kind.sample for name, kind in self.manifest.kinds.items() if kind.sample and name not in self.samples]

    def by_kind(self, files: list[Path]) -> dict[str, Source]:
        """Where the package has one kind of file, any name will do."""
        sources: dict[str, Source] = {}
        for path in map(existing_file, files):
            kinds = self.manifest.kinds_of(path.name) if len(self.manifest.kinds) > 1 else list(self.manifest.kinds)
            if len(kinds) != 1:
                message = _("The name %(name)s must fit exactly one kind of file, and fits: %(kinds)s.")
                sys.exit(message % {"name": path.name, "kinds": ", ".join(kinds) or _("none")})
            if earlier := sources.get(kinds[0]):
                message = _("%(first)s and %(second)s are of the same kind. Give one of them.")
                sys.exit(message % {"first": earlier.name, "second": path.name})
            sources[kinds[0]] = Source(path, path.name)
        return sources


@contextmanager
def open_bench(config: Config, folder: Path) -> Iterator[Bench]:
    """`folder` may also be a zip."""
    if not folder.exists():
        message = _("There is no folder %(folder)s. To start a package there: hns new %(folder)s")
        sys.exit(message % {"folder": shlex.quote(str(folder))})
    if folder.is_file() and folder.suffix in (".py", ".toml"):
        sys.exit(_("Give the package's folder, not one of its files: %(folder)s") % {"folder": folder.parent})
    with tempfile.TemporaryDirectory(prefix="hns-") as scratch:
        package = folder if folder.is_file() else Path(scratch, "package.zip")
        if folder.is_file():
            folder = Path(scratch, "unpacked")
            with archive.Archive(package, config.limits) as zipped:
                zipped.extract(folder)
        archive.check_required([path.name for path in folder.iterdir()])
        try:
            manifest = read_manifest(folder)
        except Error as error:
            raise ScriptFailed(error.message) from None
        samples = dict(_samples(folder, manifest))
        if not package.exists():
            package.write_bytes(archive.pack(folder, config.limits, _spreadsheets(folder, manifest, samples)))
        yield Bench(config, manifest, package, Path(scratch, "data"), samples)


def existing_file(path: Path) -> Path:
    if not path.is_file():
        sys.exit(_("There is no file %(path)s.") % {"path": path})
    return path


def _samples(folder: Path, manifest: Manifest) -> Iterator[tuple[str, Source]]:
    for name, kind in manifest.kinds.items():
        if kind.sample and (path := folder / (find_file(folder, kind.sample) or kind.sample)).is_file():
            yield name, Source(path, path.name)


def _spreadsheets(folder: Path, manifest: Manifest, samples: dict[str, Source]) -> set[Path]:
    """The samples, and next month's file if it was saved beside them: neither may travel with the package."""
    if not any(kind.sample for kind in manifest.kinds.values()):
        return set()
    initial = {folder / kind.initial for kind in manifest.kinds.values() if kind.initial}
    alike = {
        path for path in folder.iterdir() if manifest.accepts_name(path.name) and path.suffix not in (".py", ".toml")
    }
    return (alike | {source.path for source in samples.values()}) - initial

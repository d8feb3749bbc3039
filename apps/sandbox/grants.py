"""The code that every worker may read: the standard library and a few libraries, one by one."""

import compileall
import os
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from apps.sandbox.errors import SandboxUnavailable
from hns.i18n import gettext as _

LIBRARIES = (
    "hns",
    *("pydantic", "pydantic_core", "annotated_types", "typing_extensions", "typing_inspection"),
    *("openpyxl", "et_xmlfile", "python_calamine", "chardet", "tzdata", "pypdf", "anyascii", "lark"),
    *("formulon", "wasmtime"),
)
COMPILED_LIBRARIES = ("pydantic_core", "python_calamine", "chardet")
# The standard library's compiled modules that need a shared library of the system.
LINKED_MODULES = (
    *("_sqlite3", "_decimal", "pyexpat", "_elementtree", "_uuid"),
    *("zlib", "binascii", "_bz2", "_lzma", "_zstd", "_hashlib", "_blake2", "_ssl"),
)
NOT_STANDARD = ("sitecustomize", "usercustomize", "site-packages", "test")
SETTINGS = Path(__file__).resolve().parents[2] / "hns_site"


@dataclass(frozen=True)
class Runtime:
    modules: dict[str, str]  # where each top-level module starts
    path: list[str]  # the folders that a worker may search for compiled modules
    extensions: list[str]  # compiled modules to link before confinement
    readable: list[str]  # the files and folders that hold them all
    zones: Path


@cache
def runtime() -> Runtime:
    # Entry by entry, because the standard library's folder may hold site-packages.
    standard = Path(sysconfig.get_path("stdlib"))
    origins = {path.stem: path for path in standard.glob("*.py")}
    origins |= {path.parent.name: path for path in standard.glob("*/__init__.py")}
    origins = {name: path for name, path in origins.items() if name not in NOT_STANDARD}
    origins |= {name: _origin(name) for name in LIBRARIES}
    extensions = [path for name in COMPILED_LIBRARIES for path in _extensions_of(name)]
    # A library compiled by mypyc keeps its code beside its folder, in a module with a generated name.
    origins |= {path.name.partition(".")[0]: path for path in extensions if "__mypyc" in path.name}
    extensions += [Path(spec.origin or "") for spec in map(find_spec, LINKED_MODULES) if spec and spec.has_location]
    compiled = [Path(folder) for folder in sys.path if Path(folder).name == "lib-dynload"]
    code = [*map(_extent, origins.values()), *compiled, standard / "__pycache__"]
    _compile(origins["hns"].parent)
    return Runtime(
        modules={name: str(path) for name, path in origins.items()},
        path=[str(folder) for folder in compiled],
        extensions=[str(path) for path in extensions],
        readable=[str(path.resolve()) for path in (*code, Path("/dev/urandom")) if path.exists()],
        zones=origins["tzdata"].parent / "zoneinfo",
    )


def check_grants(grants: Iterable[str], home: Path) -> None:
    """Refuse to start a worker that could read the installation's secrets."""
    holders = {str(folder): secret for secret in (home.resolve(), SETTINGS) for folder in (secret, *secret.parents)}
    for grant in grants:
        if grant in holders:
            message = _("The sandbox will not start: packages may read %(grant)s, which holds %(secret)s. Move it.")
            raise SandboxUnavailable(message % {"grant": grant, "secret": holders[grant]})


def _origin(library: str) -> Path:
    spec = find_spec(library)
    if spec is None or spec.origin is None:
        raise SandboxUnavailable(_("The library %(name)s is missing. Install HNS again.") % {"name": library})
    return Path(spec.origin)


def _extensions_of(library: str) -> list[Path]:
    return [Path(file.locate()) for file in metadata.files(library) or () if file.suffix == ".so"]


def _compile(folder: Path) -> None:
    """In a checkout, nothing else imports the reader, and a confined worker cannot keep the bytecode that it makes."""
    if os.access(folder, os.W_OK):
        compileall.compile_dir(folder, quiet=2)


def _extent(origin: Path) -> Path:
    return origin.parent if origin.stem == "__init__" else origin

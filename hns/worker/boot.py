"""The template's start. Run as a script by `python -I -S`, so nothing outside the standard library imports yet."""

import ctypes
import gc
import json
import os
import socket
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, spec_from_file_location

SQLITE_CONFIG_MULTITHREAD, SQLITE_CONFIG_MEMSTATUS = 2, 9


class KnownModules:
    """Finds modules at paths that the parent resolved: a confined process cannot list the folders that hold them."""

    def __init__(self, origins: dict[str, str]) -> None:
        self.origins = origins

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        origin = self.origins.get(name)
        return spec_from_file_location(name, origin) if origin else None


def spare_sqlite_its_locks() -> None:
    """It takes three for each value that it stores, of no use with one thread. This must come before its import."""
    spec = find_spec("_sqlite3")
    if sys.platform == "linux" and spec:
        with suppress(OSError, AttributeError):  # a Python with SQLite built in may hide the function
            configure = ctypes.CDLL(spec.origin).sqlite3_config
            configure(SQLITE_CONFIG_MULTITHREAD)
            configure(SQLITE_CONFIG_MEMSTATUS, 0)


def main() -> None:
    gc.disable()  # what is imported here lasts as long as the process
    server = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)  # out of the way of `print`
    preamble = json.loads(sys.stdin.readline())

    os.environ.clear()
    os.environ.update(preamble["environment"])
    sys.meta_path.insert(-1, KnownModules(preamble["modules"]))
    for extension in preamble["extensions"]:
        # The dynamic linker maps the shared libraries that they need now, so no system folder has to be readable.
        with suppress(OSError):
            ctypes.CDLL(extension)
    spare_sqlite_its_locks()

    # Only the SDK's own code runs here, and keeping its bytecode spares every later template the compilation.
    sys.dont_write_bytecode = False
    from hns.worker.rehearsal import rehearse
    from hns.worker.server import serve
    from hns.worker.template import fork_workers

    for module in preamble["preload"]:
        import_module(module)
    rehearse()
    sys.dont_write_bytecode = True
    gc.freeze()  # a worker's collections would otherwise copy the pages that it shares with the template
    gc.enable()
    requests, replies = fork_workers(server)
    serve(json.loads(requests.readline()), requests, replies)


if __name__ == "__main__":
    main()

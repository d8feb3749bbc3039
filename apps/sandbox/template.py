"""The process that workers are forked from, since loading Python and pydantic is most of a start.

It is a new interpreter, never a fork of this process, whose memory and environment hold secrets. It ends when its
socket closes, so with this process however that ends, and its workers die with it.
"""

import atexit
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import hns
from apps.sandbox.errors import SandboxUnavailable
from apps.sandbox.grants import runtime
from hns.manifest import MANIFEST_FILE
from hns.worker.template import FORK, KILL, POLL, REPLY, REQUEST, RUNNING

BOOT = Path(hns.__file__).parent / "worker" / "boot.py"
START_SECONDS = 60

Modules = tuple[str, ...]
# What a template imports, beside the worker's own code. Each such list has a template of its own.
SDK: Modules = ("hns.reader.table", "hns.reader.formats", "hns.versions.changes", "python_calamine", "resource")
CALCULATORS: Modules = (*SDK, "hns.calculators.importing", "hns.calculators.calling")
# As a table's header, a dotted key or an inline table. hns.toml itself is parsed only in the sandbox.
_DECLARES_CALCULATORS = re.compile(rb"""(?:^|\xbf|\xfe|\xff)[ \t\[]*["']?calculators["']?[ \t]*[.=\]]""", re.MULTILINE)


class TemplateEnded(OSError):
    """The message is what it printed last."""


class Template:
    """Any thread may use it. Only the template, as their parent, can kill workers safely and learn how they ended."""

    def __init__(self, modules: Modules) -> None:
        python = runtime()
        self._asking = threading.Lock()
        self._last_words = ""
        self._socket, theirs = socket.socketpair()
        theirs.setblocking(True)  # whatever default timeout a library has set
        self._socket.settimeout(START_SECONDS)
        # Some Pythons cannot start without this one.
        variables = {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-B", "-X", "utf8", BOOT],
                stdin=subprocess.PIPE,
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                env=variables,
                cwd="/",
                start_new_session=True,  # a Ctrl-C is for the server to handle
            )
        environment = {"PYTHONTZPATH": str(python.zones), "PYDANTIC_DISABLE_PLUGINS": "1"}
        preamble = {"environment": environment, "modules": python.modules, "extensions": python.extensions}
        assert self.process.stdin
        with suppress(BrokenPipeError), self.process.stdin as pipe:  # the first fork will tell why it has ended
            pipe.write(json.dumps(preamble | {"preload": modules}).encode() + b"\n")

    def fork(self, pipes: Sequence[int]) -> int:
        """The id of a new worker, which has these pipes for its requests, replies and output."""
        if (pid := self._ask(FORK, pipes=pipes)) < 0:
            raise OSError(-pid, os.strerror(-pid))
        return pid

    def poll(self, pid: int, *, kill: bool = False) -> int | None:
        """As `Popen.poll`. Once it has given a status, the id may be another process's, and must not be used again."""
        try:
            status = self._ask(KILL if kill else POLL, pid)
        except (TemplateEnded, TimeoutError):
            return -signal.SIGKILL  # which the kernel sends a worker whose template ends
        return None if status == RUNNING else status

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._socket.close()
        if self.process.stderr and not self.process.stderr.closed:
            with self.process.stderr as printed:
                self._last_words = printed.read()[-2000:].decode(errors="replace").strip()

    def _ask(self, action: bytes, pid: int = 0, pipes: Sequence[int] = ()) -> int:
        with self._asking:
            reply = b""
            try:
                if self.process.returncode is None:
                    with suppress(ConnectionError):
                        socket.send_fds(self._socket, [REQUEST.pack(action, pid)], pipes)
                        reply = self._socket.recv(REPLY.size)
            finally:
                if not reply:  # after a timeout or a Ctrl-C too: a late reply would pass for that of the next request
                    self.close()
            if not reply:
                raise TemplateEnded(self._last_words or f"exit status {self.process.returncode}")
            return int(REPLY.unpack(reply)[0])


_templates: dict[Modules, Template] = {}
_starting = threading.Lock()


def modules_for(package: Path) -> Modules:
    """Only the workers of an unpacked package that has a calculator pay for the formula engine."""
    manifest = (package / MANIFEST_FILE).read_bytes().replace(b"\0", b"")  # it may be in UTF-16
    return CALCULATORS if _DECLARES_CALCULATORS.search(manifest) else SDK


def running(modules: Modules = SDK) -> Template:
    """This process's template, started if there is none or it was found dead. This does not wait for its imports."""
    with _starting:
        if modules not in _templates or _templates[modules].process.returncode is not None:
            _templates[modules] = Template(modules)
        return _templates[modules]


def start_early() -> None:
    """Have the template load while this process does something else. A failure is left for the first worker to tell."""
    if os.name == "posix":
        with suppress(OSError, SandboxUnavailable):
            running()


@atexit.register
def _close_all() -> None:
    """Waited for, so that the time and memory of the workers count as this process's."""
    for template in _templates.values():
        template.close()


def _disown_all() -> None:
    """A fork of this process starts its own. With a copy of the socket, it would keep ours alive after our death."""
    global _starting
    _starting = threading.Lock()
    while _templates:
        _templates.popitem()[1]._socket.close()


if os.name == "posix":  # Windows must get as far as being told to use WSL
    os.register_at_fork(after_in_child=_disown_all)

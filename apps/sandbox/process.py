"""A worker's process and its three pipes. Nothing here blocks on the worker, which may never read or answer."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import hns
from apps.sandbox.grants import runtime

BOOT = Path(hns.__file__).parent / "worker" / "boot.py"
CHUNK = 65536
LOG_END_BYTES = 32_000


class Log:
    """The beginning and the end of what a worker printed."""

    def __init__(self) -> None:
        self.size = 0
        self._kept = b""

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._kept += chunk
        if len(self._kept) > 2 * LOG_END_BYTES:
            self._kept = self._kept[:LOG_END_BYTES] + self._kept[-LOG_END_BYTES:]

    def take(self) -> str:
        """The text so far, which is then forgotten."""
        kept = self._kept
        if self.size > len(kept):
            kept = kept[:LOG_END_BYTES] + "\n[…]\n".encode() + kept[LOG_END_BYTES:]
        self.size, self._kept = 0, b""
        return kept.decode(errors="replace").replace("\0", "\ufffd")


class Process:
    """It dies with the *thread* that made it, which must therefore outlive it."""

    def __init__(self, preload: Sequence[str] = ()) -> None:
        # A new interpreter, never a fork: this process's memory and environment hold secrets.
        self._child = subprocess.Popen(
            [sys.executable, "-I", "-S", "-B", "-X", "utf8", BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env={name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},  # some Pythons need it
            cwd="/",
            start_new_session=True,  # a Ctrl-C is for the parent to handle
        )
        self._pipes = [pipe for pipe in (self._child.stdin, self._child.stdout, self._child.stderr) if pipe]
        _, self._reply_pipe, self._output_pipe = self._pipes
        self.requests, self.replies, self.output = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self.requests, self.replies, self.output):
            os.set_blocking(descriptor, False)
        self.pid = self._child.pid
        self.unsent = memoryview(b"")
        self.received = bytearray()
        self.log = Log()
        self.hung_up = False
        try:
            python = runtime()  # the first time, this takes about as long as the interpreter does to start
        except BaseException:
            self.close()
            raise
        environment = {"PYTHONTZPATH": str(python.zones), "PYDANTIC_DISABLE_PLUGINS": "1"}
        preamble = {"environment": environment, "modules": python.modules, "extensions": python.extensions}
        self.send(json.dumps(preamble | {"preload": preload}).encode() + b"\n")

    def send(self, line: bytes) -> None:
        self.unsent = memoryview(bytes(self.unsent) + line if self.unsent else line)
        self.write()

    def write(self) -> None:
        try:
            self.unsent = self.unsent[os.write(self.requests, self.unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self.hung_up = True

    def read(self) -> None:
        """Take what has arrived. The log comes last, so that it is complete when the reply is."""
        self.received += self._read(self._reply_pipe)
        if printed := self._read(self._output_pipe):
            self.log.add(printed)

    def _read(self, pipe: IO[bytes]) -> bytes:
        chunk = pipe.read(CHUNK)  # None when nothing has arrived
        self.hung_up |= chunk == b""
        return chunk or b""

    def has_ended(self) -> bool:
        return self._child.poll() is not None

    def exit_status(self) -> int | None:
        """Why a process that hung up has ended, as `Popen.returncode`. None if it only closed a pipe."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(0.25)
        self.log.add(self._read(self._output_pipe))
        return self._child.returncode

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        for pipe in self._pipes:
            pipe.close()

"""A worker's process and its three pipes. Nothing here blocks on the worker, which may never read or answer."""

import math
import os
import time
from contextlib import ExitStack
from io import FileIO

from apps.sandbox import template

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
    def __init__(self, modules: template.Modules = template.SDK) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            their_requests, self.requests = _pipe(theirs, ours)
            self.replies, their_replies = _pipe(ours, theirs)
            self.output, their_output = _pipe(ours, theirs)
            for pipe in (self.requests, self.replies, self.output):
                os.set_blocking(pipe.fileno(), False)
            self._fork(modules, [their_requests.fileno(), their_replies.fileno(), their_output.fileno()])
            self._pipes = ours.pop_all()
        self.unsent = memoryview(b"")
        self.received = bytearray()
        self.log = Log()
        self.hung_up = False
        self._status: int | None = None

    def _fork(self, modules: template.Modules, pipes: list[int]) -> None:
        self._template = template.running(modules)
        try:
            self.pid = self._template.fork(pipes)
        except TimeoutError:
            raise
        except OSError:  # the template has died, or the worker that it forked ahead has, or that fork had failed
            self._template = template.running(modules)
            self.pid = self._template.fork(pipes)

    def send(self, line: bytes) -> None:
        self.unsent = memoryview(bytes(self.unsent) + line if self.unsent else line)
        self.write()

    def write(self) -> None:
        try:
            self.unsent = self.unsent[self.requests.write(self.unsent) or 0 :]  # None when the pipe is full
        except BrokenPipeError:
            self.hung_up = True

    def read(self) -> None:
        """Take what has arrived. The log comes last, so that it is complete when the reply is."""
        self.received += self._read(self.replies)
        if printed := self._read(self.output):
            self.log.add(printed)

    def _read(self, pipe: FileIO) -> bytes:
        chunk = pipe.read(CHUNK)  # None when nothing has arrived
        self.hung_up |= chunk == b""
        return chunk or b""

    def exit_status(self) -> int | None:
        """Why a process that hung up has ended, as `Popen.returncode`. None if it only closed a pipe."""
        self._wait(0.25)
        self.log.add(self._read(self.output))
        return self._status

    def close(self) -> None:
        with self._pipes:
            self._wait(math.inf, kill=True)

    def _wait(self, seconds: float, *, kill: bool = False) -> None:
        """By asking again and again, since a template that waited for one worker could fork no other."""
        deadline, pause, is_late = time.monotonic() + seconds, 0.0, False
        while self._status is None and not is_late:
            time.sleep(pause)
            pause, is_late = min(2 * pause + 0.001, 0.05), time.monotonic() > deadline
            self._status = self._template.poll(self.pid, kill=kill)


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return reader.enter_context(FileIO(reading, "r")), writer.enter_context(FileIO(writing, "w"))

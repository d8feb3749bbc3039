"""A worker that serves tools from an event loop, one request at a time."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from apps.sandbox.replies import Answer
from apps.sandbox.worker import Request, Worker

Outcome = Answer | Exception


@dataclass(frozen=True)
class Binding:
    """What answers a call. Nodes that run Python never share a worker, because a package's globals outlive a call."""

    node: str
    package: Path = field(hash=False)  # a path is slow to hash, and a node has few
    data: Path = field(hash=False)
    # The package's hns.toml, if the engine can serve from that alone: with neither Python nor a calculator.
    declaration: Mapping[str, Any] | None = field(default=None, compare=False)


class WarmWorker:
    """Driven by callbacks rather than by the caller's task, so that a cancelled call still runs to its reply."""

    def __init__(self, worker: Worker, on_lost: Callable[[], None]) -> None:
        self.worker = worker
        self.calls = 0
        self.started_at = time.monotonic()
        self._on_lost = on_lost
        self._on_outcome: Callable[[Outcome], None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = math.inf
        self._writing = False
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(worker.process.replies, self._advance)
        self._loop.add_reader(worker.process.output, self._advance)

    def ask(self, request: Request, on_outcome: Callable[[Outcome], None], seat: int | None = None) -> None:
        self.worker.send(request, seat)
        self.await_reply(on_outcome)

    @property
    def died_idle(self) -> bool:
        """It had served, and was gone before it could read the last request, which has therefore not run."""
        return self.worker.process.hung_up and bool(self.worker.process.unsent) and self.calls > 1

    def await_reply(self, on_outcome: Callable[[Outcome], None]) -> None:
        """A new worker's first says that it is confined."""
        self._on_outcome = on_outcome
        # One timer serves many calls: setting and cancelling one for each would slow them all.
        if self.worker.deadline < self._timer_at:
            self._set_timer()
        if self.worker.process.unsent:
            self._writing = True
            self._loop.add_writer(self.worker.process.requests, self._advance)

    def stop(self, error: Exception) -> None:
        """Stop listening, and give this error to whoever awaits a reply. Ending the process is left to a thread."""
        self.worker.spent = True
        self._loop.remove_reader(self.worker.process.replies)
        self._loop.remove_reader(self.worker.process.output)
        self._cancel_timer()
        if self._on_outcome:
            self._finish(error)

    def _advance(self) -> None:
        if self._on_outcome is None:  # nothing was asked: it died, or it speaks out of turn
            self.worker.process.read()
            if self.worker.process.hung_up or self.worker.process.received or self.worker.process.log.size:
                self._on_lost()
            return
        try:
            outcome: Outcome | None = self.worker.advance()
        except (ScriptFailed, SandboxUnavailable) as error:
            outcome = error
        if outcome is not None:
            self._finish(outcome)
        elif not self.worker.process.unsent:
            self._stop_writing()

    def _set_timer(self) -> None:
        self._cancel_timer()
        self._timer_at = self.worker.deadline
        self._timer = self._loop.call_later(self._timer_at - time.monotonic(), self._expire)

    def _cancel_timer(self) -> None:
        self._timer_at = math.inf
        if self._timer:
            self._timer.cancel()

    def _expire(self) -> None:
        was_set_for, self._timer_at = self._timer_at, math.inf
        if (awaited := self._on_outcome) is None:
            return
        if self.worker.deadline > was_set_for:
            self._set_timer()
            return
        self._advance()  # a loop that was held up may not have seen the reply yet
        if self._on_outcome is awaited:
            self._finish(self.worker.out_of_time())

    def _finish(self, outcome: Outcome) -> None:
        self._stop_writing()
        on_outcome, self._on_outcome = self._on_outcome, None
        if on_outcome:
            on_outcome(outcome)

    def _stop_writing(self) -> None:
        if self._writing:
            self._writing = False
            self._loop.remove_writer(self.worker.process.requests)

"""The calls that wait for one binding's workers."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field

from apps.sandbox.replies import Answer
from apps.sandbox.warm import Binding, Outcome, WarmWorker
from apps.sandbox.worker import Request


@dataclass(eq=False, slots=True)
class Call:
    request: Request
    future: asyncio.Future[Answer]
    since: float = field(default_factory=time.monotonic)

    def settle(self, outcome: Outcome) -> None:
        if self.future.done():  # its caller was cancelled
            return
        if isinstance(outcome, Exception):
            self.future.set_exception(outcome)
        else:
            self.future.set_result(outcome)


@dataclass(eq=False)
class Lane:
    """One binding's workers, and the calls that wait for them."""

    binding: Binding
    waiting: deque[Call] = field(default_factory=deque)
    idle: list[WarmWorker] = field(default_factory=list)  # the one used last comes last
    size: int = 0  # workers that are starting, busy or idle
    starting: bool = False
    failed_starts: int = 0
    grow_after: float = 0  # when it may have another worker, if calls still wait

    def fail_waiting(self, error: Exception) -> None:
        while self.waiting:
            self.waiting.popleft().settle(error)

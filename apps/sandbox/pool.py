"""Warm workers for tool calls, shared fairly between bindings.

A call goes to an idle worker of its binding's lane, or waits there. A worker that has answered takes the lane's next
call (`_release`). While calls wait, `_review` starts workers for them, in the place of idle ones if need be.
"""

import asyncio
import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from apps.sandbox.allowance import Allowance
from apps.sandbox.config import Config
from apps.sandbox.errors import SandboxBusy, SandboxUnavailable, WorkerKilled
from apps.sandbox.lanes import Call, Lane
from apps.sandbox.replies import Answer
from apps.sandbox.warm import Binding, Outcome, WarmWorker
from apps.sandbox.worker import Request, Worker
from hns.calls import NOBODY, Caller
from hns.i18n import gettext as _

__all__ = ["Answer", "Binding", "Pool"]

PATIENCE_SECONDS = 0.05  # a queue that has not emptied for this long is worth another worker
TURN_SECONDS = 1  # how long a busy binding keeps its only worker while another binding has none
WAIT_LENGTH = 3  # a call waits for a worker at most this many times HNS_CALL_SECONDS
STARTS = 3  # how many workers in a row may be killed as they start, before the calls that wait for one fail
# What a package leaks into its globals goes with its worker.
RECYCLE_CALLS = 100_000
RECYCLE_SECONDS = 3600


class Pool:
    """Lives on one event loop. At most HNS_WARM_WORKERS workers exist, and only a few serve any one binding."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._limits = config.limits
        # Past one for each core, more workers only help a binding whose calls hang.
        self._share = min(math.ceil(self._limits.warm_workers / 4), max(4, os.cpu_count() or 1))
        self._lanes: dict[Binding, Lane] = {}
        self._workers: dict[WarmWorker, Lane] = {}
        self._queued: dict[Lane, None] = {}  # the lanes where calls wait, in the order of their turns
        self._size = 0
        self._errands: set[asyncio.Future[Any]] = set()
        self._review_timer: asyncio.TimerHandle | None = None
        self._sweep_timer: asyncio.TimerHandle | None = None
        self._closed = False
        # Starting a worker and ending one both block: on its package's files, and on the template.
        self._threads = ThreadPoolExecutor(self._limits.warm_workers, thread_name_prefix="hns-sandbox")

    async def call(
        self, binding: Binding, tool: str, arguments: dict[str, Any], caller: Caller = NOBODY, **options: Any
    ) -> Answer:
        """Raises ScriptFailed for the tool's errors and limits, SandboxBusy, or SandboxUnavailable."""
        if self._closed:
            raise _closing()
        request = Request.to_call(self._limits, tool, arguments, caller, **options)
        call = Call(request, asyncio.get_running_loop().create_future())
        lane = self._lanes.get(binding) or self._lanes.setdefault(binding, Lane(binding))
        self._submit(lane, call)
        try:
            return await call.future
        except asyncio.CancelledError:
            if call in lane.waiting:
                lane.waiting.remove(call)
            raise

    async def close(self) -> None:
        """End every worker. Calls under way raise SandboxUnavailable."""
        self._closed = True
        for timer in filter(None, (self._review_timer, self._sweep_timer)):
            timer.cancel()
        for lane in self._lanes.values():
            lane.fail_waiting(_closing())
        for warm in list(self._workers):
            self._retire(warm)
        while self._errands:
            await asyncio.wait(self._errands)
        self._threads.shutdown(wait=False)

    # Calls

    def _submit(self, lane: Lane, call: Call) -> None:
        if lane.idle:
            self._run(lane, lane.idle.pop(), call)
        else:
            self._enqueue(lane, call)

    def _enqueue(self, lane: Lane, call: Call) -> None:
        if not lane.waiting:
            lane.grow_after = max(lane.grow_after, call.since + PATIENCE_SECONDS)
        lane.waiting.append(call)
        self._queued[lane] = None
        if sum(len(each.waiting) for each in self._queued) > self._limits.waiting_calls:
            # The longest queue pays, so that a flood on one binding turns away nobody else.
            longest = max([lane, *self._queued], key=lambda each: len(each.waiting))
            message = _("More than %(limit)d calls are waiting (HNS_WAITING_CALLS). Try again in a moment.")
            longest.waiting.pop().settle(SandboxBusy(message % {"limit": self._limits.waiting_calls}))
        if not lane.size or not self._review_timer:
            self._review()

    def _run(self, lane: Lane, warm: WarmWorker, call: Call) -> None:
        def answered(outcome: Outcome) -> None:
            if warm.died_idle and not self._closed and not call.future.done():
                self._submit(lane, call)
            else:
                call.settle(outcome)
            self._release(lane, warm)

        warm.calls += 1
        warm.ask(call.request, answered)

    def _release(self, lane: Lane, warm: WarmWorker) -> None:
        """Give a worker that has nothing to do its next call, a rest, or its leave."""
        age = time.monotonic() - warm.started_at
        worn = warm.calls >= RECYCLE_CALLS or age > RECYCLE_SECONDS
        had_its_turn = warm.calls and (lane.size > 1 or age > TURN_SECONDS)
        if warm.worker.spent or worn or (had_its_turn and self._someone_starves()):
            self._retire(warm)
            if lane in self._queued:
                self._queued[lane] = self._queued.pop(lane)  # to the back
            self._review()
        elif lane.waiting:
            self._run(lane, warm, lane.waiting.popleft())
        else:
            lane.idle.append(warm)
            self._queued.pop(lane, None)
            if not self._sweep_timer:
                self._sweep()

    def _someone_starves(self) -> bool:
        return self._size >= self._limits.warm_workers and any(each.waiting and not each.size for each in self._queued)

    # Sharing the workers

    def _review(self) -> None:
        """Start workers for the calls that wait, and turn away those that have waited too long."""
        if self._review_timer:
            self._review_timer.cancel()
            self._review_timer = None
        if self._closed:
            return
        now = time.monotonic()
        for lane in sorted(self._queued, key=lambda each: each.size):
            self._turn_away_late_calls(lane, now)
            if not lane.waiting:
                del self._queued[lane]
                self._forget_if_empty(lane)
            elif self._wants_worker(lane, now) and self._make_room(lane):
                self._start(lane)
        if self._queued:
            self._review_timer = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._review)

    def _turn_away_late_calls(self, lane: Lane, now: float) -> None:
        if lane.starting and lane.size == 1:  # a start has its own deadline
            return
        while lane.waiting and now - lane.waiting[0].since > WAIT_LENGTH * self._limits.call_seconds:
            message = _("No worker became free in time (HNS_WARM_WORKERS). Try again in a moment.")
            lane.waiting.popleft().settle(SandboxBusy(message))

    def _wants_worker(self, lane: Lane, now: float) -> bool:
        return not lane.size or (not lane.starting and lane.size < self._share and now >= lane.grow_after)

    def _make_room(self, lane: Lane) -> bool:
        if self._size < self._limits.warm_workers:
            return True
        idle = [each.idle[0] for each in self._lanes.values() if each.idle]
        if not idle:
            return False
        oldest = min(idle, key=lambda warm: warm.used_at)
        if lane.size and time.monotonic() - oldest.used_at < TURN_SECONDS:  # more useful where it is
            return False
        self._retire(oldest)
        return True

    def _sweep(self) -> None:
        """Dismiss the workers that nobody has called for a while, and come back for the next."""
        self._sweep_timer = None
        since = time.monotonic() - self._limits.idle_worker_seconds
        idle = sorted((warm for lane in self._lanes.values() for warm in lane.idle), key=lambda warm: warm.used_at)
        for warm in idle:
            if warm.used_at > since:
                self._sweep_timer = asyncio.get_running_loop().call_later(warm.used_at - since, self._sweep)
                return
            self._retire(warm)

    def _dismiss_predecessors(self, lane: Lane) -> None:
        """A node that has moved to other data or code seldom calls the old again."""
        since = time.monotonic() - TURN_SECONDS
        others = [each for each in self._lanes.values() if each.binding.node == lane.binding.node and each is not lane]
        for warm in [warm for each in others for warm in each.idle if warm.used_at < since]:
            self._retire(warm)

    # Starting and ending workers

    def _start(self, lane: Lane) -> None:
        self._dismiss_predecessors(lane)
        lane.starting = True
        self._count(lane, +1)
        binding, allowance = lane.binding, Allowance.for_calls(self._limits)
        spawn = partial(Worker, self._config, allowance, package=binding.package, read=[binding.data])
        self._in_thread(spawn).add_done_callback(partial(self._spawned, lane))

    def _spawned(self, lane: Lane, spawning: asyncio.Future[Worker]) -> None:
        try:
            warm = WarmWorker(spawning.result(), on_lost=self._retire)
        except Exception as error:
            self._count(lane, -1)
            self._start_failed(lane, error)
            return
        self._workers[warm] = lane
        warm.load(lane.binding.data, partial(self._loaded, lane, warm))
        if self._closed:
            self._retire(warm)

    def _loaded(self, lane: Lane, warm: WarmWorker, outcome: Outcome) -> None:
        if isinstance(outcome, Exception):
            self._retire(warm)
            self._start_failed(lane, outcome)
            return
        lane.starting, lane.failed_starts = False, 0
        warm.started_at = time.monotonic()
        lane.grow_after = warm.started_at + PATIENCE_SECONDS
        self._release(lane, warm)

    def _start_failed(self, lane: Lane, error: Exception) -> None:
        lane.starting = False
        lane.grow_after = time.monotonic() + TURN_SECONDS
        lane.failed_starts += 1
        if not lane.size and not (isinstance(error, WorkerKilled) and lane.failed_starts < STARTS):
            lane.fail_waiting(error)
        self._review()

    def _retire(self, warm: WarmWorker) -> None:
        if (lane := self._workers.pop(warm, None)) is None:
            return
        if warm in lane.idle:
            lane.idle.remove(warm)
        self._count(lane, -1)
        warm.stop(_closing())
        self._in_thread(warm.worker.close)

    def _count(self, lane: Lane, change: int) -> None:
        lane.size += change
        self._size += change
        self._forget_if_empty(lane)

    def _forget_if_empty(self, lane: Lane) -> None:
        if not lane.size and not lane.waiting and self._lanes.get(lane.binding) is lane:
            del self._lanes[lane.binding]

    def _in_thread(self, work: Any) -> asyncio.Future[Any]:
        errand = asyncio.get_running_loop().run_in_executor(self._threads, work)
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)
        return errand


def _closing() -> SandboxUnavailable:
    return SandboxUnavailable(_("The server is stopping. Try again in a moment."))

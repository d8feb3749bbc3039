"""Warm workers for tool calls, shared fairly between bindings and between the tools of each.

A call goes to an idle worker that holds its binding, or waits in its tool's lane. A worker that has answered takes the
next call of the lanes that it can serve (`_release`). While calls wait, `_review` finds more workers for them.
"""

import asyncio
import math
import os
import time
from pathlib import Path
from typing import Any

from apps.sandbox.config import Config
from apps.sandbox.errors import SandboxBusy
from apps.sandbox.lanes import Call, Lane, Place, State
from apps.sandbox.places import Places, closing
from apps.sandbox.replies import Answer
from apps.sandbox.warm import Binding, Outcome
from apps.sandbox.worker import Request
from hns.calls import NOBODY, Caller
from hns.i18n import gettext as _

__all__ = ["Answer", "Binding", "Pool"]

CORES = max(2, os.cpu_count() or 1)
# The calls of one tool that run at once. Past one for each core, more only help if they hang.
SHARE = min(max(4, CORES), 16)
PATIENCE_SECONDS = 0.05  # a queue that has not emptied for this long, or a call that lasts, is worth another worker
REVIEW_SECONDS = 0.01
TURN_SECONDS = 1  # how long a busy binding keeps its only worker while another binding has none
WAIT_LENGTH = 3  # a call waits for a worker at most this many times HNS_CALL_SECONDS
# What a package leaks into its globals goes with its worker.
RECYCLE_CALLS = 100_000
RECYCLE_SECONDS = 3600


class Pool:
    """Lives on one event loop. Bindings that have a declaration share workers, which read their data from `store`."""

    def __init__(self, config: Config, store: Path | None = None) -> None:
        self._limits = config.limits
        self._most_places = math.ceil(self._limits.warm_workers / 4)  # for one binding
        self._places = Places(config, store, on_free=self._release, on_lost=self._review)
        self._queued: dict[Lane, None] = {}  # the lanes where calls wait, in the order of their turns
        self._review_timer: asyncio.TimerHandle | None = None
        self._closed = False

    async def call(
        self, binding: Binding, tool: str, arguments: dict[str, Any], caller: Caller = NOBODY, **options: Any
    ) -> Answer:
        """Raises ScriptFailed for the tool's errors and limits, SandboxBusy, or SandboxUnavailable."""
        if self._closed:
            raise closing()
        call = Call(Request.to_call(self._limits, tool, arguments, caller, **options), asyncio.Future())
        lane = self._submit(binding, tool, call)
        try:
            return await call.future
        except asyncio.CancelledError:
            if call in lane.waiting:
                lane.waiting.remove(call)
            raise

    async def close(self) -> None:
        """End every worker. Calls under way raise SandboxUnavailable."""
        self._closed = True
        if self._review_timer:
            self._review_timer.cancel()
        for lane in self._queued:
            lane.tenant.fail_waiting(closing())
        await self._places.close()

    # Calls

    def _submit(self, binding: Binding, tool: str, call: Call) -> Lane:
        tenant = self._places.tenant(binding)
        tenant.called_at = call.since
        lane = tenant.lanes.get(tool) or tenant.lanes.setdefault(tool, Lane(tenant))
        if lane.running < SHARE and (place := tenant.idle_place()):
            self._run(lane, place, call)
        else:
            self._enqueue(lane, call)
        return lane

    def _enqueue(self, lane: Lane, call: Call) -> None:
        if not lane.waiting:
            lane.waiting_since = call.since
        lane.waiting.append(call)
        self._queued[lane] = None
        if sum([len(each.waiting) for each in self._queued]) > self._limits.waiting_calls:
            # The longest queue pays, so that a flood on one binding turns away nobody else.
            longest = max([lane, *self._queued], key=lambda each: len(each.waiting))
            message = _("More than %(limit)d calls are waiting (HNS_WAITING_CALLS). Try again in a moment.")
            longest.waiting.pop().settle(SandboxBusy(message % {"limit": self._limits.waiting_calls}))
        if not lane.tenant.places or not self._review_timer:
            self._review()

    def _run(self, lane: Lane, place: Place, call: Call) -> None:
        def answered(outcome: Outcome) -> None:
            lane.running -= 1
            if place.warm.died_idle and not self._closed and not call.future.done():
                self._enqueue(lane, call)
            else:
                call.settle(outcome)
            self._release(place)

        lane.running += 1
        place.warm.calls += 1
        place.lane = lane
        place.become(State.CALLED)
        place.warm.ask(call.request, answered, lane.tenant.seat if place.is_shared else None)

    def _release(self, place: Place) -> None:
        """Give a worker that has nothing to do its next tenant, its next call, a rest, or its leave."""
        if self._must_leave(place):
            for lane in [lane for lane in self._queued if lane.tenant in place.tenants]:
                self._queued[lane] = self._queued.pop(lane)  # to the back
            self._places.retire(place)
            self._review()
        elif place.unloaded or place.vacated:
            self._places.prepare(place)
        elif lanes := [each for each in self._queued if each.tenant in place.tenants and _may_run(each)]:
            lane = min(lanes, key=lambda each: each.running)
            call = lane.waiting.popleft()
            del self._queued[lane]
            if lane.waiting:
                self._queued[lane] = None
            self._run(lane, place, call)
        else:
            place.become(State.IDLE)

    def _must_leave(self, place: Place) -> bool:
        warm = place.warm
        age = time.monotonic() - warm.started_at
        if warm.worker.spent or age > RECYCLE_SECONDS or (warm.calls >= RECYCLE_CALLS and not place.is_shared):
            return True
        if not (warm.calls and self._places.are_all_taken) or (place.is_shared and not self._places.are_all_shared):
            return False
        unseated = (lane.tenant for lane in self._queued if lane.waiting and not lane.tenant.places)
        someone_starves = any(not place.has_room_for(tenant) for tenant in unseated)
        return someone_starves and (age > TURN_SECONDS or all(len(each.places) > 1 for each in place.tenants))

    # Sharing the workers

    def _review(self) -> None:
        """Find workers for the calls that wait, and turn away those that have waited too long."""
        if self._review_timer:
            self._review_timer.cancel()
            self._review_timer = None
        if self._closed:
            return
        now = time.monotonic()
        for lane in sorted(self._queued, key=lambda each: len(each.tenant.places)):
            self._turn_away_late_calls(lane, now)
            if not lane.waiting:
                del self._queued[lane]
                self._places.forget_if_unused(lane.tenant)
            elif _may_run(lane) and (idle := lane.tenant.idle_place()):  # one of the lane's calls has lost its worker
                self._run(lane, idle, lane.waiting.popleft())
            elif not lane.tenant.places:
                self._places.seat(lane.tenant, lambda place: not _is_held_up(place, now))
            elif self._wants_another_worker(lane, now):
                self._places.seat(lane.tenant, lambda place: place.state is not State.CALLED)
        if self._queued:
            self._review_timer = asyncio.get_running_loop().call_later(REVIEW_SECONDS, self._review)

    def _turn_away_late_calls(self, lane: Lane, now: float) -> None:
        if [place.state for place in lane.tenant.places] == [State.PREPARING]:  # a start has its own deadline
            return
        while lane.waiting and now - lane.waiting[0].since > WAIT_LENGTH * self._limits.call_seconds:
            message = _("No worker became free in time (HNS_WARM_WORKERS). Try again in a moment.")
            lane.waiting.popleft().settle(SandboxBusy(message))

    def _wants_another_worker(self, lane: Lane, now: float) -> bool:
        """One more helps if those that it has are held up by long calls, or if a core has nothing to do."""
        tenant = lane.tenant
        if not _may_run(lane) or len(tenant.places) >= self._most_places or now - tenant.failed_at < TURN_SECONDS:
            return False
        if any(place.state is State.PREPARING for place in tenant.places):
            return False
        is_behind = now - lane.waiting_since >= PATIENCE_SECONDS
        return all(_is_held_up(place, now) for place in tenant.places) or (is_behind and self._places.busy < CORES)


def _may_run(lane: Lane) -> bool:
    return bool(lane.waiting) and lane.running < SHARE


def _is_held_up(place: Place, now: float) -> bool:
    """Less patience is due to a call that has more of its kind behind it."""
    patience = REVIEW_SECONDS if place.lane and place.lane.waiting else PATIENCE_SECONDS
    return place.state is State.CALLED and now - place.since >= patience

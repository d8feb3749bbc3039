"""Which worker holds which binding: starting workers, seating tenants in them, and dismissing both."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from apps.sandbox.allowance import Allowance
from apps.sandbox.config import MB, Config
from apps.sandbox.errors import SandboxUnavailable, WorkerKilled
from apps.sandbox.lanes import Place, State, Tenant
from apps.sandbox.warm import Binding, Outcome, WarmWorker
from apps.sandbox.worker import Request, Worker
from hns.i18n import gettext as _
from hns.worker.confinement import SEATS

STARTS = 3  # how many workers in a row may be killed as they start, before the calls that wait for one fail
RECENT_SECONDS = 1
STALE_SECONDS = 60
# What a worker remembers of a data version grows with its size, which therefore counts against the room.
ROOM_BYTES = 1000 * MB


class Places:
    """`on_free` is told of a worker that has all its tenants loaded, and `on_lost` that some tenant has lost one."""

    def __init__(
        self, config: Config, store: Path | None, on_free: Callable[[Place], None], on_lost: Callable[[], None]
    ) -> None:
        self._config, self._limits, self._store = config, config.limits, store
        self._on_free, self._on_lost = on_free, on_lost
        self._tenants: dict[Binding, Tenant] = {}
        self._places: dict[Place, None] = {}  # the oldest first
        self._errands: set[asyncio.Future[Any]] = set()
        self._sweep_timer: asyncio.TimerHandle | None = None
        # Starting a worker and ending one both block: on its package's files, and on the template.
        self._threads = ThreadPoolExecutor(self._limits.warm_workers, thread_name_prefix="hns-sandbox")

    @property
    def are_all_taken(self) -> bool:
        return len(self._places) >= self._limits.warm_workers

    @property
    def busy(self) -> int:
        return sum(place.state is not State.IDLE for place in self._places)

    def tenant(self, binding: Binding) -> Tenant:
        if (tenant := self._tenants.get(binding)) is None:
            may_share = self._store is not None and binding.declaration is not None
            weight = max(binding.data.stat().st_size, ROOM_BYTES // SEATS) if may_share else 0
            tenant = self._tenants[binding] = Tenant(binding, weight if weight < ROOM_BYTES // 2 else 0)
        return tenant

    def forget_if_unused(self, tenant: Tenant) -> None:
        if not tenant.places and not tenant.is_awaited and self._tenants.get(tenant.binding) is tenant:
            del self._tenants[tenant.binding]

    def seat(self, tenant: Tenant, is_suitable: Callable[[Place], bool]) -> bool:
        """Give it one more worker, if there is room: a shared one that suits, or else a new one."""
        self._dismiss_predecessors(tenant)
        shared = (each for each in self._places if each.is_shared and each.weight + tenant.weight <= ROOM_BYTES)
        others = (each for each in shared if tenant not in each.tenants and is_suitable(each))
        place = next(others, None) if tenant.weight else None
        if place is None:
            if not self._make_room(tenant):
                return False
            place = self._start(tenant)
        place.tenants.add(tenant)
        place.unloaded.append(tenant)
        place.weight += tenant.weight
        tenant.places.append(place)
        if place.state is State.IDLE:
            self.load_next(place)
        return True

    def load_next(self, place: Place) -> None:
        tenant = place.unloaded.popleft()
        data = tenant.binding.data.absolute()
        if place.is_shared:
            kept = [each.seat for each in place.tenants]
            request = Request.to("seat", seat=tenant.seat, declaration=tenant.binding.declaration, data=data, kept=kept)
        else:
            request = Request.to("load", folder=place.warm.worker.folder, data=data)
        place.become(State.PREPARING)
        place.warm.ask(request, partial(self._loaded, place, tenant))

    def rest(self, place: Place) -> None:
        place.become(State.IDLE)
        if not self._sweep_timer:
            self._sweep()

    def retire(self, place: Place) -> None:
        if self._places.pop(place, False) is False:
            return
        for tenant in list(place.tenants):
            self._unseat(place, tenant)
        if place.is_spawned:
            place.warm.stop(closing())
            self._in_thread(place.warm.worker.close)

    async def close(self) -> None:
        if self._sweep_timer:
            self._sweep_timer.cancel()
        for place in list(self._places):
            self.retire(place)
        while self._errands:
            await asyncio.wait(self._errands)
        self._threads.shutdown(wait=False)

    # Starting

    def _start(self, tenant: Tenant) -> Place:
        place, binding = Place(is_shared=bool(tenant.weight)), tenant.binding
        self._places[place] = None
        grants: dict[str, Any] = {"package": binding.package, "read": [binding.data]}
        spawn = partial(Worker, self._config, Allowance.for_calls(self._limits))
        spawning = self._in_thread(partial(spawn, store=self._store) if place.is_shared else partial(spawn, **grants))
        spawning.add_done_callback(partial(self._spawned, place))
        return place

    def _spawned(self, place: Place, spawning: asyncio.Future[Worker]) -> None:
        try:
            place.warm = WarmWorker(spawning.result(), on_lost=partial(self._lose, place))
        except Exception as error:
            self._confined(place, error)
            return
        if place in self._places:
            place.is_spawned = True
            place.warm.await_reply(partial(self._confined, place))
        else:  # the pool has closed meanwhile
            place.warm.stop(closing())
            self._in_thread(place.warm.worker.close)

    def _confined(self, place: Place, outcome: Outcome) -> None:
        if isinstance(outcome, Exception):
            tenants = list(place.tenants)
            self.retire(place)
            self._fail(tenants, outcome)
        else:
            self._on_free(place)

    def _loaded(self, place: Place, tenant: Tenant, outcome: Outcome) -> None:
        if not isinstance(outcome, Exception):
            tenant.failed_starts = 0
            if not place.warm.calls:  # its turn begins now, however long it took to load
                place.warm.started_at = time.monotonic()
            for lane in tenant.lanes.values():
                lane.waiting_since = time.monotonic()
            self._on_free(place)
        elif place.is_shared and not place.warm.worker.spent:  # one damaged version must not cost the others theirs
            self._unseat(place, tenant)
            self._on_free(place)
            self._fail([tenant], outcome)
        else:
            self.retire(place)
            self._fail([tenant], outcome)

    def _fail(self, tenants: list[Tenant], error: Exception) -> None:
        for tenant in tenants:
            tenant.failed_starts, tenant.failed_at = tenant.failed_starts + 1, time.monotonic()
            if not tenant.places and not (isinstance(error, WorkerKilled) and tenant.failed_starts < STARTS):
                tenant.fail_waiting(error)
        self._on_lost()

    # Leaving

    def _lose(self, place: Place) -> None:
        self.retire(place)
        self._on_lost()

    def _unseat(self, place: Place, tenant: Tenant) -> None:
        """A shared worker closes the tenant's data when it loads another's."""
        if tenant in place.tenants:
            place.tenants.remove(tenant)
            place.weight -= tenant.weight
            tenant.places.remove(place)
            if tenant in place.unloaded:
                place.unloaded.remove(tenant)
            self.forget_if_unused(tenant)

    def _make_room(self, tenant: Tenant) -> bool:
        """The least used leaves. Were it the one used longest ago, nodes called in turn would each find theirs gone."""
        if not self.are_all_taken:
            return True
        now, idle = time.monotonic(), self._idle()
        if tenant.places:  # a worker that has just served is more useful where it is
            idle = [place for place in idle if now - place.since >= RECENT_SECONDS]
        if idle:
            self.retire(min(reversed(idle), key=lambda place: (now - place.since < STALE_SECONDS, place.warm.calls)))
        return bool(idle)

    def _dismiss_predecessors(self, tenant: Tenant) -> None:
        """A node that has moved to other data or code seldom calls the old again."""
        since, node = time.monotonic() - RECENT_SECONDS, tenant.binding.node
        for other in [each for each in self._tenants.values() if each.binding.node == node and each is not tenant]:
            if other.called_at < since and not other.is_awaited:
                for place in list(other.places):
                    if place.is_shared:
                        self._unseat(place, other)
                    elif place.state is State.IDLE:
                        self.retire(place)

    def _sweep(self) -> None:
        """Dismiss the workers that nobody has called for a while, and come back for the next."""
        self._sweep_timer = None
        since = time.monotonic() - self._limits.idle_worker_seconds
        for place in sorted(self._idle(), key=lambda place: place.since):
            if place.since > since:
                self._sweep_timer = asyncio.get_running_loop().call_later(place.since - since, self._sweep)
                return
            self.retire(place)

    def _idle(self) -> list[Place]:
        return [place for place in self._places if place.state is State.IDLE]

    def _in_thread(self, work: Callable[[], Any]) -> asyncio.Future[Any]:
        errand = asyncio.get_running_loop().run_in_executor(self._threads, work)
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)
        return errand


def closing() -> SandboxUnavailable:
    return SandboxUnavailable(_("The server is stopping. Try again in a moment."))

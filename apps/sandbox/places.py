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
# What a worker remembers of some data can be twice its size, and the call in hand needs memory too.
DATA_PER_MEMORY = 1 / 4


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
    def are_all_shared(self) -> bool:
        return all(place.is_shared for place in self._places)

    @property
    def busy(self) -> int:
        return sum(place.state is not State.IDLE for place in self._places)

    def tenant(self, binding: Binding) -> Tenant:
        if (tenant := self._tenants.get(binding)) is None:
            tenant = self._tenants[binding] = Tenant(binding, self._weight_of(binding))
        return tenant

    def forget_if_unused(self, tenant: Tenant) -> None:
        if not tenant.places and not tenant.is_awaited and self._tenants.get(tenant.binding) is tenant:
            del self._tenants[tenant.binding]

    def seat(self, tenant: Tenant, is_suitable: Callable[[Place], bool]) -> None:
        """Give it one more worker, if there is room: a shared one that suits, or else a new one."""
        self._dismiss_predecessors(tenant)
        place = next((each for each in self._places if each.has_room_for(tenant) and is_suitable(each)), None)
        if place is None:
            if not self._make_room(tenant):
                return
            place = self._start(tenant)
        place.tenants.add(tenant)
        place.unloaded.append(tenant)
        place.weight += tenant.weight
        tenant.places.append(place)
        if place.state is State.IDLE:
            self.prepare(place)

    def prepare(self, place: Place) -> None:
        """Have it close the data of the tenants that have left, or else load the next one."""
        place.become(State.PREPARING)
        if place.vacated:
            request, place.vacated = Request.to("vacate", seats=place.vacated), []
            place.warm.ask(request, partial(self._readied, place))
            return
        tenant = place.unloaded.popleft()
        data = tenant.binding.data.absolute()
        if place.is_shared:
            request = Request.to("seat", seat=tenant.seat, declaration=tenant.binding.declaration, data=data)
        else:
            request = Request.to("load", folder=place.warm.worker.folder, data=data)
        place.warm.ask(request, partial(self._loaded, place, tenant))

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

    def _weight_of(self, binding: Binding) -> float:
        if self._store is None or binding.declaration is None:
            return 1
        weight = binding.data.stat().st_size / (self._limits.call_memory_mb * MB * DATA_PER_MEMORY)
        return max(weight, 1 / SEATS) if weight < 1 / 2 else 1

    def _start(self, tenant: Tenant) -> Place:
        place, binding = Place(is_shared=tenant.shares), tenant.binding
        self._places[place] = None
        if not self._sweep_timer:
            self._sweep()
        grants: dict[str, Any] = {"package": binding.package, "read": [binding.data]}
        spawn = partial(Worker, self._config, Allowance.for_calls(self._limits))
        spawning = self._in_thread(partial(spawn, store=self._store) if place.is_shared else partial(spawn, **grants))
        spawning.add_done_callback(partial(self._spawned, place))
        return place

    def _spawned(self, place: Place, spawning: asyncio.Future[Worker]) -> None:
        try:
            place.warm = WarmWorker(spawning.result(), on_lost=partial(self._lose, place))
        except Exception as error:
            self._readied(place, error)
            return
        if place in self._places:
            place.is_spawned = True
            place.warm.await_reply(partial(self._readied, place))
        else:  # the pool has closed meanwhile
            place.warm.stop(closing())
            self._in_thread(place.warm.worker.close)

    def _readied(self, place: Place, outcome: Outcome) -> None:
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
            self._fail([tenant], outcome)
            self._on_free(place)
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
        if tenant in place.tenants:
            place.tenants.remove(tenant)
            place.weight -= tenant.weight
            place.vacated.append(tenant.seat)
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
            self.retire(min(reversed(idle), key=partial(_worth, now)))
        return bool(idle)

    def _dismiss_predecessors(self, tenant: Tenant) -> None:
        """A node that has moved to other data or code seldom calls the old again."""
        node = tenant.binding.node
        others = [each for each in self._tenants.values() if each.binding.node == node and each is not tenant]
        self._dismiss(others, RECENT_SECONDS)

    def _dismiss(self, tenants: list[Tenant], uncalled_seconds: float) -> None:
        since = time.monotonic() - uncalled_seconds
        for tenant in tenants:
            for place in list(tenant.places) if tenant.called_at < since and not tenant.is_awaited else ():
                if place.is_shared:
                    self._unseat(place, tenant)
                elif place.state is State.IDLE:
                    self.retire(place)

    def _sweep(self) -> None:
        """Dismiss the tenants and the workers that nobody has called for a while."""
        seconds = self._limits.idle_worker_seconds
        self._dismiss(list(self._tenants.values()), seconds)
        for place in self._idle():
            if time.monotonic() - place.since > seconds:
                self.retire(place)
        self._sweep_timer = asyncio.get_running_loop().call_later(seconds / 10, self._sweep) if self._places else None

    def _idle(self) -> list[Place]:
        return [place for place in self._places if place.state is State.IDLE]

    def _in_thread(self, work: Callable[[], Any]) -> asyncio.Future[Any]:
        errand = asyncio.get_running_loop().run_in_executor(self._threads, work)
        self._errands.add(errand)
        errand.add_done_callback(self._errands.discard)
        return errand


def _worth(now: float, place: Place) -> tuple[bool, int, int]:
    return now - place.since < STALE_SECONDS, len(place.tenants), place.warm.calls


def closing() -> SandboxUnavailable:
    return SandboxUnavailable(_("The server is stopping. Try again in a moment."))

"""What the pool keeps track of: a binding, the workers that hold it, and the calls that wait for each of its tools."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count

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


@dataclass(eq=False, slots=True)
class Lane:
    """Each tool has a queue of its own, so that a quick one never waits behind the calls of a slow one."""

    tenant: "Tenant"
    waiting: deque[Call] = field(default_factory=deque)
    waiting_since: float = 0  # when it was last empty, or last given a worker
    running: int = 0


@dataclass(eq=False, slots=True)
class Tenant:
    """A binding, for as long as a worker holds it or a call waits for one."""

    binding: Binding
    weight: float  # what it takes of a worker's room: all of it, unless it shares
    seat: int = field(default_factory=count().__next__)  # its name in a worker
    lanes: dict[str, Lane] = field(default_factory=dict)
    places: list["Place"] = field(default_factory=list)
    called_at: float = 0
    failed_starts: int = 0
    failed_at: float = 0

    @property
    def shares(self) -> bool:
        return self.weight < 1

    @property
    def is_awaited(self) -> bool:
        return any(lane.waiting for lane in self.lanes.values())

    def idle_place(self) -> "Place | None":
        """The earliest, so that those which a rush has added can leave."""
        return next((place for place in self.places if place.state is State.IDLE), None)

    def fail_waiting(self, error: Exception) -> None:
        for lane in self.lanes.values():
            while lane.waiting:
                lane.waiting.popleft().settle(error)


class State(Enum):
    PREPARING = auto()  # starting, or loading a tenant
    CALLED = auto()
    IDLE = auto()


@dataclass(eq=False, slots=True)
class Place:
    """One of HNS_WARM_WORKERS, and the tenants that its worker holds."""

    is_shared: bool
    warm: WarmWorker = field(init=False)  # once `is_spawned`
    is_spawned: bool = False
    state: State = State.PREPARING
    since: float = field(default_factory=time.monotonic)  # in that state
    tenants: set[Tenant] = field(default_factory=set)
    weight: float = 0
    lane: Lane | None = None  # of its last call
    # What it has yet to be told, which comes before any call. An idle worker has nobody to load.
    unloaded: deque[Tenant] = field(default_factory=deque)
    vacated: list[int] = field(default_factory=list)

    def has_room_for(self, tenant: Tenant) -> bool:
        return self.is_shared and self.weight + tenant.weight <= 1 and tenant.shares and tenant not in self.tenants

    def become(self, state: State) -> None:
        self.state, self.since = state, time.monotonic()

"""The process's one long-lived event loop, which owns the sandbox workers and the batch of log rows.

On the web it is the ASGI server's loop; elsewhere, a thread started on first use. Blocking code enters through `run`.
`async_to_sync` would not do: in a Celery thread it makes a loop for each call, and strands the pooled pipes.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, ParamSpec, Protocol, TypeVar

from django.conf import settings
from django.db import close_old_connections, connection


class Closable(Protocol):
    async def close(self) -> None: ...


P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound=Closable)

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()
_threads = ThreadPoolExecutor(8, thread_name_prefix="hns-orm")
_writing_threads = ThreadPoolExecutor(settings.HNS_QUEUE_SLOTS["jobs"], thread_name_prefix="hns-write")
_resources: dict["Resource[Any]", Any] = {}


class Resource(Generic[R]):
    """Something that lives on the loop: made when first used there, and closed with it."""

    def __init__(self, make: Callable[[], R]) -> None:
        self._make = make

    def get(self) -> R:
        if self not in _resources:
            _resources[self] = self._make()
        resource: R = _resources[self]
        return resource


def adopt() -> None:
    """Make the running loop the process's own."""
    global _loop
    _loop = asyncio.get_running_loop()


async def close() -> None:
    """Write what is pending and stop the workers. Whoever stops the process calls this first."""
    while _resources:
        _, resource = _resources.popitem()
        await resource.close()


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the loop, from any other thread, and wait for its result."""
    return asyncio.run_coroutine_threadsafe(coroutine, _started_loop()).result()


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Use the ORM or the storage from the loop."""
    return await _in(_threads, partial(function, *args, **kwargs))


async def write_in_thread(function: Callable[[], T]) -> T:
    """The same for a job's write, which may wait for its person's turn, and must keep no thread from others."""
    return await _in(_writing_threads, function)


async def _in(threads: ThreadPoolExecutor, function: Callable[[], T]) -> T:
    def work() -> T:
        try:
            return function()
        finally:
            # PostgreSQL's goes back to its pool. SQLite's is kept: opening one takes longer than most of this work.
            if connection.vendor != "sqlite" or connection.errors_occurred:
                close_old_connections()

    return await asyncio.get_running_loop().run_in_executor(threads, work)


def _started_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="hns-loop", daemon=True).start()
        return _loop

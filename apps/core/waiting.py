"""Waiting for what another process does, which only the database can tell."""

import asyncio
import time
from collections.abc import Callable, Iterator

from apps.core import loop

LONGEST_PAUSE_SECONDS = 2


def until(is_done: Callable[[], bool], seconds: float) -> bool:
    """Whether it was done in time."""
    for pause in _pauses(seconds):
        time.sleep(pause)
        if is_done():
            return True
    return False


async def until_async(is_done: Callable[[], bool], seconds: float) -> bool:
    """The same on the event loop, holding a thread only while it asks."""
    for pause in _pauses(seconds):
        await asyncio.sleep(pause)
        if await loop.in_thread(is_done):
            return True
    return False


def _pauses(seconds: float) -> Iterator[float]:
    """Ever longer: on a busy machine, many waiters would otherwise take the processor from what they wait for."""
    started = time.monotonic()
    yield 0
    while (waited := time.monotonic() - started) < seconds:
        yield min(0.02 + waited / 10, LONGEST_PAUSE_SECONDS, seconds - waited)

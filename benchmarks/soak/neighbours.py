"""One pipeline is abused, in several ways, while a caller of another checks each of its own answers."""

import asyncio
import os
import time
from collections.abc import Awaitable, Iterator
from itertools import cycle, repeat
from pathlib import Path
from secrets import token_urlsafe
from statistics import median

from benchmarks.calls import catalogue, load
from benchmarks.soak.stage import ABUSED, QUIET, Stage

SECONDS = 5
MOST_MILLISECONDS = 10


async def run(stage: Stage) -> None:
    await _beside(stage, "nothing", asyncio.sleep(0))
    await _beside(stage, "a flood of calls", _flood(stage))
    await _beside(stage, "clients that leave in mid-call", _leave(stage))
    await _strangers(stage)
    await _beside(stage, "a tool that hangs", _hang(stage))


async def _beside(stage: Stage, name: str, abuse: Awaitable[None]) -> None:
    replies = []
    asking = load.keep_asking(
        stage.port, cycle(stage.lookups(QUIET)), lambda *pair: replies.append(pair), connections=1, seconds=SECONDS
    )
    await asyncio.gather(asking, abuse)
    typical, worst = (how(reply.seconds for _, reply in replies) * 1000 for how in (median, max))
    stage.expect(
        all(_is_right(*pair) for pair in replies) and typical < MOST_MILLISECONDS and worst < 2000,
        f"beside {name}, another pipeline answered {len(replies):,} calls: median {typical:.1f} ms, worst {worst:.0f}",
    )


def _is_right(number: int, reply: load.Reply) -> bool:
    answer = reply.status == 200 and reply.result.get("structuredContent")
    return bool(answer) and catalogue.is_right(answer["result"], number, 1)


async def _flood(stage: Stage) -> None:
    replies = []
    await load.keep_asking(
        stage.port, cycle(stage.lookups(ABUSED)), lambda *pair: replies.append(pair), connections=400, seconds=SECONDS
    )
    served = [pair for pair in replies if pair[1].status != 503]
    what = f"400 connections got {len(served):,} right answers, and {len(replies) - len(served):,} times 503"
    stage.expect(all(_is_right(*pair) for pair in served), what)


async def _leave(stage: Stage) -> None:
    """Those who stay share their worker with those who leave, whose answers must not reach them."""
    lookups, verdicts, deadline = cycle(stage.lookups(ABUSED)), [], time.monotonic() + SECONDS

    async def come_and_go() -> None:
        for pause, cut in cycle([(0, None), (0.001, None), (0.001, -10)]):
            connection = await load.Connection.open(stage.port)
            connection.ask(next(lookups)[1][:cut]).cancel()
            await asyncio.sleep(pause)
            connection.transport.abort()
            if time.monotonic() > deadline:
                return

    staying = load.keep_asking(
        stage.port, lookups, lambda *pair: verdicts.append(_is_right(*pair)), connections=8, seconds=SECONDS
    )
    await asyncio.gather(staying, come_and_go(), come_and_go())
    stage.expect(all(verdicts), f"those who stayed got their own {len(verdicts):,} answers")


async def _hang(stage: Stage) -> None:
    connections = [await load.Connection.open(stage.port) for _ in range(300)]
    calls = [connection.ask(stage.call(ABUSED, "hang")) for connection in connections]
    refused = [call.result() for call in (await asyncio.wait(calls, timeout=3))[0]]
    slowest = max((reply.seconds for reply in refused), default=0) * 1000
    stage.expect(
        {reply.status for reply in refused} == {503},
        f"of 300 calls that hang, the {len(refused)} past the queue's bound got 503 within {slowest:.0f} ms",
    )
    number, lookup = stage.lookups(ABUSED)[0]
    reply = await load.ask_once(stage.port, lookup)
    what = f"another tool of that node answered in {reply.seconds * 1000:.0f} ms"
    stage.expect(_is_right(number, reply) and reply.seconds < 0.2, what)
    await asyncio.gather(*calls)
    for connection in connections:
        connection.transport.close()


async def _strangers(stage: Stage) -> None:
    def with_key(key: str) -> tuple[None, bytes]:
        return None, load.tool_call(stage.port, f"/mcp/{QUIET}", key, "product", {"sku": "P000001"})

    call = await _microseconds_each(stage, cycle(stage.lookups(QUIET)), 200)
    for name, requests in {
        "no key": repeat(with_key("")),
        "a guessed key": iter(lambda: with_key(f"hns_{token_urlsafe(32)}"), None),
        "a guessed token": iter(lambda: with_key(f"hnsa_{token_urlsafe(32)}"), None),
    }.items():
        cost = await _microseconds_each(stage, requests, 401)
        stage.expect(cost < call, f"a request with {name} takes the server {cost:.0f} µs, and a call {call:.0f}")


async def _microseconds_each(stage: Stage, requests: Iterator[tuple[object, bytes]], status: int) -> float:
    def processor_seconds() -> float:
        user, system = Path(f"/proc/{stage.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    statuses, before = [], processor_seconds()
    await load.keep_asking(stage.port, requests, lambda _, r: statuses.append(r.status), connections=16, seconds=2)
    assert set(statuses) == {status}, set(statuses)
    return (processor_seconds() - before) / len(statuses) * 1e6

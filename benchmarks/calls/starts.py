"""How long the server and its nodes take to start."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator

import uvloop

from benchmarks.calls import load
from benchmarks.calls.measures import check, report, requests_for
from benchmarks.calls.servers import Server
from tests.support.installation import Installation

SETTLING_SECONDS = 4  # the background workers and the MCP libraries load once the server is ready
MOST_SECONDS_TO_START, MOST_SECONDS_TO_ANSWER = 3, 0.5
MOST_OF_AN_INTERPRETER, MOST_SECONDS_FOR_ALL = 0.25, 5
NODES, SINGLE_NODES = 100, 10


def time_server(installation: Installation, server: Server, rounds: int) -> bool:
    starts, first_calls = [], []
    for _ in range(rounds):
        starts.append(restart(installation))
        first_calls.append(_time_call(server, *requests_for(server, load.MODERN)[0]))
    print("\nThe server, in seconds")
    ready = report("hns serve is ready", starts, MOST_SECONDS_TO_START, at_most=True)
    return report("Its very first call", first_calls, MOST_SECONDS_TO_ANSWER, at_most=True) and ready


def time_cold_nodes(installation: Installation, server: Server, rounds: int) -> bool:
    """A client lists the tools before it calls one, which loads its key and its pipeline, but starts no worker."""
    requests = requests_for(server, load.MODERN)[:NODES]
    calls, unlisted_calls, interpreters, crowds = [], [], [], []
    for _ in range(rounds):
        restart(installation)
        _time_call(server, *requests[-1])  # the server's very first call is timed apart
        for index in range(SINGLE_NODES):
            listing = uvloop.run(load.ask_once(server.port, load.tool_list(server.port, *server.callers[index])))
            assert listing.result["tools"], listing
            interpreters.append(_time_interpreter())
            calls.append(_time_call(server, *requests[index]))
            unlisted_calls.append(_time_call(server, *requests[SINGLE_NODES + index]))
        restart(installation)
        crowds.append(uvloop.run(_time_calls(server, iter(requests))))
    print("\nCold nodes")
    report("A cold node's first call, in ms", [1000 * seconds for seconds in calls])
    report("With its key and pipeline not loaded either, in ms", [1000 * seconds for seconds in unlisted_calls])
    report('python -c "import pydantic", in ms', [1000 * seconds for seconds in interpreters])
    ratios = [call / interpreter for call, interpreter in zip(calls, interpreters, strict=True)]
    is_quick = report("A cold node's first call ÷ that interpreter", ratios, MOST_OF_AN_INTERPRETER, at_most=True)
    what = f"{len(requests)} cold nodes, 16 at a time, in seconds"
    return report(what, crowds, MOST_SECONDS_FOR_ALL, at_most=True) and is_quick


def restart(installation: Installation) -> float:
    installation.stop()
    started = time.perf_counter()
    installation.start()
    seconds = time.perf_counter() - started
    time.sleep(SETTLING_SECONDS)
    return seconds


def _time_call(server: Server, number: int, request: bytes) -> float:
    reply = uvloop.run(load.ask_once(server.port, request))
    check(server, number, reply)
    return reply.seconds


async def _time_calls(server: Server, requests: Iterator[tuple[int, bytes]]) -> float:
    async def ask_in_turn() -> None:
        for number, request in requests:
            check(server, number, await load.ask_once(server.port, request))

    started = time.perf_counter()
    await asyncio.gather(*(ask_in_turn() for _ in range(16)))
    return time.perf_counter() - started


def _time_interpreter() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import pydantic"], check=True)
    return time.perf_counter() - started

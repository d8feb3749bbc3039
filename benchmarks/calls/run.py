"""Times `tools/call` on HNS and on its peers, in turn and for several rounds, and checks every answer: `make bench`.

MCP Toolbox joins in when `toolbox` is on the PATH, or named by TOOLBOX. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

import uvloop

from benchmarks.calls import load, nodes, servers, starts
from benchmarks.calls.measures import check, report, requests_for
from benchmarks.calls.servers import Server
from tests.support.installation import Installation
from tests.support.servers import PostgreSQL, Redis

HNS, SDK, TOOLBOX, SHARED = "HNS", "SDK server", "Toolbox", "HNS on PostgreSQL and Redis"
DECLARED = "HNS, a declared get_"
CROWDED, SPREAD = "HNS, 1,000 users on 1 of 100 pipelines", "HNS, 1,000 users over all 100 pipelines"
OWN, COMMON = "HNS, /mcp/<pipeline> of 30 pipelines", "HNS, /mcp of 30 pipelines"
# Who is measured, against whom, and the ratio of calls a second to reach.
TARGETS = [
    (HNS, SDK, 3),
    (DECLARED, SDK, 3),
    (DECLARED, TOOLBOX, 1),
    (CROWDED, HNS, 0.9),
    (SPREAD, HNS, 0.9),
    (SHARED, SDK, 1.5),
    (COMMON, OWN, 0.9),
]
MOST_LATENCY = 0.6
PARTS = {
    "calls": "calls beside the peers",
    "postgresql": "the same on PostgreSQL and Redis",
    "crowd": "the same with 1,000 users and 100 pipelines",
    "common": "the same at /mcp, for a member of 30 pipelines",
    "nodes": "many nodes called in turn",
    "start": "the server's start",
    "cold": "the first calls of 100 nodes",
}


class Round(NamedTuple):
    rate: float  # calls a second, at 16 connections
    latency: float  # the median in milliseconds, at 1


def measure(server: Server, protocol: str, *, connections: int, seconds: float) -> tuple[float, float]:
    requests, replies = cycle(requests_for(server, protocol)), []
    asking = load.keep_asking(
        server.port, requests, lambda *pair: replies.append(pair), connections=connections, seconds=seconds
    )
    started = time.perf_counter()
    uvloop.run(asking)
    elapsed = time.perf_counter() - started
    for number, reply in replies:
        check(server, number, reply)
    return len(replies) / elapsed, median(reply.seconds for _, reply in replies) * 1000


def compare(running: dict[str, Server], protocol: str, options: argparse.Namespace) -> bool:
    rounds: dict[str, list[Round]] = {name: [] for name in running}
    for server in running.values():
        measure(server, protocol, connections=16, seconds=2 + len({path for path, _ in server.callers}) / 4)
    for _ in range(options.rounds):
        for name, server in running.items():
            rate, _ = measure(server, protocol, connections=16, seconds=options.seconds)
            _, latency = measure(server, protocol, connections=1, seconds=options.seconds / 2)
            rounds[name].append(Round(rate, latency))

    print(f"\nProtocol {protocol}, medians of {options.rounds} rounds")
    for name, each in rounds.items():
        print(f"  {name:42} {median(r.rate for r in each):7.0f} calls/s {median(r.latency for r in each):6.3f} ms")
    verdicts = [
        report(
            f"{ours} ÷ {peer}, calls/s",
            [a.rate / b.rate for a, b in zip(rounds[ours], rounds[peer], strict=True)],
            least,
        )
        for ours, peer, least in TARGETS
        if ours in rounds and peer in rounds
    ]
    latencies = [a.latency / b.latency for a, b in zip(rounds[HNS], rounds[SDK], strict=True)]
    return all([*verdicts, report(f"{HNS} ÷ {SDK}, latency", latencies, MOST_LATENCY, at_most=True)])


def time_calls(folder: Path, options: argparse.Namespace) -> bool:
    with ExitStack() as stack:

        def serve(name: str, **variables: str) -> Installation:
            return stack.enter_context(Installation(folder / name, **variables)).start()

        servers.write_database(database := folder / "catalogue.sqlite3")
        running = {HNS: servers.populate(plain := serve("plain")), DECLARED: servers.with_declared_table(plain)}
        running[SDK] = stack.enter_context(servers.sdk_server(database))
        if servers.TOOLBOX:
            running[TOOLBOX] = stack.enter_context(servers.toolbox(database))
        if "postgresql" in options.only:
            postgresql, redis = stack.enter_context(PostgreSQL()), stack.enter_context(Redis())
            shared = serve("shared", HNS_DATABASE_URL=postgresql.new_database(), HNS_REDIS_URL=redis.url)
            running[SHARED] = servers.populate(shared)
        if "crowd" in options.only:
            running[SPREAD] = crowd = servers.populate(serve("crowded"), pipelines=100, users=1000)
            running[CROWDED] = replace(crowd, callers=[(crowd.callers[0][0], key) for _, key in crowd.callers])
        if "common" in options.only:
            running[OWN], running[COMMON] = servers.at_both_addresses(serve("common"), pipelines=30)
        verdicts = [compare(running, protocol, options) for protocol in (load.MODERN, load.HANDSHAKE)]
    return all(verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = "; ".join(f"{name}: {what}" for name, what in PARTS.items())
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=parts)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=3, help="of calls to each server, in each round")
    options = parser.parse_args()

    verdicts = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if {"calls", "postgresql", "crowd", "common"}.intersection(options.only):
            verdicts.append(time_calls(folder, options))
        if "nodes" in options.only:
            with Installation(folder / "nodes") as installation:
                verdicts.append(nodes.time_turns(installation, nodes.populate(installation.start()), options))
        if "start" in options.only:
            with Installation(folder / "start") as installation:
                server = servers.populate(installation.start())
                verdicts.append(starts.time_server(installation, server, options.rounds))
        if "cold" in options.only:
            with Installation(folder / "cold") as installation:
                server = servers.populate(installation.start(), pipelines=starts.NODES, users=starts.NODES)
                verdicts.append(starts.time_cold_nodes(installation, server, options.rounds))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()

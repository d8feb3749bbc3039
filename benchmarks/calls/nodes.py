"""Many nodes called in turn, against one. Each has a pipeline and prices of its own, which every answer must show."""

import argparse
import math
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path
from random import Random

import uvloop

from benchmarks.calls import catalogue, load, servers
from benchmarks.calls.measures import report
from tests.support.installation import Installation

ROWS = 2000
DECLARED, PYTHON = "declared", "catalogue"  # the two packages
TOOLS = {DECLARED: "get_products", PYTHON: "product"}
# How many nodes are called, and the share of one node's rate to reach. The last is past HNS_WARM_WORKERS.
TRIALS = {DECLARED: {100: None, 1000: 0.8}, PYTHON: {100: None, 150: 0.5, 300: 0.5}}
MOST_MEGABYTES = 1000

Request = tuple[tuple[int, int], bytes]  # with its product and its node


def populate(installation: Installation) -> str:
    """The key of a member of every pipeline."""

    def add_node(package: str, number: int) -> None:
        slug = f"{package}-{number}"
        servers.checked(api.post("pipelines/", json={"slug": slug, "name": slug, "teams": ["all"]}))
        servers.checked(api.post(f"pipelines/{slug}/nodes/", json={"slug": "catalogue", "package": package}))
        servers.import_catalogue(api, slug, catalogue.as_csv(ROWS, edition=number))

    with servers.administer(installation) as api, ThreadPoolExecutor(4) as threads:
        servers.install_package(api)
        servers.install_package(api, servers.DECLARED)
        servers.checked(api.post("teams/", json={"name": "all"}))
        for package, trials in TRIALS.items():
            list(threads.map(add_node, cycle([package]), range(max(trials))))
        servers.add_pipeline(api, "changing")
        return servers.add_member(api, "member", ["all"])


def time_turns(installation: Installation, key: str, options: argparse.Namespace) -> bool:
    """The server is started again for each package, so that its memory is that of serving and not of importing."""
    verdicts, editions = [], count()
    for package, trials in TRIALS.items():
        installation.stop()
        port = installation.start().port
        print(f"\nNodes called in turn, with the tool {TOOLS[package]}")
        one = _requests(port, key, package, 1)
        for size, least in trials.items():
            many = _requests(port, key, package, size)
            report(f"{size} nodes, the first turn, in seconds", [_time_turn(port, many[:size])])
            _rate(port, cycle(many), 2)
            turns = [[_rate(port, cycle(each), options.seconds) for each in (one, many)] for _ in range(options.rounds)]
            report(f"{size} nodes, calls a second", [rate for _, rate in turns])
            verdicts.append(report(f"{size} nodes ÷ one", [rate / of_one for of_one, rate in turns], least))
            with servers.administer(installation) as api:
                servers.import_catalogue(api, "changing", catalogue.as_csv(ROWS, edition=next(editions)))
            report("A turn after a new key and an import elsewhere, in seconds", [_time_turn(port, many[:size])])
            most = MOST_MEGABYTES if package == DECLARED else None
            verdicts.append(report("The whole installation, in MB", [_megabytes(installation)], most, at_most=True))
    return all(verdicts)


def _requests(port: int, key: str, package: str, size: int) -> list[Request]:
    asked = zip(Random(1).choices(range(ROWS), k=6000), cycle(range(size)))
    return [
        (
            (n, node),
            load.tool_call(port, f"/mcp/{package}-{node}", key, TOOLS[package], {"sku": catalogue.product(n)[0]}),
        )
        for n, node in asked
    ]


def _rate(port: int, requests: Iterator[Request], seconds: float) -> float:
    replies, started = [], time.perf_counter()
    uvloop.run(load.keep_asking(port, requests, lambda *pair: replies.append(pair), connections=16, seconds=seconds))
    elapsed = time.perf_counter() - started
    for (number, node), reply in replies:
        assert catalogue.is_right(servers.result_in(reply.result), number, edition=node), reply
    return len(replies) / elapsed


def _time_turn(port: int, requests: list[Request]) -> float:
    return len(requests) / _rate(port, iter(requests), math.inf)


def _megabytes(installation: Installation) -> float:
    """A page that processes have in common counts once. Only root may read a worker's."""
    pids = [installation.process.pid, *installation.descendants()]
    rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids]
    return sum(int(size) for rollup in rollups for size in re.findall(r"^Pss: +(\d+)", rollup, re.MULTILINE)) / 1024

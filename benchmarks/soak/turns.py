"""One person queues as much as she may, while another times his own uploads and jobs. Every answer is checked."""

import os
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from statistics import median
from threading import Event
from typing import Any

import httpx2

from benchmarks.calls import catalogue, servers
from benchmarks.calls.servers import checked
from benchmarks.soak.stage import Stage
from tests.support import models

BACKLOG = 500
SETTINGS = {"HNS_MAX_WAITING_IMPORTS": str(BACKLOG), "HNS_MAX_WAITING_JOBS": str(BACKLOG)}
CONNECTIONS, SAMPLES, TIMES_ALLOWED = 8, 5, 5
SPINNERS = {"quiet": 0, "busy": os.cpu_count() or 1}
ROWS, MODEL_SECONDS = 1000, 0.25


class Trial(ABC):
    """`greedy` fills the queue from the pipeline `crowded`, over several connections. `modest` wants one thing done."""

    name: str
    limit: str

    def __init__(self, stage: Stage, slug: str, clients: ExitStack) -> None:
        self.api, self.crowded, self.calm = stage.api, f"crowded-{slug}", f"calm-{slug}"
        teams = [self.crowded, self.calm]
        for team in teams:
            servers.add_pipeline(self.api, team)
        self.greedy, self.modest = (
            clients.enter_context(stage.installation.api(servers.add_member(self.api, f"{who}-{slug}", teams)))
            for who in ("greedy", "modest")
        )

    @abstractmethod
    def send(self, connection: int, number: int) -> httpx2.Response: ...

    @abstractmethod
    def is_served(self, number: int) -> bool:
        """Have the modest person's work done, and check its answer."""

    @abstractmethod
    def is_right(self, ended: dict[str, Any], number: int) -> bool | None:
        """For the backlog's work. None if it has not ended."""


class Uploads(Trial):
    name, limit = "another pipeline's upload", "HNS_MAX_WAITING_IMPORTS"

    def __init__(self, stage: Stage, slug: str, clients: ExitStack) -> None:
        super().__init__(stage, slug, clients)
        checked(self.api.patch(f"pipelines/{self.calm}/nodes/catalogue/", json={"writer_teams": [self.calm]}))
        for node in (f"n{connection}" for connection in range(CONNECTIONS)):
            values = {"slug": node, "prefix": node, "package": "catalogue", "writer_teams": [self.crowded]}
            checked(self.api.post(f"pipelines/{self.crowded}/nodes/", json=values))

    def send(self, connection: int, number: int) -> httpx2.Response:
        file = ("catalogue.csv", catalogue.as_csv(ROWS, edition=number))
        return self.greedy.post(f"pipelines/{self.crowded}/nodes/n{connection}/imports/", files={"file": file})

    def is_served(self, number: int) -> bool:
        version = servers.import_catalogue(self.modest, self.calm, catalogue.as_csv(ROWS, edition=number))
        arguments = {"arguments": {"sku": catalogue.product(7)[0]}}
        answer = checked(self.modest.post(f"pipelines/{self.calm}/tools/product/", json=arguments))
        return version == answer["data"]["version"] == number and catalogue.is_right(answer["result"], 7, number)

    def is_right(self, ended: dict[str, Any], number: int) -> bool | None:
        return None if ended["outcome"] in ("queued", "running") else ended["version"] == number


class Jobs(Trial):
    name, limit = "another member's job", "HNS_MAX_WAITING_JOBS"

    def __init__(self, stage: Stage, slug: str, clients: ExitStack) -> None:
        super().__init__(stage, slug, clients)
        servers.import_catalogue(self.api, self.crowded, catalogue.as_csv(ROWS))
        agent = {"name": "Seller", "mode": "model", "model": models.MODEL}
        checked(self.api.post(f"pipelines/{self.crowded}/agents/", json=agent))

    def send(self, connection: int, number: int) -> httpx2.Response:
        return self.greedy.post(f"pipelines/{self.crowded}/jobs/", json={"message": catalogue.product(number)[0]})

    def is_served(self, number: int) -> bool:
        path, body = f"pipelines/{self.crowded}/jobs/?wait=120", {"message": catalogue.product(number)[0]}
        return bool(self.is_right(checked(self.modest.post(path, json=body)), number))

    def is_right(self, ended: dict[str, Any], number: int) -> bool | None:
        if ended["status"] in ("queued", "running"):
            return None
        return ended["answer"] == f"It costs {catalogue.product(number)[2]:.2f}."


def run(stage: Stage) -> None:
    with models.ModelServer() as model, ExitStack() as clients:
        model.behave = _quote
        provider = {"name": "local", "kind": "openai", "base_url": model.url, "api_key": models.KEY}
        checked(stage.api.post("providers/", json=provider))
        for kind in (Uploads, Jobs):
            _time(stage, trial := kind(stage, kind.__name__.lower(), clients))
            deleted = stage.api.delete(f"pipelines/{trial.crowded}/")  # the rest would take minutes
            assert deleted.is_success, deleted.text
    stage.expect("database is locked" not in stage.installation.output, "the database was never found locked")


def _time(stage: Stage, trial: Trial) -> None:
    """While the backlog arrives and once it is whole; then with every core kept busy, as she goes on sending."""
    numbers, verdicts, sent, refusals, is_over = count(1), [], [], [], Event()

    def seconds() -> float:
        started = time.perf_counter()
        verdicts.append(trial.is_served(next(numbers)))
        return time.perf_counter() - started

    def sample(machine: str) -> list[float]:
        with _spinning(SPINNERS[machine]):
            return [seconds() for _ in range(SAMPLES)]

    def flood(connection: int) -> None:
        number = 1
        while not is_over.is_set():
            if (response := trial.send(connection, number)).is_success:
                sent.append((response.json()["url"], number))
                number += 1
            else:
                refusals.append(response)
                time.sleep(0.5)

    seconds()  # the first starts workers
    usual, arriving = {machine: median(sample(machine)) for machine in SPINNERS}, []
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        floods = [threads.submit(flood, connection) for connection in range(CONNECTIONS)]
        try:
            while not refusals and len(sent) < 2 * BACKLOG and not any(each.done() for each in floods):
                arriving.append(seconds())
            behind = {"quiet": arriving + sample("quiet"), "busy": sample("busy")}
        finally:
            is_over.set()
    for each in floods:
        each.result()

    for machine, timings in behind.items():
        stage.expect(
            all(verdicts) and max(timings) <= usual[machine] * TIMES_ALLOWED,
            f"on a {machine} machine, {trial.name} takes {usual[machine]:.2f} s, and behind {BACKLOG}: "
            f"median {median(timings):.2f} s, worst of {len(timings)} {max(timings):.2f} s",
        )
    is_bounded = {(each.status_code, trial.limit in each.text) for each in refusals} == {(429, True)}
    first = [trial.is_right(checked(trial.greedy.get(url)), number) for url, number in sent[:50]]
    stage.expect(
        is_bounded and len(sent) >= BACKLOG and True in first and False not in first,
        f"{len(sent)} were taken, and {len(refusals)} got a 429 that names {trial.limit}; of the first 50, "
        f"{first.count(True)} had ended rightly and {first.count(False)} wrongly",
    )


def _quote(request: models.Request) -> models.Reply:
    time.sleep(MODEL_SECONDS)
    if not request.results:
        return models.calls("product", sku=request.message[-7:])
    return models.says(f"It costs {float(request.results[0]['result']['price']):.2f}.")


@contextmanager
def _spinning(processes: int) -> Iterator[None]:
    with ExitStack() as running:
        for _ in range(processes):
            running.callback(running.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        yield

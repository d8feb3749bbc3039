"""Calls at 64 connections, while versions are imported, scheduled and rolled back, and sandbox workers are killed."""

import asyncio
import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import cycle
from statistics import median

from benchmarks.calls import load
from benchmarks.soak.shops import CalculatorShop, DeclaredShop, PythonShop, Shop, editions_of
from benchmarks.soak.stage import Stage, Usage

CONNECTIONS = {PythonShop: 24, DeclaredShop: 32, CalculatorShop: 8}
GROWTH_ALLOWED = 1.15
# An import is tried three times, a few seconds apart: killed more often, it would rightly give up.
TOOL_KILL_SECONDS, IMPORT_KILL_SECONDS = 2, 10
KILLED = "The tool cannot run now: its sandbox is unavailable."


@dataclass
class Tally:
    shop: Shop
    right: int = 0
    wrong: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    # Each version that a receipt named, with the editions that it said the version had.
    receipts: set[tuple[int, frozenset[tuple[str, int]]]] = field(default_factory=set)
    scheduled: set[int] = field(default_factory=set)

    @property
    def calls(self) -> int:
        return self.right + self.wrong + self.errors.total()

    def check(self, number: int, reply: load.Reply) -> None:
        if reply.status != 200:
            self.errors[f"status {reply.status}"] += 1
            return
        if (result := reply.result)["isError"]:
            self.errors[result["content"][0]["text"]] += 1
            return
        answer, receipt = result["structuredContent"]["result"], result["structuredContent"]["data"]
        editions, is_early = editions_of(receipt), False
        self.receipts.add((receipt["version"], frozenset(editions.items())))
        if due := receipt.get("effective_at"):
            self.scheduled.add(receipt["version"])
            is_early = datetime.now(UTC) < datetime.fromisoformat(due)
        is_right = self.shop.is_right(answer, number, editions) and not is_early
        self.right += is_right
        self.wrong += not is_right


async def run(stage: Stage, seconds: float) -> None:
    tallies = [Tally(kind(stage)) for kind in CONNECTIONS]
    deadline = time.monotonic() + seconds
    samples: list[Usage] = []

    async def ask(tally: Tally, seconds: float) -> None:
        shop = tally.shop
        questions = ((number, *shop.question(number)) for number in range(shop.rows))
        requests = cycle([(number, stage.call(shop.slug, tool, **given)) for number, tool, given in questions])
        await load.keep_asking(stage.port, requests, tally.check, connections=CONNECTIONS[type(shop)], seconds=seconds)

    def change(shop: Shop) -> None:
        while time.monotonic() < deadline:
            shop.change()

    def kill(workers: Callable[[], list[int]], pause: float) -> int:
        kills = 0
        while time.monotonic() < deadline:
            time.sleep(0.05)
            with suppress(IndexError, ProcessLookupError):
                os.kill(random.choice(workers()), signal.SIGKILL)
                kills += 1
                time.sleep(pause)
        return kills

    async def sample() -> None:
        while time.monotonic() < deadline:
            samples.append(await asyncio.to_thread(stage.usage))
            await asyncio.sleep(1)

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(tallies) + 3))
    tool_kills, import_kills, *_ = await asyncio.gather(
        asyncio.to_thread(kill, stage.tool_workers, TOOL_KILL_SECONDS),
        asyncio.to_thread(kill, stage.import_workers, IMPORT_KILL_SECONDS),
        *(asyncio.to_thread(change, tally.shop) for tally in tallies),
        *(ask(tally, seconds) for tally in tallies),
        sample(),
    )
    for tally in tallies:
        _judge(stage, tally)
    stage.expect(any(tally.scheduled for tally in tallies), "scheduled versions came into force")
    errors = sum((tally.errors for tally in tallies), Counter())
    stage.expect(
        # A worker may have calls of several nodes in hand, but no more than there are connections.
        errors.keys() <= {KILLED} and errors.total() <= tool_kills * sum(CONNECTIONS.values()) and tool_kills > 0,
        f"{errors.total()} calls failed, for {tool_kills} tool workers killed: {dict(errors)}",
    )
    again = stage.count("datasets_import where attempts > 1")
    stage.expect(again > 0, f"{again} imports were taken up again, for {import_kills} import workers killed")
    _judge_growth(stage, samples)

    # The last calls come just before the stop, so that some of their rows are still waiting to be written.
    await asyncio.gather(*(ask(tally, 1) for tally in tallies))
    stage.installation.stop()
    slugs = ", ".join(f"'{tally.shop.slug}'" for tally in tallies)
    own = f"pipeline_id in (select id from pipelines_pipeline where slug in ({slugs}))"
    calls, logged = sum(tally.calls for tally in tallies), stage.count(f"pipelines_call where door = 'mcp' and {own}")
    stage.expect(logged == calls, f"after a clean stop, the log has {logged:,} rows for {calls:,} calls")
    stage.expect("Traceback" not in stage.installation.output, "until then, the server printed no traceback")
    stage.installation.start()


def _judge(stage: Stage, tally: Tally) -> None:
    shop = tally.shop
    false = sum(shop.editions_in(version) != dict(editions) for version, editions in tally.receipts)
    stage.expect(
        tally.right > 0 and not (tally.wrong or false or shop.stale),
        f"{shop.slug}: {tally.wrong} wrong answers in {tally.calls:,}, from {len(tally.receipts)} versions "
        f"({len(tally.scheduled)} scheduled); {false} false receipts; {shop.stale} of {shop.changes} changes not seen "
        "by the next call",
    )


def _judge_growth(stage: Stage, samples: list[Usage]) -> None:
    quarter = len(samples) // 4
    for name in Usage._fields:
        early, late = (
            median(getattr(s, name) for s in part) for part in (samples[quarter : 2 * quarter], samples[-quarter:])
        )
        stage.expect(
            late <= early * GROWTH_ALLOWED, f"{name}: {early:.0f} in the second quarter, {late:.0f} in the last"
        )

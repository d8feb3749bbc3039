"""The installation under trial, and what can be seen of it from outside."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from benchmarks.calls import catalogue, load
from tests.support.installation import Installation

ROWS = 5000
# One pipeline's data keeps changing, another is abused, and the third must notice nothing.
CHANGING, ABUSED, QUIET = "changing", "abused", "quiet"


class Usage(NamedTuple):
    megabytes: float
    descriptors: int
    processes: int


@dataclass
class Stage:
    installation: Installation
    api: httpx2.Client
    key: str
    failures: list[str] = field(default_factory=list)

    @property
    def port(self) -> int:
        return self.installation.port

    @property
    def pid(self) -> int:
        return self.installation.process.pid

    def call(self, pipeline: str, tool: str, **arguments: Any) -> bytes:
        return load.tool_call(self.port, f"/mcp/{pipeline}", self.key, tool, arguments)

    def lookups(self, pipeline: str) -> list[tuple[int, bytes]]:
        return [(n, self.call(pipeline, "product", sku=catalogue.product(n)[0])) for n in catalogue.sample(ROWS)]

    def expect(self, holds: bool, what: str) -> None:
        print(f"  {'ok    ' if holds else 'FAILED'} {what}", flush=True)
        if not holds:
            self.failures.append(what)

    def count(self, rows: str) -> int:
        with closing(sqlite3.connect(self.installation.home / "hns.sqlite3")) as db:
            return db.execute(f"select count(*) from {rows}").fetchone()[0]

    def tool_workers(self) -> list[int]:
        """The workers of the web server's template."""
        return [pid for pid, owner in self._workers() if owner == self.pid]

    def import_workers(self) -> list[int]:
        """They belong to another process's."""
        return [pid for pid, owner in self._workers() if owner != self.pid]

    def _workers(self) -> Iterator[tuple[int, int]]:
        """Each confined process, and the one whose template it was forked from."""
        unconfined = status_of(self.pid, "Seccomp_filters")
        for pid in self.installation.descendants():
            with suppress(OSError):
                if status_of(pid, "Seccomp_filters") > unconfined:
                    yield pid, status_of(status_of(pid, "PPid"), "PPid")

    def usage(self) -> Usage:
        """Of the server and of every process that it started."""
        each = []
        for pid in [self.pid, *self.installation.descendants()]:
            with suppress(OSError):
                each.append((status_of(pid, "VmRSS") / 1024, len(list(Path(f"/proc/{pid}/fd").iterdir()))))
        return Usage(sum(memory for memory, _ in each), sum(count for _, count in each), len(each))


def status_of(pid: int, name: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith(f"{name}:")), 0)

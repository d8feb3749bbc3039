"""One call of a tool: who makes it, and the trail that it leaves for the receipt."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date
from heapq import nsmallest
from typing import Any, Protocol

from hns.database import Database
from hns.database.loading import quote

RESERVED_NAMES = ("data_status",)
CITED_ROWS = 100
SHOWN_STEPS = 300

Sheet = tuple[str, str]  # the kind of the file, and the name of the sheet


@dataclass(frozen=True)
class Caller:
    """The person on whose behalf a tool runs. The server says who it is: no argument can."""

    username: str = ""
    email: str = ""
    teams: tuple[str, ...] = ()
    audiences: frozenset[str] = frozenset()
    aliases: tuple[str, ...] = ()  # other values that stand for this person in a file, such as initials
    is_author: bool = False  # nothing is kept from whoever holds the file itself

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> "Caller":
        lists: dict[str, Any] = {name: tuple(given.get(name, ())) for name in ("teams", "aliases")}
        lists["audiences"] = frozenset(given.get("audiences", ()))
        return cls(**given | lists)

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}

    def is_in(self, audiences: frozenset[str]) -> bool:
        return self.is_author or audiences <= self.audiences


NOBODY, AUTHOR = Caller(), Caller(is_author=True)


@dataclass
class Trail:
    """What an answer drew on. `working` is kept only for those who ask how a result came about."""

    rows: dict[Sheet, set[int]] = field(default_factory=dict)
    cells: dict[Sheet, list[str]] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    working: list[dict[str, Any]] | None = None

    def cite(self, rows: Mapping[Sheet, Collection[int]]) -> None:
        for sheet, numbers in rows.items():
            self.rows.setdefault(sheet, set()).update(numbers)

    def note(self, notes: Iterable[str]) -> None:
        self.notes.update(dict.fromkeys(notes))

    def show(self, step: str, value: Any, **details: Any) -> None:
        if self.working is not None and len(self.working) < SHOWN_STEPS:
            self.working.append({"step": step, "value": value, **details})

    def as_json(self) -> dict[str, Any]:
        cells = [{"file": file, "sheet": sheet, "cells": cells} for (file, sheet), cells in self.cells.items()]
        parts = {"sources": sources_of(self.rows) + cells, "notes": list(self.notes), "working": self.working}
        return {name: part for name, part in parts.items() if part}


def sources_of(rows: Mapping[Sheet, Collection[int]]) -> list[dict[str, Any]]:
    sources = []
    for (file, sheet), numbers in rows.items():
        source: dict[str, Any] = {"file": file, "sheet": sheet}
        if numbers:
            source["rows"] = nsmallest(CITED_ROWS, numbers)
        if len(numbers) > CITED_ROWS:
            source["more"] = len(numbers) - CITED_ROWS
        sources.append(source)
    return sources


@dataclass
class Call:
    db: Database
    caller: Caller
    trail: Trail
    today: date


class Offer(Protocol):
    """A tool that hns.toml declares. What it shows depends on the caller's audiences, and on nothing else of hers."""

    @property
    def name(self) -> str: ...

    def is_for(self, caller: Caller) -> bool: ...

    def description(self, caller: Caller) -> str: ...

    def parameters(self, caller: Caller) -> dict[str, Any]:
        """By name, a type annotation, or a pair of one and its default."""

    def run(self, call: Call, arguments: dict[str, Any]) -> Any: ...


_current: ContextVar[Call] = ContextVar("call")


@contextmanager
def answering(call: Call) -> Iterator[None]:
    token = _current.set(call)
    try:
        yield
    finally:
        _current.reset(token)


def cite(table: str, /, **key: Any) -> None:
    """In a tool, name the rows that the answer rests on: those of `table` whose columns hold these values."""
    if (call := _current.get(None)) is None:
        raise RuntimeError("hns.cite is for tools: a step has no answer to cite rows for.")
    # Named with their table, so that SQLite does not take a misspelt column for a text.
    tests = " and ".join(f"{quote(table)}.{quote(column)} is ?" for column in key) or "true"
    found = call.db.query(f"select _rowid_ as id from {quote(table)} where {tests}", *key.values())
    call.trail.cite(call.db.origins.of(table, [row["id"] for row in found]))

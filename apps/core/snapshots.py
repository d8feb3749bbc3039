"""Reading the revision number from the event loop, and keeping what was loaded under it."""

import asyncio
import sqlite3
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from django.db import connection

from apps.core import loop

if TYPE_CHECKING:
    import psycopg

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

QUERY = "select number, tokens from core_revision"


class Revisions(NamedTuple):
    main: int
    tokens: int


class SqliteReader:
    """In WAL mode a reader never waits, and this read costs less than a hop to a thread."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)

    async def read(self) -> list[tuple[int, int]]:
        return self._connection.execute(QUERY).fetchall()

    async def close(self) -> None:
        self._connection.close()


class PostgresReader:
    """Callers share a query, but never one that was sent before they asked: it could miss a change that they saw."""

    def __init__(self) -> None:
        self._connection: psycopg.AsyncConnection[tuple[int, int]] | None = None
        self._turn = asyncio.Lock()
        self._next: asyncio.Task[list[tuple[int, int]]] | None = None

    async def read(self) -> list[tuple[int, int]]:
        if self._next is None:
            self._next = asyncio.create_task(self._read_in_turn())
        return await asyncio.shield(self._next)

    async def _read_in_turn(self) -> list[tuple[int, int]]:
        import psycopg

        async with self._turn:
            self._next = None
            try:
                return await self._query()
            except psycopg.OperationalError:
                # A connection that the server dropped while idle is only found out by using it.
                await self.close()
                return await self._query()

    async def _query(self) -> list[tuple[int, int]]:
        import psycopg

        if self._connection is None:
            parameters = connection.get_connection_params()
            del parameters["cursor_factory"]
            self._connection = await psycopg.AsyncConnection.connect(**parameters, autocommit=True)
        return await (await self._connection.execute(QUERY)).fetchall()

    async def close(self) -> None:
        if self._connection is not None:
            await self._connection.close()
            self._connection = None


_reader: loop.Resource[SqliteReader | PostgresReader] = loop.Resource(
    lambda: SqliteReader() if connection.vendor == "sqlite" else PostgresReader()
)


async def current_revisions() -> Revisions:
    rows = await _reader.get().read()
    return Revisions(*rows[0]) if rows else Revisions(0, 0)


async def current_revision() -> int:
    return (await current_revisions()).main


class SnapshotCache(Generic[K, V]):
    """Immutable values, loaded through the ORM and valid while the revision number is unchanged."""

    def __init__(self, load: Callable[[K], V], *, size: int = 10_000) -> None:
        self._load = load
        self._size = size
        self._entries: dict[K, tuple[int | Revisions, asyncio.Future[V]]] = {}

    async def get(self, key: K, revision: int | Revisions) -> V:
        """`revision` was read before the load starts, so the value is never older than its label."""
        loaded_at, loading = self._entries.get(key, (None, None))
        if loading is None or loaded_at != revision:
            loading = asyncio.ensure_future(loop.in_thread(self._load, key))
            loading.add_done_callback(partial(self._forget_if_failed, key))
            self._entries.pop(key, None)
            self._entries[key] = (revision, loading)
            if len(self._entries) > self._size:
                del self._entries[next(iter(self._entries))]
        # Callers share one load, which must outlive any of them that disconnects.
        return loading.result() if loading.done() else await asyncio.shield(loading)

    def _forget_if_failed(self, key: K, loading: asyncio.Future[V]) -> None:
        if loading.cancelled() or loading.exception():
            self._entries.pop(key, None)

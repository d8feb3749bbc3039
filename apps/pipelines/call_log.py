"""Call-log rows are written in batches, so that no call waits for the database."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.db import DatabaseError, connection, transaction

from apps.core import loop
from apps.pipelines.models import Call
from apps.pipelines.signals import calls_logged

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.25
ROWS_PER_STATEMENT = 500
MAX_PENDING = 100_000
MAX_ARGUMENTS_LENGTH = 16_000


class Row(NamedTuple):
    """The columns of a `Call`. Making and saving a model instance would take as long as the call that it logs."""

    at: datetime
    pipeline_id: int
    caller: str
    door: str
    session: str
    source: str
    tool: str
    arguments: str
    data_version: int | None
    error: str
    log: str
    milliseconds: float


def _insert(rows: list[Row]) -> None:
    quote, adapt = connection.ops.quote_name, connection.ops.adapt_datetimefield_value
    insert = f"insert into {quote(Call._meta.db_table)} ({', '.join(map(quote, Row._fields))}) values "
    placeholders = f"({', '.join(['%s'] * len(Row._fields))})"
    with transaction.atomic(), connection.cursor() as cursor:
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            some = rows[start : start + ROWS_PER_STATEMENT]
            values: list[Any] = [value for at, *others in some for value in (adapt(at), *others)]
            cursor.execute(insert + ", ".join([placeholders] * len(some)), values)
    if sessions := {row.session for row in rows if row.session}:
        calls_logged.send_robust(Call, sessions=sessions)  # an error here must not have the rows written twice


class CallLog:
    def __init__(self) -> None:
        self._pending: list[Row] = []
        self._closing = asyncio.Event()
        self._writer: asyncio.Task[None] | None = None

    def add(self, row: Row) -> None:
        self._pending.append(row if len(row.arguments) <= MAX_ARGUMENTS_LENGTH else row._replace(arguments=""))
        if self._writer is None:
            self._writer = asyncio.create_task(self._write_batches())

    async def close(self) -> None:
        self._closing.set()
        if self._writer is not None:
            await self._writer
        if self._pending:
            await loop.in_thread(_insert, self._pending)

    async def _write_batches(self) -> None:
        while self._pending and not self._closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), FLUSH_SECONDS)
            batch, self._pending = self._pending, []
            try:
                await loop.in_thread(_insert, batch)
            except DatabaseError as error:
                logger.warning("Could not write %s rows of the call log yet: %s", len(batch), error)
                self._pending = (batch + self._pending)[-MAX_PENDING:]
        self._writer = None


call_log = loop.Resource(CallLog)

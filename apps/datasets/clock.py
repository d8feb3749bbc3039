"""Time, as calls meet it: versions whose date has come, and questions about another day."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any, TypeVar

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.core import loop, waiting
from apps.core.errors import Refused
from apps.datasets import freshness, history, schedule
from apps.datasets.models import DataVersion, Node
from apps.datasets.pins import Pin, pin_of
from apps.pipelines.sources import ToolError
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed

T = TypeVar("T")

AS_OF = {
    "type": "string",
    "format": "date",
    "description": gettext_noop(
        "Only for a question about another day, past or future: answer from the data in force at the end of "
        "that day (YYYY-MM-DD)."
    ),
}


class _Turns(asyncio.Semaphore):
    async def close(self) -> None: ...


# Work in the sandbox holds one of the few threads through which every call reaches the database.
_turns = loop.Resource(lambda: _Turns(2))


@dataclass(frozen=True)
class _Date:
    at: datetime
    # None while the version cannot serve as it is: it is being rebuilt, or comes with other code.
    pin: Pin | None
    announcement: dict[str, Any]


class Upcoming:
    """A node's scheduled versions, as of its snapshot. Each process reads its own clock."""

    def __init__(self, node: Node, scheduled: Iterable[DataVersion]) -> None:
        self._node_id = node.pk
        self._dates = [_date_of(version, node) for version in scheduled]

    @property
    def is_due(self) -> bool:
        return bool(self._dates) and self._dates[0].at <= timezone.now()

    @property
    def announcements(self) -> list[dict[str, Any]]:
        return [each.announcement for each in self._dates]

    def pin_now(self, current: Pin | None) -> Pin | None:
        if not self.is_due:
            return current
        now = timezone.now()
        return [each.pin for each in self._dates if each.at <= now][-1]

    async def ensure(self) -> None:
        if not await waiting.until_async(
            partial(schedule.bring_due, node=self._node_id), freshness.IMPORT_WAIT_SECONDS
        ):
            raise ToolError(_("A newer file is being imported. Ask again in a moment."))


def _date_of(version: DataVersion, node: Node) -> _Date:
    assert version.effective_at is not None
    is_ready = version.package_version_id == node.package_version_id and not version.refreshes.pending().exists()
    effective_at = timezone.localtime(version.effective_at).isoformat(timespec="seconds")
    announcement = {"version": version.number, "file": version.file_name, "effective_at": effective_at}
    return _Date(version.effective_at, pin_of(version, version.inputs) if is_ready else None, announcement)


def read_day(name: str, value: Any) -> date | None:
    if value in (None, ""):
        return None
    try:
        day = date.fromisoformat(value)
    except (TypeError, ValueError):
        day = date.min
    if not date.min.year < day.year < date.max.year:
        raise ToolError(_("%(name)s must be a day, written like 2027-03-31.") % {"name": name})
    return day


async def pin_on(node_id: int, day: date) -> Pin:
    return await _pin(partial(history.version_on, node_id, day))


async def pin_numbered(node_id: int, number: int) -> Pin:
    return await _pin(partial(history.version_numbered, node_id, number))


async def in_sandbox(work: Callable[[], T]) -> T:
    async with _turns.get():
        try:
            return await loop.in_thread(work)
        except (Refused, ScriptFailed) as error:
            raise ToolError(str(error)) from None
        except SandboxUnavailable as error:
            raise ToolError(_("The tool cannot run now: its sandbox is unavailable."), log=str(error)) from None


async def _pin(find: Callable[[], DataVersion]) -> Pin:
    try:
        pin = await loop.in_thread(lambda: history.ready_pin(find()))
    except Refused as refusal:
        raise ToolError(str(refusal)) from None
    return pin or await in_sandbox(lambda: history.rebuilt_pin(find()))

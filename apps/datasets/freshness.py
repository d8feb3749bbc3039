"""Checking a node's folder before a call, when the last check is too old."""

import asyncio
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import revision, waiting
from apps.core.notes import note
from apps.datasets import checking, watching
from apps.datasets.models import Check, Watch
from apps.pipelines.sources import ToolError

# Just under the five seconds promised, which also cover the last pause and the call itself.
FOLDER_WAIT = timedelta(seconds=4.4)
IMPORT_WAIT_SECONDS = 25.0


class Freshness:
    """One process's knowledge of when a watch is next due. Calls that arrive together share one wait."""

    def __init__(self, watch: Watch, *, is_importing: bool) -> None:
        self._watch_id = watch.pk
        self._max_age = timedelta(seconds=watch.feed.node.max_age_seconds)
        self._checked_at = None if is_importing else watch.checked_at
        self._waiting: asyncio.Future[bool] | None = None

    @property
    def is_due(self) -> bool:
        return self._checked_at is None or timezone.now() - self._checked_at >= self._max_age

    async def ensure(self) -> None:
        if self._waiting is None or self._waiting.done():
            self._waiting = asyncio.ensure_future(self._wait())
        if not await asyncio.shield(self._waiting):
            raise ToolError(_("A newer file is being imported. Ask again in a moment."))

    async def _wait(self) -> bool:
        since = timezone.now() - self._max_age

        def is_settled() -> bool:
            checked_at = _advance(self._watch_id, since)
            self._checked_at = checked_at or self._checked_at
            return checked_at is not None

        return await waiting.until_async(is_settled, IMPORT_WAIT_SECONDS)


def _advance(watch_id: int, since: datetime) -> datetime | None:
    """Ask for a check if none is under way. Gives the date of a check that is recent enough, once there is one."""
    watch = Watch.objects.filter(pk=watch_id).first()
    if watch is None:
        return timezone.now()
    if watch.is_importing:
        return None
    if watch.checked_at is not None and watch.checked_at >= since:
        return watch.checked_at
    check = Check.objects.pending().filter(watch=watch).order_by("pk").first() or _request_check(watch, since)
    if check is not None and timezone.now() - check.created_at >= FOLDER_WAIT:
        _go_on_without(check)
        return _advance(watch_id, since)
    return None


def _request_check(watch: Watch, since: datetime) -> Check | None:
    with revision.locked():
        # The check that was under way may have ended since the watch was read.
        if Watch.objects.filter(pk=watch.pk, checked_at__gte=since).exists() or watch.is_importing:
            return None
        return checking.request_check(watch.pk)


def _go_on_without(check: Check) -> None:
    """Count the silence as a check, so that calls in every process stop waiting until the next one is due."""
    with revision.locked():
        if Check.objects.pending().filter(pk=check.pk).exists():
            watch = check.watch
            silent = note("The folder is not answering, so a newer %(file)s may exist.", file=watch.feed.source_file)
            watching.update(watch, checked_at=timezone.now(), lag=watch.lag or silent)

"""What a key and an OAuth token have in common: the actor they stand for, their end, and their last use."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Model
from django.utils import timezone

from apps.accounts.models import User
from apps.core import loop
from apps.core.actors import Actor
from apps.core.errors import Forbidden
from apps.core.notes import note
from apps.core.snapshots import Revisions, SnapshotCache

logger = logging.getLogger(__name__)

LAST_USE_PRECISION = timedelta(minutes=5)


class RestrictedActor(Actor):
    """Acts through a credential that is narrower or shorter-lived than its user's own access."""

    __slots__ = ()


def require_unrestricted(actor: Actor) -> None:
    """Guards whatever could turn a restricted credential into a wider one."""
    if isinstance(actor, RestrictedActor) or actor.only_pipelines is not None:
        raise Forbidden(
            note("A limited, expiring or service key cannot manage keys, passwords or administrators. Sign in instead.")
        )


def may_make_keys(actor: Actor) -> bool:
    return actor.is_administrator or bool(settings.HNS_MEMBER_KEYS)


def longest_key_days(actor: Actor) -> int | None:
    """For a key that this actor makes. None sets no limit."""
    return None if actor.is_administrator else settings.HNS_MEMBER_KEY_DAYS or None


def through(row: Model, actor: Actor) -> Actor:
    """Marked with its key or consent, so that the work that it launches ends when that does."""
    return replace(actor, credential=(row._meta.label_lower, row.pk))


@dataclass(frozen=True, slots=True)
class Credential:
    """Cached until the revision number moves. `row` is the model instance that keeps its `last_used_at`."""

    user: User
    actor: Actor
    ends_at: datetime | None
    row: Any

    def use(self) -> Actor | None:
        """The actor, unless time has run out. For the event loop: it waits for nothing."""
        if self.ends_at and self.ends_at <= timezone.now():
            return None
        if self.is_use_worth_recording():
            _writes.get().start(self)
        return self.actor

    def is_use_worth_recording(self) -> bool:
        now = timezone.now()
        if self.row.last_used_at and now - self.row.last_used_at < LAST_USE_PRECISION:
            return False
        self.row.last_used_at = now
        return True

    def record_use(self) -> None:
        try:
            type(self.row).objects.filter(pk=self.row.pk).update(last_used_at=self.row.last_used_at)
        except DatabaseError:
            logger.warning("The last use of a key or token could not be recorded.", exc_info=True)


class Issued:
    """The digests of every key, or of every token, so that a guess costs no query and evicts nothing from a cache."""

    def __init__(self, digests: Callable[[], Iterable[str]]) -> None:
        self._digests: SnapshotCache[None, frozenset[str]] = SnapshotCache(lambda _: frozenset(digests()))

    async def include(self, digest: str, revision: int | Revisions) -> bool:
        return digest in await self._digests.get(None, revision)


class BackgroundWrites:
    def __init__(self) -> None:
        self._pending: set[asyncio.Task[None]] = set()

    def start(self, credential: Credential) -> None:
        task = asyncio.create_task(loop.in_thread(credential.record_use))
        self._pending.add(task)
        task.add_done_callback(self._pending.discard)

    async def close(self) -> None:
        await asyncio.gather(*self._pending)


_writes = loop.Resource(BackgroundWrites)

"""Background work as leased rows.

A worker claims a row, renews its lease while it works, and may publish only while it still holds it. A sweeper sends
again whatever was lost, so a message may go missing or arrive twice, and a worker may die at any point.
"""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any, TypeVar

from celery import current_app
from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, connection, transaction
from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone

from apps.core import revision, waiting
from apps.core.models import Leased, LeasedQuerySet

logger = logging.getLogger(__name__)

L = TypeVar("L", bound=Leased)

LEASE = timedelta(seconds=settings.HNS_LEASE_SECONDS)
RESEND_AFTER = LEASE / 3
ON_ITS_WAY = timedelta(seconds=2)
RETRY_AFTER = timedelta(seconds=2)
MAX_ATTEMPTS = 3
SWEPT_AT_ONCE = 16  # whatever ends sends the next


class LeaseLost(Exception):
    """The row was deleted, or its lease ran out and another worker may have it."""


class TryAgain(Exception):
    """Something that the work needs is unavailable for now."""


@dataclass(frozen=True)
class Work:
    model: type[Leased]
    perform: Callable[[Any], None]
    give_up: Callable[[Any], None]


_registry: dict[str, Work] = {}


def register(model: type[L], *, perform: Callable[[L], None], give_up: Callable[[L], None]) -> None:
    """`perform` ends the row inside `holding`. `give_up` ends it, under the lock, when its attempts have run out."""
    _registry[model._meta.label_lower] = Work(model, perform, give_up)


def send(row: Leased) -> None:
    """Hint to the workers that `row` is ready, once the transaction has committed."""

    def publish() -> None:
        try:
            current_app.send_task("hns.work", (row._meta.label_lower, row.pk), queue=row.queue)
        except Exception as error:  # whatever the broker's trouble, the row is safe and the sweeper sends it again
            logger.warning("Could not reach the broker: %s", error)

    transaction.on_commit(publish)


def pass_turn(rows: LeasedQuerySet) -> None:
    """A slot is free for one of these: once the transaction has committed, send the one that has waited longest.

    If several may start, because the shares have grown, the sweeper sends the others.
    """

    def choose() -> None:
        is_on_its_way = Case(When(sent_at__gt=timezone.now() - ON_ITS_WAY, then=True), default=False)
        _send_again(list(rows.claimable().in_turn().order_by(is_on_its_way, "pk")[:1]))

    transaction.on_commit(choose, robust=True)


def work_on(label: str, pk: int) -> None:
    work = _registry[label]
    row = _claim(work, pk)
    if row is None:
        return
    try:
        with _heartbeat(row):
            work.perform(row)
    except Exception as error:
        # Work whose row was deleted, with its pipeline for instance, may stumble on anything that went with it.
        if isinstance(error, LeaseLost) or not _same(row).exists():
            logger.warning("The lease on %s %s was lost; its result is discarded.", label, pk)
            return
        logger.error(
            "Attempt %s at %s %s failed: %s", row.attempts, label, pk, error, exc_info=not isinstance(error, TryAgain)
        )
        _release(work, row)


@contextmanager
def holding(row: Leased) -> Iterator[None]:
    """The locked transaction in which a worker publishes. Raises LeaseLost unless the row is still its own."""
    with revision.turn_of(_person(row)), revision.locked():
        if not _held(row).exists():
            raise LeaseLost
        yield


def end(row: Leased) -> None:
    row.ended_at = timezone.now()
    row.lease = row.lease_until = None
    row.save()


def wait(row: Leased, seconds: float) -> bool:
    """Wait until `row` has ended or the time is up, refresh it, and tell whether it has ended."""
    waiting.until(lambda: not _same(row).filter(ended_at=None).exists(), seconds)
    row.refresh_from_db()
    return row.has_ended


def sweep() -> None:
    """Send again the work that nobody holds, whose message is overdue, and that may start. Others cost no write."""
    is_overdue = Q(sent_at=None) | Q(sent_at__lt=timezone.now() - RESEND_AFTER)
    for work in _registry.values():
        overdue = work.model.objects.claimable().filter(is_overdue).in_turn()
        # One for each person: the others would most often take the lock only to find their slot gone.
        firsts: dict[object, Leased] = {}
        for row in overdue.order_by("pk"):
            firsts.setdefault(_person(row) or row, row)
        _send_again(list(islice(filter(_is_next, firsts.values()), SWEPT_AT_ONCE)))


def _send_again(rows: list[Leased]) -> None:
    if rows:
        type(rows[0]).objects.filter(pk__in=[row.pk for row in rows]).update(sent_at=timezone.now())
    for row in rows:
        send(row)


def _is_next(row: Leased) -> bool:
    try:
        return row.is_next()
    except ObjectDoesNotExist:  # outside the lock, it may be going with what it belongs to
        return False


def _claim(work: Work, pk: int) -> Leased | None:
    # First without the lock: a backlog's messages would each take it only to find that their row is not next.
    if (seen := work.model.objects.claimable().filter(pk=pk).first()) is None or not _is_next(seen):
        return None
    with revision.turn_of(_person(seen)), revision.locked():
        row: Leased | None = work.model.objects.claimable().filter(pk=pk).first()
        if row is None or not row.is_next():
            return None
        if row.attempts >= MAX_ATTEMPTS:
            work.give_up(row)
            return None
        row.attempts += 1
        row.lease = uuid.uuid4()
        row.lease_until = timezone.now() + LEASE
        row.save(update_fields=["attempts", "lease", "lease_until"])
        return row


def _release(work: Work, row: Leased) -> None:
    with revision.locked():
        # Read again: the failed attempt may have left half of its result on the instance.
        if (fresh := _held(row).first()) is None:
            return
        if fresh.attempts >= MAX_ATTEMPTS:
            work.give_up(fresh)
        else:
            _same(row).update(lease=None, lease_until=None, sent_at=None, due_at=timezone.now() + RETRY_AFTER)


@contextmanager
def _heartbeat(row: Leased) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                _held(row).update(lease_until=timezone.now() + LEASE)
            except DatabaseError as error:
                logger.warning("Could not renew a lease: %s", error)
            finally:
                connection.close()

    threading.Thread(target=beat, name="hns-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _person(row: Leased) -> int | None:
    return getattr(row, "user_id", None)


def _same(row: Leased) -> QuerySet[Leased]:
    return type(row)._default_manager.filter(pk=row.pk)


def _held(row: Leased) -> QuerySet[Leased]:
    return _same(row).filter(lease=row.lease, lease_until__gt=timezone.now())

"""The write lock, and the revision number that tells every process when what it has cached is out of date.

Changes are short and rare beside calls, so they all take one lock: the row that holds the number. That is how
SQLite behaves anyway, and it leaves PostgreSQL no order of locks to get wrong. Nothing slow runs under it.
"""

import secrets
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from django.db import connection, transaction

from apps.core.models import PartRevision, Revision

# The part that keys, consents and sign-ins change, all day long. Each of the others is a pipeline, by its slug.
CREDENTIALS = "(credentials)"

_turns: defaultdict[int, AbstractContextManager[object]] = defaultdict(threading.RLock)


def turn_of(user_id: int | None) -> AbstractContextManager[object]:
    """Take this before the lock, in work that one person can have many threads do. Only one of them then queues for
    the lock, so that others do not wait behind them all.
    """
    return nullcontext() if user_id is None or connection.in_atomic_block else _turns[user_id]


@contextmanager
def locked() -> Iterator[None]:
    """A transaction that runs alone. Read again, inside it, whatever the change depends on."""
    with transaction.atomic():
        Revision.objects.select_for_update().get_or_create(pk=1)
        yield


@contextmanager
def changing(part: str = "") -> Iterator[None]:
    """A locked transaction whose changes the very next call must see, in every process."""
    with locked():
        yield
        move(part)


def number() -> int | None:
    return Revision.objects.values_list("number", flat=True).first()


def move(part: str = "") -> None:
    """Name the `part` if the change can be seen nowhere else: what was loaded of the others is then kept."""
    # Drawn, not counted: a restored backup must not bring back a number that a process has cached something under.
    number = secrets.randbits(63)
    Revision.objects.update(number=number)
    if not PartRevision.objects.filter(part=part).update(number=number):
        PartRevision.objects.create(part=part, number=number)


def of_part(part: str) -> frozenset[int]:
    """It stays the same for as long as only other parts change."""
    return frozenset(PartRevision.objects.filter(part__in=["", part]).values_list("number", flat=True))


def move_tokens() -> None:
    """Access tokens come and go all day. They have a number of their own, so that nothing else is loaded again."""
    Revision.objects.update(tokens=secrets.randbits(63))

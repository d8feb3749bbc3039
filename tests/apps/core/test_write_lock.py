"""Writers wait in line, and one person's many threads take one place in it."""

import threading
from pathlib import Path

import pytest
from django.db import IntegrityError, connection

from apps.core import revision
from apps.core.models import Revision
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has its own queue.")


def in_line():
    inode = Path(connection.settings_dict["NAME"]).parent.stat().st_ino
    return sum("->" in line and f":{inode} " in line for line in Path("/proc/locks").read_text().splitlines())


def start(work, *arguments):
    def run():
        work(*arguments)
        connection.close()

    (thread := threading.Thread(target=run)).start()
    return thread


def test_writers_queue_and_one_person_takes_one_place(transactional_db):
    order = []

    def write(person):
        with revision.turn_of(person), revision.locked():
            order.append(person)

    with revision.locked():
        threads = [start(write, 1) for _ in range(5)]
        eventually(lambda: in_line() == 1)
        threads.append(start(write, 2))
        eventually(lambda: in_line() == 2)
        threads.append(start(revision.move))  # outside any transaction
        eventually(lambda: in_line() == 3)
    for thread in threads:
        thread.join()

    assert sorted(order) == [1, 1, 1, 1, 1, 2]


def test_a_write_that_fails_leaves_the_way_free(transactional_db):
    with pytest.raises(IntegrityError), revision.locked():
        Revision.objects.create(pk=1)
    with revision.locked():
        before = revision.number()
    with pytest.raises(IntegrityError):
        Revision.objects.create(pk=1)

    start(revision.move).join(30)

    assert revision.number() != before

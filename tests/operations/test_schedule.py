"""A scheduled version on real processes, which read a real clock."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.installation import Installation
from tests.support.people import NODE
from tests.support.shop import WAIT, Shop
from tests.support.tarifs import csv

pytestmark = pytest.mark.recovery


def move_to(shop, number, *, seconds):
    instant = datetime.now(UTC) + timedelta(seconds=seconds)
    shop.post(f"{NODE}/versions/{number}/schedule/", json={"effective_at": instant.isoformat()})
    return instant


def wait_for(instant):
    time.sleep(max((instant - datetime.now(UTC)).total_seconds(), 0))


def test_it_comes_into_force_after_a_restart_and_in_two_web_processes_without_a_worker(tmp_path):
    with Installation(tmp_path) as first, Installation(tmp_path) as second:
        shop = Shop(first.start()).open()
        for price in (12, 14):
            sent = {"files": {"file": ("tarifs.csv", csv(price))}, "data": {"effective_at": "2999-01-01"}}
            assert shop.post(f"{NODE}/imports/?wait={WAIT}", **sent)["outcome"] == "scheduled"
        instant = move_to(shop, 1, seconds=5)
        first.stop()
        wait_for(instant)

        shops = [Shop(each.start(command="web"), shop.key) for each in (first, second)]
        assert [each.price() for each in shops] == [12, 12]

        instant = move_to(shops[0], 2, seconds=5)
        early = [(each.price(), datetime.now(UTC)) for each in shops]
        wait_for(instant)

        assert all(price == 12 for price, answered_at in early if answered_at < instant)
        assert [each.price() for each in reversed(shops)] == [14, 14]
        assert [len(version["in_force"]) for version in shops[0].versions()] == [1, 1, 1]

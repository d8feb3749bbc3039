"""Nodes that run no code of their own share workers."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from apps.sandbox import places, pool
from apps.sandbox.allowance import Allowance
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.pool import Binding, Pool
from apps.sandbox.worker import Request, Worker
from hns.calls import Caller
from hns.manifest import Manifest
from hns.worker.confinement import SEATS
from hns.worker.manifest import read_manifest
from tests.support.declared import Served
from tests.support.sandbox import eventually, is_running, make_config, make_file

PRICES = '[tables.prices]\ncolumns = { sku = { key = true }, price = { type = "integer" }, cost = { %s } }'


class Shop:
    """At the node N, A1 costs N."""

    def __init__(self, folder, limits):
        self.folder, self.pool = folder, Pool(make_config(folder, **limits), store=folder / "store")
        (folder / "store").mkdir()

    def node(self, price, cost=""):
        served = Served(self.folder / "store", PRICES % cost, [["sku", "price", "cost"], ["A1", price, "secret"]])
        return Binding(f"node {price}", Path("unread"), served.db._path, served.package.manifest.declared())

    async def row(self, node, caller=Caller()):  # noqa: B008
        return (await self.pool.call(node, "get_prices", {"sku": "A1"}, caller)).result

    async def prices(self, *nodes):
        return [row["price"] for row in await asyncio.gather(*map(self.row, nodes))]

    @property
    def workers(self):
        return [place.warm.worker.process.pid for place in self.pool._places._places]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "TURN_SECONDS", 0)  # so that a worker that could be made to leave always is

    @asynccontextmanager
    async def shop(**limits):
        faults = []
        asyncio.get_running_loop().set_exception_handler(lambda loop, context: faults.append(context))
        shop = Shop(tmp_path, limits)
        try:
            yield shop
        finally:
            await shop.pool.close()
        assert faults == []

    return shop


def opened_by(pid):
    return {link.resolve() for link in Path(f"/proc/{pid}/fd").iterdir()}


def on_loop(test):
    return lambda shop, monkeypatch: asyncio.run(test(shop, monkeypatch))


@on_loop
async def test_one_worker_answers_for_many_nodes_each_from_its_own_data_and_by_its_own_rules(shop, monkeypatch):
    async with shop(warm_workers=1) as shop:
        nodes, kept = [shop.node(price) for price in range(8)], shop.node(8, 'only_for = "buying"')
        await shop.row(kept)
        (worker,) = shop.workers
        assert await shop.prices(*nodes * 10) == list(range(8)) * 10
        buyer = Caller("buyer", audiences=frozenset(["buying"]))
        asked = [(nodes[0], Caller()), (kept, Caller()), (kept, buyer), (kept, Caller())]
        assert ["cost" in await shop.row(*each) for each in asked] == [True, False, True, False]
        assert shop.workers == [worker]


@on_loop
async def test_a_full_worker_is_joined_by_another_and_large_data_counts_for_more(shop, monkeypatch):
    async with shop() as shop:
        nodes = [shop.node(price) for price in range(5)]
        monkeypatch.setattr(places, "DATA_PER_MEMORY", nodes[0].data.stat().st_size * 3.5 / 2**30)
        assert [await shop.prices(node) for node in nodes] == [[price] for price in range(5)]
        assert sorted(len(place.tenants) for place in shop.pool._places._places) == [2, 3]


@on_loop
async def test_a_worker_can_keep_all_its_seats_open(shop, monkeypatch):
    async with shop(warm_workers=1) as shop:
        node = shop.node(7)
        await shop.prices(node)
        before = shop.workers
        assert await shop.prices(*(replace(node, node=str(n)) for n in range(SEATS - 1))) == [7] * (SEATS - 1)
        assert shop.workers == before


@on_loop
async def test_a_version_that_is_replaced_is_closed_and_can_come_back(shop, monkeypatch):
    monkeypatch.setattr(places, "RECENT_SECONDS", 0)
    async with shop(warm_workers=1) as shop:
        old, new = shop.node(1), replace(shop.node(2), node="node 1")
        assert [await shop.prices(each) for each in (old, new, old, new)] == [[1], [2], [1], [2]]
        (place,) = shop.pool._places._places
        assert [tenant.binding for tenant in place.tenants] == [new]
        if os.getuid() == 0:  # a worker's descriptors are hidden from its own user
            assert opened_by(*shop.workers) & {old.data, new.data} == {new.data}


@on_loop
async def test_a_node_that_nobody_calls_leaves_a_worker_that_others_keep_busy(shop, monkeypatch):
    async with shop(idle_worker_seconds=1) as shop, asyncio.timeout(60):
        forgotten, called = shop.node(1), shop.node(2)
        await shop.prices(forgotten, called)
        while forgotten in shop.pool._places._tenants:
            assert await shop.prices(called) == [2]
            await asyncio.sleep(0.05)
        assert await shop.prices(forgotten) == [1]


@on_loop
async def test_a_damaged_version_fails_alone(shop, monkeypatch):
    async with shop(warm_workers=1) as shop:
        sound, damaged = shop.node(1), shop.node(2)
        damaged.data.write_bytes(b"not a database" * 1000)
        await shop.prices(sound)
        before = shop.workers
        with pytest.raises(ScriptFailed, match="unexpected error"):
            await shop.row(damaged)
        assert (await shop.prices(sound), shop.workers) == ([1], before)


@on_loop
async def test_when_a_worker_is_killed_its_nodes_go_on_in_another(shop, monkeypatch):
    async with shop(warm_workers=1) as shop:
        nodes = [shop.node(price) for price in range(3)]
        await shop.prices(*nodes)
        (worker,) = shop.workers
        os.kill(worker, signal.SIGKILL)
        assert eventually(lambda: not is_running(worker))
        assert await shop.prices(*nodes) == [0, 1, 2]


@on_loop
async def test_a_node_does_not_wait_for_a_worker_that_its_neighbour_holds_up(shop, monkeypatch):
    async with shop(call_seconds=600) as shop, asyncio.timeout(120):
        slow, quick = shop.node(1), shop.node(2)
        await shop.prices(slow, quick)
        for worker in (frozen := shop.workers):
            os.kill(worker, signal.SIGSTOP)
        held = [asyncio.create_task(shop.row(slow)) for _ in frozen]
        await asyncio.sleep(0)
        assert await shop.prices(quick) == [2]
        for worker in frozen:
            os.kill(worker, signal.SIGCONT)
        assert {row["price"] for row in await asyncio.gather(*held)} == {1}


def test_a_shared_worker_opens_a_stored_file_by_its_name_but_can_neither_list_nor_change_any(tmp_path):
    (store := tmp_path / "store").mkdir()
    stored, other, config = make_file(store, "f00d", "stored"), make_file(tmp_path, "other"), make_config(tmp_path)

    def attempt(code):
        with Worker(config, Allowance.for_calls(config.limits), store=store) as worker:
            request = Request.to("operation", name="timeit:timeit", arguments={"stmt": code, "number": 1}, files={})
            try:
                worker.ask(request)
            except ScriptFailed as failure:
                return failure.log
        return "done"

    assert attempt(f"assert open({str(stored)!r}).read() == 'stored'") == "done"
    for code in (
        f"import os; os.listdir({str(store)!r})",
        f"open({str(stored)!r}, 'a')",
        f"open({str(store / 'new')!r}, 'w')",
        f"open({str(other)!r})",
    ):
        assert "PermissionError" in attempt(code), code


@pytest.mark.parametrize("path", sorted(Path("examples").rglob("hns.toml")), ids=str)
def test_the_declaration_that_the_server_keeps_is_that_of_the_file(path):
    manifest = read_manifest(path.parent)
    assert Manifest.model_validate(manifest.declared()).model_dump() == manifest.model_dump()

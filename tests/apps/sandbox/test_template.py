"""Workers are forks of one template, and must have nothing in common but the code that it loaded."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from uuid import uuid4

import pytest

from apps.sandbox import template
from apps.sandbox.caller import Caller
from apps.sandbox.errors import SandboxUnavailable
from apps.sandbox.operations import self_test
from apps.sandbox.process import Process
from tests.support.pool import HANG, PID, ends, on_loop
from tests.support.sandbox import (
    OBEDIENT,
    eventually,
    is_running,
    make_config,
    make_file,
    make_package,
    parent_of,
)


@pytest.fixture
def start(tmp_path):
    """Start a worker with a data file of this name. Gives a function that runs code in it."""
    package = make_package(tmp_path, OBEDIENT)
    with ExitStack() as stack:

        def start(data="data", *, confined=True):
            config = replace(make_config(tmp_path), confined=confined)
            caller = stack.enter_context(Caller(config, package, make_file(tmp_path, data)))
            return lambda code: caller.call("run", {"code": dedent(code)}).result

        yield start


def mappings_of(pid):
    """The addresses and the rights of each part of a process's memory."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, rights = line.split()[:2]
        yield [int(address, 16) for address in span.split("-")], rights


def written_memory_of(pid):
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        return b"".join(os.pread(memory.fileno(), b - a, a) for (a, b), rights in mappings_of(pid) if "rw" in rights)


def test_one_template_serves_pool_after_pool_and_one_off_work(serve, start):
    async def parent():
        async with serve() as server:
            return parent_of(await server.run(PID))

    assert {asyncio.run(parent()), asyncio.run(parent()), parent_of(start()(PID))} == {template.running().process.pid}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may read a worker's memory")
def test_nothing_of_the_server_or_of_a_worker_is_in_the_template_or_in_the_next_worker(boot_after, start, monkeypatch):
    secret, file, argument = (uuid4().hex for _ in range(3))
    monkeypatch.setenv("HNS_SECRET_KEY", secret)
    boot_after("")
    first = start(file)(f"kept.append({argument!r}); {PID}")
    second = start()(PID)

    def traces_in(pid):
        memory = written_memory_of(pid)
        return [text for text in (secret, file, argument) if text.encode() in memory]

    assert traces_in(first) == [file, argument]
    assert traces_in(second) == traces_in(parent_of(second)) == []
    assert not [rights for _, rights in mappings_of(parent_of(second)) if "w" in rights and "s" in rights]


def test_what_a_worker_changes_in_the_sdk_stays_in_that_worker(start):
    earlier = start()
    earlier(PID)
    start()("hns.Database.mark = 1")
    assert [run("result = hasattr(hns.Database, 'mark')") for run in (earlier, start())] == [False, False]


def test_a_worker_holds_its_own_pipes_and_its_data_and_no_other_descriptor(start):
    code = """
        import stat
        result = []
        for descriptor in range(1024):
            try:
                status = os.fstat(descriptor)
            except OSError:
                continue
            result.append([stat.filemode(status.st_mode)[0], status.st_ino])
    """
    first, second = start("first")(code), start("second")(code)
    folder = Path(f"/proc/{template.running().process.pid}/fd")
    templates = {path.stat().st_ino for path in folder.iterdir()}

    assert sorted(kind for kind, _ in second) == sorted("c-pppp")  # /dev/null, the data, and output twice
    pipes = {inode for kind, inode in second if kind == "p"}
    assert len(pipes) == 3
    assert pipes.isdisjoint(templates | {inode for _, inode in first})


def test_each_worker_draws_its_own_random_numbers(start):
    code = """
        import random, secrets, sqlite3, ssl, uuid
        in_sqlite = sqlite3.connect(":memory:").execute("select random()").fetchone()[0]
        result = [random.random(), secrets.token_hex(), str(uuid.uuid4()), ssl.RAND_bytes(16).hex(), in_sqlite]
    """
    assert len({*start()(code), *start()(code)}) == 10


def test_a_worker_can_reach_neither_the_template_nor_another_worker(start):
    sibling = start()(PID)
    code = f"""
        import ctypes
        libc = ctypes.CDLL(None, use_errno=True)
        def opened(path):
            try:
                return os.open(path, os.O_RDWR)
            except PermissionError:
                return -1
        byte = ctypes.create_string_buffer(1)  # the same address holds something in every fork
        vector = (ctypes.c_size_t * 2)(id(None), 1)
        into = (ctypes.c_size_t * 2)(ctypes.addressof(byte), 1)
        one, zero = ctypes.c_long(1), ctypes.c_long(0)
        result = [
            [
                opened(f"/proc/{{pid}}/mem"),
                opened(f"/proc/{{pid}}/fd/2"),
                libc.process_vm_readv(pid, into, one, vector, one, zero),
                libc.syscall(434, pid, 0),  # pidfd_open
                libc.kill(pid, 0),
            ]
            for pid in {[parent_of(sibling), sibling]}
        ]
    """
    assert start()(code) == [[-1] * 5] * 2
    if os.geteuid() == 0:  # the kernel may refuse an ordinary user some of these even without the sandbox
        assert [min(results) for results in start(confined=False)(code)] == [0, 0]


@on_loop
async def test_a_template_that_dies_takes_its_workers_with_it_and_is_replaced(serve):
    async with serve() as server:
        busy, idle = await server.run(PID, "a"), await server.run(PID, "b")
        call = await server.begin(HANG, "a")
        os.kill(parent_of(busy), signal.SIGKILL)
        with pytest.raises(SandboxUnavailable, match="stopped from outside"):
            await call
        assert [await ends(busy), await ends(idle)] == [True, True]
        assert [await server.run("result = 1", node) for node in "ab"] == [1, 1]


def test_a_template_that_dies_as_it_is_asked_for_a_worker_is_replaced_unnoticed(boot_after, tmp_path):
    once = make_file(tmp_path, "once")
    boot_after(f"""
        import os
        if os.path.exists({str(once)!r}):
            os.remove({str(once)!r})
            os.fork = lambda: os._exit(1)
    """)
    self_test(make_config(tmp_path))
    assert not once.exists()


def test_a_worker_that_is_killed_while_it_waits_for_its_work_is_replaced_unnoticed(boot_after, tmp_path):
    boot_after("")
    parent = template.running().process.pid
    [waiting] = eventually(Path(f"/proc/{parent}/task/{parent}/children").read_text).split()
    os.kill(int(waiting), signal.SIGKILL)
    assert eventually(lambda: not is_running(waiting))

    self_test(make_config(tmp_path))

    assert template.running().process.pid == parent


def test_a_template_that_stops_answering_is_replaced(boot_after, monkeypatch, tmp_path):
    boot_after("")
    with monkeypatch.context() as impatient:
        impatient.setattr(template, "START_SECONDS", 0.1)
        stopped = template.running().process.pid
    os.kill(stopped, signal.SIGSTOP)
    with pytest.raises(SandboxUnavailable, match="No worker was ready"):
        self_test(make_config(tmp_path))
    self_test(make_config(tmp_path))
    assert not is_running(stopped)


def test_a_fork_that_fails_costs_no_other_worker(boot_after, start):
    boot_after("""
        import os
        def refuse():
            raise OSError(12, "")
        os.register_at_fork(after_in_parent=lambda: setattr(os, "fork", refuse))
    """)
    run = start()
    pid = run(PID)
    with pytest.raises(SandboxUnavailable, match=os.strerror(12)):
        start()(PID)
    assert run(PID) == pid


def test_a_fork_that_failed_before_it_was_asked_for_is_tried_again(boot_after, tmp_path):
    boot_after("""
        import os
        def refuse_once(fork=os.fork):
            os.fork = fork
            raise OSError(12, "")
        os.fork = refuse_once
    """)
    first = template.running()
    self_test(make_config(tmp_path))
    assert template.running() is first


def test_a_dead_workers_id_is_kept_until_the_server_knows_and_is_never_signalled_after():
    process, parent = Process(), template.running()
    os.kill(process.pid, signal.SIGTERM)
    assert eventually(lambda: not is_running(process.pid))
    Process().close()
    assert parent_of(process.pid) == parent.process.pid

    assert process.exit_status() == -signal.SIGTERM
    assert not Path(f"/proc/{process.pid}").exists()
    process.close()
    assert template.running() is parent  # a kill of an id that is not its child's would have ended it


def test_a_fork_of_the_server_has_its_own_template_and_does_not_keep_the_servers_alive():
    script = """
        import os, sys
        from apps.sandbox import template

        servers = template.running().process.pid
        if os.fork() == 0:
            print(servers, template.running().process.pid, flush=True)
        sys.stdin.read()
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", dedent(script)], **pipes) as server:
        servers, forks = map(int, server.stdout.readline().split())
        server.kill()
        assert eventually(lambda: not is_running(servers))
        assert is_running(forks)
    assert eventually(lambda: not is_running(forks))

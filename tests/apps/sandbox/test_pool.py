import asyncio
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from textwrap import dedent

import pytest
import uvloop

from apps.sandbox import places
from apps.sandbox import pool as pool_module
from apps.sandbox.errors import SandboxBusy, SandboxUnavailable, ScriptFailed
from apps.sandbox.worker import Worker
from tests.support.pool import FORGER, HANG, PID, Server, ends, on_loop
from tests.support.sandbox import OBEDIENT, eventually, is_running, make_file, make_package, parent_of, process_status


@pytest.mark.parametrize("loop", [asyncio, uvloop])
def test_a_warm_worker_serves_call_after_call_and_goes_with_the_pool(serve, loop):
    async def scenario():
        async with serve() as server:
            pid = await server.run(PID)
            assert [await server.run(f"kept.append({n}); result = len(kept)") for n in range(3)] == [1, 2, 3]
            assert await server.run(f"result = {'é' * 300_000!r}") == "é" * 300_000  # more than a pipe holds
            assert await server.run(PID) == pid
        assert not is_running(pid)

    loop.run(scenario())


@on_loop
async def test_two_nodes_of_one_package_share_nothing(serve):
    async with serve() as server:
        await server.run("kept.append('for a only')", "a")
        assert await server.run("result = kept", "b") == []


@on_loop
async def test_an_error_keeps_the_worker_and_a_bug_shows_its_traceback_to_editors_only(serve):
    async with serve() as server:
        pid = await server.run(PID)
        with pytest.raises(ScriptFailed, match=r"^Out of stock\.$"):
            await server.run("raise hns.Error('Out of stock.')")
        with pytest.raises(ScriptFailed, match=r"larger than 1 MB.*HNS_MAX_RESULT_MB") as failure:
            await server.run("print('last words'); result = 'x' * 2_000_000")
        assert failure.value.log.startswith("last words")
        for bug in ("{}['margin']", "sys.exit('margin')", "def margin(): margin()\nmargin()"):
            with pytest.raises(ScriptFailed, match="unexpected error") as failure:
                await server.run(f"print('before')\n{bug}")
            assert "margin" not in failure.value.message
            assert failure.value.log.startswith("before\nTraceback")
            assert "margin" in failure.value.log
        assert await server.run(PID) == pid


@on_loop
async def test_what_a_tool_prints_goes_to_the_log_of_that_call(serve):
    async with serve() as server:
        answer = await server.answer("print('a'); os.write(1, b'{}\\n\\0\\xff'); print('b', end=''); result = 1")
        assert (answer.result, answer.log) == (1, "a\n{}\n\ufffd\ufffdb")
        assert (await server.answer("result = sys.stdin.read()")) == pool_module.Answer("", "")
        log = (await server.answer("print('first'); print('x' * 500_000); print('last')")).log
        assert (log[:5], log[-5:], "[…]" in log, len(log) < 70_000) == ("first", "last\n", True, True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("while True: pass", "took more than 1 s.*HNS_CALL_SECONDS"),
        ("while True: kept.append(bytearray(20_000_000))", "more than 120 MB of memory.*HNS_CALL_MEMORY_MB"),
        ("import ctypes; ctypes.string_at(0)", "The tool crashed"),
        ("os._exit(0)", "The tool crashed"),
        ("while True: print('x' * 1000)", "printed more than 1 MB.*HNS_MAX_OUTPUT_MB"),
        (FORGER + "while True: channel.write(b'x' * 9999)", "HNS_MAX_RESULT_MB"),
        (FORGER + "channel.close(); time.sleep(600)", "interfered"),
    ],
    ids=["endless loop", "memory hog", "crash", "exit", "flood", "endless reply", "closed channel"],
)
def test_a_runaway_tool_gives_a_clear_error_and_the_next_call_works(serve, code, message):
    async def scenario():
        seconds = 1 if "SECONDS" in message else 30
        async with serve(call_seconds=seconds, call_memory_mb=120, max_output_mb=1) as server:
            pid = await server.run(PID)
            with pytest.raises(ScriptFailed, match=message) as failure:
                await server.run(f"print('last words')\n{code}")
            assert failure.value.log.startswith("last words")
            assert await server.run("result = kept") == []
            assert await ends(pid)

    asyncio.run(scenario())


@pytest.mark.parametrize(
    "reply",
    [
        "not JSON",
        '{"id": 1, "value": "for another request"}',
        '{"id": NUMBER, "value": 1, "data": {"version": 99}}',
        '{"id": NUMBER, "value": 1}\n{"id": NUMBER, "value": 2}',
        '{"id": NUMBER, "failure": {"kind": "error", "message": ["a list"]}}',
        '{"id": NUMBER, "value": NaN}',
        '{"id": NUMBER, "value": 1e999}',
        '{"id": NUMBER, "value": "\\ud800"}',
        '{"id": NUMBER, "value": ' + "[" * 100 + "]" * 100 + "}",
        '{"id": NUMBER, "value": ' + "[" * 100_000 + "]" * 100_000 + "}",
    ],
    ids=lambda reply: f"{reply[:50]} ({len(reply)})",
)
def test_a_forged_reply_is_not_believed(serve, reply):
    async def scenario():
        async with serve() as server:
            with pytest.raises(ScriptFailed, match="interfered"):
                await server.run(f"{FORGER}forge({reply!r})")

    asyncio.run(scenario())


@on_loop
async def test_a_worker_that_stops_reading_cannot_hold_the_server(serve):
    async with serve(call_seconds=1) as server:
        assert await server.run(FORGER + """forge('{"id": NUMBER, "value": "early"}')""") == "early"
        with pytest.raises(ScriptFailed, match="HNS_CALL_SECONDS"):
            await server.run("#" * 500_000)


@on_loop
async def test_results_without_a_json_form_are_errors_and_odd_text_is_made_storable(serve):
    async with serve() as server:
        for code in (
            "result = float('nan')",
            "result = []; result.append(result)",
            "result = object()",
            "result = 10**5000",
        ):
            with pytest.raises(ScriptFailed, match="unexpected error") as failure:
                await server.run(code)
            assert "What run returned cannot be sent as JSON" in failure.value.log
        assert await server.run(r"result = {'a\0': 'b\ud800'}") == {"a\ufffd": "b?"}


@on_loop
async def test_arguments_that_cannot_be_sent_are_refused_without_a_worker(serve):
    deep = []
    for _ in range(5000):
        deep = [deep]
    async with serve() as server:
        missing = replace(server.binding, package=server.binding.package.with_name("missing"))
        for arguments, cause in [
            ({"code": "x" * 2_000_000}, "HNS_MAX_ARGUMENTS_MB"),
            ({"code": float("nan")}, "not a number"),
            ({"code": deep}, "nested"),
            (["code"], "must be a JSON object"),
        ]:
            with pytest.raises(ScriptFailed, match=cause):
                await server.pool.call(missing, "run", arguments)


@on_loop
async def test_a_cancelled_calls_reply_never_reaches_the_next_caller(serve):
    async with serve(warm_workers=1) as server:
        pid = await server.run(PID)
        running = await server.begin("time.sleep(0.1); result = 'for the first caller'")
        waiting = await server.begin("kept.append('should not have run')")
        running.cancel()
        waiting.cancel()
        assert await server.run("result = [os.getpid(), kept]") == [pid, []]


@on_loop
async def test_a_call_cancelled_while_its_worker_starts_does_no_harm(serve):
    async with serve(warm_workers=1) as server:
        (await server.begin("kept.append(1)")).cancel()
        assert await server.run("result = kept") == []


@on_loop
async def test_many_callers_each_get_their_own_answer(serve):
    async with serve(warm_workers=2) as server:
        calls = [server.run(f"result = {n}", "abc"[n % 3]) for n in range(200)]
        assert await asyncio.gather(*calls) == list(range(200))


@pytest.mark.parametrize(
    ("code", "message", "log"),
    [("print('mine'); raise hns.Error('Out of stock.')", "Out of stock", "mine"), ("{}['margin']", "error", "margin")],
)
def test_each_call_of_a_queue_runs_once_and_has_its_own_log(serve, code, message, log):
    async def test():
        async with serve(warm_workers=1) as server:
            codes = [f"kept.append({n}); {code if n == 20 else 'result = len(kept)'}" for n in range(40)]
            outcomes = await asyncio.gather(*map(server.answer, codes), return_exceptions=True)
            failure = outcomes.pop(20)
            assert (message in failure.message, log in failure.log) == (True, True)
            assert outcomes == [(n + 1, "", {}) for n in range(40) if n != 20]

    asyncio.run(test())


@on_loop
async def test_a_crash_falls_on_its_own_call_and_not_on_those_queued_behind_it(serve):
    async with serve(warm_workers=1) as server:
        calls = map(server.run, ["result = 1", "os._exit(0)", "result = 2"])
        before, failure, after = await asyncio.gather(*calls, return_exceptions=True)
        assert (before, "crashed" in failure.message, "exit status 0" in failure.log, after) == (1, True, True, 2)


@on_loop
async def test_with_more_nodes_than_workers_called_in_turn_most_keep_theirs(serve):
    async with serve(warm_workers=3) as server:
        turns = [[await server.run(PID, node) for node in "abcd"] for _ in range(4)]
        assert [before == after for before, after in zip(turns[-2], turns[-1], strict=True)].count(True) == 2


def test_a_worker_that_was_much_used_long_ago_is_the_first_to_leave(serve):
    async def test():
        async with serve(warm_workers=2) as server:
            a = [await server.run(PID, "a") for _ in range(3)][-1]
            b = await server.run(PID, "b")
            server.pool._places._idle()[0].since -= places.STALE_SECONDS
            await server.run(PID, "c")
            assert await ends(a)
            assert await server.run(PID, "b") == b

    asyncio.run(test())


def test_workers_do_not_pile_up_as_a_node_moves_from_version_to_version(serve, monkeypatch, tmp_path):
    monkeypatch.setattr(places, "RECENT_SECONDS", 0)

    async def test():
        async with serve() as server:
            old, other = await server.run(PID), await server.run(PID, "b")
            server.binding = replace(server.binding, data=make_file(tmp_path, "newer"))
            await server.run(PID)
            assert eventually(lambda: not is_running(old))
            assert is_running(other)

    asyncio.run(test())


def test_a_worker_is_replaced_after_many_calls(serve, monkeypatch):
    async def scenario():
        async with serve() as server:
            return [await server.run("kept.append(1); result = len(kept)") for _ in range(5)]

    monkeypatch.setattr(pool_module, "RECYCLE_CALLS", 3)
    assert asyncio.run(scenario()) == [1, 2, 3, 1, 2]


@on_loop
async def test_an_idle_worker_leaves_after_a_while(serve):
    async with serve(idle_worker_seconds=1) as server:
        assert await ends(await server.run(PID))
        assert await server.run("result = 1") == 1


@on_loop
async def test_a_worker_killed_while_idle_is_replaced_unnoticed(serve):
    async with serve() as server:
        pid = await server.run(PID)
        os.kill(pid, signal.SIGKILL)
        assert eventually(lambda: not is_running(pid))  # blocking, so that the pool has not seen it go
        assert await server.run(PID) != pid


@on_loop
async def test_a_worker_killed_from_outside_is_not_held_against_the_package(serve):
    async with serve() as server:
        pid = await server.run(PID)
        call = await server.begin(HANG)
        os.kill(pid, signal.SIGKILL)
        with pytest.raises(SandboxUnavailable, match="stopped from outside"):
            await call


def test_calls_outlive_a_worker_killed_as_it_starts_but_not_any_number_of_them(serve, monkeypatch):
    doomed = iter([True, False, True, True, True])

    def start(*arguments, **options):
        worker = Worker(*arguments, **options)
        if next(doomed):
            os.kill(worker.process.pid, signal.SIGKILL)
        return worker

    monkeypatch.setattr(places, "Worker", start)

    async def test():
        async with serve(warm_workers=2) as server:
            assert await asyncio.gather(server.run("result = 1"), server.run("result = 2")) == [1, 2]
            with pytest.raises(SandboxUnavailable, match="from outside"):
                await server.run(PID, "b")

    asyncio.run(test())


@on_loop
async def test_a_busy_binding_gets_another_worker(serve):
    async with serve() as server:
        hanging = await server.begin(HANG)
        assert await server.run("result = 1") == 1
        assert not hanging.done()


@on_loop
async def test_a_quick_tool_does_not_wait_behind_the_queue_of_a_slow_one(serve):
    async with serve(call_seconds=600) as server, asyncio.timeout(120):
        slow = [await server.begin(HANG) for _ in range(pool_module.SHARE + 12)]
        for _ in range(20):  # long enough for the slow one to take all the workers that it may
            with pytest.raises(ScriptFailed, match="no tool named other"):
                await server.pool.call(server.binding, "other", {})
            await asyncio.sleep(0.02)
        assert not any(call.done() for call in slow)


@on_loop
async def test_a_queue_of_quick_calls_that_never_empties_is_shared_between_workers(serve):
    async def keep_calling():
        while len(pids) < 2:
            pids.add(await server.run(PID))

    async with serve() as server, asyncio.timeout(120):
        pids = {await server.run(PID)}
        await asyncio.gather(*(keep_calling() for _ in range(8)))
        assert all(map(is_running, pids))


@on_loop
async def test_a_flood_of_hanging_calls_on_one_node_starves_no_other(serve):
    async with serve(warm_workers=4, waiting_calls=10, call_seconds=60) as server:
        flood = [await server.begin(HANG) for _ in range(30)]
        assert await server.run("result = 1", "b") == 1
        turned_away = [call.exception() for call in flood if call.done()]
        assert len(turned_away) == 21  # all but the ten that may wait, less the place that the other node took
        assert all(isinstance(error, SandboxBusy) and "HNS_WAITING_CALLS" in str(error) for error in turned_away)


def test_a_node_that_is_always_busy_yields_the_only_worker(serve, monkeypatch):
    async def scenario():
        async with serve(warm_workers=1) as server:
            backlog = [await server.begin("time.sleep(0.1)") for _ in range(200)]
            assert await server.run("result = 1", "b") == 1
            assert not backlog[-1].done()

    monkeypatch.setattr(pool_module, "TURN_SECONDS", 0.1)
    asyncio.run(scenario())


def test_a_call_does_not_wait_for_ever(serve, monkeypatch):
    async def scenario():
        async with serve(warm_workers=1) as server:
            await server.run(PID)
            await server.begin(HANG)
            with pytest.raises(SandboxBusy, match="HNS_WARM_WORKERS"):
                await server.run(PID, "b")

    monkeypatch.setattr(pool_module, "WAIT_LENGTH", 0.01)
    asyncio.run(scenario())


@on_loop
async def test_a_worker_that_cannot_start_fails_its_calls_and_frees_its_place(serve):
    async with serve(warm_workers=1) as server:
        folder = server.binding.data.parent
        with pytest.raises(SandboxUnavailable, match="could not start"):
            await server.pool.call(replace(server.binding, data=folder / "missing"), "run", {})
        (folder / "broken").mkdir()
        broken = replace(server.binding, package=make_package(folder / "broken", "1 / 0"))
        outcomes = await asyncio.gather(*(server.pool.call(broken, "run", {}) for _ in "ab"), return_exceptions=True)
        assert ["ZeroDivisionError" in outcome.log for outcome in outcomes] == [True, True]
        assert await server.run("result = 1") == 1


@on_loop
async def test_closing_ends_running_waiting_and_starting_calls(serve):
    async with serve(warm_workers=2) as server:
        pid = await server.run(PID)
        calls = [await server.begin(HANG, node) for node in "aab"]
    for call in [*calls, server.run(PID)]:
        with pytest.raises(SandboxUnavailable, match="stopping"):
            await call
    assert not is_running(pid)


def test_workers_outlive_the_thread_that_made_the_first_call(tmp_path):
    server, loop, pids = Server(tmp_path, {}), asyncio.new_event_loop(), []
    for _ in range(2):
        thread = threading.Thread(target=lambda: pids.append(loop.run_until_complete(server.run(PID))))
        thread.start()
        thread.join()
    loop.run_until_complete(server.pool.close())
    loop.close()
    assert pids[0] == pids[1]


@pytest.mark.parametrize("ending", ["kill -9", "exit"])
def test_idle_and_busy_workers_die_with_their_server(tmp_path, ending):
    script = f"""
        import asyncio, sys
        from pathlib import Path
        from apps.sandbox.config import Config, Limits
        from apps.sandbox.pool import Binding, Pool

        async def main():
            pool = Pool(Config(home=Path("home"), limits=Limits(call_seconds=600)))
            call = lambda node, code: pool.call(Binding(node, Path("package"), Path("data")), "run", dict(code=code))
            pids = [answer.result for answer in await asyncio.gather(*(call(node, {PID!r}) for node in "ab"))]
            busy = asyncio.create_task(call("a", "while True: pass"))
            await asyncio.sleep(0)
            print(*pids, flush=True)
            sys.stdin.read()

        asyncio.run(main())
    """
    make_package(tmp_path, OBEDIENT)
    make_file(tmp_path, "data")
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", dedent(script)], **options, **pipes) as server:
        busy, idle = map(int, server.stdout.readline().split())
        template = parent_of(busy)
        assert eventually(lambda: process_status(busy)["State"].startswith("R"))
        if ending == "kill -9":
            server.kill()
    assert eventually(lambda: not any(map(is_running, (busy, idle, template))))
    assert ending == "kill -9" or list(tmp_path.glob("hns-package-*")) == []

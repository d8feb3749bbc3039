"""`hns serve` under load, killed, and out of disk space."""

import errno
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import faulty_hns
from tests.support.folders import LocalFolder
from tests.support.installation import HNS, require_dead
from tests.support.people import NODE
from tests.support.programs import require
from tests.support.shop import require_one_import_for_fifty_launches
from tests.support.tarifs import csv
from tests.support.traps import Trap
from tests.support.waiting import eventually

pytestmark = pytest.mark.recovery


@pytest.fixture
def trap(tmp_path):
    return Trap(tmp_path)


def test_fifty_launches_cause_one_import_and_never_find_the_database_locked_but_several_without_the_lock(
    embedded, trap, tmp_path
):
    folder = LocalFolder(tmp_path / "shares")
    folder.put("tarifs.csv", csv(11))
    shop = embedded(HNS_LOCAL_FOLDERS=str(folder.root), **trap.variables)
    shop.installation.start()
    shop.watch(folder.kind, folder.settings)

    require_one_import_for_fifty_launches([shop], folder, price=50)
    assert "locked" not in shop.installation.output
    assert "Traceback" not in shop.installation.output

    with trap.without_the_lock(), pytest.raises(AssertionError, match="not imported exactly once"):
        require_one_import_for_fifty_launches([shop], folder, price=51)


def test_a_kill_of_the_server_at_any_stage_of_an_import_leaves_a_whole_version_and_the_import_ends(embedded, trap):
    shop = embedded(**trap.variables)
    installation = shop.installation.start()

    for old, stage in enumerate(faulty_hns.STAGES, start=10):
        with trap.catching(stage, shop.hand_in, csv(old + 1), wait=0) as (work, worker):
            family = installation.descendants()
            assert worker in family
            installation.process.kill()
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)  # with the server, as in a power cut
            require_dead(family)
        installation.process.wait()
        installation.start()

        answer = shop.ask()
        assert (float(answer["result"]["total"]), answer["data"]["version"]) in [(old, old - 10), (old + 1, old - 9)]
        trap.hurry()
        assert shop.outcome_of(work) == "imported", stage
        assert shop.price() == old + 1

    assert [version["number"] for version in shop.versions()] == [6, 5, 4, 3, 2, 1, 0]
    assert list((installation.home / "cache" / "scratch").iterdir()) == []


def test_workers_and_scheduler_are_restarted_and_stop_with_the_server_as_do_sandboxes(embedded):
    shop = embedded(program=HNS)
    installation = shop.installation.start()
    # The supervisor, four queues, the scheduler, a template and its next worker.
    eventually(lambda: len(installation.descendants()) == 8)
    _, *children = installation.descendants()

    for child in reversed(children):  # a template would take its worker with it
        os.kill(child, signal.SIGKILL)
    assert shop.hand_in(csv(12))["outcome"] == "imported"
    assert shop.price() == 12
    eventually(lambda: len(set(installation.descendants()) - set(children)) >= 11)  # with two templates and theirs

    family = installation.descendants()
    installation.process.terminate()
    assert installation.process.wait() == 0
    require_dead(family)


def test_a_server_whose_supervisor_is_killed_ends_rather_than_accept_work_that_nobody_does(embedded):
    installation = embedded(program=HNS).installation.start()
    family = installation.descendants()

    os.kill(family[0], signal.SIGKILL)

    assert installation.process.wait(60) == 1
    assert "Start HNS again" in installation.output
    require_dead(family)


def test_a_full_disk_leaves_the_old_version_and_accepted_work_ends_once_there_is_room(embedded, trap, tmp_path):
    """The server has a small disk of its own, mounted where only it can see."""
    disk = tmp_path / "disk"
    disk.mkdir()
    own_mounts = [require("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*own_mounts, "mount", "-t", "tmpfs", "none", disk], capture_output=True).returncode:
        pytest.skip("this user may not mount a small disk")
    script = 'mount -t tmpfs -o size=24m none disk && cp -a home disk && HNS_HOME=disk/home exec "$@"'
    shop = embedded(program=[*own_mounts, "sh", "-c", script, "sh", *faulty_hns.PROGRAM], **trap.variables)
    installation = shop.installation.start()
    ballast = Path(f"/proc/{installation.process.pid}/root{disk}/ballast")

    for old, stage in enumerate(["claimed", "in the sandbox", "writing the data", "data stored"], start=10):
        with trap.catching(stage, shop.hand_in, csv(old + 1), wait=0) as (work, _):
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
                ballast.write_bytes(bytes(24 << 20))
            heard = len(installation.output)

        eventually(lambda heard=heard, old=old: "failed" in installation.output[heard:] or shop.price() == old + 1)
        assert shop.price() in (old, old + 1)
        refusal = shop.api.post(f"{NODE}/imports/", files={"file": ("tarifs.csv", csv(99, padding=999_999))})
        assert (refusal.status_code, "disk is full" in refusal.json()["message"]) == (503, True)

        ballast.unlink()
        trap.hurry()
        assert shop.outcome_of(work) == "imported", stage
        assert shop.price() == old + 1
    assert [version["number"] for version in shop.versions()] == [4, 3, 2, 1, 0]

import os
import signal
import sqlite3
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import openpyxl
import pytest

import hns
from apps.sandbox import grants, worker
from apps.sandbox.caller import Caller
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from apps.sandbox.operations import inspect_package, self_test
from tests.support.sandbox import OBEDIENT, make_config, make_file, make_package, process_status


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("confinement")
    config = replace(make_config(folder), time_zone="Pacific/Kiritimati")
    package = make_package(folder, OBEDIENT, files={"zones.txt": "nord", "helper.py": "RATE = 20"})
    with Caller(config, package, make_file(folder, "data")) as caller:
        yield lambda code: caller.call("run", {"code": dedent(code)}).result


def test_a_worker_has_no_privilege_and_one_thread(run):
    status = process_status(run("result = os.getpid()"))
    assert (status["NoNewPrivs"], status["Seccomp"], status["Threads"]) == ("1", "2", "1")
    assert {int(status[name], 16) for name in ("CapEff", "CapPrm", "CapInh", "CapAmb")} == {0}


def test_a_worker_is_an_isolated_interpreter_and_no_fork_of_the_server(run):
    flags = "sys.flags.isolated, sys.flags.no_site, sys.flags.utf8_mode, sys.dont_write_bytecode"
    assert run(f"result = [{flags}, 'pytest' in sys.modules]") == [1, 1, 1, True, False]


def test_a_worker_inherits_no_variable_and_no_open_file(tmp_path, monkeypatch, boot_after):
    boot_after("")
    monkeypatch.setenv("HNS_SECRET_KEY", "made for this test")
    with make_file(tmp_path, "open").open() as file:
        os.set_inheritable(file.fileno(), True)
        code = f"""
            import ctypes
            def inode(descriptor):
                try:
                    return os.fstat(descriptor).st_ino
                except OSError:
                    return None
            result = [ctypes.CDLL(None).getenv(b"HNS_SECRET_KEY"), sorted(os.environ), inode({file.fileno()})]
        """
        with Caller(make_config(tmp_path), make_package(tmp_path, OBEDIENT), make_file(tmp_path, "data")) as caller:
            secret, variables, inode = caller.call("run", {"code": dedent(code)}).result
        assert (secret, variables) == (0, ["PYDANTIC_DISABLE_PLUGINS", "PYTHONTZPATH", "TZ"])
        assert inode != os.fstat(file.fileno()).st_ino


def test_a_package_is_confined_from_its_first_line(tmp_path):
    secret = make_file(tmp_path, "secret", "made for this test")
    package = make_package(tmp_path, f"open({str(secret)!r}).read()\n{OBEDIENT}")
    with pytest.raises(ScriptFailed, match=r"package.py, line 1: PermissionError(.|\n)*no file outside the package"):
        inspect_package(make_config(tmp_path), package, data=tmp_path / "data")


def test_the_standard_library_works_inside(run):
    code = """
        import bz2, csv, decimal, gzip, hashlib, lzma, random, secrets, sqlite3, statistics, uuid, zoneinfo, datetime
        from xml.etree import ElementTree
        time.sleep(0.001)
        result = [
            hashlib.sha256(b"").hexdigest()[:8],
            lzma.decompress(lzma.compress(bz2.decompress(bz2.compress(gzip.decompress(gzip.compress(b"a")))))),
            ElementTree.fromstring("<a>é</a>").text.encode("cp1252").hex(),
            uuid.uuid4().version,
            datetime.datetime(2026, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")),
            datetime.datetime.strptime("14/07/2026", "%d/%m/%Y").date(),
        ]
    """
    assert run(code) == ["e3b0c442", "a", "e9", 4, "2026-07-01T00:00:00+02:00", "2026-07-14"]


def test_a_package_reads_a_workbook_with_openpyxl(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "Tarifs"
    workbook.save(tmp_path / "book.xlsx")
    package = make_package(tmp_path, OBEDIENT, files={"book.xlsx": (tmp_path / "book.xlsx").read_bytes()})
    code = "import openpyxl; result = openpyxl.load_workbook('book.xlsx').active['A1'].value"
    with Caller(make_config(tmp_path), package, make_file(tmp_path, "data")) as caller:
        assert caller.call("run", {"code": code}).result == "Tarifs"


def test_a_package_reaches_its_own_modules_and_files(run):
    code = "import helper, pathlib; result = [helper.RATE, (pathlib.Path(__file__).parent / 'zones.txt').read_text()]"
    assert run(code) == [20, "nord"]


def test_modules_are_still_found_after_the_import_caches_are_cleared(run):
    assert run("import importlib; importlib.invalidate_caches(); import colorsys, cmath; result = 1") == 1


@pytest.mark.parametrize("module", ["django", "hns_site", "apps", "pytest"])
def test_other_libraries_cannot_be_imported(run, module):
    with pytest.raises(ScriptFailed) as failure:
        run(f"import {module}")
    assert f"No module named '{module}'" in failure.value.log


def test_local_time_is_the_installations(run):
    assert run("import datetime; result = datetime.datetime.now().astimezone().strftime('%z')") == "+1400"


def test_asyncio_fails_with_an_error_rather_than_a_hang(run):
    with pytest.raises(ScriptFailed) as failure:
        run("import asyncio; asyncio.new_event_loop()")
    assert "PermissionError" in failure.value.log


def test_newer_calls_that_a_filter_cannot_judge_are_absent(run):
    code = """
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        result = [(libc.syscall(call, 0, 0, 0, 0), errno.errorcode[ctypes.get_errno()]) for call in (435, 437)]
    """
    assert run(code) == [[-1, "ENOSYS"], [-1, "ENOSYS"]]


def test_an_x32_system_call_kills_the_worker(run):
    with pytest.raises(ScriptFailed, match="crashed") as failure:
        run("import ctypes; ctypes.CDLL(None).syscall(0x40000000 + 39)")  # getpid
    assert signal.strsignal(signal.SIGSYS) in failure.value.log


def test_an_endless_view_in_the_data_only_costs_a_call(tmp_path):
    with closing(sqlite3.connect(tmp_path / "data")) as db:
        db.execute("create view endless as with recursive n(i) as (select 1 union all select i from n) select i from n")
    package = make_package(tmp_path, OBEDIENT)
    with (
        Caller(make_config(tmp_path, call_seconds=1), package, tmp_path / "data") as caller,
        pytest.raises(ScriptFailed, match="HNS_CALL_SECONDS"),
    ):
        caller.call("run", {"code": "db.query('select count(*) from endless')"})


def test_no_grant_covers_a_system_folder_or_a_folder_of_libraries():
    wide = ["/usr/lib", "/usr/share", "/etc", "/proc", sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")]
    for folder in [*wide, Path(hns.__file__).parents[1]]:
        assert not any(Path(folder).resolve().is_relative_to(grant) for grant in grants.runtime().readable)


def test_the_sandbox_refuses_to_start_when_packages_could_read_hns_home(tmp_path):
    config = replace(make_config(tmp_path), home=Path(hns.__file__).parent / "state")
    with pytest.raises(SandboxUnavailable, match=r"which holds .*state"):
        self_test(config)


def test_the_sandbox_refuses_to_start_when_packages_could_read_the_settings(tmp_path):
    with pytest.raises(SandboxUnavailable, match="hns_site"):
        grants.check_grants([str(grants.SETTINGS.parent)], tmp_path)


def test_the_self_test_passes_with_the_sandbox_on_or_off(tmp_path):
    assert self_test(make_config(tmp_path)) is None
    assert self_test(replace(make_config(tmp_path), confined=False)) is None


def test_an_unknown_time_zone_names_its_setting(tmp_path):
    with pytest.raises(SandboxUnavailable, match="HNS_TIME_ZONE"):
        self_test(replace(make_config(tmp_path), time_zone="Paris"))


def in_each_worker(expression):
    return f"import os, threading, time; os.register_at_fork(after_in_child=lambda: {expression})"


def answering(call, error):
    """Code that makes one system call give this error number, and do nothing."""
    return f"""
        import ctypes, struct
        rules = [(0x20, 0, 0, 0), (0x15, 0, 1, {call}), (6, 0, 0, 0x50000 + {error}), (6, 0, 0, 0x7FFF0000)]
        code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
        ctypes.CDLL(None).prctl(38, 1, 0, 0, 0)
        ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)), 0, 0)
    """


@pytest.mark.parametrize(
    ("preamble", "cause"),
    [
        (answering(444, 38), "no Landlock.*container image.*HNS_SANDBOX=off"),
        (answering(446, 1), "Operation not permitted.*HNS_SANDBOX=off"),
        (in_each_worker("threading.Thread(target=threading.Event().wait).start()"), "more than one thread"),
        ("raise SystemExit('Python is broken')", "Python is broken"),
    ],
    ids=["no Landlock", "Landlock forbidden", "a second thread", "no interpreter"],
)
def test_no_package_code_runs_where_the_worker_cannot_be_confined(tmp_path, boot_after, preamble, cause):
    boot_after(preamble)
    package = make_package(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')\n{OBEDIENT}")
    with pytest.raises(SandboxUnavailable, match=cause):
        inspect_package(make_config(tmp_path), package, data=tmp_path / "data")
    assert not (tmp_path / "ran").exists()


def test_with_the_sandbox_off_a_package_runs_without_landlock(tmp_path, boot_after):
    boot_after(answering(444, 38))
    package = make_package(tmp_path, f"open({str(tmp_path / 'ran')!r}, 'w')\n{OBEDIENT}")
    inspect_package(replace(make_config(tmp_path), confined=False), package, data=tmp_path / "data")
    assert (tmp_path / "ran").exists()


def test_the_self_test_notices_a_kernel_that_only_pretends(tmp_path, boot_after):
    boot_after(answering(446, 0))
    with pytest.raises(SandboxUnavailable, match=r"does not enforce the sandbox \(Landlock\)"):
        self_test(make_config(tmp_path))


def test_a_worker_that_never_gets_ready_makes_the_sandbox_unavailable(tmp_path, boot_after, monkeypatch):
    boot_after(in_each_worker("time.sleep(60)"))
    monkeypatch.setattr(worker, "START_SECONDS", 0.1)
    with pytest.raises(SandboxUnavailable, match="No worker was ready"):
        self_test(make_config(tmp_path))


def test_package_files_left_by_a_killed_server_are_removed_but_not_those_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    package = make_package(tmp_path, OBEDIENT)
    with Caller(make_config(tmp_path), package, make_file(tmp_path, "data")) as caller:
        in_use = Path(caller.call("run", {"code": "result = os.getcwd()"}).result)
        (abandoned := tmp_path / "hns-package-abandoned").mkdir()
        for folder in (in_use, abandoned):
            os.utime(folder, (0, 0))
        command = [sys.executable, "-c", "from hns_site.cli import main; main()", "check", package]
        subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}, check=True, capture_output=True)
        assert list(tmp_path.glob("hns-*")) == [in_use]
    assert list(tmp_path.glob("hns-*")) == []

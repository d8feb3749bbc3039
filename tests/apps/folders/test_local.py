import os
from io import BytesIO

import pytest

from apps.folders.backends import base, local
from apps.folders.backends.base import FileTooLarge, FolderError
from tests.support.folders import FOLDER, backend_of, names_in, read


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "shares-private").mkdir()
    (tmp_path / "shares-private/salaires.csv").write_text("confidential")
    return tmp_path / "shares-private"


def test_a_path_may_be_relative_or_beneath_any_allowed_place(local_folder, outside, settings):
    local_folder.put("tarifs.csv", b"")
    settings.HNS_LOCAL_FOLDERS = [local_folder.root, outside]

    assert names_in(local_folder, path=FOLDER) == ["tarifs.csv"]
    assert names_in(local_folder, path=str(outside)) == ["salaires.csv"]


def test_a_path_cannot_leave_the_allowed_places(local_folder, outside):
    (local_folder.root / "link").symlink_to(outside)

    for path in [str(outside), "../shares-private", f"{FOLDER}/../../shares-private", "link"]:
        with pytest.raises(FolderError, match="beneath HNS_LOCAL_FOLDERS"):
            names_in(local_folder, path=path)


def test_a_declared_folder_stops_being_read_when_its_place_is_no_longer_allowed(local_folder, settings):
    local_folder.put("tarifs.csv", b"A1;10")
    assert read(local_folder, "tarifs.csv") == b"A1;10"

    settings.HNS_LOCAL_FOLDERS = []

    with pytest.raises(FolderError, match="set HNS_LOCAL_FOLDERS"):
        read(local_folder, "tarifs.csv")


def test_a_link_is_followed_inside_the_folder_and_nowhere_else(local_folder, outside):
    local_folder.put("2027.csv", b"A1;10")
    (local_folder.root / "neighbour.csv").write_text("granted to others")
    links = {"out.csv": outside / "salaires.csv", "near.csv": "../neighbour.csv", "loop.csv": "loop.csv", "no.csv": "x"}
    for name, target in {**links, "tarifs.csv": "2027.csv"}.items():
        (local_folder.path / name).symlink_to(target)

    assert names_in(local_folder) == ["2027.csv", "tarifs.csv"]
    assert read(local_folder, "tarifs.csv") == b"A1;10"
    for name in links:
        with pytest.raises(FolderError, match="no file named"):
            read(local_folder, name)


def test_a_folder_swapped_for_a_link_at_the_last_moment_gives_nothing(local_folder, outside, monkeypatch):
    local_folder.put("salaires.csv", b"harmless")
    really_open = os.open

    def swap_then_open(path, *args, **kwargs):
        if str(path).endswith("salaires.csv"):
            local_folder.path.rename(local_folder.root / "old")
            local_folder.path.symlink_to(outside)
        return really_open(path, *args, **kwargs)

    monkeypatch.setattr(os, "open", swap_then_open)

    with pytest.raises(FolderError, match="no file named"):
        read(local_folder, "salaires.csv")


def test_the_installations_own_files_are_never_read(local_folder, settings):
    settings.HNS_HOME = local_folder.path / "home"
    local_folder.put("home/secret_key", b"secret")
    (local_folder.path / "tarifs.csv").symlink_to("home/secret_key")

    assert names_in(local_folder) == []
    with pytest.raises(FolderError, match="no file named"):
        read(local_folder, "tarifs.csv")
    with pytest.raises(FolderError, match="outside HNS_HOME"):
        names_in(local_folder, path=str(settings.HNS_HOME))


def test_a_pipe_is_not_a_file(local_folder):
    os.mkfifo(local_folder.path / "tarifs.csv")

    assert names_in(local_folder) == []
    with pytest.raises(FolderError, match="no file named"):
        read(local_folder, "tarifs.csv")


def test_a_name_that_is_not_text_does_not_spoil_the_listing(local_folder):
    local_folder.put(os.fsdecode(b"\xe9t\xe9.csv"), b"")
    local_folder.put("tarifs.csv", b"")

    assert names_in(local_folder) == ["tarifs.csv"]


def test_a_share_that_is_not_mounted_is_explained(local_folder):
    with pytest.raises(FolderError, match=r"no folder nas/tarifs .* mounted"):
        names_in(local_folder, path="nas/tarifs")


def rewrite_keeping_the_date(path, content):
    before = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_other_content_with_the_same_size_and_date_is_a_change(local_folder):
    local_folder.put("tarifs.csv", b"A1;10")
    fetched = backend_of(local_folder).fetch("tarifs.csv", BytesIO(), max_bytes=100)

    rewrite_keeping_the_date(local_folder.path / "tarifs.csv", b"A1;12")

    assert read(local_folder, "tarifs.csv", tag=fetched.tag) == b"A1;12"


class Interrupting(BytesIO):
    """Lets something happen once the first bytes have been copied."""

    def __init__(self, event):
        self.event = event

    def write(self, chunk):
        if chunk and not self.tell():
            self.event()
        return super().write(chunk)


def test_a_file_rewritten_while_it_is_read_is_not_taken_half_old_and_half_new(local_folder):
    size = 2 * base.CHUNK_BYTES
    local_folder.put("tarifs.csv", b"1" * size)
    into = Interrupting(lambda: rewrite_keeping_the_date(local_folder.path / "tarifs.csv", b"2" * size))

    with pytest.raises(FolderError, match="changed while it was being read"):
        backend_of(local_folder).fetch("tarifs.csv", into, max_bytes=size)
    assert read(local_folder, "tarifs.csv") == b"2" * size


def test_a_copy_is_not_taken_between_two_of_its_writes(local_folder, monkeypatch):
    with (local_folder.path / "tarifs.csv").open("wb", buffering=0) as copy:
        copy.write(b"A1;10\n")
        monkeypatch.setattr(local, "time", lambda: os.fstat(copy.fileno()).st_mtime)
        monkeypatch.setattr(local, "sleep", lambda seconds: copy.write(b"B2;12\n"))
        with pytest.raises(FolderError, match="changed while it was being read"):
            read(local_folder, "tarifs.csv")


@pytest.mark.parametrize(("age", "waits"), [(0.5, [1.5]), (2, []), (-3600, [2])])
def test_a_finished_file_is_read_once_it_has_been_still_for_two_seconds(local_folder, monkeypatch, age, waits):
    local_folder.put("tarifs.csv", b"A1;10\n")
    os.utime(local_folder.path / "tarifs.csv", (10_000, 10_000))
    waited = []
    monkeypatch.setattr(local, "time", lambda: 10_000 + age)
    monkeypatch.setattr(local, "sleep", waited.append)

    assert (read(local_folder, "tarifs.csv"), waited) == (b"A1;10\n", waits)


def test_a_file_that_grows_while_it_is_read_stops_at_the_limit(local_folder):
    local_folder.put("tarifs.csv", b"1" * 10)
    into = Interrupting(lambda: local_folder.put("tarifs.csv", b"1" * 1000))

    with pytest.raises(FileTooLarge):
        backend_of(local_folder).fetch("tarifs.csv", into, max_bytes=100)
    assert into.tell() <= 100

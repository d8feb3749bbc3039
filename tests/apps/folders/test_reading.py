"""What holds for every kind of folder."""

import errno
import os
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

from apps.folders.backends import base
from apps.folders.backends.base import FileTooLarge, FolderError
from tests.support.folders import backend_of, names_in, read


def test_a_folder_lists_its_own_files_without_lock_files_or_subfolders(remote):
    for name in ["tarifs.xlsx", "~$tarifs.xlsx", "archives/tarifs-2020.xlsx", "notes.txt"]:
        remote.put(name, b"12345")

    files = backend_of(remote).list_files()

    assert [(file.path, file.size) for file in files] == [("notes.txt", 5), ("tarifs.xlsx", 5)]
    assert abs(files[0].modified_at - datetime.now(UTC)) < timedelta(minutes=5)


def test_an_empty_folder_lists_nothing(remote):
    assert names_in(remote) == []


def test_names_with_accents_and_signs_are_listed_and_read(remote):
    names = ["tarifs #1.xlsx", "été & hiver.csv", "100%25 + TVA.csv", "l'an\u00a02027 (2).xlsx", "e\u0301te\u0301.csv"]
    for name in names:
        remote.put(name, name.encode())

    assert names_in(remote) == sorted(names)
    assert [read(remote, name).decode() for name in names] == names


@pytest.mark.parametrize("size", [0, 3 * base.CHUNK_BYTES + 1])
def test_a_file_arrives_whole(remote, size):
    content = os.urandom(size)
    remote.put("tarifs.xlsx", content)

    assert read(remote, "tarifs.xlsx", max_bytes=size) == content


def test_an_unchanged_file_is_not_fetched_again_and_a_changed_one_is(remote):
    backend, into = backend_of(remote), BytesIO()
    remote.put("tarifs.csv", b"A1;10")
    first = backend.fetch("tarifs.csv", BytesIO(), max_bytes=100)

    assert backend.fetch("tarifs.csv", into, tag=first.tag, max_bytes=100) is None
    assert into.getvalue() == b""

    remote.put("tarifs.csv", b"A1;12")
    second = backend.fetch("tarifs.csv", into, tag=first.tag, max_bytes=100)

    assert into.getvalue() == b"A1;12"
    assert second.tag != first.tag
    assert second.modified_at >= first.modified_at


def test_a_deleted_file_is_reported_by_name_even_with_its_tag(remote):
    remote.put("tarifs.csv", b"A1;10")
    fetched = backend_of(remote).fetch("tarifs.csv", BytesIO(), max_bytes=100)
    remote.delete("tarifs.csv")

    with pytest.raises(FolderError, match=r"no file named tarifs\.csv"):
        read(remote, "tarifs.csv", tag=fetched.tag)


def test_a_file_past_the_limit_is_refused_naming_the_setting(remote):
    remote.put("tarifs.csv", b"x" * 101)
    into = BytesIO()

    with pytest.raises(FileTooLarge, match="HNS_MAX_FILE_MB"):
        backend_of(remote).fetch("tarifs.csv", into, max_bytes=100)
    assert into.getvalue() == b""


def test_only_the_folders_own_files_can_be_read(remote):
    remote.put("direction/salaires.csv", b"confidential")

    for name in [
        "direction/salaires.csv",
        "direction\\salaires.csv",
        "direction",
        "../x.csv",
        "..",
        "",
        "a\0",
        "\udce9",
    ]:
        with pytest.raises(FolderError, match="no file named"):
            read(remote, name)


def test_a_folder_with_too_many_files_is_refused_rather_than_cut(remote, monkeypatch):
    monkeypatch.setattr(base, "MAX_FILES", 2)
    for name in "abc":
        remote.put(name, b"")

    with pytest.raises(FolderError, match="more than 2 items"):
        names_in(remote)


def test_a_full_disk_is_not_blamed_on_the_folder(remote):
    class FullDisk(BytesIO):
        def write(self, chunk):
            raise OSError(errno.ENOSPC, "No space left on device")

    remote.put("tarifs.csv", b"A1;10")

    with pytest.raises(OSError, match="No space"):
        backend_of(remote).fetch("tarifs.csv", FullDisk(), max_bytes=100)

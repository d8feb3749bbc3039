"""Moving a whole installation with `hns backup` and `hns restore`."""

import json
import re
import sqlite3
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db.models import FileField

from tests.support import models
from tests.support.folders import S3Folder
from tests.support.installation import Installation
from tests.support.people import NODE, PIPELINE
from tests.support.shop import SECRET_KEY, Shop
from tests.support.tarifs import BROKEN, csv
from tests.support.waiting import eventually

pytestmark = pytest.mark.recovery

PAGES = [f"{NODE}/", f"{NODE}/versions/", f"{NODE}/imports/", f"{PIPELINE}/jobs/1/", f"{PIPELINE}/calls/"]
PAGES += [f"{PIPELINE}/jobs/2/", f"{PIPELINE}/agents/", "connectors/"]
PAGES += ["users/", "keys/", "packages/tarifs/versions/", "folders/"]

# With characters that PostgreSQL cannot hold, as a folder's listing may leave in SQLite.
PREPARATION = """
from apps.core.actors import SYSTEM
from apps.datasets.models import Watch
from apps.llm.services import declare_provider

declare_provider(actor=SYSTEM, name="local", kind="openai", base_url={url!r}, api_key={key!r})
Watch.objects.update(known_files=["tarifs" + chr(0)])
"""


def history(shop):
    responses = [shop.api.get(page) for page in PAGES]
    assert [response.status_code for response in responses] == [200] * len(PAGES)
    return [json.loads(re.sub(r"http://127.0.0.1:\d+", "", response.text)) for response in responses]


def contents(backup):
    """Each table's rows as dicts. Ciphertext is left out, since it is never twice the same."""
    with zipfile.ZipFile(backup) as archive:
        tables = json.loads(archive.read("manifest.json"))["tables"]
        return {
            label: [
                {k: v for k, v in zip(table["columns"], json.loads(line), strict=True) if k != "secrets"}
                for line in archive.read(f"tables/{label}.jsonl").splitlines()
            ]
            for label, table in tables.items()
        }


def rewritten(backup, target, change):
    with zipfile.ZipFile(backup) as archive, zipfile.ZipFile(target, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, change(name, archive.read(name)))
    return target


def is_empty(installation):
    if any(path.is_file() for path in installation.home.glob("files/**/*")):
        return False
    with closing(sqlite3.connect(installation.home / "hns.sqlite3")) as database:
        return not database.execute("select 1 from sqlite_master where name = 'accounts_user'").fetchall()


@pytest.fixture(scope="module")
def model_server():
    with models.ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def original(opened_once, s3_server, model_server, tmp_path_factory):
    """An embedded installation with a past, backed up while it runs."""
    with Installation(tmp_path_factory.mktemp("original")) as installation:
        installation.copy_home_of(opened_once.installation)
        shop, folder = Shop(installation.start(), opened_once.key), S3Folder(s3_server)
        folder.put("tarifs.csv", csv(11))
        shop.watch(folder.kind, folder.settings)
        assert [shop.hand_in(content)["outcome"] for content in (csv(12.5), BROKEN)] == ["imported", "failed"]
        shop.launch()
        installation.run("manage", "shell", "-c", PREPARATION.format(url=model_server.url, key=models.KEY))
        agent = {"name": "Vendeur", "instructions": "Vends.", "mode": "model", "provider": "local", "model": "any"}
        shop.post(f"{PIPELINE}/agents/", json=agent)
        assert shop.launch("Le prix de A1 ?")["answer"] == "It costs **12.50**."
        shop.post("teams/", json={"name": "Dissoute"})
        assert shop.api.delete("teams/Dissoute/").is_success
        answer = shop.ask()
        eventually(lambda: shop.list(f"{PIPELINE}/calls/"))
        backup = installation.folder / "hns.zip"
        assert "keep it private" in installation.run("backup", backup)
        past = history(shop)
    return SimpleNamespace(installation=installation, backup=backup, key=shop.key, answer=answer, history=past)


def test_a_backup_moves_to_postgresql_and_s3_and_back_with_its_answers_history_keys_and_secrets(
    original, new_servers, model_server, tmp_path
):
    assert original.backup.stat().st_mode & 0o777 == 0o600
    with Installation(tmp_path / "servers", **new_servers()) as servers:
        servers.run("restore", original.backup)
        assert "does not hold HNS_SECRET_KEY" in servers.run("backup", tmp_path / "again.zip")
        before, after = contents(original.backup), contents(tmp_path / "again.zip")
        assert after["core.auditentry"].pop()["event"] == "installation.restored"
        assert before["datasets.watch"][0].pop("known_files") == ["tarifs\0"]
        assert after["datasets.watch"][0].pop("known_files") == ["tarifs\N{REPLACEMENT CHARACTER}"]
        drawn_anew = {label: after[label] for label in ("core.revision", "core.partrevision")}
        assert after == before | drawn_anew

        shop = Shop(servers.start(), original.key)
        assert history(shop) == original.history
        assert shop.ask() == original.answer
        assert shop.check() == "unchanged"  # with the folder's secret key
        assert shop.hand_in(csv(13))["version"] == 3
        assert shop.launch("Le prix de A1 ?")["answer"] == "It costs **13.00**."
        assert model_server.requests[-1].authorization == f"Bearer {models.KEY}"
        shop.post("teams/", json={"name": "Nouvelle"})
        assert servers.run("backup", tmp_path / "last.zip")
    assert [team["id"] for team in contents(tmp_path / "last.zip")["accounts.team"]] == ["2"]  # 1 is not given again
    with zipfile.ZipFile(tmp_path / "last.zip") as archive:
        assert not any(SECRET_KEY.encode() in archive.read(name) for name in archive.namelist())

    with Installation(tmp_path / "embedded") as embedded:
        assert "HNS_OLD_SECRET_KEY" in embedded.refusal("restore", tmp_path / "last.zip")
        assert is_empty(embedded)
        embedded.run("restore", tmp_path / "last.zip", HNS_OLD_SECRET_KEY=SECRET_KEY)
        shop = Shop(embedded.start(), original.key)
        assert (shop.price(), shop.check()) == (13, "unchanged")
        assert "Sign in as admin" not in embedded.output


def test_a_restore_marks_the_unfinished_runs_even_of_an_earlier_release_and_tells_the_editors(tmp_path):
    with Installation(tmp_path) as installation:
        installation.run("restore", Path(__file__).parents[1] / "upgrade/0.1.0/backup.zip")
        installation.run("backup", tmp_path / "after.zip")

    after = contents(tmp_path / "after.zip")
    assert len(after["scenarios.restore"]) == 1
    assert after["core.notification"][-1]["event"] == "scenario.run_restored"


def test_a_backup_holds_every_table_and_every_file_of_every_app(original):
    with closing(sqlite3.connect(original.installation.home / "hns.sqlite3")) as database:
        tables = {name for [name] in database.execute("select name from sqlite_master where type = 'table'")}
    installed = {model._meta.label_lower: model for model in apps.get_models(include_auto_created=True)}

    left_out = tables - {installed[label]._meta.db_table for label in contents(original.backup)}

    assert left_out == {"django_migrations", "django_session", "operations_installation", "sqlite_sequence"}
    # Files are found through their StoredFile rows, and through nothing else.
    assert [f for model in installed.values() for f in model._meta.fields if isinstance(f, FileField)] == []


def test_a_backup_made_during_changes_holds_one_instant(embedded, tmp_path):
    shop, done = embedded(), threading.Event()
    shop.installation.start()

    def make_teams():
        for number in range(10_000):
            shop.post("teams/", json={"name": f"Équipe {number}"})
            if done.wait(0.01):
                break

    with ThreadPoolExecutor() as threads:
        making = threads.submit(make_teams)
        try:
            shop.installation.run("backup", tmp_path / "hns.zip")
        finally:
            done.set()
        making.result()

    tables = contents(tmp_path / "hns.zip")
    audited = [entry["subject"] for entry in tables["core.auditentry"] if entry["subject_type"] == "accounts.team"]
    assert audited == [team["name"] for team in tables["accounts.team"]] != []


def test_a_restore_refuses_a_damaged_archive_and_an_installation_in_use(original, tmp_path):
    target, whole = Installation(tmp_path), original.backup.read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    rewritten(original.backup, tmp_path / "altered.zip", lambda name, data: data + b"!" * name.startswith("files/"))
    later = b'"migrations": [["core", "9999_later"],'
    rewritten(original.backup, tmp_path / "later.zip", lambda name, data: data.replace(b'"migrations": [', later))

    assert "is damaged" in target.refusal("restore", "cut.zip")
    assert "is damaged" in target.refusal("restore", "altered.zip")
    assert "later release" in target.refusal("restore", "later.zip")
    assert "no installation to back up" in target.refusal("backup", "nothing.zip")
    assert is_empty(target)

    assert "not empty" in original.installation.refusal("restore", original.backup)
    assert not is_empty(original.installation)


def test_a_backup_that_finds_a_damaged_file_fails_and_keeps_the_previous_backup(original, tmp_path):
    installation, backup = Installation(tmp_path), tmp_path / "hns.zip"
    installation.copy_home_of(original.installation)
    backup.write_bytes(original.backup.read_bytes())
    for path in installation.home.glob("files/*/*"):
        path.write_bytes(b"rotten")

    assert "is damaged" in installation.refusal("backup", backup)
    assert backup.read_bytes() == original.backup.read_bytes()
    assert list(tmp_path.glob("*.partial")) == []

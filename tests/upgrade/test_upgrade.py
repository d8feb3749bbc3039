"""What each release stored opens whole on today's code, and answers as it did. make.py says what that is."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib.metadata import version
from pathlib import Path
from unittest.mock import ANY

import pytest
from django.db import connection

from tests.support import models, tarifs
from tests.support.installation import Installation
from tests.support.scenarios import Hotel
from tests.support.servers import PostgreSQL
from tests.upgrade import company
from tests.upgrade.company import PURCHASES, SALES, Visitor

pytestmark = pytest.mark.recovery

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/record.json"))
ORIGINS = ["installation", "backup"] if connection.vendor == "sqlite" else ["backup on PostgreSQL"]

# By release, the recorded values that differ on purpose today: a pattern of their places, and what they are now.
CHANGED = {
    "0.1.0": {
        "admin GET keys/ *.last_used_at": ANY,  # asking is a use
        "admin GET packages/ body.results.tarifs.is_shared": False,
        "emma GET */nodes/*/ body.hold": "suspicious",
        "hugo GET */nodes/catalogue/ body.hold": "suspicious",
        "hugo GET */nodes/catalogue/ body.problem": ANY,  # reworded
        "emma GET */jobs/[34]/ body.answer": None,  # of a deleted conversation, and from a sub-pipeline
        "emma GET */jobs/[34]/ body.trace.*.arguments": None,
        "emma GET */jobs/[34]/ body.trace.*.result": None,
    },
}
EVERY_WAY_IN = {"key", "session", "access token", "refresh token", "password link"}


@dataclass
class Upgraded:
    release: str
    installation: Installation
    is_restored: bool
    record: dict
    model: models.ModelServer
    hotel: Hotel
    answers: list = None

    def program_of(self, username):
        return Visitor(self.installation, self.record["people"][username]["key"])

    def ways_in(self, username):
        """Those that the release gave this person, and that still work. It spends the refresh token."""
        given, installation = self.record["people"][username], self.installation

        def lists_tools(bearer):
            return Visitor(installation, bearer).mcp("tools/list", {}).status_code == 200

        works = {
            "key": lists_tools(given["key"]),
            "session": Visitor(installation).with_session(given["session"]).is_signed_in,
            "access token": lists_tools(given["access_token"]),
            "password link": Visitor(installation).can_choose_a_password(given["password_link"]),
        }
        form = {"grant_type": "refresh_token", "client_id": given["client_id"], "refresh_token": given["refresh_token"]}
        works["refresh token"] = lists_tools(Visitor(installation).token(**form).get("access_token"))
        return {way for way in works if works[way]}


@pytest.fixture(
    scope="module",
    params=[(release, origin) for release in RELEASES for origin in ORIGINS],
    ids=lambda param: f"{param[0].name} {param[1]}",
)
def upgraded(request, tmp_path_factory):
    """Served by today's code. The tests share it, in any order."""
    release, origin = request.param
    servers = {}
    if origin == "backup on PostgreSQL":
        servers["HNS_DATABASE_URL"] = request.getfixturevalue("postgresql").new_database()
    installation = company.installation_in(tmp_path_factory.mktemp("upgraded"), **servers)
    with models.ModelServer() as model, Hotel() as hotel, installation:
        written = (release / "record.json").read_text()
        made = json.loads(written)
        readdress = readdressing({made["model_url"]: model.url, made["hotel_url"]: hotel.url})
        if origin == "installation":
            unpack(release / "installation.zip", installation.home, readdress)
        else:
            restore(release / "backup.zip", installation, readdress)
        company.put_in_folder(installation, tarifs.csv(20))
        record = json.loads(readdress(written))
        opened = Upgraded(release.name, installation.start(), origin != "installation", record, model, hotel)
        # Now, before any test changes something.
        opened.answers = [opened.program_of(question["as"]).ask(question) for question in record["questions"]]
        yield opened


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        yield server


def readdressing(addresses):
    """The stand-ins listen on other ports than when the archives were made. Nothing else in these is touched."""
    pattern = re.compile("|".join(map(re.escape, addresses)))
    return lambda text: pattern.sub(lambda found: addresses[found[0]], text)


def unpack(archive_path, home, readdress):
    with zipfile.ZipFile(archive_path) as archive:
        archive.extractall(home)
    with closing(sqlite3.connect(home / "hns.sqlite3")) as database, database:
        database.create_function("readdress", 1, readdress)
        database.execute("update llm_provider set base_url = readdress(base_url)")
        database.execute("update connectors_connection set url = readdress(url)")


def restore(backup, installation, readdress):
    copy = installation.folder / "backup.zip"
    with zipfile.ZipFile(backup) as archive, zipfile.ZipFile(copy, "w") as target:
        for name in archive.namelist():
            content = archive.read(name)
            has_addresses = name in ("tables/llm.provider.jsonl", "tables/connectors.connection.jsonl")
            target.writestr(name, readdress(content.decode()) if has_addresses else content)
    installation.run("restore", copy)


def compared(recorded, given, place):
    """Each recorded value as (place, recorded, given). Fields that were added since are not looked at."""
    if place.endswith(".text"):  # MCP's copy of a result object
        with suppress(ValueError, TypeError):
            recorded, given = json.loads(recorded), json.loads(given)
    if isinstance(recorded, dict) and isinstance(given, dict):
        for name, value in recorded.items():
            yield from compared(value, given.get(name, "(absent)"), f"{place}.{name}")
    elif recorded and isinstance(recorded, list) and isinstance(given, list) and len(recorded) == len(given):
        for index, (old, new) in enumerate(zip(recorded, given, strict=True)):
            yield from compared(old, new, f"{place}.{name_of(old, index)}")
    else:
        yield place, recorded, given


def name_of(item, index):
    """What stands for a list's item in a place."""
    fields = item if isinstance(item, dict) else {}
    names = [fields.get(field) for field in ("id", "number", "slug", "username", "name")]
    return next((name for name in names if name not in (None, "")), index)


def test_it_gives_the_answers_that_the_release_gave(upgraded):
    changed, expected, given = CHANGED.get(upgraded.release, {}), {}, {}
    for question, answer in zip(upgraded.record["questions"], upgraded.answers, strict=True):
        for part, recorded in question["answer"].items():
            for place, old, new in compared(recorded, answer[part], f"{question['as']} {question['request']} {part}"):
                expected[place] = next((now for pattern, now in changed.items() if fnmatchcase(place, pattern)), old)
                given[place] = new

    assert {place: (expected[place], given[place]) for place in given if expected[place] != given[place]} == {}
    assert [pattern for pattern in changed if not any(fnmatchcase(place, pattern) for place in given)] == []


def test_people_come_in_as_before(upgraded):
    left_behind = {"session", "password link"} if upgraded.is_restored else set()
    assert upgraded.ways_in("marc") == EVERY_WAY_IN - left_behind
    assert Visitor(upgraded.installation).sign_in("emma").is_signed_in
    assert Visitor(upgraded.installation).sign_in("lea").is_signed_in
    assert "Sign in as admin" not in upgraded.installation.output


def test_a_deactivated_user_stays_out(upgraded):
    assert upgraded.ways_in("paul") == set()
    assert not Visitor(upgraded.installation).sign_in("paul").is_signed_in

    upgraded.program_of("admin").patch("users/paul/", is_active=True)
    assert upgraded.ways_in("paul") == set()


def test_a_stored_packages_workbook_is_not_for_another_pipelines_editor(upgraded):
    file = f"/api/{PURCHASES}/nodes/catalogue/versions/0/file/"
    assert upgraded.program_of("hugo").http.get(file).status_code == 403


def test_old_versions_become_current_and_next_months_file_is_imported(upgraded):
    emma, marc, node = upgraded.program_of("emma"), upgraded.program_of("marc"), f"{SALES}/nodes/tarifs"

    for number, price in [(0, "10.00"), (1, "11.00"), (3, "12.50"), (4, "13.00")]:  # older code built version 1
        emma.post(f"{node}/versions/{number}/make-current/")
        assert marc.call("price", sku="A1")["result"] == {"total": price}

    assert marc.upload(f"{node}/imports/", "tarifs.csv", tarifs.csv(11))["outcome"] == "duplicate"
    assert marc.upload(f"{node}/imports/", "tarifs.csv", tarifs.csv(14))["outcome"] == "imported"
    assert marc.call("price", sku="A1")["result"] == {"total": "14.00"}


def test_the_held_version_can_be_made_current(upgraded):
    hugo = upgraded.program_of("hugo")
    hugo.post(f"{PURCHASES}/nodes/tarifs/versions/1/make-current/")
    assert hugo.call("price", PURCHASES, sku="A1")["result"] == {"total": "9.00"}


def test_the_generated_package_imports_next_months_workbook(upgraded):
    emma = upgraded.program_of("emma")
    assert emma.upload(f"{SALES}/nodes/catalogue/imports/", "catalogue.xlsx", company.catalogue(52.5))["version"] == 1
    chair = emma.call("get_meubles", reference="M1")["result"]
    assert chair == {"reference": "M1", "designation": "Chaise", "prix_ht": "52.5"}


def test_the_folder_is_still_followed(upgraded):
    emma, check = upgraded.program_of("emma"), f"{SALES}/nodes/depot/check/"
    assert emma.post(check)["outcome"] == "unchanged"

    company.put_in_folder(upgraded.installation, tarifs.csv(21))
    emma.post(check)  # unless the scheduler's own check comes first

    answer = emma.call("depot_price", sku="A1")
    assert (answer["result"], answer["data"]["version"]) == ({"total": "21.00"}, 2)


def test_the_webhook_gets_its_secrets_and_the_argument_that_a_key_binds(upgraded):
    upgraded.program_of("portal").call("notify", text="Bonjour")

    [request] = [request for request in upgraded.hotel.received if request.path == "/notify"]
    assert request.json["arguments"] == {"text": "Bonjour", "tenant": company.TENANT, "customer": "C-1"}
    assert request.headers["Authorization"] == f"Bearer {company.CRM_TOKEN}"
    assert request.is_signed_with()


def test_the_agent_goes_on_with_its_conversation(upgraded):
    marc = upgraded.program_of("marc")
    [conversation] = marc.get(f"{SALES}/conversations/")["results"]
    upgraded.model.script(models.calls("price", sku="C3"), lambda asked: models.says(asked.results[-1]["result"]))

    job = marc.post(f"{SALES}/jobs/", message="Et celui de C3 ?", conversation=conversation["id"])

    assert job["answer"] == '{"total": "7.00"}'
    asked = upgraded.model.requests[-1]
    assert asked.authorization == f"Bearer {models.KEY}"
    assert "Vends." in asked.instructions
    assert "It costs **5.00**." in [message["content"] for message in asked.body["messages"]]


def test_the_waiting_run_is_approved_and_ends(upgraded):
    emma = upgraded.program_of("emma")
    [review] = emma.get(f"{SALES}/reviews/")["results"]

    run = emma.post(f"{SALES}/reviews/{review['id']}/approve/", sha256=review["sha256"])

    assert run["status"] == "succeeded"
    assert upgraded.hotel.made == [{"guest": "Ada", "total": "13.00"}]
    assert "mail" in upgraded.hotel.asked


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_todays_code_backs_up_an_installation_that_it_has_not_migrated_yet(release, tmp_path):
    installation = Installation(tmp_path)
    unpack(release / "installation.zip", installation.home, readdress=str)

    installation.run("backup", tmp_path / "backup.zip")

    then, now = (
        json.loads(zipfile.Path(folder / "backup.zip", "manifest.json").read_bytes()) for folder in (release, tmp_path)
    )
    assert (then["release"], now["release"]) == (release.name, version("hns"))
    assert (now["migrations"], now["tables"]) == (then["migrations"], then["tables"])
    assert sorted(now["files"]) == sorted(then["files"])

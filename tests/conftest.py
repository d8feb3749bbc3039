"""The cast and the stage that most tests share: the pipeline `ventes`, and its node `tarifs`, where A1 costs 10."""

import copy
import dataclasses
import gc
import io
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import translation

from apps.accounts.services import create_team
from apps.core import loop
from apps.core.actors import SYSTEM
from apps.datasets import freshness
from apps.datasets.nodes import create_node
from apps.packages.models import Package
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from apps.pipelines.services import create_pipeline
from tests.support import database, tarifs
from tests.support.browser import Chromium
from tests.support.people import NODE, Person
from tests.support.site import Workers, web_server


def pytest_itemcollected(item):
    if database.matters_to(item):
        item.add_marker("postgresql")
    if "chromium" in item.fixturenames and not item.get_closest_marker("conformance"):
        item.add_marker("recovery")  # a browser costs seconds a page, which `make test` cannot afford


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no process is left to finish alone."""
    items.sort(key=lambda item: "world" not in item.fixturenames)


def pytest_collection_finish():
    """What is loaded by now stays, and each full garbage collection would go through it."""
    gc.freeze()


def pytest_sessionfinish():
    """Spare the last garbage collections: pytest-xdist interrupts a process that takes five seconds to leave."""
    gc.freeze()


@pytest.fixture(autouse=True)
def clean_slate():
    translation.deactivate()  # Django's test client leaves the language of its last request active
    cache.clear()  # it holds the rate limits, and the result of the sandbox's self-test


@pytest.fixture
def transactional_db(django_db_setup, django_db_blocker):
    """In place of pytest-django's, whose flush takes longer than many a test."""
    with django_db_blocker.unblock():
        yield
        database.reset()


@pytest.fixture(scope="session")
def running_workers(django_db_setup):
    workers = Workers()
    yield workers
    workers.stop()


@pytest.fixture
def workers(running_workers, transactional_db):
    running_workers.resume()
    yield running_workers
    # A message that is still on its way must not start work while the database is emptied.
    running_workers.pause()
    loop.run(loop.close())


@pytest.fixture(scope="session")
def running_server(django_db_setup):
    with web_server() as address:
        yield address


@pytest.fixture
def server(running_server, workers, settings):
    """The address of a web server on this test's database."""
    settings.HNS_PUBLIC_URL = running_server
    return running_server


@pytest.fixture
def sales(workers):
    return create_team(actor=SYSTEM, name="Ventes")


@pytest.fixture
def admin(workers):
    return Person("admin", is_superuser=True)


@pytest.fixture
def editor(workers):
    return Person("editor", email="editor@example.com")


@pytest.fixture
def writer(sales):
    return Person("writer", teams=[sales])


@pytest.fixture
def member(sales):
    return Person("member", teams=[sales])


@pytest.fixture
def outsider(workers):
    return Person("outsider")


@pytest.fixture
def pipeline(sales, editor):
    return create_pipeline(actor=SYSTEM, slug="ventes", name="Ventes", teams=[sales], editors=[editor.user])


@pytest.fixture(scope="session")
def inspected():
    """The rows that each zip's upload made, so that the suite inspects it once. Stored files outlive a test."""
    return {}


@pytest.fixture
def release(workers, inspected):
    """Upload, share and approve `tarifs.package(...)`. Rebuilds are queued, not awaited."""

    def release(*arguments, approve=True, **options):
        content = tarifs.package(*arguments, **options)
        if content in inspected:
            version = _insert(*copy.deepcopy(inspected[content]))
        else:
            version, _ = upload_package(actor=SYSTEM, content=io.BytesIO(content))
            initial = getattr(version, "initial", None)
            stored = [version.archive, *([initial.file, initial.data] if initial else [])]
            inspected[content] = copy.deepcopy((version, initial, stored, list(version.files.all())))
        if version.package.versions.count() == 1:
            version.package.is_shared = True
            version.package.save()
        if approve:
            approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
        return version

    return release


def _insert(version, initial, stored, own_files):
    for file in stored:
        file.save()
    version.pk, version.package = None, Package.objects.get_or_create(name=version.package.name)[0]
    version.save()
    for part in filter(None, [initial, *own_files]):
        part.pk, part.version = None, version
        part.save()
    return version


@pytest.fixture
def node(pipeline, release, writer):
    return create_node(
        actor=SYSTEM, pipeline=pipeline, package=release().package, slug="tarifs", writer_users=[writer.user]
    )


@pytest.fixture
def purchases(node, member, admin):
    """The member's second pipeline, `achats`, which she has through the team Achats. A1 costs 6 there."""
    team = create_team(actor=SYSTEM, name="Achats", members=[member.user])
    purchases = create_pipeline(actor=SYSTEM, slug="achats", name="Achats", teams=[team])
    create_node(actor=SYSTEM, pipeline=purchases, package=node.package, slug="tarifs")
    admin.hand_in(tarifs.csv(6), node="pipelines/achats/nodes/tarifs")
    return purchases


@pytest.fixture(scope="session")
def chromium():
    with Chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(server, chromium):
    """Open a path in a new window, signed in as `person` if one is given. A script error fails the test."""
    errors = []

    def visit(path, person=None, *, locale="en-GB", **options):
        window = browser.new_context(base_url=server, locale=locale, **options)
        window.set_default_timeout(120_000)  # the first page loads the whole site, perhaps on a busy machine
        if person:
            window.add_cookies(
                [{"name": c.key, "value": c.value, "url": server} for c in person.pages.cookies.values()]
            )
        page = window.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(path)
        return page

    with chromium.lend() as browser:
        yield visit
    assert errors == []


@pytest.fixture
def patient_calls(monkeypatch):
    """On a busy machine, a call would take a slow check for a silent folder, and answer from the old data."""
    monkeypatch.setattr(freshness, "FOLDER_WAIT", timedelta(minutes=1))
    monkeypatch.setattr(freshness, "IMPORT_WAIT_SECONDS", 120)


@pytest.fixture
def watch(node, admin, editor, patient_calls):
    """Make the node watch tarifs.csv in a folder of tests/support/folders.py. Every call then checks it first."""

    def watch(folder, **options):
        declared = admin.post(
            "folders/", name="partage", kind=folder.kind, settings=folder.settings, pipelines=["ventes"]
        )
        assert declared.status_code == 201, declared.json()
        options = {"folder": "partage", "source_file": "tarifs.csv", "max_age_seconds": 0, **options}
        assert editor.patch(f"{NODE}/", **options).status_code == 200
        return folder

    return watch


@pytest.fixture
def limit(settings):
    """Lower some of the sandbox's limits, by name."""

    def limit(**values):
        limits = dataclasses.replace(settings.HNS_SANDBOX.limits, **values)
        settings.HNS_SANDBOX = dataclasses.replace(settings.HNS_SANDBOX, limits=limits)

    return limit

"""An installation with one of everything. The table is the modules of `tables/`: each has ROUTES, and may `arrange`."""

import pkgutil
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from django.test import Client
from rest_framework.test import APIClient

from apps.core.actors import SYSTEM
from apps.pipelines.services import create_pipeline
from tests.support.people import Person
from tests.support.tarifs import BROKEN, csv

TABLES = {
    module.name: import_module(f"tests.roles.tables.{module.name}")
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("tables"))])
}


@pytest.fixture
def world(server, node, admin, editor, writer, member, outsider, sales, settings, tmp_path):
    other_editor = Person("other_editor")
    create_pipeline(actor=SYSTEM, slug="achats", name="Achats", editors=[other_editor.user])
    editor.hand_in(csv(12))
    editor.hand_in(BROKEN)
    node.refresh_from_db()
    people = {person.user.username: person for person in (admin, editor, writer, member, other_editor, outsider)}
    world = SimpleNamespace(**people, anonymous=None, server=server, settings=settings, tmp_path=tmp_path)
    world.team, world.pipeline, world.node = sales, node.pipeline, node
    world.package, world.package_version, world.version = node.package, node.package_version, node.current
    world.failed_import = node.imports.first()
    for table in TABLES.values():
        getattr(table, "arrange", lambda world: None)(world)
    # Shared by thousands of requests: a new client would load the middleware and list the static files each time.
    world.page_client, world.api_client = Client(), APIClient()
    with httpx2.Client(base_url=server, trust_env=False, timeout=60) as world.mcp_client:
        yield world

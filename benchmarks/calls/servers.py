"""HNS and its peers, each started on loopback with the same catalogue."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import httpx2

from apps.sandbox import archive
from apps.sandbox.config import Limits
from benchmarks.calls import catalogue
from tests.support.installation import Installation
from tests.support.programs import free_port
from tests.support.waiting import eventually

HERE = Path(__file__).parent
DECLARED = HERE / "declared"
TOOLBOX = os.environ.get("TOOLBOX") or shutil.which("toolbox")


@dataclass
class Server:
    port: int
    callers: list[tuple[str, str]]  # a path, and a key for it
    product_in: Callable[[Any], dict[str, Any]]
    tool: str = "product"


def checked(response: httpx2.Response) -> Any:
    assert response.is_success, response.text
    return response.json()


@contextmanager
def administer(installation: Installation) -> Iterator[httpx2.Client]:
    with installation.api(installation.run("key", "admin").strip()) as api:
        yield api


def install_package(api: httpx2.Client, folder: Path = HERE / "package") -> None:
    version = checked(api.post("packages/", files={"file": ("package.zip", archive.pack(folder, Limits()))}))
    path = f"packages/{version['name']}/versions/{version['version']}/approve/"
    checked(api.post(path, json={"sha256": version["sha256"]}))


def add_pipeline(api: httpx2.Client, slug: str, package: str = "catalogue") -> None:
    checked(api.post("teams/", json={"name": slug}))
    checked(api.post("pipelines/", json={"slug": slug, "name": slug, "teams": [slug]}))
    checked(api.post(f"pipelines/{slug}/nodes/", json={"slug": "catalogue", "package": package}))


def import_catalogue(api: httpx2.Client, slug: str, content: bytes) -> int:
    path = f"pipelines/{slug}/nodes/catalogue/imports/?wait=120"
    outcome = checked(api.post(path, files={"file": ("catalogue.csv", content)}))
    assert outcome["outcome"] == "imported", outcome
    return outcome["version"]


def add_member(api: httpx2.Client, username: str, teams: list[str]) -> str:
    checked(api.post("users/", json={"username": username, "teams": teams}))
    return checked(api.post("keys/", json={"user": username}))["key"]


def populate(installation: Installation, *, pipelines: int = 1, users: int = 1) -> Server:
    """Each pipeline has its own team and its own copy of the data. Every user is in the first team too."""
    slugs, content = [f"shop-{number}" for number in range(pipelines)], catalogue.as_csv()
    with administer(installation) as api:
        install_package(api)
        for slug in slugs:
            add_pipeline(api, slug)
            import_catalogue(api, slug, content)
        own = [slugs[number % pipelines] for number in range(users)]
        callers = [(f"/mcp/{slug}", add_member(api, f"user-{n}", [*{slug, slugs[0]}])) for n, slug in enumerate(own)]
    return Server(installation.port, callers, result_in)


def result_in(result: Any) -> dict[str, Any]:
    return result["structuredContent"]["result"]


def with_declared_table(installation: Installation) -> Server:
    """The same catalogue, with no Python: its tool is `get_products`, which also cites its row."""
    with administer(installation) as api:
        install_package(api, DECLARED)
        add_pipeline(api, "declared", DECLARED.name)
        import_catalogue(api, "declared", catalogue.as_csv())
        key = add_member(api, "declared", ["declared"])
    return Server(installation.port, [("/mcp/declared", key)], result_in, tool="get_products")


def at_both_addresses(installation: Installation, pipelines: int) -> tuple[Server, Server]:
    """A member of all the pipelines calls the same tool: at its pipeline's address, and at the common one."""
    slugs = [f"shop-{number}" for number in range(pipelines)]
    own = populate(installation)
    with administer(installation) as api:
        for slug in slugs[1:]:
            add_pipeline(api, slug)
        key = add_member(api, "everywhere", slugs)
    common = replace(own, callers=[("/mcp", key)], tool="shop-0__product")
    return replace(own, callers=[("/mcp/shop-0", key)]), common


def write_database(path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("create table products (sku text primary key, name text, price real)")
        rows = (catalogue.product(number) for number in range(catalogue.ROWS))
        db.executemany("insert into products values (?, ?, ?)", ((sku, name, float(p)) for sku, name, p in rows))


@contextmanager
def sdk_server(database: Path) -> Iterator[Server]:
    port = free_port()
    with _listening([sys.executable, HERE / "sdk_server.py", database, str(port)], port):
        yield Server(port, [("/mcp", "")], lambda result: result["structuredContent"])


@contextmanager
def toolbox(database: Path) -> Iterator[Server]:
    tool = {
        "kind": "sqlite-sql",
        "source": "catalogue",
        "description": "The name and price of one product.",
        "parameters": [{"name": "sku", "type": "string", "description": "Its reference."}],
        "statement": "select sku, name, price from products where sku = ?",
    }
    config = {"sources": {"catalogue": {"kind": "sqlite", "database": str(database)}}, "tools": {"product": tool}}
    (path := database.with_name("toolbox.yaml")).write_text(json.dumps(config))
    port = free_port()
    options = ["--port", str(port), "--log-level", "error", "--disable-reload", "--disable-version-check"]
    with _listening([TOOLBOX, "--config", path, *options], port):
        yield Server(port, [("/mcp", "")], lambda result: json.loads(result["content"][0]["text"]))


@contextmanager
def _listening(command: list[Any], port: int) -> Iterator[None]:
    def accepts() -> bool:
        assert process.poll() is None, f"{command[0]} has stopped."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            eventually(accepts)
            yield
        finally:
            process.terminate()

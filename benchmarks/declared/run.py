"""Times declared tables and computed tools on 200,000 rows, and checks every answer.

    python -m benchmarks.declared.run [--only queries calls behind import] [--rounds 5]

Exits with 1 if a target is missed. `import` needs `pip install -e .[bench]`.
"""

import argparse
import asyncio
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from decimal import Decimal
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any

import uvloop

from apps.sandbox import archive
from apps.sandbox.caller import Caller
from apps.sandbox.config import Config, Limits
from apps.sandbox.operations import Source, run_import
from benchmarks.calls import load, servers, starts
from benchmarks.calls.measures import report
from benchmarks.calls.run import measure
from benchmarks.imports import files
from benchmarks.imports import run as imports
from hns.text import fold
from tests.support.installation import Installation

PACKAGE = Path(__file__).parent / "package"
ROWS = 200_000
SUPPLIER, CITY, PRICE = 3, 4, 8


def seconds(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def sums(rows: list[tuple]) -> dict[str, Decimal]:
    by_supplier: dict[str, Decimal] = defaultdict(Decimal)
    for row in rows:
        by_supplier[row[SUPPLIER]] += Decimal(str(row[PRICE]))
    return by_supplier


def time_queries(folder: Path, rows: list[tuple], rounds: int) -> bool:
    """Through the sandbox, against SQLite in this process on the same file."""
    config, package, data = Config(home=folder / "home", limits=Limits()), folder / "package.zip", folder / "data"
    package.write_bytes(archive.pack(PACKAGE, config.limits))
    run_import(config, package, sources={"": Source(imports.table(folder, ROWS, "csv"), "sales.csv")}, data=data)
    words = [set(fold(" ".join(row[:6])).split()) for row in rows]
    found = [row[0] for row, held in zip(rows, words, strict=True) if "12345" in held]
    three = sums([row for row, held in zip(rows, words, strict=True) if {"farine", "lyon", "kg"} <= held])
    grouped = {"of": "price", "group_by": "supplier", "page_size": 500}
    select = "select supplier, count(*), sum(price), min(price), max(price) from sales {} group by supplier"
    like = "where (label like '%farine%' or family like '%farine%') and city like '%lyon%' and unit like '%kg%'"
    scan = "select * from sales where label like '%12345%'"
    cases = [
        ("A selective search ÷ a LIKE scan", "search_sales", {"text": "12345"}, found, scan, 1.5),
        ("A grouped total ÷ SQLite's", "total_sales", grouped, sums(rows), select.format(""), 4),
        (
            "The same over three words",
            "total_sales",
            grouped | {"text": "farine lyon kg"},
            three,
            select.format(like),
            4,
        ),
    ]
    verdicts = []
    with Caller(config, package, data) as caller, closing(sqlite3.connect(data)) as db:
        for what, tool, arguments, expected, sql, most in cases:
            result = caller.call(tool, arguments).result
            if "groups" in result:
                assert {group["group"]: Decimal(group["sum"]) for group in result["groups"]} == expected
            else:
                assert [row["reference"] for row in result["rows"]] == expected
            ours = [seconds(lambda: caller.call(tool, arguments)) for _ in range(rounds)]  # noqa: B023
            theirs = [seconds(lambda: db.execute(sql).fetchall()) for _ in range(rounds)]  # noqa: B023
            what += f" ({min(ours) * 1000:.0f} and {min(theirs) * 1000:.0f} ms)"
            verdicts.append(report(what, [a / b for a, b in zip(ours, theirs, strict=True)], most, at_most=True))
    return all(verdicts)


def declarations() -> dict[str, str]:
    """By package. A member of `restricted` gets one city, without its costs."""
    whole = (PACKAGE / "hns.toml").read_text()
    restricted = whole.partition("[tools.")[0].replace('"Coût",', '"Coût", only_for = "buying",')
    return {
        "open": whole,
        "restricted": restricted.replace("[tables.sales.", '[tables.sales]\nrows_of = "city"\n[tables.sales.'),
    }


def serve(api: Any, slug: str, folder: Path, content: bytes) -> str:
    """A pipeline with this package and this file, and the key of a member."""
    folder.mkdir()
    declaration = declarations()[slug].replace('"sales"\nversion', f'"{slug}"\nversion')
    (folder / "hns.toml").write_text(declaration)
    version = servers.checked(api.post("packages/", files={"file": ("package.zip", archive.pack(folder, Limits()))}))
    servers.checked(api.post(f"packages/{slug}/versions/1.0.0/approve/", json={"sha256": version["sha256"]}))
    servers.checked(api.post("teams/", json={"name": slug}))
    servers.checked(api.post("pipelines/", json={"slug": slug, "name": slug, "teams": [slug]}))
    servers.checked(api.post(f"pipelines/{slug}/nodes/", json={"slug": "catalogue", "package": slug}))
    servers.import_catalogue(api, slug, content)
    return servers.add_member(api, "lyon" if slug == "restricted" else slug, [slug])


def rate(port: int, requests: list[tuple[Any, bytes]], duration: float) -> float:
    """Each request comes with fields that its result must have."""
    replies: list[tuple[Any, load.Reply]] = []
    asking = load.keep_asking(
        port, cycle(requests), lambda *pair: replies.append(pair), connections=16, seconds=duration
    )
    elapsed = seconds(lambda: uvloop.run(asking))
    for (field, amount), reply in replies:
        answer = reply.result["structuredContent"]
        assert Decimal(answer["result"][field]) == amount, reply
        assert answer["data"]["sources"], reply
    return len(replies) / elapsed


def time_calls(folder: Path, rows: list[tuple], rounds: int) -> bool:
    cheapest: dict[str, float] = {}
    for row in rows:
        cheapest[row[SUPPLIER]] = min(row[PRICE], cheapest.get(row[SUPPLIER], row[PRICE]))
    asked = Random(1).sample([row for row in rows if row[CITY] == "Lyon"], 5000)
    prices = [("price", Decimal(str(row[PRICE]))) for row in asked]
    savings = [("saving", Decimal(str(row[PRICE])) - Decimal(str(cheapest[row[SUPPLIER]]))) for row in asked]
    servers.write_database(database := folder / "catalogue.sqlite3")
    with Installation(folder / "served") as installation, servers.sdk_server(database) as sdk:
        port, csv = installation.start().port, imports.table(folder, ROWS, "csv")
        with servers.administer(installation) as api:
            keys = {slug: serve(api, slug, folder / slug, csv.read_bytes()) for slug in declarations()}
        requests = [
            [
                (right, load.tool_call(port, f"/mcp/{slug}", keys[slug], tool, {"reference": row[0]}))
                for row, right in zip(asked, expected, strict=True)
            ]
            for slug, tool, expected in [
                ("open", "get_sales", prices),
                ("open", "saving", savings),
                ("restricted", "get_sales", prices),
            ]
        ]
        turns = [
            [*(rate(port, each, 2) for each in requests), measure(sdk, load.MODERN, connections=16, seconds=2)[0]]
            for _ in range(rounds + 1)
        ][1:]
    get, computed, restricted, peer = zip(*turns, strict=True)
    report("get_, calls a second", list(get))
    ratios = [
        ("get_ of 12 columns ÷ the SDK server's 3", get, peer, None),
        ("Three lookups ÷ get_", computed, get, 0.5),
        ("get_ with audiences ÷ without", restricted, get, 0.8),
    ]
    verdicts = [report(what, [a / b for a, b in zip(ours, of, strict=True)], least) for what, ours, of, least in ratios]
    return all(verdicts)


def time_behind(folder: Path, rows: list[tuple], rounds: int) -> bool:
    """Each round starts the server again, so that the first `get_` finds no worker to spare."""
    expected, asked = sums(rows), Random(1).sample(rows, 20)

    async def ask() -> list[float]:
        grouped = {"of": "price", "group_by": "supplier", "page_size": 500}
        total = load.tool_call(port, "/mcp/open", key, "total_sales", grouped)
        totals = [asyncio.create_task(load.ask_once(port, total)) for _ in range(16)]
        await asyncio.sleep(1)
        waits = []
        for row in asked:
            reply = await load.ask_once(
                port, load.tool_call(port, "/mcp/open", key, "get_sales", {"reference": row[0]})
            )
            assert Decimal(servers.result_in(reply.result)["price"]) == Decimal(str(row[PRICE])), reply
            waits.append(reply.seconds)
        assert not all(each.done() for each in totals), "The totals were too quick to wait behind."
        for reply in await asyncio.gather(*totals):
            assert {g["group"]: Decimal(g["sum"]) for g in servers.result_in(reply.result)["groups"]} == expected
        return waits

    with Installation(folder / "behind") as installation:
        port, turns = installation.start().port, []
        with servers.administer(installation) as api:
            key = serve(api, "open", folder / "behind" / "open", imports.table(folder, ROWS, "csv").read_bytes())
        for _ in range(rounds):
            starts.restart(installation)
            turns.append(uvloop.run(ask()))
    report("A get_ behind 16 grouped totals of its node, in ms", [1000 * wait for waits in turns for wait in waits])
    return report("The slowest of each round, in seconds", list(map(max, turns)), 0.2, at_most=True)


def time_import(folder: Path, rows: list[tuple], rounds: int) -> bool:
    path = imports.table(folder, len(rows), "xlsx")
    command = [imports.HNS, "call", PACKAGE, "total_sales", "--file", path]
    turns = [
        (imports.measure(command, ROWS), imports.import_with_pandas("read_excel(path, engine='openpyxl')", path, ROWS))
        for _ in range(min(rounds, 3))
    ]
    print(f"  Importing an xlsx, with its indexes: {min(ours for ours, _theirs in turns)}")
    return report("pandas ÷ HNS", [theirs.seconds / ours.seconds for ours, theirs in turns], 5)


def main() -> None:
    parts = {"queries": time_queries, "calls": time_calls, "behind": time_behind, "import": time_import}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    _headers, *rows = files.rows(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [parts[name](Path(folder), rows, options.rounds) for name in options.only]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()

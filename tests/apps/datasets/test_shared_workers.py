import io

import pytest

from apps.core import loop
from apps.core.actors import SYSTEM
from apps.datasets import tool_source
from apps.datasets.nodes import create_node
from apps.packages.services import approve_version
from apps.packages.uploads import upload_package
from tests.support.declared import manifest_of
from tests.support.people import PIPELINE
from tests.support.tarifs import zipped

DECLARATION = manifest_of('[tables.prices]\ncolumns = { sku = { key = true }, price = { type = "integer" } }')


async def count_workers():
    return len(tool_source._pool.get()._places._places)


@pytest.mark.parametrize(("code", "count"), [({}, 1), ({"package.py": ""}, 2)])
def test_two_nodes_share_a_worker_unless_their_package_has_any_python(pipeline, admin, code, count):
    version, _ = upload_package(actor=SYSTEM, content=io.BytesIO(zipped({"hns.toml": DECLARATION, **code})))
    approve_version(actor=SYSTEM, version=version, sha256=version.sha256)
    prices = {"north": 1, "south": 2}
    for slug, price in prices.items():
        create_node(actor=SYSTEM, pipeline=pipeline, package=version.package, slug=slug, prefix=slug)
        admin.hand_in(f"sku;price\nA1;{price}\n".encode(), node=f"{PIPELINE}/nodes/{slug}")

    assert {slug: admin.call(f"{slug}_get_prices", sku="A1").json()["result"]["price"] for slug in prices} == prices
    assert loop.run(count_workers()) == count

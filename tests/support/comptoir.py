"""A declared package whose costs are for buyers, and whose rows each belong to a salesperson."""

import io

from apps.core import files
from apps.core.actors import SYSTEM
from apps.datasets.nodes import approve_and_place
from apps.packages.uploads import Sample, upload_package
from tests.support.tarifs import zipped

MANIFEST = """
name = "comptoir"
version = "1.0.0"
language = "en"
accepts = ["tarifs*.csv"]

[tables.goods]
rows_of = "seller"
all_rows_for = "buying"

[tables.goods.columns]
sku = { key = true }
seller = {}
price = { type = "number" }
cost = { header = "Coût", type = "number", only_for = "buying" }

[tools.margin]
parameters = { sku = {} }
steps = [{ name = "good", find = "goods", where = { sku = "= sku" } }]
returns = { margin = "good.price - good.cost" }
"""


def csv(cost="6,54321"):
    rows = f"A1;Member;10;{cost}\nB2;LM;20;7\nC3;member@example.com;30;8\nD4;Ventes;40;9\nE5;writer;50;9\n"
    return f"Sku;Seller;Price;Coût\n{rows}".encode()


def place(pipeline, slug="tarifs", code=None, manifest=MANIFEST):
    content = zipped({"hns.toml": manifest} | ({"package.py": code} if code else {}))
    sample = Sample(files.store(io.BytesIO(csv())), "tarifs.csv")
    version = upload_package(actor=SYSTEM, content=io.BytesIO(content), samples=[sample])[0]
    return approve_and_place(actor=SYSTEM, version=version, sha256=version.sha256, pipeline=pipeline, slug=slug)

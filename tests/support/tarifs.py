"""A small package, and files for it."""

import io
import zipfile

from openpyxl import Workbook

SOURCE = '''
from decimal import Decimal
from typing import Annotated

import hns


class Product(hns.Row):
    sku: Annotated[str, hns.Column("Référence", key=True)]
    price: Annotated[Decimal, hns.Column("Prix HT")]
    stock: Annotated[int | None, hns.Column("Stock")] = None


@hns.step
def load_products(file: hns.File, db: hns.Database) -> dict:
    print("reading", file.name)
    count = db.load("products", file.table(Product))
    if count == 0:
        raise hns.Error("The file lists no product.")
    return {"products": count}


@hns.tool
def price(db: hns.Database, sku: str, quantity: int = 1) -> dict:
    """Exact price, before tax, of a quantity of one product."""
    product = db.one("select price from products where sku = ?", sku)
    if product is None:
        raise hns.Error(f"No product has the reference {sku}.")
    return {"total": hns.round(product["price"] * quantity * FACTOR, 2)}


@hns.tool
def references(db: hns.Database) -> list:
    """Every product's reference."""
    return [row["sku"] for row in db.query("select sku from products order by sku")]
'''

# For `extra`: a version that cannot import a file in which A1 costs 13.
SUPERSTITIOUS = """
@hns.step
def refuse_thirteen(file: hns.File, db: hns.Database) -> None:
    if db.one("select price from products where sku = 'A1'")["price"] == 13:
        raise hns.Error("Thirteen is unlucky.")
"""


def package(version="1.0.0", *, name="tarifs", factor=1, initial=10, extra="", source=SOURCE):
    """The zip. Its `price` tool multiplies by `factor`, and `initial` is its initial file, or what A1 costs there."""
    manifest = f'name = "{name}"\nversion = "{version}"\ninstructions = "Quote only prices that a tool returned."\n'
    manifest += 'accepts = ["tarifs*.xlsx", "tarifs*.csv"]\ndata_changes = ["products"]\n'
    entries = {"package.py": f"{source}\nFACTOR = {factor}\n{extra}"}
    if initial is not None:
        manifest += 'initial = "tarifs.csv"\n'
        entries["tarifs.csv"] = initial if isinstance(initial, bytes) else csv(initial)
    return zipped({"hns.toml": manifest, **entries})


def zipped(entries):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return content.getvalue()


def csv(price, *, rows=(("B2", 5), ("C3", 7)), padding=0):
    """A1 costs `price`. `padding` adds blank lines: other bytes, with the same rows."""
    lines = ["Référence;Prix HT", *(f"{sku};{cost}" for sku, cost in [("A1", price), *rows])]
    return ("\n".join(lines) + "\n" * (1 + padding)).encode()


def xlsx(price):
    book = Workbook()
    for row in [("Référence", "Prix HT"), ("A1", price), ("B2", 5), ("C3", 7)]:
        book.active.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


BROKEN = csv("sur devis")

"""Small packages, and a look at the processes that run them."""

import time
import zipfile
from pathlib import Path
from textwrap import dedent

from apps.sandbox.config import Config, Limits

MANIFEST = 'name = "essai"\nversion = "1.0.0"\naccepts = ["*.csv"]\n'
WITH_INITIAL = MANIFEST + 'initial = "tarifs.csv"\n'
CSV = "Référence;Prix HT\nA1;12,50\nB2;6,90\n"
PRICES = '''\
from decimal import Decimal
from typing import Annotated

import hns


class Product(hns.Row):
    sku: Annotated[str, hns.Column("Référence", key=True)]
    price: Annotated[Decimal, hns.Column("Prix HT")]


@hns.step
def load(file: hns.File, db: hns.Database):
    return {"products": db.load("products", file.table(Product))}


@hns.tool
def price(db: hns.Database, sku: str, quantity: int = 1):
    """The price."""
    product = db.one("select price from products where sku = ?", sku)
    if product is None:
        raise hns.Error(f"No product has the reference {sku}.")
    return {"total": hns.round(product["price"] * quantity, 2)}
'''
# Lets a test write a package's behaviour in the call itself.
OBEDIENT = '''\
import os, sys, time
import hns

kept = []


@hns.step
def obey(file: hns.File, db: hns.Database):
    exec(file.read_bytes(), globals() | {"db": db})


@hns.tool
def run(db: hns.Database, code: str):
    """Run some code, and return its `result`."""
    scope = globals() | {"db": db}
    exec(code, scope)
    return scope.get("result")
'''


def make_config(folder, **limits):
    return Config(home=folder / "home", limits=Limits(**limits))


def make_package(folder, code=PRICES, manifest=MANIFEST, files=None):
    """A zip without an extension, as the server stores it."""
    path = folder / "package"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("hns.toml", manifest)
        archive.writestr("package.py", dedent(code) if isinstance(code, str) else code)
        for name, content in ({"tarifs.csv": CSV} | (files or {})).items():
            archive.writestr(name, content)
    return path


def make_file(folder, name, content=""):
    (folder / name).write_text(content)
    return folder / name


def process_status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def parent_of(pid):
    return int(process_status(pid)["PPid"])


def is_running(pid):
    try:
        return not process_status(pid)["State"].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()

"""A package of two files, catalogue and remises. Its tool gives A1's price, less its discount."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.core import files
from apps.core.actors import SYSTEM
from apps.datasets.nodes import approve_and_place
from apps.packages.samples import Sample
from apps.packages.uploads import upload_package
from tests.support.people import PIPELINE
from tests.support.tarifs import csv as catalogue
from tests.support.tarifs import zipped

NODE = f"{PIPELINE}/nodes/grossiste"

MANIFEST = """
name = "grossiste"
version = "%(version)s"
language = "en"

[files]
catalogue = { accepts = ["catalogue*.csv", "*prix.csv"], sample = "catalogue.csv" }
remises = { accepts = ["remises*.csv"], sample = "remises.csv" }

[tables.articles]
file = "catalogue"
tools = []
columns = { sku = { header = "Référence", key = true }, prix = { header = "Prix HT", type = "number" } }

[tables.remises]
file = "remises"
tools = []
columns = { sku = { header = "Référence", key = true }, montant = { header = "Remise", type = "number" } }

[tools.net]
description = "Net price."
parameters = { sku = {} }
returns = { net = "article.prix - remise.montant" }
steps = [
    { name = "article", find = "articles", where = { sku = "= sku" } },
    { name = "remise", find = "remises", where = { sku = "= sku" } },
]
"""

# For `extra`: a third kind.
PORT = """
[files.port]
accepts = ["port*.csv"]

[tables.port]
file = "port"
tools = []
columns = { sku = { header = "Référence", key = true } }
"""


def remises(amount):
    return f"Référence;Remise\nA1;{amount}\nB2;1\nC3;1\n".encode()


FIRST = {"catalogue.csv": catalogue(10), "remises.csv": remises(2)}


def package(version="1.0.0", extra=""):
    return zipped({"hns.toml": MANIFEST % {"version": version} + extra})


def release(version="1.0.0", *, samples=None, extra="", **options):
    given = [Sample(files.store(io.BytesIO(content)), name) for name, content in (samples or {}).items()]
    return upload_package(actor=SYSTEM, content=io.BytesIO(package(version, extra)), samples=given, **options)[0]


def place(pipeline, version, **values):
    return approve_and_place(actor=SYSTEM, version=version, sha256=version.sha256, pipeline=pipeline, **values)


def hand_in(person, contents, *, wait=60, **fields):
    """`contents` by file name."""
    sent = [SimpleUploadedFile(name, content) for name, content in contents.items()]
    return person.api.post(f"/api/{NODE}/imports/?wait={wait}", {"file": sent, **fields}).json()


def ask(person, **arguments):
    return person.call("net", sku="A1", **arguments).json()


def net(person, **arguments):
    answer = ask(person, **arguments)
    assert "result" in answer, answer
    return int(answer["result"]["net"])

"""Three kinds of package whose data keeps changing: how each is fed, and what it must answer.

A file's name holds its edition, and no two editions give the same answer. So a receipt says what the answer must be.
"""

import io
import re
import time
from abc import ABC, abstractmethod
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from random import Random
from typing import Any
from zipfile import ZipFile

import hns
from benchmarks.calls import catalogue
from benchmarks.calls.servers import checked
from benchmarks.soak.stage import CHANGING, ROWS, Stage
from tests.support import calculators

Editions = dict[str, int]  # by the stem of each file's name


class Shop(ABC):
    slug: str
    rows = ROWS

    def __init__(self, stage: Stage) -> None:
        self.api, self.node = stage.api, f"pipelines/{self.slug}/nodes/catalogue"
        self.in_force: Editions = {}
        self.served: dict[int, Editions] = {}
        self.changes = self.stale = 0
        self._editions, self._chance = count(2), Random(1)

    @abstractmethod
    def question(self, number: int) -> tuple[str, dict[str, Any]]: ...

    @abstractmethod
    def is_right(self, result: Any, number: int, editions: Editions) -> bool: ...

    @abstractmethod
    def file(self, stem: str, edition: int) -> tuple[str, bytes]: ...

    def change(self) -> None:
        """A new file of each kind, then a rollback."""
        for stem in list(self.in_force):
            self.hand_in(stem)
            self.confirm()
        number = self._chance.choice(list(self.served)[:-1])
        checked(self.api.post(f"{self.node}/versions/{number}/make-current/?wait=120"))
        self.in_force = dict(self.served[number])
        self.confirm()

    def hand_in(self, *stems: str, **fields: str) -> None:
        editions = {stem: next(self._editions) for stem in stems}
        files = [("file", self.file(*each)) for each in editions.items()]
        outcome = checked(self.api.post(f"{self.node}/imports/?wait=120", files=files, data=fields))
        assert outcome["outcome"] in ("imported", "scheduled"), outcome
        self.in_force |= editions

    def confirm(self) -> None:
        """The very next answer must come from the files that were chosen last."""
        tool, arguments = self.question(0)
        path = f"pipelines/{self.slug}/tools/{tool}/"
        replies = (self.api.post(path, json={"arguments": arguments}) for _ in range(5))  # its worker may be killed
        receipt = next(reply for reply in replies if reply.is_success).json()["data"]
        self.served[receipt["version"]] = editions_of(receipt)
        self.stale += editions_of(receipt) != self.in_force
        self.changes += 1
        time.sleep(1)

    def editions_in(self, version: int) -> Editions:
        return editions_of(checked(self.api.get(f"{self.node}/versions/{version}/")))

    def open(self, manifest: str, *stems: str) -> None:
        with ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("hns.toml", manifest)
        version = checked(self.api.post("packages/", files={"file": ("package.zip", content.getvalue())}))
        path = f"packages/{version['name']}/versions/{version['version']}/approve/"
        checked(self.api.post(path, json={"sha256": version["sha256"]}))
        checked(self.api.post("pipelines/", json={"slug": self.slug, "name": self.slug, "teams": [CHANGING]}))
        node = {"slug": "catalogue", "package": version["name"], "hold": "never"}
        checked(self.api.post(f"pipelines/{self.slug}/nodes/", json=node))
        self.hand_in(*stems)
        self.confirm()


class PythonShop(Shop):
    slug = CHANGING

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        checked(self.api.patch(f"{self.node}/", json={"hold": "never"}))
        self.hand_in("catalogue")
        self.confirm()

    def question(self, number: int) -> tuple[str, dict[str, Any]]:
        return "product", {"sku": catalogue.product(number)[0]}

    def is_right(self, result: Any, number: int, editions: Editions) -> bool:
        return catalogue.is_right(result, number, editions["catalogue"])

    def file(self, stem: str, edition: int) -> tuple[str, bytes]:
        return f"{stem}-{edition}.csv", catalogue.as_csv(ROWS, edition)


class DeclaredShop(Shop):
    """Two files. Even numbers are looked up, and odd ones priced by a computed tool that draws on both."""

    slug = "declared"
    MANIFEST = """
        name = "declared"
        version = "1.0.0"
        language = "en"
        files.catalogue.accepts = ["catalogue*.csv"]
        files.fees.accepts = ["fees*.csv"]

        [tables.products]
        file = "catalogue"
        columns.sku = { header = "sku", key = true }
        columns.name = { header = "name" }
        columns.price = { header = "price", type = "number" }

        [tables.fees]
        file = "fees"
        columns.zone = { header = "zone", key = true }
        columns.fee = { header = "fee", type = "number" }

        [tools.delivered]
        description = "The price of three, delivered."
        parameters = { sku = {}, zone = {} }
        steps = [
            { name = "product", find = "products", where = { sku = "= sku" } },
            { name = "carriage", find = "fees", where = { zone = "= zone" } },
        ]
        returns = { total = "product.price * 3 + carriage.fee" }
    """

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.open(self.MANIFEST, "catalogue", "fees")

    def question(self, number: int) -> tuple[str, dict[str, Any]]:
        sku = catalogue.product(number)[0]
        return ("delivered", {"sku": sku, "zone": "north"}) if number % 2 else ("get_products", {"sku": sku})

    def is_right(self, result: Any, number: int, editions: Editions) -> bool:
        if number % 2 == 0:
            return catalogue.is_right(result, number, editions["catalogue"])
        price = catalogue.product(number, editions["catalogue"])[2]
        return Decimal(result["total"]) == price * 3 + 100 * editions["fees"]

    def file(self, stem: str, edition: int) -> tuple[str, bytes]:
        fees = f"zone,fee\nnorth,{100 * edition}\nsouth,7\n".encode()
        return f"{stem}-{edition}.csv", fees if stem == "fees" else catalogue.as_csv(ROWS, edition)

    def change(self) -> None:
        """A catalogue is scheduled. Every other time new fees come before its date, and it must be built again."""
        for others in ([], ["fees"]):
            due = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=4)
            self.hand_in("catalogue", effective_at=due.isoformat())
            for stem in others:
                self.hand_in(stem)
            time.sleep(max(0, due.timestamp() - time.time()))
            self.confirm()
        super().change()


class CalculatorShop(Shop):
    slug, rows = "calculator", 200
    QUANTITY, RATE = 12, Decimal("0.05")

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.open(calculators.QUOTE_MANIFEST, "devis")

    def question(self, number: int) -> tuple[str, dict[str, Any]]:
        return "devis", {"reference": catalogue.product(number)[0], "quantite": self.QUANTITY}

    def is_right(self, result: Any, number: int, editions: Editions) -> bool:
        net = hns.round(self._price(number, editions["devis"]) * (1 - self.RATE), 2)
        return Decimal(result["total"]) == net * self.QUANTITY

    def file(self, stem: str, edition: int) -> tuple[str, bytes]:
        rows = [[catalogue.product(number)[0], float(self._price(number, edition))] for number in range(self.rows)]
        (sku, price), quote = rows[0], calculators.QUOTE
        sheets = {
            "Devis": quote["Devis"] | {"B3": sku},
            "Articles": quote["Articles"] | {"A1": [["Référence", "Prix"], *rows]},
        }
        results = {"Devis!B6": price, "Devis!B7": 0, "Devis!B8": price, "Devis!B9": price * 10}
        return f"{stem}-{edition}.xlsx", calculators.write(io.BytesIO(), sheets, results=results).getvalue()

    def _price(self, number: int, edition: int) -> Decimal:
        return catalogue.product(number)[2] + edition


def editions_of(version: dict[str, Any]) -> Editions:
    """Of a receipt, or of a version as REST shows it."""
    names = (version.get("files") or {"": version["file"]}).values()
    return {stem: int(edition) for stem, edition in re.findall(r"(\w+)-(\d+)\.", " ".join(names))}

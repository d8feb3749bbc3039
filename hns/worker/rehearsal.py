"""A manifest, a model and a tool, built once in the template and thrown away.

For their first ones, pydantic imports modules and compiles patterns, and chardet loads its models. Every worker would
otherwise do so again. A worker that waits for its work builds them once more, which makes those pages its own.
"""

from datetime import date
from decimal import Decimal
from typing import Annotated

from hns.calls import AUTHOR
from hns.database import Database
from hns.formulas.syntax import parser
from hns.rows import Column, Row
from hns.worker.manifest import manifest_in
from hns.worker.tools import Tool


def rehearse() -> None:
    class Product(Row):
        sku: Annotated[str, Column("Reference", key=True)]
        price: Decimal

    def quote(db: Database, sku: str, rate: Decimal, day: date | None = None, quantity: int = 1) -> None:
        """The price of a product."""

    Tool(quote).describe(AUTHOR)
    manifest_in(b'name = "prices"\nversion = "1.0.0"\naccepts = ["*.csv"]')
    parser()

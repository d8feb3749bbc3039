"""The import of a workbook's calculators."""

from collections.abc import Mapping

from pydantic_core import to_json

from hns.calculators.book import Book
from hns.calculators.inventory import Inventory
from hns.calculators.labels import Labels
from hns.calculators.planning import Planner
from hns.calculators.storage import Kept
from hns.file import File
from hns.manifest.calculators import Calculator


def prove_all(declared: Mapping[str, Calculator], file: File, language: str, call_seconds: float) -> dict[str, Kept]:
    labels, content = Labels(Book(file)), file.read_bytes()
    kept = {}
    for name, calculator in declared.items():
        planner = Planner(calculator, labels)
        plan = planner.prove(content, language, call_seconds)
        items = Inventory(labels, planner.graph).items()
        kept[name] = Kept(content, to_json(plan), to_json(planner.links()), to_json(items))
    return kept

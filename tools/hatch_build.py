"""Build hook: compile the translations, and carry the files that lie beside the code inside `hns_site`."""

from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ASSETS = ("docs", "examples", "locale", "static", "templates")


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for source in [*root.glob("locale/**/*.po"), *root.glob("hns/locale/**/*.po")]:
            with source.open("rb") as po, source.with_suffix(".mo").open("wb") as mo:
                write_mo(mo, read_po(po))
        if version != "editable":
            build_data["force_include"] |= {str(root / name): f"hns_site/{name}" for name in ASSETS}

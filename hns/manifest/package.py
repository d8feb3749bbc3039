"""The whole of hns.toml."""

from datetime import date

from pydantic import ConfigDict, Field, JsonValue

from hns.manifest.base import Declaration, Label, Name, TableName
from hns.manifest.calculators import Calculator
from hns.manifest.files import FileKind, FileName, Pattern, is_accepted
from hns.manifest.tables import Table
from hns.manifest.tools import ComputedTool

MANIFEST_FILE = "hns.toml"
CODE_FILE = "package.py"


class Example(Declaration):
    """A call that must give this result or this error on the initial or sample data. With neither, it must succeed."""

    tool: str
    arguments: dict[str, JsonValue] = {}
    result: JsonValue = None
    error: str | None = None
    today: date | None = None


class Manifest(Declaration):
    """An HNS package."""

    model_config = ConfigDict(title=MANIFEST_FILE)

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]{0,49}$")
    version: str = Field(pattern=r"^[0-9A-Za-z][0-9A-Za-z.+_-]{0,39}$")
    title: str = Field(default="", max_length=200)
    instructions: str = Field(default="", max_length=20_000)
    accepts: list[Pattern] = Field(default=[], max_length=50)
    initial: FileName | None = None
    sample: FileName | None = None
    language: str = Field(default="fr", pattern=r"^[a-z]{2,3}$")
    files: dict[Name, FileKind] = Field(default={}, max_length=30)
    tables: dict[TableName, Table] = Field(default={}, max_length=100)
    tools: dict[Name, ComputedTool] = Field(default={}, max_length=100)
    calculators: dict[Name, Calculator] = Field(default={}, max_length=20)
    data_changes: list[Label] = Field(default=[], max_length=100)  # the tables of package.py that this tool shows
    examples: list[Example] = Field(default=[], max_length=200)

    @property
    def kinds(self) -> dict[str, FileKind]:
        """The files that a data version is built from. A package of one file has one kind, named ""."""
        return self.files or {
            "": FileKind.model_construct(accepts=self.accepts, initial=self.initial, sample=self.sample)
        }

    @property
    def declares_tools(self) -> bool:
        """Whether it can do without package.py."""
        return bool(self.tables or self.tools or self.calculators)

    @property
    def restrictions(self) -> frozenset[tuple[str, ...]]:
        """Each rule on who sees what: where it stands, its key and its value."""
        parts: dict[str, Declaration] = {}
        for name, table in self.tables.items():
            parts |= {f"tables.{name}": table} | {f"tables.{name}.{n}": each for n, each in table.columns.items()}
        for name, sheet in self.calculators.items():
            parts |= {f"tools.{name}": sheet} | {f"tools.{name}.{n}": each for n, each in sheet.outputs.items()}
        parts |= {f"tools.{name}": tool for name, tool in self.tools.items()}
        keys = ("only_for", "rows_of", "all_rows_for")
        return frozenset(
            (place, key, value) for place, part in parts.items() for key in keys if (value := getattr(part, key, None))
        )

    @property
    def audiences(self) -> list[str]:
        return sorted({value for _place, key, value in self.restrictions if key != "rows_of"})

    def kind_named(self, name: str | None) -> str | None:
        """The kind that a table, a calculator or a step reads: the one that it names, or else the only one."""
        kinds = list(self.kinds)
        chosen = name or (kinds[0] if len(kinds) == 1 else None)
        return chosen if chosen in kinds else None

    def kinds_of(self, file_name: str) -> list[str]:
        """The kinds that accept a file of this name. Unless there is exactly one, the file must be refused."""
        return [name for name, kind in self.kinds.items() if is_accepted(file_name, kind.accepts)]

    def accepts_name(self, file_name: str) -> bool:
        return bool(self.kinds_of(file_name))

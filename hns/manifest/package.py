"""The whole of hns.toml."""

from datetime import date

from pydantic import ConfigDict, Field, JsonValue

from hns.manifest.base import Declaration, Name, TableName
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
    def audiences(self) -> list[str]:
        tables, calculators = self.tables.values(), self.calculators.values()
        columns = [column for table in tables for column in table.columns.values()]
        outputs = [output for calculator in calculators for output in calculator.outputs.values()]
        named = [
            each.only_for for part in (tables, columns, self.tools.values(), calculators, outputs) for each in part
        ]
        return sorted({name for name in (*named, *(table.all_rows_for for table in tables)) if name})

    @property
    def is_restricted(self) -> bool:
        """Whether callers may get different answers."""
        return bool(self.audiences) or any(table.rows_of for table in self.tables.values())

    def kinds_of(self, file_name: str) -> list[str]:
        """The kinds that accept a file of this name. Unless there is exactly one, the file must be refused."""
        return [name for name, kind in self.kinds.items() if is_accepted(file_name, kind.accepts)]

    def accepts_name(self, file_name: str) -> bool:
        return bool(self.kinds_of(file_name))

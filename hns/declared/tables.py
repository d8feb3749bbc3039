"""A declared table once its declaration is understood: its columns' kinds, their formulas, and who may see them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hns import money
from hns.calls import Caller
from hns.database.loading import INTERNAL, quote
from hns.errors import suggest
from hns.formulas.compiling import WORD
from hns.formulas.terms import Audiences, Term, Type
from hns.i18n import gettext as _
from hns.manifest import tables as declared
from hns.manifest.tables import Table as Declaration

RANGES = ("band", "codes")  # stored as they are written; "equals" means "holds"


def audience(name: str | None) -> Audiences:
    return frozenset([name] if name else [])


@dataclass(frozen=True)
class Column:
    name: str
    declared: declared.Column
    kind: str
    needs: Audiences
    formula: Term | None = None

    @cached_property
    def sql(self) -> str:
        return quote(self.name)

    @property
    def header(self) -> str:
        return self.declared.header_or(self.name)

    @property
    def is_text(self) -> bool:
        return self.kind == "text" or self.kind in RANGES

    @property
    def word(self) -> str | None:
        """The name of the column beside it that keeps "sur devis"."""
        return self.name + WORD if self.declared.empty else None

    @property
    def types(self) -> dict[str, Type]:
        """What formulas see of it."""
        own = {self.name: Type("text" if self.is_text else self.kind, self.needs)}
        return own | {self.word: Type("text", self.needs)} if self.word else own

    def number(self, stored: Any) -> Any:
        places = self.declared.places
        return money.from_float(stored) if places is None else money.round(stored, places)


@dataclass(frozen=True)
class Table:
    name: str
    declared: declared.Table
    columns: dict[str, Column]
    needs: Audiences
    computed: tuple[Column, ...] = ()  # each after those that it reads
    members: tuple["Table", ...] = ()  # of a union

    @property
    def stored_name(self) -> str:
        """A union is no data of its own: its rows would be counted twice among a version's changes."""
        return f"{INTERNAL}union_{self.name}" if self.members else self.name

    @cached_property
    def sql(self) -> str:
        return quote(self.stored_name)

    @cached_property
    def key(self) -> list[Column]:
        return [column for column in self.columns.values() if column.declared.key]

    @cached_property
    def owned(self) -> dict[str, "Table"]:
        """By name, the tables whose `rows_of` applies to some of its rows: itself, and those of a union."""
        inherited = {name: table for member in self.members for name, table in member.owned.items()}
        return inherited | {self.name: self} if self.declared.rows_of else inherited

    def owner_sql(self, owned: "Table") -> str:
        """Whose a row is, by the `rows_of` of one of `owned`. Null in the rows of a union that come from elsewhere."""
        if owned is self:
            return f"coalesce(cast({quote(self.declared.rows_of or '')} as text), '')"
        return quote(f"{INTERNAL}owner {owned.name}") if owned.name in self.owned else "null"

    @property
    def is_restricted(self) -> bool:
        return bool(self.needs or self.owned)

    @property
    def is_listed(self) -> bool:
        """Whether its own tools give its rows."""
        return bool({"get", "search"}.intersection(self.declared.tools))

    def visible(self, caller: Caller) -> dict[str, Column]:
        return {name: column for name, column in self.columns.items() if caller.is_in(column.needs)}

    def stored_columns(self, caller: Caller) -> list[str]:
        """The names of those that are visible, and of the columns that keep their words."""
        return [name for column in self.visible(caller).values() for name in column.types]

    @property
    def as_enforced(self) -> Declaration:
        """To be read, not served: with the audiences that formulas and unions inherit written out, as "a + b"."""

        def keeping(needs: Audiences) -> dict[str, str | None]:
            return {"only_for": " + ".join(sorted(needs)) or None}

        columns = {
            name: column.model_copy(update=keeping(self.columns[name].needs - self.needs))
            for name, column in self.declared.columns.items()
        }
        return self.declared.model_copy(update={"columns": columns, **keeping(self.needs)})

    def peers_sql(self, band: Column) -> str:
        """What is equal among the rows whose bands make one scale. A union keeps what each row had in its table."""
        if self.members:
            return quote(f"{INTERNAL}peers {band.name}")
        identifying = self.key
        if self.declared.value and not identifying:  # a cell of a cross table is known by its labels and its headings
            identifying = [c for c in self.columns.values() if not c.formula and c.name != self.declared.value]
        peers = [column for column in identifying if column is not band] if band in identifying else []
        return f"json_array('{self.name}'{''.join(f', fold({column.sql})' for column in peers)})"


def no_such_table(name: str, known: dict[str, Any]) -> str:
    return f"{_('There is no table named “%(table)s”.') % {'table': name}} {suggest(name, known)}"


def no_such_column(name: str, known: dict[str, Any]) -> str:
    return f"{_('There is no column named “%(column)s”.') % {'column': name}} {suggest(name, known)}"

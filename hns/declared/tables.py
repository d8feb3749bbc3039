"""A declared table once its declaration is understood: its columns' kinds, their formulas, and who may see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from operator import itemgetter, methodcaller
from typing import Any

from hns import money
from hns.calls import Caller
from hns.database.loading import INTERNAL, quote
from hns.errors import suggest
from hns.formulas.compiling import WORD, compile_formula, names_in
from hns.formulas.syntax import FormulaFault
from hns.formulas.terms import NUMBERS, Audiences, Term, Type, kind_name
from hns.i18n import gettext as _
from hns.manifest import tables as declared
from hns.manifest.faults import Fault, Faulty, Key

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

    @property
    def is_restricted(self) -> bool:
        return bool(self.needs or self.declared.rows_of)

    def visible(self, caller: Caller) -> dict[str, Column]:
        return {name: column for name, column in self.columns.items() if caller.is_in(column.needs)}

    def peers(self, band: Column) -> list[Column]:
        """The columns that are equal among the rows whose bands must not overlap."""
        return [column for column in self.key if column is not band] if band.declared.key else []


def plain_table(name: str, table: declared.Table, kinds: list[str]) -> Table:
    """Raises Faulty. `kinds` are the package's kinds of file."""
    key: Key = ("tables", name)
    if faults := [*_table_faults(key, table, kinds), *_column_faults(key, table)]:
        raise Faulty(faults)
    needs = audience(table.only_for)
    columns = {
        name: Column(name, column, column.type, needs | audience(column.only_for))
        for name, column in table.columns.items()
    }
    computed = []
    for each in _in_order_of_use(key, table):
        columns[each] = _with_formula((*key, "columns", each, "formula"), columns[each], columns)
        computed.append(columns[each])
    return Table(name, table, columns, needs, tuple(computed))


def union_table(name: str, table: declared.Table, known: dict[str, Table]) -> Table:
    """It is as restricted as the most restricted of its tables."""
    key: Key = ("tables", name, "union")
    if table.columns or table.file:
        raise Faulty([Fault(key, _("A union has no columns and no file of its own."))])
    if unknown := [each for each in table.union if each not in known]:
        raise Faulty([Fault(key, no_such_table(unknown[0], known))])
    members = tuple(known[each] for each in dict.fromkeys(table.union))
    needs = audience(table.only_for).union(*(member.needs for member in members))
    shared = [column for column in members[0].columns if all(column in member.columns for member in members)]
    columns = {column: _shared_column(key, [each.columns[column] for each in members], needs) for column in shared}
    owners = {(each.rows_of, each.all_rows_for) for each in (member.declared for member in members)}
    if owners == {(None, None)}:
        owners = {(table.rows_of, table.all_rows_for)}
    rows_of, all_rows_for = owners.pop()
    if owners or table.rows_of not in (None, rows_of) or (rows_of and rows_of not in columns):
        raise Faulty([Fault(key, _("The tables of a union must have the same rows_of and all_rows_for."))])
    if not columns:
        raise Faulty([Fault(key, _("These tables share no column. Give the same name to the columns that match."))])
    table = table.model_copy(update={"rows_of": rows_of, "all_rows_for": all_rows_for})
    return Table(name, table, columns, needs, members=members)


def no_such_table(name: str, known: dict[str, Any]) -> str:
    return f"{_('There is no table named “%(table)s”.') % {'table': name}} {suggest(name, known)}"


def no_such_column(name: str, known: dict[str, Any]) -> str:
    return f"{_('There is no column named “%(column)s”.') % {'column': name}} {suggest(name, known)}"


def _shared_column(key: Key, columns: list[Column], needs: Audiences) -> Column:
    first, kinds = columns[0], {column.kind for column in columns}
    units = {column.declared.unit for column in columns} - {""}
    readings = {(column.declared.open, column.declared.ends) for column in columns}
    if (len(kinds) > 1 and kinds != set(NUMBERS)) or len(units) > 1 or len(readings) > 1:
        cause = _("The column %(name)s must have the same type, unit, open and ends in each table.")
        raise Faulty([Fault(key, cause % {"name": first.name})])
    merged = {
        "key": False,
        "unit": "".join(units),
        "empty": [word for column in columns for word in column.declared.empty],
        "optional": any(column.declared.may_be_blank for column in columns),
        "places": first.declared.places if len({column.declared.places for column in columns}) == 1 else None,
    }
    kind = first.kind if len(kinds) == 1 else "number"
    return Column(first.name, first.declared.model_copy(update=merged), kind, needs.union(*(c.needs for c in columns)))


def _in_order_of_use(key: Key, table: declared.Table) -> list[str]:
    formulas = {name: column.formula for name, column in table.columns.items() if column.formula}
    reads = {}
    for name, formula in formulas.items():
        try:
            reads[name] = names_in(formula)
        except FormulaFault as fault:
            raise Faulty([Fault((*key, "columns", name, "formula"), fault.message)]) from None
        if "TODAY" in reads[name]:
            cause = _("A column is computed once, at import, so it cannot use today's date. Use a computed tool.")
            raise Faulty([Fault((*key, "columns", name, "formula"), cause)])
    try:
        return [name for name in TopologicalSorter(reads).static_order() if name in formulas]
    except CycleError as error:
        circle = error.args[1]
        cause = _("These go round in a circle: %(names)s.") % {"names": " → ".join(circle)}
        raise Faulty([Fault((*key, "columns", circle[0], "formula"), cause)]) from None


def _with_formula(key: Key, column: Column, columns: dict[str, Column]) -> Column:
    scope = {
        name: Term(type_, itemgetter(name), name, methodcaller("get", name + WORD))
        for other in columns.values()
        for name, type_ in other.types.items()
    }
    try:
        term = compile_formula(column.declared.formula or "", scope)
    except FormulaFault as fault:
        raise Faulty([Fault(key, fault.message)]) from None
    kind = term.kind if column.kind == "text" else column.kind  # no type was given
    if kind != term.kind and not {kind, term.kind} <= {*NUMBERS} and not (kind in RANGES and term.kind == "text"):
        cause = _("The formula gives %(found)s, but the column's type is %(type)s.")
        raise Faulty([Fault(key, cause % {"found": kind_name(term.kind), "type": kind})])
    return replace(column, kind=kind, needs=column.needs | term.type.needs, formula=term)


def _table_faults(key: Key, table: declared.Table, kinds: list[str]) -> Iterator[Fault]:
    if (table.file or (kinds[0] if len(kinds) == 1 else None)) not in kinds:
        cause = _("Say which of the package's files it is read from.")
        yield Fault((*key, "file"), f"{cause} {suggest(table.file or '', filter(None, kinds))}")
    if str(key[-1]).startswith("sqlite_"):
        yield Fault(key, _("This name is reserved. Choose another."))
    read = {name: column for name, column in table.columns.items() if not column.formula}
    if not read:
        yield Fault((*key, "columns"), _("A table needs at least one column that is read from the file."))
    crossed = [*table.across_names, *filter(None, [table.value])]
    if bool(table.across) != bool(table.value) or len(set(crossed)) < len(crossed):
        yield Fault((*key, "across"), _("A cross table names one column as across, and another as value."))
    yield from (Fault((*key, "across"), no_such_column(name, read)) for name in crossed if name not in read)
    texts = {name: column for name, column in table.columns.items() if column.type in ("text", "codes")}
    if table.rows_of and table.rows_of not in texts:
        yield Fault((*key, "rows_of"), no_such_column(table.rows_of, texts))
    if table.all_rows_for and not table.rows_of:
        yield Fault(
            (*key, "all_rows_for"), _("%(key)s goes with %(other)s.") % {"key": "all_rows_for", "other": "rows_of"}
        )


def _column_faults(table_key: Key, table: declared.Table) -> Iterator[Fault]:
    for name, column in table.columns.items():
        key = (*table_key, "columns", name)
        if column.formula and (column.header or column.section or column.empty):
            yield Fault(
                (*key, "formula"), _("A column with a formula is not read: it has no header, section or empty.")
            )
        if column.places is not None and column.type != "number":
            yield Fault(
                (*key, "places"), _("%(key)s goes with %(other)s.") % {"key": "places", "other": 'type = "number"'}
            )
        if column.ends and column.type != "band":
            yield Fault((*key, "ends"), _("%(key)s goes with %(other)s.") % {"key": "ends", "other": 'type = "band"'})
        if column.empty and name + WORD in table.columns:
            yield Fault(key, _("%(name)s is taken: it keeps this column's words.") % {"name": name + WORD})

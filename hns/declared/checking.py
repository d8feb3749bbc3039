"""From the declaration of a table that is read from a file to the table: its faults, and its formulas."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter, methodcaller

from hns.declared.tables import RANGES, Column, Table, audience, no_such_column
from hns.errors import Error, suggest
from hns.formulas.compiling import WORD, compile_formula, names_in
from hns.formulas.terms import NUMBERS, Term, kind_name
from hns.i18n import gettext as _
from hns.manifest import Manifest
from hns.manifest import tables as declared
from hns.manifest.faults import Fault, Faulty, Key, blamed_on, goes_with, in_order


def plain_table(name: str, manifest: Manifest) -> Table:
    """Raises Faulty."""
    table = manifest.tables[name]
    key: Key = ("tables", name)
    if faults := [*_table_faults(key, table, manifest), *_cross_faults(key, table), *_column_faults(key, table)]:
        raise Faulty(faults)
    needs = audience(table.only_for)
    columns = {
        name: Column(name, column, column.type, needs | audience(column.only_for))
        for name, column in table.columns.items()
    }
    computed = []
    for each in _in_order_of_use(key, table):
        with blamed_on((*key, "columns", each, "formula")):
            columns[each] = _with_formula(columns[each], columns)
        computed.append(columns[each])
    check_owners(key, table, columns)
    return Table(name, table, columns, needs, tuple(computed))


def check_owners(key: Key, table: declared.Table, columns: dict[str, Column]) -> None:
    with blamed_on((*key, "rows_of")):
        if table.rows_of and table.rows_of not in columns:
            raise Error(no_such_column(table.rows_of, columns))
        if table.rows_of and columns[table.rows_of].kind not in ("text", "codes", "integer"):
            raise Error(_("Choose a column of text, of codes or of whole numbers."))
    if table.all_rows_for and not table.rows_of:
        raise Faulty([Fault((*key, "all_rows_for"), goes_with("all_rows_for", "rows_of"))])


def _in_order_of_use(key: Key, table: declared.Table) -> list[str]:
    reads = {}
    for name, column in table.columns.items():
        if column.formula:
            with blamed_on((*key, "columns", name, "formula")):
                reads[name] = names_in(column.formula)
                if "TODAY" in reads[name]:
                    raise Error(
                        _("A column is computed once, at import, so it cannot use today's date. Use a computed tool.")
                    )
    return in_order(reads, lambda name: (*key, "columns", name, "formula"))


def _with_formula(column: Column, columns: dict[str, Column]) -> Column:
    scope = {
        name: Term(type_, itemgetter(name), name, methodcaller("get", name + WORD))
        for other in columns.values()
        for name, type_ in other.types.items()
    }
    term = compile_formula(column.declared.formula or "", scope)
    kind = column.kind
    if kind == "text":  # no type was given
        kind = term.kind if column.declared.places is None else "number"
    if kind != term.kind and not {kind, term.kind} <= {*NUMBERS} and not (kind in RANGES and term.kind == "text"):
        cause = _("The formula gives %(found)s, but the column's type is %(type)s.")
        raise Error(cause % {"found": kind_name(term.kind), "type": kind})
    return replace(column, kind=kind, needs=column.needs | term.type.needs, formula=term)


def _table_faults(key: Key, table: declared.Table, manifest: Manifest) -> Iterator[Fault]:
    if manifest.kind_named(table.file) is None:
        cause = _("Say which of the package's files it is read from.")
        yield Fault((*key, "file"), f"{cause} {suggest(table.file or '', manifest.files)}")
    if str(key[-1]).startswith("sqlite_"):
        yield Fault(key, _("This name is reserved. Choose another."))
    if all(column.formula for column in table.columns.values()):
        yield Fault((*key, "columns"), _("A table needs at least one column that is read from the file."))


def _cross_faults(table_key: Key, table: declared.Table) -> Iterator[Fault]:
    key, crossed = (*table_key, "across"), [*table.across_names, *filter(None, [table.value])]
    read = {name: column for name, column in table.columns.items() if not column.formula}
    keys = {name for name, column in table.columns.items() if column.key}
    if bool(table.across) != bool(table.value) or len(set(crossed)) < len(crossed):
        yield Fault(key, _("A cross table names one column as across, and another as value."))
    elif unknown := [name for name in crossed if name not in read]:
        yield Fault(key, no_such_column(unknown[0], read))
    elif crossed and keys and keys <= read.keys() - set(crossed):
        cause = _("Each cell of a cross table is a row, so %(name)s must be part of the key too.")
        yield Fault(key, cause % {"name": table.across_names[-1]})


def _column_faults(table_key: Key, table: declared.Table) -> Iterator[Fault]:
    for name, column in table.columns.items():
        key = (*table_key, "columns", name)
        if column.formula and (column.header or column.section or column.empty):
            cause = _("A column with a formula is not read: it has no header, section or empty.")
            yield Fault((*key, "formula"), cause)
        takes_places = column.type == "number" or (column.type == "text" and column.formula)
        if column.places is not None and not takes_places:
            yield Fault((*key, "places"), goes_with("places", 'type = "number"'))
        if column.ends and column.type != "band":
            yield Fault((*key, "ends"), goes_with("ends", 'type = "band"'))
        if column.empty and name + WORD in table.columns:
            yield Fault(key, _("%(name)s is taken: it keeps this column's words.") % {"name": name + WORD})

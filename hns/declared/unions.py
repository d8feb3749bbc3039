"""A union: the rows of other tables, with the columns that they share by name."""

from hns.database import Database
from hns.database.loading import quote
from hns.database.values import SQL_TYPES
from hns.declared.checking import check_owners
from hns.declared.loading import stored_fields
from hns.declared.ranges import read_ranges
from hns.declared.tables import Column, Table, audience, no_such_table
from hns.errors import Error
from hns.formulas.terms import NUMBERS, Audiences
from hns.i18n import gettext as _
from hns.manifest import tables as declared
from hns.manifest.faults import blamed_on


def union_table(name: str, table: declared.Table, known: dict[str, Table]) -> Table:
    """Raises Faulty. It needs the audiences of all its tables, and each row keeps the owner that it had."""
    with blamed_on(("tables", name, "union")):
        if table.columns or table.file:
            raise Error(_("A union has no columns and no file of its own."))
        if unknown := [each for each in table.union if each not in known]:
            raise Error(no_such_table(unknown[0], known))
        members = tuple(known[each] for each in dict.fromkeys(table.union))
        needs = audience(table.only_for).union(*(member.needs for member in members))
        has_key = len({frozenset(column.name for column in member.key) for member in members}) == 1
        columns = {
            shared: _merged([member.columns[shared] for member in members], needs, has_key=has_key)
            for shared in members[0].columns
            if all(shared in member.columns for member in members)
        }
        if not columns:
            raise Error(_("These tables share no column. Give the same name to the columns that match."))
    check_owners(("tables", name), table, columns)
    return Table(name, table, columns, needs, members=members)


def load_union(db: Database, table: Table) -> None:
    run, fields = db.connection.execute, list(stored_fields(table))
    inherited = [owned for owned in table.owned.values() if owned is not table]
    bands = [column for column in table.columns.values() if column.kind == "band"]
    columns = [f"{quote(field.name)} {SQL_TYPES[field.kind]}" for field in fields]
    columns += [*map(table.owner_sql, inherited), *map(table.peers_sql, bands)]
    run(f"create table {table.sql} ({', '.join(columns)})")
    names = ", ".join(quote(field.name) for field in fields)
    run(f"create view {quote(table.name)} as select {names} from {table.sql}")  # for package.py
    before = 0
    for member in table.members:
        held = {field.name for field in stored_fields(member)}
        values = [quote(field.name) if field.name in held else "null" for field in fields]
        values += [*map(member.owner_sql, inherited), *(member.peers_sql(member.columns[each.name]) for each in bands)]
        count = run(f"insert into {table.sql} select {', '.join(values)} from {member.sql} order by _rowid_").rowcount
        for stretch in db.origins.stretches(member.stored_name):
            db.origins.stretches(table.stored_name).append(stretch._replace(first=before + stretch.first))
        before += count
    for column in bands:
        read_ranges(db, table, column)  # each table may have had its own unit


def _merged(columns: list[Column], needs: Audiences, *, has_key: bool) -> Column:
    first, kinds = columns[0], {column.kind for column in columns}
    declarations = [column.declared for column in columns]
    units = {each.unit for each in declarations} - {""}
    ends = {each.ends for each in declarations} - {None}
    blanks_are_open = {each.open for each in declarations if each.may_be_blank}
    if (len(kinds) > 1 and kinds != set(NUMBERS)) or len(units) > 1 or len(ends) > 1 or len(blanks_are_open) > 1:
        cause = _("The column %(name)s must have the same type, unit, open and ends in each table.")
        raise Error(cause % {"name": first.name})
    merged = {
        "key": has_key and first.declared.key,
        "unit": "".join(units),
        "ends": next(iter(ends), None),
        "open": any(blanks_are_open),
        "empty": [word for each in declarations for word in each.empty],
        "optional": bool(blanks_are_open),
        "places": first.declared.places if len({each.places for each in declarations}) == 1 else None,
    }
    kind = first.kind if len(kinds) == 1 else "number"
    return Column(first.name, first.declared.model_copy(update=merged), kind, needs.union(*(c.needs for c in columns)))

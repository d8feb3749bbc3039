"""What differs between two versions: rows added, removed and changed, and how far numbers moved."""

from contextlib import closing
from typing import Any

from hns.versions.calculators import calculators_of, compare_calculator
from hns.versions.factors import Factors, largest_of
from hns.versions.pairs import TablePair
from hns.versions.reading import Location, Pager, Table, connect, narrowed, no_such_table, tables_of

_NO_TABLE: Table = {"rows": 0, "key": [], "columns": []}


def compare(
    *,
    old: Location,
    new: Location,
    table: str | None,
    offset: int,
    limit: int,
    only: dict[str, list[str]] | None = None,
) -> dict[str, Any]:
    old_tables, new_tables = tables_of(old), tables_of(new)
    before, after = calculators_of(old), calculators_of(new)
    if only is not None:
        old_tables, new_tables = narrowed(old_tables, only), narrowed(new_tables, only)
        after = {name: side for name, side in after.items() if name in only}
    names = list(new_tables | old_tables)
    if table is not None and table not in (*names, *after):
        raise no_such_table(table)
    pager, counts_only = Pager(offset, limit), Pager(0, 0)
    with closing(connect(old=old, new=new)) as connection:
        pairs = (
            TablePair(connection, name, old_tables.get(name, _NO_TABLE), new_tables.get(name, _NO_TABLE))
            for name in names
        )
        tables = [_compare_table(pair, pager if table in (None, pair.name) else counts_only) for pair in pairs]
    totals = {kind: sum(compared[kind] for compared in tables) for kind in ("added", "removed", "changed")}
    calculators = [
        compare_calculator(name, before[name], side, pager if table in (None, name) else counts_only)
        for name, side in after.items()
        if name in before
    ]
    largest = largest_of(compared["largest_change"] for compared in tables)
    return {**totals, "largest_change": largest, "tables": tables, "calculators": calculators}


def _compare_table(pair: TablePair, pager: Pager) -> dict[str, Any]:
    factors = Factors(pair)
    matched, changed = factors.matched, factors.changed
    loose = pair.loose_in_both()
    kept = matched + loose.total()
    added, removed = pair.new["rows"] - kept, pair.old["rows"] - kept
    both = pair.old is not _NO_TABLE and pair.new is not _NO_TABLE
    return {
        "name": pair.name,
        "status": "kept" if both else "added" if pair.old is _NO_TABLE else "removed",
        "key": pair.key,
        "columns": pair.columns,
        "columns_added": [name for name in pair.types["n"] if both and name not in pair.shared],
        "columns_removed": [name for name in pair.types["o"] if both and name not in pair.shared],
        "old_rows": pair.old["rows"],
        "new_rows": pair.new["rows"],
        "added": added,
        "removed": removed,
        "changed": changed,
        "largest_change": factors.largest_change(),
        "median_factors": factors.medians(),
        "leaps": factors.leaps(),
        "slips": factors.slips(),
        **pager.page(pair.differences(loose, changed, added, removed), changed + added + removed, pair.present),
    }

"""What a declaration changes for agents, in sentences. Computed tools are told by `apps.console.tools`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from apps.console.drafts.columns import ENDS, column_types
from apps.console.drafts.fields import shown_formula
from apps.console.drafts.table_forms import DATE_ORDERS, ROWS
from apps.drafts.surveys import marks
from hns.declared.package import Declared
from hns.manifest import Manifest
from hns.manifest.base import Declaration
from hns.manifest.calculators import Calculator, Output, Placed
from hns.manifest.faults import Faulty
from hns.manifest.tables import Column, Table


class Change(NamedTuple):
    """`discloses` marks one by which somebody gets what she did not."""

    sentence: str
    discloses: bool = False


def changes_in_words(before: Manifest | None, after: Manifest) -> list[tuple[str, list[Change]]]:
    """By table and calculator, after those of the whole package, whose heading is empty. No difference goes unsaid."""
    old_tables = _tables_as_enforced(before) if before else {}
    sections = {"": list(_package(before, after)) if before else []}
    for name, table in _tables_as_enforced(after).items():
        sections[name] = list(_table(old_tables[name], table) if name in old_tables else _new_table(table))
    for name in old_tables:
        sections.setdefault(name, [Change(_("Agents will no longer get this table."))])
    old_calculators = before.calculators if before else {}
    calculators = [
        (name, list(_calculator(old_calculators.get(name), calculator)))
        for name, calculator in after.calculators.items()
    ]
    gone = [Change(_("Agents will no longer get this calculator."))]
    calculators += [(name, gone) for name in old_calculators if name not in after.calculators]
    return [(heading, changes) for heading, changes in [*sections.items(), *calculators] if changes]


def declared_if_sound(manifest: Manifest) -> Declared | None:
    """A release may check more than the one that took the version, whose page must still open."""
    with suppress(Faulty):
        return Declared(manifest)
    return None


def _tables_as_enforced(manifest: Manifest) -> dict[str, Table]:
    declared = declared_if_sound(manifest)
    return {name: declared.tables[name].as_enforced if declared else each for name, each in manifest.tables.items()}


def _calculator(before: Calculator | None, after: Calculator) -> Iterator[Change]:
    if after.only_for != (before and before.only_for):
        only = _("Only “%(audience)s” gets this calculator.") % {"audience": after.only_for}
        yield Change(only if after.only_for else _("Everyone will now get this calculator."), True)
    yield from _cells(
        before.inputs if before else {}, after.inputs, _("Agents will now fill in %(name)s, at %(cell)s.")
    )
    yield from _cells(
        before.outputs if before else {}, after.outputs, _("Agents will now get %(name)s, from %(cell)s.")
    )
    for name, output in after.outputs.items():
        if output.only_for and not (before and name in before.outputs):
            yield Change(_("Only “%(audience)s” gets %(name)s.") % {"audience": output.only_for, "name": name})


def _cells(before: Mapping[str, Placed], after: Mapping[str, Placed], new: str) -> Iterator[Change]:
    for name, placed in after.items():
        is_read = isinstance(placed, Output)
        if name in before:
            changes = _settings(before[name], placed, _all_keys(type(placed)))
            yield from (Change(f"{name} — {change.sentence}", is_read) for change in changes)
        else:
            yield Change(new % {"name": name, "cell": placed.cell or placed.range}, is_read)
    yield from (Change(_("%(name)s is removed.") % {"name": name}) for name in before if name not in after)


def _package(before: Manifest, after: Manifest) -> Iterator[Change]:
    for name, kind in after.kinds.items():
        patterns = {"patterns": ", ".join(kind.accepts)}
        if name not in before.kinds:
            yield Change(_("It will read a file named like %(patterns)s.") % patterns)
        elif kind.accepts != before.kinds[name].accepts:
            yield Change(_("A file must now be named like %(patterns)s.") % patterns)
    for name, kind in before.kinds.items():
        if kind.accepts not in (each.accepts for each in after.kinds.values()) and name not in after.kinds:
            yield Change(_("It will no longer read the file named like %(patterns)s.") % {"patterns": kind.accepts[0]})
    yield from _settings(before, after, {"title": _("Title"), "language": _("Language of the tools")})
    for change in _settings(before, after, {"data_changes": "data_changes"}):
        yield change._replace(discloses=not {*after.data_changes} <= {*before.data_changes})


def _new_table(table: Table) -> Iterator[Change]:
    if table.union:
        yield Change(_("Agents will now get the rows of %(names)s together.") % {"names": ", ".join(table.union)})
    else:
        titles = ", ".join(column.header_or(name) for name, column in table.columns.items() if not column.only_for)
        yield Change(_("Agents will now get this table, with the columns %(names)s.") % {"names": titles}, True)
    for name, column in table.columns.items():
        if column.only_for:
            yield _new_column(name, column)
        if column.formula:
            yield _formula(name, column)
    yield from _rights(Table(), table)


def _table(before: Table, after: Table) -> Iterator[Change]:
    unmatched = dict(before.columns)
    for name, column in after.columns.items():
        # By its header: a name that is given to another of the file's columns is no small change.
        was = next((old for old, each in unmatched.items() if marks(old, each) & marks(name, column)), None)
        if column.formula and name in unmatched and unmatched[name].formula:
            was = name
        if was:
            yield from _column(was, unmatched.pop(was), name, column)
        else:
            yield _new_column(name, column)
            yield from [_formula(name, column)] if column.formula else ()
    for name, column in unmatched.items():
        yield Change(_("Agents will no longer get the column %(column)s.") % {"column": column.header_or(name)})
    yield from _rights(before, after)
    labels = {
        "description": _("Description"),
        "union": _("It has the rows of"),
        "file": _("File"),
        "sheet": _("Sheet"),
        "range": _("Cells"),
        "decimal": _("Numbers typed as text"),
        "date_order": _("Dates typed as text"),
        "hidden": _("Hidden rows"),
        "struck": _("Rows that are struck through"),
        "totals": _("Rows that are no data"),
        "not_totals": _("Rows that are data"),
        "until": _("The table ends at the row labelled"),
    }
    yield from _settings(
        before, after, _all_keys(Table, but="columns only_for rows_of all_rows_for notes tools joined") | labels
    )


def _rights(before: Table, after: Table) -> Iterator[Change]:
    if after.only_for != before.only_for:
        only = _("Only “%(audience)s” gets this table.") % {"audience": after.only_for}
        yield Change(only if after.only_for else _("Everyone will now get this table."), bool(before.only_for))
    if after.rows_of != before.rows_of:
        own = _("Each person gets only the rows that name her in %(column)s.") % {"column": after.rows_of}
        yield Change(own if after.rows_of else _("Everyone will now get every row."), bool(before.rows_of))
    if after.rows_of and after.all_rows_for != before.all_rows_for:
        audience = {"audience": after.all_rows_for or before.all_rows_for}
        gains, loses = _("“%(audience)s” will get every row."), _("“%(audience)s” will no longer get every row.")
        yield Change((gains if after.all_rows_for else loses) % audience, bool(after.all_rows_for))
    if after.notes != before.notes:
        given, withheld = (
            _("Agents will now get its titles and footnotes."),
            _("Its titles and footnotes are withheld."),
        )
        yield Change(given if after.notes else withheld, after.notes)
    if set(after.tools) != set(before.tools):
        offered = _("It offers these tools: %(names)s.") % {"names": ", ".join(after.tools)}
        yield Change(
            offered if after.tools else _("Only computed tools read it."), not {*after.tools} <= {*before.tools}
        )


def _new_column(name: str, column: Column) -> Change:
    values = {"column": column.header_or(name), "audience": column.only_for}
    if column.only_for:
        return Change(_("Only “%(audience)s” gets the column %(column)s.") % values, True)
    return Change(_("Agents will now get the column %(column)s.") % values, True)


def _formula(name: str, column: Column) -> Change:
    values = {"column": name, "formula": shown_formula(column.formula or "")}
    return Change(_("The column %(column)s is computed as %(formula)s.") % values)


def _column(old_name: str, before: Column, name: str, after: Column) -> Iterator[Change]:
    title = after.header_or(name)
    if name != old_name:
        renamed = _("The column %(column)s is now named %(new)s, instead of %(old)s.")
        yield Change(renamed % {"column": title, "new": name, "old": old_name})
    if after.only_for != before.only_for:
        everyone = _("Everyone will now get the column %(column)s.") % {"column": title}
        yield Change(_new_column(name, after).sentence if after.only_for else everyone, bool(before.only_for))
    if after.formula != before.formula:
        yield _formula(name, after)
    labels = {
        "header": _("Header"),
        "type": _("Type"),
        "description": _("Meaning"),
        "unit": _("Unit"),
        "places": _("Decimals to round to"),
        "empty": _("Words treated as empty"),
        "key": _("Part of the key"),
        "optional": _("May be empty"),
        "open": _("An empty cell means “no limit”"),
        "fill_down": _("An empty cell takes the value above it"),
        "ends": _("Where two bands touch"),
    }
    for change in _settings(before, after, _all_keys(Column, but="only_for formula") | labels):
        yield Change(f"{title} — {change.sentence}")


def _all_keys(model: type[Declaration], *, but: str = "") -> dict[str, str]:
    """A key that has no label is said under its own name."""
    return {key: key for key in model.model_fields if key not in but.split()}


def _settings(before: Declaration, after: Declaration, labels: dict[str, str]) -> Iterator[Change]:
    for key, label in labels.items():
        old, new = getattr(before, key), getattr(after, key)
        if old != new:
            values = {"setting": label, "old": _shown(key, old), "new": _shown(key, new)}
            yield Change(_("%(setting)s: %(new)s, instead of %(old)s.") % values)


def _shown(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if value in (None, "", [], {}):
        return _("nothing")
    words = column_types() | ROWS | ENDS | DATE_ORDERS
    text = words.get(value, value) if key in ("type", "hidden", "struck", "ends", "date_order") else value
    return _("“%(value)s”") % {"value": ", ".join(map(str, text)) if isinstance(text, list | dict) else text}

"""Changes to one table of a draft. Each raises Faulty, and keeps nothing, if a formula or a tool would break."""

from typing import Any

from apps.core import files, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.drafts.models import Draft
from apps.drafts.services import GONE, change_draft, checked, require_own
from apps.drafts.surveys import Findings, left_out_columns, marks, surveyed_column
from apps.drafts.trials import sandbox
from apps.sandbox.scaffold import survey
from hns.declared.package import Declared
from hns.formulas.compiling import names_in
from hns.manifest.tables import Column, Table
from hns.survey import names
from hns.survey.plan import TablePlan


def put_table(*, actor: Actor, draft: Draft, name: str, table: dict[str, Any], instead_of: str = "") -> None:
    """A table that is renamed keeps its place, in the declaration and in its unions."""
    with revision.locked():
        draft.refresh_from_db()
        tables = draft.declaration.get("tables", {})
        if name != instead_of and name in tables:
            raise Refused(note("The name “%(name)s” is used twice.", name=name), field="name")
        renamed = {name if old == instead_of else old: each for old, each in tables.items()} | {name: table}
        for each in renamed.values():
            if instead_of in each.get("union", ()):
                each["union"] = [name if member == instead_of else member for member in each["union"]]
        change_draft(actor=actor, draft=draft, tables=renamed)


def leave_out_table(*, actor: Actor, draft: Draft, name: str) -> None:
    with revision.locked():
        draft.refresh_from_db()
        tables = {other: table for other, table in draft.declaration.get("tables", {}).items() if other != name}
        change_draft(actor=actor, draft=draft, tables=tables)


def include_table(*, actor: Actor, draft: Draft, address: str) -> str:
    """Declare a table of a sample that was left out, as the survey read it. Gives its name."""
    with revision.locked():
        draft.refresh_from_db()
        found = next((each for each in Findings(draft).unused if each.address == address), None)
        if found is None:
            raise Refused(GONE)
        name = names.identifier(found.plan.name, fallback="data", taken=draft.manifest.tables)
        table = found.plan.declaration().model_copy(update={"file": found.sample.kind or None})
        if not table.columns:
            raise Refused(note("All its columns are hidden. Show them in the file, then replace it."))
        put_table(actor=actor, draft=draft, name=name, table=table.declared())
    return name


def add_formula_column(*, actor: Actor, draft: Draft, name: str, column: str, formula: str) -> None:
    """It takes the type that the formula gives, and may be empty if a column that it reads may."""
    with revision.locked():
        draft.refresh_from_db()
        table = draft.declaration["tables"][name]
        added: dict[str, Any] = {"formula": formula}
        table["columns"][column] = added
        columns = Declared(checked(draft.declaration)).tables[name].columns
        may_be_blank = any(columns[read].declared.may_be_blank for read in names_in(formula) & columns.keys())
        added.update(type=columns[column].kind, optional=may_be_blank)
        put_table(actor=actor, draft=draft, name=name, table=table, instead_of=name)


def treat_as_empty(*, actor: Actor, draft: Draft, name: str, column: str, word: str) -> None:
    with revision.locked():
        draft.refresh_from_db()
        table = draft.declaration.get("tables", {}).get(name, {})
        if (declared := table.get("columns", {}).get(column)) is None:
            raise Refused(GONE)
        declared["empty"] = list(dict.fromkeys([*declared.get("empty", ()), word]))
        put_table(actor=actor, draft=draft, name=name, table=table, instead_of=name)


def read_again(*, actor: Actor, draft: Draft, name: str, header_row: int, is_crossed: bool) -> None:
    """Have the survey propose the table's columns anew. Those that it finds again keep what was chosen for them."""
    require_own(actor, draft)
    if (found := Findings(draft).declared.get(name)) is None:
        raise Refused(GONE)
    sample, earlier = found
    path = files.local_path(sample.file_id)
    surveyed = survey(sandbox(), path, sample.name, {earlier.id: header_row}, {earlier.id: is_crossed})
    fresh = next((plan for plan in surveyed.tables if plan.id == earlier.id and plan.included), None)
    if fresh is None:
        raise Refused(note("No table starts on this row."), field="header_row")
    with revision.locked():
        draft.refresh_from_db()
        now = Findings(draft).declared.get(name)
        if now is None or now != found:
            raise Refused(GONE)
        table = _carried_over(draft.manifest.tables[name], earlier, fresh)
        put_table(actor=actor, draft=draft, name=name, table=table.declared(), instead_of=name)
        plans = now.sample.survey["tables"]
        plans[[plan["id"] for plan in plans].index(fresh.id)] = fresh.model_dump(mode="json")
        now.sample.save()


def _carried_over(table: Table, earlier: TablePlan, fresh: TablePlan) -> Table:
    left_out = {name: plan.declared for name, plan in left_out_columns(table, earlier).items()}
    if bool(table.value) != bool(fresh.declared.value):
        _require_found_again(left_out | {name: each for name, each in table.columns.items() if each.only_for}, fresh)
    columns: dict[str, Column] = {}
    for plan in fresh.columns:
        name, column = _twin(plan.name, plan.declared, table.columns) or (plan.name, None)
        if column or (plan.include and not _twin(plan.name, plan.declared, left_out)):
            name = names.identifier(name, fallback="column", taken=columns) if name in columns else name
            columns[name] = (column or plan.declared).model_copy(update={"key": plan.declared.key})
    formulas = {name: column for name, column in table.columns.items() if column.formula}
    layout = fresh.declared.model_dump(include={"sheet", "range", "across", "value", "until"})
    return table.model_copy(update={**layout, "columns": columns | formulas})


def _require_found_again(withheld: dict[str, Column], fresh: TablePlan) -> None:
    """Or their cells would come back in another column, for everyone."""
    for name, column in withheld.items():
        if not column.formula and surveyed_column(name, column, fresh) is None:
            reason = note(
                "Read in this way, the table would give everyone the cells of %(column)s, which you withhold.",
                column=column.header_or(name),
            )
            raise Refused(reason, field="is_crossed")


def _twin(name: str, column: Column, among: dict[str, Column]) -> tuple[str, Column] | None:
    return next((other for other in among.items() if marks(name, column) & marks(*other)), None)

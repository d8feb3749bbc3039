"""The forms that say which tables and columns play the parts of a pattern."""

from collections.abc import Mapping

from django import forms
from django.utils.translation import gettext as _

from apps.console.captions import in_words
from apps.console.tools.guessing import Candidate, Candidates, Lookup
from apps.console.tools.labels import header_of
from apps.console.tools.patterns import Choice, Pattern
from apps.console.tools.showing import as_typed
from apps.console.tools.typed import TypedTool
from hns.declared.package import Declared
from hns.declared.tables import Column, Table
from hns.manifest.tools import ComputedTool


class LookupForm(forms.Form):
    """A table and its columns. Those that were not chosen for this very table are guessed."""

    def __init__(self, lookup: Lookup, tables: Candidates, table: str, posted: Mapping[str, str]) -> None:
        self.lookup, self._columns = lookup, {column.name: column for column in tables.get(table, [])}
        if posted.get(f"{lookup.name}-shown") == table:
            chosen = {role.name: posted.get(f"{lookup.name}-{role.name}", "") for role in lookup.roles}
        else:
            chosen = {role: column.name for role, column in lookup.likely_columns(tables.get(table, [])).items()}
        values = {"table": table, "shown": table, **chosen}
        super().__init__({f"{lookup.name}-{name}": value for name, value in values.items()}, prefix=lookup.name)
        self.fields["shown"] = forms.CharField(required=False, widget=forms.HiddenInput)
        names = {name: name if lookup.is_a_tool else in_words(name) for name in tables}
        self._ask("table", str(lookup.label), names, lookup.is_optional)
        self._roles = lookup.roles if table else ()
        for role in self._roles:
            fitting = {name: column.label for name, column in self._columns.items() if role.fits(column)}
            self._ask(role.name, str(role.label), fitting, role.is_optional)

    def clean(self) -> None:
        used = set()
        for role, column in self.choice.columns.items():
            if column in used:
                self.add_error(role, _("This column is already chosen above."))
            used.add(column)

    @property
    def choice(self) -> Choice:
        names = {role.name: self.cleaned_data.get(role.name) for role in self.lookup.roles}
        columns = {role: self._columns[name] for role, name in names.items() if name}
        return Choice(self.cleaned_data.get("table", ""), columns)

    @property
    def lacks_headings(self) -> bool:
        """Whether no column plays the part that the headings of a cross table could."""
        return any(role.may_be_across and not self[role.name].data for role in self._roles)

    def _ask(self, name: str, label: str, choices: Mapping[str, str], is_optional: bool) -> None:
        lacking = (
            _("Choose one.") if choices else _("Nothing here is of the right type. Check the types of the columns.")
        )
        self.fields[name] = forms.ChoiceField(
            label=label,
            choices=[("", _("(none)") if is_optional else "…"), *choices.items()],
            required=not is_optional,
            error_messages={"required": lacking},
        )


def lookup_forms(pattern: Pattern, package: Declared, posted: Mapping[str, str]) -> list[LookupForm]:
    made, taken = [], list[str]()
    for lookup in pattern.lookups:
        tables = _results(package) if lookup.is_a_tool else _columns(package)
        taken.append(posted.get(f"{lookup.name}-table", lookup.likely_table(tables, taken)))
        made.append(LookupForm(lookup, tables, taken[-1], posted))
    return made


def written(pattern: Pattern, package: Declared, lookups: list[LookupForm]) -> TypedTool:
    chosen = {form.lookup.name: form.choice for form in lookups if form.choice.table}
    tool = ComputedTool.model_validate(pattern.write(chosen, package) | {"description": str(pattern.description)})
    return as_typed(str(pattern.name), tool)


def _columns(package: Declared) -> Candidates:
    return {
        name: [_candidate(table, each) for each in table.columns.values()] for name, table in package.tables.items()
    }


def _candidate(table: Table, column: Column) -> Candidate:
    name, declared = column.name, column.declared
    is_across = name in table.declared.across_names
    return Candidate(name, header_of(name, declared), column.kind, declared.unit, declared.key, is_across)


def _results(package: Declared) -> Candidates:
    return {
        name: [Candidate(each, each, result.kind) for each, result in tool.type.fields.items()]
        for name, tool in package.tools.items()
    }

"""The form of a table, and that of a union. Each gives the table as hns.toml would write it."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from apps.console.drafts import fields
from apps.console.drafts.columns import ColumnRow
from apps.console.drafts.faults import in_words
from apps.console.forms.stamps import StampedForm
from apps.drafts.surveys import left_out_columns, surveyed_column
from hns.declared.package import Declared
from hns.manifest import Manifest
from hns.manifest.faults import Fault, Faulty
from hns.manifest.reading import TableReading
from hns.manifest.tables import Table
from hns.survey.plan import TablePlan

TOOLS = {
    "get": _("Get a row by its key"),
    "search": _("Search and list its rows"),
    "total": _("Count and add up its rows"),
}
ROWS = {"read": _("Read them like the others"), "skip": _("Leave them out")}
DATE_ORDERS = {"dmy": _("Day, month, year"), "mdy": _("Month, day, year"), "ymd": _("Year, month, day")}
UNANSWERED = {"": _("Not decided")}


class BaseTableForm(StampedForm, forms.Form):
    description = fields.ProseField(
        label=_("What is this table?"), help_text=_("One or two sentences, which tell an agent when to use it.")
    )
    name = fields.NameField(label=_("Name of the table"), max_length=41, help_text=_("The tools are named after it."))
    notes = forms.BooleanField(label=_("Give agents the titles and footnotes with each answer"), required=False)
    tools = forms.MultipleChoiceField(
        label=_("Agents may"),
        choices=TOOLS,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, only computed tools read the table."),
    )
    only_for = fields.AudienceField(
        label=_("Keep the whole table for"),
        help_text=_("An audience, such as purchasing. The node’s editor says which teams are in it."),
    )

    def __init__(self, data: QueryDict | None, manifest: Manifest, name: str) -> None:
        self.manifest, self.table_name = manifest, name
        self.table = manifest.tables.get(name, Table())
        super().__init__(data, initial=self.table.model_dump() | {"name": name}, label_suffix="")

    def changed(self) -> dict[str, Any]:
        """A key stays as it was written unless its field was changed."""
        keys = {key: self.cleaned_data[key] for key in self.changed_data if key in Table.model_fields}
        return fields.without_blanks(self.table.declared() | keys)

    def show_faults(self, faulty: Faulty) -> None:
        own = ("tables", self.cleaned_data["name"])
        # Placed before any is added, since an error takes its field's value away.
        placed = [(self.field_at(fault) if fault.key[:2] == own else None, fault) for fault in faulty.faults]
        for field, fault in placed:
            self.add_error(field, fault.cause if fault.key[:2] == own else in_words(fault))

    def field_at(self, fault: Fault) -> str | None:
        return next((str(key) for key in fault.key[2:3] if key in self.fields), None)


class UnionForm(BaseTableForm):
    union = forms.MultipleChoiceField(
        label=_("It has the rows of"),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("It gets the columns that have the same name in all of them."),
    )

    def __init__(self, data: QueryDict | None, manifest: Manifest, name: str) -> None:
        super().__init__(data, manifest, name)
        members: Any = self.fields["union"]
        members.choices = [(other, other) for other in manifest.tables if other != name]

    def clean_union(self) -> list[str]:
        if len(self.cleaned_data["union"]) < 2:
            raise forms.ValidationError(_("Tick at least two tables."))
        return list(self.cleaned_data["union"])


class TableForm(BaseTableForm):
    new_name = fields.NameField(label=_("Name of the new column"), required=False)
    new_formula = fields.FormulaField(label=_("Its formula"), required=False)
    rows_of = forms.ChoiceField(
        label=_("Each person gets only the rows that name her in"),
        required=False,
        help_text=_("By her user name, her e-mail address or one of her teams."),
    )
    all_rows_for = fields.AudienceField(label=_("This audience gets every row"))
    header_row = forms.IntegerField(label=_("Row of the headers"), min_value=1, max_value=10**6)
    is_crossed = forms.BooleanField(
        label=_("It is a cross table"),
        required=False,
        help_text=_("Its headers are values, such as zones or months, and each cell becomes a row."),
    )
    sheet = forms.CharField(label=_("Sheet"), required=False, help_text=_("If empty, the one that has these headers."))
    range = forms.CharField(label=_("Cells"), required=False, help_text=_("Such as A:F. If empty, the whole sheet."))
    decimal = forms.ChoiceField(
        label=_("Numbers typed as text"),
        choices={"": _("Detect the decimal mark"), ",": "1 234,56", ".": "1,234.56"},
        required=False,
    )
    date_order = forms.ChoiceField(
        label=_("Dates typed as text"),
        choices=UNANSWERED | DATE_ORDERS,
        required=False,
    )
    hidden = forms.ChoiceField(label=_("Hidden rows"), choices=UNANSWERED | ROWS, required=False)
    struck = forms.ChoiceField(label=_("Rows that are struck through"), choices=UNANSWERED | ROWS, required=False)
    totals = fields.LinesField(label=_("Rows that are no data"), help_text=_("Each by its label, one a line."))
    not_totals = fields.LinesField(label=_("Rows that are data"), help_text=_("Each by its label, one a line."))
    until = forms.CharField(label=_("The table ends at the row labelled"), required=False)

    def __init__(self, data: QueryDict | None, manifest: Manifest, name: str, plan: TablePlan | None) -> None:
        super().__init__(data, manifest, name)
        table, served = self.table, Declared(manifest).tables[name]
        needs = {each: column.needs - served.needs for each, column in served.columns.items()}
        self.columns = [
            ColumnRow(
                self, table, each, column, surveyed_column(each, column, plan) if plan else None, plan, needs[each]
            )
            for each, column in table.columns.items()
        ]
        if plan:
            left_out = left_out_columns(table, plan).items()
            self.columns += [ColumnRow(self, table, each, column.declared, column, plan) for each, column in left_out]
            self.initial = {**self.initial, "header_row": plan.header_row, "is_crossed": bool(table.value)}
        else:
            del self.fields["header_row"]
        if not (plan and plan.may_cross):
            del self.fields["is_crossed"]
        for row in self.columns:
            row.add_fields()
        owners: Any = self.fields["rows_of"]
        texts = [(row.name, row.title) for row in self.columns if row.declared.type in ("text", "codes")]
        owners.choices = [("", _("No column: everyone gets every row")), *texts]

    @property
    def reading(self) -> list[forms.BoundField]:
        names = ("header_row", "is_crossed", *TableReading.model_fields)
        return [self[name] for name in names if name in self.fields]

    @property
    def new_layout(self) -> dict[str, Any] | None:
        """How to read the table again, if it must be."""
        if {"header_row", "is_crossed"}.isdisjoint(self.changed_data):
            return None
        return {"header_row": self.cleaned_data["header_row"], "is_crossed": self.cleaned_data.get("is_crossed", False)}

    def clean(self) -> None:
        for row in self.columns:
            row.check()
        if self.errors:
            return
        values, taken = self.cleaned_data, set()
        named = [(row.field_name("name"), row.new_name) for row in self.columns] + [("new_name", values["new_name"])]
        if bool(values["new_name"]) != bool(values["new_formula"]):
            missing = "new_formula" if values["new_name"] else "new_name"
            self.add_error(missing, _("A new column needs a name and a formula."))
        for field, name in named:
            if name and name in taken:
                self.add_error(field, _("The name “%(name)s” is used twice.") % {"name": name})
            taken.add(name)

    def changed(self) -> dict[str, Any]:
        table = super().changed()
        renamed = {row.name: row.new_name or row.name for row in self.columns}
        for key in {"across", "value", "rows_of"} & table.keys():
            table[key] = renamed[table[key]] if isinstance(table[key], str) else [renamed[each] for each in table[key]]
        table["columns"] = {row.new_name: row.changed() for row in self.columns if row.new_name}
        return table

    def field_at(self, fault: Fault) -> str | None:
        if len(fault.key) < 4 or fault.key[2] != "columns":
            return super().field_at(fault)
        row = next((row for row in self.columns if row.new_name == fault.key[3]), None)
        if row is None:
            return "new_formula"
        at_fault = row.field_name(str(fault.key[-1]))
        return at_fault if at_fault in self.fields else row.field_name("name")

"""The corrections that a person makes to a plan: one form for the package, one a sheet, and one a column."""

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from apps.packages.models import PackageVersion
from apps.sandbox.scaffold import Plan
from hns.survey.plan import ColumnPlan, TablePlan

TYPES = {
    "text": _("Text"),
    "number": _("Decimal number"),
    "integer": _("Whole number"),
    "date": _("Date"),
    "datetime": _("Date and time"),
    "time": _("Time"),
    "yes_no": _("Yes or no"),
    "band": _("Range of numbers"),
    "codes": _("List of codes"),
}
SAMPLES = 3


class FileForm(forms.Form):
    file = forms.FileField(
        label=_("Your spreadsheet"),
        help_text=_("An Excel, OpenDocument or CSV file, with a row of headers above its data."),
        max_length=255,
        widget=forms.FileInput({"accept": ".xlsx,.xlsm,.xls,.ods,.csv,.tsv,.txt"}),
    )


class ColumnForm(forms.Form):
    include = forms.BooleanField(required=False)
    name = forms.CharField(required=False)
    type = forms.ChoiceField(choices=TYPES)
    key = forms.BooleanField(required=False)
    optional = forms.BooleanField(required=False)

    def __init__(self, data: QueryDict | None, column: ColumnPlan, samples: list[str], prefix: str) -> None:
        super().__init__(data, initial={**dict(column), **dict(column.declared)}, prefix=prefix)
        self.column, self.samples = column, samples
        labels = {
            "include": _("Use %(column)s"),
            "name": _("Name of %(column)s"),
            "type": _("Type of %(column)s"),
            "key": _("%(column)s is part of the key"),
            "optional": _("%(column)s may be empty"),
        }
        for name, label in labels.items():
            self.fields[name].widget.attrs["aria-label"] = label % {"column": column.header or column.letter}

    def corrected(self) -> ColumnPlan:
        values = dict(self.cleaned_data)
        keys = {name: values.pop(name) for name in ("type", "key", "optional")}
        return self.column.model_copy(update=values | {"declared": self.column.declared.model_copy(update=keys)})


class TableForm(forms.Form):
    include = forms.BooleanField(label=_("Use this sheet"), required=False)
    name = forms.CharField(label=_("Name of the table"), required=False, help_text=_("The tools are named after it."))
    header_row = forms.IntegerField(
        label=_("Row of the headers"),
        required=False,
        min_value=1,
        max_value=10**6,
        help_text=_("The rows above it are left out."),
    )
    decimal = forms.TypedChoiceField(
        label=_("Numbers typed as text"),
        choices={"": _("Detect the decimal mark"), ",": "1 234,56", ".": "1,234.56"},
        required=False,
        empty_value=None,
    )
    date_order = forms.TypedChoiceField(
        label=_("Dates typed as text"),
        choices={"": _("Day, month, year"), "mdy": _("Month, day, year"), "ymd": _("Year, month, day")},
        required=False,
        empty_value=None,
    )

    def __init__(self, data: QueryDict | None, table: TablePlan, prefix: str) -> None:
        initial = {**dict(table), "decimal": table.declared.decimal, "date_order": table.declared.date_order}
        super().__init__(data, initial=initial, prefix=prefix, label_suffix="")
        self.table = table
        self.columns = [
            ColumnForm(data, column, [row.cells[index] for row in table.first_rows[:SAMPLES]], f"{prefix}-{index}")
            for index, column in enumerate(table.columns)
        ]

    def clean(self) -> None:
        if not all(column.is_valid() for column in self.columns):
            raise forms.ValidationError(_("The columns have changed since this page was shown. Check them again."))

    def corrected(self) -> TablePlan:
        values = {name: self.cleaned_data[name] for name in ("include", "name")}
        keys = {name: self.cleaned_data[name] for name in ("decimal", "date_order")}
        values["declared"] = self.table.declared.model_copy(update=keys)
        values["columns"] = [column.corrected() for column in self.columns]
        return self.table.model_copy(update=values)


class PlanForm(forms.Form):
    title = forms.CharField(label=_("Title"), required=False)
    name = forms.CharField(label=_("Name of the package"), help_text=_("Lower-case letters, digits, - and _."))
    version = forms.CharField(label=_("Version"))
    accepts = forms.CharField(
        label=_("Later files must be named"),
        help_text=_("One pattern a line, in which * stands for anything."),
        widget=forms.Textarea({"rows": 5}),
    )

    def __init__(self, data: QueryDict | None, plan: Plan) -> None:
        super().__init__(data, initial={**dict(plan), "accepts": "\n".join(plan.accepts)}, label_suffix="")
        self.plan = plan
        self.tables = [TableForm(data, table, f"sheet{index}") for index, table in enumerate(plan.tables)]

    def clean_accepts(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["accepts"].splitlines() if line.strip()]

    def clean(self) -> None:
        if not all(table.is_valid() for table in self.tables):
            raise forms.ValidationError(_("Correct the fields marked below."))
        name, version = self.cleaned_data.get("name"), self.cleaned_data.get("version")
        if not self.moved_headers() and PackageVersion.objects.filter(package__name=name, version=version).exists():
            raise forms.ValidationError(
                _("The package %(name)s already has a version %(version)s. Choose another name, or a higher version."),
                params={"name": name, "version": version},
            )

    def moved_headers(self) -> dict[str, int]:
        rows = ((form.table, form.cleaned_data["header_row"]) for form in self.tables)
        return {table.id: row for table, row in rows if row and row != table.header_row}

    def corrected(self) -> Plan:
        return self.plan.model_copy(update={**self.cleaned_data, "tables": [form.corrected() for form in self.tables]})

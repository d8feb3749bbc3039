"""One column's part of a table's form."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django_stubs_ext import StrOrPromise

from apps.console.drafts import fields
from apps.console.tools.labels import type_words
from hns.manifest.tables import Column, Table
from hns.survey.plan import ColumnPlan, TablePlan

ENDS = {
    "": _("The bands do not touch"),
    "upper": _("5 is in “0 to 5”"),
    "lower": _("5 is in “5 to 10”"),
}
SAMPLES = 3


class Who(StrEnum):
    EVERYONE = auto()
    ONLY = auto()
    NOBODY = auto()


WHO: dict[str, StrOrPromise] = {
    Who.EVERYONE.value: _("Everyone"),
    Who.ONLY.value: _("Only…"),
    Who.NOBODY.value: _("Nobody"),
}


def column_types() -> dict[str, StrOrPromise]:
    return {
        **type_words(),
        "band": _("Band, such as 0 to 5 kg"),
        "codes": _("List of codes, such as 75, 77, 91 to 95"),
    }


@dataclass
class ColumnRow:
    """Its fields belong to the table's form, so that one stamp covers them all."""

    form: forms.BaseForm
    table: Table
    name: str
    declared: Column
    surveyed: ColumnPlan | None
    plan: TablePlan | None
    needs: frozenset[str] = frozenset()  # its audiences, with those of the columns that its formula reads

    @cached_property
    def inputs(self) -> dict[str, forms.BoundField]:
        return {key: self.form[self.field_name(key)] for key in self._fields()}

    def field_name(self, key: str) -> str:
        return f"column-{self.name}-{key}"

    @property
    def is_left_out(self) -> bool:
        return self.name not in self.table.columns

    @property
    def title(self) -> str:
        if self.declared.section:
            return str(_("Section titles"))
        return self.declared.header_or(self.name)

    @property
    def samples(self) -> list[str]:
        if not (self.plan and self.surveyed):
            return []
        place = self.plan.columns.index(self.surveyed)
        return list(dict.fromkeys(filter(None, (row.cells[place] for row in self.plan.first_rows))))[:SAMPLES]

    @property
    def summary(self) -> list[Any]:
        """What the fold holds that is not a default."""
        column = self.declared
        places = ngettext("%(count)d decimal", "%(count)d decimals", column.places or 0)
        parts = [
            column_types()[column.type],
            column.key and _("key"),
            column.places is not None and places % {"count": column.places},
            column.fill_down and _("filled down"),
            column.open and _("empty means no limit"),
        ]
        return [part for part in parts if part]

    @property
    def has_errors(self) -> bool:
        return any(name.startswith(self.field_name("")) for name in self.form.errors)

    def add_fields(self) -> None:
        column = self.declared
        who = Who.NOBODY if self.is_left_out else Who.ONLY if column.only_for else Who.EVERYONE
        initial = column.model_dump() | {
            "name": self.name,
            "who": who.value,
            "header": column.headers,
            "formula": fields.shown_formula(column.formula or ""),
        }
        for key, field in self._fields().items():
            field.initial = initial[key]
            # The page shows the short label. A message about the field, and a screen reader, need the column too.
            vars(field)["short_label"] = field.label
            field.label = _("%(place)s: %(cause)s") % {"place": self.title, "cause": field.label}
            field.widget.attrs["aria-label"] = field.label
            self.form.fields[self.field_name(key)] = field

    def check(self) -> None:
        if self._value("who") == Who.ONLY and not self._value("only_for"):
            self.form.add_error(self.field_name("only_for"), _("Name who gets it, such as purchasing."))

    @property
    def new_name(self) -> str | None:
        """None if nobody gets it."""
        return None if self._value("who") == Who.NOBODY else str(self._value("name"))

    def changed(self) -> dict[str, Any]:
        """Its declaration. A key stays as it was written unless its field was changed."""
        keys = [key for key in Column.model_fields if self.field_name(key) in self.form.changed_data]
        column = self.declared.declared() | {key: self._value(key) for key in keys}
        if "header" in keys and len(column["header"]) < 2:
            column["header"] = next(iter(column["header"]), None)
        idle = {
            "only_for": self._value("who") != Who.ONLY,
            "places": self._value("type") != "number",
            "ends": self._value("type") != "band",
        }
        return fields.without_blanks({key: value for key, value in column.items() if not idle.get(key)})

    def _value(self, key: str) -> Any:
        return self.form.cleaned_data.get(self.field_name(key))

    def _fields(self) -> dict[str, forms.Field]:
        column = self.declared
        # In a cross table, a label that is left out would be read as one more heading.
        is_needed = bool(self.table.value) and not (column.formula or column.section)
        who = {value: label for value, label in WHO.items() if not (is_needed and value == Who.NOBODY)}
        if audiences := sorted(self.needs - {column.only_for}):
            who[Who.EVERYONE] = _("Only “%(audience)s”, like what it reads") % {"audience": " + ".join(audiences)}
        found: dict[str, forms.Field] = {
            "description": forms.CharField(label=_("Meaning"), required=False, max_length=2000),
            "unit": forms.CharField(label=_("Unit"), required=False, max_length=500),
            "who": forms.ChoiceField(label=_("Who gets it"), choices=who),
            "only_for": fields.AudienceField(label=_("Audience")),
            "name": fields.NameField(label=_("Name for agents and formulas")),
            "type": forms.ChoiceField(label=_("Type"), choices=column_types()),
            "places": forms.IntegerField(label=_("Decimals to round to"), required=False, min_value=0, max_value=12),
            "ends": forms.ChoiceField(label=_("Where two bands touch"), required=False, choices=ENDS),
            "key": forms.BooleanField(label=_("Part of the key, which tells one row from the others"), required=False),
            "optional": forms.BooleanField(label=_("May be empty"), required=False),
            "open": forms.BooleanField(label=_("An empty cell means “no limit”"), required=False),
        }
        if column.formula:
            return found | {"formula": fields.FormulaField(label=_("Formula"))}
        if not column.section:
            found["empty"] = fields.LinesField(label=_("Words to treat as empty, one a line"))
            found["fill_down"] = forms.BooleanField(label=_("An empty cell takes the value above it"), required=False)
        if column.header:
            found["header"] = fields.LinesField(label=_("Its header, one spelling a line"), required=True)
        return found

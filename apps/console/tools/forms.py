"""The rows of a typed tool as forms, which only show it and its faults: `TypedTool.posted` reads what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.console.captions import in_words
from apps.console.tools.labels import header_of, operator_words, type_words
from apps.console.tools.names import Group, names_after
from apps.console.tools.typed import ROOT, Pair, Row, TypedParameter, TypedStep, TypedTool
from hns.declared.computed import ComputedTool
from hns.declared.tables import Table

CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "none", "autocomplete": "off"}


@dataclass(frozen=True)
class Setting:
    """What every row needs to know."""

    typed: TypedTool
    faults: Mapping[str, str]
    tables: Mapping[str, Table]
    tools: Mapping[str, ComputedTool]  # those that it may call

    def names_after(self, steps: int) -> list[Group]:
        return names_after(self.typed.steps[:steps], self.typed, self.tables, self.tools)


def _text(label: StrOrPromise, help_text: StrOrPromise = "", widget: Any = None) -> forms.Field:
    return forms.Field(label=label, help_text=help_text, required=False, widget=widget)


def _code(label: StrOrPromise, help_text: StrOrPromise = "") -> forms.Field:
    return _text(label, help_text, forms.TextInput(CODE))


def _formula(label: StrOrPromise) -> forms.Field:
    return _text(label, widget=forms.Textarea(CODE | {"rows": "1"}))


def _list(label: StrOrPromise) -> forms.Field:
    return _text(label, widget=forms.Select)


def _box(label: StrOrPromise, help_text: StrOrPromise = "") -> forms.Field:
    return forms.BooleanField(label=label, help_text=help_text, required=False)


class RowForm(forms.Form):
    def __init__(self, path: str, row: Row, setting: Setting) -> None:
        super().__init__({f"{path}-{name}": value for name, value in row}, prefix=path, auto_id="%s")
        self.row, self.setting = row, setting

    def clean(self) -> None:
        for name in self.fields:
            if fault := self.setting.faults.get(self.add_prefix(name)):
                self.add_error(name, fault)
        if fault := self.setting.faults.get(self.prefix or ""):
            self.add_error(None, fault)

    def offer(self, name: str, choices: Mapping[str, str]) -> None:
        """What was chosen stays in the list even if it is gone from the package, so that its fault can be read."""
        chosen = getattr(self.row, name)
        unlisted = [] if chosen in choices else [(chosen, chosen or "…")]
        self.fields[name].widget.choices = [*unlisted, *choices.items()]


class PairForm(RowForm):
    name = _list(_("Column"))
    operator = _list(_("Comparison"))
    value = _formula(_("Value"))

    def __init__(self, path: str, row: Pair, setting: Setting, names: Mapping[str, str], kind: str) -> None:
        super().__init__(path, row, setting)
        self.offer("name", names)
        self.offer("operator", operator_words(kind))


class ParameterForm(RowForm):
    FOLDED = ("default", "min", "max", "unit", "choices", "optional")

    name = _code(_("Name"))
    type = _list(_("Type"))
    description = _text(_("Description"))
    default = _text(_("Default value"))
    unit = _text(_("Unit"))
    min = _text(_("At least"))
    max = _text(_("At most"))
    choices = _text(_("Allowed values, one a line"), widget=forms.Textarea({"rows": 2}))
    optional = _box(_("It may be left out"))

    def __init__(self, path: str, row: TypedParameter, setting: Setting) -> None:
        super().__init__(path, row, setting)
        self.offer("type", type_words())

    @property
    def has_folded_fault(self) -> bool:
        return any(map(self.has_error, (*self.FOLDED, NON_FIELD_ERRORS)))

    @property
    def summary(self) -> str:
        """What its fold holds."""
        folded = (self[name] for name in self.FOLDED)
        return " · ".join(f"{each.label} {'' if each.data is True else each.data}" for each in folded if each.data)


class StepForm(RowForm):
    TITLES: ClassVar = {
        "find": _("Find a row"),
        "formula": _("Work out a value"),
        "check": _("Check a condition"),
        "call": _("Call another tool"),
    }

    kind = _text("", widget=forms.HiddenInput)
    name = _code(_("Name"))
    table = _list(_("In the table"))
    choice = _list(_("If several rows match"))
    by = _list(_("In the column"))
    takes_first = _box(_("In a tie, take the first row"))
    goes_on = _box(_("If no row matches, go on instead of stopping"))
    formula = _formula(_("Formula"))
    message = _text(_("If it is false, stop and say"), widget=forms.Textarea({"rows": 1}))
    tool = _list(_("Tool"))
    each = _code(_("For each line of"), _("To call it once a line, name the list of lines. Otherwise, leave it empty."))

    def __init__(self, position: int, row: TypedStep, setting: Setting) -> None:
        super().__init__(f"{ROOT}-steps-{position}", row, setting)
        self.title, self.names = self.TITLES[row.kind], setting.names_after(position)
        self._columns = setting.tables[row.table].columns if row.table in setting.tables else {}
        headers = {name: header_of(name, column.declared) for name, column in self._columns.items()}
        self.wanted = list(setting.tools[row.tool].inputs) if row.tool in setting.tools else []
        self.offer("table", {name: in_words(name) for name in setting.tables})
        self.offer("tool", {name: name for name in setting.tools})
        self.offer("choice", _ways_to_choose())
        self.offer("by", {name: header for name, header in headers.items() if not self._columns[name].is_text})
        self.conditions = self._pairs("conditions", headers)
        self.otherwise = self._pairs("otherwise", headers)
        self.arguments = self._pairs("arguments", {name: name for name in self.wanted})
        for argument in self.arguments:
            argument.fields["name"].label = gettext("Parameter")
        self.arguments_fault = setting.faults.get(self.add_prefix("arguments"))

    def _pairs(self, name: str, choices: Mapping[str, str]) -> list[PairForm]:
        kinds = {each: column.kind for each, column in self._columns.items()}
        return [
            PairForm(f"{self.add_prefix(name)}-{position}", pair, self.setting, choices, kinds.get(pair.name, ""))
            for position, pair in enumerate(getattr(self.row, name))
        ]


class ResultForm(RowForm):
    name = _code(_("Name"))
    formula = _formula(_("Formula"))
    is_revealed = _box(_("Everyone gets it, even if it comes from a restricted column"))


class ToolForm(RowForm):
    kinds_of_step = StepForm.TITLES

    language = _text("", widget=forms.HiddenInput)
    name = _code(_("Name"))
    description = _text(
        _("What it gives"), _("Agents read this to know when to call the tool."), forms.Textarea({"rows": 2})
    )
    withholds_notes = _box(
        _("The result already counts in the titles and footnotes of its tables"),
        _("Agents then do not get them, and cannot add a surcharge a second time."),
    )
    only_for = _code(
        _("Only this audience may call it"), _("An audience, such as purchasing. Leave it empty for everyone.")
    )

    def __init__(self, setting: Setting) -> None:
        typed = setting.typed
        super().__init__(ROOT, typed, setting)
        self.parameters = [
            ParameterForm(f"{ROOT}-parameters-{n}", row, setting) for n, row in enumerate(typed.parameters)
        ]
        self.steps = [StepForm(position, row, setting) for position, row in enumerate(typed.steps)]
        self.results = [ResultForm(f"{ROOT}-results-{n}", row, setting) for n, row in enumerate(typed.results)]
        self.results_fault = setting.faults.get(f"{ROOT}-results")
        self.names = setting.names_after(len(typed.steps))

    @property
    def may_reveal(self) -> bool:
        """The question means nothing in a package without audiences."""
        restricted = any(column.needs for table in self.setting.tables.values() for column in table.columns.values())
        needing = any(tool.needs for tool in self.setting.tools.values())
        return restricted or needing or any(result.is_revealed for result in self.setting.typed.results)


def _ways_to_choose() -> dict[str, str]:
    return {
        "one": gettext("Stop: there must be only one"),
        "highest": gettext("Take the highest value"),
        "lowest": gettext("Take the lowest value"),
        "all": gettext("Take them all, to add them up"),
    }

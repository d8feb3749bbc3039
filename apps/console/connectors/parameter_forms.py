"""One small form for each of a tool's parameters. What they hold is checked by the service."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from apps.connectors.checks import MAX_PARAMETERS, BadParameter
from apps.connectors.models import OutsideTool
from apps.connectors.parameters import Context, Parameter, Place, Source
from apps.connectors.schemas import MAX_CHOICES
from apps.connectors.values import Type, as_text
from apps.console.forms.stamps import StampedForm, stale_notice
from apps.console.forms.values import read_value
from apps.core.widgets import SecretInput
from hns.worker.schema import Schema

# To the service, this is a fixed value that is secret. As a source of its own, it gets an input that hides it.
SECRET = "secret"
PREFIX = "parameters"
NOTHING = ("", "—")
# What only the editor of an API tool or a webhook decides.
SHAPE = ("type", "place", "required", "sent_as", "comma_separated", "allows_slash")


class Lines(forms.CharField):
    widget = forms.Textarea({"rows": 1})

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class SourceForm(StampedForm, forms.Form):
    """Who gives the value of a parameter that an activity or a server defines."""

    # What a colleague changed in it, which the whole list says once, at the top of the page.
    changes: Sequence[str] = ()

    original = forms.CharField(required=False, widget=forms.HiddenInput)
    source = forms.ChoiceField(label=_("Value given by"), initial=Source.MODEL.value)
    description = Lines(label=_("Description for the model"), required=False, max_length=2000)
    value: forms.Field = Lines(label=_("Value"), required=False)
    secret = forms.CharField(label=_("Secret"), required=False, widget=SecretInput())
    argument = forms.ChoiceField(label=_("Launch argument"), required=False)
    context = forms.ChoiceField(label=_("From the context"), required=False, choices=[NOTHING, *Context.choices])

    def __init__(self, *, known: Mapping[str, Parameter], arguments: Sequence[str], **options: Any) -> None:
        super().__init__(label_suffix="", **options)
        # By name, not by position: the tool may have changed since the page was shown.
        original = self.data.get(self.add_prefix("original")) or self.initial.get("original", "")
        self.parameter = known.get(original) or Parameter("", place="")
        self.initial = self._initial(self.parameter)
        self.empty_permitted &= not original
        self._offer("argument", [NOTHING, *((name, name) for name in arguments)])
        model, fixed, *others, undecided = Source.choices
        others += [undecided] * (self.parameter.source == Source.UNDECIDED)
        self._offer("source", [model, fixed, (SECRET, _("A fixed secret")), *others])
        if self.parameter.secret:
            self.fields["secret"].widget.attrs["placeholder"] = _("Stored. Leave this empty to keep it.")
        self._adapt(self.parameter)

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def type_label(self) -> str:
        return str(Type(self.parameter.type).label)

    def refuse(self, changes: list[str]) -> None:
        self.changes = [f"{self.parameter.name} › {change}" for change in changes]

    def values(self) -> dict[str, Any]:
        """For the service."""
        given = self.cleaned_data
        if self.parameter.cascades:
            return {"name": self.name, "value": given["value"] or None}
        return {"name": self.name, **self._settings(self.parameter.full_schema)}

    def _settings(self, schema: Schema) -> dict[str, Any]:
        """The inputs of the sources that were not chosen are hidden, and what they still hold is dropped."""
        given, source = self.cleaned_data, self.cleaned_data["source"]
        value = None
        if source == SECRET:
            value = given["secret"] or None
        elif source == Source.FIXED and given["value"] == self.initial["value"].strip():
            value = self.parameter.value  # untouched, so not read again
        elif source == Source.FIXED and given["value"]:
            value = read_value(given["value"], schema)
        return {
            "description": given["description"],
            "source": Source.FIXED.value if source == SECRET else source,
            "secret": source == SECRET,
            "value": value,
            "argument": given["argument"] if source == Source.ARGUMENT else "",
            "context": given["context"] if source == Source.CONTEXT else "",
        }

    def _initial(self, parameter: Parameter) -> dict[str, Any]:
        return {
            **{name: getattr(parameter, name) for name in ("description", "argument", "context")},
            "original": parameter.name,
            "source": SECRET if parameter.secret else parameter.source,
            "value": "" if parameter.value is None else as_text(parameter.value),
        }

    def _adapt(self, parameter: Parameter) -> None:
        """Where the possible values are known, they are chosen and not typed."""
        choices: list[tuple[str, Any]] = [(as_text(v), as_text(v)) for v in parameter.full_schema.get("enum", ())]
        if parameter.type == Type.BOOLEAN:
            choices = [("true", _("Yes")), ("false", _("No"))]
        if parameter.cascades:
            choices = list(parameter.choices.items()) or [(parameter.value, parameter.value)] * bool(parameter.value)
            self.fields = {"original": self.fields["original"]}
        if choices or parameter.cascades:
            self.fields["value"] = forms.ChoiceField(label=_("Value"), required=False, choices=[NOTHING, *choices])

    def _offer(self, name: str, choices: Any) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


class ParameterForm(SourceForm):
    """A parameter that the editor describes in full."""

    key = forms.CharField(label=_("Name"), max_length=64)
    type = forms.ChoiceField(label=_("Type"), choices=Type.choices)
    place = forms.ChoiceField(label=_("Sent"), required=False, choices=[("", _("In the usual place")), *Place.choices])
    required = forms.BooleanField(label=_("Required"), required=False)
    sent_as = forms.CharField(
        label=_("The service’s name for it, if another"),
        required=False,
        max_length=2000,
        help_text=_("In a JSON body, /address/city is a nested field."),
    )
    allowed = Lines(label=_("Allowed values"), required=False, help_text=_("One a line. Leave it empty for any."))
    comma_separated = forms.BooleanField(label=_("Send a list as one value, between commas"), required=False)
    allows_slash = forms.BooleanField(label=_("In the path, it may hold slashes"), required=False)

    @property
    def name(self) -> str:
        return str(self.cleaned_data.get("key", ""))

    def values(self) -> dict[str, Any]:
        given, schema = self.cleaned_data, self._schema()
        shape = {name: given[name] for name in SHAPE}
        return {"name": self.name, "schema": schema, **shape, **self._settings(schema or {"type": given["type"]})}

    def clean_allowed(self) -> list[str]:
        lines = [line.strip() for line in self.cleaned_data["allowed"].splitlines() if line.strip()]
        if len(lines) > MAX_CHOICES:
            raise forms.ValidationError(_("Give %(limit)s values at most.") % {"limit": MAX_CHOICES})
        return lines

    def _schema(self) -> Schema | None:
        """What a JSON schema said of it is kept, as long as its type is."""
        kind, lines = self.cleaned_data["type"], self.cleaned_data["allowed"]
        kept = self.parameter.schema if kind == self.parameter.type else None
        if kept and "allowed" not in self.changed_data:
            return kept
        schema = {**(kept or {}), "type": kind}
        holder = schema
        if kind == Type.ARRAY:
            holder = schema["items"] = dict(schema.get("items") or {"type": Type.STRING.value})
        holder["enum"] = [read_value(line, {"type": holder.get("type", Type.STRING.value)}) for line in lines]
        return schema if kept or holder["enum"] else None

    def _initial(self, parameter: Parameter) -> dict[str, Any]:
        schema = parameter.full_schema
        return {
            **super()._initial(parameter),
            **{name: getattr(parameter, name) for name in SHAPE},
            "key": parameter.name,
            "allowed": "\n".join(map(as_text, schema.get("items", schema).get("enum", ()))),
        }

    def _adapt(self, parameter: Parameter) -> None:
        """Its type may change, so its value is always typed."""


class ParameterForms(forms.BaseFormSet[SourceForm]):
    # How the tool's list of parameters has changed since the page was made.
    changes: Sequence[str] = ()

    def clean(self) -> None:
        if changes := [*self.changes, *(change for row in self.forms for change in row.changes)]:
            raise forms.ValidationError([stale_notice(), *changes])

    @property
    def parameters(self) -> list[dict[str, Any]]:
        return [row.values() for row in self._kept()]

    @property
    def cascading(self) -> list[SourceForm]:
        return [row for row in self.forms if row.parameter.cascades]

    @property
    def plain(self) -> list[SourceForm]:
        return [row for row in self.forms if not row.parameter.cascades]

    def show(self, fault: BadParameter) -> bool:
        """Put the refusal beside the input to mend, if the page has it."""
        row = next((row for row in reversed(self._kept()) if row.name == fault.name), None)
        if row is None:
            return False
        field = {"name": "key"}.get(fault.setting, fault.setting)
        if field == "value" and row.cleaned_data.get("source") == SECRET:
            field = "secret"
        row.add_error(field if field in row.fields else None, str(fault.problem))
        return True

    def _kept(self) -> list[SourceForm]:
        return [row for row in self.forms if row.cleaned_data and row not in self.deleted_forms]


def parameter_forms(tool: OutsideTool, data: QueryDict | None) -> ParameterForms:
    known = {parameter.name: parameter for parameter in tool.get_parameters()}
    factory = forms.formset_factory(
        ParameterForm if tool.is_hand_made else SourceForm,
        formset=ParameterForms,
        extra=0,
        can_delete=tool.is_hand_made,
        max_num=MAX_PARAMETERS,
    )
    arguments = list(tool.pipeline.arguments.values_list("name", flat=True))
    initial = [{"original": name} for name in known]
    data, changes = _caught_up(data, known) if data else (data, [])
    rows = factory(data, prefix=PREFIX, initial=initial, form_kwargs={"known": known, "arguments": arguments})
    assert isinstance(rows, ParameterForms)
    rows.changes = changes
    return rows


def _caught_up(data: QueryDict, known: Collection[str]) -> tuple[QueryDict, list[str]]:
    """A row's stamp covers its own values. This adds or removes the rows of parameters that came or went."""
    shown: dict[str, str] = {}
    for key, name in data.items():
        if (row := re.fullmatch(rf"({PREFIX}-\d+)-original", key)) and name:
            shown[str(name)] = row[1]
    added, removed = [name for name in known if name not in shown], [name for name in shown if name not in known]
    total = str(data.get(f"{PREFIX}-TOTAL_FORMS", ""))
    if "stamp" not in data or not re.fullmatch("[0-9]{1,4}", total):
        return data, []
    data = data.copy()
    for number, name in enumerate(added, int(total)):
        data.update({f"{PREFIX}-{number}-original": name, f"{PREFIX}-{number}-stamp": "{}"})
    data[f"{PREFIX}-TOTAL_FORMS"] = str(int(total) + len(added))
    for name in removed:
        data.update({f"{shown[name]}-original": "", f"{shown[name]}-stamp": "", f"{shown[name]}-DELETE": "on"})
    changes = [(_("Added meanwhile: %(names)s."), added), (_("Removed meanwhile: %(names)s."), removed)]
    return data, [text % {"names": ", ".join(names)} for text, names in changes if names]

"""Add a step: first the tool is chosen, then where each of its inputs comes from. It travels with the text's form."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.connectors.schemas import first_fault
from apps.console.forms.values import read_value
from apps.console.scenarios import composing
from apps.core.errors import Refused
from apps.core.notes import note
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot
from apps.pipelines.sources import Tool, ToolSource
from apps.scenarios.format.paths import PATH
from apps.scenarios.format.reading import read

ASKED, FIXED = "input", "value"


class Row(NamedTuple):
    name: str
    description: str
    origin: forms.BoundField
    text: forms.BoundField


class StepForm(forms.Form):
    prefix = "step"
    use_required_attribute = False

    def __init__(self, snapshot: Snapshot, source: str, data: QueryDict | None, *, is_new: bool) -> None:
        data = data or QueryDict()
        chosen = data.get("step-tool", "")
        # If another tool was picked since the inputs were shown, its own are shown first.
        super().__init__(data if chosen and data.get("add_step") == chosen else None, label_suffix="")
        self._text, self._document = source, read(source).document
        offered = {tool.name: (each, tool) for each, tool in composing.offered_tools(snapshot)}
        tools = [(name, name if each.name == name else f"{each.name} › {name}") for name, (each, _t) in offered.items()]
        self.fields["tool"] = forms.ChoiceField(label=_("Tool"), choices=[("", "—"), *tools], initial=chosen)
        self._source: ToolSource | None
        self.chosen: Tool | None
        self._source, self.chosen = offered.get(chosen, (None, None))
        self._arguments: dict[str, Any] = dict(self.chosen.input_schema.get("properties", {})) if self.chosen else {}
        if self.chosen is None:
            return
        for name in self._arguments:
            self._add_argument(name, is_required=name in self.chosen.input_schema.get("required", ()))
        self.fields["needs_approval"] = forms.BooleanField(
            label=_("Needs approval: an editor sees the exact values first"),
            required=False,
            initial=composing.calls_for_approval(self.chosen, snapshot),
            disabled=self.chosen.name in snapshot.reviewed_routes,
        )
        if is_new:
            self.fields["is_first"] = forms.BooleanField(
                label=_("Start with it, in place of the text below"), required=False
            )

    @property
    def rows(self) -> Iterator[Row]:
        for name, schema in self._arguments.items():
            yield Row(name, schema.get("description", ""), self[f"origin-{name}"], self[f"text-{name}"])

    def written(self, pipeline: Pipeline) -> str:
        """The scenario's text with the step, or Refused."""
        assert self.chosen is not None
        values = self.cleaned_data
        step = composing.NewStep(self._source, self.chosen, values["needs_approval"], values["asked"], values["inputs"])
        if values.get("is_first"):
            return composing.starting_with(step, pipeline)
        if self._document is None:
            raise Refused(note("Mend the text first: Save and check lists its faults."))
        return composing.followed_by(step, self._text, self._document)

    def clean(self) -> None:
        asked: list[str] = []
        inputs: dict[str, Any] = {}
        for name in self._arguments:
            origin, text = self.cleaned_data.get(f"origin-{name}"), self.cleaned_data.get(f"text-{name}", "")
            try:
                if origin == FIXED:
                    inputs[name] = {"value": self._constant(name, text)}
                elif origin and origin != ASKED:
                    inputs[name] = self._path(origin, text)
                elif text:
                    raise forms.ValidationError(gettext("Choose “A fixed value” to use this text, or else clear it."))
                elif origin:
                    asked.append(name)
            except forms.ValidationError as error:
                self.add_error(f"text-{name}", error)
        self.cleaned_data |= {"asked": asked, "inputs": inputs}

    def _add_argument(self, name: str, *, is_required: bool) -> None:
        steps = [each.step for each in self._document.all_steps() if not each.is_compensation] if self._document else []
        origins = [
            *([] if is_required else [("", _("Left out"))]),
            (ASKED, _("Asked when the run starts")),
            (FIXED, _("A fixed value")),
            *((f"steps.{step.id}", gettext("The result of “%(step)s”") % {"step": step.label}) for step in steps),
        ]
        self.fields[f"origin-{name}"] = forms.ChoiceField(label=name, choices=origins, required=is_required)
        hint = gettext("%(name)s: the value, or the result’s field") % {"name": name}
        widget = forms.TextInput({"aria-label": hint, "placeholder": _("Value, or field")})
        self.fields[f"text-{name}"] = forms.CharField(required=False, max_length=2000, widget=widget)

    def _constant(self, name: str, text: str) -> Any:
        if not text:
            raise forms.ValidationError(gettext("Give its value."))
        value = read_value(text, self._arguments[name])
        if fault := first_fault(self._arguments[name], value):
            raise forms.ValidationError(str(fault[1]))
        return value

    def _path(self, step: str, field: str) -> str:
        if self.data.get(self.add_prefix("is_first")):
            raise forms.ValidationError(gettext("A first step has no earlier result to read."))
        if not re.fullmatch(PATH, path := f"{step}.{field}".rstrip(".")):
            raise forms.ValidationError(gettext("Name a field of that result, such as total."))
        return path

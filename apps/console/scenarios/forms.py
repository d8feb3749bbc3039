from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.console.forms.arguments import ArgumentsForm, JsonText
from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import StampedForm, posted
from apps.console.scenarios.step_form import StepForm
from apps.core.errors import Refused
from apps.pipelines.models import Pipeline
from apps.pipelines.snapshot import Snapshot
from apps.scenarios import connectors
from apps.scenarios.format.reading import read
from apps.scenarios.format.text import SCENARIO_LIMIT, read_file
from apps.scenarios.models import Release, Review, Scenario
from apps.scenarios.reviews import OUTCOMES


class SourceForm(StampedForm, forms.Form):
    source = forms.CharField(
        label=_("The scenario, in YAML or JSON"),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 30, "spellcheck": "false", "wrap": "off", "class": "scenario-source"}),
    )
    file = forms.FileField(label=_("Or a file, which replaces this text"), required=False)

    def clean(self) -> None:
        if file := self.cleaned_data.get("file"):
            try:
                self.cleaned_data["source"] = read_file(file, SCENARIO_LIMIT)
            except Refused as refusal:
                self.add_error("file", str(refusal))


class Writing:
    """The text's form, and the one that adds a step to it."""

    def __init__(
        self, request: HttpRequest, pipeline: Pipeline, snapshot: Snapshot, source: str, *, is_new: bool
    ) -> None:
        self._request, self._pipeline, self._snapshot = request, pipeline, snapshot
        self.form = SourceForm(posted(request), request.FILES or None, initial={"source": source})
        typed = self.form.cleaned_data["source"] if self.form.is_valid() else source
        self.step = StepForm(snapshot, typed, posted(request), is_new=is_new)

    def text_to_save(self) -> str | None:
        if not self.form.is_valid() or "choose_tool" in self._request.POST:
            return None
        if "add_step" not in self._request.POST:
            return str(self.form.cleaned_data["source"])
        if self.step.is_valid():
            with refusal_on(self.step):
                return self.step.written(self._pipeline)
        return None

    def context(self) -> dict[str, Any]:
        sources = connectors.usable_sources(self._snapshot)
        return {"pipeline": self._pipeline, "form": self.form, "step": self.step, "sources": sources}


class SettingsForm(StampedForm, forms.ModelForm[Scenario]):
    class Meta:
        model = Scenario
        fields = ["is_public", "is_paused"]


class ImportForm(forms.Form):
    file = forms.FileField(label=_("Company package"), help_text=_("The file that Export gave in another pipeline."))


class DecisionForm(forms.Form):
    review = forms.IntegerField(min_value=1, max_value=10**15)
    decision = forms.ChoiceField(
        choices=[(each, each) for each in (Review.Decision.APPROVED, Review.Decision.REJECTED, *OUTCOMES)]
    )
    sha256 = forms.CharField()
    comment = forms.CharField(required=False, max_length=2000)
    output = JsonText(required=False)


class StartForm:
    """The scenario's input and the pipeline's launch arguments, as one form."""

    def __init__(self, release: Release, data: QueryDict | None) -> None:
        # As written: the canonical form has sorted the properties.
        written = (read(release.source).document or release.document).input_schema
        schema = written.as_data() if written else {}
        self._group = gettext("Launch arguments")
        if declared := list(release.scenario.pipeline.arguments.all()):
            properties = {each.name: {"type": each.type, "description": each.description} for each in declared}
            group = {"type": "object", "properties": properties, "required": [a.name for a in declared if a.required]}
            schema["properties"] = {**schema.get("properties", {}), self._group: group}
            schema["required"] = [*schema.get("required", ()), *([self._group] if group["required"] else [])]
        self.form = ArgumentsForm.showing(schema, {}) if data is None else ArgumentsForm.posted(schema, data)

    def values(self) -> dict[str, Any]:
        given = self.form.arguments
        return {"arguments": given.pop(self._group, {}), "input": given}

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from apps.connectors.arguments import choosable_arguments
from apps.connectors.values import Type, as_text
from apps.core.actors import Actor
from apps.pipelines.models import Pipeline

ARGUMENT_PREFIX = "argument_"


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.Field):
    widget = FilesInput

    def to_python(self, value: Any) -> list[Any]:
        return list(value or [])


class LaunchForm(forms.Form):
    """With a field for each launch argument that this person may choose. The service checks their values."""

    def __init__(
        self,
        pipeline: Pipeline,
        actor: Actor,
        data: Any = None,
        files: Any = None,
        *,
        initial: dict[str, Any] | None = None,
        last_arguments: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(data, files, initial=initial, label_suffix="")
        for argument in choosable_arguments(pipeline, actor):
            last = (last_arguments or {}).get(argument.name)
            field = forms.CharField(
                label=argument.name,
                help_text=argument.description,
                required=argument.required,
                initial=None if last is None else as_text(last),
            )
            if argument.type == Type.BOOLEAN:
                field.widget = forms.Select(choices=[("", ""), ("true", _("Yes")), ("false", _("No"))])
            self.fields[ARGUMENT_PREFIX + argument.name] = field

    @property
    def argument_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(ARGUMENT_PREFIX)]

    def launch_values(self) -> dict[str, Any]:
        names = (field.name for field in self.argument_fields)
        arguments = {name.removeprefix(ARGUMENT_PREFIX): self.cleaned_data[name] for name in names}
        return {"message": self.cleaned_data["message"], "arguments": arguments}


class MessageForm(LaunchForm):
    message = forms.CharField(
        label=_("Your message"),
        required=False,
        widget=forms.Textarea({"rows": 2, "autofocus": True, "placeholder": _("Write your message…")}),
    )
    files = FilesField(label=_("Attach files"), required=False)  # type: ignore[assignment]

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["message"] or self.cleaned_data["files"]):
            raise forms.ValidationError(_("Write a message, or attach a file."))


class TestMessageForm(MessageForm):
    agent = forms.ChoiceField(label=_("Agent"), required=False)

    def __init__(self, pipeline: Pipeline, *args: Any, **kwargs: Any) -> None:
        super().__init__(pipeline, *args, **kwargs)
        field, team = self.fields["agent"], pipeline.assignments.select_related("agent__current", "draft__version")
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(each.agent.key, each.version(with_drafts=True).name) for each in team]

    def launch_values(self) -> dict[str, Any]:
        return {**super().launch_values(), "agent": self.cleaned_data["agent"] or self.initial.get("agent", "")}


class DocumentsForm(LaunchForm):
    files = FilesField(label=_("Documents"), help_text=_("Text files and PDFs."))  # type: ignore[assignment]
    message = forms.CharField(
        label=_("What to do with each"),
        widget=forms.Textarea({"rows": 3, "placeholder": _("Check the prices of this quote against our own.")}),
    )
    columns = forms.CharField(
        label=_("Values to extract"),
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 3, "placeholder": _("Supplier\nTotal before tax")}),
        help_text=_("One a line: they become the columns of a table. Leave this empty for a written answer."),
    )
    schema = forms.JSONField(
        label=_("JSON schema"),
        required=False,
        widget=forms.Textarea({"rows": 6, "spellcheck": "false"}),
        help_text=_("For lists and exact types, in place of the values above."),
    )

    def clean(self) -> None:
        if self.cleaned_data.get("columns") and self.cleaned_data.get("schema") is not None:
            self.add_error("schema", _("Give either values to extract or a schema."))

    def launch_values(self) -> dict[str, Any]:
        columns = self.cleaned_data["columns"]
        return {**super().launch_values(), "schema": _schema_of(columns) if columns else self.cleaned_data["schema"]}


def _schema_of(columns: str) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for title in dict.fromkeys(filter(None, map(str.strip, columns.splitlines()))):
        # Some providers take only plain names.
        name = slugify(title).replace("-", "_")[:50] or "value"
        properties[f"{name}_{len(properties) + 1}" if name in properties else name] = {
            "title": title,
            "description": f"{title}. Null if the document does not say.",
            "anyOf": [{"type": "string"}, {"type": "number"}, {"type": "null"}],
        }
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}

"""Launch arguments: declaring them, and giving them on the Try a tool page."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from apps.connectors import arguments
from apps.connectors.models import Argument
from apps.connectors.sources.base import OutsideSource
from apps.console.connectors.pages import PipelinePartAdmin
from apps.console.connectors.values import read_value
from apps.core.actors import Actor, actor_of
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import ToolSource


class ArgumentAdmin(PipelinePartAdmin):
    section = None
    add_label = _("Add a launch argument")
    introduction = _("Values that a job or a key gives to the tools, and that the model can neither see nor choose.")
    fields = ["pipeline", "name", "type", "description", "required", "is_open_to_members"]
    list_display = ["name", "pipeline", "type", "required", "is_open_to_members"]

    def get_readonly_fields(self, request: HttpRequest, obj: Argument | None = None) -> list[str]:
        return ["pipeline", "name"] if obj else []

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "pipeline":
            return db_field.formfield(queryset=Pipeline.objects.editable_by(actor_of(request)))
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def create(self, actor: Actor, values: dict[str, Any]) -> Argument:
        return arguments.declare_argument(actor=actor, **values)

    def change(self, actor: Actor, instance: Argument, values: dict[str, Any]) -> Argument:
        return arguments.change_argument(actor=actor, argument=instance, **values)

    def delete(self, actor: Actor, instance: Argument) -> None:
        arguments.delete_argument(actor=actor, argument=instance)

    def response_post_save_change(self, request: HttpRequest, obj: Argument) -> Any:
        return redirect("admin:connectors_outsidetool_pipeline", obj.pipeline_id)

    response_post_save_add = response_post_save_change


class LaunchForm(forms.Form):
    """The launch arguments that one source reads. An editor who tries its tool stands in for the job or the key."""

    prefix = "launch"

    def __init__(self, source: ToolSource | None, request: HttpRequest) -> None:
        super().__init__(request.POST or None, auto_id=False)  # the page shows it twice
        used = source.parameters if isinstance(source, OutsideSource) else ()
        self._types = {parameter.argument: parameter.type for parameter in used if parameter.argument}
        for name in self._types:
            self.fields[name] = forms.CharField(label=name, required=False)

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.cleaned_data if self.is_valid() else {}
        return {name: read_value(text, {"type": self._types[name]}) for name, text in given.items()}

"""Launch arguments: declaring them, and giving them on the Try a tool page."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from apps.connectors import arguments
from apps.connectors.models import Argument
from apps.console.connectors.pages import PipelinePartAdmin
from apps.core.actors import Actor, actor_of
from apps.pipelines.models import Pipeline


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

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        users = {f"{tool} ({tool._meta.verbose_name})" for each in objs for tool, _parameter in arguments.takers(each)}
        return [str(each) for each in objs], {}, set(), sorted(users)

    def response_post_save_change(self, request: HttpRequest, obj: Argument) -> Any:
        return redirect("admin:connectors_outsidetool_pipeline", obj.pipeline_id)

    response_post_save_add = response_post_save_change

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.connectors import arguments
from apps.connectors.api.connections import connector_field
from apps.connectors.models import Activity, Argument, Connection, OutsideTool, UpstreamTool
from apps.connectors.parameters import Context, Place, Source
from apps.connectors.services import tools
from apps.connectors.values import Type
from apps.core import api
from apps.pipelines.api import PipelinePartViewSet


def _text(help_text: str = "") -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=2000, help_text=help_text or None)


class ParameterSerializer(api.Strict):
    name = serializers.CharField()
    type = serializers.ChoiceField(Type.choices, required=False)
    place = serializers.ChoiceField(Place.choices, required=False)
    sent_as = _text("The service's name for it, if another. In a body, /a/b is a nested field.")
    description = _text()
    required = serializers.BooleanField(required=False)  # type: ignore[assignment]
    schema = serializers.DictField(required=False, help_text="A JSON schema, in place of `type`.")
    comma_separated = serializers.BooleanField(required=False)
    style = serializers.CharField(read_only=True, help_text="From an activity's document.")  # type: ignore[assignment]
    allows_slash = serializers.BooleanField(required=False)
    source = serializers.ChoiceField(Source.choices, required=False)  # type: ignore[assignment]
    value = serializers.JSONField(required=False, allow_null=True, help_text="If fixed. A secret one is never shown.")
    secret = serializers.BooleanField(required=False)
    argument = _text()
    context = serializers.ChoiceField(Context.choices, required=False)  # type: ignore[assignment]
    cascades = serializers.BooleanField(read_only=True)
    choices = serializers.DictField(read_only=True, help_text="What a cascading field may be, with labels.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "name" not in attrs:  # a PATCH makes every field optional
            raise serializers.ValidationError({"name": [self.fields["name"].error_messages["required"]]})
        return attrs

    def to_representation(self, instance: dict[str, Any]) -> dict[str, Any]:
        defaults = {"type": Type.STRING, "place": Place.QUERY, "source": Source.MODEL}
        return defaults | {"style": "", "cascades": False, "choices": {}} | instance


class OutsideToolSerializer(api.ModelSerializer):
    connection = serializers.SlugRelatedField(
        slug_field="name", queryset=Connection.objects.none(), required=False, allow_null=True
    )
    connector = connector_field()
    activity = serializers.CharField(write_only=True, required=False, help_text="With `connector`, for an activity.")
    upstream = serializers.CharField(required=False, allow_null=True, help_text="The tool's name on the MCP server.")
    parameters = ParameterSerializer(
        many=True, required=False, help_text="For an API tool or a webhook, all of them. Otherwise, those to change."
    )
    schema = serializers.DictField(
        write_only=True, required=False, help_text="A JSON schema, whose properties become parameters of the body."
    )
    problem = api.NoteField(source="why_not_serving", help_text="Why the tool is not offered, if it is not.")

    class Meta:
        model = OutsideTool
        fields = [
            *("name", "kind", "description", "is_public", "connection", "connector", "activity", "upstream"),
            *("method", "path", "body_format", "changes_nothing", "timeout_seconds", "max_reply_kb", "selector"),
            *("parameters", "schema", "problem"),
        ]
        extra_kwargs = {"name": {"required": False}, "description": {"required": False}}

    def get_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = super().get_fields()
        if actor := getattr(self.context.get("request"), "auth", None):
            fields["connection"].queryset = Connection.objects.visible_to(actor)
        return fields

    def to_representation(self, instance: OutsideTool) -> dict[str, Any]:
        return super().to_representation(instance) | {"is_public": instance.is_offered}


class ArgumentSerializer(api.ModelSerializer):
    class Meta:
        model = Argument
        fields = ["name", "type", "description", "required", "is_open_to_members"]


class OutsideToolViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, PipelinePartViewSet):
    queryset = OutsideTool.objects.none()
    serializer_class = OutsideToolSerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[OutsideTool]:
        self.pipeline.require_editor(self.actor)
        return OutsideTool.objects.filter(pipeline=self.pipeline).with_state().select_related("connector")

    def create(self, request: Request, pipeline: str) -> Response:
        self.pipeline.require_editor(self.actor)
        values = self.validated()
        connection = values.get("connection")
        connector = values.pop("connector", None) or (connection and connection.connector)
        values["activity"] = Activity.objects.filter(connector=connector, name=values.get("activity")).first()
        values["upstream"] = UpstreamTool.objects.filter(connection=connection, name=values.get("upstream")).first()
        return self.present(tools.add_tool(actor=self.actor, pipeline=self.pipeline, **values), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, **kwargs: str) -> Response:
        return self.present(tools.change_tool(actor=self.actor, tool=self.get_object(), **self.validated()))

    def destroy(self, request: Request, **kwargs: str) -> Response:
        tools.remove_tool(actor=self.actor, tool=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="fetch-fields")
    def fetch_fields(self, request: Request, **kwargs: str) -> Response:
        """Ask the service again for the choices of cascading fields, and for the fields that follow from them."""
        return self.present(tools.change_tool(actor=self.actor, tool=self.get_object(), refetch=True))


class ArgumentViewSet(mixins.ListModelMixin, PipelinePartViewSet):
    queryset = Argument.objects.none()
    serializer_class = ArgumentSerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[Argument]:
        return self.pipeline.arguments.all()

    def create(self, request: Request, pipeline: str) -> Response:
        self.pipeline.require_editor(self.actor)
        argument = arguments.declare_argument(actor=self.actor, pipeline=self.pipeline, **self.validated())
        return self.present(argument, status.HTTP_201_CREATED)

    def partial_update(self, request: Request, **kwargs: str) -> Response:
        self.pipeline.require_editor(self.actor)
        return self.present(arguments.change_argument(actor=self.actor, argument=self.get_object(), **self.validated()))

    def destroy(self, request: Request, **kwargs: str) -> Response:
        arguments.delete_argument(actor=self.actor, argument=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

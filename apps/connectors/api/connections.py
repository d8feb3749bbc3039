from typing import Any

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.connectors.errors import CallFailed
from apps.connectors.models import Connection, Connector, UpstreamTool
from apps.connectors.services import connections, probing, upstream
from apps.core import api
from apps.pipelines.api import ArgumentsSerializer, PipelinePartViewSet, ResultSerializer
from apps.pipelines.models import Pipeline

FOR_EDITORS = ("name", "kind", "connector", "pipelines")


def connector_field() -> serializers.SlugRelatedField[Connector]:
    return serializers.SlugRelatedField(
        slug_field="name", queryset=Connector.objects.all(), required=False, allow_null=True
    )


class ConnectionSerializer(api.ModelSerializer):
    connector = connector_field()
    pipelines = serializers.SlugRelatedField(
        slug_field="slug", queryset=Pipeline.objects.all(), many=True, required=False
    )
    secret = serializers.CharField(
        write_only=True, required=False, help_text="The key, token, password or client secret. Never shown."
    )
    signing_secret = serializers.CharField(write_only=True, required=False, help_text="Signs webhooks. Never shown.")

    class Meta:
        model = Connection
        fields = ["name", *connections.SETTINGS, "secret", "signing_secret", "pipelines"]

    def to_representation(self, instance: Connection) -> dict[str, Any]:
        shown: dict[str, Any] = super().to_representation(instance)
        return shown if self.context["view"].actor.is_administrator else {name: shown[name] for name in FOR_EDITORS}


class UpstreamToolSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    state = serializers.ChoiceField(UpstreamTool.State.choices)
    sha256 = serializers.CharField(help_text="Of the offered definition.")
    offered = serializers.DictField(allow_null=True, help_text="The definition that the server gave last.")
    pinned = serializers.DictField(allow_null=True, help_text="The definition that an administrator accepted.")


class PinSerializer(api.Strict):
    sha256 = serializers.CharField()


class ConnectionRequestSerializer(api.Strict):
    kind = serializers.ChoiceField(Connection.Kind.choices, default=Connection.Kind.API)
    connector = connector_field()
    message = serializers.CharField(default="", allow_blank=True, max_length=1000)


class ConnectionViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.ViewSet):
    queryset = Connection.objects.none()
    serializer_class = ConnectionSerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[Connection]:
        pipelines = Prefetch("pipelines", Pipeline.objects.editable_by(self.actor))
        return Connection.objects.visible_to(self.actor).select_related("connector").prefetch_related(pipelines)

    def create(self, request: Request) -> Response:
        self.actor.require_administrator()
        connection = connections.declare_connection(actor=self.actor, **self.validated())
        return self.present(connection, status.HTTP_201_CREATED)

    def partial_update(self, request: Request, name: str) -> Response:
        self.actor.require_administrator()
        connection = self.get_object()
        return self.present(connections.change_connection(actor=self.actor, connection=connection, **self.validated()))

    def destroy(self, request: Request, name: str) -> Response:
        connections.delete_connection(actor=self.actor, connection=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses=api.VerdictSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        """Make one request that changes nothing. For an MCP server, this reads its list of tools again."""
        test = probing.test_connection(actor=self.actor, connection=self.get_object())
        return Response(api.VerdictSerializer(test).data)


@extend_schema(parameters=[OpenApiParameter("connection", str, OpenApiParameter.PATH)])
class UpstreamToolViewSet(mixins.ListModelMixin, api.ViewSet):
    queryset = UpstreamTool.objects.none()
    serializer_class = UpstreamToolSerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[UpstreamTool]:
        connection = get_object_or_404(Connection.objects.visible_to(self.actor), name=self.kwargs["connection"])
        tools = connection.upstream_tools.all()
        return tools if self.actor.is_administrator else tools.exclude(pinned=None)

    @extend_schema(request=PinSerializer)
    @action(detail=True, methods=["post"])
    def tick(self, request: Request, **kwargs: str) -> Response:
        """Tick the tool, or accept its change."""
        self.actor.require_administrator()
        return self.present(
            upstream.pin_tool(actor=self.actor, tool=self.get_object(), **self.validated(PinSerializer))
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def untick(self, request: Request, **kwargs: str) -> Response:
        return self.present(upstream.untick_tool(actor=self.actor, tool=self.get_object()))

    @extend_schema(request=ArgumentsSerializer, responses={200: ResultSerializer, 422: api.ErrorSerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, **kwargs: str) -> Response:
        self.actor.require_administrator()
        tool, given = self.get_object(), self.validated(ArgumentsSerializer)
        try:
            return Response({"result": upstream.try_tool(actor=self.actor, tool=tool, **given)})
        except CallFailed as failure:
            return Response({"message": str(failure.reason)}, status.HTTP_422_UNPROCESSABLE_ENTITY)


class ConnectionRequestViewSet(PipelinePartViewSet):
    serializer_class = ConnectionRequestSerializer

    @extend_schema(responses={204: None})
    def create(self, request: Request, pipeline: str) -> Response:
        """Ask the administrators for a connection."""
        self.pipeline.require_editor(self.actor)
        connections.ask_for_connection(actor=self.actor, pipeline=self.pipeline, **self.validated())
        return Response(status=status.HTTP_204_NO_CONTENT)

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.api import teams_field, users_field
from apps.core import api, logs
from apps.pipelines import services
from apps.pipelines.calls import UnknownTool, call_tool_blocking
from apps.pipelines.models import Call, Door, Pipeline
from apps.pipelines.snapshot import take_snapshot
from apps.pipelines.sources import CallContext, ToolError

UNDER_PIPELINE = r"pipelines/(?P<pipeline>[-\w]+)"


class PipelineSerializer(api.ModelSerializer):
    teams = teams_field()
    editors = users_field()
    editor_teams = teams_field()
    mcp_url = serializers.URLField(read_only=True)

    class Meta:
        model = Pipeline
        fields = ["slug", "name", "instructions", "teams", "editors", "editor_teams", "mcp_url"]


class ToolSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    input_schema = serializers.DictField()


class ToolListSerializer(serializers.Serializer[Any]):
    results = ToolSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class ArgumentsSerializer(api.Strict):
    arguments = api.ObjectField(default=dict)


class ResultSerializer(serializers.Serializer[Any]):
    result = serializers.JSONField(allow_null=True)
    data = serializers.DictField(required=False, help_text="The receipt: which data gave this answer.")  # type: ignore[assignment]


class CallSerializer(api.ModelSerializer):
    pipeline = serializers.SlugField(source="pipeline.slug", read_only=True)

    class Meta:
        model = Call
        fields = [
            *("id", "at", "pipeline", "caller", "door", "tool", "arguments"),
            *("data_version", "error", "log", "milliseconds"),
        ]


class CallFilters(logs.Filters):
    caller = serializers.CharField(required=False)
    tool = serializers.CharField(required=False)
    door = serializers.ChoiceField(Door.choices, required=False)
    outcome = serializers.ChoiceField(["answered", "error"], required=False)

    def validate(self, lookups: dict[str, Any]) -> dict[str, Any]:
        if outcome := lookups.pop("outcome", None):
            lookups["error" if outcome == "answered" else "error__gt"] = ""
        return lookups


class AllCallFilters(CallFilters):
    pipeline = serializers.CharField(source="pipeline__slug", required=False)


class PipelineViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.ViewSet):
    queryset = Pipeline.objects.none()
    serializer_class = PipelineSerializer
    lookup_field = "slug"
    lookup_url_kwarg = "pipeline"

    def get_queryset(self) -> QuerySet[Pipeline]:
        return Pipeline.objects.visible_to(self.actor).prefetch_related("teams", "editors", "editor_teams")

    def create(self, request: Request) -> Response:
        self.actor.require_administrator()
        return self.present(services.create_pipeline(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, **kwargs: str) -> Response:
        pipeline = self.get_object()
        pipeline.require_editor(self.actor)
        return self.present(services.change_pipeline(actor=self.actor, pipeline=pipeline, **self.validated()))

    def destroy(self, request: Request, **kwargs: str) -> Response:
        services.delete_pipeline(actor=self.actor, pipeline=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(parameters=[OpenApiParameter("pipeline", str, OpenApiParameter.PATH)])
class PipelinePartViewSet(api.ViewSet):
    """Something that belongs to a pipeline, and does not exist for those who cannot see that pipeline."""

    @cached_property
    def pipeline(self) -> Pipeline:
        return get_object_or_404(Pipeline.objects.visible_to(self.actor), slug=self.kwargs["pipeline"])


class ToolViewSet(PipelinePartViewSet):
    pagination_class = None

    @extend_schema(responses=ToolListSerializer, operation_id="pipelines_tools_list")
    def index(self, request: Request, pipeline: str) -> Response:
        tools = take_snapshot(self.pipeline).tools(CallContext(self.actor, Door.REST))
        return Response(ToolListSerializer({"results": tools, "next": None}).data)

    @extend_schema(request=ArgumentsSerializer, responses={200: ResultSerializer, 422: api.ErrorSerializer})
    def call(self, request: Request, pipeline: str, tool: str) -> Response:
        arguments = self.validated(ArgumentsSerializer)["arguments"]
        try:
            return Response(call_tool_blocking(pipeline, tool, arguments, CallContext(self.actor, Door.REST)))
        except UnknownTool as error:
            return Response({"message": str(error)}, status.HTTP_404_NOT_FOUND)
        except ToolError as error:
            return Response({"message": str(error)}, status.HTTP_422_UNPROCESSABLE_ENTITY)


@logs.described_with(AllCallFilters)
class AllCallsViewSet(logs.LogViewSet):
    """The calls of every pipeline that the caller edits."""

    queryset = Call.objects.none()
    serializer_class = CallSerializer
    filters = AllCallFilters

    def get_queryset(self) -> QuerySet[Call]:
        # Joined, since the last calls of a deleted pipeline may be written after it has gone.
        return Call.objects.visible_to(self.actor).select_related("pipeline")


@logs.described_with(CallFilters)
class CallViewSet(logs.LogViewSet, PipelinePartViewSet):
    queryset = Call.objects.none()
    serializer_class = CallSerializer
    filters = CallFilters

    def get_queryset(self) -> QuerySet[Call]:
        self.pipeline.require_editor(self.actor)
        return self.pipeline.calls.all()


router = SimpleRouter()
router.register("pipelines", PipelineViewSet)
router.register(f"{UNDER_PIPELINE}/calls", CallViewSet)
router.register("calls", AllCallsViewSet, basename="all-calls")
urlpatterns = [
    *router.urls,
    path("pipelines/<slug:pipeline>/tools/", ToolViewSet.as_view({"get": "index"}), name="tool-list"),
    path("pipelines/<slug:pipeline>/tools/<str:tool>/", ToolViewSet.as_view({"post": "call"}), name="tool-call"),
]

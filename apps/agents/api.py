from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.agents import services
from apps.agents.models import AgentVersion, Assignment
from apps.core import api
from apps.llm.models import Profile, Provider
from apps.pipelines.api import UNDER_PIPELINE, PipelinePartViewSet


class DefinitionSerializer(api.ModelSerializer):
    provider = serializers.SlugRelatedField("name", queryset=Provider.objects.all(), allow_null=True, required=False)
    profile = serializers.SlugRelatedField("name", queryset=Profile.objects.all(), allow_null=True, required=False)

    class Meta:
        model = AgentVersion
        fields = list(AgentVersion.DEFINITION)


class AgentVersionSerializer(DefinitionSerializer):
    class Meta:
        model = AgentVersion
        fields = ["number", "created_at", "author", *AgentVersion.DEFINITION]


class PlaceSerializer(api.Strict):
    key = serializers.SlugField(max_length=40, help_text="The stable id.")
    role = serializers.ChoiceField(Assignment.Role.choices, required=False)
    uses_public_sources = serializers.BooleanField(required=False)
    sources = serializers.ListField(child=serializers.CharField(), required=False, help_text="Names of tool sources.")
    draft = serializers.BooleanField(required=False, write_only=True, help_text="Keep it for tests, until published.")


class AgentSerializer(PlaceSerializer, DefinitionSerializer):
    """An agent's place in the pipeline, with its current version."""

    key = serializers.SlugField(max_length=40, required=False, help_text="The stable id; by default, from the name.")
    version = serializers.IntegerField(read_only=True)
    folder = serializers.CharField(read_only=True, allow_null=True)
    warnings = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="Of its model, and of a limit that cannot hold."
    )

    unpublished = serializers.DictField(
        read_only=True, allow_null=True, help_text="Its draft, if it has one, with the same fields."
    )

    class Meta:
        model = AgentVersion
        fields = [
            *("key", "version", "folder", "warnings", "draft", "unpublished"),
            *("role", "uses_public_sources", "sources", *AgentVersion.DEFINITION),
        ]

    def to_representation(self, assignment: Any) -> dict[str, Any]:
        agent = assignment.agent
        return {
            "key": agent.key,
            "folder": agent.folder and agent.folder.name,
            **_described(assignment, with_drafts=False),
            "unpublished": assignment.get_draft() and _described(assignment, with_drafts=True),
        }


def _described(assignment: Assignment, *, with_drafts: bool) -> dict[str, Any]:
    place, version = assignment.place(with_drafts=with_drafts), assignment.version(with_drafts=with_drafts)
    sources = services.attachable_sources(assignment.pipeline)
    return {
        "version": version.number,
        "warnings": [str(warning) for warning in version.warnings()],
        **place.settings(),
        "sources": [source.name for source in sources if source.key in place.sources],
        **DefinitionSerializer(version).data,
    }


class AgentViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, PipelinePartViewSet):
    queryset = Assignment.objects.none()
    serializer_class = AgentSerializer
    lookup_field = "agent__key"
    lookup_url_kwarg = "key"

    def get_queryset(self) -> QuerySet[Assignment]:
        self.pipeline.require_editor(self.actor)
        related = ["agent__folder", "agent__current__provider", "agent__current__profile", "draft__version"]
        return self.pipeline.assignments.select_related(*related)

    def create(self, request: Request, **kwargs: str) -> Response:
        self.pipeline.require_editor(self.actor)
        assignment = services.create_agent(actor=self.actor, pipeline=self.pipeline, **self.validated())
        return self.present(assignment, status.HTTP_201_CREATED)

    def partial_update(self, request: Request, **kwargs: str) -> Response:
        assignment = self.get_object()
        return self.present(services.change_agent(actor=self.actor, assignment=assignment, **self.validated()))

    def destroy(self, request: Request, **kwargs: str) -> Response:
        services.remove_agent(actor=self.actor, assignment=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def publish(self, request: Request, **kwargs: str) -> Response:
        """Give members the agent's draft."""
        return self.present(services.publish_agent(actor=self.actor, assignment=self.get_object()))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="discard-draft")
    def discard_draft(self, request: Request, **kwargs: str) -> Response:
        return self.present(services.discard_draft(actor=self.actor, assignment=self.get_object()))

    @extend_schema(responses=AgentVersionSerializer(many=True))
    @action(detail=True)
    def versions(self, request: Request, **kwargs: str) -> Response:
        page = self.paginate_queryset(self.get_object().agent.versions.select_related("provider", "profile"))
        return self.get_paginated_response(AgentVersionSerializer(page, many=True).data)


class FolderAgentViewSet(PipelinePartViewSet):
    @extend_schema(request=PlaceSerializer, responses={201: AgentSerializer})
    def create(self, request: Request, **kwargs: str) -> Response:
        """Give the pipeline an agent that a folder holds. It is then listed, changed and removed like the others."""
        self.pipeline.require_editor(self.actor)
        assignment = services.attach_agent(actor=self.actor, pipeline=self.pipeline, **self.validated(PlaceSerializer))
        return Response(AgentSerializer(assignment).data, status.HTTP_201_CREATED)


router = SimpleRouter()
router.register(f"{UNDER_PIPELINE}/agents", AgentViewSet, basename="agent")
router.register(f"{UNDER_PIPELINE}/folder-agents", FolderAgentViewSet, basename="folder-agent")
urlpatterns = router.urls

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import teams_field, users_field
from apps.core import api, leases
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import checking, nodes, schedule, updates
from apps.datasets.api.audiences import AliasesField, AudiencesField
from apps.datasets.api.feeds import SourceFileField, folder_field
from apps.datasets.api.imports import FOLLOWED_IMPORT, CheckSerializer, ImportDetailSerializer, follow_checks
from apps.datasets.models import Feed, Node, Outcome, State
from apps.packages.models import Package
from apps.pipelines.api import PipelinePartViewSet

REBUILD_WAIT_SECONDS = 60


class NodeSerializer(api.ModelSerializer):
    package = serializers.SlugRelatedField(slug_field="name", queryset=Package.objects.all())
    hidden_tools = serializers.ListField(child=serializers.CharField(), required=False)
    writer_teams = teams_field()
    writer_users = users_field()
    folder = folder_field()
    source_file = SourceFileField()
    audiences = AudiencesField()
    aliases = AliasesField()

    package_version = serializers.CharField(source="package_version.version", read_only=True, allow_null=True)
    awaiting_approval = serializers.CharField(source="awaiting_approval.version", read_only=True, allow_null=True)
    version = serializers.IntegerField(source="current.number", read_only=True, allow_null=True)
    problem = api.NoteField(source="why_not_serving", help_text="Why the node offers no tools, if it offers none.")
    state = serializers.ChoiceField(State.choices, read_only=True)
    update_error = api.NoteField()

    class Meta:
        model = Node
        fields = [
            *["slug", "package", "prefix", "hidden_tools", "writer_teams", "writer_users", "accepts_attachments"],
            *["folder", "source_file", "max_age_seconds", "rest_minutes", "on_error", "error_message", "hold"],
            *[
                "audiences",
                "aliases",
                "keep_versions",
                "history",
                "is_public",
                "package_version",
                "awaiting_approval",
                "version",
                "state",
                "problem",
                "update_error",
            ],
        ]

    def to_representation(self, node: Node) -> dict[str, Any]:
        feed = node.only_feed or Feed()
        vars(node).update(folder=feed.folder, source_file=feed.source_file)
        return super().to_representation(node)


class NodeViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, PipelinePartViewSet):
    queryset = Node.objects.none()
    serializer_class = NodeSerializer
    lookup_field = "slug"
    lookup_url_kwarg = "node"

    def get_queryset(self) -> QuerySet[Node]:
        self.pipeline.require_editor(self.actor)
        schedule.bring_due(node__pipeline=self.pipeline)
        return self._as_shown() if self.request.method == "GET" else self.pipeline.nodes.all()

    def _as_shown(self) -> QuerySet[Node]:
        return self.pipeline.nodes.with_state().prefetch_related(
            "writer_teams", "writer_users", "audiences__teams", "aliases__user", "aliases__team"
        )

    def create(self, request: Request, **kwargs: str) -> Response:
        self.pipeline.require_editor(self.actor)
        node = nodes.create_node(actor=self.actor, pipeline=self.pipeline, **self.validated())
        return self.present(self._as_shown().get(pk=node.pk), status.HTTP_201_CREATED)

    @extend_schema(parameters=[api.WAIT], responses={200: NodeSerializer, 202: ImportDetailSerializer})
    def partial_update(self, request: Request, **kwargs: str) -> Response:
        """Another package first rebuilds the data: this waits a minute for that, and answers 400 if it fails."""
        node, seconds = self.get_object(), api.seconds_to_wait(request, REBUILD_WAIT_SECONDS)
        values = self.validated()
        package = values.pop("package", None)
        with transaction.atomic():
            rebuild = package and updates.choose_package(actor=self.actor, node=node, package=package)
            if rebuild and values:  # they would stay if the rebuild failed
                raise Refused(
                    note("This package must rebuild the data: change it alone, then the rest."), field="package"
                )
            nodes.change_node(actor=self.actor, node=node, **values)
        if rebuild and not leases.wait(rebuild, seconds):
            return api.follow(rebuild, ImportDetailSerializer, request, 0)
        if rebuild and rebuild.outcome not in (Outcome.IMPORTED, Outcome.UNCHANGED):
            raise Refused(rebuild.message, field="package")
        return self.present(self._as_shown().get(pk=node.pk))

    def destroy(self, request: Request, **kwargs: str) -> Response:
        nodes.delete_node(actor=self.actor, node=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, parameters=[api.WAIT], responses={200: CheckSerializer, 202: CheckSerializer})
    @action(detail=True, methods=["post"])
    def check(self, request: Request, **kwargs: str) -> Response:
        """Check the folder's file now. Of several, this answers for the one that most needs attention."""
        seconds = api.seconds_to_wait(request)
        return follow_checks(checking.check_now(actor=self.actor, node=self.get_object()), request, seconds)

    @extend_schema(request=None, parameters=[api.WAIT], responses={**FOLLOWED_IMPORT, 204: None})
    @action(detail=True, methods=["post"], url_path="retry-update")
    def retry_update(self, request: Request, **kwargs: str) -> Response:
        seconds = api.seconds_to_wait(request)
        if rebuild := updates.retry_update(actor=self.actor, node=self.get_object()):
            return api.follow(rebuild, ImportDetailSerializer, request, seconds)
        return Response(status=status.HTTP_204_NO_CONTENT)

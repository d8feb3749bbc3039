from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import teams_field, users_field
from apps.core import api
from apps.core.pagination import Pagination
from apps.datasets import feeds, holdings
from apps.datasets.api.imports import NodePartViewSet
from apps.datasets.models import Feed
from apps.folders.models import Folder


class SourceFileField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            max_length=255, required=False, allow_blank=True, allow_null=True, trim_whitespace=False, **options
        )

    def run_validation(self, *data: Any) -> str:
        return super().run_validation(*data) or ""


def folder_field() -> serializers.SlugRelatedField[Folder]:
    return serializers.SlugRelatedField(
        slug_field="name", queryset=Folder.objects.all(), required=False, allow_null=True
    )


class PastFileSerializer(serializers.Serializer[Any]):
    file = serializers.CharField(source="name")
    sha256 = serializers.CharField(source="file_id")
    version = serializers.IntegerField(source="version.number", help_text="The first one built from it.")


class FeedSerializer(api.ModelSerializer):
    writer_teams = teams_field()
    writer_users = users_field()
    folder = folder_field()
    source_file = SourceFileField()

    accepts = serializers.ListField(source="holding.patterns", child=serializers.CharField(), read_only=True)
    state = serializers.ChoiceField(holdings.Presence.choices, source="holding.presence", read_only=True)
    file = serializers.CharField(source="holding.file.name", read_only=True, allow_null=True)
    history = serializers.SerializerMethodField()

    class Meta:
        model = Feed
        fields = [
            "kind",
            "accepts",
            "state",
            "file",
            "writer_teams",
            "writer_users",
            "folder",
            "source_file",
            "history",
        ]

    def to_representation(self, feed: Feed) -> dict[str, Any]:
        vars(feed)["holding"] = holdings.of_node(feed.node)[feed.kind]
        return super().to_representation(feed)

    @extend_schema_field(PastFileSerializer(many=True))
    def get_history(self, feed: Feed) -> Any:
        return PastFileSerializer(holdings.history(feed)[: holdings.LATEST_FILES], many=True).data


class ByKind(Pagination):
    ordering = "kind"


class FeedViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, NodePartViewSet):
    """The kinds of file of a node that has several."""

    queryset = Feed.objects.none()
    serializer_class = FeedSerializer
    pagination_class = ByKind
    lookup_field = "kind"
    lookup_value_regex = r"\w+"

    def get_queryset(self) -> QuerySet[Feed]:
        self.pipeline.require_editor(self.actor)
        return self.node.feeds.filter(kind__in=self.node.kinds).exclude(kind="")

    def partial_update(self, request: Request, **kwargs: str) -> Response:
        return self.present(feeds.change_feed(actor=self.actor, feed=self.get_object(), **self.validated()))

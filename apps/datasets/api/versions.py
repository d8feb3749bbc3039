from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core import api, leases
from apps.core.pagination import Pagination
from apps.datasets import changes, history, schedule, versions
from apps.datasets.api.fields import InstantField, ReportField
from apps.datasets.api.imports import FOLLOWED_IMPORT, ImportDetailSerializer, ImportSerializer, NodePartViewSet
from apps.datasets.models import DataVersion, Outcome
from apps.sandbox.versions import Comparison


class SpanSerializer(serializers.Serializer[Any]):
    since = serializers.DateTimeField()
    until = serializers.DateTimeField(allow_null=True)


class VersionSerializer(api.ModelSerializer):
    current = serializers.BooleanField(source="is_current")
    held = serializers.BooleanField(source="is_held")
    scheduled = serializers.BooleanField(source="is_scheduled")
    in_force = serializers.SerializerMethodField(help_text="Each time that it was current. The last may have no end.")
    file = serializers.CharField(source="file_name")
    sha256 = serializers.CharField(source="file_id", help_text="Of the source file.")
    files = serializers.SerializerMethodField(help_text="The name of each kind's file, in a node of several.")
    package_version = serializers.CharField(source="package_version.version")
    info = serializers.DictField()
    report = ReportField()
    summary = api.NoteField()
    suspicion = api.NoteField()

    _spans: dict[int | None, list[history.Span]] | None = None  # read once for a whole list

    class Meta:
        model = DataVersion
        fields = [
            *["number", "current", "held", "file", "sha256", "files", "package_version", "imported_at"],
            *["info", "report", "summary", "suspicion", "scheduled", "effective_at", "in_force"],
        ]

    @extend_schema_field(SpanSerializer(many=True))
    def get_in_force(self, version: DataVersion) -> Any:
        if self._spans is None:
            self._spans = history.spans(version.node)
        return SpanSerializer(self._spans.get(version.number, []), many=True).data

    def get_files(self, version: DataVersion) -> dict[str, str]:
        return {file.kind: file.name for file in version.inputs if file.kind}


class ChosenVersionSerializer(VersionSerializer):
    """When a rebuild was needed: the version that it made, or else the one asked for, with how the rebuild went."""

    outcome = serializers.ChoiceField(Outcome.choices, required=False)
    message = serializers.CharField(required=False)
    url = serializers.URLField(required=False)

    class Meta(VersionSerializer.Meta):
        fields = [*VersionSerializer.Meta.fields, "outcome", "message", "url"]


class ChangesQuerySerializer(serializers.Serializer[Any]):
    since = serializers.IntegerField(min_value=0, max_value=10**9, help_text="The version to compare with.")
    table = serializers.CharField(required=False)
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class KindSerializer(api.Strict):
    kind = serializers.CharField(default="", max_length=64, help_text="Which file, in a node of several.")


class DateSerializer(api.Strict):
    effective_at = InstantField()


class NewestFirst(Pagination):
    ordering = "-number"


class VersionViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, NodePartViewSet):
    queryset = DataVersion.objects.none()
    serializer_class = VersionSerializer
    pagination_class = NewestFirst
    lookup_field = "number"

    def get_queryset(self) -> QuerySet[DataVersion]:
        self.pipeline.require_editor(self.actor)
        kept = DataVersion.objects.filter(node=self.node)
        return kept.select_related("node", "package_version").prefetch_related("files")

    @extend_schema(
        request=None, parameters=[api.WAIT], responses={200: ChosenVersionSerializer, 202: ChosenVersionSerializer}
    )
    @action(detail=True, methods=["post"], url_path="make-current")
    def make_current(self, request: Request, **kwargs: str) -> Response:
        version, seconds = self.get_object(), api.seconds_to_wait(request)
        rebuild = versions.make_current(actor=self.actor, version=version)
        if rebuild is None:
            return self.present(self.get_object())
        has_ended = leases.wait(rebuild, seconds)
        made = rebuild.version_number and self.get_queryset().filter(number=rebuild.version_number).first()
        run = ImportSerializer(rebuild, context={"request": request}).data
        body = {
            **VersionSerializer(made or version).data,
            **{name: run[name] for name in ("outcome", "message", "url")},
        }
        return api.progress(body, has_ended=has_ended)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def decline(self, request: Request, **kwargs: str) -> Response:
        """Decide against a held version."""
        version = self.get_object()
        versions.decline_version(actor=self.actor, version=version)
        return self.present(version)

    @extend_schema(request=DateSerializer)
    @action(detail=True, methods=["post"], url_path="schedule")
    def move(self, request: Request, **kwargs: str) -> Response:
        """Give a scheduled version another date, or schedule one that is held or withdrawn."""
        version = self.get_object()
        schedule.move_version(actor=self.actor, version=version, **self.validated(DateSerializer))
        return self.present(version)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, **kwargs: str) -> Response:
        """Decide against a scheduled version."""
        version = self.get_object()
        schedule.withdraw_version(actor=self.actor, version=version)
        return self.present(version)

    @extend_schema(request=KindSerializer, parameters=[api.WAIT], responses=FOLLOWED_IMPORT)
    @action(detail=True, methods=["post"], url_path="use-file")
    def use_file(self, request: Request, **kwargs: str) -> Response:
        """Build the next version from this version's file of one kind, and from those in force for the others."""
        version, seconds = self.get_object(), api.seconds_to_wait(request)
        file = version.files.get(kind=self.validated(KindSerializer)["kind"])
        return api.follow(
            versions.use_file_again(actor=self.actor, file=file), ImportDetailSerializer, request, seconds
        )

    @extend_schema(parameters=[KindSerializer], responses={(200, "application/octet-stream"): bytes})
    @action(detail=True)
    def file(self, request: Request, **kwargs: str) -> FileResponse:
        """The source file. A package's initial file or sample is for its owners and the administrators."""
        version, query = self.get_object(), KindSerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        return versions.download_file(actor=self.actor, version=version, kind=query.validated_data["kind"])

    @extend_schema(parameters=[ChangesQuerySerializer], responses={200: Comparison, 422: api.ErrorSerializer})
    @action(detail=True, url_path="changes")
    def compare(self, request: Request, **kwargs: str) -> Response:
        """The rows that were added, removed or changed since another version."""
        new, query = self.get_object(), ChangesQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        page = dict(query.validated_data)
        old = self.get_queryset().get(number=page.pop("since"))
        return Response(changes.compare_versions(actor=self.actor, old=old, new=new, **page).model_dump(mode="json"))

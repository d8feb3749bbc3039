import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from apps.core import api, leases
from apps.datasets import problems, schedule, uploads
from apps.datasets.api.fields import InstantField, ReportField
from apps.datasets.models import Check, Import, Node, Outcome
from apps.datasets.models.imports import Attempt
from apps.pipelines.api import PipelinePartViewSet


@extend_schema(parameters=[OpenApiParameter("node", str, OpenApiParameter.PATH)])
class NodePartViewSet(PipelinePartViewSet):
    lookup_value_regex = r"\d{1,9}"

    @cached_property
    def node(self) -> Node:
        schedule.bring_due(node__pipeline=self.pipeline)
        return get_object_or_404(self.pipeline.nodes, slug=self.kwargs["node"])


class OutcomeSerializer(serializers.Serializer[Any]):
    outcome = serializers.ChoiceField(Outcome.choices)
    message = api.NoteField()
    version = serializers.IntegerField(source="version_number", allow_null=True)


class ImportSerializer(OutcomeSerializer):
    id = serializers.IntegerField()
    url = serializers.SerializerMethodField()
    kind = serializers.ChoiceField(Import.Kind.choices)
    file = serializers.CharField(source="file_name")
    file_kind = serializers.CharField(help_text="In a node of several files.")
    created_at = serializers.DateTimeField()
    effective_at = serializers.DateTimeField(allow_null=True)
    report = ReportField()

    def get_url(self, run: Import) -> str:
        return reverse(
            "api:import-detail", [run.node.pipeline.slug, run.node.slug, run.pk], request=self.context["request"]
        )


class ImportDetailSerializer(ImportSerializer):
    problems = serializers.ListField(child=serializers.DictField(), source="worded_problems")
    log = serializers.SerializerMethodField(help_text="Empty unless the caller edits the pipeline.")
    came_with = serializers.SerializerMethodField(help_text="The imports of the files handed in with this one.")

    def get_came_with(self, run: Import) -> list[str]:
        return [self.get_url(mate) for mate in run.batch_mates()]

    def get_log(self, run: Import) -> str:
        return run.log if run.node.pipeline.is_editable_by(self.context["request"].auth) else ""


class HandInSerializer(api.Strict):
    # An empty file goes on to whatever reads it, which says so better.
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        max_length=uploads.MAX_FILES,
        help_text="One file, or one each of several kinds.",
    )
    effective_at = InstantField(default=None, allow_null=True)


class CheckSerializer(OutcomeSerializer):
    url = serializers.URLField()


FOLLOWED_IMPORT = {200: ImportDetailSerializer, 202: ImportDetailSerializer}


def follow_checks(checks: Sequence[Check], request: Request, seconds: float) -> Response:
    """Follow each check, then the import that it led to."""
    deadline = time.monotonic() + seconds
    for check in checks:
        leases.wait(check, deadline - time.monotonic())
        leases.wait(check.conclusion, deadline - time.monotonic())
    check = min(checks, key=lambda each: _calmness(each.conclusion))
    node = check.watch.feed.node
    url = reverse("api:check-detail", [node.pipeline.slug, node.slug, check.pk], request=request)
    return api.progress({**OutcomeSerializer(check.conclusion).data, "url": url}, has_ended=check.conclusion.has_ended)


def _calmness(attempt: Attempt) -> tuple[bool, int]:
    good = [Outcome.HELD, Outcome.IMPORTED, Outcome.REINSTATED, Outcome.INCOMPLETE, Outcome.UNCHANGED]
    return attempt.has_ended, good.index(attempt.outcome) if attempt.outcome in good else -1


class ImportViewSet(mixins.ListModelMixin, NodePartViewSet):
    queryset = Import.objects.none()
    serializer_class = ImportSerializer

    def get_queryset(self) -> QuerySet[Import]:
        imports: QuerySet[Import] = self.node.imports.visible_to(self.actor)
        return imports.defer("problems", "log") if self.action == "list" else imports

    @extend_schema(request={"multipart/form-data": HandInSerializer}, parameters=[api.WAIT], responses=FOLLOWED_IMPORT)
    def create(self, request: Request, **kwargs: str) -> Response:
        """Hand in a file."""
        node, seconds = self.node, api.seconds_to_wait(request)
        values = self.validated(HandInSerializer)
        contents = [(file.name, file) for file in values["file"]]
        runs = uploads.hand_in_files(
            actor=self.actor, node=node, contents=contents, effective_at=values["effective_at"]
        )
        return api.follow(runs[0], ImportDetailSerializer, request, seconds)

    @extend_schema(parameters=[api.WAIT], responses=FOLLOWED_IMPORT)
    def retrieve(self, request: Request, **kwargs: str) -> Response:
        return api.follow(self.get_object(), ImportDetailSerializer, request, api.seconds_to_wait(request))

    @extend_schema(request=None, parameters=[api.WAIT], responses={**FOLLOWED_IMPORT, 204: None})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, **kwargs: str) -> Response:
        self.pipeline.require_editor(self.actor)
        seconds = api.seconds_to_wait(request)
        if run := uploads.retry_import(actor=self.actor, failed=self.get_object()):
            return api.follow(run, ImportDetailSerializer, request, seconds)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses={(200, problems.XLSX): bytes})
    @action(detail=True)
    def errors(self, request: Request, **kwargs: str) -> FileResponse:
        """Every faulty cell, as a workbook."""
        return FileResponse(problems.problems_workbook(self.get_object()), as_attachment=True, filename="errors.xlsx")


class CheckViewSet(NodePartViewSet):
    queryset = Check.objects.none()

    def get_queryset(self) -> QuerySet[Check]:
        self.pipeline.require_editor(self.actor)
        return Check.objects.filter(watch__feed__node=self.node)

    @extend_schema(parameters=[api.WAIT], responses={200: CheckSerializer, 202: CheckSerializer})
    def retrieve(self, request: Request, **kwargs: str) -> Response:
        return follow_checks([self.get_object()], request, api.seconds_to_wait(request))

import time
import uuid
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from apps.core import api, leases
from apps.jobs import services
from apps.jobs.api.fields import UUID_PATTERN, DollarsField
from apps.jobs.models import Job, Step
from apps.pipelines.api import PipelinePartViewSet
from apps.pipelines.readers import Reader


class BatchLaunchSerializer(api.Strict):
    message = serializers.CharField(default="", allow_blank=True, max_length=services.MAX_MESSAGE_LENGTH)
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    arguments = api.ObjectField(default=dict, help_text="The pipeline's launch arguments, by name.")
    schema = api.ObjectField(required=False, help_text="A JSON schema for the answer, which makes this an extraction.")


class LaunchSerializer(BatchLaunchSerializer):
    conversation = serializers.UUIDField(required=False, help_text="One of the caller's, to go on with.")
    agent = serializers.SlugField(required=False, help_text="In a test conversation, the id of the agent to run.")


class StepSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(Step.Kind.choices)
    outcome = serializers.ChoiceField(Step.OUTCOMES)
    message = api.NoteField()
    version = serializers.IntegerField(source="version_number", allow_null=True, help_text="Of the data.")
    log = serializers.CharField(help_text="Empty unless the caller edits the pipeline.")
    node = serializers.CharField()
    file = serializers.CharField(source="file_name")
    agent = serializers.CharField()
    agent_version = serializers.IntegerField(allow_null=True)
    name = serializers.CharField(help_text="The model's or the tool's.")
    source = serializers.CharField(help_text="The model's provider, or the tool's source.")  # type: ignore[assignment]
    label = api.NoteField(help_text="The kind of the tool's source.")  # type: ignore[assignment]
    milliseconds = serializers.IntegerField(allow_null=True)
    arguments = serializers.DictField(allow_null=True)
    result = serializers.DictField(allow_null=True)
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = DollarsField(allow_null=True)


class JobSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    url = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    kind = serializers.ChoiceField(Job.Kind.choices)
    conversation = serializers.UUIDField(source="conversation_id", allow_null=True)
    status = serializers.ChoiceField(Job.Status.choices)
    message = api.NoteField(help_text="Why the job failed or was refused.")
    billed = serializers.BooleanField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = DollarsField(allow_null=True, help_text="In US dollars; null if unknown.")

    def get_url(self, job: Job) -> str:
        return reverse("api:job-detail", [job.pipeline.slug, job.pk], request=self.context["request"])


class AnsweredJobSerializer(JobSerializer):
    files = serializers.ListField(source="attachments.all", child=serializers.CharField())
    answer = serializers.JSONField(allow_null=True, help_text="Markdown; an object for an extraction, or no agent.")
    unverified = serializers.ListField(
        child=serializers.CharField(), help_text="The answer's figures that neither a tool nor the user gave."
    )
    withheld = api.NoteField(help_text="Why the caller may not read the answer and the calls' values, if so.")
    is_erased = serializers.BooleanField(help_text="Its conversation was deleted, and its text with it.")

    def to_representation(self, instance: Job) -> dict[str, Any]:
        return super().to_representation(instance.seen_by(self._reader))

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.context["request"].auth)


class JobDetailSerializer(AnsweredJobSerializer):
    notices = serializers.ListField(child=serializers.CharField())
    trace = StepSerializer(many=True)


class BatchSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    url = serializers.URLField()
    jobs = AnsweredJobSerializer(many=True)


FOLLOWED_JOB = {200: JobDetailSerializer, 202: JobDetailSerializer}
FOLLOWED_BATCH = {200: BatchSerializer, 202: BatchSerializer}


class JobViewSet(mixins.ListModelMixin, PipelinePartViewSet):
    queryset = Job.objects.none()
    serializer_class = JobSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Job]:
        jobs: QuerySet[Job] = self.pipeline.jobs.visible_to(self.actor)
        return jobs

    @extend_schema(request=LaunchSerializer, parameters=[api.WAIT], responses=FOLLOWED_JOB)
    def create(self, request: Request, **kwargs: str) -> Response:
        """Launch the pipeline with a message and attachments."""
        pipeline, seconds = self.pipeline, api.seconds_to_wait(request)
        body = self.validated(LaunchSerializer)
        if "conversation" in body:
            own = pipeline.conversations.owned_by(self.actor)
            body["conversation"] = get_object_or_404(own, pk=body["conversation"])
        job = services.launch_job(actor=self.actor, pipeline=pipeline, attachments=body.pop("files"), **body)
        return api.follow(job, JobDetailSerializer, request, seconds)

    @extend_schema(parameters=[api.WAIT], responses=FOLLOWED_JOB)
    def retrieve(self, request: Request, **kwargs: str) -> Response:
        return api.follow(self.get_object(), JobDetailSerializer, request, api.seconds_to_wait(request))

    @extend_schema(request=None, responses=JobDetailSerializer)
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, **kwargs: str) -> Response:
        """End the job now, as failed. One that has ended stays as it is."""
        services.stop_job(actor=self.actor, job=(job := self.get_object()))
        return Response(JobDetailSerializer(job, context={"request": request}).data)


class BatchViewSet(PipelinePartViewSet):
    lookup_url_kwarg = "batch"
    lookup_value_regex = UUID_PATTERN

    @extend_schema(request=BatchLaunchSerializer, parameters=[api.WAIT], responses=FOLLOWED_BATCH)
    def create(self, request: Request, **kwargs: str) -> Response:
        """Launch one job for each file, all with the same message."""
        pipeline, seconds = self.pipeline, api.seconds_to_wait(request)
        body = self.validated(BatchLaunchSerializer)
        batch = services.launch_batch(actor=self.actor, pipeline=pipeline, documents=body.pop("files"), **body)
        return self._follow(batch, seconds)

    @extend_schema(
        parameters=[OpenApiParameter("batch", uuid.UUID, OpenApiParameter.PATH), api.WAIT], responses=FOLLOWED_BATCH
    )
    def retrieve(self, request: Request, batch: str, **kwargs: str) -> Response:
        return self._follow(uuid.UUID(batch), api.seconds_to_wait(request))

    def _follow(self, batch: uuid.UUID, seconds: float) -> Response:
        members = self.pipeline.jobs.visible_to(self.actor).filter(batch=batch).order_by("pk")
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and (pending := members.pending().first()):
            leases.wait(pending, left)
        if not (jobs := list(members.with_file_names().prefetch_related("steps"))):
            raise Http404
        url = reverse("api:batch-detail", [self.pipeline.slug, batch], request=self.request)
        body = BatchSerializer({"id": batch, "url": url, "jobs": jobs}, context={"request": self.request}).data
        return api.progress(body, has_ended=all(job.has_ended for job in jobs))

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from apps.core import api, waiting
from apps.pipelines.api import PipelinePartViewSet
from apps.pipelines.readers import Reader
from apps.scenarios import reviews, runs
from apps.scenarios.models import Review, Run, RunStep


def dollars_field(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(max_digits=None, decimal_places=None, normalize_output=True, **options)


class StartSerializer(api.Strict):
    input = api.ObjectField(default=dict)
    arguments = api.ObjectField(default=dict, help_text="The pipeline's launch arguments.")
    idempotency_key = serializers.CharField(
        source="start_key", required=False, max_length=255, help_text="Sent again, it gives the same run."
    )


class ReviewCommentSerializer(api.Strict):
    comment = serializers.CharField(required=False, allow_blank=True, max_length=2000)


class ReviewApprovalSerializer(ReviewCommentSerializer):
    sha256 = serializers.CharField(help_text="The hash of the action that was read.")


class ReviewOutcomeSerializer(ReviewCommentSerializer):
    outcome = serializers.ChoiceField([decision.value for decision in reviews.OUTCOMES])
    output = serializers.JSONField(required=False, allow_null=True, help_text="With `done`: the answer that was lost.")


class ShownToCaller(serializers.Serializer[Any]):
    @cached_property
    def reader(self) -> Reader:
        return Reader(self.context["request"].auth)


class ReviewSerializer(ShownToCaller, api.ModelSerializer):
    run = serializers.IntegerField(source="step.run_id")
    step = serializers.CharField(source="step.key")
    action = serializers.SerializerMethodField(
        help_text="Null if it draws on a pipeline that the caller does not edit."
    )

    class Meta:
        model = Review
        fields = ["id", "run", "step", "kind", "action", "sha256", "created_at", "decision", "decided_by", "comment"]

    def get_action(self, review: Review) -> dict[str, Any] | None:
        return review.step.action() if review.step.is_readable_by(self.reader) else None


class RunStepSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="key")
    job = serializers.CharField(source="located.job.id")
    is_compensation = serializers.BooleanField(source="located.is_compensation")
    status = serializers.ChoiceField(RunStep.Status.choices)
    message = api.NoteField()
    attempts = serializers.IntegerField(source="tries")
    data_version = serializers.IntegerField(allow_null=True)
    cost_usd = dollars_field(source="cost")
    arguments = serializers.JSONField(required=False, allow_null=True, help_text="For editors only.")
    output = serializers.JSONField(required=False, allow_null=True, help_text="For editors only.")
    log = serializers.CharField(required=False, help_text="For editors only.")

    def to_representation(self, instance: RunStep) -> dict[str, Any]:
        hidden = () if self.context["is_editor"] else ("arguments", "output", "log")
        return {name: value for name, value in super().to_representation(instance).items() if name not in hidden}


class RunSerializer(ShownToCaller):
    id = serializers.IntegerField()
    url = serializers.SerializerMethodField()
    scenario = serializers.CharField(source="scenario.key")
    version = serializers.IntegerField(source="release.number")
    sha256 = serializers.CharField(source="release.sha256")
    started_by = serializers.CharField()
    created_at = serializers.DateTimeField()
    status = serializers.ChoiceField(Run.Status.choices)
    state = serializers.CharField(help_text="The terminal state, if the scenario names one.")
    message = api.NoteField()
    needs_repair = serializers.BooleanField(help_text="A compensation failed.")

    def to_representation(self, instance: Run) -> dict[str, Any]:
        return super().to_representation(instance.seen_by(self.reader))

    def get_url(self, run: Run) -> str:
        return reverse("api:run-detail", [run.pipeline.slug, run.pk], request=self.context["request"])


class RunDetailSerializer(RunSerializer):
    input = serializers.DictField()
    output = serializers.DictField(allow_null=True)
    cost_usd = dollars_field(source="cost", allow_null=True)
    steps = RunStepSerializer(source="trace", many=True)
    withheld = api.NoteField(help_text="Why the caller may not read some of its values, if so.")
    reviews = serializers.SerializerMethodField(help_text="The open questions. For editors only.")

    @extend_schema_field(ReviewSerializer(many=True))
    def get_reviews(self, run: Run) -> Any:
        return ReviewSerializer(
            _open_reviews(run) if self.context["is_editor"] else [], many=True, context=self.context
        ).data


FOLLOWED_RUN = {200: RunDetailSerializer, 202: RunDetailSerializer}


def follow(run: Run, request: Request, seconds: float, *, known: Collection[int] = ()) -> Response:
    """The wait also ends when the run puts a question to a person, unless it is one of those `known`."""
    going, asking = Run.objects.filter(pk=run.pk, ended_at=None), _open_reviews(run).exclude(pk__in=known)
    waiting.until(lambda: not going.exists() or asking.exists(), seconds)
    run = Run.objects.prefetch_related("steps").get(pk=run.pk)
    actor: Any = request.auth
    context = {"request": request, "is_editor": run.pipeline.is_editable_by(actor)}
    return api.progress(RunDetailSerializer(run, context=context).data, has_ended=run.has_ended)


def _open_reviews(run: Run) -> QuerySet[Review]:
    return Review.objects.open().filter(step__run=run).select_related("step__run__release")


def _open_ids(run: Run) -> list[int]:
    return list(_open_reviews(run).values_list("pk", flat=True))


class RunViewSet(mixins.ListModelMixin, PipelinePartViewSet):
    queryset = Run.objects.none()
    serializer_class = RunSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Run]:
        return self.pipeline.runs.visible_to(self.actor).select_related("scenario", "release").prefetch_related("steps")

    @extend_schema(parameters=[api.WAIT], responses=FOLLOWED_RUN)
    def retrieve(self, request: Request, **kwargs: str) -> Response:
        run = self.get_object()
        return follow(run, request, api.seconds_to_wait(request), known=_open_ids(run))

    @extend_schema(request=None, parameters=[api.WAIT], responses=FOLLOWED_RUN)
    @action(["post"], detail=True)
    def cancel(self, request: Request, **kwargs: str) -> Response:
        """Start nothing more, and undo what was done."""
        seconds = api.seconds_to_wait(request)
        return follow(runs.cancel_run(actor=self.actor, run=self.get_object()), request, seconds)

    @extend_schema(request=None, parameters=[api.WAIT], responses=FOLLOWED_RUN)
    @action(["post"], detail=True, url_path="retry-compensations")
    def retry_compensations(self, request: Request, **kwargs: str) -> Response:
        seconds = api.seconds_to_wait(request)
        return follow(runs.retry_compensations(actor=self.actor, run=self.get_object()), request, seconds)

    @extend_schema(request=None, responses=RunDetailSerializer)
    @action(["post"], detail=True, url_path="mark-repaired")
    def mark_repaired(self, request: Request, **kwargs: str) -> Response:
        """Say that the failed compensations have been dealt with by hand."""
        return follow(runs.mark_repaired(actor=self.actor, run=self.get_object()), request, 0)


class ReviewViewSet(mixins.ListModelMixin, PipelinePartViewSet):
    """The questions that runs are waiting on. Each decision answers with its run."""

    queryset = Review.objects.none()
    serializer_class = ReviewSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Review]:
        self.pipeline.require_editor(self.actor)
        asked = Review.objects.filter(step__run__pipeline=self.pipeline).select_related("step__run__release")
        return asked.open() if self.action == "list" else asked

    @extend_schema(request=ReviewApprovalSerializer, parameters=[api.WAIT], responses=FOLLOWED_RUN)
    @action(["post"], detail=True)
    def approve(self, request: Request, **kwargs: str) -> Response:
        return self._decide(reviews.approve, ReviewApprovalSerializer)

    @extend_schema(request=ReviewCommentSerializer, parameters=[api.WAIT], responses=FOLLOWED_RUN)
    @action(["post"], detail=True)
    def reject(self, request: Request, **kwargs: str) -> Response:
        return self._decide(reviews.reject, ReviewCommentSerializer)

    @extend_schema(request=ReviewOutcomeSerializer, parameters=[api.WAIT], responses=FOLLOWED_RUN)
    @action(["post"], detail=True)
    def resolve(self, request: Request, **kwargs: str) -> Response:
        """Say what became of a call that was never answered."""
        return self._decide(reviews.resolve, ReviewOutcomeSerializer)

    def _decide(self, service: Callable[..., Review], serializer: type[ReviewCommentSerializer]) -> Response:
        review, seconds = self.get_object(), api.seconds_to_wait(self.request)
        run = review.step.run
        known = _open_ids(run)
        service(actor=self.actor, review=review, **self.validated(serializer))
        return follow(run, self.request, seconds, known=known)

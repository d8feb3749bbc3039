"""A run's page, and the decisions taken on it."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from apps.console.run_badges import TONES
from apps.console.scenarios.drawing import draw
from apps.console.scenarios.forms import DecisionForm
from apps.console.scenarios.writing import page
from apps.core.actors import actor_of
from apps.core.errors import Refused
from apps.core.models import AuditEntry
from apps.pipelines.readers import Reader
from apps.scenarios import reviews
from apps.scenarios.models import Review, Run, RunStep

WORKING = (RunStep.Status.QUEUED, RunStep.Status.RUNNING)


def show(request: HttpRequest, run: Run, form: DecisionForm | None = None) -> HttpResponse:
    reader = Reader(actor_of(request))
    run = Run.objects.prefetch_related("steps__reviews").get(pk=run.pk).seen_by(reader)
    steps = run.trace
    questions = Review.objects.open().filter(step__run=run).select_related("step__run__release").order_by("pk")
    # In the order that they happened; then what has not started, except compensations, which may never be needed.
    begun = sorted((step for step in steps if step.started_at or step.message), key=_began)
    others = [step for step in steps if step not in begun and not step.located.is_compensation]
    return page(
        request,
        "run",
        title=f"{run} · {run.scenario}",
        pipeline=run.pipeline,
        scenario=run.scenario,
        run=run,
        tone=TONES.get(run.status, ""),
        ending_tone=TONES.get(run.ending, ""),
        is_working=not run.has_ended and (run.status != Run.Status.WAITING or any(s.status in WORKING for s in steps)),
        steps=[(step, TONES.get(step.status, "")) for step in [*begun, *others]],
        # Oldest first: one that arrives while the page is open must not take another's place under the pointer.
        questions=[(review, review.step.is_readable_by(reader)) for review in questions],
        drawing=draw(run.release.document, {step.key: step for step in steps}),
        repair=AuditEntry.objects.filter(
            event="run.repaired", subject_type=run._meta.label_lower, subject_id=str(run.pk)
        ).first(),
        form=form,
    )


def _began(step: RunStep) -> float:
    moment = step.started_at or step.ended_at
    return moment.timestamp() if moment else 0


@require_POST
def decide(request: HttpRequest, object_id: int) -> HttpResponse:
    run, form = _run(request, object_id), DecisionForm(request.POST)
    if form.is_valid():
        values = form.cleaned_data
        review = get_object_or_404(Review, step__run=run, pk=values["review"])
        common = {"actor": actor_of(request), "review": review, "comment": values["comment"]}
        try:
            match values["decision"]:
                case Review.Decision.APPROVED:
                    reviews.approve(**common, sha256=values["sha256"])
                case Review.Decision.REJECTED:
                    reviews.reject(**common)
                case outcome:
                    reviews.resolve(**common, outcome=outcome, output=values["output"])
            return redirect(run)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return show(request, run, form)


def button(service: Callable[..., Run]) -> Callable[..., HttpResponse]:
    @require_POST
    def view(request: HttpRequest, object_id: int) -> HttpResponse:
        run = _run(request, object_id)
        try:
            service(actor=actor_of(request), run=run)
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect(run)

    return view


def _run(request: HttpRequest, pk: int) -> Run:
    return get_object_or_404(Run.objects.editable_by(actor_of(request)), pk=pk)

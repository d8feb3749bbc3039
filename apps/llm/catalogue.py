"""Refreshing the catalogue from OpenRouter."""

from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from apps.core import audit, revision
from apps.core.actors import SYSTEM, Actor
from apps.core.errors import Refused
from apps.core.notes import Note, Verdict, note
from apps.core.notifications import notify_administrators
from apps.llm import bounds, exports
from apps.llm.asking import Unanswered
from apps.llm.endpoints import Endpoint
from apps.llm.models import Catalogue, CatalogueModel, DefaultModel, Provider

# A tick of the scheduler may come twice.
SAME_TICK = timedelta(hours=1)


def source() -> Provider | None:
    """Several OpenRouter providers are several keys to one list."""
    providers = Provider.objects.filter(kind=Provider.Kind.OPENROUTER).order_by("pk")
    return providers.filter(pk=DefaultModel.get().provider_id or 0).first() or providers.first()


def refresh_on_schedule() -> None:
    refreshed_at = Catalogue.get().refreshed_at
    if source() and not (refreshed_at and timezone.now() - refreshed_at < SAME_TICK):
        refresh_catalogue(actor=SYSTEM)


def refresh_catalogue(*, actor: Actor) -> Verdict:
    """A failed, empty or partial reply keeps the last catalogue. Either way the administrators are told."""
    from apps.llm.openrouter import list_models

    actor.require_administrator()
    if (provider := source()) is None:
        raise Refused(note("The catalogue comes from OpenRouter. Declare a provider of that kind first."))
    try:
        models = list_models(Endpoint.of(provider))
    except Unanswered as failure:
        problem = note("The catalogue was not refreshed, and stays as it was. %(cause)s", cause=failure.reason)
        return _conclude(actor, problem, problem=problem)
    with revision.locked():
        summary = _replace(models)
    problem_of_files = exports.write_catalogue()
    return _conclude(actor, Note.join([summary, problem_of_files]), problem=problem_of_files)


def _replace(models: list[CatalogueModel]) -> Note:
    already_reported = dict(bounds.profiles_out_of_bounds())
    before = set(CatalogueModel.objects.listed().values_list("name", flat=True))
    after = {model.name for model in models}
    CatalogueModel.objects.listed().update(withdrawn_on=timezone.localdate())
    fields = [field.name for field in CatalogueModel._meta.fields if not field.unique]
    CatalogueModel.objects.bulk_create(models, update_conflicts=True, unique_fields=["name"], update_fields=fields)
    Catalogue.objects.update_or_create(pk=1, defaults={"refreshed_at": timezone.now()})
    for profile, problem in bounds.profiles_out_of_bounds():
        if problem != already_reported.get(profile):
            notify_administrators(
                "profile_out_of_bounds",
                subject=note("The model of the profile %(profile)s is outside its bounds", profile=profile),
                message=problem,
                path=reverse("admin:llm_profile_change", args=[profile.pk]),
            )
    return note(
        "The catalogue is refreshed. Models: %(count)s. New: %(added)s. Withdrawn: %(withdrawn)s.",
        count=len(after),
        added=len(after - before),
        withdrawn=len(before - after),
    )


def _conclude(actor: Actor, message: Note, *, problem: Note | None) -> Verdict:
    with revision.locked():
        catalogue, _ = Catalogue.objects.update_or_create(pk=1, defaults={"problem": problem})
        audit.record(
            "catalogue.failed" if problem else "catalogue.refreshed",
            actor=actor,
            subject=catalogue,
            description=message,
        )
        notify_administrators(
            "catalogue_failed" if problem else "catalogue_refreshed",
            subject=note("The model catalogue needs attention")
            if problem
            else note("The model catalogue is refreshed"),
            message=message,
            path=reverse("admin:llm_cataloguemodel_changelist"),
        )
    return Verdict(problem is None, message)

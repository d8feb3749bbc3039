"""The models in use that are about to go, or have gone."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.urls import reverse
from django.utils import timezone

from apps.core import revision
from apps.core.notes import Note, note
from apps.core.notifications import notify_administrators
from apps.llm import bounds, catalogue, replacements, usage
from apps.llm.endpoints import Endpoint
from apps.llm.models import Catalogue, CatalogueModel
from apps.llm.resolution import Resolver, Target

WARNING = timedelta(days=7)
USERS_NAMED = 20


@dataclass(frozen=True)
class Threat:
    model: str
    # None when the catalogue has never listed it.
    known: CatalogueModel | None
    users: list[str]
    replacement: CatalogueModel | None

    @property
    def subject(self) -> Note:
        return fate(self.model, self.known)

    @property
    def message(self) -> Note:
        names = ", ".join(self.users[:USERS_NAMED])
        if (more := len(self.users) - USERS_NAMED) > 0:
            names += f" (+{more})"
        return Note.join([note("It is used by: %(users)s.", users=names), self._advice()])

    def _advice(self) -> Note:
        if (new := self.replacement) is None:
            return note("The catalogue has no comparable model.")
        return note(
            "A comparable model is %(model)s: a context of %(tokens)s tokens, "
            "at %(input)s USD a million tokens read and %(output)s written.",
            model=new,
            tokens=new.context_length or "?",
            input="?" if new.input_price is None else bounds.per_million(new.input_price),
            output="?" if new.output_price is None else bounds.per_million(new.output_price),
        )


def fate(model: str, known: CatalogueModel | None) -> Note:
    """Of a model that the catalogue lacks, has withdrawn, or gives an expiry date."""
    if known is None:
        return note("The model %(model)s is not in the catalogue", model=model)
    if known.withdrawn_on or known.expiration_date is None:
        return note("The model %(model)s has been withdrawn", model=model)
    return expiry_on(model, known.expiration_date)


def expiry_on(model: str, day: date) -> Note:
    if day < timezone.localdate():
        return note("The model %(model)s expired on %(date)s", model=model, date=day)
    return note("The model %(model)s expires on %(date)s", model=model, date=day)


def threats(aliases: Mapping[str, str] | None = None) -> list[Threat]:
    """Only OpenRouter's models are looked at: the same name at another provider has its own dates."""
    resolver, today = Resolver(), timezone.localdate()
    if not CatalogueModel.objects.exists():
        return []
    by_model: dict[str, list[tuple[str, Target]]] = defaultdict(list)
    for user, target in usage.uses(resolver):
        if target.is_catalogued and not target.is_preset:
            by_model[target.model].append((user, target))
    found = []
    for name, uses in sorted(by_model.items()):
        known = resolver.catalogued(replace(uses[0][1], model=(aliases or {}).get(name, name)))
        if (
            known
            and not known.withdrawn_on
            and not (known.expiration_date and known.expiration_date <= today + WARNING)
        ):
            continue
        profiles = {target.profile for _, target in uses if target.profile}
        users = sorted({f"{user} [{target.profile}]" if target.profile else user for user, target in uses})
        found.append(
            Threat(name, known, users, replacements.comparable(name, known, resolver.catalogue, profiles, today))
        )
    return found


def notify_expiring_models() -> None:
    """One notice a day for each, until nothing uses it."""
    found = threats(_aliases([threat.model for threat in threats() if not threat.known]))
    with revision.locked():
        if not found or Catalogue.get().notified_on == (today := timezone.localdate()):
            return
        Catalogue.objects.update_or_create(pk=1, defaults={"notified_on": today})
        path = reverse("admin:llm_cataloguemodel_changelist")
        for threat in found:
            notify_administrators("model_expiring", subject=threat.subject, message=threat.message, path=path)


def _aliases(names: list[str]) -> dict[str, str]:
    from apps.llm.openrouter import id_behind_alias

    if (provider := catalogue.source()) is None:
        return {}
    return {name: id_behind_alias(Endpoint.of(provider), name) or name for name in names}

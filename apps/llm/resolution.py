"""From a choice to a model. It is done at every call, so that an edit of a profile or of the default acts at once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q

from apps.core.errors import Refused
from apps.core.notes import note
from apps.llm.models import MILLION, CatalogueModel, Choice, DefaultModel, Mode, Profile, Provider

__all__ = ["Choice", "Resolved", "Resolver", "Target", "resolve"]

# They only steer OpenRouter's routing, and are not listed. Others, such as `:free`, are models of their own.
ROUTING_SUFFIXES = re.compile(r"(:(nitro|floor|online|exacto))+\Z")


@dataclass(frozen=True)
class Target:
    """What a choice stands for. It has no provider only while none is declared."""

    provider: Provider | None
    model: str
    temperature: Decimal | None
    profile: Profile | None

    @property
    def is_catalogued(self) -> bool:
        return self.provider is not None and self.provider.has_catalogue

    @property
    def is_preset(self) -> bool:
        """A setting of the account at OpenRouter, which no list has."""
        return self.model.startswith("@")

    def require_provider(self) -> Provider:
        """Raises Refused when there is none, or the model cannot be one of its own."""
        if self.provider is None:
            raise Refused(note("No model provider is declared. An administrator can add one, under Model providers."))
        if self.is_catalogued and "/" not in self.model:
            reason = note(
                "%(model)s is not a model of the provider %(provider)s, whose ids look like "
                "anthropic/claude-sonnet-4.6. Choose one in the model catalogue.",
                model=self.model,
                provider=self.provider,
            )
            raise Refused(reason)
        return self.provider


class TokenPrice(NamedTuple):
    """In USD for a token."""

    input: Decimal
    output: Decimal


@dataclass(frozen=True)
class Resolved:
    provider: Provider
    model: str
    temperature: Decimal | None = None
    # True only when the catalogue says so. Asking through a tool works with any model that an agent can use.
    supports_structured_outputs: bool = False
    price: TokenPrice | None = None


class Resolver:
    """Reads the providers, the profiles and the catalogue once, for any number of choices."""

    def target(self, choice: Choice) -> Target:
        source: Choice | Profile | DefaultModel = self._default if choice.mode == Mode.DYNAMIC else choice
        profile = None
        if choice.mode == Mode.PROFILE:
            if (profile := self._profiles.get(choice.profile_id)) is None:
                raise Refused(note("The model profile no longer exists. An editor can choose another."))
            source = profile
        provider = self._providers.get(source.provider_id or self._default.provider_id)
        temperature = source.temperature if choice.temperature is None else choice.temperature
        return Target(provider, _name_at(provider, source.model), temperature, profile)

    def catalogued(self, target: Target) -> CatalogueModel | None:
        return _best_match(target.model, self.catalogue) if target.is_catalogued else None

    @cached_property
    def catalogue(self) -> list[CatalogueModel]:
        return list(CatalogueModel.objects.all())

    @cached_property
    def _default(self) -> DefaultModel:
        return DefaultModel.get()

    @cached_property
    def _profiles(self) -> dict[int | None, Profile]:
        return {profile.pk: profile for profile in Profile.objects.all()}

    @cached_property
    def _providers(self) -> dict[int | None, Provider]:
        return {provider.pk: provider for provider in Provider.objects.all()}


def resolve(choice: Choice) -> Resolved:
    """Raises Refused. A model that the catalogue lacks is still called: the catalogue may be a week old."""
    target = Resolver().target(choice)
    provider = target.require_provider()
    known = _find(target.model) if target.is_catalogued else None
    price = _price(provider, target.model, known)
    if known is None:
        return Resolved(provider, target.model, target.temperature, price=price)
    return Resolved(
        provider,
        target.model,
        target.temperature if known.supports_temperature else None,
        known.supports_structured_outputs,
        price,
    )


def _price(provider: Provider, model: str, known: CatalogueModel | None) -> TokenPrice | None:
    for entered in provider.prices.all():
        if _name_at(provider, entered.model) == model:
            return TokenPrice(entered.input_price / MILLION, entered.output_price / MILLION)
    if known and known.input_price is not None and known.output_price is not None:
        return TokenPrice(known.input_price, known.output_price)
    return None


def _find(model: str) -> CatalogueModel | None:
    name = ROUTING_SUFFIXES.sub("", model)
    return _best_match(model, CatalogueModel.objects.filter(Q(name__in=[model, name]) | Q(canonical_slug=name)))


def _best_match(model: str, catalogue: Iterable[CatalogueModel]) -> CatalogueModel | None:
    """By its id, or else by its permanent slug, which it shares with its variants. It may have been withdrawn."""
    name = ROUTING_SUFFIXES.sub("", model)
    found = (each for each in catalogue if each.name in (model, name) or each.canonical_slug == name)
    return min(
        found,
        key=lambda each: (each.name != model, each.name != name, bool(each.withdrawn_on), each.name),
        default=None,
    )


def _name_at(provider: Provider | None, model: str) -> str:
    """The first default and folders' agents use OpenRouter's ids, which a model's own maker spells otherwise."""
    if provider and provider.kind == Provider.Kind.ANTHROPIC and model.startswith("anthropic/claude-"):
        return model.removeprefix("anthropic/").replace(".", "-")
    if provider and provider.kind == Provider.Kind.GEMINI:
        return model.removeprefix("google/")
    return model

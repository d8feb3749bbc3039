"""Declaring providers and profiles, and choosing the default model."""

import re
from typing import Any

from apps.core import editing, outbound, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.core.secrets import Secrets
from apps.llm.endpoints import ADDRESSES, Endpoint
from apps.llm.models import DefaultModel, Price, Profile, Provider


def declare_provider(*, actor: Actor, **values: Any) -> Provider:
    """Nothing is contacted. The first provider becomes that of the default model."""
    actor.require_administrator()
    with revision.locked():
        provider = _save_provider(actor, Provider(), **values)
        if (default := DefaultModel.get()).provider is None:
            editing.save(default, {"provider": provider}, actor=actor)
    return provider


def change_provider(*, actor: Actor, provider: Provider, **values: Any) -> Provider:
    """An `api_key` that is left out or empty is kept, unless it would then go to another server. None removes it."""
    actor.require_administrator()
    with revision.locked():
        provider.refresh_from_db()
        return _save_provider(actor, provider, **values)


def delete_provider(*, actor: Actor, provider: Provider) -> None:
    actor.require_administrator()
    with revision.locked():
        if is_needed_by_default(provider):
            raise Refused(note("%(name)s serves the default model. Give that another provider first.", name=provider))
        editing.delete(provider, actor=actor)


def is_needed_by_default(provider: Provider) -> bool:
    """The default model has a provider whenever there is one."""
    return DefaultModel.get().provider == provider and Provider.objects.count() > 1


def change_default_model(*, actor: Actor, **values: Any) -> DefaultModel:
    actor.require_administrator()
    with revision.locked():
        if not Provider.objects.exists():
            raise Refused(note("Declare a provider first."))
        default = DefaultModel.get()
        editing.save(default, values, actor=actor)
    return default


def create_profile(*, actor: Actor, **values: Any) -> Profile:
    actor.require_administrator()
    profile = Profile()
    with revision.locked():
        editing.save(profile, values, actor=actor)
    return profile


def change_profile(*, actor: Actor, profile: Profile, **values: Any) -> Profile:
    actor.require_administrator()
    with revision.locked():
        profile.refresh_from_db()
        editing.save(profile, values, actor=actor)
    return profile


def delete_profile(*, actor: Actor, profile: Profile) -> None:
    actor.require_administrator()
    with revision.locked():
        editing.delete(profile, actor=actor)


def enter_price(*, actor: Actor, **values: Any) -> Price:
    actor.require_administrator()
    price = Price()
    with revision.locked():
        editing.save(price, values, actor=actor)
    return price


def change_price(*, actor: Actor, price: Price, **values: Any) -> Price:
    actor.require_administrator()
    with revision.locked():
        price.refresh_from_db()
        editing.save(price, values, actor=actor)
    return price


def delete_price(*, actor: Actor, price: Price) -> None:
    actor.require_administrator()
    with revision.locked():
        editing.delete(price, actor=actor)


def _save_provider(actor: Actor, provider: Provider, *, api_key: str | None = "", **values: Any) -> Provider:
    kind = values.get("kind", provider.kind)
    if kind not in ADDRESSES:
        raise Refused(note("Choose a kind among: %(kinds)s.", kinds=", ".join(ADDRESSES)), field="kind")
    base_url = _base_url(kind, values.get("base_url", provider.base_url))
    key = _key(provider, base_url or ADDRESSES[kind], api_key)
    if not key and not base_url:
        raise Refused(note("Give the key of your account at this provider."), field="api_key")
    provider.reports_cost &= (kind, base_url) == (provider.kind, provider.base_url)
    secrets = Secrets({"api_key": key} if key else {})
    editing.save(provider, values | {"base_url": base_url, "secrets": secrets}, actor=actor)
    return provider


def _base_url(kind: str, written: str) -> str:
    """The address without what the libraries add to it, which people copy from a provider's examples."""
    if not written:
        return ""
    if not outbound.is_base_address(written):
        reason = note("Give an address such as http://localhost:11434/v1, with no password, ? or #.")
        raise Refused(reason, field="base_url")
    added: dict[str, str] = {Provider.Kind.ANTHROPIC: r"/v1(/messages)?", Provider.Kind.GEMINI: r"/v1(beta)?"}
    return re.sub(rf"(?<!/){added.get(kind, '/chat/completions')}\Z", "", written.rstrip("/"))


def _key(provider: Provider, address: str, given: str | None) -> str:
    if given is None:
        return ""
    if given := given.strip():
        if not re.fullmatch(r"[!-~]{1,4000}", given):
            raise Refused(note("A key holds no space, accent or line break. Copy it again."), field="api_key")
        return given
    if provider.api_key and outbound.origin(address) != outbound.origin(Endpoint.of(provider).url):
        raise Refused(note("The address is another server’s, so enter the key again."), field="api_key")
    return provider.api_key

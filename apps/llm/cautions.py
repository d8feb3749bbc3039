"""What whoever chooses a model should know of it, there and then. None of it keeps the model from being called."""

from collections.abc import Iterator

from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.llm import clients, expiry
from apps.llm.endpoints import Endpoint, Kind
from apps.llm.resolution import Choice, Resolved, Resolver, Target


def cautions(choice: Choice, resolver: Resolver | None = None) -> list[Note]:
    """It may take seconds to load a maker's library: do not call it under the lock."""
    resolver = resolver or Resolver()
    try:
        target = resolver.target(choice)
        provider = target.require_provider()
    except Refused as refusal:
        return [refusal.reason]
    if provider.has_catalogue:
        return list(_from_catalogue(target, resolver))
    return list(_from_maker(Resolved(provider, target.model, target.temperature)))


def _from_catalogue(target: Target, resolver: Resolver) -> Iterator[Note]:
    if target.is_preset or not resolver.catalogue:
        return
    known = resolver.catalogued(target)
    if known is None or known.withdrawn_on or known.expiration_date:
        yield _sentence(expiry.fate(target.model, known))
    if known and not known.supports_tools:
        yield note("The model %(model)s cannot call tools.", model=target.model)
    if known and not known.supports_temperature and target.temperature is not None:
        yield _no_temperature(target.model)


def _from_maker(resolved: Resolved) -> Iterator[Note]:
    provider, model = resolved.provider, resolved.model
    if Endpoint.of(provider).is_official:
        if "/" in model:
            yield note(
                "The provider %(provider)s has no model named %(model)s. An editor can choose another.",
                provider=provider,
                model=model,
            )
        elif (deprecation := clients.build_model(resolved).profile.get("deprecation")) and deprecation.retirement_date:
            yield _sentence(expiry.expiry_on(model, deprecation.retirement_date))
    if resolved.temperature is None:
        return
    if not clients.takes_temperature(resolved):
        yield _no_temperature(model)
    elif provider.kind == Kind.ANTHROPIC and resolved.temperature > clients.ANTHROPIC_HOTTEST:
        yield note("Anthropic takes a temperature from 0 to 1, so 1 is sent.")


def _no_temperature(model: str) -> Note:
    return note("The model %(model)s takes no temperature, so none is sent.", model=model)


def _sentence(subject: Note) -> Note:
    return Note.join([subject, Note.verbatim(".")], "")

"""The test of a provider: its address, its key, and a real tool call."""

from apps.core import audit, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, Verdict, note
from apps.llm import asking, usage
from apps.llm.asking import Unanswered
from apps.llm.endpoints import Endpoint, Kind
from apps.llm.models import FIRST_DEFAULT_MODEL, Choice, Mode, Provider
from apps.llm.resolution import Resolver, resolve

NAMES_SHOWN = 5


def try_provider(*, actor: Actor, provider: Provider, model: str = "") -> Verdict:
    """It calls `model`, or else one that is in use at this provider. Never do it inside a transaction."""
    actor.require_administrator()
    endpoint, findings = Endpoint.of(provider), []
    try:
        if provider.has_catalogue:
            asking.check_key(endpoint)
            offered = []
            findings.append(note("The connection works, and the key is accepted."))
        else:
            offered = asking.list_models(endpoint)
            findings.append(_describe(offered))
        findings.append(_try(provider, model or _model_to_try(provider, offered)))
        outcome = Verdict(True, Note.join(findings))
    except (Unanswered, Refused) as failure:
        outcome = Verdict(False, Note.join([*findings, failure.reason]))
    description = note("Connection tested: %(outcome)s", outcome=outcome.message)
    audit.record("provider.tested", actor=actor, subject=provider, description=description)
    return outcome


def _describe(offered: list[str]) -> Note:
    if not offered:
        return note("The connection works, but the provider offers no model yet.")
    return note("The connection works. Its models include: %(names)s.", names=", ".join(offered[:NAMES_SHOWN]))


def _model_to_try(provider: Provider, offered: list[str]) -> str:
    resolver = Resolver()
    targets = [resolver.target(Choice()), *(target for _user, target in usage.uses(resolver))]
    names = [target.model for target in targets if target.provider == provider]
    if provider.kind in (Kind.OPENAI, Kind.GEMINI) and FIRST_DEFAULT_MODEL not in offered:
        names = [name for name in names if name != FIRST_DEFAULT_MODEL]  # nobody chose it, and it is not served here
    # A maker lists models of every sort and price, so that the first would be a poor guess.
    return next(iter(names if Endpoint.of(provider).is_official else names + offered), "")


def _try(provider: Provider, model: str) -> Note:
    from apps.llm import trial

    if not model:
        return note("No tool call was tried: name a model to test.")
    resolved = resolve(Choice(Mode.MODEL, provider.pk, model))
    spent = trial.call_a_tool(resolved)
    with revision.locked():
        same = Provider.objects.filter(pk=provider.pk, kind=provider.kind, base_url=provider.base_url)
        same.update(reports_cost=spent.cost is not None)
    return note("%(model)s called a tool, and read its result.", model=resolved.model)

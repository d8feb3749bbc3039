"""What a call to a model costs, and whether that can be known before it is made."""

from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING

from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.llm.endpoints import Endpoint, Kind
from apps.llm.resolution import Choice, Resolved, resolve

if TYPE_CHECKING:
    from genai_prices import Usage
    from pydantic_ai.usage import RequestUsage

# As the list of prices names them.
MAKERS: dict[str, str] = {Kind.OPENAI: "openai", Kind.ANTHROPIC: "anthropic", Kind.GEMINI: "google"}


def cost_of(usage: "RequestUsage", resolved: Resolved) -> Decimal | None:
    """What the provider says that it charged; else the entered or the catalogue's price; else the maker's."""
    if usage.cost is not None:
        return usage.cost
    if not usage.total_tokens:
        return None
    if resolved.price:
        return usage.input_tokens * resolved.price.input + usage.output_tokens * resolved.price.output
    return _at_list_price(usage, resolved)


def why_unpriced(choice: Choice) -> Note | None:
    """Why no limit on cost can hold for this model. None too for a choice that cannot be called at all."""
    from genai_prices import Usage

    try:
        resolved = resolve(choice)
    except Refused:
        return None
    provider = resolved.provider
    if provider.has_catalogue or provider.reports_cost or resolved.price:
        return None
    if _at_list_price(Usage(input_tokens=1), resolved) is not None:
        return None
    return note(
        "The price of %(model)s at %(provider)s is unknown, so no limit on cost can hold. "
        "An administrator can enter it under Model prices.",
        model=resolved.model,
        provider=provider,
    )


def _at_list_price(usage: "RequestUsage | Usage", resolved: Resolved) -> Decimal | None:
    from genai_prices import calc_price

    # Another server may give a model the same name, and another price.
    if (maker := MAKERS.get(resolved.provider.kind)) and Endpoint.of(resolved.provider).is_official:
        with suppress(LookupError):
            return calc_price(usage, resolved.model, provider_id=maker).total_price
    return None

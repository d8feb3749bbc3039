"""The pydantic-ai model behind a resolved choice. Each maker's library is large, and loads when it is first needed."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import httpx2

from apps.core import outbound
from apps.llm.endpoints import Endpoint, Kind
from apps.llm.resolution import Resolved

if TYPE_CHECKING:
    from pydantic_ai.models import Model
    from pydantic_ai.settings import ModelSettings

# An agent's own time limit normally comes first.
REPLY_SECONDS = 600
# Given no key, the libraries would look for one in the environment.
NOT_A_KEY = "added-by-the-transport"
ANTHROPIC_HOTTEST = 1.0
KEPT_HEADERS = {"host", "accept", "content-type", "content-length", "anthropic-version", "anthropic-beta"}


class _Transport(httpx2.AsyncBaseTransport):
    """Keeps only the protocol's headers: the libraries add others from the environment, credentials among them.

    It holds no connection between requests, so its client belongs to no loop and has nothing to close.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = {name: value for name, value in request.headers.items() if name in KEPT_HEADERS}
        bare = httpx2.Request(request.method, request.url, headers=headers, content=await request.aread())
        try:
            reply = await self._endpoint.send(bare, seconds=REPLY_SECONDS)
        except outbound.Failure as failure:
            error = httpx2.ReadError if failure.may_have_arrived else httpx2.ConnectError
            raise error(str(failure), request=request) from None
        return httpx2.Response(reply.status, headers=reply.headers, content=reply.content)


def build_model(resolved: Resolved) -> "Model":
    endpoint = Endpoint.of(resolved.provider)
    kind, provider = endpoint.kind, _provider(endpoint)
    if kind == Kind.OPENROUTER:
        from apps.llm.openrouter_model import RoutedModel

        return RoutedModel(resolved, provider)
    if kind == Kind.ANTHROPIC:
        from pydantic_ai.models.anthropic import AnthropicModel

        return AnthropicModel(resolved.model, provider=provider)
    if kind == Kind.GEMINI:
        from pydantic_ai.models.google import GoogleModel

        return GoogleModel(resolved.model, provider=provider)
    from apps.llm import openai_models

    return openai_models.build(resolved.model, provider, is_official=endpoint.is_official)


def takes_temperature(resolved: Resolved) -> bool:
    """As far as the maker's library knows. The catalogue has already spoken for OpenRouter's models."""
    profile = build_model(resolved).profile
    if resolved.provider.kind == Kind.OPENAI:
        return not (profile.get("openai_supports_reasoning") and profile.get("thinking_enabled_by_default"))
    return not profile.get("anthropic_disallows_sampling_settings")


def sampling_settings(resolved: Resolved) -> "ModelSettings":
    if resolved.temperature is None or not takes_temperature(resolved):
        return {}
    if resolved.provider.kind == Kind.ANTHROPIC:
        # Later versions of the API refuse a temperature, and the library then drops it.
        temperature = min(float(resolved.temperature), ANTHROPIC_HOTTEST)
        return {"temperature": temperature, "extra_headers": {"anthropic-version": "2023-06-01"}}
    return {"temperature": float(resolved.temperature)}


@lru_cache(maxsize=32)
def _provider(endpoint: Endpoint) -> Any:
    client = httpx2.AsyncClient(transport=_Transport(endpoint), timeout=REPLY_SECONDS, trust_env=False)
    options: dict[str, Any] = {"api_key": NOT_A_KEY, "base_url": endpoint.url, "http_client": client}
    if endpoint.kind == Kind.OPENROUTER:
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterProvider(**options)
    if endpoint.kind == Kind.ANTHROPIC:
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicProvider(**options)
    if endpoint.kind == Kind.GEMINI:
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleProvider(**options)
    from pydantic_ai.providers.openai import OpenAIProvider

    return OpenAIProvider(**options)

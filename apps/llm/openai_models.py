"""OpenAI's two protocols. Gateways that speak them add `usage.cost`, which the library leaves unread."""

from contextlib import suppress
from decimal import Decimal
from typing import Annotated

from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from pydantic import Field, TypeAdapter, ValidationError
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.usage import RequestUsage

COST: TypeAdapter[Decimal] = TypeAdapter(Annotated[Decimal, Field(ge=0, lt=10**6)])


class ChatModel(OpenAIChatModel):
    def _map_usage(self, response: ChatCompletion) -> RequestUsage:
        return _with_cost(super()._map_usage(response), response)


class ResponsesModel(OpenAIResponsesModel):
    def _map_usage(self, response: Response) -> RequestUsage:
        return _with_cost(super()._map_usage(response), response)


def build(name: str, provider: OpenAIProvider, *, is_official: bool) -> ChatModel | ResponsesModel:
    """Compatible servers speak Chat Completions, where OpenAI's current models refuse tools, whoever relays them."""
    profile = provider.model_profile(name) or {}
    reasons_by_default = profile.get("thinking_enabled_by_default")
    if is_official or (reasons_by_default and profile.get("openai_chat_function_tools_require_reasoning_off")):
        # Unlike Chat Completions, this API keeps each exchange unless it is told not to.
        return ResponsesModel(name, provider=provider, settings=OpenAIResponsesModelSettings(openai_store=False))
    return ChatModel(name, provider=provider)


def _with_cost(usage: RequestUsage, response: ChatCompletion | Response) -> RequestUsage:
    with suppress(ValidationError):
        usage.cost = COST.validate_python(getattr(response.usage, "cost", None))
    return usage

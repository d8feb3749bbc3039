"""Each call to a model: allowed by the budget, priced, traced, and when it fails, explained."""

import time
from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from apps.agents.budgets import Budget
from apps.agents.models import AgentVersion
from apps.agents.runs import Event
from apps.core.notes import Note, note
from apps.llm import failures, prices
from apps.llm.clients import build_model
from apps.llm.resolution import Resolved


class ProviderFailed(Exception):
    def __init__(self, reason: Note) -> None:
        self.reason = reason


class MeteredModel(WrapperModel):
    def __init__(
        self, version: AgentVersion, resolved: Resolved, budget: Budget, record: Callable[[Event], Awaitable[None]]
    ) -> None:
        super().__init__(build_model(resolved))
        self._version, self.resolved, self._budget, self._record = version, resolved, budget, record
        self._untraced_since: float | None = None

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        self._budget.take_turn()
        started = self._untraced_since = time.monotonic()
        try:
            response = await super().request(messages, model_settings, model_request_parameters)
        except Exception as error:  # each provider's library has its own, and none may reach a user or a log as it is
            reason = failures.explain(error, self.resolved) or note(
                "The provider %(provider)s could not answer. The pipeline's editors can read why.",
                provider=self.resolved.provider.name,
            )
            owed = None if failures.may_be_charged(error) else Decimal(0)
            await self._trace(started, error=reason, log=failures.details(error, self.resolved), cost=owed)
            raise ProviderFailed(reason) from None
        usage, cost = response.usage, prices.cost_of(response.usage, self.resolved)
        self._budget.spend(usage.total_tokens, cost)
        await self._trace(started, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, cost=cost)
        return response

    async def abandon(self) -> None:
        """Trace a call that was cancelled. The provider may still charge for it, so its cost is unknown."""
        if self._untraced_since is not None:
            await self._trace(self._untraced_since, error=note("Its answer was no longer awaited."))

    async def _trace(self, started: float, **details: Any) -> None:
        self._untraced_since = None
        who = (self._version.agent.key, self._version.number)
        milliseconds = round((time.monotonic() - started) * 1000)
        await self._record(
            Event("model", *who, self.resolved.model, self.resolved.provider.name, milliseconds, **details)
        )

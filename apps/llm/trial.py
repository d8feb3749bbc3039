"""The smallest run of an agent: a model calls a tool, and reads its result."""

import asyncio

import pydantic_ai
from pydantic_ai.usage import RequestUsage

from apps.core import loop
from apps.core.notes import note
from apps.llm import failures
from apps.llm.asking import Unanswered
from apps.llm.clients import build_model
from apps.llm.resolution import Resolved

# A model on one's own machine may first have to be loaded.
SECONDS = 120
PROMPT = "Call the tool `ping` once. Then repeat what it returned, and nothing else."

pydantic_ai.BANNER_ENABLED = False


def call_a_tool(resolved: Resolved) -> RequestUsage:
    """What the last request used. Raises Unanswered."""
    was_called = False

    async def ping() -> str:
        """Check that tools can be called."""
        nonlocal was_called
        was_called = True
        return "pong"

    agent = pydantic_ai.Agent(build_model(resolved), tools=[ping])
    running = agent.run(PROMPT, usage_limits=pydantic_ai.UsageLimits(request_limit=3))
    try:
        result = loop.run(asyncio.wait_for(running, SECONDS))
    except TimeoutError:
        raise Unanswered(
            note("%(model)s did not answer in %(limit)s s.", model=resolved.model, limit=SECONDS)
        ) from None
    except Exception as error:  # each provider's library has its own
        unforeseen = note(
            "%(model)s could not call a tool: %(cause)s", model=resolved.model, cause=failures.details(error, resolved)
        )
        raise Unanswered(failures.explain(error, resolved) or unforeseen) from None
    if not was_called:
        reason = note("%(model)s answered without calling the tool: agents need one that does.", model=resolved.model)
        raise Unanswered(reason)
    return result.response.usage

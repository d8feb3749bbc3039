"""One agent's exchanges with its model. The loop over tools is pydantic-ai's."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import pydantic_ai
from django.utils.translation import gettext as _
from pydantic_ai.exceptions import UnexpectedModelBehavior

from apps.agents import prompts
from apps.agents.metering import MeteredModel, ProviderFailed
from apps.agents.runs import Answer, LocalTool, Task
from apps.core.notes import Note, note
from apps.llm.clients import sampling_settings
from apps.pipelines.sources import Tool

# How often in a row a model may name a tool that does not exist, or give an answer that does not fit the schema.
RETRIES = 2

Offer = tuple[Tool | LocalTool, Callable[[dict[str, Any]], Awaitable[Any]]]

pydantic_ai.BANNER_ENABLED = False


class Dialogue:
    def __init__(self, model: MeteredModel, instructions: str, offers: Sequence[Offer], task: Task) -> None:
        self._resolved, self._task, self._messages = model.resolved, task, prompts.history(task.history)
        self._agent = pydantic_ai.Agent(
            model,
            name="agent",
            instructions=instructions,
            tools=[_tool(*offer) for offer in offers],
            output_type=self._output_type(),
            model_settings=sampling_settings(model.resolved),
            retries=RETRIES,
        )

    async def ask(self, message: str) -> Answer:
        """The model remembers what it was asked before, and what its tools returned."""
        unlimited = pydantic_ai.UsageLimits(request_limit=None)  # the budget has the limits, and names the one hit
        try:
            result = await self._agent.run(message, message_history=self._messages, usage_limits=unlimited)
        except UnexpectedModelBehavior:
            raise ProviderFailed(self._no_usable_answer()) from None
        self._messages = result.all_messages()
        if not isinstance(result.output, str):
            return dict(result.output)
        text = result.output.encode(errors="replace").decode()  # half an emoji could be stored, but never shown
        if result.response.finish_reason == "length":
            return f"{text}\n\n" + _("(This answer is incomplete: the model reached its limit on length.)")
        return text

    def _output_type(self) -> Any:
        if self._task.output_schema is None:
            return str
        answer = prompts.answer_type(self._task.output_schema)
        if self._resolved.supports_structured_outputs:
            return pydantic_ai.NativeOutput(answer)
        return pydantic_ai.ToolOutput(answer)

    def _no_usable_answer(self) -> Note:
        if self._task.output_schema is None:
            return note("The model %(model)s gave no usable answer. Try again.", model=self._resolved.model)
        return note("The model %(model)s gave no answer that fits the schema.", model=self._resolved.model)


def _tool(tool: Tool | LocalTool, call: Callable[[dict[str, Any]], Awaitable[Any]]) -> pydantic_ai.Tool[Any]:
    async def function(**arguments: Any) -> Any:
        return await call(arguments)

    # Calls that change something happen one at a time, in the order that the model gave.
    in_order = not (isinstance(tool, Tool) and tool.read_only)
    return pydantic_ai.Tool.from_schema(
        function, tool.name, tool.description, dict(tool.input_schema), sequential=in_order, strict=False
    )

"""A sub-agent, as a tool of its supervisor."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.agents.models import Assignment
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import CallContext, Result, Tool, ToolError, ToolSource

# Set by the agent that is calling a tool: a sub-agent spends its supervisor's budget, and writes to the same trace.
delegation: ContextVar[Callable[[int, str], Awaitable[str]] | None] = ContextVar("delegation", default=None)

TASK = {
    "type": "object",
    "properties": {
        "task": {"type": "string", "description": "What to do, with every detail: it does not see the conversation."}
    },
    "required": ["task"],
}


class SubAgentSource(ToolSource):
    label = gettext_lazy("Sub-agent")
    is_public = False

    def __init__(self, assignment: Assignment) -> None:
        self.key, self.name, self._assignment_id = assignment.source_key, assignment.agent.key, assignment.pk
        self.tools = (_tool(assignment, with_drafts=False),)
        self.drafted_tool = _tool(assignment, with_drafts=True)

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        if (delegate := delegation.get()) is None:
            raise ToolError(_("Only its supervisor can call a sub-agent. Try it in the test panel."))
        return Result({"result": await delegate(self._assignment_id, only_text(arguments, "task"))})


def only_text(arguments: dict[str, Any], name: str) -> str:
    """The argument of a tool that takes one text and nothing else."""
    if list(arguments) != [name] or not isinstance(text := arguments[name], str) or not text.strip():
        raise ToolError(_("This tool takes one argument, %(name)s, which is a text.") % {"name": name})
    return text


def load_sub_agents(pipeline: Pipeline) -> list[SubAgentSource]:
    """Those of drafts too: it is a supervisor's `allowed_sources` that says which it has."""
    role = Assignment.Role.SUB_AGENT
    assignments = pipeline.assignments.filter(Q(role=role) | Q(draft__role=role))
    return [SubAgentSource(each) for each in assignments.select_related("agent__current", "draft__version")]


def _tool(assignment: Assignment, *, with_drafts: bool) -> Tool:
    version = assignment.version(with_drafts=with_drafts)
    description = f"Delegate a task to {version.name}. {version.description}"
    return Tool(assignment.tool_name, description.strip(), TASK, read_only=False)

"""The door to an agent's loop. pydantic-ai takes a second to import, so it loads here, at the first run."""

from collections.abc import Callable, Mapping

from django.utils import translation

from apps.agents.models import AgentVersion
from apps.agents.runs import Event, Run, Task
from apps.core import loop
from apps.core.errors import Refused
from apps.core.notes import note
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import CallContext


def run_agent(
    *,
    version: AgentVersion,
    pipeline: Pipeline,
    context: CallContext,
    task: Task,
    on_event: Callable[[Event], None] | None = None,
) -> Run:
    """Block until the agent has answered or failed. It may use `context.allowed_sources`, with the actor's rights.

    `on_event` is called in another thread after each call to a model or a tool. What it raises ends the run.
    """
    from apps.agents.sessions import Session

    async def run(language: str | None) -> Run:
        with translation.override(language):  # the caller's, which does not follow it to the loop's thread
            return await Session(pipeline, task, on_event).run(version, context)

    return loop.run(run(translation.get_language()))


def require_usable_schema(schema: object) -> None:
    from pydantic import TypeAdapter
    from pydantic_ai.exceptions import UserError

    from apps.agents.prompts import answer_type

    if not isinstance(schema, Mapping) or schema.get("type") != "object":
        raise Refused(note('The schema must describe an object: give it "type": "object".'), field="schema")
    try:
        TypeAdapter(answer_type(schema)).json_schema()  # only this follows every reference
    except (UserError, LookupError, TypeError, RecursionError) as error:
        if place := getattr(error.__cause__, "absolute_path", None):
            cause = note("%(place)s has a value that JSON Schema does not allow.", place=".".join(map(str, place)))
        else:
            cause = note("Each $ref must lead to one of its $defs, and not back to itself.")
        raise Refused(note("This JSON schema cannot be used: %(cause)s", cause=cause), field="schema") from None

"""A released scenario as two tools of its pipeline: one starts a run, the other says how it stands."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.core import loop
from apps.core.errors import Forbidden, Refused
from apps.pipelines.models import Pipeline
from apps.pipelines.sources import CallContext, Result, Tool, ToolError, ToolSource
from apps.scenarios import phases, runs
from apps.scenarios.format.document import Document
from apps.scenarios.format.schemas import Schema
from apps.scenarios.models import Scenario
from apps.scenarios.reports import report
from hns.worker.arguments import Arguments
from hns.worker.schema import portable

STARTS = "This starts a run and returns its id. The run takes time, and may wait for a person."
COLLECTS = (
    "Call this as soon as the user has given any of these values, with all that you know. It answers with what to ask "
    "next, and starts a run by itself once nothing is missing. Never make a value up."
)
STATUS = Schema(
    type="object", properties={"run_id": Schema(type="integer", minimum=1, maximum=10**15)}, required=["run_id"]
)


class ScenarioSource(ToolSource):
    label = gettext_lazy("Scenario")

    def __init__(self, scenario: Scenario, document: Document) -> None:
        self._scenario, self._document = scenario, document
        self.key, self.name, self.is_public = scenario.source_key, scenario.key, scenario.is_public
        self.reviewed_tools = document.reviewed_tools
        schema = document.input_schema or Schema(type="object")
        self._asked = schema.model_copy(update={"required": []}) if document.phases else schema
        description = f"{document.description or document.name}\n\n{COLLECTS if document.phases else STARTS}"
        self.tools = (
            Tool(scenario.key, description, _published(self._asked), read_only=False, reaches_outside=True),
            Tool(f"{scenario.key}_status", f"Where a run of {scenario.key} stands.", _published(STATUS)),
        )

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        given = Arguments({"properties": {}, **(STATUS if tool.read_only else self._asked).as_data()}, arguments)
        if given.faults:
            raise ToolError(given.refusal(tool.name))
        arguments = given.values
        try:
            if tool.read_only:
                answer = await loop.in_thread(self._report, STATUS.check(arguments)["run_id"], context)
            elif self._document.phases:
                answer = await self._collect(arguments, context)
            else:
                run = await loop.in_thread(runs.start_for_tool, self._scenario, arguments, context)
                answer = await loop.in_thread(report, run, context)
        except (Refused, Forbidden) as refusal:
            raise ToolError(str(refusal)) from None
        return Result({"result": answer})

    async def _collect(self, arguments: dict[str, Any], context: CallContext) -> Any:
        if reason := self._scenario.why_not_starting():
            raise Refused(reason)
        return await phases.collect(self._scenario, self._document, arguments, context)

    def _report(self, run_id: int, context: CallContext) -> dict[str, Any]:
        if (run := self._scenario.runs.visible_to(context.actor).filter(pk=run_id).first()) is None:
            raise ToolError(_("You have no run %(number)s of this scenario.") % {"number": run_id})
        return report(run, context)


def _published(schema: Schema) -> dict[str, Any]:
    return {"properties": {}, **portable(schema.as_data())}


def load_scenarios(pipeline: Pipeline) -> list[ScenarioSource]:
    scenarios = pipeline.scenarios.select_related("current")
    return [ScenarioSource(scenario, scenario.current.document) for scenario in scenarios if scenario.current]

import uuid
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from apps.connectors import replies
from apps.connectors.binding import Bound, bind
from apps.connectors.errors import unanswered
from apps.connectors.models import OutsideTool
from apps.connectors.parameters import Context, Source, input_schema
from apps.connectors.redaction import Redactor
from apps.connectors.remote import Remote
from apps.connectors.threads import SELECTORS, off_loop
from apps.pipelines.sources import CallContext, Result, Tool, ToolSource


class OutsideSource(ToolSource):
    """Its calls raise the errors of `apps.connectors.errors`, and are never retried."""

    def __init__(self, row: OutsideTool, teams: Mapping[int, str]) -> None:
        self.row = row
        self.key = row.source_key
        self.name = row.name
        self.kind = row.kind
        self.label = OutsideTool.Kind(row.kind).label
        self.is_public = row.is_offered
        self.parameters = row.get_parameters()
        self.max_bytes = min(row.max_reply_kb, settings.HNS_MAX_REPLY_MB * 1024) * 1024
        self._teams = teams
        self.tools = ()
        if row.connection and not row.why_not_serving():
            self.remote = Remote(row.connection, row.secrets.values())
            schema = input_schema(self.parameters)
            self.tools = (Tool(row.name, row.description, schema, read_only=row.read_only, reaches_outside=True),)

    @property
    def reserved_names(self) -> Iterable[str]:
        return (self.name,)

    @property
    def passes_idempotency_key(self) -> bool:
        """Whether the service is given the means to recognise a call that is sent again."""
        return any(p.source == Source.CONTEXT and p.context == Context.IDEMPOTENCY_KEY for p in self.parameters)

    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        context = replace(context, idempotency_key=context.idempotency_key or str(uuid.uuid4()))
        bound = await off_loop(self._bind, arguments, context)
        redactor = self.remote.new_redactor()
        try:
            result = await off_loop(replies.bounded, await self.run(bound, context, redactor))
        except replies.Unusable as error:
            raise unanswered(self.remote.about(error.reason), read_only=tool.read_only, is_transient=False) from None
        if not redactor.has_hidden:
            return Result({"result": result})
        notice = _(
            "The reply held the same text as a secret, which was replaced with [secret]. Say so if the answer depends "
            "on it, and do not guess it."
        )
        return Result({"result": result, "notice": notice}, log=notice)

    @abstractmethod
    async def run(self, bound: Bound, context: CallContext, redactor: Redactor) -> Any:
        """The result, without secrets."""

    async def select(self, value: Any) -> Any:
        if not self.row.selector or value is None:
            return value
        seconds = min(replies.SELECTOR_SECONDS, self.row.timeout_seconds)
        return await off_loop(replies.select, value, self.row.selector, seconds, threads=SELECTORS)

    def _bind(self, given: dict[str, Any], context: CallContext) -> Bound:
        facts: dict[str, Any] = {
            Context.USER: context.actor.name,
            Context.TEAMS: sorted(name for pk, name in self._teams.items() if pk in context.actor.team_ids),
            Context.PIPELINE: self.row.pipeline.slug,
            Context.AGENT: context.agent_id,
            Context.CONVERSATION: context.conversation_id,
            Context.SESSION: context.session_id,
            Context.IDEMPOTENCY_KEY: context.idempotency_key,
        }
        arguments = {**context.arguments, **context.actor.arguments}
        return bind(
            self.name, self.parameters, given=given, secrets=self.row.secrets, arguments=arguments, context=facts
        )

"""The HTTP tool, which API tools and activities are as it stands, and the webhook."""

from typing import Any
from urllib.parse import quote

import httpx2

from apps.connectors import replies, requests
from apps.connectors.binding import Bound
from apps.connectors.models import BodyFormat
from apps.connectors.parameters import Place
from apps.connectors.redaction import Redactor
from apps.connectors.requests import FORM, JSON
from apps.connectors.sources.base import OutsideSource
from apps.connectors.threads import off_loop
from apps.core import outbound
from apps.pipelines.sources import CallContext


class ApiSource(OutsideSource):
    async def run(self, bound: Bound, context: CallContext, redactor: Redactor) -> Any:
        return await self.present(await self.send(await off_loop(self.request, bound, context)), redactor)

    async def send(self, request: httpx2.Request) -> outbound.Reply:
        row = self.row
        return await self.remote.send(
            request, seconds=row.timeout_seconds, max_bytes=self.max_bytes, read_only=row.read_only
        )

    def request(self, bound: Bound, context: CallContext) -> httpx2.Request:
        if all(parameter.place != Place.BODY for parameter in self.parameters):
            return self.build(bound)
        if self.row.body_format == BodyFormat.FORM:
            return self.build(bound, content=requests.encode_form(bound), media=FORM)
        content = requests.encode_json(requests.json_body(bound))
        return self.build(bound, content=content, media=self.row.media_type or JSON)

    def build(self, bound: Bound, **body: Any) -> httpx2.Request:
        return requests.build(self.row.method, self.remote.connection.url, self.row.path, bound, **body)

    async def present(self, reply: outbound.Reply, redactor: Redactor) -> Any:
        # Secrets go first: a selector could reverse or split one past recognition.
        value = await off_loop(replies.read, reply, redactor)
        return {"status": reply.status} if value is None else await self.select(value)


class WebhookSource(ApiSource):
    @property
    def passes_idempotency_key(self) -> bool:
        return True

    def request(self, bound: Bound, context: CallContext) -> httpx2.Request:
        # The ids travel in the body, which the signature covers.
        key = quote(context.idempotency_key, safe=":/")
        body = requests.encode_json(
            {
                "tool": self.name,
                "pipeline": self.row.pipeline.slug,
                "session_id": context.session_id,
                "conversation_id": context.conversation_id,
                "agent_id": context.agent_id,
                "idempotency_key": key,
                "arguments": requests.json_body(bound),
            }
        )
        request = self.build(bound, content=body, media=JSON)
        request.headers.update(outbound.signature_headers(self.remote.connection.secrets["signing_secret"], key, body))
        return request

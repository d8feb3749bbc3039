"""Talking to an upstream MCP server with the official client, through the guard."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import httpx2
from django.conf import settings

from apps.connectors import replies
from apps.connectors.errors import CallFailed, Declined, NotSent, not_sent, unanswered
from apps.connectors.redaction import Redactor
from apps.connectors.remote import SECONDS, Remote
from apps.connectors.threads import off_loop
from apps.core import outbound
from apps.core.notes import Note, note
from apps.sandbox.config import MB

if TYPE_CHECKING:
    import mcp

T = TypeVar("T")
Definitions = dict[str, dict[str, Any]]

MAX_TOOLS = 2000
PINNED = {"name", "title", "description", "input_schema", "output_schema", "annotations"}
# The JSON-RPC codes that say a request was turned down before anything ran.
REFUSALS = (-32600, -32601, -32602)


class DefinitionChanged(NotSent):
    def __init__(self, definitions: Definitions) -> None:
        super().__init__(
            note("The server has changed or removed this tool. It is withheld until an administrator has seen to it.")
        )
        self.definitions = definitions


async def list_tools(remote: Remote) -> Definitions:
    session = _Session(remote, SECONDS, read_only=True)
    return await session.run(session.definitions)


async def call_tool(
    remote: Remote,
    pinned: dict[str, Any],
    arguments: dict[str, Any],
    *,
    seconds: int,
    max_bytes: int,
    read_only: bool,
    redactor: Redactor | None = None,
) -> Any:
    """The tool's result, provided that the server still defines it as it was pinned."""
    session = _Session(remote, seconds, read_only=read_only)

    async def call(client: "mcp.Client") -> "mcp.types.CallToolResult":
        definitions = await session.definitions(client)
        if definitions.get(pinned["name"]) != pinned:
            raise DefinitionChanged(definitions)
        session.transport.max_bytes, session.has_called = max_bytes, True
        # Not the client's own method, which sends a call again when the server asks it to.
        return await client.session.call_tool(pinned["name"], arguments)

    return await off_loop(_result, await session.run(call), remote, redactor or remote.new_redactor())


class _Session:
    def __init__(self, remote: Remote, seconds: int, *, read_only: bool) -> None:
        self.remote, self.seconds, self.read_only = remote, seconds, read_only
        self.transport = outbound.GuardedTransport(allowed=remote.allowed, max_bytes=settings.HNS_MAX_REPLY_MB * MB)
        self.has_called = False
        self.status = 0

    async def run(self, work: Callable[["mcp.Client"], Awaitable[T]]) -> T:
        connect = await off_loop(_load_client)
        done: list[T] = []
        async with self.remote.turn(self.seconds) as (credentials, left):
            http = httpx2.AsyncClient(
                transport=self.transport,
                headers={"User-Agent": "HNS", **credentials},
                trust_env=False,
                event_hooks={"response": [self._note_status]},
            )
            try:
                async with asyncio.timeout(left), http, connect(self.remote.connection.url, http) as client:
                    done.append(await work(client))
            except Exception as error:  # the client raises whatever a wrong answer trips over, in nested groups
                if not done:  # a failure to say goodbye takes nothing from the result
                    raise await self._explain(error) from None
        return done[0]

    async def definitions(self, client: "mcp.Client") -> Definitions:
        tools: list[mcp.types.Tool] = []
        page = await client.list_tools()
        while (tools := tools + page.tools) and page.next_cursor and len(tools) <= MAX_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
        if len(tools) > MAX_TOOLS:
            raise not_sent(self.remote.about(note("It lists more than %(limit)s tools.", limit=MAX_TOOLS)))
        # With the connection's secrets alone, so that every tool of it compares the same text.
        return await off_loop(_definitions, tools, Remote(self.remote.connection).new_redactor())

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code

    async def _explain(self, error: BaseException) -> CallFailed:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, CallFailed):
            return error
        remote = self.remote
        if failure := outbound.TimedOut(Note("")) if isinstance(error, TimeoutError) else self.transport.failure:
            failure.may_have_arrived = self.has_called
            return remote.explain(failure, seconds=self.seconds, read_only=self.read_only)
        if self.status in (401, 403):
            remote.forget_token()
            reason = note("%(service)s refused access (HTTP %(status)s).", service=remote.name, status=self.status)
            return Declined(reason)
        # Only a protocol error's own message: a parser's would quote the reply, cut anywhere, even within a secret.
        code = getattr(error, "code", None)
        is_sound = code is not None and code != -32700
        log = await off_loop(replies.excerpt, str(error) if is_sound else type(error).__name__, remote.new_redactor())
        if self.has_called and code in REFUSALS and self.status < 500:
            return Declined(remote.about(Note.verbatim(log)))
        if self.status >= 500:
            reason = note("%(service)s failed (HTTP %(status)s).", service=remote.name, status=self.status)
        elif self.has_called:
            reason = remote.about(note("The call failed."))
        else:
            reason = remote.about(note("It does not answer as an MCP server over streamable HTTP."))
        return unanswered(reason, read_only=self.read_only, log=log) if self.has_called else not_sent(reason, log=log)


def _load_client() -> Callable[[str, httpx2.AsyncClient], "mcp.Client"]:
    """Importing the SDK takes a second."""
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    # Validating results would run the server's own regular expressions on the event loop.
    # The size of an event is left to the guard, which knows the tool's limit and says when it is passed.
    return lambda url, http: Client(
        streamable_http_client(url, http_client=http, max_sse_event_size=None), cache=None, validate_tool_results=False
    )


def _definitions(tools: "list[mcp.types.Tool]", redactor: Redactor) -> Definitions:
    dumped = (tool.model_dump(mode="json", include=PINNED, by_alias=True, exclude_none=True) for tool in tools)
    return {each["name"]: each for each in map(redactor.value, dumped) if _is_storable(each["name"])}


def _is_storable(name: str) -> bool:
    return 0 < len(name) <= 128 and name.isprintable()


def _result(result: "mcp.types.CallToolResult", remote: Remote, redactor: Redactor) -> Any:
    blocks = [block.model_dump(mode="json") for block in result.content]
    words = "\n".join(
        block.get("text") or block.get("resource", {}).get("text") or block.get("uri") or f"[{block['type']} left out]"
        for block in blocks
        if block.get("text") != ""
    )
    if result.is_error:
        raise Declined(remote.about(Note.verbatim(replies.excerpt(words, redactor))))
    value = result.structured_content
    if isinstance(value, dict) and value.keys() == {"result"}:  # how servers wrap what is not an object
        return redactor.value(value["result"])
    return replies.parsed(words, redactor) if value is None else redactor.value(value)

"""A connection at work: its credentials, its share of this process, and the requests made through it."""

import asyncio
import base64
import json
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote_plus

import httpx2
from django.conf import settings

from apps.connectors import replies, requests
from apps.connectors.errors import CallFailed, Declined, not_sent, unanswered
from apps.connectors.models import Connection
from apps.connectors.redaction import Redactor
from apps.connectors.sign_in import why_not_signed_in
from apps.connectors.threads import off_loop
from apps.core import loop, outbound
from apps.core.notes import Note, note
from apps.sandbox.config import MB

SECONDS = 20
TOKEN_BYTES = 64 * 1024
# For a token whose server does not say how long it lasts.
TOKEN_SECONDS = 300


@dataclass(repr=False)
class _Tokens:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    # The last is in use. A service may still quote those before it.
    obtained: deque[str] = field(default_factory=lambda: deque(maxlen=3))
    good_until: float = 0


class _Shared:
    def __init__(self) -> None:
        self.slots: dict[int, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(settings.HNS_CONNECTION_CALLS))
        self.tokens: dict[tuple[Any, ...], _Tokens] = defaultdict(_Tokens)

    async def close(self) -> None:
        pass


_shared = loop.Resource(_Shared)


class Remote:
    """Made anywhere, and used on the event loop. `secrets` are a tool's own, to hide along with the connection's."""

    def __init__(self, connection: Connection, secrets: Iterable[str] = ()) -> None:
        self.connection = connection
        self.name = connection.name
        self.allowed = connection.allowed_networks()
        self._secret = connection.secrets.get("secret", "")
        self._hidden = [*connection.secrets.values(), *secrets]
        if connection.auth == Connection.Auth.BASIC:
            self._hidden.append(_basic(connection.username, self._secret))
        elif connection.auth == Connection.Auth.OAUTH:
            self._hidden.append(_basic(quote_plus(connection.username), quote_plus(self._secret)))

    def new_redactor(self) -> Redactor:
        return Redactor(self._hidden, self._tokens.obtained)

    @property
    def _tokens(self) -> _Tokens:
        c = self.connection
        return _shared.get().tokens[c.pk, c.url, c.auth, c.token_url, c.username, c.scope, self._secret]

    @asynccontextmanager
    async def turn(self, seconds: float) -> AsyncIterator[tuple[dict[str, str], float]]:
        """Wait for one of the connection's slots. Gives the credentials' headers, and the seconds that are left."""
        deadline = time.monotonic() + seconds
        slots = _shared.get().slots[self.connection.pk]
        try:
            async with asyncio.timeout(seconds):
                await slots.acquire()
        except TimeoutError:
            reason = note("%(service)s is busy with other calls (HNS_CONNECTION_CALLS).", service=self.name)
            raise not_sent(reason) from None
        try:
            yield await self._credentials(deadline), deadline - time.monotonic()
        finally:
            slots.release()

    async def send(self, request: httpx2.Request, *, seconds: float, max_bytes: int, read_only: bool) -> outbound.Reply:
        """The reply if it is a success, and otherwise CallFailed."""
        async with self.turn(seconds) as (credentials, left):
            if credentials and outbound.origin(request.url) != outbound.origin(self.connection.url):
                raise not_sent(note("The address is outside the connection."), is_transient=False)
            request.headers.update(credentials)
            try:
                reply = await outbound.send(request, seconds=left, max_bytes=max_bytes, allowed=self.allowed)
            except outbound.Failure as failure:
                raise self.explain(failure, seconds=seconds, read_only=read_only) from None
        wants_pages = self.connection.kind == Connection.Kind.READER
        problem = await off_loop(partial(why_not_signed_in, request.url, reply, wants_pages=wants_pages))
        if problem or reply.status == 401:
            self.forget_token()
        if problem and 400 <= reply.status < 500 and not reply.was_redirected:
            raise Declined(self.about(problem))
        if problem:
            raise unanswered(self.about(problem), read_only=read_only, is_transient=False)
        if not reply.is_success:
            error = await off_loop(replies.failure_of, reply, self.name, self.new_redactor(), read_only)
            error.status = reply.status
            raise error
        return reply

    async def get(self, path: str, **query: str | int) -> Any:
        """For HNS's own questions to the service."""
        request = httpx2.Request("GET", requests.join(self.connection.url, path), params=query)
        reply = await self.send(request, seconds=SECONDS, max_bytes=settings.HNS_MAX_REPLY_MB * MB, read_only=True)
        try:
            return await off_loop(replies.read, reply, self.new_redactor())
        except replies.Unusable as error:
            raise unanswered(self.about(error.reason), read_only=True) from None

    def about(self, problem: Note) -> Note:
        return note("%(service)s: %(problem)s", service=self.name, problem=problem)

    def explain(self, failure: outbound.Failure, *, seconds: float, read_only: bool) -> CallFailed:
        reason = self.about(failure.reason)
        if isinstance(failure, outbound.TimedOut):
            reason = note("%(service)s did not answer within %(seconds)s s.", service=self.name, seconds=seconds)
        is_transient = isinstance(failure, outbound.TimedOut | outbound.Unreachable)
        if failure.may_have_arrived:
            return unanswered(reason, read_only=read_only, is_transient=is_transient)
        return not_sent(reason, is_transient=is_transient)

    def forget_token(self) -> None:
        self._tokens.good_until = 0

    async def _credentials(self, deadline: float) -> dict[str, str]:
        match self.connection.auth:
            case Connection.Auth.HEADER:
                return {self.connection.header: self._secret}
            case Connection.Auth.BEARER:
                return {"Authorization": f"Bearer {self._secret}"}
            case Connection.Auth.BASIC:
                return {"Authorization": f"Basic {_basic(self.connection.username, self._secret)}"}
            case Connection.Auth.OAUTH:
                return {"Authorization": f"Bearer {await self._token(deadline)}"}
        return {}

    async def _token(self, deadline: float) -> str:
        tokens = self._tokens
        try:
            async with asyncio.timeout(deadline - time.monotonic()), tokens.lock:
                if tokens.good_until < time.monotonic():
                    token, lifetime = await self._obtain_token()
                    tokens.obtained.append(token)
                    tokens.good_until = time.monotonic() + lifetime * 0.9
                return tokens.obtained[-1]
        except TimeoutError:
            raise not_sent(self._no_token(note("No full reply came within the time limit."))) from None
        except outbound.Failure as failure:
            raise not_sent(self._no_token(failure.reason)) from None

    async def _obtain_token(self) -> tuple[str, float]:
        client, scope = self.connection.username, self.connection.scope
        grant = {"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})
        basic = {"Authorization": f"Basic {_basic(quote_plus(client), quote_plus(self._secret))}"}
        # The standard has every server take the first way; some take only the second.
        for headers, form in ((basic, grant), ({}, grant | {"client_id": client, "client_secret": self._secret})):
            request = httpx2.Request("POST", self.connection.token_url, headers=headers, data=form)
            reply = await outbound.send(request, seconds=SECONDS, max_bytes=TOKEN_BYTES, allowed=self.allowed)
            if reply.status not in (400, 401):
                break
        if not reply.is_success:
            problem = note("The token address answered HTTP %(status)s.", status=reply.status)
            log = await off_loop(replies.excerpt, reply.content.decode(errors="replace"), self.new_redactor())
            raise not_sent(self._no_token(problem), log=log, is_transient=reply.status >= 500)
        try:
            answer = json.loads(reply.content)
            token = answer["access_token"]
            if token and token.isascii() and token.isprintable():
                return token, float(answer.get("expires_in") or TOKEN_SECONDS)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        raise not_sent(self._no_token(note("The reply holds no token.")), is_transient=False)

    def _no_token(self, problem: Note) -> Note:
        return note("No access token could be had for %(service)s. %(problem)s", service=self.name, problem=problem)


def _basic(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()

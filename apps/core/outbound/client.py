import asyncio
import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

import httpx2

from apps.core.notes import note
from apps.core.outbound.addresses import Network
from apps.core.outbound.failures import Blocked, Failure, TimedOut, Unreachable
from apps.core.outbound.transport import GuardedTransport

MAX_REDIRECTS = 5
HEADERS = {"User-Agent": "HNS", "Accept": "application/json, */*;q=0.5", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Reply:
    status: int
    url: httpx2.URL = field(repr=False)
    headers: httpx2.Headers = field(repr=False)
    content: bytes = field(repr=False)
    # If so, the status is that of another page, and says nothing of what the request did.
    was_redirected: bool = False

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


def is_base_address(written: str) -> bool:
    """Whether it is a web address that paths can be added to, with no password in it."""
    try:
        url = httpx2.URL(written)
        is_sound = url.scheme in ("http", "https") and url.host and not url.userinfo and 0 < (url.port or 80) < 2**16
    except (httpx2.InvalidURL, ValueError):
        return False
    return bool(is_sound) and not re.search(r"[?#\s]", written)


def origin(url: httpx2.URL | str) -> tuple[str, str, int | None]:
    url = httpx2.URL(url)
    return url.scheme, url.host, url.port


async def send(request: httpx2.Request, *, seconds: float, max_bytes: int, allowed: Sequence[Network] = ()) -> Reply:
    """The reply, whatever its status, or a Failure. `seconds` bounds everything, redirects included."""
    transport = GuardedTransport(allowed=allowed, max_bytes=max_bytes)
    try:
        async with aclosing(transport), asyncio.timeout(seconds):
            return await _follow(request, transport)
    except TimeoutError:
        failure: Failure = TimedOut(note("No full reply came within the time limit."))
    except Failure as error:
        failure = error
    failure.may_have_arrived = transport.requests_sent > 0
    raise failure from None


async def _follow(request: httpx2.Request, transport: GuardedTransport) -> Reply:
    for redirects in range(MAX_REDIRECTS + 1):
        for name, value in HEADERS.items():
            request.headers.setdefault(name, value)
        async with aclosing(await transport.handle_async_request(request)) as response:
            # Only "see other" says that a change was made. Other redirects would repeat it, or drop it unnoticed.
            if not response.has_redirect_location or (request.method != "GET" and response.status_code != 303):
                return Reply(response.status_code, request.url, response.headers, await response.aread(), redirects > 0)
        request = _redirected(request, response.headers["location"])
    raise Unreachable(note("The server redirects more than %(limit)s times.", limit=MAX_REDIRECTS))


def _redirected(request: httpx2.Request, location: str) -> httpx2.Request:
    try:
        url = request.url.join(location)
        # Any header may be a credential, so another origin gets none of them.
        headers = request.headers.raw if origin(url) == origin(request.url) else []
        kept = [(name, value) for name, value in headers if not name.lower().startswith(b"content-")]
        return httpx2.Request("GET", url, headers=kept)
    except (httpx2.InvalidURL, ValueError):
        raise Blocked(note("The server redirects to something that is not an address.")) from None

"""The web pages that may speak to HNS as an MCP client."""

from collections.abc import Awaitable, Callable

from django.conf import settings
from starlette.middleware.cors import CORSMiddleware

from apps.core.asgi import Receive, Scope, Send, header

Application = Callable[[Scope, Receive, Send], Awaitable[None]]

# What a client reaches beside `/mcp`. None of these reads a cookie.
OAUTH_PATHS = ("/.well-known/", "/oauth/register", "/oauth/token", "/oauth/revoke")


def is_allowed(scope: Scope) -> bool:
    origin = header(scope, b"origin")
    if not origin or origin in settings.HNS_MCP_ORIGINS:
        return True
    return origin in (settings.HNS_PUBLIC_URL, f"{scope['scheme']}://{header(scope, b'host')}")


def open_to_them(application: Application) -> Application:
    """A browser lets a page of another origin read an answer only if the answer says so."""
    return CORSMiddleware(
        application,
        allow_origins=settings.HNS_MCP_ORIGINS,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate", "Retry-After"],
    )

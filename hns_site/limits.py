"""Django spools a whole request to disk before any view runs, so the bound on its size has to come before Django."""

from collections.abc import Awaitable, Callable

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.http import parse_cookie
from django.utils.translation import gettext as _

from apps.accounts import bearer
from apps.console.forms.sending import path_in, signing_in_again
from apps.core import loop
from apps.core.asgi import Message, Receive, Scope, Send, header, send_json
from apps.core.snapshots import current_revision
from apps.sandbox.config import MB

# No form that comes before the sign-in is larger.
STRANGERS_BYTES = MB


async def within_body_limit(
    application: Callable[[Scope, Receive, Send], Awaitable[None]], scope: Scope, receive: Receive, send: Send
) -> None:
    limits = settings.HNS_SANDBOX.limits
    # The margin lets a file just past its own limit reach the service, which logs the refusal.
    allowed = (max(limits.max_file_mb, limits.max_package_mb) + 5) * MB
    declared, received = header(scope, b"content-length"), 0
    is_stranger: bool | None = None

    async def is_too_much(size: int) -> bool:
        nonlocal is_stranger
        if size > STRANGERS_BYTES and is_stranger is None:
            is_stranger = not await _is_known(scope)
        return bool(is_stranger) or size > allowed

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        return {"type": "http.disconnect"} if await is_too_much(received) else message

    if declared.isdecimal() and await is_too_much(int(declared)):
        received = int(declared)
    else:
        await application(scope, counted, send)
    is_a_page = not scope["path"].startswith("/api/")
    if is_stranger and is_a_page and (page := path_in(header(scope, b"referer"))):
        await send_json(send, 303, {}, {"location": signing_in_again(page)})
    elif is_stranger:
        await send_json(
            send, 401, {"message": _("Sign in, or send a key, and try again.")}, {"www-authenticate": "Bearer"}
        )
    elif received > allowed:
        message = _(
            "Too large: a file may have %(file)s MB (HNS_MAX_FILE_MB), a package %(package)s MB (HNS_MAX_PACKAGE_MB)."
        )
        await send_json(
            send, 413, {"message": message % {"file": limits.max_file_mb, "package": limits.max_package_mb}}
        )


async def _is_known(scope: Scope) -> bool:
    if await bearer.authenticate(header(scope, b"authorization"), await current_revision()):
        return True
    session = parse_cookie(header(scope, b"cookie")).get(settings.SESSION_COOKIE_NAME)
    return session is not None and await loop.in_thread(SessionStore(session).has_key, SESSION_KEY)

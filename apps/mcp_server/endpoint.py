"""Who may speak to `/mcp` and `/mcp/<pipeline>`. The protocol itself is in `shortcut` and `protocol`."""

from functools import lru_cache
from importlib import import_module
from urllib.parse import quote

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from apps.accounts import bearer
from apps.core.actors import Actor
from apps.core.asgi import Receive, Scope, Send, header, read_body, send_json
from apps.core.errors import Forbidden
from apps.core.snapshots import Revisions, current_revisions
from apps.mcp_server import origins
from apps.mcp_server.addresses import Address, PipelineAddress
from apps.mcp_server.common import CommonAddress
from apps.oauth import tokens
from apps.pipelines.models import Door, Pipeline
from apps.pipelines.snapshot import get_snapshot
from apps.pipelines.sources import CallContext

PATH = "/mcp"
SMALL_BODY_BYTES = 65_536
USER_HEADER = bearer.USER_HEADER.lower().encode()


def serves(path: str) -> bool:
    return path == PATH or path.startswith(f"{PATH}/")


async def endpoint(scope: Scope, receive: Receive, send: Send) -> None:
    # A web page must not reach this server through a name that it controls, nor from another origin.
    if not _is_own_name(header(scope, b"host")):
        return await send_json(send, 421, {"message": "This host name is not the server's. Set HNS_PUBLIC_URL."})
    if not origins.is_allowed(scope):
        return await send_json(send, 403, {"message": "This origin is not allowed: see HNS_MCP_ORIGINS."})

    # Rights are read once the body is whole, or a client could keep them by holding it back.
    # They are also read before a large body, which strangers must not make this process hold.
    if not _has_small_body(scope) and not await _admit(scope, send):
        return None
    if (body := await read_body(receive, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)) is None:
        limit = settings.HNS_SANDBOX.limits.max_arguments_mb
        return await send_json(send, 413, {"message": f"Arguments may have {limit} MB (HNS_MAX_ARGUMENTS_MB)."})
    if not (address := await _admit(scope, send)):
        return None

    from apps.mcp_server import shortcut  # see `preload`

    if call := shortcut.recognise(scope, body):
        return await shortcut.answer(call, address, send)

    from apps.mcp_server.protocol import Exchange

    return await Exchange(address, await address.offer()).answer(scope, body, receive, send)


def preload() -> None:
    """MCP's types and SDK take a second to import: the server does it in a thread, once it has started."""
    for name in ("shortcut", "protocol"):
        import_module(f"apps.mcp_server.{name}")


def _has_small_body(scope: Scope) -> bool:
    length = header(scope, b"content-length")
    return length.isdecimal() and int(length) <= SMALL_BODY_BYTES


async def _admit(scope: Scope, send: Send) -> Address | None:
    """None once a refusal has been sent."""
    revisions = await current_revisions()
    slug = scope["path"].removeprefix(PATH).strip("/")
    address: Address
    try:
        if (actor := await _authenticate(scope, slug, revisions)) is None:
            await _challenge(scope, slug, send)
            return None
        context = CallContext(actor, Door.MCP)
        if slug:
            address = PipelineAddress(await get_snapshot(slug, actor, revisions.main), context)
        else:
            address = CommonAddress(context, revisions.main)
    except Forbidden as refusal:
        await send_json(send, 403, {"message": str(refusal)})
    except Pipeline.DoesNotExist:
        await send_json(send, 404, {"message": "There is no such pipeline, or you are not in its teams."})
    else:
        if scope["method"] == "POST":
            return address
        await send_json(send, 405, {"message": "This server is stateless: use POST."}, {"allow": "POST"})
    return None


@lru_cache(64)
def _is_own_name(host: str) -> bool:
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


async def _authenticate(scope: Scope, slug: str, revisions: Revisions) -> Actor | None:
    authorization = header(scope, b"authorization")
    # Joined as Django does, so that a header sent twice names nobody, and an empty one is told from none.
    names = [value.decode("latin-1") for name, value in scope["headers"] if name == USER_HEADER]
    named = ",".join(names) if names else None
    return await bearer.authenticate(authorization, revisions.main, named) or await tokens.authenticate(
        authorization, revisions, slug, named
    )


async def _challenge(scope: Scope, slug: str, send: Send) -> None:
    """Tell the client where OAuth starts. The answer is the same whether or not the pipeline exists."""
    metadata = f"{settings.HNS_PUBLIC_URL}/.well-known/oauth-protected-resource{PATH}/{quote(slug)}".removesuffix("/")
    error = 'error="invalid_token", ' if header(scope, b"authorization") else ""
    message = "Connect with OAuth, or send a key that is neither revoked nor expired, as Authorization: Bearer <key>."
    await send_json(
        send, 401, {"message": message}, {"www-authenticate": f'Bearer {error}resource_metadata="{metadata}"'}
    )

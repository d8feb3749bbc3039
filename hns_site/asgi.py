"""The web process: the MCP endpoint and the health check, beside Django."""

import asyncio
import os
import warnings
from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hns_site.settings")
django_application: Any = get_asgi_application()

from apps.core import loop  # noqa: E402 (models need Django to be set up)
from apps.core.asgi import Receive, Scope, Send, header  # noqa: E402
from apps.mcp_server import endpoint as mcp  # noqa: E402
from apps.mcp_server import origins  # noqa: E402
from apps.sandbox import template  # noqa: E402
from hns_site.health import healthz  # noqa: E402
from hns_site.limits import within_body_limit  # noqa: E402

# Static files and downloads are plain files, which Django reads in a thread; it warns about each.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        return await _lifespan(receive, send)
    if scope["path"] == "/healthz":
        return await healthz(send)
    # Behind a proxy that ends TLS, the public address tells the scheme: no forwarded header has to be trusted.
    if f"https://{header(scope, b'host').lower()}" == settings.HNS_PUBLIC_URL:
        scope["scheme"] = "https"
    is_mcp = mcp.serves(scope["path"])
    answer = mcp.endpoint if is_mcp else _django
    if header(scope, b"origin") and (is_mcp or scope["path"].startswith(origins.OAUTH_PATHS)):
        return await origins.open_to_them(answer)(scope, receive, send)
    return await answer(scope, receive, send)


async def _django(scope: Scope, receive: Receive, send: Send) -> None:
    await within_body_limit(django_application, scope, receive, send)


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    loop.adopt()
    template.start_early()
    preload = asyncio.create_task(asyncio.to_thread(mcp.preload))
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await preload
    await loop.close()
    await send({"type": "lifespan.shutdown.complete"})

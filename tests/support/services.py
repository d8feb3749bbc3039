"""Other systems, on loopback: a scriptable HTTP service, a webhook receiver, and an MCP server on the official SDK."""

import asyncio
import base64
import hmac
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network
from urllib.parse import parse_qs, urlsplit

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from apps.connectors.services.connections import declare_connection
from apps.connectors.services.tools import add_tool
from apps.core.actors import SYSTEM
from tests.support.site import eventually

LOOPBACK = "127.0.0.1"
SIGNING_SECRET = "shared-with-the-receiver"


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    @property
    def json(self):
        return json.loads(self.body)

    def is_signed_with(self, secret=SIGNING_SECRET):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode() + self.body
        expected = base64.b64encode(hmac.digest(secret.encode(), signed, "sha256")).decode()
        return self.headers["webhook-signature"] == f"v1,{expected}"


@dataclass
class Answer:
    """`body` is sent as it is if it is bytes, piece by piece if it is a generator, and otherwise as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = object()


class Service:
    """`answers` has, by path or under "*", a JSON value, an Answer, HANG_UP, or a function from request to one."""

    def __init__(self, host=LOOPBACK, tls=None):
        self.answers = {}
        self.received = []
        self.released = threading.Event()
        self._server = _Server((host, 0), _Handler)
        self._server.service = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def stop(self):
        """Refuse connections from now on. The port stays taken, so that nobody else's server answers in its place."""
        self.__exit__()
        self._server.socket = _bound(self._server.server_address[0], self.port)

    def stall(self, request):
        """An answer that comes only once `released` is set."""
        self.released.wait(60)
        return {"late": True}

    @property
    def last(self):
        return self.received[-1]


class WebhookReceiver(Service):
    def __init__(self):
        super().__init__()
        self.answers["*"] = {"received": True}

    @property
    def arguments(self):
        return [request.json["arguments"] for request in self.received]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        # The stock method looks the address up by name.
        self.socket.close()
        self.socket = _bound(*self.server_address)
        self.server_port = self.socket.getsockname()[1]


def _bound(host, port):
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    bound.bind((host, port))
    return bound


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        service = self.server.service
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        service.received.append(request := Received(self.command, self.path, self.headers, body))
        answer = service.answers.get(request.path, service.answers.get("*", Answer({"error": "no such page"}, 404)))
        answer = answer(request) if callable(answer) else answer
        if answer is not HANG_UP:
            with suppress(OSError):  # the caller has given up
                self.write(answer if isinstance(answer, Answer) else Answer(answer))

    def write(self, answer):
        body, headers = answer.body, answer.headers
        if not isinstance(body, bytes) and not hasattr(body, "__next__"):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
        self.send_response(answer.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [body] if isinstance(body, bytes) else body:
            self.wfile.write(piece)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *details):
        pass


def connect(settings, pipeline, url, name="crm", **values):
    """A connection to a service on loopback, granted to the pipeline."""
    settings.HNS_ALLOWED_NETWORKS = [ip_network(LOOPBACK)]
    values = {"networks": LOOPBACK, "signing_secret": SIGNING_SECRET, "pipelines": [pipeline], **values}
    return declare_connection(actor=SYSTEM, name=name, url=url, **values)


def add_webhook(settings, pipeline, receiver, name="notify", parameters=({"name": "text"},), **values):
    """A webhook tool that posts to the receiver, with a connection of its own."""
    values = {"description": "Tell the team.", "path": f"/{name}", "parameters": parameters, **values}
    connection = connect(settings, pipeline, receiver.url, name)
    return add_tool(actor=SYSTEM, pipeline=pipeline, kind="webhook", name=name, connection=connection, **values)


class Desk:
    """A help desk's MCP server, for those who have `token` in X-Token. `calls` names the tools that ran."""

    token = "desk-token-5678"

    def __init__(self):
        self.calls = []
        self.is_broken = False
        # If so, it speaks only the revisions of 2025, with their handshake and their sessions.
        self.is_older = False
        self.server = MCPServer("desk")
        self._add_tools()
        self._inner = self.server.streamable_http_app()
        self._listener = socket.create_server((LOOPBACK, 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # as in `site.web_server`
        self.url = f"http://{LOOPBACK}:{self._listener.getsockname()[1]}/mcp"

    def _add_tools(self):
        @self.server.tool(annotations=ToolAnnotations(read_only_hint=True))
        def find_ticket(number: int, tenant: str = "any") -> dict:
            """Read a ticket."""
            self.calls.append("find_ticket")
            if number == 404:
                raise ToolError(f"No such ticket for {tenant}.")
            return {"number": number, "tenant": tenant}

        @self.server.tool(name="Close.Ticket")
        async def close_ticket(seconds: int = 0, size: int = 2) -> str:
            """Close a ticket."""
            self.calls.append("close_ticket")
            await asyncio.sleep(seconds)
            return "x" * size

    def redefine(self, function, name="find_ticket"):
        self.server.remove_tool(name)
        self.server.add_tool(function, name=name)

    async def _application(self, scope, receive, send):
        if scope["type"] == "http" and (status := self._refusal(dict(scope["headers"]))):
            await send({"type": "http.response.start", "status": status, "headers": []})
            await send({"type": "http.response.body", "body": b""})
        else:
            await self._inner(scope, receive, send)

    def _refusal(self, headers):
        if self.is_broken:
            return 503
        if headers.get(b"x-token") != self.token.encode():
            return 401
        return 400 if self.is_older and headers.get(b"mcp-protocol-version", b"").startswith(b"2026") else None

    def __enter__(self):
        options = {"interface": "asgi3", "ws": "none", "log_config": None, "timeout_graceful_shutdown": 0.1}
        self._web = uvicorn.Server(uvicorn.Config(self._application, access_log=False, **options))
        self._thread = threading.Thread(target=lambda: asyncio.run(self._web.serve([self._listener])), daemon=True)
        self._thread.start()
        eventually(lambda: self._web.started)
        return self

    def __exit__(self, *details):
        self._web.should_exit = True
        self._thread.join(10)

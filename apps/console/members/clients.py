"""The assistants that people connect. Each has its steps in templates/members/clients/<slug>.html."""

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from apps.accounts.bearer import USER_HEADER
from apps.pipelines.models import Pipeline, common_mcp_url


class Server(NamedTuple):
    """HNS, as an assistant is told of it."""

    name: str
    url: str

    @classmethod
    def of(cls, pipeline: Pipeline | None) -> Self:
        return cls(f"hns-{pipeline.slug}", pipeline.mcp_url) if pipeline else cls("hns", common_mcp_url())


@dataclass(frozen=True)
class Client:
    slug: str
    name: StrOrPromise
    # It calls from its maker's servers, and not from the user's network.
    is_hosted: bool = False
    # What there is to paste, given the server and the key.
    configuration: Callable[[Server, str], str] = lambda server, key: ""


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)


def _claude_code(server: Server, key: str) -> str:
    return shlex.join(["claude", "mcp", "add", "--transport", "http", server.name, server.url])


def _vscode(server: Server, key: str) -> str:
    return _json({"servers": {server.name: {"type": "http", "url": server.url}}})


def _cursor(server: Server, key: str) -> str:
    return _json({"mcpServers": {server.name: {"url": server.url}}})


def _librechat(server: Server, key: str) -> str:
    # A slug and an address need no quoting in YAML.
    return f"""mcpServers:
  {server.name}:
    type: streamable-http
    url: {server.url}
    requiresOAuth: false
    startup: false
    headers:
      Authorization: "Bearer ${{HNS_SERVICE_KEY}}"
      {USER_HEADER}: "{{{{LIBRECHAT_USER_EMAIL}}}}"
"""


CLIENTS = [
    Client("claude", "Claude", is_hosted=True),
    Client("chatgpt", "ChatGPT", is_hosted=True),
    Client("copilot-studio", "Copilot Studio", is_hosted=True),
    Client("claude-code", "Claude Code", configuration=_claude_code),
    Client("vscode", "VS Code", configuration=_vscode),
    Client("cursor", "Cursor", configuration=_cursor),
    Client("open-webui", "Open WebUI", configuration=lambda server, key: _json({USER_HEADER: "{{USER_EMAIL}}"})),
    Client("librechat", "LibreChat", configuration=_librechat),
    Client("n8n", "n8n"),
    Client("other", _("Another application"), configuration=lambda server, key: f"Authorization: Bearer {key}"),
]

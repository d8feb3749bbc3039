"""Where a provider is and how it is signed in to. Every request to one leaves through `Endpoint.send`."""

from dataclasses import dataclass, field
from ipaddress import ip_network
from typing import Self

import httpx2

from apps.core import outbound
from apps.llm.models import Provider

Kind = Provider.Kind

ADDRESSES: dict[str, str] = {
    Kind.OPENROUTER: "https://openrouter.ai/api/v1",
    Kind.OPENAI: "https://api.openai.com/v1",
    Kind.ANTHROPIC: "https://api.anthropic.com",
    Kind.GEMINI: "https://generativelanguage.googleapis.com",
}
KEY_HEADERS: dict[str, str] = {Kind.ANTHROPIC: "X-Api-Key", Kind.GEMINI: "X-Goog-Api-Key"}
MAX_REPLY_BYTES = 32 * 2**20
# Only an administrator gives the address, and a model on the same machine is the usual way to keep data at home.
ANY_NETWORK = [ip_network("0.0.0.0/0"), ip_network("::/0")]


@dataclass(frozen=True)
class Endpoint:
    kind: str
    url: str
    key: str = field(repr=False)

    @classmethod
    def of(cls, provider: Provider) -> Self:
        return cls(provider.kind, provider.base_url or ADDRESSES[provider.kind], provider.api_key)

    @property
    def is_official(self) -> bool:
        """Whether this is the service of the kind's own maker, or one of its regions, such as eu.api.openai.com."""
        own, official = httpx2.URL(self.url), httpx2.URL(ADDRESSES[self.kind])
        return own.port == official.port and f".{own.host}".endswith(f".{official.host}")

    async def send(self, request: httpx2.Request, *, seconds: float) -> outbound.Reply:
        """Raises outbound.Failure."""
        if self.key and outbound.origin(request.url) == outbound.origin(self.url):
            header = KEY_HEADERS.get(self.kind)
            request.headers[header or "Authorization"] = self.key if header else f"Bearer {self.key}"
        return await outbound.send(request, seconds=seconds, max_bytes=MAX_REPLY_BYTES, allowed=ANY_NETWORK)

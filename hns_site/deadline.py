"""A deadline for a request to arrive, which uvicorn lacks. An ASGI application never sees slow headers."""

import asyncio

from django.conf import settings
from pydantic_core import to_json
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

# A large file on a poor line is no fault: this many bytes give a second back.
BYTES_A_SECOND = 4096
TICK_SECONDS = 1.0


class DeadlineProtocol(HttpToolsProtocol):
    """Each connection is looked at once a second, so that a request pays for no timer of its own."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._received, self._waited = 0, 0.0
        self._last_seen: RequestResponseCycle | None = None
        self._timer = self.loop.call_later(TICK_SECONDS, self._tick)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def _tick(self) -> None:
        if self.cycle is self._last_seen and self._waits_for_client():
            self._waited = max(0, self._waited + TICK_SECONDS - self._received / BYTES_A_SECOND)
        else:
            self._waited = 0
        self._received, self._last_seen = 0, self.cycle
        if self._waited < settings.HNS_REQUEST_SECONDS:
            self._timer = self.loop.call_later(TICK_SECONDS, self._tick)
        elif not self.transport.is_closing():
            if not (self.cycle and self.cycle.response_started and self.cycle.more_body):
                self.transport.write(_too_slow())
            self.transport.close()

    def _waits_for_client(self) -> bool:
        """The time that HNS takes, to read a request or to answer it, is not held against the client."""
        is_answering = self.cycle and not self.cycle.more_body and not self.cycle.response_complete
        return not (is_answering or self.flow.read_paused)


def _too_slow() -> bytes:
    seconds = settings.HNS_REQUEST_SECONDS
    body = to_json({"message": f"The request did not arrive within {seconds} s (HNS_REQUEST_SECONDS)."})
    head = "HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-type: application/json\r\n"
    return f"{head}content-length: {len(body)}\r\n\r\n".encode() + body

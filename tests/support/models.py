"""A model provider on loopback. It speaks OpenAI's chat protocol, and knows only what it is sent.

Import the `llm` fixture: it declares the server as the provider `local`, and `llm.add_agent(pipeline)` makes an agent
on it. Unless scripted, the model asks `price` about the reference in the message, then tells the result and notices.

    llm.script(calls("references"), says("Three."))     # the next replies, in order
    llm.script(lambda request: says(request.results[0]["result"]["total"]))
    llm.behave = lambda request: ...                    # every reply after those
    llm.requests[0].instructions, .message, .tools, .results, .body
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

KEY = "sk-loopback-0123456789abcdef"
MODEL = "acme/stand-in"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


@dataclass
class Request:
    body: dict
    authorization: str

    @property
    def instructions(self):
        return "\n".join(_text(each) for each in self.body["messages"] if each["role"] in ("system", "developer"))

    @property
    def message(self):
        """The user's last."""
        return [_text(each) for each in self.body["messages"] if each["role"] == "user"][-1]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        """What the tools have answered so far: result objects, and for an error {"error": message}."""
        return [_parsed(_text(each)) for each in self.body["messages"] if each["role"] == "tool"]

    @property
    def notices(self):
        listed = re.search(r"what concerns them:\n(.*)", self.instructions)
        return json.loads(listed[1]) if listed else []


@dataclass
class Reply:
    text: str | None = None
    tool_calls: list = field(default_factory=list)
    status: int = 200
    is_cut: bool = False

    def __add__(self, other):
        """Several calls in one reply."""
        return Reply(self.text, self.tool_calls + other.tool_calls)


def says(text):
    return Reply(text if isinstance(text, str) else json.dumps(text))


def calls(tool, /, **arguments):
    return Reply(tool_calls=[{"name": tool, "arguments": json.dumps(arguments)}])


def fails(status, message="Something broke."):
    return Reply(message, status=status)


def quote_prices(request):
    reference = re.search(r"\b[A-Z]\d\b", request.message)
    if reference and "price" in request.tools and not request.results:
        return calls("price", sku=reference[0])
    found = [each.get("error") or f"It costs **{each['result']['total']}**." for each in request.results]
    return says(" ".join([*(found or ["Noted."]), *(f"I was told: {notice}" for notice in request.notices)]))


class ModelServer(ThreadingHTTPServer):
    """It needs no Django, which the soak lacks, until it is asked to write to this process's database."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.behave = quote_prices
        # What each reply says that it cost, as OpenRouter does. None says nothing.
        self.cost = None
        self.provider = None
        self._script = deque()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        self._script.extend(replies)

    def declare(self, name="local", kind="openai"):
        from apps.core.actors import SYSTEM
        from apps.llm.services import declare_provider

        self.provider = declare_provider(actor=SYSTEM, name=name, kind=kind, base_url=self.url, api_key=KEY)
        return self.provider

    def enter_price(self, per_million=1):
        """Without one, what its model costs is unknown."""
        from apps.core.actors import SYSTEM
        from apps.llm.services import enter_price

        prices = {"input_price": per_million, "output_price": per_million}
        return enter_price(actor=SYSTEM, provider=self.provider, model=MODEL, **prices)

    def add_agent(self, pipeline, name="Vendeur", **values):
        from apps.agents.services import create_agent
        from apps.core.actors import SYSTEM

        values = {
            "instructions": f"You are {name}.",
            "mode": "model",
            "provider": self.provider,
            "model": MODEL,
        } | values
        return create_agent(actor=SYSTEM, pipeline=pipeline, name=name, **values)

    def answer(self, request):
        self.requests.append(request)
        reply = self._script.popleft() if self._script else self.behave
        reply = reply(request) if callable(reply) else reply
        if reply.status != 200:
            return reply.status, {"error": {"message": reply.text, "code": reply.status}}
        message = {"role": "assistant", "content": reply.text}
        if reply.tool_calls:
            message["tool_calls"] = [{"id": uuid4().hex, "type": "function", "function": f} for f in reply.tool_calls]
        ending = "length" if reply.is_cut else "tool_calls" if reply.tool_calls else "stop"
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        usage |= {"total_tokens": sum(usage.values())} | ({} if self.cost is None else {"cost": self.cost})
        return 200, {
            "id": uuid4().hex,
            "object": "chat.completion",
            "created": 1_798_761_600,
            "model": request.body["model"],
            "provider": "Loopback",
            "choices": [{"index": 0, "message": message, "finish_reason": ending}],
            "usage": usage,
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, {"data": [{"id": "acme/listed"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(*self.server.answer(Request(body, self.headers.get("Authorization", ""))))

    def _send(self, status, answer):
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("X-Should-Retry", "false")  # the client library would wait, and ask twice more
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _parsed(text):
    try:
        return json.loads(text)
    except ValueError:
        return {"error": text}


@pytest.fixture
def llm(workers):
    with ModelServer() as server:
        server.declare()
        yield server

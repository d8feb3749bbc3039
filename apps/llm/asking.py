"""Questions to a provider that call no model, and cost nothing."""

import json
from typing import Any

import httpx2

from apps.core import loop, outbound
from apps.core.notes import Note, note
from apps.llm.endpoints import Endpoint, Kind

SECONDS = 30
# Where each kind lists its models, under which key, and the key of a model's id.
LISTS: dict[str, tuple[str, str, str]] = {
    Kind.OPENAI: ("/models", "data", "id"),
    Kind.ANTHROPIC: ("/v1/models", "data", "id"),
    Kind.GEMINI: ("/v1beta/models", "models", "name"),
}
NOT_THE_API = note("The answer is not that of this kind of provider. Check the kind and the address.")


class Unanswered(Exception):
    """The reason never quotes the reply: providers repeat the key that they refuse."""

    def __init__(self, reason: Note, status: int | None = None) -> None:
        super().__init__(reason)
        self.reason, self.status = reason, status


def ask(endpoint: Endpoint, url: httpx2.URL | str) -> dict[str, Any]:
    """The JSON object at `url`. It takes up to SECONDS: never do it inside a transaction."""
    headers = {"Anthropic-Version": "2023-06-01"} if endpoint.kind == Kind.ANTHROPIC else {}
    try:
        reply = loop.run(endpoint.send(httpx2.Request("GET", url, headers=headers), seconds=SECONDS))
    except outbound.Failure as failure:
        raise Unanswered(failure.reason) from None
    if not reply.is_success:
        raise Unanswered(_refusal(reply), reply.status)
    try:
        answer = json.loads(reply.content)
    except (ValueError, RecursionError):
        raise Unanswered(NOT_THE_API) from None
    if not isinstance(answer, dict):
        raise Unanswered(NOT_THE_API)
    if answer.get("error"):
        raise Unanswered(note("The provider answered with an error. Try again later."))
    return answer


def check_key(endpoint: Endpoint) -> None:
    # OpenRouter lists its models to anyone, so that would prove nothing about the key.
    key = ask(endpoint, f"{endpoint.url}/key").get("data")
    if not isinstance(key, dict):
        raise Unanswered(NOT_THE_API)
    if isinstance(left := key.get("limit_remaining"), int | float) and left <= 0:
        raise Unanswered(note("The key is known, but has spent its limit. Raise the limit at the provider."))


def list_models(endpoint: Endpoint) -> list[str]:
    path, list_key, id_key = LISTS[endpoint.kind]
    # With no model yet, Ollama's list is null.
    models = ask(endpoint, endpoint.url + path).get(list_key, "missing") or []
    if not isinstance(models, list):
        raise Unanswered(NOT_THE_API)
    names = [str(model.get(id_key, "")).removeprefix("models/")[:100] for model in models if isinstance(model, dict)]
    return [name for name in names if name and name.isprintable()]


def _refusal(reply: outbound.Reply) -> Note:
    # Gemini answers a wrong key with 400.
    if reply.status in (401, 403) or b"API_KEY_INVALID" in reply.content:
        return note("The provider refused the key. Enter a valid one.")
    if reply.status == 404:
        return note("The provider's API is not at this address. That of a compatible server usually ends with /v1.")
    if reply.status == 429:
        return note("The provider is getting too many requests. Try again later.")
    return note("The provider answered with the error %(status)s. Try again later.", status=reply.status)

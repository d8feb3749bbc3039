"""Reading what a service answered. All of it is work for a thread."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

import httpx2
from django.conf import settings

from apps.connectors import programs
from apps.connectors.errors import CallFailed, Declined, unanswered
from apps.connectors.redaction import Redactor
from apps.core.notes import Note, note
from apps.core.outbound import Reply
from apps.sandbox.config import MB

EXCERPT_LENGTH = 1000
SELECTOR_SECONDS = 5
# Plain text can pass for these: a token such as x+AGEAYgBj- would be rewritten.
LOOK_LIKE_ASCII = ("utf-7", "hz")


class Unusable(Exception):
    """The service answered, but not with something that can be handed on."""

    def __init__(self, reason: Note) -> None:
        super().__init__(reason)
        self.reason = reason


def media_type(reply: Reply) -> str:
    return reply.headers.get("content-type", "").partition(";")[0].strip().lower()


def decoded(reply: Reply) -> str:
    response = httpx2.Response(200, headers=reply.headers, content=reply.content, default_encoding=_guess_encoding)
    try:
        return response.text.removeprefix("\ufeff")
    except (ValueError, TypeError, AssertionError):  # what Python's codecs raise, given the wrong bytes
        raise Unusable(note("The reply is not written in the character set that it announces.")) from None


def _guess_encoding(content: bytes) -> str:
    import chardet

    guess = chardet.detect(content, max_bytes=len(content) or 1, exclude_encodings=LOOK_LIKE_ASCII)
    return guess["encoding"] or "utf-8"


def excerpt(text: str, redactor: Redactor) -> str:
    # Cut last: half a secret would not be recognised.
    words = " ".join(redactor.text(text).replace("\0", "").split(maxsplit=EXCERPT_LENGTH))
    return words[:EXCERPT_LENGTH].encode(errors="replace").decode() + ("…" if len(words) > EXCERPT_LENGTH else "")


def read(reply: Reply, redactor: Redactor) -> Any:
    """JSON as a value, other text as it is, and None for nothing; all without secrets."""
    if not (text := decoded(reply)).strip():
        return None
    if "\0" in text or media_type(reply).startswith(("image/", "audio/", "video/", "application/pdf")):
        raise Unusable(note("The reply is a file, not text or JSON."))
    return parsed(text, redactor, is_json=media_type(reply).endswith("json"))


def parsed(text: str, redactor: Redactor, *, is_json: bool = False) -> Any:
    """Text that is not said to be JSON is read as such only if it is an object or a list: 0012 and 1.10 stay text."""
    if is_json or text.lstrip().startswith(("{", "[")):
        try:
            return redactor.value(json.loads(text, parse_float=_number, parse_constant=str))
        except (ValueError, ArithmeticError, RecursionError):
            if is_json:
                raise Unusable(note("The reply is not valid JSON.")) from None
    return redactor.text(text)


def _number(written: str) -> float | str:
    """A number that a float would alter stays as it was written."""
    number = float(written)
    return number if Decimal(repr(number)) == Decimal(written) else written


def select(value: Any, selector: str, seconds: int) -> Any:
    if isinstance(value, str):
        raise Unusable(note("The reply is not JSON, so the tool’s selector cannot apply."))
    limit = settings.HNS_SANDBOX.limits.max_result_mb
    try:
        written = programs.run("selecting", content=json.dumps([selector, value, limit * MB]).encode(), seconds=seconds)
    except TimeoutError:
        raise Unusable(note("The tool’s selector takes more than %(limit)s s.", limit=seconds)) from None
    if written is None:
        raise Unusable(note("The tool’s selector does not fit the reply."))
    if not written:
        raise _too_large(limit)
    return json.loads(written)


def _too_large(limit: int) -> Unusable:
    return Unusable(note("The result is larger than %(limit)s MB (HNS_MAX_RESULT_MB).", limit=limit))


def bounded(value: Any) -> Any:
    limit = settings.HNS_SANDBOX.limits.max_result_mb
    try:
        written = json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace")
    except (ValueError, TypeError, RecursionError):
        raise Unusable(note("The reply is not valid JSON.")) from None
    if len(written) > limit * MB:
        raise _too_large(limit)
    return json.loads(written)


def failure_of(reply: Reply, service: str, redactor: Redactor, read_only: bool) -> CallFailed:
    """What a status other than 2xx means. The agent reads the service's words only when they may help it do better."""
    status, words = reply.status, ""
    with suppress(Unusable):
        words = excerpt(decoded(reply), redactor)
    log = f"HTTP {status}\n{words}".strip()
    if reply.was_redirected and not read_only:
        reason = note("%(service)s redirects to a page that fails (HTTP %(status)s).", service=service, status=status)
        return unanswered(reason, read_only=False, log=log, is_transient=False)
    if status in (401, 403):
        reason = note("%(service)s refused access (HTTP %(status)s).", service=service, status=status)
        return Declined(reason, log=log)
    if 400 <= status < 500:
        reason = note("%(service)s refused the request (HTTP %(status)s).", service=service, status=status)
        details = Note.verbatim(words) if words and media_type(reply) != "text/html" else None
        return Declined(Note.join([reason, details]), log=log, is_transient=status in (408, 425, 429))
    if status < 400:
        reason = note("%(service)s redirects elsewhere (HTTP %(status)s).", service=service, status=status)
    else:
        reason = note("%(service)s failed (HTTP %(status)s).", service=service, status=status)
    return unanswered(reason, read_only=read_only, log=log, is_transient=status >= 500)

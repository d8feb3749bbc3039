"""Taking secrets out of what a service sends back, however it has escaped or encoded them."""

import base64
import functools
import html.entities
import json
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

import regex

HIDDEN = "[secret]"
# A shorter secret could not be taken out of replies without mangling them.
MIN_SECRET_LENGTH = 4
# A shorter word or number turns up by chance inside others, as 2027 does in 12027.5 and in 2027-07-01.
DISTINCTIVE_LENGTH = 8

# The letter or digit before it may be the end of an escape, such as %3D or \n.
_STARTS = r"(?:(?<![^\W_]|\d[.,-])|(?<=%(?:25)?[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4}))"
_ENDS = r"(?![^\W_]|[.,-]\d)"
_JSON_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}


class Redactor:
    """For one call. Its work grows with the text: use it off the event loop.

    It reads the groups of secrets each time, since a token may be obtained after it is made.
    """

    def __init__(self, *groups: Collection[str]) -> None:
        self._groups = groups
        self.has_hidden = False

    def text(self, text: str) -> str:
        if not (secrets := frozenset().union(*self._groups) - {""}):
            return text
        pieces: list[str] = []
        end = 0
        # Secrets that overlap are hidden as one: hiding only the first would show the rest of the second.
        for match in _pattern(secrets).finditer(text, overlapped=True, concurrent=True):
            if match.start() >= end:
                pieces += (text[end : match.start()], HIDDEN)
            end = max(end, match.end())
        self.has_hidden |= bool(pieces)
        return "".join([*pieces, text[end:]])

    def value(self, value: Any) -> Any:
        """A JSON value, with its keys and its numbers."""
        written = json.dumps(value, ensure_ascii=False)
        return value if self.text(written) == written else self._walk(value)

    def _walk(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._walk(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._walk(each) for each in value]
        if isinstance(value, str):
            return self.text(value)
        return value if self.text(json.dumps(value)) == json.dumps(value) else HIDDEN


@functools.lru_cache(maxsize=256)
def _pattern(secrets: frozenset[str]) -> "regex.Pattern[str]":
    forms = sorted({form for secret in secrets for form in _forms(secret)}, key=len, reverse=True)
    return regex.compile("|".join(_expression(form, secrets) for form in forms), cache_pattern=False)


def _expression(form: str, secrets: frozenset[str]) -> str:
    spelled = "".join(map(_spellings, form))
    is_commonplace = form.isalnum() and len(form) < DISTINCTIVE_LENGTH and any(form in each for each in secrets)
    return f"{_STARTS}{spelled}{_ENDS}" if is_commonplace else spelled


def _forms(secret: str) -> Iterator[str]:
    # A header is sent without the spaces around it.
    if (bare := secret.strip()) and bare != secret:
        yield from _forms(bare)
    # Of "Bearer abc…", a service may quote the token alone.
    scheme, _, token = secret.partition(" ")
    if scheme.lower() in ("bearer", "basic", "token") and len(token) >= MIN_SECRET_LENGTH:
        yield from _forms(token)
    yield secret
    yield secret.encode().decode("latin-1")  # how most servers read a header
    for written in {secret, quote(secret, safe=""), quote_plus(secret), json.dumps(secret)[1:-1]}:
        yield from _base64_forms(written.encode())


def _base64_forms(secret: bytes) -> Iterator[str]:
    """In a longer text, a secret starts at any of three offsets, and its end characters depend on its neighbours."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret).decode()
        for offset, skipped in enumerate((0, 2, 3)):
            yield encode(bytes(offset) + secret).decode()[skipped : (offset + len(secret)) * 4 // 3]


def _spellings(character: str) -> str:
    """The character as it stands, or escaped for an address, JSON or HTML, even twice over."""
    if character.isascii() and character.isalnum():
        return character
    code, units = ord(character), character.encode("utf-16-be").hex(" ", 2).split()
    escaped = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        f"&(?:amp;)?#(?:0*{code}|x0*{code:x});",
    ]
    if name := html.entities.codepoint2name.get(code):
        escaped.append(f"&(?:amp;)?{name};")
    if character in _JSON_ESCAPES:
        escaped.append(rf"\\{{1,4}}{_JSON_ESCAPES[character]}")
    if character == " ":
        escaped.append(r"\+|%2b")
    slashes = r"(?:\\|%5[Cc]){0,7}" if character in "\"'/\\" else ""
    return f"(?:{slashes}(?:(?i:{'|'.join(escaped)})|{regex.escape(character)}))"

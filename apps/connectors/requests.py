"""Writing values into an HTTP request, where each stays a value."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlencode

import httpx2

from apps.connectors import styles
from apps.connectors.binding import Bound
from apps.connectors.errors import NotSent
from apps.connectors.parameters import PLACEHOLDER, Parameter, Place, Source
from apps.core.notes import note

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MAX_ADDRESS_LENGTH = 16_000
CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")


def join(base: str, path: str) -> str:
    return f"{base.rstrip('/')}/{path.lstrip('/')}" if path else base


def climbs(path: str) -> bool:
    """Whether a server, which may decode it more than once, could read it as going up or staying in place."""
    return any(segment.partition(";")[0] in (".", "..") for segment in re.split(r"[/\\]", unquote(unquote(path))))


def has_slash(value: str) -> bool:
    """Many servers decode %2F before they route, so that an escaped slash would still lead to another page."""
    return bool(re.search(r"[/\\]", unquote(value)))


def build(method: str, base: str, path: str, bound: Bound, *, content: bytes = b"", media: str = "") -> httpx2.Request:
    address = join(base, _path(path, bound))
    if query := urlencode(list(_pairs(bound, Place.QUERY)), quote_via=quote):
        address += f"?{query}"
    if len(address) > MAX_ADDRESS_LENGTH:
        raise NotSent(note("The values would make an address of over %(limit)s characters.", limit=MAX_ADDRESS_LENGTH))
    headers = httpx2.Headers({"Content-Type": media} if media else {}, encoding="utf-8")
    for parameter, value in bound:
        if parameter.place == Place.HEADER:
            if CONTROL.search(written := styles.joined(parameter, value)):
                raise NotSent(note("%(name)s cannot hold a line break or a control character.", name=parameter.name))
            headers[parameter.target] = written.strip()
    return httpx2.Request(method, address, headers=headers, content=content)


def json_body(bound: Bound) -> Any:
    body: Any = {}
    for parameter, value in bound:
        if parameter.place == Place.BODY:
            body = _placed(body, parameter.steps, value)
    return body


def encode_json(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def encode_form(bound: Bound) -> bytes:
    return urlencode(list(_pairs(bound, Place.BODY))).encode()


def _placed(container: Any, steps: Sequence[str], value: Any) -> Any:
    if not steps:
        return value
    if steps[0] == "*" and isinstance(value, list):
        return [_placed({}, steps[1:], item) for item in value]
    return {**container, steps[0]: _placed(container.get(steps[0], {}), steps[1:], value)}


def _path(template: str, bound: Bound) -> str:
    values = {p.target: _segment(p, styles.joined(p, value)) for p, value in bound if p.place == Place.PATH}
    path = PLACEHOLDER.sub(lambda match: values[match[1]], template)
    if climbs(path):
        raise NotSent(note("A value in the path cannot be . or .., nor contain ../"))
    return path


def _segment(parameter: Parameter, value: str) -> str:
    if not value or (has_slash(value) and not (parameter.allows_slash or parameter.source == Source.FIXED)):
        raise NotSent(note("%(name)s goes in the path, so it cannot be empty or hold a slash.", name=parameter.name))
    return quote(value, safe="")


def _pairs(bound: Bound, place: Place) -> Iterator[tuple[str, str]]:
    for parameter, value in bound:
        if parameter.place == place and (value is not None or parameter.takes_null):
            yield from styles.pairs(parameter, value)

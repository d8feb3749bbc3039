"""How a list or an object is written outside JSON: OpenAPI's styles.

Libraries for URI templates know neither the delimited styles nor deepObject, nor refuse an item that holds a separator.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from apps.connectors.errors import NotSent
from apps.connectors.parameters import Parameter, Style
from apps.connectors.values import as_text
from apps.core.notes import note

SEPARATORS: dict[str, str] = {Style.SPACES: " ", Style.PIPES: "|"}


def pairs(parameter: Parameter, value: Any) -> Iterator[tuple[str, str]]:
    """For a query string or a form."""
    if parameter.style == Style.DEEP_OBJECT:
        yield from _bracketed(parameter, parameter.target, value)
    elif isinstance(value, list) and not (parameter.comma_separated or parameter.style):
        # An empty list is sent too: left out, a filter would match everything.
        yield from ((parameter.target, as_text(item)) for item in value or [""])
    else:
        yield parameter.target, joined(parameter, value)


def joined(parameter: Parameter, value: Any) -> str:
    """As one text."""
    if parameter.style == Style.JSON:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, dict) and parameter.style == Style.ASSIGNMENTS:
        value = [separated(parameter, item, "=") for item in value.items()]
    elif isinstance(value, dict) and parameter.style:
        value = [part for item in value.items() for part in item]
    if isinstance(value, list):
        return separated(parameter, value, SEPARATORS.get(parameter.style, ","))
    return "" if value is None else as_text(value)


def separated(parameter: Parameter, items: Sequence[Any], separator: str = ",") -> str:
    written = [as_text(item) for item in items]
    if any(separator in item for item in written):
        raise _cannot_hold(parameter, separator)
    return separator.join(written)


def _bracketed(parameter: Parameter, name: str, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield name, "" if value is None else as_text(value)
    elif not value:
        yield name, ""
    else:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if bracket := next((each for each in "[]" if each in str(key)), None):
                raise _cannot_hold(parameter, bracket)
            yield from _bracketed(parameter, f"{name}[{key}]", inner)


def _cannot_hold(parameter: Parameter, separator: str) -> NotSent:
    if separator == ",":
        return NotSent(note("%(name)s is sent between commas, so its items cannot hold one.", name=parameter.name))
    return NotSent(
        note(
            "%(name)s is sent with “%(separator)s” between its items, so they cannot hold one.",
            name=parameter.name,
            separator=separator,
        )
    )

"""Translated text that remembers what it was made from, so that it can be kept as data and worded for each reader."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, Self

from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

_PLACEHOLDER = re.compile(r"%\((\w+)\)[sdg]|%%")
# A worker's wording is not trusted to stay short.
_MOST_PLACEHOLDERS = 50
_LONGEST = 20_000


class Wording(TypedDict):
    """`text` is a message of the catalogue, or else stands as it is."""

    text: str
    values: NotRequired[dict[str, "str | Wording"]]
    plural: NotRequired[str]
    count: NotRequired[int]
    is_capitalised: NotRequired[bool]


class Phrase(str):
    """Formatting it with `%` keeps its wording. Any other operation gives plain text."""

    wording: Wording

    @classmethod
    def of(cls, text: str, wording: Wording) -> Self:
        phrase = cls(text)
        phrase.wording = wording
        return phrase

    def __str__(self) -> str:
        return self

    def __mod__(self, values: Any) -> str:
        text = super().__mod__(values)
        if not isinstance(values, Mapping):
            return text
        used = (found for found in _PLACEHOLDER.finditer(self) if found[1])
        kept = {found[1]: wording_of(values[found[1]]) or found[0] % values for found in used}
        return Phrase.of(text, {**self.wording, "values": kept})


def wording_of(text: object) -> Wording | None:
    return text.wording if isinstance(text, Phrase) else None


def joined(separator: str, parts: Iterable[str]) -> str:
    values = {str(rank): part for rank, part in enumerate(parts)}
    pattern = separator.join(f"%({rank})s" for rank in values)
    return Phrase.of(pattern, {"text": pattern}) % values


def capitalised(text: str) -> str:
    wording = wording_of(text)
    capital = text[:1].upper() + text[1:]
    return Phrase.of(capital, {**wording, "is_capitalised": True}) if wording else capital


def worded(wording: Wording, translate: Callable[[Wording], str]) -> str:
    values = {
        name: value if isinstance(value, str) else worded(value, translate)
        for name, value in wording.get("values", {}).items()
    }
    text = translate(wording)
    if "values" in wording:
        text = _PLACEHOLDER.sub(lambda found: values.get(found[1], "%"), text, _MOST_PLACEHOLDERS)
    return (capitalised(text) if wording.get("is_capitalised") else text)[:_LONGEST]

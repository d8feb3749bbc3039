"""Sentences kept as data, so that each reader gets them in their own language."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from django.utils.translation import get_language, gettext

from apps.core.fields import JsonTextField
from hns import i18n
from hns.phrases import Wording, wording_of


@dataclass(frozen=True)
class Note:
    text: str
    values: Mapping[str, "Note | str | int"] = field(default_factory=dict)
    wording: Wording | None = None  # of a sentence of the SDK, which has its own catalogue

    def __str__(self) -> str:
        return in_active_language(self.wording) if self.wording else gettext(self.text) % self.values

    @classmethod
    def verbatim(cls, text: str) -> Self:
        """Words that are not ours, such as a script's message: shown as they are, unless the SDK wrote them."""
        return cls("%(text)s", {"text": text}, wording_of(text))

    @classmethod
    def join(cls, parts: Iterable["Note | None"], separator: str = " ") -> Self:
        values = {str(position): part for position, part in enumerate(parts) if part is not None}
        return cls(separator.join(f"%({position})s" for position in values), values)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        values = stored["values"].items()
        parts = {name: cls.from_json(v) if isinstance(v, dict) else v for name, v in values}
        return cls(stored["text"], parts, stored.get("wording"))

    def as_json(self) -> dict[str, Any]:
        values = {name: v.as_json() if isinstance(v, Note) else v for name, v in self.values.items()}
        return {"text": self.text, "values": values} | ({"wording": self.wording} if self.wording else {})


@dataclass(frozen=True)
class Verdict:
    """Whether another system answered as it should, and what to tell whoever asked."""

    ok: bool
    message: Note


def in_active_language(wording: Wording) -> str:
    return i18n.word(wording, get_language() or "en")


def note(text: str, /, **values: object) -> Note:
    """Mark `text` for translation, and keep it with the values of its placeholders."""
    return Note(text, {name: _kept(value) for name, value in values.items()})


def _kept(value: object) -> Note | str | int:
    if isinstance(value, Note | int):
        return value
    return Note.verbatim(str(value)) if wording_of(value) else str(value)


class NoteField(JsonTextField):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"editable": False, **kwargs})

    def to_python(self, value: Any) -> Note | None:
        stored = super().to_python(value)
        return Note.from_json(stored) if isinstance(stored, dict) else stored

    def get_prep_value(self, value: Any) -> str | None:
        return super().get_prep_value(value and value.as_json())

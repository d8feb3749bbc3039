"""The SDK's own message catalogue: Django's is out of reach in the sandbox and in the author's commands."""

import gettext as _gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from hns.phrases import Phrase, Wording, worded

_language = "en"
_spoken: ContextVar[str] = ContextVar("language", default="")


def activate(language: str) -> None:
    """Choose the language of every later message in this process."""
    global _language
    _language = language


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Choose the language of the messages inside the block: a package's, or that of the person at a form."""
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def language() -> str:
    return _spoken.get() or _language


@cache
def _catalogue(language: str) -> _gettext.NullTranslations:
    return _gettext.translation("hns", Path(__file__).parent / "locale", [language], fallback=True)


def gettext(message: str) -> str:
    return Phrase.of(_catalogue(language()).gettext(message), {"text": message})


def ngettext(singular: str, plural: str, count: int) -> str:
    wording: Wording = {"text": singular, "plural": plural, "count": count}
    return Phrase.of(_catalogue(language()).ngettext(singular, plural, count), wording)


def word(wording: Wording, language: str) -> str:
    """A phrase that was kept as data, in this language."""
    catalogue = _catalogue(language)

    def translate(part: Wording) -> str:
        if "plural" in part:
            return catalogue.ngettext(part["text"], part["plural"], part.get("count", 0))
        return part["text"] and catalogue.gettext(part["text"])

    return worded(wording, translate)

"""Text as people compare it."""

import re
import unicodedata
from functools import cache

# What Unicode does not decompose, though readers take it for the same letters.
_SPELLED_OUT = {"œ": "oe", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "’": "'", "‘": "'", "–": "-", "—": "-", "‐": "-"}
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


@cache
def _letters(character: str) -> str:
    is_mark = unicodedata.combining(character) or unicodedata.category(character) == "Cf"
    return "" if is_mark else _SPELLED_OUT.get(character, character)


def fold(text: str) -> str:
    """The text without case or accents: "Bœuf Haché" and "boeuf hache" fold alike."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKD", text).casefold()
    for character in set(_NOT_ASCII.findall(folded)):  # they are few, and `translate` would look at all the others
        if (letters := _letters(character)) != character:
            folded = folded.replace(character, letters)
    return folded


def squeeze(text: str) -> str:
    """A header or sheet name as it is compared: folded, without spaces, underscores or line breaks."""
    return "".join(fold(text).replace("_", " ").split())


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, width: int = 80) -> str:
    """One bounded line, to quote a user's value in a message."""
    line = one_line(text[: width * 4])
    return line if len(line) <= width else line[: width - 1] + "…"

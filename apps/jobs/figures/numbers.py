"""What a number may mean, as people write it in French and in English."""

import re
from decimal import Decimal
from enum import Enum

SPACE = "[ \u00a0\u202f\u2009]"
# Thousands come in threes, set apart by one sign. Decimals follow another.
NUMBER = rf"""(?:
    [1-9]\d{{0,2}} (?:(?:{SPACE}|['’])\d{{3}}(?!\d))+ (?:[.,]\d+)?
  | [1-9]\d{{0,2}} (?:,\d{{3}}(?!\d))+ (?:\.\d+)?
  | [1-9]\d{{0,2}} (?:\.\d{{3}}(?!\d))+ (?:,\d+)?
  | \d+ (?:[.,]\d+)?
  | (?<![\w.)\]]) \.\d+
)"""
EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
FRENCH_WORDS = re.compile(r"\b(?:le|la|les|est|de|du|des|pour|et|vous|une|par|soit)\b", re.IGNORECASE)
ENGLISH_WORDS = re.compile(r"\b(?:the|is|are|of|for|and|you|it|per|with|costs)\b", re.IGNORECASE)


class Language(Enum):
    FRENCH = "fr"
    ENGLISH = "en"


def language_of(text: str) -> Language | None:
    french, english = len(FRENCH_WORDS.findall(text)), len(ENGLISH_WORDS.findall(text))
    if french == english:
        return None
    return Language.FRENCH if french > english else Language.ENGLISH


def readings(number: str, language: Language | None) -> list[Decimal]:
    """Only 1,234 and 1.234 have two, unless the language decides: French writers use the point both ways."""
    if EITHER_WAY.fullmatch(number):
        fraction, thousands = Decimal(number.replace(",", ".")), Decimal(re.sub("[.,]", "", number))
        if language is Language.ENGLISH:
            return [thousands if "," in number else fraction]
        return [fraction] if language is Language.FRENCH and "," in number else [fraction, thousands]
    signs = re.findall("[.,]", number)
    whole, _sign, decimals = number.rpartition(signs[-1]) if signs and signs.count(signs[-1]) == 1 else (number, "", "")
    digits = re.sub(r"\D", "", whole)
    return [Decimal(f"{digits}.{decimals}")]

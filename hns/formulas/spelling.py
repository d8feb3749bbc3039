"""The French spelling of a formula, which forms take and show: ARRONDI(x * 1,2; 2) for ROUND(x * 1.2, 2)."""

import re

from hns.text import fold

FRENCH = {
    "IF": "SI",
    "AND": "ET",
    "OR": "OU",
    "NOT": "NON",
    "ISBLANK": "ESTVIDE",
    "ROUND": "ARRONDI",
    "ROUNDUP": "ARRONDI.SUP",
    "ROUNDDOWN": "ARRONDI.INF",
    "CEILING": "PLAFOND",
    "FLOOR": "PLANCHER",
    "SUM": "SOMME",
    "COUNT": "NB",
    "AVERAGE": "MOYENNE",
    "TODAY": "AUJOURDHUI",
    "YEAR": "ANNEE",
    "MONTH": "MOIS",
    "DAY": "JOUR",
    "WEEKDAY": "JOURSEM",
    "LEFT": "GAUCHE",
    "RIGHT": "DROITE",
    "TRUE": "VRAI",
    "FALSE": "FAUX",
}
_ENGLISH = {french: english for english, french in FRENCH.items()}

# Texts and other names are matched too, so that nothing inside them is taken for a number or a separator.
_TOKEN = re.compile(
    r"""
    "[^"]*"
    | (?P<word>[^\W\d][\w.]*(?=\s*\() | (?i:true|false|vrai|faux)(?![\w.]))
    | [^\W\d][\w.]*
    | (?P<point>\d*\.\d+)
    | (?P<comma>\d+,\d+(?![\d.]))
    | \d+
    | (?P<separator>[,;])
    """,
    re.VERBOSE,
)


def as_shown(formula: str, language: str) -> str:
    """A formula of hns.toml, as a speaker of this language would type it."""
    if language != "fr":
        return formula

    def french(token: re.Match[str]) -> str:
        if token.lastgroup == "word":
            return FRENCH.get(token[0].upper(), token[0])
        if token.lastgroup and token[0].startswith("."):
            return f"0,{token[0][1:]}"
        return token[0].translate(str.maketrans(",.", ";,")) if token.lastgroup else token[0]

    return _TOKEN.sub(french, formula)


def as_stored(typed: str, language: str) -> str:
    """What a person typed, in either spelling, as hns.toml writes it. Her language settles MAX(1,5)."""
    tokens = list(_TOKEN.finditer(typed))
    words = {fold(token[0]).upper() for token in tokens if token.lastgroup == "word"}
    separators = {token[0] for token in tokens if token.lastgroup == "separator"}
    shows_english = "," in separators or not words.isdisjoint(FRENCH)
    has_decimal_commas = ";" in separators or (not shows_english and (language == "fr" or bool(words & {*_ENGLISH})))

    def english(token: re.Match[str]) -> str:
        if token.lastgroup == "word":
            return _ENGLISH.get(fold(token[0]).upper(), token[0].upper())
        if token.lastgroup == "comma" and has_decimal_commas:
            return token[0].replace(",", ".")
        return "," if token.lastgroup == "separator" else token[0]

    return _TOKEN.sub(english, typed.strip())

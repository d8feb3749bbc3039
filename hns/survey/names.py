"""Names for what a spreadsheet holds, fit for SQL and MCP, and patterns for the names of its successors."""

import re
from collections.abc import Collection
from pathlib import PurePath

from anyascii import anyascii

from hns.text import fold

MAX_LENGTH = 40  # leaves room for "search_" in a tool's name
EXTENSIONS = (".xlsx", ".xlsm", ".xls", ".ods", ".csv")
UNNAMED_SHEETS = {"", "feuil", "feuille", "sheet", "tabelle", "hoja", "foglio"}

_RESERVED_PREFIXES = ("model_dump", "model_validate", "model_fields", "sqlite_")
_SYMBOLS = str.maketrans({"€": " eur ", "$": " usd ", "£": " gbp ", "%": " pct ", "°": "o ", "#": " no "})
# The words of a file's name that differ from one edition to the next.
_PASSING_WORD = re.compile(
    r"janv?(ier|uary)?|fevr?(ier)?|feb(ruary)?|mar(s|ch)?|avr(il)?|apr(il)?|ma[iy]|juin|june?|juil(let)?|july?|aout"
    r"|aug(ust)?|sept?(embre|ember)?|oct(obre|ober)?|nov(embre|ember)?|dec(embre|ember)?"
    r"|printemps|ete|automne|hiver|spring|summer|autumn|winter|semaine|week|version|rev|maj|finale?|def|copie|copy"
    r"|de|du|au|of|[a-z]"
)


def identifier(text: str, *, fallback: str, taken: Collection[str] = ()) -> str:
    """The free name nearest to `text`; `fallback` stands in for text without letters or digits."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text.translate(_SYMBOLS))
    name = "_".join(re.findall(r"[a-z0-9]+", anyascii(fold(spaced)).lower())) or fallback
    if name[0].isdigit() or name.startswith(_RESERVED_PREFIXES):
        name = f"{fallback.partition('_')[0]}_{name}"
    name = name[: MAX_LENGTH - 4].rstrip("_")
    candidate, number = name, 1
    while candidate in taken or candidate.removesuffix("_text") in taken or f"{candidate}_text" in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def package_name(text: str) -> str:
    """Empty if `text` has no letter."""
    return "-".join(re.findall(r"[a-z0-9_]+", anyascii(fold(text)).lower())).lstrip("0123456789_-")[:50]


def family(name: str) -> str:
    """What stays of a name from one month to the next: "Tarifs mars 2027 v2" gives "tarifs"."""
    return " ".join(word.group() for word in _lasting_words(name))


def accepted_names(file_name: str) -> list[str]:
    """Patterns for this file and its later editions, in whichever format they are saved."""
    path = PurePath(file_name[:150].casefold())
    words = _lasting_words(path.stem)
    lead = "*" if words and words[0].start() else ""
    stem = lead + "".join(f"{word.group()}*" for word in words) or "*"
    extensions = [path.suffix if re.fullmatch(r"\.\w+", path.suffix) else "", *EXTENSIONS]
    spellings = (stem, fold(stem)) if fold(stem).isascii() else (stem,)
    return list(dict.fromkeys(spelling + extension for spelling in spellings for extension in extensions))


def _lasting_words(name: str) -> list[re.Match[str]]:
    words = re.finditer(r"[^\W\d_]+", name.casefold())
    return [word for word in words if not _PASSING_WORD.fullmatch(fold(word.group()))]

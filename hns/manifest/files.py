"""The kinds of file that a package imports, and the names that they go by."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from hns.manifest.base import Declaration

Pattern = Annotated[str, Field(pattern=r"^[^/\\]{1,200}$")]
FileName = Annotated[str, Field(min_length=1, max_length=255)]

# What browsers add to a second download: "tarifs (1).xlsx", or "tarifs(1).xlsx" in Firefox. A year is no such number.
_DOWNLOAD_NUMBER = re.compile(r"( ?\(\d{1,3}\))+(?=\.[^.]*$)")


class FileKind(Declaration):
    """One of the files that a data version is built from."""

    accepts: list[Pattern] = Field(min_length=1, max_length=50)
    initial: FileName | None = None
    sample: FileName | None = None


def is_accepted(file_name: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches, whatever the letter case, the Unicode form or a browser's download number."""
    name = _comparable(file_name)
    if name.startswith(("~$", "._", ".~lock.")):  # left beside a workbook by Excel, macOS and LibreOffice
        return False
    spellings = {name, _DOWNLOAD_NUMBER.sub("", name)}
    # Only * and ? are wild: people do put brackets in file names.
    globs = [_comparable(pattern).replace("[", "[[]") for pattern in patterns]
    return any(fnmatchcase(spelling, glob) for spelling in spellings for glob in globs)


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())

"""Text put together from two exports, one in UTF-8 and one in an old code page. No decoding reads both."""

import re

from hns.errors import Error
from hns.i18n import gettext as _

_NOT_UTF8 = "[\udc80-\udcff]"  # how such a byte is decoded
# Two bytes of a code page may be UTF-8 by chance, but then spell none of these, or stand beside a third.
_UTF8 = re.compile(f"(?<!{_NOT_UTF8})(?:[\xa0-\xffŒœ–-…€\ufeff]|[\u0386-\u064a]{{3}})(?!{_NOT_UTF8})")


def refuse_mixed(data: bytes) -> None:
    if data.decode(errors="ignore").isascii():
        return
    text = data.decode(errors="surrogateescape")
    if (unicode := _UTF8.search(text)) and (other := re.search(_NOT_UTF8, text)):
        cause = _(
            "The file mixes two encodings: line %(unicode)d is in UTF-8, and line %(other)d is not. "
            "Save each of its parts as CSV UTF-8, then put them together."
        )
        lines = {"unicode": unicode.start(), "other": other.start()}
        raise Error(cause % {name: text.count("\n", 0, start) + 1 for name, start in lines.items()})

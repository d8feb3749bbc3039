"""A tool's name at the common address: `ventes__price`.

It depends on the pipeline's short name and the tool's own, and on nothing else that the caller can see.
"""

import hashlib
import re
from functools import lru_cache

from apps.pipelines.sources import MAX_NAME_LENGTH

SEPARATOR = "__"
MAX_PREFIX_LENGTH = 20
DIGEST_LENGTH = 6
# It cannot hold the separator or end in half of it, and starts with a letter, as some models require.
PLAIN_PREFIX = re.compile(r"[A-Za-z](_?[A-Za-z0-9-])*")


@lru_cache(4096)
def prefix_of(slug: str) -> str:
    if len(slug) <= MAX_PREFIX_LENGTH and PLAIN_PREFIX.fullmatch(slug):
        return slug
    lead = "" if slug[0].isalpha() else "p"
    return _shortened(lead + slug.replace("_", "-"), MAX_PREFIX_LENGTH, standing_for=slug)


def common_name(slug: str, tool: str) -> str:
    start = prefix_of(slug) + SEPARATOR
    room = MAX_NAME_LENGTH - len(start)
    return start + (tool if len(tool) <= room else _shortened(tool, room, standing_for=tool))


def _shortened(text: str, length: int, *, standing_for: str) -> str:
    digest = hashlib.sha256(standing_for.encode()).hexdigest()[:DIGEST_LENGTH]
    return f"{text[: length - DIGEST_LENGTH - 1].rstrip('_')}_{digest}"

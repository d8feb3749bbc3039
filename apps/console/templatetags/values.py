"""JSON from packages and tools, laid out for people who do not read JSON. All of it is escaped."""

import json
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.console.captions import caption, in_words
from apps.sandbox.replies import Reply

register = template.Library()
register.filter(in_words)

MAX_DEPTH = 5
MAX_ITEMS = 200
MAX_COLUMNS = 20
MAX_DIFFERENCES = 20
LISTED_ROWS = 8
ABSENT = object()


@register.filter
def readable(value: Any, depth: int = 0) -> str:
    """An object as a list of names and values, a list of objects as a table."""
    if depth >= MAX_DEPTH or not isinstance(value, dict | list) or not value:
        return format_html("{}", _plain(value))
    if isinstance(value, dict):
        pairs = ((caption(name, value), readable(inner, depth + 1)) for name, inner in value.items())
        return format_html('<dl class="value">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", pairs))

    items, others = value[:MAX_ITEMS], len(value) - MAX_ITEMS
    more = ngettext("… and %(count)d more.", "… and %(count)d more.", others) % {"count": others} if others > 0 else ""
    names = list({name: None for item in items for name in item}) if all(isinstance(i, dict) for i in items) else []
    if not 0 < len(names) <= MAX_COLUMNS:
        lines = format_html_join("", "<li>{}</li>", ([readable(item, depth + 1)] for item in items))
        return format_html('<ul class="value">{}</ul>{}', lines, more)
    rows = ([format_html_join("", "<td>{}</td>", ([readable(i.get(n), depth + 1)] for n in names))] for i in items)
    return format_html(
        '<div class="value-table" tabindex="0"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>{}',
        format_html_join("", '<th scope="col">{}</th>', ([caption(name, names)] for name in names)),
        format_html_join("", "<tr>{}</tr>", rows),
        more,
    )


@register.filter
def in_one_line(arguments: dict[str, Any]) -> str:
    return Truncator(", ".join(f"{name} = {_plain(value)}" for name, value in arguments.items())).chars(300)


@register.filter
def cited_rows(source: dict[str, Any]) -> str:
    count = len(source["rows"]) + source.get("more", 0)
    listed = ", ".join(map(str, source["rows"][:LISTED_ROWS]))
    if count > LISTED_ROWS:
        listed += f"… (+{count - LISTED_ROWS})"
    return ngettext("row %(rows)s", "rows %(rows)s", count) % {"rows": listed}


@register.simple_tag
def differing_values(old: Reply, new: Reply) -> dict[str, Any]:
    """Where two replies differ, as rows of a place, its old value and its new one."""
    if old.error is not None or new.error is not None:
        before, after = (
            _brief(reply.result) if reply.error is None else _("Error: %(message)s") % {"message": reply.error}
            for reply in (old, new)
        )
        return {"rows": [("", before, after)]}
    found = list(islice(_differences(old.result, new.result, ()), MAX_DIFFERENCES + 1))
    return {"rows": found[:MAX_DIFFERENCES], "has_more": len(found) > MAX_DIFFERENCES}


@register.simple_tag
def differing_results(old: Any, new: Any) -> list[tuple[str, str, str]]:
    return list(islice(_differences(old, new, ()), MAX_DIFFERENCES))


def _differences(old: Any, new: Any, place: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict) and len(place) < MAX_DEPTH:
        for name in old | new:
            yield from _differences(old.get(name, ABSENT), new.get(name, ABSENT), (*place, caption(name)))
    elif isinstance(old, list) and isinstance(new, list) and len(place) < MAX_DEPTH:
        for number, (before, after) in enumerate(zip_longest(old, new, fillvalue=ABSENT), start=1):
            yield from _differences(before, after, (*place, str(number)))
    else:
        yield " › ".join(place), _brief(old), _brief(new)


def _brief(value: Any) -> str:
    return Truncator(_plain(value)).chars(300)


def _plain(value: Any) -> str:
    if value is None or value is ABSENT or value in ([], {}):
        return "—"
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

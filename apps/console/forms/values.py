"""Values as people type them in a form."""

from typing import Any

from django.utils.formats import sanitize_separators
from django.utils.translation import gettext as _

from apps.connectors.schemas import mapping, type_of
from apps.connectors.values import Type, convert
from hns.worker.schema import Schema


def read_value(text: str, schema: Schema) -> Any:
    """Yes for true, 1,5 in French, and a list between commas. Other text is left for the service to refuse."""
    kind, typed = type_of(schema), text
    if kind == Type.BOOLEAN:
        words = {"yes": "true", "no": "false", _("Yes").lower(): "true", _("No").lower(): "false"}
        typed = words.get(text.lower(), text.lower())
    elif kind == Type.NUMBER:
        typed = sanitize_separators(text)
    elif kind == Type.ARRAY and text and not text.startswith("["):
        items = mapping(schema.get("items")) or {"type": Type.STRING.value}
        return [read_value(item.strip(), items) for item in text.replace("\n", ",").split(",") if item.strip()]
    try:
        return convert(typed, kind)
    except ValueError:
        return text

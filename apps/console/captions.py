"""The English names in the built-in tools' parameters and answers, in the person's language.

Any other name is its author's own word, and is shown as it is.
"""

from collections.abc import Collection

from django.utils.text import capfirst
from django.utils.translation import gettext as _


def in_words(name: str) -> str:
    return str(capfirst(name.replace("_", " ")))


def caption(name: str, siblings: Collection[str] = ()) -> str:
    # In French, OF is also a works order, and so a likely column.
    if name == "of" and "group_by" in siblings:
        return _("Column to add up")
    if name.endswith("_text") and (column := name.removesuffix("_text")) in siblings:
        return _("%(column)s, in words") % {"column": in_words(column)}
    return _built_in().get(name) or in_words(name)


def _built_in() -> dict[str, str]:
    return {
        "also": _("Other keys"),
        "as_of": _("As of"),
        "average": _("Average"),
        "columns": _("Columns"),
        "count": _("Count"),
        "descending": _("Descending"),
        "filters": _("Filters"),
        "group": _("Group"),
        "group_by": _("Group by"),
        "groups": _("Groups"),
        "hint": _("Hint"),
        "missing": _("Missing"),
        "near": _("Near matches"),
        "order_by": _("Order by"),
        "page_size": _("Page size"),
        "rows": _("Rows"),
        "sum": _("Sum"),
        "text": _("Text"),
        "total_groups": _("Number of groups"),
        "without_value": _("Without a value"),
    }

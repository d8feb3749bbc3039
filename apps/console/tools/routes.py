"""The pages of a draft's computed tools, each under the draft's own address."""

from collections.abc import Callable

from django.http import HttpResponse

from apps.console.tools import editor, examples, starting

ROUTES: list[tuple[str, Callable[..., HttpResponse], str]] = [
    ("patterns/", starting.choose_pattern, "tool_add"),
    ("patterns/<slug:pattern>/", starting.choose_columns, "pattern_add"),
    ("tools/<slug:name>/", editor.edit, "tool"),
    ("examples/", examples.examples, "examples"),
]

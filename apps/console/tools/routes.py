"""The pages of a draft's computed tools, each under the draft's own address."""

from apps.console.drafts.pages import View
from apps.console.tools import editor, examples, starting

ROUTES: list[tuple[str, View, str]] = [
    ("patterns/", starting.choose_pattern, "tool_add"),
    ("patterns/<slug:pattern>/", starting.choose_columns, "pattern_add"),
    ("tools/<slug:name>/", editor.edit, "tool"),
    ("examples/", examples.examples, "examples"),
]

"""Adding to a scenario's text where its author would have typed it, so that comments and anchors stay."""

import json
import re
from contextlib import suppress
from textwrap import indent
from typing import Any

import yaml

from apps.core.errors import Refused
from apps.core.notes import note
from apps.scenarios.format.faults import Faulty, Place
from apps.scenarios.format.text import SCENARIO_LIMIT, Text, as_yaml, child_of

# As the last part of a place: after a list's items.
END = -1


def extended(source: str, place: Place, value: Any) -> str:
    """The text with `value` at a place that it does not have yet. What leads there is added too."""
    source = source.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n") + "\n"
    text = Text(source, SCENARIO_LIMIT)
    node, holder, rest = text.root, text.data, list(place)
    while found := child_of(node, rest[0]):
        node, holder = found[1], holder[rest.pop(0)]
    for part in reversed(rest):
        value = [value] if part == END else {part: value}
    (holder.extend if isinstance(holder, list) else holder.update)(value)

    assert isinstance(node, yaml.CollectionNode)
    written = (_between_brackets if node.flow_style else _on_new_lines)(source.split("\n"), node, value)
    with suppress(Faulty):
        if Text(written, SCENARIO_LIMIT).data == text.data:  # an alias, for one, would take the addition elsewhere
            return written
    raise Refused(note("The step could not be added to this text as it is written. Type it in yourself."))


def _between_brackets(lines: list[str], node: yaml.CollectionNode, addition: Any) -> str:
    source, end = "\n".join(lines), node.end_mark
    closing = sum(len(line) + 1 for line in lines[: end.line]) + end.column - 1
    before = source[:closing].rstrip()
    is_json = source.lstrip().startswith("{")
    items = json.dumps(addition, ensure_ascii=False) if is_json else as_yaml(addition, flow=True).strip()
    separator = "" if before.endswith(("[", "{", ",")) else ", "
    return before + separator + items[1:-1] + source[len(before) :]


def _on_new_lines(lines: list[str], node: yaml.CollectionNode, addition: Any) -> str:
    end = node.end_mark.line
    while re.fullmatch(r"\s*(#.*)?", lines[end - 1]):  # they belong to what follows
        end -= 1
    values = addition.values() if isinstance(addition, dict) else addition
    is_nested = any(isinstance(each, dict | list) for each in values)
    first = node.value[0][0] if isinstance(node, yaml.MappingNode) else node
    written = indent(as_yaml(addition, flow=None if is_nested else False), " " * first.start_mark.column)
    return "\n".join([*lines[:end], written.rstrip("\n"), *lines[end:]])
